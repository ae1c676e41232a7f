"""Samples that are in more than one study, which would fake agreement between them."""

import re
import warnings
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cdep.errors import InputError, listing, raise_together
from cdep.meta.reprocessed import Place, matches
from cdep.model.design import CASE, CONTROL
from cdep.model.evidence import Outline, Roster
from cdep.study import Study

_ACCESSION = re.compile(r"GSM\d+(?!\d)", re.IGNORECASE)


class _Owner(NamedTuple):
    study: str
    sample: str
    group: str


@dataclass(frozen=True)
class Overlap:
    """`counted_in` maps each sample that a study gives up to the study that keeps it."""

    counted_in: Mapping[str, str]
    usable: bool

    def describe(self, study: str) -> str:
        others = listing(sorted(set(self.counted_in.values())))
        shared = f"Study {study!r} shares {len(self.counted_in)} sample(s) with {others}"
        if self.usable:
            return f"{shared}; they count there only."
        return f"{shared}, and has too few of its own; it was left out."


def find_overlaps(
    outlines: Mapping[str, Outline], aside: Collection[str] = ()
) -> tuple[dict[str, Overlap], dict[str, str]]:
    """What each study must give up, and the error for each whose labels contradict another's.

    A sample is known by its GEO accession, or by its values, even if they were reprocessed. The
    larger study keeps it, whatever the studies' order; but never one that is `aside`.
    """
    rosters = {name: outline.roster for name, outline in outlines.items()}
    originals = _originals(outlines)
    owners: dict[Hashable, _Owner] = {}
    overlaps: dict[str, Overlap] = {}
    conflicts: dict[str, str] = {}
    for name in sorted(rosters, key=lambda n: (n in aside, -len(rosters[n].samples), len(n), n)):
        roster, counted_in, own = rosters[name], {}, {}
        if not roster.samples:
            first = owners.setdefault(roster.fingerprints[0], _Owner(name, "", ""))
            if first.study != name:
                conflicts[name] = f"Tables {first.study!r} and {name!r} are the same."
            continue
        members = zip(roster.samples, roster.design.groups, roster.fingerprints, strict=True)
        for number, (sample, group, fingerprint) in enumerate(members):
            marks: list[Hashable] = [fingerprint, originals.get((name, number), (name, number))]
            marks += [found[0].upper()] if (found := _ACCESSION.match(sample)) else []
            owner = next((owners[mark] for mark in marks if mark in owners), None)
            if owner is None:
                own.update(dict.fromkeys(marks, _Owner(name, sample, group)))
            elif {owner.group, group} == {CASE, CONTROL}:
                conflicts.setdefault(name, _conflict(_Owner(name, sample, group), owner))
            else:
                counted_in[sample] = owner.study
        if name in conflicts:
            continue
        if counted_in:
            overlaps[name] = Overlap(counted_in, _stands_without(roster, counted_in))
        if name not in overlaps or overlaps[name].usable:
            owners.update(own)
    return overlaps, conflicts


def _originals(outlines: Mapping[str, Outline]) -> dict[Place, Place]:
    """For each sample that has reprocessed copies, the one that stands for them all."""
    excerpts = {name: outline.excerpt for name, outline in outlines.items() if outline.excerpt}
    parents: dict[Place, Place] = {}

    def root(place: Place) -> Place:
        while (parent := parents.setdefault(place, place)) != place:
            parents[place] = place = parents[parent]
        return place

    for *places, certain in matches(excerpts):
        groups = {outlines[name].roster.design.groups[number] for name, number in places}
        # One donor can be a case, and later a control.
        if certain or groups != {CASE, CONTROL}:
            parents[root(places[0])] = root(places[1])
    return {place: root(place) for place in parents}


def _stands_without(roster: Roster, samples: Mapping[str, str]) -> bool:
    kept = np.flatnonzero([sample not in samples for sample in roster.samples])
    try:
        roster.design.take(kept).check()
    except InputError:
        return False
    return True


def _conflict(here: _Owner, there: _Owner) -> str:
    return (
        f"Study {here.study!r}: its {here.group} {here.sample!r} is the same sample as the "
        f"{there.group} {there.sample!r} of study {there.study!r}. Correct the groups, or leave "
        "the sample out of one study."
    )


def counted_once(studies: list[Study]) -> list[Study]:
    """For studies that are to be altered, after which their shared samples would not be known."""
    overlaps, conflicts = find_overlaps({study.name: study.outline for study in studies})
    raise_together(list(conflicts.values()))
    for name, overlap in overlaps.items():
        warnings.warn(overlap.describe(name), stacklevel=3)
    found = ((study, overlaps.get(study.name)) for study in studies)
    return [s.without(o.counted_in) if o else s for s, o in found if o is None or o.usable]
