"""One row for each gene, from its probes."""

import numpy as np

from cdep._arrays import Floats, Ints
from cdep.genes.rows import Rows
from cdep.prepare.shape import sorted_median, take_rows

COLLAPSES = ("median", "mean", "spread")


def collapse_rows(values: Floats, rows: Rows, method: str) -> Floats:
    """Genes x samples. Gaps are skipped. `method` is one of COLLAPSES, or "sum"."""
    return collapse_kept(take_rows(values, rows.positions), rows, method)


def collapse_kept(values: Floats, rows: Rows, method: str) -> Floats:
    """As `collapse_rows`, where row i of `values` is the table's row `rows.positions[i]`."""
    if len(rows.positions) == len(rows.genes):
        return values
    sizes = np.bincount(rows.codes)
    starts = np.cumsum(sizes) - sizes
    collapsed: Floats = take_rows(values, starts)
    # Genes with equally many rows form one genes x rows x samples array.
    for size in np.unique(sizes[sizes > 1]):
        genes = np.flatnonzero(sizes == size)
        members = starts[genes, None] + np.arange(size)
        if method == "spread":
            collapsed[genes] = values[_widest(values, members, rows)]
        else:
            collapsed[genes] = _summary(np.sort(values[members], axis=1), method)
    return collapsed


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
    best = np.lexsort((rows.hashes[rows.positions[members]], mean, present, variance), axis=1)[
        :, -1
    ]
    return np.asarray(members[np.arange(len(members)), best])
