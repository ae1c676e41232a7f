"""Charts of what the methods called: volcano, FDR against rank, and overlap."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from cdep._arrays import SIDES, Floats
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
    shortened,
)
from cdep.model.design import EFFECTS
from cdep.model.results import MetaResult, labels
from cdep.model.run import Results

_NAMED_GENES = 5
_MOST_COMBINATIONS = 14


def title_of(method: str) -> str:
    return METHODS[method].title if method in METHODS else method


def volcano_chart(result: MetaResult, fdr: float) -> Chart:
    called, marks = result.significant(fdr), []
    x, y = _volcano_places(result.table[result.table["fdr"] > fdr])
    marks.append(Mark("points", x, y, colour=PALE, label="Not significant", size=3.5))
    for direction, colour in DIRECTIONS.items():
        if len(rows := called[called["direction"] == direction]):
            label = f"{direction.title()} ({len(rows):,})"
            x, y = _volcano_places(rows)
            points = Mark("points", x, y, colour=colour + "B0", label=label, size=5)
            marks.append(replace(points, texts=labels(rows).tolist(), genes=rows.index.tolist()))
    x, y = _volcano_places(result.table)
    reach, cut = 1.15 * float(np.nanmax(np.abs(x))) or 1, -np.log10(max(fdr, 1e-300))
    top = 1.1 * float(max(y.max(), cut)) or 1
    marks.append(Mark("line", (-reach, reach), cut, colour=GREY, dashed=True, size=1))
    marks.append(_names_apart(called, reach, top))
    x_axis = Axis("Mean log2 fold change (cases over controls)", (-reach, reach))
    return Chart(x_axis, Axis("-log10 FDR", (-0.02 * top, top)), marks, height=320)


def _volcano_places(table: pd.DataFrame) -> tuple[Floats, Floats]:
    return table.filter(list(EFFECTS)).iloc[:, 0].to_numpy(), -np.log10(
        table["fdr"].to_numpy().clip(1e-300)
    )


def _names_apart(called: pd.DataFrame, reach: float, top: float) -> Mark:
    """The names of the outermost genes, less those that would be written over something."""
    x, y = _volcano_places(called)
    kept: list[int] = []
    for at in np.argsort(-np.hypot(x / reach, y / top), kind="stable")[: 12 * _NAMED_GENES]:
        across, above = np.abs(x - x[at]) / reach, (y - y[at]) / top
        covers_points = ((across < 0.12) & (above > 0.01) & (above < 0.06)).any()
        covers_names = ((across < 0.3) & (np.abs(above) < 0.06))[kept].any()
        on_this_side = (np.sign(x[kept]) == np.sign(x[at])).sum()
        if not covers_points and not covers_names and on_this_side < _NAMED_GENES:
            kept.append(at)
    names = [shortened(name, 15) for name in labels(called.iloc[kept])]
    return Mark("text", x[kept], y[kept], texts=names)


def method_rank_chart(results: Results, side: str) -> Chart:
    curves = {title_of(name): r.table[f"fdr_{side}"].to_numpy() for name, r in results.items()}
    return rank_chart(rank_lines(curves), len(results.main.table), results.main.cutoffs.fdr)


def overlap_counts(results: Mapping[str, MetaResult], fdr: float) -> Counter[tuple[str, ...]]:
    """For each combination of methods, the calls (a gene and a direction) made by just those."""
    callers: dict[tuple[str, str], tuple[str, ...]] = {}
    for name, result in results.items():
        for side in SIDES:
            for gene in result.table.index[result.joint_fdr[SIDES.index(side)] <= fdr].tolist():
                callers[gene, side] = (*callers.get((gene, side), ()), name)
    return Counter(callers.values())


def overlap_chart(results: Mapping[str, MetaResult], fdr: float) -> Chart:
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
    label = f"Calls shared by just these methods (FDR {fdr:g})"
    x_axis = Axis(label, (-0.6, max(len(shown), 4) - 0.4), ticks=())
    return Chart(x_axis, y_axis, marks, height=20 * (len(methods) + 8.5))
