"""The prior on tau, the spread of a gene's effect between studies."""

from dataclasses import dataclass
from typing import NamedTuple

from cdep import _core
from cdep._arrays import Singles
from cdep._runtime import runtime
from cdep.meta.pooling.estimates import Estimates

_BULK = 2.0
# With this share of scores outside the bulk, the bulk no longer shows what unchanged genes do.
_WIDESPREAD = 0.2


class Spread(NamedTuple):
    """The prior on one scale. Tau is in units of a typical study's standard error.

    Attributes:
        information: That typical study's.
        factors: Each study's factor on tau squared.
        weights: Those of the grid of tau: one row, or one for each size of effect.
    """

    information: float
    factors: list[float]
    weights: list[list[float]]


@dataclass(frozen=True)
class Prior:
    """What all genes say of tau, on the test's scale and on the effect's.

    `inflation` divides the variance of the scores; see `chance_inflation`.
    """

    test: Spread
    effect: Spread
    inflation: float


def fit_prior(sample: Estimates, threads: int | None = None) -> Prior:
    """Learn the prior from all genes, or from an even sample of a few thousand."""
    with runtime("Random effects", threads) as running:
        test, effect = _core.pooling.fit(sample, sample.typical_information(), running)
        (z,) = _core.pooling.scores(sample, test, running)
    return Prior(Spread(*test), Spread(*effect), chance_inflation(z))


def chance_inflation(z: Singles) -> float:
    return 1.0
