"""Charts of genes across studies: forest, expression, heat map, and the heat map as a CDT file."""

from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from cdep._arrays import SIDES
from cdep.enrichment.gene_lists import leading, one_cell
from cdep.errors import InputError, require_whole
from cdep.model.chart import (
    DOWN,
    GREY,
    INK,
    PALE,
    UP,
    Axis,
    Cells,
    Chart,
    Mark,
    rows_axis,
    shortened,
)
from cdep.model.results import MetaResult, labels
from cdep.model.run import Results
from cdep.plots.measurements import Effects, Source, against_controls, checked, expression_of

HEAT_MAP_GENES = 40
"""In each direction, as in Rhodes's figure."""
MOST_HEAT_MAP_SAMPLES = 1000
MOST_NAMED_STUDIES = 40
_HEAT_LIMIT = 4
_ROW = 20


def forest_chart(effects: Effects, gene: str, title: str) -> Chart:
    place = effects.genes.get_loc(gene)
    change, margin = effects.change[:, place], effects.margin[:, place]
    y, marks = np.arange(len(change)), []
    for colour, rows in ((UP, change > 0), (DOWN, change <= 0)):
        low, high = (change - margin)[rows], (change + margin)[rows]
        marks.append(Mark("segments", low, y[rows], high, y[rows], colour))
        marks.append(Mark("points", change[rows], y[rows], colour=colour, size=8))
    marks.append(Mark("points", np.nanmean(change), len(y), size=11))
    marks.insert(0, Mark("line", 0, (-0.5, len(y) + 0.5), colour=GREY, size=1))
    names = [
        f"{shortened(name, 22)} (not measured)" if np.isnan(value) else name
        for name, value in zip(effects.studies, change, strict=True)
    ]
    x_axis = Axis("log2 fold change, with 95% interval")
    y_axis = rows_axis([*names, "Mean"], longest=40)
    return Chart(x_axis, y_axis, marks, shortened(title), height=_ROW * (len(y) + 2))


def expression_chart(values: pd.DataFrame, title: str) -> Chart:
    """One gene's `expression_of`: a row a study, with its controls above its cases."""
    rows, studies = pd.factorize(values.columns.get_level_values("study"))
    is_case = values.columns.get_level_values("group") == "case"
    y = rows + np.where(is_case, 0.17, -0.17) + 0.04 * (np.arange(len(rows)) % 5 - 2)
    x = values.to_numpy()[0]
    marks = [
        Mark("points", x[group], y[group], colour=colour + "C0", label=label, size=5)
        for group, colour, label in ((~is_case, GREY, "Controls"), (is_case, UP, "Cases"))
    ]
    height = 36 * (len(studies) + 1)
    return Chart(Axis("log2 expression"), rows_axis(list(studies)), marks, title, height=height)


def heat_map_table(
    source: Source, result: MetaResult | None = None, *, genes: int = HEAT_MAP_GENES
) -> pd.DataFrame:
    """The leading `genes` up, then down, in standard deviations of each study's controls.

    Rows are (gene, name), and columns (study, group, sample).
    """
    require_whole("genes", genes, 1, 10**6)
    if result is None:
        if not isinstance(source := checked(source), Results):
            raise InputError("With a list of studies, also pass the result that ranks their genes.")
        result = source.main
    table = leading(result).table
    top = pd.concat([table[table["direction"] == side].head(genes) for side in SIDES])
    scaled = against_controls(expression_of(source, top.index.tolist()), scaled=True)
    return scaled.set_axis(
        pd.MultiIndex.from_arrays([top.index, labels(top)], names=["gene", "name"])
    )


def heat_map_chart(table: pd.DataFrame) -> Chart:
    """With more samples than can be seen, a column is the mean of a study's cases."""
    averaged = table.shape[1] > MOST_HEAT_MAP_SAMPLES
    if averaged:
        cases = table.loc[:, table.columns.get_level_values("group") == "case"]
        table = cases.T.groupby(level=["study", "group"]).mean().T
    members, studies = pd.factorize(table.columns.get_level_values("study"))
    edges = np.append(0, np.bincount(members).cumsum()) - 0.5
    x, marks = np.arange(len(members)), []
    is_case = table.columns.get_level_values("group") == "case"
    for group, colour, label in ((~is_case, PALE, "Controls"), (is_case, INK, "Cases")):
        if not averaged:
            marks.append(Mark("boxes", x[group] - 0.5, -2, x[group] + 0.5, -0.9, colour, label))
    x_axis = Axis(f"{len(studies)} studies, in order of name", (edges[0], edges[-1]), ticks=())
    if len(studies) <= MOST_NAMED_STUDIES:
        marks.append(Mark("segments", edges[1:-1], -2, edges[1:-1], len(table) - 0.5, size=1))
        centres, shown = (edges[1:] + edges[:-1]) / 2, [shortened(name, 22) for name in studies]
        x_axis = Axis(limits=x_axis.limits, ticks=centres.tolist(), names=shown, slanted=True)
    ids, names = (table.index.get_level_values(level).tolist() for level in ("gene", "name"))
    top, shown = -0.5 if averaged else -2, [shortened(name, 20) for name in names]
    y_axis = Axis(limits=(len(table) - 0.5, top), ticks=range(len(table)), names=shown)
    columns = [", ".join(column) for column in table.columns]
    label = "SDs from the study's controls" + (" (mean of cases)" if averaged else "")
    cells = Cells(table.to_numpy(), _HEAT_LIMIT, label, names, columns, ids)
    return Chart(x_axis, y_axis, marks, cells=cells, height=12 * (len(table) + 2))


def write_cdt(
    source: Source,
    path: str | PathLike[str],
    result: MetaResult | None = None,
    *,
    genes: int = HEAT_MAP_GENES,
) -> None:
    """Write `heat_map_table`, with every sample, as a CDT file for TreeView."""
    table = heat_map_table(source, result, genes=genes)
    lines = [
        ["UNIQID", "NAME", "GWEIGHT", *(one_cell(" ".join(column)) for column in table.columns)],
        ["EWEIGHT", "", "", *["1"] * table.shape[1]],
    ]
    for names, values in zip(table.index, table.to_numpy(), strict=True):
        cells = ("" if np.isnan(value) else f"{value:.3f}" for value in values)
        lines.append([*map(one_cell, names), "1", *cells])
    text = "".join("\t".join(line) + "\n" for line in lines)
    Path(path).write_text(text, encoding="utf-8", newline="")


def agreement_chart(effects: Effects) -> Chart:
    names, values = effects.studies, effects.correlations()
    np.fill_diagonal(values, np.nan)
    count, marks = len(names), []
    y_axis = Axis(f"{count} studies, in order of name", (count - 0.5, -0.5), ticks=())
    x_axis = Axis(y_axis.label, (-0.5, count - 0.5), ticks=())
    if count <= MOST_NAMED_STUDIES:
        y_axis = rows_axis(names, longest=22)
        x_axis = Axis("", x_axis.limits, ticks=range(count), names=y_axis.names, slanted=True)
    if count <= 10:
        y, x = np.nonzero(~np.isnan(values))
        marks.append(Mark("text", x, y + count / 30, texts=[f"{v:.2f}" for v in values[y, x]]))
    colours = ("#2F86C0", "#FFFFFF", "#E0701C")
    cells = Cells(values, 1, "Correlation of fold changes", names, names, (), colours, "#E4E4E4")
    height = max(13 * count, 280) if count <= MOST_NAMED_STUDIES else 380
    return Chart(x_axis, y_axis, marks, cells=cells, height=height)
