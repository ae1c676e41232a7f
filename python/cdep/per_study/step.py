"""A piece of per-study work, as a value that can be cached and sent to a worker."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import ClassVar

import numpy as np
import pandas as pd

from cdep._arrays import SIDES, Arrays, Floats
from cdep._runtime import runtime
from cdep.errors import InputError, listing, naming
from cdep.model.design import SAMPLED, Design, Samples
from cdep.model.results import StudyResult
from cdep.per_study.contrast import Contrast
from cdep.per_study.unequal_variance import UnequalVariance, unequal_variance
from cdep.sheet.reported import ResultTable
from cdep.study import Study


@dataclass(frozen=True)
class Step:
    """Its fields are all that its result depends on, besides the study."""

    designs: ClassVar[tuple[type[Design], ...]] = SAMPLED

    def takes(self, design: Design) -> bool:
        return isinstance(design, self.designs)

    def run(self, work: "Work") -> Arrays:
        raise NotImplementedError

    def of_table(self, table: ResultTable) -> Arrays:
        """Only a step that takes the `Reported` design has this."""
        raise NotImplementedError


@dataclass
class Work:
    """One study and the steps done on it so far, so that none is done twice."""

    study: Study
    threads: int | None = None
    done: dict[Step, Arrays] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.study, Study):
            raise InputError(f"expected a cdep.Study, not {type(self.study).__name__}.")

    @cached_property
    def contrast(self) -> Contrast:
        with runtime(f"Fitting {self.study.name}", self.threads) as machine:
            return Contrast(**self.study.design.fit(self.study.values, machine))

    @cached_property
    def permutable(self) -> Samples:
        with runtime(f"Adjusting {self.study.name}", self.threads) as machine:
            samples = self.study.design.permutable(self.study.values, machine)
        return Samples(samples.values, samples.is_case, samples.blocks, self.study.key)

    @cached_property
    def unequal_variance(self) -> UnequalVariance | None:
        with runtime(f"Comparing the variances of {self.study.name}", self.threads) as machine:
            return unequal_variance(self.study.values, self.study.design, self.contrast, machine)

    def result(self, step: Step) -> Arrays:
        if step not in self.done:
            if not step.takes(design := self.study.design):
                raise InputError(
                    f"this test takes the designs {listing(kind.name for kind in step.designs)}, "
                    f"and not {design.name!r}."
                )
            self.done[step] = step.run(self)
        return self.done[step]

    def named_result(self, step: Step) -> Arrays:
        with naming(f"Study {self.study.name!r}"):
            return self.result(step)

    def tabulate(self, method: str, columns: Mapping[str, Floats]) -> StudyResult:
        """An array with a row for each direction becomes two columns."""
        name, flat = self.study.design.coefficient, by_side(columns)
        flat = flat if name in flat else {name: self.contrast.fold_change, **flat}
        table = pd.DataFrame(
            np.array(list(flat.values())).T, self.study.genes, _header(*flat).view()
        )
        return StudyResult(method, self.study.name, table)


def results_of(
    study: Study | ResultTable, steps: Iterable[Step], threads: int | None
) -> dict[Step, Arrays]:
    if isinstance(study, ResultTable):
        return {step: step.of_table(study) for step in steps}
    work = Work(study, threads)
    return {step: work.named_result(step) for step in steps}


def by_side(columns: Mapping[str, Floats]) -> dict[str, Floats]:
    flat = {}
    for name, values in columns.items():
        if values.ndim == 1:
            flat[name] = values
        else:
            flat.update({f"{name}_{side}": row for side, row in zip(SIDES, values, strict=True)})
    return flat


@lru_cache
def _header(*names: str) -> "pd.Index[str]":
    """Making this anew would be a tenth of a small study's time."""
    return pd.Index(names)
