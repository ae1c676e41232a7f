"""Any table of text, delimited or in a spreadsheet."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from cdep.errors import InputError
from cdep.formats.files import AnyPath, read_text_bytes, reading
from cdep.formats.grid import Grid, Span
from cdep.formats.layout import Recognizer, find_grid
from cdep.formats.xlsx import is_workbook, worksheets

_APOSTROPHES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


def folded(text: str) -> str:
    """Text for comparing: without case, extra spaces or typographic quotes."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_APOSTROPHES).casefold().split())


def name_key(name: str) -> str:
    """A column's name for comparing: "Gene Symbol", "gene_symbol" and "Gene.symbol" are one."""
    return re.sub(r"[\W_]+", "", folded(name))


def undecoded(*texts: str) -> str:
    """For a message about names that fail to match: the cause, if that is their encoding."""
    if not any("\N{REPLACEMENT CHARACTER}" in text for text in texts):
        return ""
    return (
        " Some letters could not be decoded, because the sheet or a table is not in "
        "UTF-8. Save it as CSV UTF-8 or xlsx."
    )


def numbered(names: Iterable[str]) -> list[str]:
    """Names made distinct: the second "age" becomes "age_2"."""
    seen: dict[str, int] = {}
    result = []
    for name in names:
        distinct = name
        while (key := distinct.casefold()) in seen:
            seen[key] += 1
            distinct = f"{name}_{seen[key]}"
        seen[key] = 1
        result.append(distinct)
    return result


def open_grid(path: Path, recognized: Recognizer | None = None) -> Grid:
    """Of a workbook, the first worksheet with a header that is recognised, or else the first."""
    if not is_workbook(path):
        return find_grid(read_text_bytes(path), recognized)
    first = None
    for content in worksheets(path):
        grid = find_grid(content, recognized)
        if recognized is None or recognized(grid.header):
            return grid
        first = first or grid
    if first is None:
        raise InputError("the workbook is empty.")
    return first


def read_table(path: AnyPath, *, expected: Collection[str] = ()) -> pd.DataFrame:
    """A CSV, TSV or xlsx table, gzipped or not, with every cell as text. Gaps are "".

    Titles and comments above the header are passed over; `expected` column names help to find
    it. The column of R's row names is called "". A repeated name gets "_2".
    """
    keys = set(map(name_key, expected)) - {""}
    with reading(Path(path)):
        grid = open_grid(
            Path(path), (lambda cells: len(keys & set(map(name_key, cells)))) if keys else None
        )
        columns, _ = grid.read(range(len(grid.header)), ragged=True)
    kept = [at for at, name in enumerate(grid.header) if name or any(columns[at])]
    names = numbered(grid.header[at] for at in kept)
    return pd.DataFrame(
        {name: columns[at] for name, at in zip(names, kept, strict=True)}, dtype=str
    )


def to_numbers(column: "pd.Series[str]") -> "pd.Series[float]":
    """A column of `read_table` as numbers. Decimal commas are read, and NA is a gap."""
    cells = map(" ".join, map(str.split, column.fillna("").tolist()))
    rows = "".join([f"{place}\t{cell}\n" for place, cell in enumerate(cells, 1)])
    data = f"\n{rows}".encode()
    _, numbers = Grid(["row", str(column.name)], Span(data, 0, len(data))).read([], [1])
    return pd.Series(np.ravel(numbers), index=column.index, name=column.name)
