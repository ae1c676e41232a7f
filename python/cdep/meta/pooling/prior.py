"""The prior on the spread of a gene's effect between studies."""

from dataclasses import dataclass

import numpy as np

from cdep._arrays import Floats
from cdep.meta.pooling.estimates import Estimates

GRID = np.r_[0, np.geomspace(0.25, 32, 15)]


@dataclass(frozen=True)
class Prior:
    """The weights of a grid of tau, for the test and for the effect."""

    unit: float
    test: Floats
    effect: Floats


def scores(block: Estimates, unit: float) -> tuple[Floats, Floats]:
    seen = ~np.isnan(block.z) & (block.information > 0)
    error = 1 / np.sqrt(np.where(seen, block.information, 1).astype(float)) / unit
    return np.where(seen, block.z.clip(-38, 38) * error, 0), np.where(seen, error**2, np.inf)


def effects(block: Estimates, unit: float) -> tuple[Floats, Floats, Floats]:
    seen = np.isfinite(block.effect) & ~np.isinf(block.error) & (block.information > 0)
    known = seen & (block.error > 0)
    root = np.sqrt(np.where(seen, block.information, 1).astype(float))
    logs = np.log(np.where(known, block.error * root, 1))
    spread = np.exp(logs.sum(axis=0) / known.sum(axis=0).clip(1))
    error, own = np.where(known, block.error, spread / root), spread * unit
    return np.where(seen, block.effect / own, 0), np.where(seen, (error / own) ** 2, np.inf), own


def on_grid(y: Floats, variance: Floats) -> tuple[Floats, Floats, Floats]:
    """The restricted likelihood, the weighted mean and its variance: each grid x genes."""
    rows = []
    for tau in GRID:
        weight = 1 / (variance + tau**2)
        total = weight.sum(axis=0).clip(1e-300)
        mean = (weight * y).sum(axis=0) / total
        logs = np.log(np.where(weight > 0, weight, 1)) - weight * (y - mean) ** 2
        rows.append(((logs.sum(axis=0) - np.log(total)) / 2, mean, 1 / total))
    logs, mean, spread = np.array(rows).swapaxes(0, 1)
    return np.exp(logs - logs.max(axis=0)), mean, spread


def _weights(y: Floats, variance: Floats) -> Floats:
    likelihood, weights = on_grid(y, variance)[0], np.full(len(GRID), 1 / len(GRID))
    for _ in range(100):
        weights = weights * (likelihood @ (1 / (weights @ likelihood))) + 0.25
        weights /= weights.sum()
    return weights


def fit_prior(sample: Estimates, threads: int | None = None) -> Prior:
    """Learn the prior from all genes, or from an even sample of a few thousand."""
    known = sample.information[sample.information > 0]
    unit = float(np.median(known)) ** -0.5 if len(known) else 1.0
    return Prior(unit, _weights(*scores(sample, unit)), _weights(*effects(sample, unit)[:2]))
