"""The units of values that are known to be logs: their base, or z-scores."""

import numpy as np

from cdep.errors import InputError
from cdep.model.decision import Decision
from cdep.prepare.shape import Shape, sorted_quantile
from cdep.prepare.stated import Claims

# No assay's 99th percentile is far above a million, so a base that implies more is in doubt.
_HIGHEST = {"log": np.inf, "log10": 6.5, "ln": 14.0}
_NAMES = {"log": "log2", "log10": "log10", "ln": "natural logs"}
_WHOLE_ARRAY = 1000


def base_of(shape: Shape, claims: Claims) -> Decision:
    """Base 2, unless the file states another that the values allow."""
    span = f"most values lie from {shape.at(0.01):.3g} to {shape.at(0.99):.3g}"
    bases = sorted(base for base in claims.bases if shape.at(0.99) < _HIGHEST[base])
    if len(bases) > 1:
        raise InputError(
            f"the file speaks of both {' and '.join(_NAMES[base] for base in bases)}, and {span}, "
            "which fits either. Set scale to log2, log10 or ln."
        )
    if bases:
        return Decision("scale", bases[0], f"{span}, and the file states {_NAMES[bases[0]]}")
    if claims.bases:
        named = " or ".join(_NAMES[base] for base in sorted(claims.bases))
        raise InputError(
            f"the file states {named}, but {span}, which is too high for that. "
            "Set scale to log2, log10 or ln."
        )
    if _like_log10_intensities(shape):
        raise InputError(
            f"{span}, which is too narrow for log2 intensities, and the file states no base. "
            "Set scale to log10, ln or log2."
        )
    return Decision("scale", "log", span)


def _like_log10_intensities(shape: Shape) -> bool:
    if len(shape.values) < _WHOLE_ARRAY or shape.values.shape[1] < 2:
        return False
    positive = sorted_quantile(shape.ordered, 0.03) > 0
    narrow = positive and shape.at(0.5) > 1 and 3 < shape.at(0.999) < 6
    return bool(narrow and np.nanstd(np.diff(shape.values)) < 0.8 * shape.inner.std())


def z_scores(shape: Shape, claims: Claims) -> list[Decision]:
    """A note where values are standard deviations. Ranks and tests hold; fold changes do not."""
    low, middle, high = shape.at(0.16), shape.at(0.5), shape.at(0.84)
    if abs(middle) > 0.5 or not 1 < high - low < 2.6 or min(shape.values.shape) < 3:
        return []
    if claims.z_scores:
        why = "the file says so"
    elif _standardised(shape, axis=1):
        why = "every gene has a mean of 0 and a standard deviation of 1"
    elif _standardised(shape, axis=0):
        why = "every sample has a mean of 0 and a standard deviation of 1"
    else:
        return []
    reason = f"{why}, so this study's fold changes are in standard deviations, not log2 units"
    return [Decision("units", "z-scores", reason)]


def _standardised(shape: Shape, axis: int) -> bool:
    """The slack allows for the table's other samples and rows, which are not seen here."""
    size = shape.values.shape[axis]
    present = ~np.isnan(shape.values)
    squares = np.nansum(shape.values**2, axis=axis) / np.maximum(present.sum(axis=axis), 1)
    low, middle, high = np.sqrt(np.quantile(squares[squares > 0], [0.1, 0.5, 0.9]))
    slack = 0.03 + 1.2 / np.sqrt(size)
    return bool(abs(middle - 1) < 0.05 + 0.7 / size and 1 - slack < low and high < 1 + slack)
