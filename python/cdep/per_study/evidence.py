"""What is kept of a study once its matrix is dropped."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cdep._arrays import Arrays, Floats
from cdep.genes.ids import Namespace
from cdep.model.decision import Decision
from cdep.per_study.contrast import ratio
from cdep.per_study.step import Step, Work
from cdep.study import Study

_STEPS_PER_DEVIATION = 20
_GAP = -128


@dataclass(frozen=True)
class Roster:
    """A study's samples, in the order of its matrix."""

    samples: tuple[str, ...] = ()
    is_case: tuple[bool, ...] = ()
    blocks: tuple[int, ...] = ()
    fingerprints: tuple[int, ...] = ()

    @classmethod
    def of(cls, study: Study) -> "Roster":
        columns = (study.is_case, study.blocks, study.fingerprints)
        return cls(study.samples, *(tuple(column.tolist()) for column in columns))


@dataclass(frozen=True, eq=False)
class Evidence:
    """A study's description and the results of its steps. Arrays follow `genes`."""

    name: str
    key: int
    genes: "pd.Index[str]"
    symbols: "pd.Series[str] | None"
    namespace: Namespace
    roster: Roster
    decisions: tuple[Decision, ...]
    results: dict[Step, Arrays]


def gather(work: Work, steps: Iterable[Step]) -> Evidence:
    study = work.study
    results = {step: work.named_result(step) for step in (FoldChangeStep(), *steps)}
    described = (study.name, study.key, study.genes, study.symbols, study.namespace)
    return Evidence(*described, Roster.of(study), study.decisions, results)


@dataclass(frozen=True)
class FoldChangeStep(Step):
    """Every method's table and every forest plot need this one."""

    def run(self, work: Work) -> Arrays:
        contrast = work.contrast
        return {
            "fold_change": contrast.fold_change,
            "standard_error": contrast.standard_error.astype(np.float32),
            "df": contrast.residual_df.astype(np.uint16),
        }


@dataclass(frozen=True)
class SketchStep(Step):
    """The matrix at one byte a value, for pictures, signatures and checks; never for a test.

    Each gene is standardised over all samples, without regard to their labels.
    """

    def run(self, work: Work) -> Arrays:
        values = work.study.values
        gaps = np.isnan(values)
        present = len(values) - gaps.sum(axis=0)
        centred = np.where(gaps, 0, values)
        mean = ratio(centred.sum(axis=0), present)
        centred -= mean
        centred[gaps] = 0
        deviation = np.sqrt(ratio(np.einsum("sg,sg->g", centred, centred), present))
        centred *= np.nan_to_num(ratio(np.array(_STEPS_PER_DEVIATION), deviation))
        steps = centred.round(out=centred).clip(-127, 127, out=centred).astype(np.int8)
        steps[gaps] = _GAP
        return {"steps": steps, "mean": mean.astype("f4"), "deviation": deviation.astype("f4")}


def standardised(sketch: Arrays, genes: "slice | np.ndarray" = slice(None)) -> Floats:
    """Samples x some genes of a sketch, as z-scores."""
    steps = sketch["steps"][:, genes]
    return np.where(steps == _GAP, np.nan, steps / _STEPS_PER_DEVIATION)
