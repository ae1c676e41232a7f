"""The one way to a panel: read every study, settle ids and shared samples, then run the kernels."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from operator import methodcaller
from typing import Any

import numpy as np

from cdep._runtime import progress
from cdep._workers import Done, Stash, Workers, as_it_is
from cdep.errors import InputError, listing, raise_together
from cdep.genes.translation import Translation
from cdep.io import Sources
from cdep.meta.lineup import Lineup
from cdep.meta.member import Member
from cdep.meta.overlap import Overlap, find_overlaps
from cdep.meta.panel import Panel
from cdep.model.design import EFFECTS, Design
from cdep.model.evidence import Outline
from cdep.per_study.effects import EffectStep
from cdep.per_study.step import Step
from cdep.sheet.joining import misfits, translations


@dataclass
class Assembly:
    """`settle`, and then `panel`. Its fields say what became of each study.

    `members` are without the matrices that were read for them, which wait in `stash`.
    """

    sources: Sources
    workers: Workers = field(default_factory=Workers)
    keep_going: bool = False
    failures: dict[str, str] = field(default_factory=dict)
    members: dict[str, Member] = field(default_factory=dict)
    overlaps: dict[str, Overlap] = field(default_factory=dict)
    stash: Stash[Member] = field(default_factory=Stash)

    @property
    def outlines(self) -> dict[str, Outline]:
        """Those of the studies that are still to be used."""
        spent = {name for name, overlap in self.overlaps.items() if not overlap.usable}
        return {
            name: member.outline
            for name, member in self.members.items()
            if member.outline and name not in self.failures and name not in spent
        }

    @property
    def designs(self) -> dict[str, Design]:
        """Those of the discovery studies."""
        return {n: o.roster.design for n, o in self.outlines.items() if not self.members[n].aside}

    @property
    def notes(self) -> list[str]:
        return [overlap.describe(name) for name, overlap in self.overlaps.items()]

    def settle(self, members: Iterable[Member], *, needs_symbols: bool = False) -> None:
        """All that can be known, or go wrong, before any kernel runs."""
        members = list(members)
        require_comparable([member.name for member in members])
        self.members = {member.name: member for member in members}
        # Studies that are in memory already are not worth sending anywhere to be looked at.
        workers = self.workers if any(m.study is None for m in members) else Workers()
        for label, stage in (("Planning", "planned"), ("Reading", "read")):
            sound = {name: m for name, m in self.members.items() if name not in self.failures}
            self._keep(self._each(label, list(sound), workers, sound.values(), methodcaller(stage)))
        self._require_one_question()
        spaces = {name: outline.namespace for name, outline in self.outlines.items()}
        if self.keep_going:
            self._fail(misfits(spaces, self.sources))
            spaces = {name: spaces[name] for name in self.outlines}
        changes = translations(spaces, self.sources, needs_symbols=needs_symbols)
        pairs = ((self.stash.take(name), change) for name, change in changes.items())
        self._keep(self._each("Joining gene ids", list(changes), workers, pairs, _translated))
        aside = {name for name, member in self.members.items() if member.aside}
        self.overlaps, conflicts = find_overlaps(self.outlines, aside)
        self._fail(conflicts)
        self._require_two()

    def panel(self, steps: Iterable[Step], checks: Iterable[Step] = ()) -> Panel:
        """Every study gets those `checks` that it can take; discovery studies get `steps` too."""
        steps, checks, lineup = tuple(steps), (EffectStep(), *checks), Lineup()
        names = list(self.outlines)
        members = (self._briefed(name, steps, checks) for name in names)
        stages = methodcaller("ready"), methodcaller("gather", self.workers.each)
        for evidence, genes in self._each("Studies", names, self.workers, members, *stages):
            lineup.add(evidence, genes)
        self._require_two()
        panel = replace(lineup.panel(), notes=tuple(self.notes), workers=self.workers)
        panel = panel.without((), aside=[name for name in panel.names if self.members[name].aside])
        while strangers := _without_shared_genes(panel):
            self._fail(strangers)
            self._require_two()
            panel = panel.without(strangers)
        return panel

    def _briefed(self, name: str, steps: tuple[Step, ...], checks: tuple[Step, ...]) -> Member:
        member, overlap = self.stash.take(name), self.overlaps.get(name)
        assert member.outline is not None
        possible = [step for step in checks if step.takes(member.outline.roster.design)]
        wanted = tuple(dict.fromkeys([*possible, *(() if member.aside else steps)]))
        return replace(
            member, steps=wanted, without=tuple(sorted(overlap.counted_in if overlap else ()))
        )

    def _keep(self, members: Iterable[Member]) -> None:
        for member in members:
            self.stash.put(member.name, member, member.bulk)
            self.members[member.name] = replace(member, study=None) if member.bulk else member

    def _each(
        self,
        label: str,
        names: list[str],
        workers: Workers,
        items: Iterable[Any],
        ready: Callable[[Any], Any],
        finish: Callable[[Any], Done] = as_it_is,
    ) -> Iterator[Done]:
        """The results of the studies that have one. The others' failures are raised together."""
        if not names:
            self._fail({})
            return
        failures = {}
        with progress(label) as report, closing(workers.spread(items, ready, finish)) as pending:
            for number, (name, result) in enumerate(zip(names, pending, strict=True), 1):
                try:
                    done = result()
                except InputError as error:
                    failures[name] = str(error)
                except Exception as error:
                    if not self.keep_going:
                        error.add_note(f"This happened in study {name!r}.")
                        raise
                    failures[name] = f"Study {name!r}: {type(error).__name__}: {error}"
                else:
                    yield done
                report(number / len(names))
        self._fail(failures)

    def _fail(self, failures: Mapping[str, str]) -> None:
        self.failures |= failures
        if not self.keep_going:
            raise_together(list(dict.fromkeys(self.failures.values())))

    def _require_two(self) -> None:
        aside = [f"Study {n!r} is for validation." for n in self.outlines if self.members[n].aside]
        require_comparable(list(self.designs), [*self.failures.values(), *self.notes, *aside])

    def _require_one_question(self) -> None:
        kinds: dict[str, list[str]] = {}
        for name, outline in self.outlines.items():
            kinds.setdefault(EFFECTS[outline.roster.design.effect], []).append(name)
        if len(kinds) > 1:
            met = "; ".join(f"a {kind} in {listing(names, 4)}" for kind, names in kinds.items())
            raise InputError(
                f"These studies' designs ask different questions, so they cannot share one "
                f"analysis: {met}. In a sheet, give each kind its own `question`."
            )


def require_comparable(names: list[str], notes: Iterable[str] = ()) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"Studies need different names, and several are {listing(repeated)}.")
    if len(names) < 2:
        only = f"only one study ({names[0]!r})" if names else "none"
        raise InputError(
            " ".join([f"A meta-analysis needs at least two studies, and there is {only}.", *notes])
        )


def _translated(pair: tuple[Member, Translation]) -> Member:
    return pair[0].translated(pair[1])


def _without_shared_genes(panel: Panel) -> dict[str, str]:
    shared, owned = panel.tally["studies_measured"] > 1, zip(panel.names, panel.places, strict=True)
    studies = zip(panel.names, panel.places, panel.has(), strict=True)
    if not (alone := [name for name, places, has in studies if not np.any(shared[places] & has)]):
        return {}
    ids = "; ".join(f"{name!r} has {listing(panel.genes[at[:3]])}" for name, at in list(owned)[:6])
    message = (
        f"{listing(alone)}: no genes in common with any other study ({ids}). "
        "Give each study a platform, so that all use one kind of id."
    )
    return dict.fromkeys(alone, message)
