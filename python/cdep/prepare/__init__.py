"""From values as deposited to one log2 value for each gene and sample."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cdep._arrays import Flags, Floats, Ints
from cdep.errors import require_choice
from cdep.genes.ids import PROBE
from cdep.genes.rows import Rows
from cdep.model.decision import GIVEN, Decision
from cdep.prepare.collapse import COLLAPSES, collapse_kept
from cdep.prepare.counts import expressed_log_cpm
from cdep.prepare.linear import normalized_linear
from cdep.prepare.normalize import NORMALIZATIONS, normalized_logs
from cdep.prepare.quantile import quantile_normalize
from cdep.prepare.scale import SCALES, TO_LOG2, holds_counts, scale_of_kept
from cdep.prepare.shape import take_rows

__all__ = [
    "COLLAPSES",
    "NORMALIZATIONS",
    "SCALES",
    "Prepared",
    "Probes",
    "holds_counts",
    "prepare",
]


@dataclass(frozen=True)
class Probes:
    """Values before the collapse, samples x probes. Gene g's probes begin at `starts[g]`."""

    values: Floats
    starts: Ints


@dataclass(frozen=True)
class Prepared:
    """`values` is genes x samples; `genes` is unique and sorted; no gene is all gaps."""

    genes: "pd.Index[str]"
    values: Floats
    scale: str
    decisions: tuple[Decision, ...]
    probes: Probes | None


def prepare(
    values: Floats,
    rows: Rows,
    *,
    scale: str | None,
    normalize: str | None,
    collapse: str,
    from_array: bool = False,
    stated: str = "",
    samples: Sequence[str] = (),
) -> Prepared:
    """Take logs, normalise and collapse. No step sees the labels, or depends on any order.

    `samples` names the columns, for the record of cells that became gaps.
    """
    if normalize is not None:
        require_choice("normalize", normalize, NORMALIZATIONS)
    require_choice("collapse", collapse, COLLAPSES)
    values = take_rows(values, rows.positions)
    scaled = scale_of_kept(
        values, rows, scale, from_array=from_array, stated=stated, samples=samples
    )
    decisions = [*rows.decisions, *scaled.decisions]
    if scaled.scale == "counts":
        kept, logs = _counts(scaled.values, rows, normalize, decisions)
        return Prepared(rows.genes[kept], logs, scaled.scale, tuple(decisions), None)
    hashes = rows.hashes[rows.positions]
    if scaled.is_log:
        logs = scaled.values if scaled.scale == "log" else scaled.values * TO_LOG2[scaled.scale]
        logs, notes = normalized_logs(logs, hashes, normalize)
    else:
        is_array = from_array or rows.kind == PROBE
        logs, notes = normalized_linear(scaled.values, hashes, normalize, is_array=is_array)
    decisions += notes
    collapsed = _collapsed(logs, rows, collapse, decisions)
    kept = np.asarray(~np.isnan(collapsed).all(axis=1))
    return Prepared(
        rows.genes[kept],
        collapsed if kept.all() else take_rows(collapsed, np.flatnonzero(kept)),
        scaled.scale,
        tuple(decisions),
        _probes(logs, rows, kept) if len(rows.positions) > len(rows.genes) else None,
    )


def _probes(logs: Floats, rows: Rows, kept_genes: Flags) -> Probes:
    kept = kept_genes[rows.codes]
    starts = np.flatnonzero(np.diff(rows.codes[kept], prepend=-1))
    return Probes(take_rows(logs, np.flatnonzero(kept)).T, starts)


def _counts(
    counts: Floats, rows: Rows, normalize: str | None, decisions: list[Decision]
) -> tuple[Flags, Floats]:
    counts = _collapsed(counts, rows, "sum", decisions)
    kept, values, filtering = expressed_log_cpm(counts, tmm=normalize is None)
    if normalize is None:
        normalizing = Decision("normalize", "tmm", "counts get TMM factors, then log2 CPM")
    else:
        normalizing = Decision("normalize", normalize, f"{GIVEN}; applied to log2 CPM")
    decisions += [filtering, normalizing]
    return kept, quantile_normalize(values) if normalize == "quantile" else values


def _collapsed(values: Floats, rows: Rows, method: str, decisions: list[Decision]) -> Floats:
    if len(rows.positions) > len(rows.genes):
        reason = f"{len(rows.positions):,} rows measure {len(rows.genes):,} genes"
        decisions.append(Decision("collapse", method, reason))
    return collapse_kept(values, rows, method)
