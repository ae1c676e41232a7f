"""The shape of a table's values, measured so that no one cell can move it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cdep._arrays import Floats, Ints

_SAMPLED_ROWS = 2000
_LEAST_BAND = 15


def sampled(hashes: NDArray[np.uint64]) -> Ints:
    """A few thousand rows, chosen by id so that the rows' order cannot change a decision."""
    every = len(hashes) // _SAMPLED_ROWS
    chosen = np.flatnonzero(hashes % np.uint64(max(1, every)) == 0)
    return chosen if 2 * len(chosen) > _SAMPLED_ROWS else np.arange(len(hashes))


def take_rows(values: Floats, positions: Ints) -> Floats:
    """A copy in which each sample is contiguous."""
    if values.flags.f_contiguous:
        return values.T.take(positions, axis=1).T
    return np.asfortranarray(values[positions])


def sorted_quantile(ordered: Floats, share: float) -> float:
    return float(ordered[int(share * (len(ordered) - 1))])


@dataclass(frozen=True)
class Shape:
    """`values` is some rows of a table, rows x samples, and holds at least one number."""

    values: Floats

    @cached_property
    def ordered(self) -> Floats:
        ordered = np.sort(self.values, axis=None)
        return ordered[: ordered.searchsorted(np.inf)]

    @cached_property
    def inner(self) -> Floats:
        """Without the two extremes, where zeros, floors and missing-value codes pile up."""
        ordered = self.ordered
        inner = ordered[
            ordered.searchsorted(ordered[0], "right") : ordered.searchsorted(ordered[-1])
        ]
        return inner if len(inner) else ordered

    @cached_property
    def positive(self) -> Floats:
        return self.ordered[self.ordered.searchsorted(0, "right") :]

    def at(self, share: float) -> float:
        return sorted_quantile(self.inner, share)

    @property
    def zeros(self) -> float:
        first, last = self.ordered.searchsorted(0), self.ordered.searchsorted(0, "right")
        return int(last - first) / len(self.ordered)

    @cached_property
    def whole(self) -> float:
        """The share of whole numbers among the positive values."""
        positive = self.positive
        return np.count_nonzero(positive == np.rint(positive)) / max(len(positive), 1)

    @property
    def tail(self) -> float:
        """The 90th to 99th percentile over the 50th to 90th: 0.8 for a normal distribution."""
        middle, high, top = self.at(0.5), self.at(0.9), self.at(0.99)
        return (top - high) / (high - middle) if high > middle else 0.0

    @property
    def skew(self) -> float:
        """How many times further the values reach above their median than below it."""
        low, middle, top = self.at(0.05), self.at(0.5), self.at(0.95)
        return (top - middle) / (middle - low) if middle > low else np.inf

    @cached_property
    def growth(self) -> float:
        """The power of a row's level that its noise follows, among the brighter rows.

        It is near 1 for linear values and near 0 for logs; NaN where too few rows can tell.
        """
        ordered = np.sort(self.values, axis=1)
        level = sorted_median(ordered)
        # The shortest span of a third of the samples lies within one group.
        step = max(1, ordered.shape[1] // 3)
        noise = np.fmin.reduce(ordered[:, step:] - ordered[:, :-step], axis=1, initial=np.nan)
        usable = np.flatnonzero((level > 0) & (noise > 0))
        usable = usable[np.lexsort((noise[usable], level[usable]))[::-1]]
        band = max(_LEAST_BAND, len(usable) // 20)
        if len(usable) < 3 * band:
            return np.nan
        top, below = usable[:band], usable[2 * band : 8 * band]
        rise, run = (np.log(np.median(x[top]) / np.median(x[below])) for x in (noise, level))
        return float(rise / run) if run > 0 else np.nan


def sorted_median(ordered: Floats) -> Floats:
    """Along the second axis, which is sorted with its gaps last."""
    size = ordered.shape[1]
    if not np.isnan(ordered[:, -1]).any():
        return (ordered[:, (size - 1) // 2] + ordered[:, size // 2]) / 2
    present = (~np.isnan(ordered)).sum(axis=1, keepdims=True)
    low = np.take_along_axis(ordered, np.maximum(present - 1, 0) // 2, axis=1)
    high = np.take_along_axis(ordered, present // 2, axis=1)
    return ((low + high) / 2)[:, 0]
