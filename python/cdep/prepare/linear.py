"""Logs of linear values. Each offset and floor follows the data, so their unit does not matter.

A value at or below zero means "too low to see". As a gap it would hide a gene that is on in one
group only.
"""

import math

import numpy as np
from numpy.typing import NDArray

from cdep._arrays import Floats
from cdep.errors import InputError
from cdep.model.decision import GIVEN, Decision
from cdep.prepare.counts import LEAST_READS, PRIOR_READS, expressed
from cdep.prepare.normalize import by_quantiles, choose
from cdep.prepare.quantile import quantile_normalize
from cdep.prepare.scale import MANY_ZEROS
from cdep.prepare.shape import Shape, sampled, sorted_quantile, take_rows

_HIGHEST_FLOOR = 0.05
_TYPICAL_READS = 100
_LEAST_ROWS = 100
_DEEPEST_ZERO = 256


def normalized_linear(
    values: Floats, hashes: NDArray[np.uint64], normalize: str | None, *, is_array: bool
) -> tuple[Floats, list[Decision]]:
    """log2 values, and the record. Rows that are left out are all gaps."""
    least = np.fmin.reduce(values, axis=None)
    if least > 0:
        return _intensities(values, 0, hashes, normalize)
    part = take_rows(values, sampled(hashes))
    shape = Shape(part if (part > 0).any() else values)
    if not len(shape.positive):
        raise InputError("no value is above zero, so the scale is not linear. Set scale to log.")
    seen = shape.values[(shape.values > 0).any(axis=1)]
    unseen = np.count_nonzero(seen <= 0) / seen.size
    faintest = sorted_quantile(shape.positive, min(unseen, _HIGHEST_FLOOR))
    if least == 0 and shape.zeros >= MANY_ZEROS and not is_array and len(values) >= _LEAST_ROWS:
        read = min(faintest, sorted_quantile(shape.positive, 0.5) / _TYPICAL_READS)
        return _abundances(values, read, normalize)
    low = np.count_nonzero(values <= 0)
    reason = f"{low:,} values ({low / values.size:.2%}) are zero or negative, and have no logarithm"
    logs, notes = _intensities(values, faintest, hashes, normalize)
    return logs, [Decision("zeros", f"floor of {faintest:g}", reason), *notes]


def _intensities(
    values: Floats, floor: float, hashes: NDArray[np.uint64], normalize: str | None
) -> tuple[Floats, list[Decision]]:
    logs = np.log2(np.maximum(values, floor) if floor else values)
    decision, offsets = choose(logs, hashes, normalize)
    if decision.choice == "quantile":
        logs = by_quantiles(logs, given=normalize is not None)
    elif offsets is not None:
        varying = np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)
        if floor:
            # The floor comes last, so that it is the same in every sample.
            shifted = np.log2(np.maximum(values * np.exp2(-offsets), floor))
        else:
            shifted = logs - offsets
        shifted[~varying] = logs[~varying]
        logs = shifted
    return logs, [decision]


def _abundances(
    values: Floats, read: float, normalize: str | None
) -> tuple[Floats, list[Decision]]:
    """TPM, FPKM and the like are treated as counts are, with `read` standing for one read."""
    least, offset = LEAST_READS * read, PRIOR_READS * read
    kept, sizes, samples = expressed(values, least, tmm=normalize is None)
    if normalize is None:
        # Rounded, since the order of one gene's rows reaches the last bits of a sum.
        factors = (sizes * len(sizes) / math.fsum(sizes)).round(6)
        span = f"from {factors.min():.2f} to {factors.max():.2f}"
        reason = f"TMM factors, {span}, correct for depth and composition"
        normalizing = Decision("normalize", "tmm", reason)
    else:
        factors, normalizing = np.ones(len(sizes)), Decision("normalize", normalize, GIVEN)
    logs = np.full_like(values, np.nan)
    found = np.log2(_zeros_raised(take_rows(values, np.flatnonzero(kept)) / factors) + offset)
    logs[kept] = quantile_normalize(found) if normalize == "quantile" else found
    return logs, [
        Decision(
            "low values",
            f"{kept.sum():,} of {len(kept):,} rows kept",
            f"they reach {least:.3g} in {samples} samples or more",
        ),
        Decision(
            "zeros",
            f"log2(x + {offset:.3g})",
            f"many values are zero, as in FPKM or TPM, and one read is about {read:.3g}",
        ),
        normalizing,
    ]


def _zeros_raised(values: Floats) -> Floats:
    """One read of a short gene is worth far more than the offset, which would stretch its zeros."""
    faintest = values.min(axis=1, where=values > 0, initial=np.inf, keepdims=True)
    return np.asarray(np.maximum(values, faintest / _DEEPEST_ZERO))
