"""A row for each study and each sample, with flags for what looks wrong."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cdep.evaluation.samples import SampleCheckStep
from cdep.meta.agreement import REVERSED, agreement
from cdep.meta.member import Studies
from cdep.meta.method import assemble
from cdep.meta.panel import Panel
from cdep.model.evidence import Evidence
from cdep.per_study.sketch import SketchStep

STEPS = (SketchStep(), SampleCheckStep())
FLAGS = {
    "reversed": REVERSED,
    "disagrees": "its changes do not resemble the other studies'",
    "repeated_sample": "two of its samples have the same values, but could not be merged",
    "few_genes": "it shares under a tenth as many genes with the others as most studies do",
    "shared_samples": "some of its samples are also in another study, and count only there",
}
"""What each flag of a study means."""
_UNCHECKED = {
    "share_changed": np.array(np.nan),
    "outlying": np.zeros(0),
    "like_other_group": np.zeros(0),
}


@dataclass(frozen=True, eq=False)
class Quality:
    """`studies` has a row a study, and `samples` a row a sample. Both have `flags`."""

    studies: pd.DataFrame
    samples: pd.DataFrame


def study_quality(studies: Studies, *, threads: int | None = None) -> Quality:
    """Check each study against the others, and each sample against its own study.

    Example:
        >>> import cdep
        >>> studies = cdep.simulate(genes=1000).studies
        >>> studies[0] = studies[0].altered(is_case=~studies[0].is_case)
        >>> cdep.study_quality(studies).studies.set_index("study")["flags"]["study1"]
        'reversed'
    """
    return assess(assemble(studies, [], threads, checks=STEPS))


def assess(panel: Panel) -> Quality:
    """The panel's studies must have the results of `STEPS`."""
    agreed = agreement(panel)
    in_several = panel.tally["studies_measured"] > 1
    pairs = zip(panel.has(), panel.places, strict=True)
    covered, shared = np.array([(has.sum(), in_several[at[has]].sum()) for has, at in pairs]).T
    typical = np.median(shared)
    studies, samples = [], []
    for index, study in sorted(enumerate(panel.studies), key=lambda each: each[1].name):
        checks, roster = dict(study.results.get(SampleCheckStep(), _UNCHECKED)), study.roster
        flags = {
            "reversed": agreed.reversed[index],
            "disagrees": agreed.disagrees[index],
            "repeated_sample": len(set(roster.fingerprints)) < len(roster.samples),
            "few_genes": shared[index] < typical / 10,
        }
        studies.append(
            {
                "study": study.name,
                "flags": ", ".join(flag for flag, raised in flags.items() if raised),
                "cases": roster.design.sizes[0],
                "controls": roster.design.sizes[1],
                "genes": covered[index],
                "genes_shared": shared[index],
                "share_changed": float(checks["share_changed"]),
                "agreement": agreed.correlation[index],
                "outlying_samples": int(checks["outlying"].sum()),
                "samples_like_other_group": int(checks["like_other_group"].sum()),
            }
        )
        samples += _sample_rows(study)
    return Quality(
        pd.DataFrame(studies),
        pd.DataFrame(samples, columns=["study", "sample", "group", "flags", "note"]),
    )


def _sample_rows(study: Evidence) -> list[dict[str, str]]:
    checks, roster = dict(study.results.get(SampleCheckStep(), _UNCHECKED)), study.roster
    rows, copies = [], Counter(roster.fingerprints)
    for index, (sample, group) in enumerate(zip(roster.samples, roster.design.groups, strict=True)):
        flags = [flag for flag in ("outlying", "like_other_group") if checks[flag][index]]
        flags += ["repeated_sample"] * (copies[roster.fingerprints[index]] > 1)
        rows.append(
            {
                "study": study.name,
                "sample": sample,
                "group": group,
                "flags": ", ".join(flags),
                "note": "",
            }
        )
    return sorted(rows, key=lambda row: (row["group"], row["sample"]))
