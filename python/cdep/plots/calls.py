"""Charts of what the methods called: volcano, FDR against rank, and overlap."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from cdep._arrays import SIDES, Floats, Ints
from cdep.errors import InputError, listing, require_whole
from cdep.fdr import normal_tails
from cdep.meta.registry import METHODS
from cdep.model.chart import (
    DIRECTIONS,
    GREY,
    INK,
    PALE,
    Axis,
    Chart,
    Mark,
    rank_chart,
    rank_lines,
)
from cdep.model.design import EFFECTS
from cdep.model.results import MetaResult, labels
from cdep.model.run import Results
from cdep.plots.comparison import capitalised
from cdep.plots.labels import labelled

NAMED_GENES = 5
"""In each direction."""
_MOST_NAMED_GENES = 100
_GRID = 400
_LAST_TAIL = 37
_MOST_COMBINATIONS = 14


def title_of(method: str) -> str:
    return METHODS[method].title if method in METHODS else method


def volcano_chart(
    result: MetaResult, fdr: float | None = None, named: int | Iterable[str] = NAMED_GENES
) -> Chart:
    """The height is the pooled test's, since an FDR from permutations has a floor."""
    table, called = result.table, result.significant(fdr)
    x, (y, height) = table[result.effect].to_numpy(float), _heights(result)
    x = np.where(np.isnan(y), np.nan, x)
    reach = 1.15 * float(np.nanmax(np.abs(x), initial=0)) or 1
    top = 1.1 * float(np.nanmax(y, initial=0)) or 1
    limits, rows = [(-reach, reach), (-0.02 * top, top)], table.index.get_indexer(called.index)
    rest = np.setdiff1d(np.flatnonzero(~np.isnan(x)), rows, assume_unique=True)
    # Of grey points that would be drawn on one another, one is enough.
    spots = np.rint(x[rest] / reach * _GRID / 2) * 2 * _GRID + np.rint(y[rest] / top * _GRID)
    rest, names = rest[~pd.Index(spots).duplicated()], labels(table)
    marks = [Mark("points", x[rest], y[rest], colour=PALE, label="Not called", size=3.5)]
    for direction, colour in DIRECTIONS.items():
        if len(own := rows[called["direction"] == direction]):
            label = f"{direction.title()} ({len(own):,})"
            points = Mark("points", x[own], y[own], colour=colour + "A0", label=label, size=4.5)
            marks.append(
                replace(points, texts=names[own].tolist(), genes=table.index[own].tolist())
            )
    if isinstance(named, Iterable):
        listed = [named] if isinstance(named, str) else named
        chosen = table.index.get_indexer(pd.Index(map(result.gene_id, listed))).tolist()
        if untested := [names[row] for row in chosen if np.isnan(x[row])]:
            raise InputError(f"Too few studies measured {listing(untested)} to test.")
    else:
        require_whole("labels", named, 0, _MOST_NAMED_GENES)
        chosen = _outermost(x / reach, y / top, rows, named)
    marks += labelled(x, y, chosen, [*names[chosen]], limits)
    x_axis = Axis(capitalised(f"pooled {EFFECTS[result.effect]}"), limits[0])
    return Chart(x_axis, Axis(height, limits[1]), marks, height=320)


def _heights(result: MetaResult) -> tuple[Floats, str]:
    if (z := result.pooled_z) is None:
        return -np.log10(result.table["fdr"].to_numpy().clip(1e-300)), "-log10 FDR"
    size = np.abs(z).clip(max=_LAST_TAIL)
    # Further out p underflows, and the normal density alone says how it falls.
    logs = np.log(2 * normal_tails(size)[0]) - (z**2 - size**2) / 2
    return -logs / np.log(10), "-log10 p of the pooled effect"


def _outermost(x: Floats, y: Floats, rows: Ints, count: int) -> list[int]:
    rows = rows[np.argsort(-np.hypot(x[rows], y[rows]), kind="stable")]
    return [*rows[x[rows] > 0][:count], *rows[x[rows] < 0][:count]]


def method_rank_chart(results: Results, side: str) -> Chart:
    curves = {title_of(name): r.table[f"fdr_{side}"].to_numpy() for name, r in results.items()}
    return rank_chart(rank_lines(curves), len(results.main.table), results.main.cutoffs.fdr)


def overlap_counts(
    results: Mapping[str, MetaResult], fdr: float | None
) -> Counter[tuple[str, ...]]:
    """For each combination of methods, the calls (a gene and a direction) made by just those."""
    callers: dict[str, dict[str, tuple[str, ...]]] = {side: {} for side in SIDES}
    for name, result in results.items():
        called = result.significant(fdr)["direction"]
        for own, other in zip(callers.values(), SIDES[::-1], strict=True):
            for gene in called.index[called.to_numpy() != other].tolist():
                own[gene] = (*own.get(gene, ()), name)
    return Counter(methods for own in callers.values() for methods in own.values())


def overlap_chart(results: Mapping[str, MetaResult], fdr: float | None = None) -> Chart:
    """An UpSet plot: a bar for each combination of methods, over dots that say which they are."""
    counts, methods = overlap_counts(results, fdr), list(results)
    shown = sorted(counts.items(), key=lambda each: (-each[1], each[0]))[:_MOST_COMBINATIONS]
    x, sizes = np.arange(len(shown)), np.array([size for _, size in shown])
    heights, rows = 7 * sizes / sizes.max(initial=1), -0.7 - np.arange(len(methods))
    grid = np.meshgrid(x, rows)
    marks = [
        Mark("boxes", x - 0.35, 0, x + 0.35, heights, GREY),
        Mark("text", x, heights, texts=[f"{size:,}" for size in sizes]),
        Mark("points", grid[0].ravel(), grid[1].ravel(), colour="#E4E4E4", size=10),
    ]
    for place, (members, _) in enumerate(shown):
        own = rows[[methods.index(member) for member in members]]
        marks += [Mark("line", place, own), Mark("points", place, own, colour=INK, size=10)]
    totals = [sum(size for members, size in counts.items() if name in members) for name in methods]
    names = [f"{title_of(name)} ({total:,})" for name, total in zip(methods, totals, strict=True)]
    y_axis = Axis(limits=(-len(methods) - 0.3, 8.2), ticks=rows.tolist(), names=names)
    cutoffs = results[methods[0]].cutoffs
    label = f"Calls shared by just these methods ({replace(cutoffs, fdr=fdr or cutoffs.fdr)})"
    x_axis = Axis(label, (-0.6, max(len(shown), 4) - 0.4), ticks=())
    return Chart(x_axis, y_axis, marks, height=20 * (len(methods) + 8.5))
