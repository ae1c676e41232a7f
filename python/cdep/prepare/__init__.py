"""From values as deposited to one log2 value for each gene and sample."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cdep._arrays import Flags, Floats, Ints
from cdep.errors import require_choice
from cdep.genes.rows import Rows
from cdep.model.decision import GIVEN, Decision
from cdep.prepare.collapse import COLLAPSES, collapse_rows
from cdep.prepare.counts import expressed_log_cpm
from cdep.prepare.quantile import detect_normalization, quantile_normalize
from cdep.prepare.scale import SCALES, detect_scale, log_of_linear

__all__ = ["COLLAPSES", "NORMALIZATIONS", "SCALES", "Prepared", "Probes", "prepare"]

NORMALIZATIONS = ("none", "quantile")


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
) -> Prepared:
    """Take logs, normalise and collapse. No step sees the labels, or depends on any order."""
    if scale is not None:
        require_choice("scale", scale, SCALES)
    if normalize is not None:
        require_choice("normalize", normalize, NORMALIZATIONS)
    require_choice("collapse", collapse, COLLAPSES)
    if scale is None:
        scaling = detect_scale(values, rows.kind, from_array=from_array)
    else:
        scaling = Decision("scale", scale, GIVEN)
    decisions = [*rows.decisions, scaling]
    if scaling.choice == "counts":
        kept, logs = _counts(values, rows, normalize, decisions)
        return Prepared(rows.genes[kept], logs, scaling.choice, tuple(decisions), None)
    logs = _intensities(values, rows, scaling.choice, normalize, decisions)
    collapsed = _collapsed(logs, rows, collapse, decisions)
    kept = np.asarray(~np.isnan(collapsed).all(axis=1))
    return Prepared(
        rows.genes[kept],
        collapsed if kept.all() else collapsed[kept],
        scaling.choice,
        tuple(decisions),
        _probes(logs, rows, kept) if len(rows.positions) > len(rows.genes) else None,
    )


def _probes(logs: Floats, rows: Rows, kept_genes: Flags) -> Probes:
    kept = kept_genes[rows.codes]
    starts = np.flatnonzero(np.diff(rows.codes[kept], prepend=-1))
    return Probes(logs[rows.positions[kept]].T, starts)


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


def _intensities(
    values: Floats, rows: Rows, scale: str, normalize: str | None, decisions: list[Decision]
) -> Floats:
    if scale == "linear":
        values, notes = log_of_linear(values)
        decisions += notes
    if normalize is None:
        normalizing = detect_normalization(values, rows.hashes)
    else:
        normalizing = Decision("normalize", normalize, GIVEN)
    decisions.append(normalizing)
    return quantile_normalize(values) if normalizing.choice == "quantile" else values


def _collapsed(values: Floats, rows: Rows, method: str, decisions: list[Decision]) -> Floats:
    if len(rows.positions) > len(rows.genes):
        reason = f"{len(rows.positions):,} rows measure {len(rows.genes):,} genes"
        decisions.append(Decision("collapse", method, reason))
    return collapse_rows(values, rows, method)
