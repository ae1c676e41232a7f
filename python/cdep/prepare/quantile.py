"""Recognising arrays that were deposited unnormalised, and quantile normalisation.

Bolstad, Irizarry, Astrand and Speed (2003), Bioinformatics 19:185.
"""

import numpy as np
from numpy.typing import NDArray

from cdep._arrays import Floats
from cdep.model.decision import Decision
from cdep.prepare.collapse import sorted_median

_LEAST_ROWS, _SAMPLED_ROWS = 100, 2000
# Real normalised studies reach 0.16 and 0.62 log2 on the first two.
_OFFSET_SPREAD, _LARGEST_OFFSET, _STRETCH_SPREAD = 0.2, 1.0, 0.15


def detect_normalization(values: Floats, row_hashes: NDArray[np.uint64]) -> Decision:
    """Look for arrays that are brighter, or of wider range, than the others across all genes."""
    # Chosen by id, not by position, so that the rows' order cannot change the decision.
    sampled = values[row_hashes % np.uint64(max(1, len(values) // _SAMPLED_ROWS)) == 0]
    gaps = np.isnan(sampled)
    sampled = sampled[
        (gaps.mean(axis=1) <= 0.5)
        & (np.fmax.reduce(sampled, axis=1) > np.fmin.reduce(sampled, axis=1))
    ]
    sampled = sampled[:, (~np.isnan(sampled)).sum(axis=0) >= _LEAST_ROWS]
    if sampled.shape[1] < 2:
        return Decision("normalize", "none", "too few genes to compare the samples' distributions")
    typical = sorted_median(np.sort(sampled, axis=1))
    offsets, noise = _offsets(np.sort(sampled.T - typical, axis=1))
    spread, largest = offsets.std(), np.abs(offsets - np.median(offsets)).max()
    # With few or noisy genes, chance and true changes move an offset by a part of the noise.
    slack = noise * (0.25 + 3 / np.sqrt(len(sampled)))
    found = f"the samples' overall levels differ by {spread:.2f} log2 (SD), at most {largest:.2f}"
    if spread > max(_OFFSET_SPREAD, slack) or largest > max(_LARGEST_OFFSET, 3 * slack):
        return Decision("normalize", "quantile", f"not normalised: {found}")
    if (stretch := _stretch(sampled, typical, noise)) > _STRETCH_SPREAD:
        reason = f"not normalised: the samples' ranges differ by {stretch:.0%} (SD)"
        return Decision("normalize", "quantile", reason)
    return Decision("normalize", "none", f"already comparable: {found}")


def _stretch(values: Floats, typical: Floats, noise: float) -> float:
    """How much the samples' ranges differ at both ends; true changes seldom move both."""
    low, high = np.quantile(typical, [0.25, 0.75])
    bands = (typical < low, (typical >= low) & (typical <= high), typical > high)
    # Log ratios and centred values have no common range to compare.
    if high - low <= 4 * noise or not all(band.any() for band in bands):
        return 0.0
    levels = [
        sorted_median(np.sort((values[band] - typical[band, None]).T, axis=1)) for band in bands
    ]
    steps = np.diff([np.median(typical[band]) for band in bands])
    slopes = np.sort(np.nan_to_num(np.diff(levels, axis=0)), axis=1) / steps[:, None]
    return float(slopes.std(axis=1).min())


def _offsets(residuals: Floats) -> tuple[Floats, float]:
    """Each sample's offset, and the noise's standard deviation, from sorted residuals.

    The offset is the centre of the densest half, which changed genes hardly move.
    """
    centres, lengths = [], []
    for sample in residuals:
        present = sample[~np.isnan(sample)]
        half = len(present) // 2
        spans = present[half:] - present[: len(present) - half]
        start = spans.argmin()
        centres.append(present[start + half // 2])
        lengths.append(spans[start])
    return np.sort(centres), float(np.median(lengths)) / 1.349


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
