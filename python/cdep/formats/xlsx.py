"""Spreadsheets, as the text tables that the other readers take."""

import csv
import datetime
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from functools import reduce
from pathlib import Path

from cdep.errors import InputError
from cdep.formats.files import check_expansion

MOST_CELLS = 100_000_000
_LAST_CELL = re.compile(r'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def is_workbook(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in (_ZIP, _OLD_EXCEL)


def worksheets(path: Path) -> Iterator[bytes]:
    """Each visible worksheet that is not empty, tab-separated."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                _require_within_limits(archive, path.stat().st_size)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            for sheet in workbook.sheets_metadata:
                if sheet.visible == SheetVisibleEnum.Visible:
                    cells = workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
                    rows = cells.to_python(skip_empty_area=False)
                    if rows:
                        content = io.StringIO()
                        writer = csv.writer(content, delimiter="\t", lineterminator="\n")
                        writer.writerows(map(_as_typed, row) for row in rows)
                        yield content.getvalue().encode()
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"this is not a whole spreadsheet ({error}). If it is a zip archive, unpack it; "
            "otherwise save it again as xlsx or CSV."
        ) from None


def _require_within_limits(archive: zipfile.ZipFile, size: int) -> None:
    """A worksheet is held as a full rectangle, so one stray far cell can exhaust the memory."""
    check_expansion(sum(member.file_size for member in archive.infolist()), size)
    for name in archive.namelist():
        if name.startswith("xl/worksheets/"):
            with archive.open(name) as sheet:
                corner = _LAST_CELL.search(sheet.read(4096).decode(errors="replace"))
            if corner:
                columns = reduce(lambda total, letter: 26 * total + ord(letter) - 64, corner[1], 0)
                if columns * int(corner[2]) > MOST_CELLS:
                    raise InputError(
                        f"a worksheet reaches to cell {corner[1]}{corner[2]}, past the limit of "
                        f"{MOST_CELLS:,} cells. Delete stray cells, or save the table as CSV."
                    )


def _as_typed(cell: object) -> object:
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() and abs(cell) < 1e15 else cell
    return cell.isoformat()[:10] if isinstance(cell, datetime.date) else cell
