"""Tables that a spreadsheet can open without running anything in them."""

import re
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cdep._arrays import Floats, Ints
from cdep._core import text

# A leading apostrophe is guarded too, so that reading can always take exactly one away.
_RISKY = ("=", "+", "-", "@", "\t", "\r", "\n", "'")
_QUOTED = re.compile('["\t\r\n,;]')
_SPECIAL = re.compile(f"{_QUOTED.pattern}|\0 *[{re.escape(''.join(_RISKY))}]")


def as_text(cell: str) -> str:
    """`cell`, with an apostrophe in front where a spreadsheet would take it for a formula."""
    return "'" + cell if cell.lstrip(" ").startswith(_RISKY) else cell


def write_tsv(
    frame: pd.DataFrame, path: str | PathLike[str], *, index: bool = True, append: bool = False
) -> None:
    """Numbers are written in full, and a missing value as an empty cell."""
    frame = frame.reset_index(allow_duplicates=True) if index else frame
    header = [_field(str(name)) for name in frame.columns]
    lines = text.lines([_cells(column) for _, column in frame.items()], len(frame))
    with Path(path).open("ab" if append else "wb") as file:
        file.writelines([("\t".join(header) + "\n").encode() * (not append), lines])


def read_tsv(path: str | PathLike[str], kinds: Mapping[str, str]) -> pd.DataFrame:
    """What `write_tsv` wrote. `kinds` gives each column's dtype, or "text"."""
    frame = pd.read_csv(path, sep="\t", header=0, names=list(kinds), dtype=str, na_filter=False)
    for name, kind in kinds.items():
        if kind == "text":
            frame[name] = frame[name].str.removeprefix("'")
        elif kind.startswith("bool"):
            frame[name] = frame[name] == "True"
        else:
            # Python's own parser, unlike pandas 2's, gives back the very number.
            numbers = [float(cell or "nan") for cell in frame[name].tolist()]
            frame[name] = pd.Series(numbers, dtype=kind)
    return frame


def _cells(column: "pd.Series[Any]") -> Floats | tuple[Ints, list[str]]:
    """Several times quicker than DataFrame.to_csv, which would be a third of a whole run."""
    if pd.api.types.is_float_dtype(column):
        return np.ascontiguousarray(column.to_numpy(float, na_value=np.nan))
    codes, distinct = column.factorize()
    fields = list(map(str, distinct.tolist()))
    if not pd.api.types.is_numeric_dtype(column) and _SPECIAL.search("\0".join(["", *fields])):
        fields = list(map(_field, fields))
    return codes, fields


def _field(cell: str) -> str:
    cell = as_text(cell)
    return '"' + cell.replace('"', '""') + '"' if _QUOTED.search(cell) else cell
