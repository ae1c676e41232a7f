"""Reading a GEO file of any kind, by its content."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from cdep.errors import InputError
from cdep.formats.affymetrix import is_cel_source
from cdep.formats.files import head, reading, remembered
from cdep.formats.geo.deposit import Deposit, side_by_side
from cdep.formats.geo.family import read_soft
from cdep.formats.geo.matrix import read_series_matrix
from cdep.formats.grid import Span

_MATRIX = re.compile(rb'\s*"?!(?:series|sample)_', re.IGNORECASE)
_SOFT = re.compile(rb"\s*\^(?:database|series|platform|sample|dataset|annotation)", re.IGNORECASE)


def is_geo_file(path: Path) -> bool:
    if is_cel_source(path):
        return False
    with reading(path):
        start = head(path)
        if not start:
            raise InputError("the file is empty.")
    return bool(_MATRIX.match(start) or _SOFT.match(start))


def read_together(paths: Sequence[Path], *, values: bool = True) -> Deposit:
    """One series from the files of its platforms. Without `values`, its samples only."""
    parts = [_read(path, values=True) if values else _outline(path) for path in paths]
    if len(parts) == 1:
        return parts[0]
    return replace(
        parts[0],
        samples=pd.concat([part.samples for part in parts]).fillna(""),
        expression=side_by_side([part.expression for part in parts]),
        valued=frozenset().union(*(part.valued for part in parts)),
    )


@remembered(16)
def _outline(path: Path) -> Deposit:
    series = _read(path, values=False)
    # The tables' rows would keep the whole file in memory.
    headers = {name: replace(grid, body=Span(b"", 0, 0)) for name, grid in series.tables.items()}
    return replace(series, tables=headers)


def _read(path: Path, *, values: bool) -> Deposit:
    if not is_geo_file(path):
        raise InputError(
            f"{path}: this is not a GEO series matrix or SOFT file. If it is a table of values, "
            "name it in a study sheet's `expression` column, with its series matrix as `samples`."
        )
    with reading(path):
        reader = read_series_matrix if _MATRIX.match(head(path)) else read_soft
        return reader(path, values=values)
