"""The prior on tau, the spread of a gene's effect between studies."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cdep import _core
from cdep._arrays import Ints, Singles
from cdep._runtime import runtime
from cdep.meta.pooling.estimates import Estimates

_NOISE_QUANTILES = (0.2, 0.5)
_LEAST_OF_A_KIND = 350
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


class Scales(NamedTuple):
    test: Spread
    effect: Spread


@dataclass(frozen=True)
class Prior:
    """What all genes say of tau. Quiet, usual and noisy genes each have their own `kinds` of it.

    In units of its own noise, a quiet gene differs more between studies. `edges` divide the kinds,
    by a gene's mean log noise less the studies' `levels` of that.
    """

    kinds: list[Scales]
    levels: list[float]
    edges: list[float]

    def parts(self, block: Estimates) -> Iterator[tuple[Ints | slice, Estimates, Scales]]:
        """For each kind of gene: their columns, their estimates and their prior."""
        if not self.edges:
            yield slice(None), block, self.kinds[0]
            return
        kinds = _kinds(_noise(block.log_noise(), self.levels), self.edges)
        for number, scales in enumerate(self.kinds):
            if len(genes := np.flatnonzero(kinds == number)):
                yield genes, block.take(genes), scales

    def to_array(self) -> NDArray[np.uint8]:
        """A result keeps this, so that the weights can be found again for a forest plot."""
        return np.frombuffer(json.dumps([self.kinds, self.levels, self.edges]).encode(), np.uint8)

    @classmethod
    def from_array(cls, array: NDArray[np.uint8]) -> "Prior":
        kinds, levels, edges = json.loads(array.tobytes())
        spreads = [[Spread(*fields) for fields in scales] for scales in kinds]
        whole = [[s._replace(contrary=s.contrary and (*s.contrary,)) for s in e] for e in spreads]
        return cls([Scales(*scales) for scales in whole], levels, edges)


def fit_prior(sample: Estimates, threads: int | None = None) -> Prior:
    """Learn the prior from all genes, or from an even sample of a few thousand."""
    typical, logs = sample.typical_information(), sample.log_noise()
    levels = (np.nansum(logs, axis=1) / np.isfinite(logs).sum(axis=1).clip(1)).tolist()
    noise = _noise(logs, levels)
    edges = np.quantile(noise, _NOISE_QUANTILES).tolist() if len(noise) else []
    kinds = _kinds(noise, edges)
    parts = [sample.take(np.flatnonzero(kinds == number)) for number in range(len(edges) + 1)]
    if min(part.z.shape[1] for part in parts) < _LEAST_OF_A_KIND:
        parts, edges = [sample], []
    with runtime("Random effects", threads) as running:
        fits = [_core.pooling.fit(part, typical, running) for part in parts]
        pairs = zip(parts, fits, strict=True)
        z = np.concatenate([_core.pooling.scores(part, fit[0], running)[0] for part, fit in pairs])
    inflation = chance_inflation(z, typical)
    scales = [
        Scales(Spread(*test)._replace(inflation=inflation), Spread(*own)) for test, own in fits
    ]
    return Prior(scales, levels, edges)


def _noise(logs: Singles, levels: list[float]) -> Singles:
    centred, gaps = logs - np.array(levels, np.float32)[:, None], np.isnan(logs)
    centred[gaps] = 0
    return np.asarray(centred.sum(axis=0) / (len(logs) - gaps.sum(axis=0)).clip(1), np.float32)


def _kinds(noise: Singles, edges: list[float]) -> Ints:
    return np.asarray(sum((noise > edge for edge in edges), np.zeros(len(noise), np.int8)))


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
