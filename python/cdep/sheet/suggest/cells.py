"""A sheet's cells that select exactly some samples."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from cdep._arrays import Flags
from cdep.errors import InputError
from cdep.formats.tables import folded
from cdep.sheet.groups import find_column, matching, select
from cdep.sheet.suggest.contrast import Contrast
from cdep.sheet.suggest.narrowing import Limit

_MOST_LISTED = 4
# These mean something in a cell, so a wildcard stands in for them.
_IN_VALUE, _IN_CONDITION = re.compile(r"[|*]+"), re.compile(r"[|*;&=<>]+")
_PIECES = re.compile(r"[^\W\d_]{2,}"), re.compile(r"\D+"), re.compile(r"(?=(\d\D+))")


def cells_for(
    samples: pd.DataFrame, contrast: Contrast, limits: list[Limit]
) -> dict[str, str] | None:
    """By the contrast's own field if that can be done, or else by title, or else by name."""
    attempts = [(contrast.field.name, limits), ("title", []), ("sample", [])]
    for group, conditions in attempts:
        try:
            row = _row(samples, contrast, group, conditions)
            if _selects(samples, row, contrast):
                return row
        except InputError:
            continue
    return None


def _row(
    samples: pd.DataFrame, contrast: Contrast, group: str, limits: list[Limit]
) -> dict[str, str]:
    values = find_column(samples, group, "group")
    row = {"group": group}
    for role, members in (("case", contrast.case), ("control", contrast.control)):
        row[role] = _pattern(values[members], values[~values.isin(values[members])], _IN_VALUE)
    passing = values.isin(values[contrast.chosen]).to_numpy()
    conditions = []
    for column in dict.fromkeys(limit.column for limit in limits):
        cells = samples[column]
        kept = cells.isin(cells[contrast.chosen]).to_numpy()
        if (passing & ~kept).any():
            conditions.append(_condition(cells[passing & kept], cells[passing & ~kept]))
            passing = passing & kept
    return row | ({"where": "; ".join(conditions)} if conditions else {})


def _condition(kept: "pd.Series[str]", dropped: "pd.Series[str]") -> str:
    """The shorter of "tissue=a|b" and "tissue!=c". No pattern matches an empty value alone."""
    forms = [
        f"{kept.name}{sign}{_pattern(wanted, others, _IN_CONDITION)}"
        for sign, wanted, others in (("=", kept, dropped), ("!=", dropped, kept))
        if wanted.str.strip().ne("").all()
    ]
    return min(forms, key=lambda form: form.count("|"), default="")


def _pattern(wanted: "pd.Series[str]", others: "pd.Series[str]", special: re.Pattern[str]) -> str:
    """A few values as they are; many by pieces of text that the others lack."""
    left = {folded(value): value for value in sorted(set(wanted))}
    patterns = []
    if len(left) > _MOST_LISTED:
        barred = "".join(f"\n{folded(value)}\n" for value in set(others))
        counts = Counter(piece for key in left for piece in set(_pieces(key)))
        common = [piece for piece, count in counts.items() if count > 1]
        for piece in sorted(common, key=lambda piece: (-counts[piece], not piece.isalpha(), piece)):
            if not left:
                break
            if piece in barred or special.search(piece):
                continue
            if covered := [key for key in left if piece in f"\n{key}\n"]:
                patterns.append(f"*{piece}*".replace("*\n", "").replace("\n*", ""))
                for key in covered:
                    del left[key]
    return "|".join([*patterns, *(special.sub("*", value) for value in left.values())])


def _pieces(key: str) -> Iterator[str]:
    """Words, and the text between numbers. A line break marks either end."""
    for piece in _PIECES:
        yield from filter(str.strip, piece.findall(f"\n{key}\n"))


def _selects(samples: pd.DataFrame, row: dict[str, str], contrast: Contrast) -> bool:
    values = find_column(samples, row["group"], "group")
    passing: Flags | bool = select(samples, row["where"], "where") if "where" in row else True
    return all(
        np.array_equal(matching(values, row[role], role) & passing, members)
        for role, members in (("case", contrast.case), ("control", contrast.control))
    )
