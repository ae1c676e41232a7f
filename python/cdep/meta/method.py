"""What all methods share: per-study steps, then one step that combines their results."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Generic, TypeVar

import pandas as pd

from cdep._arrays import Arrays
from cdep._runtime import progress
from cdep.errors import InputError
from cdep.meta.overlap import Roster, find_overlaps
from cdep.meta.panel import Panel, require_comparable
from cdep.model.results import MetaResult
from cdep.per_study.evidence import gather
from cdep.per_study.step import Step, Work
from cdep.study import Study

Result = TypeVar("Result", bound=MetaResult, covariant=True)


@dataclass(frozen=True)
class Method(Generic[Result]):
    """A method with its options, which are its fields."""

    name: ClassVar[str]
    title: ClassVar[str]
    citation: ClassVar[str]
    result_type: ClassVar[type[Any]] = MetaResult

    def __post_init__(self) -> None:
        # A step checks its options as it is made, so a bad one is refused before any work.
        self.steps()

    def steps(self) -> tuple[Step, ...]:
        raise NotImplementedError

    def require_count(self, studies: int) -> None:
        """Refuse a number of studies that the options do not fit, before the long work."""

    def combine(self, panel: Panel, threads: int | None) -> Result:
        raise NotImplementedError

    def analyse(self, studies: Iterable[Study], threads: int | None) -> Result:
        return self.combine(assemble(studies, [self], threads), threads)

    def result(
        self,
        panel: Panel,
        hypothesis: str,
        table: pd.DataFrame,
        *,
        summary: Mapping[str, Any] | None = None,
        notes: Iterable[str] = (),
        arrays: Arrays | None = None,
    ) -> Result:
        described = (self.name, hypothesis, table, panel.names, asdict(self), summary or {})
        made: Result = self.result_type(*described, (*notes, *panel.notes), arrays or {})
        return made


def steps_of(methods: Iterable[Method[MetaResult]]) -> tuple[Step, ...]:
    return tuple(dict.fromkeys(step for method in methods for step in method.steps()))


def assemble(
    studies: Iterable[Study],
    methods: list[Method[MetaResult]],
    threads: int | None,
    *,
    also: Iterable[Step] = (),
) -> Panel:
    """Do the per-study work of `methods` on studies that are in memory."""
    distinct, notes = counted_once(studies)
    for method in methods:
        method.require_count(len(distinct))
    steps, evidence = (*steps_of(methods), *also), []
    with progress("Studies") as report:
        for study in distinct:
            evidence.append(gather(Work(study, threads), steps))
            report(len(evidence) / len(distinct))
    return Panel.of(evidence, notes)


def require_studies(studies: Iterable[Study]) -> list[Study]:
    single = isinstance(studies, str | pd.DataFrame) or not isinstance(studies, Iterable)
    given: list[Any] = [studies] if single else list(studies)
    if strangers := [item for item in given if not isinstance(item, Study)]:
        raise InputError(
            f"studies must be a list of cdep.Study, not of {type(strangers[0]).__name__}. "
            "cdep.read_studies makes one from a sheet."
        )
    return given


def counted_once(studies: Iterable[Study]) -> tuple[list[Study], list[str]]:
    """The studies with no sample in two of them, and a note for each that gave some up."""
    given = require_studies(studies)
    require_comparable([study.name for study in given])
    overlaps, conflicts = find_overlaps({study.name: Roster.of(study) for study in given})
    if conflicts:
        raise InputError("\n".join(conflicts.values()))
    notes = [overlap.describe(name) for name, overlap in overlaps.items()]
    distinct = []
    for study in given:
        if (overlap := overlaps.get(study.name)) is None:
            distinct.append(study)
        elif overlap.usable:
            distinct.append(study.without(overlap.counted_in))
    require_comparable([study.name for study in distinct], notes)
    for note in notes:
        warnings.warn(note, stacklevel=5)
    return distinct, notes
