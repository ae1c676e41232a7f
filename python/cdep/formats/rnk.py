"""Ranked lists, as GSEA takes them: a gene and a number on each line."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from cdep.errors import InputError
from cdep.formats.files import AnyPath, reading
from cdep.formats.tables import open_grid

_LAYOUT = "A .rnk file has two columns: each gene, and the number that ranks it."


def read_rnk(path: AnyPath) -> "pd.Series[float]":
    """Each gene's number. A header and comments are optional."""
    with reading(Path(path)):
        grid = open_grid(Path(path))
        rows = [grid.header, *grid.first_rows(20)]
        columns = [at for at, cells in enumerate(zip(*rows, strict=True)) if any(cells)]
        if len(columns) != 2:
            raise InputError(f"this table has {len(columns)} column(s). {_LAYOUT}")
        if _is_value(grid.header[columns[1]]):
            # There is no header: that was the first gene.
            start = grid.body.data.rfind(b"\n", 0, grid.body.start - 1) + 1
            grid = replace(grid, body=replace(grid.body, start=start))
        (genes,), values = grid.read(columns[:1], columns[1:], ragged=True)
    return pd.Series(values[:, 0], genes)


def _is_value(cell: str) -> bool:
    """An infinity counts, since it would stand first, and must not pass for a header."""
    try:
        float(cell.replace("\u2212", "-").replace(",", "."))
    except ValueError:
        return False
    return True
