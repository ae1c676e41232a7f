"""One study's work, from its files to its evidence. It can be sent to another process."""

from dataclasses import dataclass, fields, replace
from functools import lru_cache
from pathlib import Path

from cdep.errors import naming
from cdep.formats.files import reading
from cdep.io import Sources
from cdep.per_study.evidence import Evidence, FoldChangeStep, gather
from cdep.per_study.step import Step
from cdep.sheet.plan import load_study
from cdep.sheet.rows import SheetRow
from cdep.sheet.sources import input_files
from cdep.store.atomic import checksum
from cdep.store.cache import FOLDER, CachedWork, Shelf, key_of
from cdep.study import Study

Inputs = dict[str, dict[str, str]]
"""For each role, the file's name and its SHA-256."""


@dataclass(frozen=True)
class Done:
    evidence: Evidence
    inputs: Inputs


@dataclass(frozen=True)
class Loaded:
    study: Study
    inputs: Inputs
    shelf: Shelf


@dataclass(frozen=True)
class Task:
    """`without` names the samples that count in another study."""

    source: SheetRow | Study
    sources: Sources
    steps: tuple[Step, ...]
    cache: bool
    threads: int | None
    translate: bool = False
    species: str | None = None
    without: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.source.name

    def load(self) -> Done | Loaded:
        """The part that waits on disks and networks: the cached evidence, or else the study."""
        if isinstance(self.source, Study):
            return Loaded(self._trimmed(self.source), {}, Shelf())
        files = input_files(
            self.source, self.sources, translate=self.translate, species=self.species
        )
        with naming(f"Study {self.name!r}"):
            inputs = {role: describe_file(path) for role, path in files.items()}
        shelf = Shelf(self.sources.cache / FOLDER / self._key(inputs) if self.cache else None)
        if evidence := shelf.load_evidence(self.name, (FoldChangeStep(), *self.steps)):
            return Done(evidence, inputs)
        study = load_study(
            self.source, self.sources, translate=self.translate, species=self.species
        )
        return Loaded(self._trimmed(study), inputs, shelf)

    def compute(self, loaded: Done | Loaded) -> Done:
        if isinstance(loaded, Done):
            return loaded
        evidence = gather(CachedWork(loaded.study, self.threads, shelf=loaded.shelf), self.steps)
        if loaded.shelf.folder:
            loaded.shelf.store_description(evidence)
        return Done(evidence, loaded.inputs)

    def _trimmed(self, study: Study) -> Study:
        return study.without(self.without) if self.without else study

    def _key(self, inputs: Inputs) -> str:
        """Neither a study's name nor where its files lie can change its results."""
        assert isinstance(self.source, SheetRow)
        row = replace(self.source, name="", question=None)
        cells = {field.name: getattr(row, field.name) for field in fields(row)}
        cells = {name: None if isinstance(cell, Path) else cell for name, cell in cells.items()}
        settings = (self.sources.collapse, self.sources.keep_multi_gene)
        return key_of([cells, inputs, settings, self.translate, self.species, self.without])


def perform(task: Task) -> Done:
    return task.compute(task.load())


def describe_file(path: Path) -> dict[str, str]:
    with reading(path):
        status = path.stat()
        stamp = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        return {"file": path.name, "sha256": _file_hash(path, stamp)}


@lru_cache(64)
def _file_hash(path: Path, _stamp: tuple[int, ...]) -> str:
    """Remembered until the file changes, since many studies share one platform file."""
    return checksum(path)
