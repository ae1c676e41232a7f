"""Whether values are logs, intensities or counts, and logs of intensities."""

import numpy as np

from cdep._arrays import Floats
from cdep.errors import InputError
from cdep.genes.ids import ENSEMBL, PROBE
from cdep.model.decision import Decision

SCALES = ("log", "linear", "counts")
_MANY_ZEROS = 0.01
_HIGHEST_FLOOR = 0.05


def detect_scale(values: Floats, id_kind: str, *, from_array: bool) -> Decision:
    """GEO2R's rule for logs, extended to counts, to values with many zeros, and to ratios."""
    gaps = np.isnan(values)
    present = values[~gaps] if gaps.any() else values.ravel("K")
    least = present.min()
    if least >= 0 and not from_array and id_kind != PROBE:
        reason = _why_counts(values, present, id_kind)
        if reason:
            return Decision("scale", "counts", reason)
    if (present > 100).mean() > 0.01:
        return Decision("scale", "linear", "over 1% of the values exceed 100")
    if (present > least + 50).mean() > 0.001 and (present < 0).mean() < 0.25:
        return Decision("scale", "linear", "the values span more than 50, which logs do not")
    if least > 0 and _are_ratios(present):
        return Decision("scale", "linear", "the values are positive ratios, centred on 1")
    return Decision("scale", "log", f"the values lie from {least:.3g} to {present.max():.3g}")


def _why_counts(values: Floats, present: Floats, id_kind: str) -> str | None:
    if present.max() < 50 and present.min() > 0:
        return None
    zeros = float((present == 0).mean())
    whole = float((present == np.rint(present)).mean())
    totals = np.nansum(values, axis=0)
    if whole == 1:
        # Rounded array intensities are whole too, but seldom zero, and their totals are alike.
        if zeros >= 0.001:
            return f"the values are whole numbers, and {zeros:.1%} are zero"
        if id_kind == ENSEMBL or totals.max() > 1.5 * totals.min():
            return "the values are whole numbers, and look like reads"
    elif zeros >= _MANY_ZEROS and whole - zeros > 0.2 * (1 - zeros) and present.max() > 1000:
        return f"estimated counts: {whole:.0%} of the values are whole, and {zeros:.0%} are zero"
    return None


def _are_ratios(present: Floats) -> bool:
    if not 0.4 < (present < 1).mean() < 0.6:
        return False
    low, high = np.quantile(present, [0.01, 0.99])
    return bool(abs(np.log(low * high)) < 0.5 * np.log(high / low) and high - 1 > 1.2 * (1 - low))


def log_of_linear(values: Floats) -> tuple[Floats, list[Decision]]:
    """log2. Values at or below zero mean "too low to see": as gaps they would hide genes that
    are on in one group only."""
    low = np.count_nonzero(values <= 0)
    if not low:
        return np.log2(values), []
    positive = values[values > 0]
    if not len(positive):
        raise InputError("no value is above zero, so the scale is not linear. Set scale to log.")
    share = low / (low + len(positive))
    if share >= _MANY_ZEROS and not (values < 0).any():
        silent = ~(values > 0).any(axis=1, keepdims=True)
        reason = (
            f"{share:.0%} of the values are zero, as in FPKM or TPM; "
            f"{silent.sum():,} rows of only zeros are left out"
        )
        logs = np.where(silent, np.nan, np.log2(values + 1))
        return logs, [Decision("zeros", "log2(x + 1)", reason)]
    floor = np.quantile(positive, min(share, _HIGHEST_FLOOR), method="lower")
    reason = f"{low:,} values ({share:.2%}) are zero or negative, and have no logarithm"
    return np.log2(np.maximum(values, floor)), [Decision("zeros", f"floor of {floor:g}", reason)]
