"""How well a score tells a study's samples apart."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cdep._arrays import Flags, Floats
from cdep.errors import InputError, listing
from cdep.fdr import NORMAL_95, student_95
from cdep.model.design import SAMPLED, Design, Groups, Survival
from cdep.per_study.contrast import ratio

_COLUMNS = "study auc auc_low auc_high sensitivity specificity cases controls genes chosen_from"


@dataclass(frozen=True)
class Scored:
    """One study's scores, from so many `genes`, which were `chosen_from` so many studies."""

    study: str
    samples: tuple[str, ...]
    design: Design
    scores: Floats
    genes: int
    chosen_from: int


@dataclass(frozen=True, eq=False, repr=False)
class Validation:
    """`scores` has a row a sample, and `table` a row a study.

    The table has the `auc` and its 95% interval; the `sensitivity` and `specificity` of calling
    as many samples as there are cases; the signature `genes` that the study measured, and the
    number of studies that they were `chosen_from`. For a trait or survival, `auc` is the
    concordance: the share of pairs of samples that the score puts in the right order.
    """

    scores: pd.DataFrame
    table: pd.DataFrame

    @classmethod
    def of(cls, parts: Iterable[Scored]) -> "Validation":
        samples, studies = [], []
        for part in sorted(parts, key=lambda part: part.study):
            design = part.design
            rows = sorted(zip(design.groups, part.samples, part.scores, strict=True))
            samples += [(part.study, sample, group, score) for group, sample, score in rows]
            rates = _rates(part.scores, design.is_case)
            found = (*concordance(part.scores, design), *rates, *design.sizes)
            studies.append((part.study, *found, part.genes, part.chosen_from))
        return cls(
            pd.DataFrame(samples, columns=["study", "sample", "group", "score"]),
            pd.DataFrame(studies, columns=_COLUMNS.split()),
        )

    @property
    def auc(self) -> float:
        """The mean over the studies."""
        return float(self.table["auc"].mean())

    @property
    def interval(self) -> tuple[float, float]:
        """The mean's 95% interval, which allows for the studies' sizes and their differences."""
        known = self.table.dropna(subset="auc")
        if len(known) < 2:
            ends = known.reindex(columns=["auc_low", "auc_high"]).mean()
            return float(ends.iloc[0]), float(ends.iloc[1])
        # Studies that chose each other's genes agree by chance in pairs: twice the variance.
        mutual = 2 if (known["chosen_from"] < len(known)).all() else 1
        cases, controls = (known[group].to_numpy(float) for group in ("cases", "controls"))
        low, high = _score_interval(self.auc, cases, controls, mutual)
        margin = float(
            student_95(np.array(len(known) - 1))
            * np.sqrt(np.var(known["auc"].to_numpy(float), ddof=1) / len(known))
        )
        return max(min(low, self.auc - margin), 0.0), min(max(high, self.auc + margin), 1.0)

    def roc(self, study: str) -> pd.DataFrame:
        """A study's ROC curve."""
        own = self.scores[self.scores["study"] == study]
        if own.empty:
            raise InputError(f"{study!r} is not one of {listing(self.table['study'])}.")
        return roc(own["score"], own["group"].isin([kind.labels[0] for kind in SAMPLED]))

    def __repr__(self) -> str:
        low, high = self.interval
        heading = f"Mean AUC {self.auc:.2f} (95% interval {low:.2f} to {high:.2f})"
        return f"{heading}\n{self.table.round(2).to_string(index=False, max_rows=20)}"


def roc(scores: ArrayLike, is_case: ArrayLike) -> pd.DataFrame:
    """The error rates as the `threshold` falls through the scores, under both their names."""
    cases, controls = _groups(scores, is_case)
    thresholds = np.append(np.inf, np.unique(np.append(cases, controls))[::-1])
    false, true = (
        ratio(len(g) - g.searchsorted(thresholds) * 1.0, np.array(len(g)))
        for g in (controls, cases)
    )
    rates = {"false_positive_rate": false, "true_positive_rate": true}
    return pd.DataFrame(
        {"threshold": thresholds, **rates, "sensitivity": true, "specificity": 1 - false}
    )


def auc(scores: ArrayLike, is_case: ArrayLike) -> float:
    """The chance that a case scores above a control; a tie counts half."""
    return auc_interval(scores, is_case)[0]


def auc_interval(scores: ArrayLike, is_case: ArrayLike) -> tuple[float, float, float]:
    """The AUC, and the ends of its 95% interval (DeLong, DeLong and Clarke-Pearson 1988).

    Where the groups do not overlap, that has no width, and Newcombe's (2006) is given instead.
    """
    cases, controls = _groups(scores, is_case)
    if not len(cases) or not len(controls):
        return np.nan, np.nan, np.nan
    above, below = _placements(cases, controls), _placements(controls, cases)
    variance = sum(each.var(ddof=1) / len(each) for each in (above, below) if len(each) > 1)
    return _with_interval(float(above.mean()), variance, len(cases), len(controls))


def concordance(scores: Floats, design: Design) -> tuple[float, float, float]:
    """Two groups' AUC, Harrell's C for survival, or its like for a trait; with an interval."""
    if isinstance(design, Groups):
        return auc_interval(scores, design.is_case)
    ordered = design.outcome[:, None] > design.outcome
    if isinstance(design, Survival):
        level = (design.outcome[:, None] == design.outcome) & ~design.is_case
        ordered = (ordered.T | level) & design.is_case[:, None]
    ordered &= np.outer(known := ~np.isnan(scores), known)
    if not ordered.any():
        return np.nan, np.nan, np.nan
    right = np.nan_to_num(np.sign(scores[:, None] - scores) + 1) / 2
    share = float(right[ordered].mean())
    departures = (right - share) * ordered
    influence = (departures.sum(axis=0) + departures.sum(axis=1)) / ordered.sum()
    return _with_interval(share, float(influence @ influence), len(scores) / 2, len(scores) / 2)


def _groups(scores: ArrayLike, is_case: ArrayLike) -> tuple[Floats, Floats]:
    values, cases = np.asarray(scores, float), np.asarray(is_case, bool)
    known = ~np.isnan(values)
    return np.sort(values[known & cases]), np.sort(values[known & ~cases])


def _placements(own: Floats, others: Floats) -> Floats:
    return (others.searchsorted(own, "left") + others.searchsorted(own, "right")) / (
        2 * len(others)
    )


def _with_interval(
    area: float, variance: float, cases: float, controls: float
) -> tuple[float, float, float]:
    area, margin = round(area, 12), NORMAL_95 * variance**0.5
    if margin < 1e-9:
        return area, *_score_interval(area, np.array([cases]), np.array([controls]))
    return area, max(area - margin, 0.0), min(area + margin, 1.0)


def _score_interval(
    area: float, cases: Floats, controls: Floats, inflation: float = 1
) -> tuple[float, float]:
    """The true AUCs that would often give this mean, by Hanley and McNeil's variance at each."""
    true, pairs = np.linspace(0, 1, 2001), np.maximum(cases * controls, 1)
    overlap = (1 - true) / (2 - true) + true / (1 + true)
    per_study = (1 / pairs).sum() + (((cases + controls) / 2 - 1) / pairs).sum() * overlap
    variance = inflation * true * (1 - true) * per_study / len(pairs) ** 2
    within = np.append(true[(true - area) ** 2 <= NORMAL_95**2 * variance], area)
    return float(within.min()), float(within.max())


def _rates(scores: Floats, is_case: Flags) -> tuple[float, float]:
    """The threshold depends on how many the cases are, but not on which, so it flatters neither."""
    cases, controls = _groups(scores, is_case)
    if not len(cases) or not len(controls):
        return np.nan, np.nan
    threshold = np.sort(np.append(cases, controls))[-len(cases)]
    return float((cases >= threshold).mean()), float((controls < threshold).mean())
