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

from cdep.model.chart import Axis, Cells, Chart, Mark

_PIXELS_PER_INCH = 96
_POINTS_PER_PIXEL = 0.75
_MOST_VECTOR_POINTS = 5000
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
        figure = NotebookFigure((width, height), layout="constrained")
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
    return {label: artist for label, artist in drawn.items() if label and artist}


def _draw_axis(axis: Axis, drawn: MatplotlibAxis) -> None:
    drawn.set_label_text(axis.label)
    if axis.ticks is not None:
        slant: Any = (
            {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if axis.slanted else {}
        )
        drawn.set_ticks(list(axis.ticks), axis.names, parse_math=False, fontsize=8, **slant)
    elif axis.log:
        drawn.set_major_formatter("{x:g}")
        drawn.set_minor_formatter("")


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
        case "segments":
            ends = list(np.array([[x, y], [x2, y2]]).transpose(2, 0, 1))
            lines = LineCollection(ends, colors=colour, linewidths=size, linestyles=style)
            return axes.add_collection(lines)
        case "boxes":
            corners = list(np.array([[x, y], [x2, y], [x2, y2], [x, y2]]).transpose(2, 0, 1))
            return axes.add_collection(PolyCollection(corners, facecolors=colour, linewidths=0))
        case "text":
            for place, text in zip(zip(x, y, strict=True), mark.texts, strict=True):
                axes.annotate(
                    text, place, (0, 4), textcoords="offset points", ha="center", fontsize=8
                )
            return None
