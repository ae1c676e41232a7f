"""A run's tables as one xlsx file, and every gene's effects as text."""

import warnings
from collections.abc import Iterator
from datetime import datetime
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from cdep.errors import InputError, as_path
from cdep.formats.tsv import write_tsv
from cdep.model.results import MetaResult
from cdep.model.run import Results
from cdep.plots.measurements import pooled_result
from cdep.report.sources import as_run
from cdep.report.studies import study_table

_OPTIONS = {
    "constant_memory": True,
    "nan_inf_to_errors": True,
    "strings_to_formulas": False,
    "strings_to_urls": False,
}
# The format requires a date. A fixed one keeps the bytes the same for the same results.
_CREATED = datetime(1980, 1, 1)
# The format's limits. Excel counts some characters twice, so a cell's is halved.
_LONGEST_SHEET_NAME, MOST_ROWS, _MOST_COLUMNS, _LONGEST_CELL = 31, 2**20 - 1, 2**14, 2**14 - 1
MOST_EFFECTS = 3_000_000
_CELLS_AT_ONCE = 200_000


def write_effects(results: Results | MetaResult, path: str | PathLike[str]) -> None:
    """Write `results.effects()` as tab-separated text, some genes at a time."""
    result = pooled_result(as_run(results))
    genes, symbols = np.arange(len(result.per_study.genes)), result.table.get("symbol")
    at_once = max(_CELLS_AT_ONCE // len(result.studies), 1)
    for start in genes[::at_once]:
        table = result.per_study.table(genes[start : start + at_once])
        if symbols is not None:
            table.insert(1, "symbol", table["gene"].map(symbols))
        write_tsv(table, path, index=False, append=bool(start))


def write_xlsx(results: Results | MetaResult, path: str | PathLike[str]) -> None:
    """A sheet a table. Text is stored as text, so no name becomes a formula, a date or a number.

    A table that is too long continues on further sheets, and a cell in further columns.
    """
    import xlsxwriter

    tables = {name: _within_cells(name, table) for name, table in _tables(as_run(results))}
    with as_path(path, "path").open("wb") as file, xlsxwriter.Workbook(file, _OPTIONS) as book:
        book.set_properties({"created": _CREATED})
        bold = book.add_format({"bold": True})
        for name, table in tables.items():
            for number, start in enumerate(range(0, max(len(table), 1), MOST_ROWS), 1):
                ending = f" ({number})" * (number > 1)
                sheet = book.add_worksheet(name[: _LONGEST_SHEET_NAME - len(ending)] + ending)
                _fill(sheet, table.iloc[start : start + MOST_ROWS], bold)


def _tables(results: Results) -> Iterator[tuple[str, pd.DataFrame]]:
    yield from ((name, result.table.reset_index()) for name, result in results.items())
    yield from {"studies": results.studies, "samples": results.samples, **results.tables}.items()
    yield "study_table", study_table(results)
    if (count := len(results.main.per_study.arrays["effect"])) <= MOST_EFFECTS:
        yield "effects", pooled_result(results).effects()
        return
    note = (
        f"The workbook leaves out the studies' {count:,} effects, which are too many for it. "
        "cdep report --effects writes them all as effects.tsv."
    )
    warnings.warn(note, stacklevel=4)
    yield "effects", pd.DataFrame({"note": [note]})


def _within_cells(name: str, table: pd.DataFrame) -> pd.DataFrame:
    table = table.copy(deep=False)
    for heading in table.columns[~table.dtypes.map(pd.api.types.is_numeric_dtype).astype(bool)]:
        cells = table[heading].astype("string").fillna("")
        place, longest = list(table).index(heading), max(map(len, cells.tolist()), default=0)
        for number, start in enumerate(range(_LONGEST_CELL, longest, _LONGEST_CELL), 1):
            table[heading] = cells.str[:_LONGEST_CELL]
            part = cells.str[start : start + _LONGEST_CELL]
            table.insert(place + number, f"{heading} ({number + 1})", part)
    if table.shape[1] > _MOST_COLUMNS:
        raise InputError(f"The table {name} has more columns than an xlsx file can hold.")
    return table


def _fill(sheet: Any, table: pd.DataFrame, bold: Any) -> None:
    for place, name in enumerate(map(str, table.columns)):
        sheet.set_column(place, place, max(len(name) + 4, 12))
        sheet.write_string(0, place, name, bold)
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, len(table), table.shape[1] - 1)
    writers = {str: sheet.write_string, bool: sheet.write_boolean}
    # A spreadsheet has no infinity, which a normal test has for its degrees of freedom.
    columns = (
        column.astype(object).mask(column.isin([np.inf]), "inf").to_numpy(na_value="").tolist()
        for _, column in table.items()
    )
    for row, cells in enumerate(zip(*columns, strict=True), 1):
        for place, cell in enumerate(cells):
            if cell != "":
                writers.get(type(cell), sheet.write_number)(row, place, cell)
