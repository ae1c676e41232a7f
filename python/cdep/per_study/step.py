"""A piece of per-study work, as a value that can be cached and sent to a worker."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from cdep._arrays import SIDES, Arrays, Floats
from cdep.errors import InputError, naming
from cdep.model.results import StudyResult
from cdep.per_study.contrast import Contrast, contrast
from cdep.study import Study


@dataclass(frozen=True)
class Step:
    """Its fields are all that its result depends on, besides the study."""

    def run(self, work: "Work") -> Arrays:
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
        return contrast(self.study)

    def result(self, step: Step) -> Arrays:
        if step not in self.done:
            self.done[step] = step.run(self)
        return self.done[step]

    def named_result(self, step: Step) -> Arrays:
        with naming(f"Study {self.study.name!r}"):
            return self.result(step)

    def tabulate(self, method: str, columns: Mapping[str, Floats]) -> StudyResult:
        """An array with a row for each direction becomes two columns."""
        flat = {"log2_fold_change": self.contrast.fold_change, **by_side(columns)}
        table = pd.DataFrame(
            np.array(list(flat.values())).T, self.study.genes, _header(*flat).view()
        )
        return StudyResult(method, self.study.name, table)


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
