"""The samples' fields as lines for a person to read: each alone, and group against group."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

import pandas as pd

from cdep.errors import InputError
from cdep.prepare.balance import Balance
from cdep.prepare.covariates import read_field
from cdep.sheet.groups import Selection
from cdep.sheet.suggest.fields import HOUSEKEEPING

MOST_VALUES, WIDTH = 40, 100
# So few values are listed whatever they are, since they may be codes for the groups.
_FEW = 5
_SERIAL = re.compile(r"\d+")
# These only say again which group a sample is in.
_PROSE = re.compile("title|source_name|description")


def field_lines(samples: pd.DataFrame, *, everything: bool) -> Iterator[str]:
    hidden = [] if everything else list(filter(HOUSEKEEPING.match, samples.columns))
    for name, column in samples.drop(columns=hidden).items():
        yield from ("", str(name))
        if everything:
            yield from (_counted(*item) for item in Counter(column).most_common())
        else:
            yield from _summary(column)
    if hidden:
        yield ""
        yield f"{len(hidden)} more fields, such as protocols and dates, are shown by --all."


def _summary(column: "pd.Series[str]") -> list[str]:
    counts = Counter(column)
    if len(counts) > _FEW:
        if numbers := _as_range(column):
            return numbers
        if all(count == 1 for value, count in counts.items() if value):
            return _folded(column)
    lines = [_counted(_cut(value), count) for value, count in counts.most_common(MOST_VALUES)]
    if len(counts) > MOST_VALUES:
        lines.append(f"        and {len(counts) - MOST_VALUES} more values (see --all)")
    return lines


def _as_range(column: "pd.Series[str]") -> list[str]:
    """No lines, unless the column holds numbers."""
    with suppress(InputError):
        field = read_field(column)
        if field.is_numeric and len(known := field.values.dropna()):
            low, middle, high = known.quantile([0, 0.5, 1])
            example = _cut(column[field.values.notna().to_numpy()].iloc[0])
            # A value as it was written shows the unit.
            written = f", written as {example!r}" if re.search(r"[^\d.+-]", example) else ""
            span = f"{low:.6g} to {high:.6g}, median {middle:.6g}{written}"
            gaps = len(column) - len(known)
            return [_counted(span, len(known)), *([_counted("(unknown)", gaps)] if gaps else [])]
    return []


def _folded(column: "pd.Series[str]") -> list[str]:
    """Titles may be all that tells the groups apart, so their patterns are worth showing."""
    example = _cut(next(filter(None, column)))
    lines = [f"        differs in every sample, such as {example!r} (see --all)"]
    patterns = Counter(_SERIAL.sub("*", value) for value in column)
    if 1 < len(patterns) <= min(len(column) / 2, MOST_VALUES):
        lines += [_counted(_cut(pattern), count) for pattern, count in patterns.most_common()]
    return lines


def _counted(value: str, count: int) -> str:
    return f"{count:>6}  {value or '(empty)'}"


def _cut(value: str) -> str:
    return value if len(value) < 2 * WIDTH else f"{value[:WIDTH]}..."


def balance_lines(selection: Selection) -> Iterator[str]:
    """The fields that vary among the compared samples, unbalanced ones first."""
    for one in selection.balance(selection.adjustments().get("covariates", ())):
        if one.flagged or not (HOUSEKEEPING.match(one.field) or _PROSE.match(one.field)):
            yield f"  {one.field}{_remark(one)}"
            yield f"    cases     {_cut(one.case)}"
            yield f"    controls  {_cut(one.control)}"


def _remark(field: Balance) -> str:
    if not field.flagged:
        return ", adjusted for" if field.adjusted else ""
    if field.overlaps:
        return " is unbalanced: put it in `covariates`, or narrow the groups with `where`"
    return " is unbalanced, and the groups do not overlap in it, so no model can adjust for it"
