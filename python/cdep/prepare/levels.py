"""Each sample's level: the shift that all of its genes share.

It is the median gene's profile across the samples, moved to the commonest profile where most genes
cluster there. Genes that truly change, even many of them and all one way, form another cluster,
and so do not move it. No label is used.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cdep._arrays import Floats, Ints
from cdep.prepare.shape import sorted_median

_PATTERNS, _POWER_ROUNDS, _MODE_ROUNDS = 4, 4, 20
_BANDWIDTH, _LONG_STEP = 0.8, 0.2
_TINY = 1e-12
# The spread of a cluster, in standard deviations of its genes' own noise.
_TIGHT, _LOOSE = 2.75, 4.25
# A smaller shift, in standard errors of one gene, is as likely to come of weak true changes.
_NEGLIGIBLE = 0.35
# Sums in another order differ in their last bits, which must not reach a result.
_DECIMALS = 4


@dataclass(frozen=True)
class Levels:
    """`offsets` are in log2 and add up to about 0. `noise` is a typical gene's SD about them."""

    offsets: Floats
    noise: float
    beyond_chance: bool


def sample_levels(logs: Floats, hashes: NDArray[np.uint64]) -> Levels:
    """`logs` is rows x samples, with no row all gaps."""
    rows, samples = logs.shape
    gaps = np.isnan(logs)
    rough, residuals = _polished(logs, gaps if gaps.any() else None)
    freedom = np.maximum(samples - 1 - gaps.sum(axis=1), 1)
    typical = _typical(residuals, freedom)[1]
    least = _NEGLIGIBLE**2 + 4 * (samples + 4 * np.sqrt(2 * samples)) / rows
    if typical > _TINY and rough @ rough > typical * least:
        step, patterns = _mode(residuals, freedom, hashes)
        around = np.where(gaps, 0, residuals - step)
        # The weights favour genes near the old centre, so after a long step they are made again.
        if step @ step > samples * typical * _LONG_STEP**2:
            step = step + _mode(around, freedom, hashes)[0]
            around = np.where(gaps, 0, residuals - step)
            typical = _typical(around, freedom)[1]
        rough = rough + step - _untrusted(step, around, patterns, freedom)
    offsets = (rough - rough.mean()).round(_DECIMALS)
    return Levels(offsets, typical**0.5, bool(offsets @ offsets > max(typical * least, _TINY)))


def _typical(residuals: Floats, freedom: Ints) -> tuple[Floats, float]:
    """Each row's variance, and their median."""
    variances = np.einsum("gs,gs->g", residuals, residuals) / freedom
    return variances, float(np.median(variances))


def _polished(logs: Floats, gaps: "NDArray[np.bool_] | None") -> tuple[Floats, Floats]:
    """Each sample's median departure from the rows' means, and what is left, with gaps as 0."""
    mean = np.mean if gaps is None else np.nanmean
    centred = logs - mean(logs, axis=1, keepdims=True)
    rough = np.nan_to_num(sorted_median(np.sort(centred.T, axis=1)))
    rough -= rough.mean()
    centred -= rough
    if gaps is not None:
        centred = np.where(gaps, 0, centred - mean(centred, axis=1, keepdims=True))
    return rough, centred


def _mode(residuals: Floats, freedom: Ints, hashes: NDArray[np.uint64]) -> tuple[Floats, Floats]:
    """Mean shift (Fukunaga and Hostetler 1975) along the strongest patterns, and those patterns."""
    variances, typical = _typical(residuals, freedom)
    weights = 1 / (variances + typical / 2 + _TINY)
    patterns = _patterns(residuals * np.sqrt(weights)[:, None], hashes)
    scores = patterns @ residuals.T
    widths = 1.4826 * np.median(np.abs(scores), axis=1, keepdims=True)
    # No pattern's kernel is much wider than the noise, or it would span both clusters.
    scores /= _BANDWIDTH * np.minimum(widths, np.sqrt(3 * typical)).clip(_TINY)
    centre = np.zeros(len(scores))
    lengths = np.einsum("kg,kg->g", scores, scores) / 2
    for _ in range(_MODE_ROUNDS):
        closeness = centre @ scores - lengths
        near = weights * np.exp(closeness - closeness.max())
        centre = scores @ near / near.sum()
    return near @ residuals / near.sum(), patterns


def _patterns(scaled: Floats, hashes: NDArray[np.uint64]) -> Floats:
    """Patterns x samples, strongest first, by subspace iteration from signs that ids decide."""
    bits = np.arange(32, 32 + min(2 * _PATTERNS, scaled.shape[1] - 1), dtype=np.uint64)
    scores = (hashes >> bits[:, None] & np.uint64(1)) - 0.5
    for _ in range(_POWER_ROUNDS):
        basis = np.linalg.qr((scores @ scaled).T)[0].T
        scores = basis @ scaled.T
    return np.asarray(np.linalg.eigh(scores @ scores.T)[1][:, ::-1][:, :_PATTERNS].T @ basis)


def _untrusted(step: Floats, around: Floats, patterns: Floats, freedom: Ints) -> Floats:
    """The part of the step along which the genes at its end are no tight cluster.

    There the mode wanders, as it does in a table of only the most variable genes.
    """
    patterns = patterns[: max(0, around.shape[1] - 3)]
    scores = patterns @ around.T
    rest = np.einsum("gs,gs->g", around, around) - np.einsum("kg,kg->g", scores, scores)
    scores /= np.sqrt(np.maximum(rest, _TINY) / np.maximum(freedom - len(patterns), 1))
    distances = np.einsum("kg,kg->g", scores, scores)
    nearest = scores[:, distances <= np.median(distances)]
    axes = np.linalg.eigh(nearest @ nearest.T)[1].T
    # The 30th percentile is within the cluster even where nearly half of the genes change.
    spreads = np.sort(np.abs(axes @ scores), axis=1)[:, int(0.3 * len(rest))] / 0.385
    directions = axes @ patterns
    return np.asarray(
        np.interp(spreads, (_TIGHT, _LOOSE), (0, 1)) * (directions @ step) @ directions
    )
