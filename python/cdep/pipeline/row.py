"""A sheet's row as a member of the analysis: from its files, or from the cache."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Self

from cdep.errors import naming
from cdep.formats.files import reading
from cdep.genes.translation import Translation
from cdep.io import Sources
from cdep.meta.member import Member
from cdep.model.evidence import Evidence, GeneNames
from cdep.per_study.step import Step
from cdep.sheet.plan import About, Plan, TablePlan, plan_row
from cdep.sheet.reported import ResultTable
from cdep.sheet.rows import SheetRow
from cdep.store import cache
from cdep.store.atomic import checksum
from cdep.store.shelf import Named, Shelf
from cdep.study import Study

Inputs = dict[str, dict[str, str]]
"""For each role, the file's name and its SHA-256."""
_BYTES_A_GENE = 150
_NO_BEARING = ("name", "question", "role", "others")


@dataclass(frozen=True, kw_only=True)
class RowMember(Member):
    """Its files are parsed at most once, when something is first wanted that `shelves` lacks."""

    row: SheetRow
    sources: Sources
    shelves: Path | None
    lazy: bool
    plan: Plan | TablePlan | None = None
    inputs: Inputs = field(default_factory=dict)
    translation: Translation | None = None
    cached: dict[Step, Named] = field(default_factory=dict)
    finished: tuple[Evidence, GeneNames] | None = None

    @property
    def bulk(self) -> int:
        if self.study is None:
            return 0
        size = _BYTES_A_GENE * len(self.study.genes)
        if isinstance(self.study, Study):
            size += sum(each.values.nbytes for each in (self.study, self.study.probes) if each)
        return size

    def planned(self) -> Self:
        plan = plan_row(self.row, self.sources)
        return replace(self, plan=plan, inputs=self._described(plan.files))

    def read(self) -> Self:
        outline = cache.load_outline(self._shelf())
        return self._parsed() if outline is None else replace(self, outline=outline)

    def translated(self, translation: Translation) -> Self:
        inputs = self.inputs | self._described(translation.files)
        member = replace(self, inputs=inputs, translation=translation)
        if self.study is None or self.outline is None:
            return member.read()
        return member._holding(self.study, dict(self.outline.about))

    def ready(self) -> Self:
        cached = cache.load_results_of(self._shelf(), self.steps)
        if len(cached) == len(self.steps) and (
            found := cache.load_evidence(self._shelf(), self.name, cached)
        ):
            return replace(self, finished=found)
        return replace(self if self.study else self._parsed(), cached=cached)

    def gather(self, threads: int | None) -> tuple[Evidence, GeneNames]:
        if self.finished is not None:
            return self.finished
        lacking = replace(self, steps=tuple(step for step in self.steps if step not in self.cached))
        evidence, names = Member.gather(lacking, threads)
        stored = cache.store_evidence(self._shelf(), evidence, names)
        return replace(stored, results={**self.cached, **stored.results}), names

    def _parsed(self) -> Self:
        assert self.plan is not None
        return self._holding(*self.plan.load())

    def _holding(self, study: Study | ResultTable, about: About) -> Self:
        """With a study that is still in its own ids."""
        if self.translation is not None:
            with naming(f"Study {self.name!r}"):
                study = study.translated(self.translation)
        outline = replace(study.outline, about=about)
        cache.store_outline(replace(self, without=())._shelf(), outline)
        return replace(self, study=study, outline=outline)

    def _described(self, files: dict[str, Path]) -> Inputs:
        with naming(f"Study {self.name!r}"):
            return {role: describe_file(path) for role, path in files.items()}

    def _shelf(self) -> Shelf:
        """Neither a study's name nor where its files lie can change its results."""
        if self.shelves is None:
            return Shelf()
        cells = {
            n: c
            for n, c in vars(self.row).items()
            if n not in _NO_BEARING and not isinstance(c, Path)
        }
        settings = (self.sources.collapse, self.sources.keep_multi_gene)
        change = self.translation
        ids = change and (
            change.kind,
            change.species,
            change.orthologues and change.orthologues.species,
        )
        key = cache.key_of([cells, self.inputs, settings, ids, self.without])
        return Shelf(self.shelves / key, self.lazy)


def describe_file(path: Path) -> dict[str, str]:
    with reading(path):
        status = path.stat()
        stamp = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        return {"file": path.name, "sha256": _file_hash(path, stamp)}


@lru_cache(64)
def _file_hash(path: Path, _stamp: tuple[int, ...]) -> str:
    """Remembered until the file changes, since many studies share one platform file."""
    return checksum(path)
