"""Samples that are in more than one study, which would fake agreement between them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from cdep.errors import InputError, listing
from cdep.per_study.evidence import Roster
from cdep.study import check_design

_ACCESSION = re.compile(r"GSM\d+(?!\d)", re.IGNORECASE)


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


def find_overlaps(rosters: Mapping[str, Roster]) -> tuple[dict[str, Overlap], dict[str, str]]:
    """What each study must give up, and the error for each whose labels contradict another's.

    A sample is known by its GEO accession or by its values. The larger study keeps it, so the
    outcome does not depend on the order of the studies.
    """
    owners: dict[str | int, tuple[str, str, bool]] = {}
    overlaps: dict[str, Overlap] = {}
    conflicts: dict[str, str] = {}
    for name in sorted(rosters, key=lambda name: (-len(rosters[name].samples), len(name), name)):
        roster = rosters[name]
        counted_in, own = {}, {}
        members = zip(roster.samples, roster.is_case, roster.fingerprints, strict=True)
        for sample, is_case, fingerprint in members:
            accession = _ACCESSION.match(sample)
            marks: list[str | int] = (
                [fingerprint, accession[0].upper()] if accession else [fingerprint]
            )
            owner = next((owners[mark] for mark in marks if mark in owners), None)
            if owner is None:
                own.update(dict.fromkeys(marks, (name, sample, is_case)))
            elif owner[2] == is_case:
                counted_in[sample] = owner[0]
            else:
                conflicts.setdefault(name, _conflict(name, sample, owner))
        if name in conflicts:
            continue
        if counted_in:
            overlaps[name] = Overlap(counted_in, _stands_without(roster, counted_in))
        if name not in overlaps or overlaps[name].usable:
            owners.update(own)
    return overlaps, conflicts


def _stands_without(roster: Roster, samples: Mapping[str, str]) -> bool:
    kept = [sample not in samples for sample in roster.samples]
    try:
        check_design(np.array(roster.is_case)[kept], np.array(roster.blocks)[kept])
    except InputError:
        return False
    return True


def _conflict(name: str, sample: str, owner: tuple[str, str, bool]) -> str:
    there, here = ("case", "control") if owner[2] else ("control", "case")
    return (
        f"Study {name!r}: its {here} {sample!r} is the same sample as the {there} {owner[1]!r} "
        f"of study {owner[0]!r}. Correct the groups, or leave the sample out of one study."
    )
