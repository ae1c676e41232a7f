"""Making samples comparable: by nothing, by one shift a sample, or by their quantiles."""

import numpy as np
from numpy.typing import NDArray

from cdep._arrays import Floats, Ints
from cdep.model.decision import GIVEN, Decision
from cdep.prepare.levels import sample_levels
from cdep.prepare.quantile import quantile_normalize
from cdep.prepare.shape import sampled, sorted_median, take_rows

NORMALIZATIONS = ("none", "quantile")
_LEAST_ROWS = 50
_FLOOR_SHARE = 0.005
_SAFE_EXPONENT = 256
# Real normalised studies reach 0.16 and 0.62 log2 on the first two.
_RAW_SPREAD, _RAW_OFFSET = 0.2, 1.0
_STRETCH, _RAW_STRETCH = 0.15, 0.05


def normalized_logs(
    logs: Floats, hashes: NDArray[np.uint64], normalize: str | None
) -> tuple[Floats, list[Decision]]:
    decision, offsets = choose(logs, hashes, normalize)
    if decision.choice == "quantile":
        return by_quantiles(logs, given=normalize is not None), [decision]
    return logs if offsets is None else _shifted(logs, offsets), [decision]


def choose(
    logs: Floats, hashes: NDArray[np.uint64], normalize: str | None
) -> tuple[Decision, Floats | None]:
    """The normalisation; and where it is a shift, each sample's offset."""
    if normalize is not None:
        return Decision("normalize", normalize, GIVEN), None
    chosen = sampled(hashes)
    part, usable = _informative(take_rows(logs, chosen))
    if len(usable) < _LEAST_ROWS or logs.shape[1] < 2:
        return Decision("normalize", "none", "too few genes to compare the samples' levels"), None
    part = take_rows(part, usable)
    levels = sample_levels(part, hashes[chosen[usable]])
    spread, largest = np.sort(levels.offsets).std(), np.abs(levels.offsets).max()
    found = f"the samples' overall levels differ by {spread:.2f} log2 (SD), at most {largest:.2f}"
    ends = _stretch(part, levels.noise)
    if min(ends) > _STRETCH:
        reason = f"not normalised: the samples' ranges differ by {min(ends):.0%} (SD)"
        return Decision("normalize", "quantile", reason), None
    if not levels.beyond_chance:
        return Decision("normalize", "none", f"already comparable: {found}"), None
    if (spread > _RAW_SPREAD or largest > _RAW_OFFSET) and max(ends) > _RAW_STRETCH:
        reason = f"not normalised: {found}, and by more at one end of their range"
        return Decision("normalize", "quantile", reason), None
    reason = f"{found}; this shift, which all genes share, was removed (normalize=none keeps it)"
    return Decision("normalize", "shift", reason), levels.offsets


def _informative(logs: Floats) -> tuple[Floats, Ints]:
    """The rows that vary and are mostly present; where there is a floor, those well clear of it.

    A cell on the floor says nothing of its sample's level, so it comes back as a gap.
    """
    lowest = np.fmin.reduce(logs, axis=1)
    usable = (np.isnan(logs).mean(axis=1) <= 0.5) & (np.fmax.reduce(logs, axis=1) > lowest)
    if (floors := _floors(logs)) is not None:
        floored = logs <= floors
        clear = usable & (floored.mean(axis=1) <= 0.2)
        if clear.sum() >= 2 * _LEAST_ROWS:
            typical = sorted_median(np.sort(logs, axis=1))
            usable = clear & (typical >= np.median(typical[clear]))
            logs = np.where(floored, np.nan, logs)
    return logs, np.flatnonzero(usable)


def _floors(logs: Floats) -> Floats | None:
    """The value that stands for "nothing seen" in each sample, if most samples have one."""
    lowest = np.fmin.reduce(logs, axis=0)
    tied = (logs == lowest).sum(axis=0) >= max(5, _FLOOR_SHARE * len(logs))
    if 2 * tied.sum() < len(tied):
        return None
    return np.asarray(np.where(tied, lowest, np.fmin(lowest, np.median(lowest[tied]))))


def _shifted(logs: Floats, offsets: Floats) -> Floats:
    """Nothing seen stays nothing seen, and a constant row stays constant.

    Were they shifted, they would differ between the groups with no noise at all.
    """
    floors = _floors(logs)
    lowest, highest = np.fmin.reduce(logs, axis=1), np.fmax.reduce(logs, axis=1)
    if floors is None or np.nanmax(highest) - floors.min() > _SAFE_EXPONENT:
        shifted = logs - offsets
    else:
        # log2(x + c) becomes log2(x / factor + c).
        floor = np.median(floors)
        shifted = np.exp2(logs - floors)
        shifted -= 1
        shifted *= np.exp2(floors - floor - offsets)
        shifted += 1
        np.log2(shifted, out=shifted)
        shifted += floor
    constant = highest == lowest
    shifted[constant] = logs[constant]
    return np.asarray(shifted)


def by_quantiles(logs: Floats, *, given: bool) -> Floats:
    """Unless the plain method was asked for, cells on the floor keep one value in all samples."""
    normalized = quantile_normalize(logs)
    floors = None if given else _floors(logs)
    if floors is not None:
        normalized = np.maximum(normalized, np.median(np.fmin.reduce(normalized, axis=0)))
        normalized[logs <= floors] = np.nanmin(normalized)
    return normalized


def _stretch(logs: Floats, noise: float) -> tuple[float, float]:
    """How much the samples' ranges differ at each end (SD); true changes seldom move both."""
    typical = sorted_median(np.sort(logs, axis=1))
    low, high = np.quantile(typical, [0.25, 0.75])
    bands = (typical < low, (typical >= low) & (typical <= high), typical > high)
    # Log ratios and centred values have no common range to compare.
    if high - low <= 4 * noise or min(band.sum() for band in bands) < _LEAST_ROWS // 2:
        return 0.0, 0.0
    departures = (logs - typical[:, None]).T
    levels = [sorted_median(np.sort(departures.compress(band, axis=1), axis=1)) for band in bands]
    steps = np.diff([np.median(typical[band]) for band in bands])
    slopes = np.sort(np.nan_to_num(np.diff(levels, axis=0)), axis=1) / steps[:, None]
    dim, bright = slopes.std(axis=1)
    return float(dim), float(bright)
