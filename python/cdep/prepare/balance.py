"""A study's sample fields by group, and which of them differ enough to mislead."""

import math
import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cdep._arrays import Flags, Floats
from cdep._core import special
from cdep.errors import InputError
from cdep.prepare.covariates import MOST_LEVELS, Field, kind_of_field, read_field

# A least distance and its greatest p-value. The distance is the share of one group that has no like
# in the other; these are those of normal groups 0.8 and 1.5 standard deviations apart.
_PLAINLY_UNBALANCED = ((0.3, 0.01), (0.55, 0.05))
_LEVELS_SHOWN = 4
_STATE = re.compile(
    r"normal|healthy|control|adjacent|benign|tumou?r|cancer|oma(?:s|ta)?\b|a?emia|metasta|malign"
    r"|lesion|disease|patient|primary|affected|involved|infect|inflam"
)


@dataclass(frozen=True)
class Balance:
    """`case` and `control` describe the field in each group. `kind` is as in `kind_of_field`.

    `flagged` is for an age, sex, batch or tissue that is plainly unbalanced, and not `adjusted`.
    Unless the groups' values overlap, no model can tell the field from the groups.
    """

    field: str
    kind: str
    case: str
    control: str
    p: float
    overlaps: bool
    adjusted: bool
    flagged: bool

    def __str__(self) -> str:
        return f"{self.field}: {self.case} in cases; {self.control} in controls"


def balance(fields: pd.DataFrame, is_case: Flags, adjusted: Collection[str] = ()) -> list[Balance]:
    """The fields that could be covariates, flagged ones first. `fields` has a row a sample.

    Example:
        >>> ages = pd.DataFrame({"age": ["41 yrs", 45, 50, 52, 55, 68, 70, 71, 75, 80]})
        >>> [str(row) for row in balance(ages, np.arange(10) < 5) if row.flagged]
        ['age: mean 48.6 (41 to 55) in cases; mean 72.8 (68 to 80) in controls']
    """
    rows = []
    for name, column in fields.items():
        if (field := _usable(column, is_case)) is None:
            continue
        values, known = field.values.to_numpy(), field.values.notna().to_numpy()
        compare = _compare_numbers if field.is_numeric else _compare_levels
        p, distance = compare(values[known], is_case[known])
        plain = any(distance >= least and p < most for least, most in _PLAINLY_UNBALANCED)
        kind, taken = kind_of_field(name), str(name) in adjusted
        names_groups = kind == "tissue" and _names_groups(set(values[known]), distance)
        flagged = plain and bool(kind) and not taken and not names_groups
        case, control = (_describe(field, members) for members in (is_case, ~is_case))
        rows.append(Balance(str(name), kind, case, control, p, distance < 1, taken, flagged))
    return sorted(rows, key=lambda row: not row.flagged)


def age_and_sex(fields: pd.DataFrame) -> dict[str, str]:
    """Of all the samples together, where a field gives them."""
    found: dict[str, str] = {}
    for name, column in fields.items():
        if (kind := kind_of_field(name)) in ("age", "sex") and kind not in found:
            with suppress(InputError):
                if (field := read_field(column)).values.notna().any():
                    found[kind] = _describe(field, np.ones(len(column), bool))
    return found


def _usable(column: "pd.Series[Any]", is_case: Flags) -> Field | None:
    """None for a field that is constant, unreadable, unknown in a group, or a sample's name."""
    if len(set(column.to_numpy(object))) < 2:
        return None
    try:
        field = read_field(column)
    except InputError:
        return None
    known = field.values.notna().to_numpy()
    levels = len(set(field.values.to_numpy()[known]))
    most = known.sum() // 2 if kind_of_field(column.name) else min(known.sum() // 2, MOST_LEVELS)
    in_both = min(known[is_case].sum(), known[~is_case].sum()) > 1
    return field if in_both and levels > 1 and (field.is_numeric or levels <= most) else None


def _names_groups(tissues: set[object], distance: float) -> bool:
    """True of "tumour" against "normal", or "euploid cells" against "trisomic cells"."""
    texts = [str(tissue).casefold() for tissue in tissues]
    states = {frozenset(_STATE.findall(text)) for text in texts}
    shared = set.intersection(*(set(re.findall(r"\w{3,}", text)) for text in texts))
    return len(states) > 1 or (distance == 1 and bool(shared))


def _compare_numbers(values: Floats, is_case: Flags) -> tuple[float, float]:
    """The rank-sum test's p-value, and the greatest gap between the two distributions."""
    table = _counts(values, is_case)
    totals = table.sum(axis=0)
    ranks = np.cumsum(totals) - totals / 2 - len(values) / 2
    variance = table.sum(axis=1).prod() / len(values) * (totals @ ranks**2) / (len(values) - 1)
    shares = np.cumsum(table, axis=1) / table.sum(axis=1, keepdims=True)
    p = math.erfc(abs(table[1] @ ranks) / math.sqrt(2 * variance))
    return p, float(np.abs(shares[0] - shares[1]).max())


def _compare_levels(values: Floats, is_case: Flags) -> tuple[float, float]:
    """Pearson's test, scaled to its mean under permutation, and the total variation distance."""
    table, size = _counts(values, is_case), len(values)
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / size
    statistic = ((table - expected) ** 2 / expected).sum() * (size - 1) / size
    overlap = (table / table.sum(axis=1, keepdims=True)).min(axis=0).sum()
    (p,) = special.chi_square_tails(np.array([statistic]), np.array([table.shape[1] - 1.0]))
    return float(p), float(1 - overlap)


def _counts(values: Floats, is_case: Flags) -> Floats:
    """Controls and cases x the different values, in order."""
    levels, codes = np.unique(values, return_inverse=True)
    return np.array([np.bincount(codes, side, len(levels)) for side in (~is_case, is_case)])


def _describe(field: Field, members: Flags) -> str:
    values = field.values.to_numpy()[members & field.values.notna().to_numpy()]
    if not field.is_numeric:
        counts = sorted(Counter(values).items(), key=lambda item: (-item[1], item[0]))
        parts = [f"{level} ({count})" for level, count in counts[:_LEVELS_SHOWN]]
        if rest := counts[_LEVELS_SHOWN:]:
            parts.append(f"others ({sum(count for _, count in rest)})")
    elif values.min() == values.max():
        parts = [f"all {values[0]:g}"]
    else:
        mean = float(f"{values.mean():.3g}")
        parts = [f"mean {mean:g} ({values.min():.4g} to {values.max():.4g})"]
    if gaps := members.sum() - len(values):
        parts.append(f"{gaps} unknown")
    return ", ".join(parts)
