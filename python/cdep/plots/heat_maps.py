"""The leading genes in every sample: as a chart, a table, and a CDT file."""

from collections.abc import Iterable
from os import PathLike

import numpy as np
import pandas as pd

from cdep._arrays import SIDES, Floats, Ints
from cdep.enrichment.gene_lists import leading, one_cell
from cdep.errors import InputError, as_path, require_whole
from cdep.model.chart import CASES, GREY, Axis, Cells, Chart, Mark, shortened
from cdep.model.results import MetaResult, labels
from cdep.model.run import Results
from cdep.plots.comparison import Comparison, capitalised
from cdep.plots.measurements import Expression, Source, checked, find_gene
from cdep.study import Study

GENES = 40
"""In each direction, as in Rhodes's figure."""
MOST_SAMPLES = 1000
_MOST_NAMED_STUDIES = 40
_MOST_CLUSTERED = 1000


def chosen_genes(
    source: Results | list[Study], result: MetaResult | None, genes: int | Iterable[str]
) -> dict[str, str]:
    """Each one's name by its id: those that are listed, or so many up and then down."""
    if isinstance(genes, Iterable):
        listed = [genes] if isinstance(genes, str) else list(genes)
        if not listed:
            raise InputError("Name at least one gene.")
        return dict(find_gene(source, gene) for gene in listed)
    require_whole("genes", genes, 1, 10**6)
    ranking = source if result is None else result
    if isinstance(ranking, list):
        raise InputError("With a list of studies, also pass the result that ranks their genes.")
    table = leading(ranking).table
    top = pd.concat([table[table["direction"] == side].head(genes) for side in SIDES])
    return dict(zip(top.index, labels(top), strict=True))


def heat_map_chart(found: Expression, genes: dict[str, str], words: Comparison) -> Chart:
    """With more samples than can be seen, a column is the mean of a study's cases."""
    values, members, marks = found.standardised(), found.study, []
    label, columns = "z-score within the study", [", ".join(each) for each in found.columns]
    if averaged := len(members) > MOST_SAMPLES:
        values, members = found.means(values)[..., 1], np.arange(len(found.studies))
        label, columns = f"Mean z-score of {shortened(words.case)}", found.studies
    else:
        for side, (colour, name) in enumerate(((GREY, words.control), (CASES, words.case))):
            if len(x := np.flatnonzero(found.is_case == side)):
                marks.append(Mark("boxes", x - 0.5, -2, x + 0.5, -0.9, colour, capitalised(name)))
    order, top = similar_together(values), -0.5 if averaged else -2
    ids, names = ([listed[row] for row in order] for listed in (list(genes), [*genes.values()]))
    edges = np.append(0, np.bincount(members).cumsum()) - 0.5
    x_axis = Axis(f"{len(found.studies)} studies, by name", (edges[0], edges[-1]), ticks=())
    if len(found.studies) <= _MOST_NAMED_STUDIES:
        marks.append(Mark("segments", edges[1:-1], top, edges[1:-1], len(ids) - 0.5, size=1))
        centres, shown = (edges[1:] + edges[:-1]) / 2, [shortened(n, 22) for n in found.studies]
        crowded = max(map(len, shown)) > 70 * np.diff(edges).min() / len(members)
        x_axis = Axis("", x_axis.limits, False, centres.tolist(), shown, bool(crowded), above=True)
    shown = [shortened(name, 20) for name in names]
    y_axis = Axis(limits=(len(ids) - 0.5, top), ticks=range(len(ids)), names=shown)
    cells = Cells(values[order], _reach(values), label, names, columns, ids)
    return Chart(x_axis, y_axis, marks, cells=cells, height=12 * (len(ids) + 2))


def _reach(values: Floats) -> float:
    """The scale's end: at most one cell in a hundred lies beyond it."""
    sizes = np.abs(values[~np.isnan(values)])
    return max(float(np.ceil(2 * np.quantile(sizes, 0.99))) / 2, 2) if len(sizes) else 2


def similar_together(values: Floats) -> Ints:
    """The rows in the order of an average-linkage tree on their correlation about zero."""
    if len(values) > _MOST_CLUSTERED:
        return np.arange(len(values))
    rows = np.nan_to_num(values)
    rows = rows / np.sqrt(np.square(rows).sum(axis=1, keepdims=True)).clip(1e-12)
    # Not a matrix product, whose last digits depend on the number of threads.
    alike = np.einsum("as,bs->ab", rows, rows)
    linked, runs = alike - np.diag(np.full(len(rows), np.inf)), [[n] for n in range(len(rows))]
    for _ in runs[1:]:
        a, b = sorted(divmod(int(linked.argmax()), len(rows)))
        merged = (len(runs[a]) * linked[a] + len(runs[b]) * linked[b]) / len(runs[a] + runs[b])
        linked[a], linked[:, a], linked[b], linked[:, b] = merged, merged, -np.inf, -np.inf
        # Either run may be turned round, so that the most alike of their ends meet.
        turns = [(runs[a][::first], runs[b][::second]) for first in (1, -1) for second in (1, -1)]
        before, after = max(turns, key=lambda pair: alike[pair[0][-1], pair[1][0]])
        runs[a] = before + after
    order = np.array(runs[0])
    return order if order.argmin() < len(order) / 2 else order[::-1]


def heat_map_table(
    source: Source, result: MetaResult | None = None, *, genes: int | Iterable[str] = GENES
) -> pd.DataFrame:
    """The leading `genes` up, then down, in standard deviations of each study's controls.

    Rows are (gene, name), and columns (study, group, sample).
    """
    listed = checked(source)
    chosen = chosen_genes(listed, result, genes)
    found = Expression.of(listed, list(chosen))
    rows = pd.MultiIndex.from_tuples(list(chosen.items()), names=["gene", "name"])
    return pd.DataFrame(found.against_controls(), rows, found.columns)


def write_cdt(
    source: Source,
    path: str | PathLike[str],
    result: MetaResult | None = None,
    *,
    genes: int | Iterable[str] = GENES,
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
    as_path(path, "path").write_text(text, encoding="utf-8", newline="")
