"""A gene across the studies: its forest plot, and its value in every sample.

Given many genes, each function makes one chart whose arrays have a row a gene. The report holds
that chart, and draws whichever row its reader opens.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from cdep._arrays import Ints
from cdep.fdr import student_95
from cdep.meta.pooling import Estimates, Prior, weight_shares
from cdep.model.chart import CASES, GREY, INK, Axis, Chart, Column, Mark, rows_axis, shortened
from cdep.model.design import CORRELATION, FOLD_CHANGE, HAZARD
from cdep.model.results import MetaResult
from cdep.plots.comparison import Comparison, capitalised
from cdep.plots.measurements import Expression

SHORT_EFFECTS = {FOLD_CHANGE: "log2 FC", CORRELATION: "Fisher's z", HAZARD: "log HR"}
_AXES = {
    FOLD_CHANGE: "log2 fold change",
    CORRELATION: "Correlation (Fisher's z)",
    HAZARD: "Hazard ratio per SD",
}
# Past this many studies the pooled row and the axis come first, to be seen without scrolling.
_MOST_BEFORE_POOLED = 20
# The least ratio that two decimals can show, and one that cannot overflow.
_HAZARDS = np.log([0.01, 1e6])


def forest_chart(result: MetaResult, genes: Sequence[str], title: str = "") -> Chart:
    """A row a study, then the pooled effect and I2. An earlier version's folder has a mean."""
    table, order = result.table.loc[list(genes)], np.argsort(result.studies)
    effect, low, high, weight = _forest_numbers(result, table, order)
    many = len(order) > _MOST_BEFORE_POOLED
    weight = weight.round(digits := 1 + many)
    is_ratio, count, pooled = result.effect == HAZARD, len(order), "prior" in result.arrays
    if is_ratio:
        effect, low, high = (np.exp(v.clip(*_HAZARDS)) for v in (effect, low, high))
    names = [shortened(result.studies[at], 26) for at in order]
    names += ["Pooled", "Heterogeneity"] if pooled else ["Mean", ""]
    y = np.arange(count + 2.0)
    y = np.roll(y, -2) if many else y
    own, last = np.append(y[:count], np.nan), np.append(np.full(count, np.nan), y[count])
    marks = [
        Mark("line", float(is_ratio), (-0.5, count + 1.5), colour=GREY, size=1),
        Mark("segments", low, own, high, own, size=1.2),
        Mark("squares", effect, own, weight, size=12),
        Mark("diamonds", low, last - 0.35, high, last + 0.35, CASES)
        if pooled
        else Mark("points", effect, last, colour=CASES, size=10),
    ]
    i2 = table.reindex(columns=["i2"]).to_numpy(float).round()
    heading = "HR" if is_ratio else SHORT_EFFECTS[result.effect]
    intervals = ["{0:.2f} to {1:.2f}"] * (count + 1)
    columns = [
        *_size_columns(result, order, ~np.isnan(effect[:, :count])),
        Column(heading, ["{0:.2f}"] * (count + 1), [effect], "no data"),
        Column("95% CI", intervals + ["I² = {2:.0f}%"] * pooled, [low, high, i2]),
        Column("Weight", [f"{{0:.{digits}f}}%"] * (count + 1), [weight]),
    ]
    return Chart(
        Axis(_AXES[result.effect], log=is_ratio, above=many),
        Axis(limits=(count + 1.5, -0.5), ticks=y.tolist(), names=names),
        marks,
        shortened(title),
        height=(17 if count > 12 else 21) * (count + 2),
        columns=columns if pooled else columns[:-1],
    )


def _forest_numbers(result: MetaResult, table: pd.DataFrame, order: Ints) -> list[NDArray[Any]]:
    """Genes x (the studies, then the pool): the effect, its interval's ends, and the weight."""
    found, name = result.per_study, result.effect
    places = found.genes.get_indexer(table.index)
    own = {each: found.at(values, places) for each, values in found.arrays.items()}
    effect, error, df = (own[each][order].T for each in ("effect", "standard_error", "df"))
    margin = student_95(df) * error
    weight = np.full(effect.shape, np.nan)
    if "prior" in result.arrays:
        given = Estimates(own["effect"], own["standard_error"], own["z"], own["information"])
        weight = 100 * weight_shares(given, Prior.from_array(result.arrays["prior"]))[order].T
    pool = table.reindex(columns=[name, f"{name}_low", f"{name}_high"]).to_numpy(float).T
    studies: list[ArrayLike] = [effect, effect - margin, effect + margin, weight]
    ends = pool[0], pool[1], pool[2], np.where(np.isnan(pool[1]), np.nan, 100)
    return [np.column_stack([own, end]) for own, end in zip(studies, ends, strict=True)]


def _sizes(effect: str, sizes: Ints) -> dict[str, Ints]:
    """Each study's numbers of samples, as its design counts them."""
    cases, controls = sizes.T
    if effect == FOLD_CHANGE:
        return {"Cases": cases, "Controls": controls}
    return {"Samples": cases + controls} | ({"Events": cases} if effect == HAZARD else {})


def _size_columns(result: MetaResult, order: Ints, measured: NDArray[np.bool_]) -> list[Column]:
    """A total is of the studies that measured the gene. Result tables have no sizes."""
    columns = []
    for heading, sizes in _sizes(result.effect, result.per_study.sizes[order]).items():
        if sizes.any():
            forms = [str(size or "\N{EN DASH}") for size in sizes]
            totals = (measured * sizes).sum(axis=1, keepdims=True, dtype=float)
            columns.append(Column(heading, [*forms, "{0:.0f}"], [totals], left=True))
    return columns


def expression_chart(
    found: Expression, words: Comparison, title: str = "", *, relative: bool = False
) -> Chart:
    """A row a study, with its controls above its cases, and a tick at each group's mean."""
    values = found.less_controls() if relative else found.values
    means, samples = found.means(values), found.columns.get_level_values("sample")
    rows, marks = np.arange(len(found.studies)), []
    for side, (colour, label) in enumerate(((GREY, words.control), (CASES, words.case))):
        own, shift = np.flatnonzero(found.is_case == side), 0.4 * side - 0.2
        if len(own):
            y = found.study[own] + shift + 0.045 * (own % 5 - 2)
            mean, texts = means[..., side], samples[own].tolist()
            points = Mark("points", values[:, own], y, colour=colour + "B0", size=5, texts=texts)
            marks += [
                replace(points, label=capitalised(label)),
                Mark("segments", mean, rows + shift - 0.19, mean, rows + shift + 0.19, INK),
            ]
    relative &= not found.is_case.all()
    x_axis = Axis("log2 expression" + f", less the mean of {shortened(words.control)}" * relative)
    height = (30 if len(rows) > 10 else 36) * max(len(rows), 2)
    return Chart(x_axis, rows_axis(found.studies, longest=26), marks, title, height=height)
