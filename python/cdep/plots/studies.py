"""Charts by which to judge a study: its samples' components and distributions, and agreement."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cdep._arrays import Flags, Floats
from cdep.errors import InputError, listing
from cdep.model.chart import CASES, GREY, INK, Axis, Cells, Chart, Mark, rows_axis, shortened
from cdep.model.design import LEFT_OUT
from cdep.model.effects import StudyEffects
from cdep.model.run import Results
from cdep.per_study.contrast import ratio
from cdep.plots.comparison import Comparison, capitalised
from cdep.plots.labels import labelled
from cdep.plots.measurements import evenly, is_case

MOST_COMPARED = 100
_MOST_NAMED = 40
_MOST_CELLS = 2_000_000
_LEAST_SHARED_GENES = 10
_MOST_LABELS = 5


@dataclass(frozen=True, eq=False)
class Portrait:
    """One study's rows of a run's `samples`, controls first, with its `PortraitStep`'s arrays."""

    study: str
    samples: pd.DataFrame
    components: Floats
    quantiles: Floats
    explained: Floats

    @property
    def flagged(self) -> Flags:
        return (self.samples["flags"] != "").to_numpy()

    @property
    def texts(self) -> list[str]:
        pairs = zip(self.samples["sample"], self.samples["flags"], strict=True)
        return [f"{name}\n{flags.replace('_', ' ')}".strip() for name, flags in pairs]

    def groups(self, words: Comparison) -> list[tuple[Flags, str, str]]:
        """Each group's members, colour and name."""
        cases = is_case(self.samples["group"])
        both = (~cases, GREY, capitalised(words.control)), (cases, CASES, capitalised(words.case))
        return [group for group in both if group[0].any()]


def portraits(results: Results, names: Sequence[str]) -> list[Portrait]:
    if "explained" not in results.arrays:
        raise InputError("An earlier version's folder lacks these numbers. Run the sheet again.")
    used, arrays, found = results.samples[results.samples["group"] != LEFT_OUT], results.arrays, []
    codes, studies = pd.factorize(used["study"])
    if lacking := [name for name in names if name not in studies]:
        raise InputError(
            f"This run has no samples of {listing(lacking)}; it has {listing(studies) or 'none'}."
        )
    for name, number in zip(names, studies.get_indexer(pd.Index(names)), strict=True):
        rows = np.flatnonzero(codes == number)
        rows = rows[np.argsort(is_case(used["group"].iloc[rows]), kind="stable")]
        components, quantiles = (arrays[n][rows].astype(float) for n in ("components", "quantiles"))
        explained = arrays["explained"][number]
        found.append(Portrait(name, used.iloc[rows], components, quantiles, explained))
    return found


def pca_chart(found: Portrait, words: Comparison) -> Chart:
    (x, y), texts = found.components.T, np.array(found.texts, object)
    marks = []
    for own, colour, name in found.groups(words):
        points = Mark("points", x[own], y[own], colour=colour + "D0", label=name, size=7)
        marks.append(replace(points, texts=texts[own].tolist()))
    limits = [(v.min() - (pad := 0.12 * np.ptp(v) or 1), v.max() + pad) for v in (x, y)]
    if len(rows := np.flatnonzero(found.flagged)):
        marks.append(Mark("rings", x[rows], y[rows], label="Flagged", size=13))
        named = rows[:_MOST_LABELS].tolist()
        marks += labelled(x, y, named, found.samples["sample"].iloc[named].tolist(), limits, 1.6)
    across, up = (Axis(f"PC{n + 1} ({found.explained[n]:.0%})", limits[n]) for n in (0, 1))
    return Chart(across, up, marks, shortened(found.study), height=230)


def distribution_chart(found: Portrait, words: Comparison) -> Chart:
    """A box a sample: its median, quartiles, and 5th and 95th percentiles."""
    least, low, median, high, most = found.quantiles.T
    x, marks = np.arange(len(median)), []
    for own, colour, name in found.groups(words):
        marks += [
            Mark("segments", x[own], least[own], x[own], most[own], colour, size=0.8),
            Mark("boxes", x[own] - 0.4, low[own], x[own] + 0.4, high[own], colour + "90", name),
        ]
    marks.append(Mark("segments", x - 0.4, median, x + 0.4, median, INK))
    marks.append(Mark("points", x, median, size=1, texts=found.texts))
    if (flagged := found.flagged).any():
        marks.append(Mark("rings", x[flagged], median[flagged], label="Flagged", size=13))
    x_axis = Axis(f"{len(x):,} samples", (-1, len(x)), ticks=())
    return Chart(x_axis, Axis("log2 expression"), marks, shortened(found.study), height=230)


def correlations(found: StudyEffects) -> tuple[list[str], Floats]:
    """Pearson's, between each two studies' effects, over the genes that both measured.

    Of very many studies and genes, an even sample is taken.
    """
    chosen = np.argsort(found.studies)[evenly(len(found.studies), MOST_COMPARED)]
    genes = evenly(len(found.genes), _MOST_CELLS // len(found.studies))
    change = found.at(found.arrays["effect"], genes)[chosen]
    has = (~np.isnan(change)).astype(np.float32)
    change = np.nan_to_num(change - (np.nansum(change, axis=1) / has.sum(axis=1).clip(1))[:, None])
    count = np.where((shared := has @ has.T) < _LEAST_SHARED_GENES, np.nan, shared)
    sums = change @ has.T
    squares = (np.square(change) @ has.T - sums**2 / count).clip(0)
    products = change @ change.T - sums * sums.T / count
    # Rounded, since a matrix product's last digits depend on the number of threads.
    values = ratio(products, np.sqrt(squares * squares.T)).clip(-1, 1).astype(float).round(2)
    return [found.studies[at] for at in chosen], values


def agreement_chart(found: StudyEffects) -> Chart:
    names, values = correlations(found)
    np.fill_diagonal(values, np.nan)
    count, marks = len(names), []
    some = f" of {len(found.studies):,}" * (count < len(found.studies))
    y_axis = Axis(f"{count}{some} studies, by name", (count - 0.5, -0.5), ticks=())
    x_axis = Axis(y_axis.label, (-0.5, count - 0.5), ticks=())
    if count <= _MOST_NAMED:
        y_axis = rows_axis(names, longest=22)
        x_axis = Axis("", x_axis.limits, ticks=range(count), names=y_axis.names, slanted=True)
    if count <= 10:
        y, x = np.nonzero(~np.isnan(values))
        marks.append(Mark("names", x, y, texts=[f"{v:.2f}" for v in values[y, x]]))
    colours = ("#2F86C0", "#FFFFFF", "#E0701C")
    cells = Cells(values, 1, "Correlation of effects", names, names, (), colours, "#E4E4E4")
    height = max(13 * count, 280) if count <= _MOST_NAMED else 380
    return Chart(x_axis, y_axis, marks, cells=cells, height=height)
