"""From tasks to a panel: one gene namespace, each sample once, and every failure on record."""

from collections import Counter
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace

from cdep.errors import InputError
from cdep.genes.ids import Namespace, shared_species
from cdep.genes.translation import needing_translation
from cdep.io import Sources
from cdep.meta.overlap import Overlap, find_overlaps
from cdep.meta.panel import NoSharedGenesError, Panel, require_comparable
from cdep.per_study.evidence import Evidence
from cdep.pipeline.execution import outcomes
from cdep.pipeline.task import Done, Task
from cdep.sheet.rows import SheetRow, raise_together


@dataclass
class Collection:
    """Each study is first done on its own. The few that must then change, because of their gene
    ids or of samples that they share, are done again."""

    tasks: dict[str, Task]
    failures: dict[str, str]
    sources: Sources
    executor: Executor | None
    keep_going: bool
    done: dict[str, Done] = field(default_factory=dict)
    overlaps: dict[str, Overlap] = field(default_factory=dict)
    _gene_lists: dict[tuple[int, str], list[Evidence]] = field(default_factory=dict)

    def panel(self) -> Panel:
        self._perform(task for name, task in self.tasks.items() if name not in self.failures)
        self._join_namespaces()
        self._count_samples_once()
        while True:
            left_out = {name for name, overlap in self.overlaps.items() if not overlap.usable}
            used = [done.evidence for name, done in self.done.items() if name not in left_out]
            reasons = [overlap.describe(name) for name, overlap in self.overlaps.items()]
            require_comparable([study.name for study in used], [*self.failures.values(), *reasons])
            try:
                return Panel.of(used)
            except NoSharedGenesError as error:
                if not self.keep_going:
                    raise
                self._fail({name: f"Study {name!r}: {error}" for name in error.studies})

    def _perform(self, tasks: Iterable[Task]) -> None:
        tasks = list(tasks)
        self.tasks |= {task.name: task for task in tasks}
        failures = {}
        for name, outcome in outcomes(tasks, self.executor, keep_going=self.keep_going):
            if isinstance(outcome, str):
                failures[name] = outcome
            else:
                self.done[name] = replace(outcome, evidence=self._shared(outcome.evidence))
        self._fail(failures)

    def _fail(self, failures: Mapping[str, str]) -> None:
        if not self.keep_going:
            raise_together(list(failures.values()))
        self.failures |= failures
        self.done = {name: done for name, done in self.done.items() if name not in failures}

    def _shared(self, study: Evidence) -> Evidence:
        """Hundreds of copies of one platform's ids would outweigh all the numbers."""
        alike = self._gene_lists.setdefault((len(study.genes), study.genes[-1]), [])
        for other in alike[-4:]:
            symbols, theirs = study.symbols, other.symbols
            named_alike = symbols is theirs or (
                symbols is not None and theirs is not None and symbols.equals(theirs)
            )
            if named_alike and study.genes.equals(other.genes):
                return replace(study, genes=other.genes, symbols=theirs)
        alike.append(study)
        return study

    def _namespaces(self) -> dict[str, Namespace]:
        return {name: done.evidence.namespace for name, done in self.done.items()}

    def _join_namespaces(self) -> None:
        if self.keep_going and self.done:
            self._fail(_misfits(self._namespaces(), self.sources))
        namespaces = self._namespaces()
        again, species = needing_translation(namespaces, self.sources), shared_species(namespaces)
        self._perform(
            replace(task, translate=True, species=species)
            for name, task in self.tasks.items()
            if name in again and isinstance(task.source, SheetRow)
        )

    def _count_samples_once(self) -> None:
        rosters = {name: done.evidence.roster for name, done in self.done.items()}
        self.overlaps, conflicts = find_overlaps(rosters)
        self._fail(conflicts)
        self._perform(
            replace(self.tasks[name], without=tuple(sorted(overlap.counted_in)))
            for name, overlap in self.overlaps.items()
            if overlap.usable
        )


def _misfits(namespaces: Mapping[str, Namespace], sources: Sources) -> dict[str, str]:
    """The studies whose species or ids cannot be joined to those of most studies."""
    species = Counter(space.species for space in namespaces.values() if space.species)
    kinds = Counter(space.kind for space in namespaces.values())

    def usualness(name: str) -> tuple[int, int]:
        return species[namespaces[name].species or ""], kinds[namespaces[name].kind]

    usual = max(sorted(namespaces), key=usualness)
    misfits = {}
    for name, space in namespaces.items():
        try:
            needing_translation({usual: namespaces[usual], name: space}, sources)
        except InputError as error:
            misfits[name] = f"Study {name!r}: {error}"
    return misfits
