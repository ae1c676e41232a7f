"""What is kept of a study's matrix once it is dropped."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cdep._arrays import Arrays, Floats, Ints
from cdep.per_study.contrast import ratio
from cdep.per_study.step import Step, Work

_STEPS_PER_DEVIATION = 20
_GAP = -128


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


def standardised(sketch: Mapping[str, NDArray[Any]], genes: slice | Ints = slice(None)) -> Floats:
    """Samples x some genes of a sketch, as z-scores."""
    steps = sketch["steps"][:, genes]
    return np.where(steps == _GAP, np.nan, steps / _STEPS_PER_DEVIATION)
