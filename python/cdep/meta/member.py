"""A study on its way to a panel."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any, Self

import pandas as pd

from cdep.errors import InputError, naming
from cdep.genes.translation import Translation
from cdep.model.evidence import Evidence, GeneNames, Outline
from cdep.model.results import StudyResult
from cdep.per_study.step import Step, results_of
from cdep.sheet.reported import ResultTable
from cdep.sheet.result_tables import Table
from cdep.study import Study

Studies = Iterable[Study | ResultTable | Table] | Mapping[str, Study | ResultTable | Table]
"""Studies, or tables from limma, DESeq2, edgeR or GEO2R (frames or paths); a list, or by name."""


@dataclass(frozen=True, kw_only=True)
class Member:
    """Each stage gives a new value, so that another process can do it.

    `without` names the samples that count in another study. One that is `aside` is for validation.
    """

    name: str
    study: Study | ResultTable | None = None
    outline: Outline | None = None
    aside: bool = False
    without: tuple[str, ...] = ()
    steps: tuple[Step, ...] = ()

    @property
    def bulk(self) -> int:
        """The bytes that are held for this member alone."""
        return 0

    def planned(self) -> Self:
        """With all that can be settled without reading its values."""
        return self

    def read(self) -> Self:
        """With its outline, in its own gene ids."""
        assert self.study is not None
        return replace(self, outline=self.study.outline)

    def translated(self, translation: Translation) -> Self:
        assert self.study is not None
        with naming(f"Study {self.name!r}"):
            study = self.study.translated(translation)
        return replace(self, study=study, outline=study.outline)

    def ready(self) -> Self:
        """With all that `gather` would wait for on a disk."""
        return self

    def gather(self, threads: int | None) -> tuple[Evidence, GeneNames]:
        assert self.study is not None
        study = self.study
        if self.without and isinstance(study, Study):
            study = study.without(self.without)
        results = results_of(study, self.steps, threads)
        return Evidence(self.name, study.key, study.roster, study.decisions, results), study.names


def members_of(studies: Studies) -> list[Member]:
    if isinstance(studies, pd.DataFrame | str) or not isinstance(studies, Iterable):
        raise InputError(
            "A meta-analysis needs a list of at least two studies or tables, not one "
            f"{type(studies).__name__}. cdep.read_studies makes one from a sheet."
        )
    named = studies.items() if isinstance(studies, Mapping) else _with_names(studies)
    return [Member(name=str(name), study=_study(item, str(name))) for name, item in named]


def require_studies(studies: Iterable[Study]) -> list[Study]:
    """For work that needs the samples themselves."""
    single = isinstance(studies, str | pd.DataFrame) or not isinstance(studies, Iterable)
    given: list[Any] = [studies] if single else list(studies)
    if strangers := [item for item in given if not isinstance(item, Study)]:
        raise InputError(
            f"studies must be a list of cdep.Study, not of {type(strangers[0]).__name__}. "
            "cdep.read_studies makes one from a sheet."
        )
    return given


def _with_names(items: Iterable[Any]) -> Iterator[tuple[object, Any]]:
    for number, item in enumerate(items, 1):
        if isinstance(item, Study | ResultTable):
            yield item.name, item
        elif isinstance(item, StudyResult):
            yield item.study, item
        else:
            yield item if isinstance(item, str | PathLike) else f"table {number}", item


def _study(item: Any, name: str) -> Study | ResultTable:
    if isinstance(item, Study | ResultTable):
        return item
    if not isinstance(item, pd.DataFrame | StudyResult | str | PathLike):
        raise InputError(
            f"studies must be a list of cdep.Study or of tables, not of {type(item).__name__}."
        )
    return ResultTable(item, name)
