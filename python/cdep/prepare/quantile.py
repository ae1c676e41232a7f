"""Quantile normalisation.

Bolstad, Irizarry, Astrand and Speed (2003), Bioinformatics 19:185.
"""

import numpy as np

from cdep._arrays import Floats


def quantile_normalize(values: Floats) -> Floats:
    """Give every sample the mean distribution. Ties share a value, and gaps stay gaps."""
    samples = np.ascontiguousarray(values.T)
    orders = np.argsort(samples, axis=1)
    counts = (~np.isnan(samples)).sum(axis=1)
    orders_present = [order[:count] for order, count in zip(orders, counts, strict=True)]
    grid = np.linspace(0, 1, counts.max())
    curves = [
        np.interp(grid, np.linspace(0, 1, len(order)), sample[order])
        for sample, order in zip(samples, orders_present, strict=True)
        if len(order)
    ]
    target = np.sort(curves, axis=0).mean(axis=0)
    normalized = np.full_like(samples, np.nan)
    for result, sample, order in zip(normalized, samples, orders_present, strict=True):
        _, first, ties = np.unique(sample[order], return_index=True, return_counts=True)
        ranks = np.repeat(first + (ties - 1) / 2, ties)
        result[order] = np.interp(ranks / max(len(order) - 1, 1), grid, target)
    return normalized.T
