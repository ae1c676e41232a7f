"""Charts of how well things work: power and error, ROC curves, and enriched gene sets."""

import numpy as np
import pandas as pd

from cdep.errors import InputError, listing, require_choice
from cdep.evaluation.signatures import Validation
from cdep.model.chart import (
    DIRECTIONS,
    GREY,
    MOST_SERIES,
    Axis,
    Chart,
    Mark,
    rows_axis,
    series,
    shortened,
)
from cdep.model.design import CASE
from cdep.plots.calls import title_of
from cdep.plots.measurements import evenly

_MOST_CURVES = 50
_MEASURES = {"power": "Power", "type_1_error": "Type I error", "realised_fdr": "Realised FDR"}
_SETTINGS = {
    "effect": "Effect (log2)",
    "q": "Share of consistent genes (q)",
    "p": "Share of study-specific genes (p)",
    "fdr": "Nominal FDR",
}


def power_charts(table: pd.DataFrame, against: str | None, fdr: float) -> list[Chart]:
    """For each scenario, the three measures with their standard errors, a line a method."""
    needed = ["method", *_SETTINGS, *_MEASURES, *(f"{measure}_se" for measure in _MEASURES)]
    if lacking := [column for column in needed if column not in table]:
        raise InputError(f"This is not a table from cdep evaluate: it lacks {listing(lacking)}.")
    if against is None:
        against = next((name for name in _SETTINGS if table[name].nunique() > 1), "effect")
    require_choice("against", against, _SETTINGS)
    if against != "fdr":
        table = table[table["fdr"] == min(table["fdr"], key=lambda level: abs(level - fdr))]
    others = [setting for setting in _SETTINGS if setting != against]
    methods, charts = list(table["method"].unique()), []
    for values, rows in table.sort_values(against).groupby(others, dropna=False):
        pairs = zip(others, values, strict=True)
        title = ", ".join(f"{name} = {value:g}" for name, value in pairs)
        for measure, label in _MEASURES.items():
            marks = _method_lines(rows, methods, against, measure)
            if measure == "realised_fdr":
                nominal = rows[against], rows["fdr"]
                marks.append(Mark("line", *nominal, colour=GREY, dashed=True, label="Nominal FDR"))
            y_axis = Axis(label, (-0.03, 1.03) if measure == "power" else None)
            charts.append(Chart(Axis(_SETTINGS[against]), y_axis, marks, title, height=150))
    return charts


def _method_lines(rows: pd.DataFrame, methods: list[str], against: str, measure: str) -> list[Mark]:
    marks = []
    for number, method in enumerate(methods):
        x, y, error = rows[rows["method"] == method][[against, measure, f"{measure}_se"]].T.values
        line = series(number, x, y, title_of(method), among=len(methods))
        bars = Mark("segments", x, y - error, x, y + error, line.colour, size=1)
        marks += [line, bars, Mark("points", x, y, colour=line.colour, size=5)]
    return marks


def roc_chart(validation: Validation) -> Chart:
    table = validation.table.dropna(subset="auc")
    shown = table.iloc[evenly(len(table), _MOST_CURVES)]
    marks = [Mark("line", (0, 1), (0, 1), colour=GREY, dashed=True, size=1)]
    for number, (study, auc) in enumerate(zip(shown["study"], shown["auc"], strict=True)):
        curve = validation.roc(study)
        x, y = curve["false_positive_rate"], curve["true_positive_rate"]
        marks.append(series(number, x, y, f"{shortened(study, 22)} ({auc:.2f})", among=len(table)))
    low, high = validation.interval
    measure = "AUC" if validation.scores["group"].eq(CASE).any() else "concordance"
    title = f"Mean {measure} {validation.auc:.2f} ({low:.2f} to {high:.2f})"
    title += f" in {len(table):,} studies" * (len(table) > MOST_SERIES)
    x_axis = Axis("1 - specificity", (-0.02, 1.02))
    return Chart(x_axis, Axis("Sensitivity", (-0.02, 1.02)), marks, title, height=280)


def enrichment_chart(table: pd.DataFrame, sets: int, fdr: float) -> Chart:
    found = table[table["fdr"] < 1]
    top = pd.concat([found[found["direction"] == side].head(sets) for side in DIRECTIONS])
    if top.empty:
        raise InputError("No gene set has an FDR below 1, so there is nothing to draw.")
    y, x = np.arange(len(top)), -np.log10(top["fdr"].to_numpy().clip(1e-300))
    marks = [
        Mark("boxes", 0, y[rows] - 0.38, x[rows], y[rows] + 0.38, colour, f"{side.title()} genes")
        for side, colour in DIRECTIONS.items()
        if (rows := (top["direction"] == side).to_numpy()).any()
    ]
    cut = -np.log10(fdr)
    marks.append(Mark("line", cut, (-0.5, len(y) - 0.5), label=f"FDR {fdr:g}", dashed=True))
    x_axis = Axis("-log10 FDR", (0, 1.05 * max(x.max(), cut)))
    return Chart(x_axis, rows_axis(top["gene_set"].tolist(), longest=56), marks, height=18 * len(y))
