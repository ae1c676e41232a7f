"""A run's tables as one xlsx file, and every gene's effects as text."""

import warnings
from collections.abc import Iterator
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from cdep import _core
from cdep._arrays import Floats, Ints
from cdep._runtime import runtime
from cdep.errors import InputError, as_path
from cdep.formats.tsv import write_tsv
from cdep.model.results import MetaResult
from cdep.model.run import Results
from cdep.plots.measurements import pooled_result
from cdep.report.sources import as_run
from cdep.report.studies import study_table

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
    sheets = []
    for name, whole in _tables(as_run(results)):
        table = _within_cells(name, whole)
        for number, start in enumerate(range(0, max(len(table), 1), MOST_ROWS), 1):
            ending, part = f" ({number})" * (number > 1), table.iloc[start : start + MOST_ROWS]
            columns = [(str(heading), _cells(column)) for heading, column in part.items()]
            sheets.append((name[: _LONGEST_SHEET_NAME - len(ending)] + ending, len(part), columns))
    with runtime("Workbook", None) as machine:
        as_path(path, "path").write_bytes(_core.workbook(sheets, machine))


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


def _cells(column: "pd.Series[Any]") -> Floats | tuple[Ints, list[Any]]:
    if pd.api.types.is_float_dtype(column):
        return np.ascontiguousarray(column.to_numpy(float, na_value=np.nan))
    codes, distinct = column.factorize()
    return codes, distinct.tolist()
