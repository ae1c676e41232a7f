"""Names beside their points, placed so that they hide as little as they can."""

from collections.abc import Sequence

import numpy as np

from cdep._arrays import Floats
from cdep.model.chart import GREY, Mark, shortened

Limits = tuple[float, float]
# As shares of a plotting area of the usual size.
_LETTER, _LINE = 0.018, 0.05
_SHIFTS = np.array(
    [(across, up) for across in (0, -1, 1, -1.6, 1.6) for up in (0.7, -0.7, 0, 1.7, -1.7, 2.7, 3.7)]
)


def labelled(
    x: Floats,
    y: Floats,
    rows: Sequence[int],
    names: Sequence[str],
    limits: Sequence[Limits],
    room: float = 1,
) -> list[Mark]:
    """`names` for the points at `rows`, with a line to each that had to move away.

    `room` multiplies the space that a name is given, for a small chart.
    """
    corner, span = np.array(limits)[:, 0], np.diff(limits)[:, 0]
    points = np.asfortranarray((np.column_stack([x, y]) - corner) / span)
    texts, boxes = [shortened(name, 15) for name in names], np.zeros((0, 4))
    for point, text in zip(points[list(rows)], texts, strict=True):
        size = room * np.array([_LETTER * len(text) / 2 + 0.01, _LINE])
        half, tried = size * (1, 0.5), point + _SHIFTS * size
        near = np.flatnonzero(np.abs(points[:, 1] - point[1]) < 5 * size[1])
        across, up = (np.abs(tried[:, n, None] - points[near, n]) < half[n] for n in (0, 1))
        hidden = np.count_nonzero(across & up, axis=1)
        crossed = (np.abs(tried[:, None] - boxes[:, :2]) < half + boxes[:, 2:]).all(axis=2)
        outside = (np.abs(tried - 0.5) > 0.5 - half).any(axis=1)
        cost = 1000 * (crossed.sum(axis=1) + outside) + 2 * hidden + np.abs(_SHIFTS).sum(axis=1)
        boxes = np.vstack([boxes, [*tried[cost.argmin()], *half]])
    starts, centres, halves = points[list(rows)], boxes[:, :2], boxes[:, 2:]
    ends = starts.clip(centres - 0.8 * halves, centres + 0.8 * halves)
    start, end, centre = ((each * span + corner).T for each in (starts, ends, centres))
    return [
        Mark("segments", start[0], start[1], end[0], end[1], GREY, size=0.8),
        Mark("names", centre[0], centre[1], texts=texts),
    ]
