"""Meta-regression: whether a gene's effect follows something that differs between studies."""

from dataclasses import dataclass

import numpy as np

from cdep._arrays import Floats, Ints
from cdep.meta.pooling.estimates import Estimates
from cdep.meta.pooling.pooled import NORMAL_95
from cdep.meta.pooling.prior import GRID, Prior, effects, fit_prior


@dataclass(frozen=True)
class Moderated:
    """`p` has one entry a gene. The rest are subgroups x genes, or 1 x genes for a slope."""

    p: Floats
    effect: Floats
    standard_error: Floats
    low: Floats
    high: Floats


def fit_moderator_prior(
    sample: Estimates, moderator: Ints | Floats, threads: int | None = None
) -> Prior:
    """The prior for `moderate`."""
    return fit_prior(sample, threads)


def moderate(
    block: Estimates, moderator: Ints | Floats, prior: Prior, threads: int | None = None
) -> Moderated:
    """`moderator` has an entry a study: integers from 0 for subgroups, or floats for a slope."""
    from scipy.special import chdtrc

    y, variance, unit = effects(block, prior.unit)
    fit = _slope if moderator.dtype.kind == "f" else _subgroups
    with np.errstate(all="ignore"):
        fits = []
        for tau in GRID:
            weight = 1 / (variance + tau**2)
            centred = y - (weight * y).sum(axis=0) / weight.sum(axis=0)
            estimate, precision, explained, df, logs = fit(y, weight, moderator)
            own = np.log(np.where(weight > 0, weight, 1)) - weight * centred**2
            logs = (own.sum(axis=0) + explained - logs) / 2
            fits.append((logs, chdtrc(df, explained), estimate, 1 / precision))
        logs, tails, estimates, spreads = map(np.array, zip(*fits, strict=True))
        posterior = np.exp(logs - logs.max(axis=0)) * prior.effect[:, None]
        posterior /= posterior.sum(axis=0)
        mean = (posterior[:, None] * estimates).sum(axis=0)
        error = np.sqrt((posterior[:, None] * (spreads + (estimates - mean) ** 2)).sum(axis=0))
    tested = (df > 0) & (np.isfinite(variance).sum(axis=0) > df + 1)
    p = np.where(tested, (posterior * tails).sum(axis=0), np.nan)
    mean, error = mean * unit, error * unit
    return Moderated(p, mean, error, mean - NORMAL_95 * error, mean + NORMAL_95 * error)


def _subgroups(y: Floats, weight: Floats, moderator: Ints | Floats) -> tuple[Floats, ...]:
    members = (moderator == np.arange(moderator.max() + 1)[:, None]).astype(float)
    total = members @ weight
    means = members @ (weight * y) / total
    overall = (weight * y).sum(axis=0) / weight.sum(axis=0)
    explained = np.nansum(total * (means - overall) ** 2, axis=0)
    logs = np.log(np.where(total > 0, total, 1)).sum(axis=0)
    return means, total, explained, (total > 0).sum(axis=0) - 1.0, logs


def _slope(y: Floats, weight: Floats, moderator: Ints | Floats) -> tuple[Floats, ...]:
    total = weight.sum(axis=0)
    x = moderator[:, None] - moderator @ weight / total
    precision = (weight * x**2).sum(axis=0)
    slope = (weight * x * y).sum(axis=0) / precision
    logs = np.log(total * precision)
    return slope[None], precision[None], slope**2 * precision, np.ones_like(total), logs
