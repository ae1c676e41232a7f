"""A figure as data. matplotlib draws it for notebooks and print, and a script for the report.

An array of two dimensions, in a mark or a column, has a row for each of several genes. One such
chart thus holds all those genes' charts, and one row is drawn at a time.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from cdep._arrays import SIDES, Floats, Ints

# Okabe and Ito's colours, which stay apart under every common kind of colour blindness.
UP, DOWN, BOTH = "#D55E00", "#0072B2", "#CC79A7"
INK, GREY, PALE = "#222222", "#8A8A8A", "#C8C8C8"
DIRECTIONS = {"up": UP, "down": DOWN, "both": BOTH}
CASES = "#542788"
"""Dark, so that it differs from the controls' grey in print too."""
SERIES = (DOWN, UP, "#009E73", BOTH, "#E69F00", "#56B4E9")
DIVERGING = ("#053061", "#4393C3", "#FFFFFF", "#E0803C", "#7F2704")
MOST_SERIES = 2 * len(SERIES)
LEAST_SHOWN_FDR = 1e-8
_LONGEST_NAME = 34
_RANKS = 150


@dataclass(frozen=True)
class Axis:
    """With `ticks`, the axis shows `names` at those places instead of numbers."""

    label: str = ""
    limits: tuple[float, float] | None = None
    log: bool = False
    ticks: Sequence[float] | None = None
    names: Sequence[str] = ()
    slanted: bool = False
    above: bool = False


@dataclass(frozen=True)
class Mark:
    """One layer. Segments, boxes and diamonds run from (x, y) to (x2, y2).

    A square's area goes with its x2, and the largest is `size` wide. `label` names the layer in
    the legend. `texts` are written above their places for "text", on them for "names", and are
    otherwise shown under the pointer. `genes` are the ids that a click on each point opens.
    """

    kind: Literal[
        "line", "points", "rings", "squares", "segments", "boxes", "diamonds", "text", "names"
    ]
    x: ArrayLike
    y: ArrayLike
    x2: ArrayLike = 0.0
    y2: ArrayLike = 0.0
    colour: str = INK
    label: str = ""
    size: float = 1.5
    dashed: bool = False
    texts: Sequence[str] = ()
    genes: Sequence[str] = ()

    def coordinates(self) -> Floats:
        """x, y, x2 and y2 as four rows, for one gene."""
        given = (np.ravel(v).astype(float) for v in (self.x, self.y, self.x2, self.y2))
        return np.array(np.broadcast_arrays(*given))


@dataclass(frozen=True)
class Column:
    """Text beside the y axis's ticks. A row's form, such as "{0:.2f}", is filled from `numbers`.

    An array that has run out gives its last number. A row that lacks a number shows `blank`.
    """

    heading: str
    forms: Sequence[str]
    numbers: Sequence[Floats] = ()
    blank: str = ""
    left: bool = False

    def texts(self) -> list[str]:
        filled = (
            form.format(*(each.take(row, mode="clip") for each in self.numbers))
            for row, form in enumerate(self.forms)
        )
        return [self.blank if "nan" in t else t.replace("-", "\N{MINUS SIGN}") for t in filled]


@dataclass(frozen=True)
class Cells:
    """A matrix, coloured from -`limit` to `limit`. Row i, column j is centred on x = j, y = i."""

    values: Floats
    limit: float
    label: str
    rows: Sequence[str]
    columns: Sequence[str]
    genes: Sequence[str] = ()
    colours: Sequence[str] = DIVERGING
    missing: str = PALE


@dataclass(frozen=True)
class Chart:
    """`height` is that of the plotting area, in pixels at 96 to the inch."""

    x: Axis
    y: Axis
    marks: Sequence[Mark] = ()
    title: str = ""
    cells: Cells | None = None
    height: float = 260
    columns: Sequence[Column] = ()


@dataclass(frozen=True)
class Figure:
    """A report's figure. The reader chooses among `views`: a name, and charts side by side."""

    name: str
    section: str
    title: str
    caption: str
    views: list[tuple[str, list[Chart]]]
    wide: bool = False


def both_sides(chart: Callable[[str], Chart]) -> list[tuple[str, list[Chart]]]:
    return [(f"{side.title()} genes", [chart(side)]) for side in SIDES]


def shortened(name: str, longest: int = _LONGEST_NAME) -> str:
    """Long names often differ only at their end, so the middle goes."""
    name = " ".join(name.split())
    tail = longest // 3
    return name if len(name) <= longest else f"{name[: longest - tail - 1]}…{name[-tail:]}"


def rows_axis(names: Sequence[str], *, longest: int = _LONGEST_NAME) -> Axis:
    """A row for each name, the first at the top."""
    shown = [shortened(name, longest) for name in names]
    return Axis(limits=(len(names) - 0.5, -0.5), ticks=range(len(names)), names=shown)


def series(number: int, x: ArrayLike, y: ArrayLike, label: str, *, among: int) -> Mark:
    """One line of several. Too many to tell apart are all grey, and have no legend."""
    if among > MOST_SERIES:
        return Mark("line", x, y, colour=GREY + "66", size=1)
    colour, dashed = SERIES[number % len(SERIES)], number >= len(SERIES)
    return Mark("line", x, y, colour=colour, dashed=dashed, label=shortened(label, 48), size=1.8)


def by_rank(fdr: Floats) -> tuple[Ints, Floats]:
    """Some ranks, evenly spaced on a log scale, and the FDR at each."""
    ordered = np.sort(fdr[~np.isnan(fdr)]).clip(LEAST_SHOWN_FDR)
    ranks = np.unique(np.geomspace(1, max(len(ordered), 1), _RANKS).round().astype(np.intp))
    ranks = ranks[: len(ordered)]
    return ranks, ordered[ranks - 1]


def rank_lines(curves: Mapping[str, Floats]) -> list[Mark]:
    return [
        series(number, *by_rank(fdr), name, among=len(curves))
        for number, (name, fdr) in enumerate(curves.items())
    ]


def rank_chart(marks: list[Mark], genes: int, level: float) -> Chart:
    cut = Mark("line", (1, genes), level, colour=GREY, dashed=True, size=1)
    return Chart(Axis("Rank of the gene", log=True), Axis("q-value (FDR)", log=True), [*marks, cut])
