"""A sheet's cells that select exactly some samples."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd

from cdep._arrays import Flags
from cdep.errors import InputError
from cdep.formats.tables import folded
from cdep.sheet.groups import find_column, matching, select
from cdep.sheet.suggest.contrast import Contrast
from cdep.sheet.suggest.narrowing import Limit
from cdep.sheet.suggest.terms import terms_of

_MOST_LISTED, _LONGEST_PIECE = 4, 40
_MOST_PIECES = 300
# These mean something in a cell, so a wildcard stands in for them.
_IN_VALUE, _IN_CONDITION = re.compile(r"[|*]+"), re.compile(r"[|*;&=<>]+")
# Words, words with what is on either side, and the text between and after numbers.
_PIECES = [
    re.compile(piece)
    for piece in (r"[^\W\d_]{2,}", r"(?=([\W_][^\W\d_]+[\W_]))", r"\D+", r"(?=(\d\D+))")
]


def cells_for(
    samples: pd.DataFrame, whole: Contrast, part: Contrast, limits: list[Limit]
) -> dict[str, str] | None:
    """The plainest row for `part`, which is what `limits` leave of `whole`.

    It goes by the contrast's own field if that can be done, or else by title, or else by name.
    """
    own = part.field.name
    ways: list[list[tuple[str, Contrast, list[Limit]]]] = [
        [(own, part, limits), (own, whole, limits)],
        [("title", part, [])],
        [("sample", part, [])],
    ]
    for attempts in ways:
        rows = []
        for group, grouped, conditions in attempts:
            with suppress(InputError):
                rows.append(
                    _row(find_column(samples, group, "group"), grouped, samples, part, conditions)
                )
        for row in sorted(rows, key=lambda row: "".join(row.values()).count("|") // _MOST_LISTED):
            with suppress(InputError):
                if _selects(samples, row, part):
                    return row
    return None


def _row(
    values: "pd.Series[str]",
    grouped: Contrast,
    samples: pd.DataFrame,
    part: Contrast,
    limits: list[Limit],
) -> dict[str, str]:
    """`case` and `control` match the values of `grouped`, and `where` cuts them down to `part`."""
    row = {"group": str(values.name)}
    for role, members in (("case", grouped.case), ("control", grouped.control)):
        row[role] = _pattern(values[members], values[~values.isin(values[members])], _IN_VALUE)
    passing = values.isin(values[grouped.chosen]).to_numpy()
    conditions = []
    for column in dict.fromkeys(limit.column for limit in limits):
        cells = samples[column]
        kept = cells.isin(cells[part.chosen]).to_numpy()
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
        common = [piece for piece, count in counts.most_common(_MOST_PIECES) if count > 1]
        for piece in sorted(common, key=lambda piece: (-counts[piece], *_obscurity(piece))):
            if not left:
                break
            if piece in barred or special.search(piece):
                continue
            if covered := [key for key in left if piece in f"\n{key}\n"]:
                patterns.append(f"*{piece}*".replace("*\n", "").replace("\n*", ""))
                for key in covered:
                    del left[key]
    return "|".join([*patterns, *(special.sub("*", value) for value in left.values())])


def _obscurity(piece: str) -> tuple[bool, bool, int, str]:
    """Of pieces that select the same, a reader wants the one that says what the samples are."""
    terms = terms_of(piece[:_LONGEST_PIECE])
    says = any(term.kinds and not term.is_a("filler", "hint", "yes", "no") for term in terms)
    return not says, not piece.isalpha(), -len(piece) if piece.isalpha() else len(piece), piece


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
