"""Moderated random effects in plain NumPy: a sketch of the method, and a speed baseline."""

import numpy as np
from scipy.special import ndtr


def pool(effects, variances, grid=14, rounds=3, widest=3.0):
    """Studies x genes, NaN where absent, every gene in two studies or more.

    Returns the pooled effects, and the one-sided p-values for up and for down.
    """
    seen = np.isfinite(effects) & np.isfinite(variances)
    y, v = np.where(seen, effects, 0), np.where(seen, variances, np.inf)
    typical = np.sqrt(np.median(v[seen]))
    largest = max(np.quantile(np.abs(y[seen]), 0.999), 4 * typical)
    tau = np.r_[0, np.geomspace(typical / 8, largest, grid - 1)][:, None, None]
    scale = np.ones((len(y), 1))  # how far each study strays, beside the others
    for _ in range(rounds if len(y) > 2 else 1):
        weight = 1 / (v + (tau * scale) ** 2)
        total = weight.sum(axis=1)
        mean = (weight * y).sum(axis=1) / total
        squares = (y - mean[:, None]) ** 2
        # The restricted likelihood sees only differences between studies, never the mean.
        logs = np.log(np.where(seen, weight, 1)).sum(axis=1) - np.log(total)
        logs = (logs - (weight * squares).sum(axis=1)) / 2
        likelihood, prior = np.exp(logs - logs.max(axis=0)), np.full(grid, 1 / grid)
        for _ in range(100):
            prior *= likelihood @ (1 / (prior @ likelihood)) / y.shape[1]
        posterior = prior[:, None] * likelihood
        posterior /= posterior.sum(axis=0)
        share = posterior[:, None] * tau**2
        found = (share * weight**2 * squares).sum(axis=(0, 2))
        expected = (share * (weight - weight**2 / total[:, None])).sum(axis=(0, 2))
        scale = scale * np.sqrt(found / np.maximum(expected, 1e-300))[:, None]
        scale = np.clip(scale / np.exp(np.log(scale).mean()), 1 / widest, widest)
    z = mean * np.sqrt(total)
    return tuple((posterior * part).sum(axis=0) for part in (mean, ndtr(-z), ndtr(z)))
