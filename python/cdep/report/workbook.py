"""All of a run's tables as one xlsx file."""

from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from cdep.model.run import Results

_OPTIONS = {
    "constant_memory": True,
    "nan_inf_to_errors": True,
    "strings_to_formulas": False,
    "strings_to_urls": False,
}
# The format requires a date. A fixed one keeps the bytes the same for the same results.
_CREATED = datetime(1980, 1, 1)
_LONGEST_SHEET_NAME = 31


def write_xlsx(results: Results, path: str | PathLike[str]) -> None:
    """A sheet a table. Text is stored as text, so no name becomes a formula, a date or a number."""
    import xlsxwriter

    tables = {name: result.table.reset_index() for name, result in results.items()}
    tables |= {"studies": results.studies, "samples": results.samples, **results.tables}
    with Path(path).open("wb") as file, xlsxwriter.Workbook(file, _OPTIONS) as book:
        book.set_properties({"created": _CREATED})
        bold = book.add_format({"bold": True})
        for name, table in tables.items():
            _fill(book.add_worksheet(name[:_LONGEST_SHEET_NAME]), table, bold)


def _fill(sheet: Any, table: pd.DataFrame, bold: Any) -> None:
    for place, name in enumerate(map(str, table.columns)):
        sheet.set_column(place, place, max(len(name) + 4, 12))
        sheet.write_string(0, place, name, bold)
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, len(table), table.shape[1] - 1)
    writers = {str: sheet.write_string, bool: sheet.write_boolean}
    columns = (column.to_numpy(object, na_value="").tolist() for _, column in table.items())
    for row, cells in enumerate(zip(*columns, strict=True), 1):
        for place, cell in enumerate(cells):
            if cell != "":
                writers.get(type(cell), sheet.write_number)(row, place, cell)
