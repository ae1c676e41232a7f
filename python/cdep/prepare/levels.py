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
_TIGHT, _LOOSE = 2.5, 3.5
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
    step = np.zeros(samples)
    for _ in range(2):
        around = np.where(gaps, 0, residuals - step) if step.any() else residuals
        variances = np.einsum("gs,gs->g", around, around) / freedom
        typical = float(np.median(variances))
        if typical <= 1e-12:
            break
        step = step + _mode(around, 1 / (variances + typical / 2), hashes)
        # The weights favour genes near the old centre, so after a long step they are made again.
        if step @ step < samples * typical * _LONG_STEP**2:
            break
    rough = rough + step * _trust(residuals, step, freedom)
    offsets = (rough - rough.mean()).round(_DECIMALS)
    chance = 4 * (samples + 4 * np.sqrt(2 * samples)) / rows
    beyond = offsets @ offsets > typical * (_NEGLIGIBLE**2 + chance)
    return Levels(offsets, typical**0.5, bool(beyond))


def _trust(residuals: Floats, step: Floats, freedom: Ints) -> float:
    """1 where most genes lie within their noise of the mode, falling to 0 where they do not.

    A table of selected, variable genes has no cluster of unchanged ones, and its mode wanders.
    """
    length = np.sqrt(step @ step)
    if length < 1e-9:
        return 0.0
    along = residuals @ step / length
    across = (np.einsum("gs,gs->g", residuals, residuals) - along**2) / np.maximum(freedom - 1, 1)
    spread = 1.4826 * np.median(np.abs(along - length) / np.sqrt(np.maximum(across, 1e-12)))
    return float(np.interp(spread, (_TIGHT, _LOOSE), (1, 0)))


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


def _mode(residuals: Floats, weights: Floats, hashes: NDArray[np.uint64]) -> Floats:
    """Mean shift (Fukunaga and Hostetler 1975) along the strongest patterns among the samples."""
    scores = _leading_scores(residuals * np.sqrt(weights)[:, None], hashes) / np.sqrt(weights)
    widths = _BANDWIDTH * 1.4826 * np.median(np.abs(scores), axis=1, keepdims=True)
    # No pattern's kernel is much wider than the noise, or it would span both clusters.
    widths = np.clip(widths, 1e-9, _BANDWIDTH * np.sqrt(2 / np.median(weights)))
    scores /= widths
    centre = np.zeros(len(scores))
    lengths = np.einsum("kg,kg->g", scores, scores) / 2
    for _ in range(_MODE_ROUNDS):
        closeness = centre @ scores - lengths
        near = weights * np.exp(closeness - closeness.max())
        centre = scores @ near / near.sum()
    return np.asarray(near @ residuals / near.sum())


def _leading_scores(scaled: Floats, hashes: NDArray[np.uint64]) -> Floats:
    """Patterns x rows, by subspace iteration from signs that the rows' ids decide."""
    patterns = min(_PATTERNS, scaled.shape[1] - 1)
    bits = np.arange(32, 32 + min(2 * patterns, scaled.shape[1] - 1), dtype=np.uint64)
    scores = (hashes >> bits[:, None] & np.uint64(1)) - 0.5
    for _ in range(_POWER_ROUNDS):
        scores = np.linalg.qr((scores @ scaled).T)[0].T @ scaled.T
    return np.asarray(np.linalg.eigh(scores @ scores.T)[1][:, -patterns:].T @ scores)
