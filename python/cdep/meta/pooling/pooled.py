"""Each gene's pooled effect, interval and test, given the prior."""

from dataclasses import dataclass

import numpy as np

from cdep._arrays import Floats, Singles
from cdep.meta import heterogeneity
from cdep.meta.pooling.estimates import Estimates
from cdep.meta.pooling.prior import GRID, Prior, effects, on_grid, scores

NORMAL_95 = 1.959963984540054


@dataclass(frozen=True)
class Pooled:
    """One entry a gene; `p` is up and down x genes. A gene in one study has no test."""

    effect: Floats
    standard_error: Floats
    low: Floats
    high: Floats
    tau2: Floats
    q: Floats
    i2: Floats
    p: Floats
    z: Floats


def _mixture(y: Floats, variance: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    likelihood, mean, spread = on_grid(y, variance)
    posterior = likelihood * weights[:, None]
    return posterior / posterior.sum(axis=0), mean, spread


def _score(y: Floats, variance: Floats, prior: Prior) -> Floats:
    from scipy.special import ndtr, ndtri

    posterior, mean, spread = _mixture(y, variance, prior.test)
    up, down = ((posterior * ndtr(sign * mean / np.sqrt(spread))).sum(axis=0) for sign in (-1, 1))
    return np.asarray(np.sign(up - down) * ndtri(np.minimum(up, down).clip(1e-300)))


def pool(block: Estimates, prior: Prior, threads: int | None = None) -> Pooled:
    """Pool any block of genes; given the prior, no gene depends on another."""
    from scipy.special import ndtr

    y, variance, unit = effects(block, prior.unit)
    count = np.isfinite(variance).sum(axis=0)
    posterior, means, spread = _mixture(y, variance, prior.effect)
    mean = (posterior * means).sum(axis=0)
    effect = np.where(count > 0, mean * unit, np.nan)
    error = np.sqrt((posterior * (spread + (means - mean) ** 2)).sum(axis=0)) * unit
    error[count == 0] = np.nan
    with np.errstate(all="ignore"):
        q, typical = np.where(count > 1, heterogeneity.cochran(y, variance), np.nan)
    tau2 = np.where(count > 1, GRID**2 @ posterior, np.nan)
    y, variance = scores(block, prior.unit)
    z = np.where(np.isfinite(variance).sum(axis=0) > 1, _score(y, variance, prior), np.nan)
    z = np.where(z * effect < 0, np.sign(effect) * np.minimum(abs(z), abs(effect) / error), z)
    low, high = effect - NORMAL_95 * error, effect + NORMAL_95 * error
    i2 = 100 * tau2 / (tau2 + typical)
    return Pooled(
        effect,
        error,
        low,
        high,
        tau2 * unit**2,
        q,
        i2,
        ndtr(np.array([-z, z], dtype=np.float64)),
        z,
    )


def without_each(block: Estimates, prior: Prior, threads: int | None = None) -> Singles:
    """Studies x genes: the normal score without that study; NaN where fewer than two remain."""
    y, variance = scores(block, prior.unit)
    rows = []
    for study in range(len(y)):
        rest = np.delete(variance, study, axis=0)
        z = _score(np.delete(y, study, axis=0), rest, prior)
        rows.append(np.where(np.isfinite(rest).sum(axis=0) > 1, z, np.nan))
    return np.array(rows, dtype=np.float32)
