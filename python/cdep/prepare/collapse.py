"""One row for each gene, from its probes."""

import numpy as np

from cdep._arrays import Floats, Ints
from cdep.genes.rows import Rows

COLLAPSES = ("median", "mean", "spread")


def collapse_rows(values: Floats, rows: Rows, method: str) -> Floats:
    """Genes x samples. Gaps are skipped. `method` is one of COLLAPSES, or "sum"."""
    if len(rows.positions) == len(rows.genes):
        return values[rows.positions]
    sizes = np.bincount(rows.codes)
    starts = np.cumsum(sizes) - sizes
    collapsed: Floats = values[rows.positions[starts]]
    # Genes with equally many rows form one genes x rows x samples array.
    for size in np.unique(sizes[sizes > 1]):
        genes = np.flatnonzero(sizes == size)
        members = rows.positions[starts[genes, None] + np.arange(size)]
        if method == "spread":
            collapsed[genes] = values[_widest(values, members, rows)]
        else:
            collapsed[genes] = _summary(np.sort(values[members], axis=1), method)
    return collapsed


def sorted_median(ordered: Floats) -> Floats:
    """Along the second axis, which is sorted with its gaps last."""
    present = (~np.isnan(ordered)).sum(axis=1, keepdims=True)
    low = np.take_along_axis(ordered, np.maximum(present - 1, 0) // 2, axis=1)
    high = np.take_along_axis(ordered, present // 2, axis=1)
    return ((low + high) / 2)[:, 0]


def _summary(ordered: Floats, method: str) -> Floats:
    """Sorted input keeps the rows' order out of a sum's last bit."""
    if method == "median":
        return sorted_median(ordered)
    present = (~np.isnan(ordered)).sum(axis=1)
    total = np.where(present > 0, np.nansum(ordered, axis=1), np.nan)
    return total if method == "sum" else np.asarray(total / np.maximum(present, 1))


def _widest(values: Floats, members: Ints, rows: Rows) -> Ints:
    """Of each gene's rows, the one with the largest variance over the samples."""
    ordered = np.sort(values[members], axis=2)
    present = (~np.isnan(ordered)).sum(axis=2)
    mean = np.nansum(ordered, axis=2) / np.maximum(present, 1)
    variance = np.nansum((ordered - mean[..., None]) ** 2, axis=2) / np.maximum(present - 1, 1)
    best = np.lexsort((rows.hashes[members], mean, present, variance), axis=1)[:, -1]
    return np.asarray(members[np.arange(len(members)), best])
