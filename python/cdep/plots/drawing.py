"""Charts as matplotlib figures, without pyplot's global state."""

import io
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis as MatplotlibAxis
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import LogLocator, MaxNLocator

from cdep.model.chart import Axis, Cells, Chart, Mark

_PIXELS_PER_INCH = 96
_POINTS_PER_PIXEL = 0.75
_MOST_VECTOR_POINTS = 5000
_SMALL, _GUTTER = 8, 9
_NARROW_RATIO = 8
# Names come from users' files, so no text is ever read as mathtext or TeX.
_STYLE: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_FOR_PRINT: Any = {"svg.fonttype": "none", "svg.hashsalt": "cdep", "pdf.fonttype": 42}
_UNDATED = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}


class NotebookFigure(Figure):
    """Shows itself in a notebook, where a plain Figure does so only once pyplot is loaded."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=110)
        return picture.getvalue()


def save(figure: Figure, path: str | PathLike[str]) -> None:
    with matplotlib.rc_context(_FOR_PRINT):
        figure.savefig(path, dpi=300, metadata=_UNDATED.get(Path(path).suffix.lower()))


def draw(charts: Sequence[Chart], *, columns: int = 1, width: float = 6.5) -> Figure:
    """The charts in a grid `width` inches wide. The first one's legend serves them all."""
    columns = min(columns, len(charts))
    rows = -(-len(charts) // columns)
    height = rows * (max(chart.height for chart in charts) / _PIXELS_PER_INCH + 0.9)
    height += 0.4 + 0.6 * any(chart.x.slanted for chart in charts)
    with matplotlib.rc_context(_STYLE):
        figure = NotebookFigure((width, height))
        figure.set_layout_engine("constrained", w_pad=0.1, h_pad=0.08)
        named = [_draw(c, figure.add_subplot(rows, columns, n)) for n, c in enumerate(charts, 1)]
        if legend := max(named, key=len):
            across = max(1, min(len(legend), int(width * 11 / (max(map(len, legend)) + 8))))
            blanks = [" "] * len(legend)
            box = figure.legend(
                legend.values(), blanks, loc="outside lower center", ncols=across, frameon=False
            )
            # Given directly, a label that starts with an underscore would be dropped.
            for text, label in zip(box.get_texts(), legend, strict=True):
                text.set_text(label)
    return figure


def _draw(chart: Chart, axes: Axes) -> dict[str, Artist]:
    if chart.cells is not None:
        _draw_cells(chart.cells, axes)
    drawn = {mark.label: _draw_mark(mark, axes) for mark in chart.marks}
    axes.set(xscale="log" if chart.x.log else "linear", yscale="log" if chart.y.log else "linear")
    axes.autoscale()
    axes.set(xlim=chart.x.limits, ylim=chart.y.limits, title=chart.title)
    _draw_axis(chart.x, axes.xaxis)
    _draw_axis(chart.y, axes.yaxis)
    if chart.columns:
        _draw_columns(chart, axes)
    return {label: artist for label, artist in drawn.items() if label and artist}


def _draw_axis(axis: Axis, drawn: MatplotlibAxis) -> None:
    drawn.set_label_text(axis.label)
    if axis.above:
        drawn.set_tick_params(top=True, labeltop=True, bottom=False, labelbottom=False)
    if axis.ticks is not None:
        side = "left" if axis.above else "right"
        slant: Any = {"rotation": 55, "ha": side, "rotation_mode": "anchor"} if axis.slanted else {}
        drawn.set_ticks(list(axis.ticks), axis.names, parse_math=False, fontsize=_SMALL, **slant)
    elif axis.log:
        low, high = drawn.get_view_interval()
        if high < _NARROW_RATIO * low:
            drawn.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        elif high < _NARROW_RATIO**2 * low:
            drawn.set_major_locator(LogLocator(subs=(1, 2, 5)))
        drawn.set_major_formatter("{x:g}")
        drawn.set_minor_formatter("")


def _draw_columns(chart: Chart, axes: Axes) -> None:
    """Outward from the plot on each side; the rows' names move out to make room."""
    rows, reached = list(chart.y.ticks or ()), {True: 0.0, False: 0.0}
    style: Any = {"textcoords": "offset points", "ha": "right", "va": "center", "size": _SMALL}
    lefts = [column for column in reversed(chart.columns) if column.left]
    for column in (*lefts, *(column for column in chart.columns if not column.left)):
        texts, edge = column.texts(), float(not column.left)
        width = _GUTTER + max(_width(column.heading, "bold"), *map(_width, texts))
        offset = -reached[True] - _GUTTER if column.left else reached[False] + width
        reached[column.left] += width
        axes.annotate(
            column.heading, (edge, 1), (offset, 7), axes.transAxes, weight="bold", **style
        )
        for row, text in zip(rows, texts, strict=False):
            axes.annotate(text, (edge, row), (offset, 0), axes.get_yaxis_transform(), **style)
    axes.spines["left"].set_visible(False)
    axes.tick_params("y", length=0, pad=reached[True] + _GUTTER)
    axes.set_title(chart.title, weight="bold")


def _width(text: str, weight: Any = "normal") -> float:
    font = FontProperties(size=_SMALL, weight=weight)
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]


def _draw_cells(cells: Cells, axes: Axes) -> None:
    colours = LinearSegmentedColormap.from_list("cdep", list(cells.colours))
    image = axes.imshow(
        cells.values,
        colours.with_extremes(bad=cells.missing),
        vmin=-cells.limit,
        vmax=cells.limit,
        aspect="auto",
        interpolation="none",
    )
    axes.figure.colorbar(image, ax=axes, label=cells.label, shrink=0.5)


def _draw_mark(mark: Mark, axes: Axes) -> Artist | None:
    x, y, x2, y2 = mark.coordinates()
    size, colour = mark.size * _POINTS_PER_PIXEL, mark.colour
    style: Any = "--" if mark.dashed else "-"
    match mark.kind:
        case "line":
            return axes.plot(x, y, color=colour, linewidth=size, linestyle=style)[0]
        case "points":
            many = len(x) > _MOST_VECTOR_POINTS
            return axes.scatter(x, y, size**2, color=colour, linewidths=0, rasterized=many)
        case "rings":
            return axes.scatter(x, y, size**2, facecolors="none", edgecolors=colour, linewidths=1)
        case "squares":
            areas = np.nan_to_num(x2 / np.nanmax(x2[~np.isnan(y)], initial=1e-9)).clip(0.06, 1)
            return axes.scatter(x, y, size**2 * areas, color=colour, marker="s", linewidths=0)
        case "segments":
            ends = list(np.array([[x, y], [x2, y2]]).transpose(2, 0, 1))
            lines = LineCollection(ends, colors=colour, linewidths=size, linestyles=style)
            return axes.add_collection(lines)
        case "boxes" | "diamonds":
            across, up = (x + x2) / 2, (y + y2) / 2
            box = [[x, y], [x2, y], [x2, y2], [x, y2]]
            diamond = [[x, up], [across, y], [x2, up], [across, y2]]
            shapes = np.array(box if mark.kind == "boxes" else diamond).transpose(2, 0, 1)
            whole = list(shapes[np.isfinite(shapes).all(axis=(1, 2))])
            return axes.add_collection(PolyCollection(whole, facecolors=colour, linewidths=0))
        case "text" | "names":
            placed: Any = {"textcoords": "offset points", "ha": "center", "va": "center"}
            lift = 8 if mark.kind == "text" else 0
            for place, text in zip(zip(x, y, strict=True), mark.texts, strict=True):
                axes.annotate(text, place, (0, lift), fontsize=_SMALL, **placed)
            return None
