"""Rhodes's result, with each study's and each subset's own analysis, and their figure."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cdep._arrays import SIDES, Floats
from cdep.errors import InputError, listing
from cdep.fdr import false_discovery
from cdep.model.chart import (
    MOST_SERIES,
    PALE,
    Chart,
    Figure,
    Mark,
    both_sides,
    by_rank,
    rank_chart,
    rank_lines,
)
from cdep.model.results import MetaResult
from cdep.per_study.step import by_side

_MOST_CURVES = 30


@dataclass(frozen=True, eq=False, repr=False)
class RhodesResult(MetaResult):
    """A `MetaResult` with each study's p-values, and each subset's analysis if it was asked for."""

    @property
    def subsets(self) -> list[tuple[str, ...]]:
        members = self.arrays["subsets"]
        return [tuple(sorted(itertools.compress(self.studies, row))) for row in members]

    def subset(self, studies: Iterable[str]) -> pd.DataFrame:
        """The genes that all of `studies` measured. One study alone gives its own p and q."""
        names = (studies,) if isinstance(studies, str) else tuple(sorted(studies))
        if len(names) == 1 and names[0] in self.studies:
            p = self.study_p(names[0])
            s = -2 * np.log(p)
        elif names in self.subsets:
            s, p = self.arrays["subset_results"][self.subsets.index(names)].astype(float)
        else:
            raise InputError(f"no analysis of the subset {listing(names)}; pass subsets=True.")
        table = pd.DataFrame(by_side({"s": s, "p": p, "fdr": false_discovery(p, -s)}), self.genes)
        return table.iloc[np.argsort(-s.max(axis=0), kind="stable")].dropna()

    def study_p(self, name: str) -> Floats:
        """Up and down x `genes`."""
        index, studies = self.studies.index(name), self.per_study
        p = np.full((2, len(studies.genes)), np.nan)
        p[:, studies.places[index]] = studies.split(self.arrays["study_p"])[index]
        return p if p.shape[1] == len(self.genes) else p[:, studies.genes.isin(self.genes)]


def figure(result: RhodesResult) -> Figure:
    many = len(result.studies) > _MOST_CURVES
    return Figure(
        "rhodes",
        "diagnostics",
        "Studies alone and combined (Rhodes)",
        "q-value against rank. A study alone is tested for any change; together, the studies "
        "are tested for agreement." + f" The first {_MOST_CURVES} studies are shown." * many,
        both_sides(lambda side: study_rank_chart(result, side)),
    )


def study_rank_chart(result: RhodesResult, side: str) -> Chart:
    """Rhodes's q-values for each study alone, for the largest subsets, and for all together."""
    at, alone, subsets = SIDES.index(side), {}, {}
    for name in sorted(result.studies)[:_MOST_CURVES]:
        alone[name] = false_discovery(result.study_p(name))[at]
    analysed = zip(result.subsets, result.arrays["subset_results"], strict=True)
    for names, (s, p) in sorted(analysed, key=lambda each: -len(each[0]))[:_MOST_CURVES]:
        subsets[" + ".join(names)] = false_discovery(p.astype(float), -s.astype(float))[at]
    if len(alone) + len(subsets) <= MOST_SERIES:
        marks = rank_lines(alone | subsets)
    else:
        marks = [Mark("line", *by_rank(fdr), colour=PALE, size=1) for fdr in subsets.values()]
        marks[:1] = [replace(first, label="Subsets") for first in marks[:1]]
        marks += rank_lines(alone)
    together = by_rank(result.table[f"fdr_{side}"].to_numpy())
    marks.append(Mark("line", *together, label="All studies combined", size=2.5))
    return rank_chart(marks, len(result.table), result.cutoffs.fdr)
