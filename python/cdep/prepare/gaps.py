"""Cells that are not measurements: missing-value codes, and numbers that no assay gives."""

from collections.abc import Sequence

import numpy as np

from cdep._arrays import Flags, Floats
from cdep.genes.rows import Rows
from cdep.model.decision import Decision
from cdep.prepare.shape import Shape

_NINES = np.array([99, 99.9, 99.99, 999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 999999])
_CODES = np.concatenate([-_NINES, _NINES, [-9]])
_WIDEST_LOG = 32
_WIDEST_LINEAR = 1e9
_NAMED = 8


def missing_value_codes(values: Floats, shape: Shape, ends: tuple[float, float]) -> list[float]:
    """`ends` are the least and the greatest value. A code among them is sought in every row."""
    ordered = np.sort(values, axis=None) if np.isin(ends, _CODES).any() else shape.ordered
    counts = ordered.searchsorted(_CODES, "right") - ordered.searchsorted(_CODES)
    return [code for code in _CODES[counts > 0] if _is_code(ordered, code, ends)]


def _is_code(ordered: Floats, code: float, ends: tuple[float, float]) -> bool:
    """A code is far commoner than the numbers around it, or lies far beyond all the others."""

    def between(*limits: float) -> Floats:
        low, high = sorted(limits)
        return ordered[ordered.searchsorted(low) : ordered.searchsorted(high, "right")]

    end = ends[int(code > 0)]
    if end in _CODES and np.isin(between(code / 2, end), _CODES).all():
        return True
    numbers, repeats = np.unique(between(0.85 * code, 1.15 * code), return_counts=True)
    return bool(repeats[numbers == code][0] > 3 * repeats[numbers != code].max(initial=1) + 3)


def impossible_cells(
    values: Floats, shape: Shape, ends: tuple[float, float], *, logs: bool
) -> Flags | None:
    """None where there is none."""
    spread = shape.at(0.95) - shape.at(0.05)
    reach = max(_WIDEST_LOG, 3 * spread) if logs else _WIDEST_LINEAR * (spread or np.inf)
    low, high = shape.at(0.5) - reach, shape.at(0.5) + reach
    if not logs and _is_lone_negative(values, shape, ends[0]):
        low = 0
    if low <= ends[0] and ends[1] <= high:
        return None
    return np.asarray((values < low) | (values > high))


def _is_lone_negative(values: Floats, shape: Shape, least: float) -> bool:
    """Where nothing else is negative, -1 or -100 marks a gap too."""
    if least >= 0 or not least.is_integer() or shape.at(0) < 0:
        return False
    negative = values[values < 0]
    # Whole numbers that run on through zero are a shifted scale.
    runs_on = least == -1 and shape.whole == 1 and 0 < (values == 0).sum() < len(negative)
    return not runs_on and bool((negative == least).all())


def name_cells(values: Floats, cells: Flags, rows: Rows, samples: Sequence[str]) -> Decision:
    """The most extreme cells are named."""
    lines, columns = np.nonzero(cells)
    found, genes = values[lines, columns], rows.codes[lines]
    places = [
        f"{rows.genes[genes[at]]}{f' in {samples[columns[at]]}' if len(samples) else ''}"
        f" ({found[at]:g})"
        for at in np.lexsort((found, genes, -np.abs(found)))[:_NAMED]
    ]
    more = f" and {len(found) - _NAMED:,} more" if len(found) > _NAMED else ""
    reason = f"they are missing-value codes or impossible values: {', '.join(places)}{more}"
    return Decision("gaps", f"{len(found):,} cell(s) became gaps", reason)
