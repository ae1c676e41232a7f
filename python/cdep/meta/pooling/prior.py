"""The prior on tau, the spread of a gene's effect between studies."""

import json
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cdep import _core
from cdep._arrays import Singles
from cdep._runtime import runtime
from cdep.meta.pooling.estimates import Estimates

_MEDIAN_SCORE = 0.6745
_BULK = 3.0
# Variance beyond this is all put down to chance, since uncorrected it gives mostly false calls.
_TOLERATED = 1.3
# On real noise, chance and sparse changes took the share of scores outside the bulk to the first.
_WIDESPREAD = (0.07, 0.09)


class Spread(NamedTuple):
    """The prior on one scale. Tau is in units of a typical study's standard error.

    Attributes:
        information: That typical study's.
        factors: Each study's factor on tau squared.
        weights: Those of the grid of tau: one row, or one for each size of effect.
        contrary: The study that strays most, and the share of genes for which it is no guide.
        inflation: No variance is below the fixed effect's times this.
    """

    information: float
    factors: list[float]
    weights: list[list[float]]
    contrary: tuple[int, float] | None
    inflation: float


@dataclass(frozen=True)
class Prior:
    """What all genes say of tau, on the test's scale and on the effect's."""

    test: Spread
    effect: Spread

    def to_array(self) -> NDArray[np.uint8]:
        """A result keeps this, so that the weights can be found again for a forest plot."""
        return np.frombuffer(json.dumps([self.test, self.effect]).encode(), np.uint8)

    @classmethod
    def from_array(cls, array: NDArray[np.uint8]) -> "Prior":
        spreads = (Spread(*fields) for fields in json.loads(array.tobytes()))
        return cls(*(s._replace(contrary=s.contrary and (*s.contrary,)) for s in spreads))


def fit_prior(sample: Estimates, threads: int | None = None) -> Prior:
    """Learn the prior from all genes, or from an even sample of a few thousand."""
    typical = sample.typical_information()
    with runtime("Random effects", threads) as running:
        test, effect = _core.pooling.fit(sample, typical, running)
        (z,) = _core.pooling.scores(sample, test, running)
    return Prior(Spread(*test)._replace(inflation=chance_inflation(z, typical)), Spread(*effect))


def chance_inflation(z: Singles, information: float) -> float:
    """How much of the excess variance in the bulk of the scores to put down to chance.

    Genes are correlated, so in one analysis the scores of unchanged genes can all be too wide
    together (Efron 2007). Many small changes look the same. The smaller the studies, the less
    they can show of those, and the more is put down to chance; but none is when change is plainly
    widespread.
    """
    sizes = np.abs(z[np.isfinite(z)])
    bulk = sizes[sizes < _BULK]
    if len(bulk) == 0:
        return 1.0
    variance = max(float(np.median(bulk)) / _MEDIAN_SCORE, 1) ** 2
    chance = max(variance ** (1 / max(information, 1)), variance / _TOLERATED)
    return float(chance ** np.interp(1 - len(bulk) / len(sizes), _WIDESPREAD, (1, 0)))
