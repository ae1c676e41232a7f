"""Equations 2 and 3 of Tsoi 2011: the likelihood that a gene's calls are all false."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cdep._arrays import Arrays, Floats
from cdep.errors import InputError, require_choice
from cdep.fdr import false_discovery
from cdep.per_study.mixture import METHODS, fit_mixture
from cdep.per_study.p_values import PValueStep
from cdep.per_study.rank_product import RankProductStep
from cdep.per_study.step import Step, Work
from cdep.per_study.strata import constant_genes

THRESHOLDS = (np.arange(100) + 0.5) / 100
HISTOGRAM_BINS = 50
# The paper's density 2 - 2l, by the rectangle rule.
_WEIGHTS = (2 - 2 * THRESHOLDS) / len(THRESHOLDS)


@dataclass(frozen=True)
class FalsePositiveStep(Step):
    """One study's F for each gene, and its false positive rate at each threshold.

    Where the rank product does not apply, F is the FDR of the design's own test.
    """

    rank_product: RankProductStep
    mixture: str

    def __post_init__(self) -> None:
        require_choice("mixture", self.mixture, METHODS)

    def run(self, work: Work) -> Arrays:
        if self.rank_product.takes(work.study.design):
            found = work.result(self.rank_product)
        else:
            own = work.result(PValueStep())["p"]
            found = {"p": own, "pfp": false_discovery(own)}
        tested = ~np.isnan(found["p"][0])
        if not tested.any():
            raise InputError("no gene has a value in both a case and a control.")
        # Constant genes rise and fall in rank as one, when the others move.
        pfp = np.where(constant_genes(work) & tested, 1, found["pfp"])
        sides = [self._side(p[tested], f[tested]) for p, f in zip(found["p"], pfp, strict=True)]
        arrays = {name: np.array([side[name] for side in sides]) for name in sides[0]}
        paired = {name: value for name, value in found.items() if name == "all_pairs"}
        return {"f": pfp.astype(np.float32), **arrays, **paired}

    def _side(self, p: Floats, f: Floats) -> dict[str, Any]:
        mixture = fit_mixture(p, method=self.mixture, seed=self.rank_product.seed)
        ordered = np.sort(f.astype(np.float32))
        called = np.bincount(level(ordered), minlength=len(THRESHOLDS)).cumsum()[: len(THRESHOLDS)]
        rates = THRESHOLDS * called / (len(p) * (1 - mixture.weights[0]))
        return {
            "median_f": ordered[[(len(f) - 1) // 2, len(f) // 2]].mean(),
            "rates": rates.clip(1e-300, 1 - 1e-6),
            "weights": mixture.weights,
            "shapes": mixture.shapes,
            "diagnostics": np.array([mixture.r_hat, mixture.effective_size], float),
            "histogram": np.histogram(p, HISTOGRAM_BINS, (0, 1))[0],
        }


def level(f: NDArray[Any]) -> NDArray[np.uint8]:
    """How many thresholds fail to call a gene with this F. NaN fails them all."""
    return np.asarray(np.fmin(f * np.float32(100) + np.float32(0.5), 100), np.uint8)


def terms_by_level(rates: Floats) -> Floats:
    """A study's share of the expected minus log likelihood, for each of the 101 levels."""
    hits, misses = -_WEIGHTS * np.log(rates), -_WEIGHTS * np.log1p(-rates)
    none = np.zeros((*rates.shape[:-1], 1))
    called_from = np.concatenate([hits[..., ::-1].cumsum(axis=-1)[..., ::-1], none], axis=-1)
    return np.asarray(called_from + np.concatenate([none, misses.cumsum(axis=-1)], axis=-1))


def minus_log_likelihood(f: NDArray[Any], rates: Floats) -> Floats:
    """Q as genes x thresholds, from F as studies x genes and rates as studies x thresholds."""
    total = np.zeros((f.shape[1], len(THRESHOLDS)))
    for levels, rate in zip(level(f), rates, strict=True):
        total -= np.where(levels[:, None] <= np.arange(len(rate)), np.log(rate), np.log1p(-rate))
    return total
