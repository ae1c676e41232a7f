"""Cells that are not measurements: missing-value codes, and numbers that no assay gives."""

from collections.abc import Sequence

import numpy as np

from cdep._arrays import Flags, Floats
from cdep.errors import listing
from cdep.model.decision import Decision
from cdep.prepare.shape import Shape

_NINES = np.array([99, 99.9, 99.99, 999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 999999])
CODES = np.concatenate([-_NINES, _NINES, [-9]])
_WIDEST_LOG = 32
_WIDEST_LINEAR = 1e9
_NAMED = 8


def false_cells(values: Floats, shape: Shape, *, logs: bool) -> Flags | None:
    """Which cells to turn into gaps, or None where there is none."""
    least, most = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    spread = shape.at(0.95) - shape.at(0.05)
    reach = max(_WIDEST_LOG, 3 * spread) if logs else _WIDEST_LINEAR * (spread or np.inf)
    low, high = shape.at(0.5) - reach, shape.at(0.5) + reach
    codes = [code for code in CODES if least <= code <= most and _is_code(values, code)]
    if not logs and least < 0 and least.is_integer() and shape.at(0) >= 0:
        # Where nothing else is negative, -1 or -100 marks a gap too.
        negative = values[values < 0]
        if ((negative == least) | np.isin(negative, CODES)).all():
            codes.append(least)
    if not codes and low <= least and most <= high:
        return None
    return np.asarray(np.isin(values, codes) | (values < low) | (values > high))


def _is_code(values: Floats, code: float) -> bool:
    """A code is far commoner than the numbers around it, or lies far beyond all the others."""
    count = np.count_nonzero(values == code)
    if not count:
        return False
    same_side = values if code > 0 else -values
    beyond = same_side[same_side > 0.5 * abs(code)] if count < 5 else None
    if beyond is not None and np.isin(beyond, np.abs(CODES)).all():
        return True
    near = same_side[(same_side > 0.9 * abs(code)) & (same_side < 1.1 * abs(code))]
    repeats = np.unique(near[near != abs(code)], return_counts=True)[1]
    return bool(count > 3 * repeats.max(initial=1) + 1)


def name_cells(values: Floats, cells: Flags, genes: Sequence[str], samples: Sequence[str]) -> Decision:
    rows, columns = np.nonzero(cells)
    found = values[rows, columns]
    first = np.lexsort((found, rows, -np.abs(found)))[:_NAMED]
    places = [
        f"{genes[row]}{f' in {samples[column]}' if len(samples) else ''} = {value:g}"
        for row, column, value in zip(rows[first], columns[first], found[first], strict=True)
    ]
    more = f" and {len(found) - _NAMED:,} more" if len(found) > _NAMED else ""
    reason = f"they are missing-value codes or impossible values: {listing(places)}{more}"
    return Decision("gaps", f"{len(found):,} cell(s) became gaps", reason)
