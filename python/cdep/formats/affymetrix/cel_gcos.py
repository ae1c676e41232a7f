"""CEL files of version 3 (text) and 4 (binary), which share a header of `key=value` lines."""

import re
from itertools import chain
from typing import IO

from cdep import _core
from cdep._arrays import Floats, Singles
from cdep.errors import InputError
from cdep.formats.affymetrix.chip import Chip, name_in_scan_header
from cdep.formats.affymetrix.content import DAMAGED, pieces, whole
from cdep.formats.affymetrix.cursor import Cursor

TEXT_START = re.compile(rb"(\xef\xbb\xbf)?\s*\[CEL\]")
BINARY_START = re.compile(rb"\x40\0\0\0\x04\0\0\0")

_CELL_HEADER = re.compile(rb"CellHeader\s*=\s*X\s+Y\s+MEAN\b.{0,200}\n")
# A mean, a standard deviation and a pixel count.
_CELL_BYTES = 10


def text_chip(content: bytes) -> Chip:
    header = content[: _start_of_cells(content)]
    columns, rows = _size_in(header, b"Cols"), _size_in(header, b"Rows")
    if columns is None or rows is None:
        raise InputError(f"its header has no Cols or no Rows. {DAMAGED}")
    return Chip(name_in_scan_header(header.decode("latin-1")), columns, rows)


def text_intensities(stored: IO[bytes], chip: Chip) -> Floats:
    content = pieces(stored, chip.most_cel_bytes)
    first = next(content, b"")
    start = _start_of_cells(first)
    rows, lines_above = chain([first[start:]], content), first.count(b"\n", 0, start)
    try:
        means, lists = _core.affymetrix.read_text_cells(rows, chip.columns, chip.rows, lines_above)
    except InputError as error:
        raise InputError(f"{error} {DAMAGED}") from None
    _check_last_list(lists)
    return means


def binary_chip(content: bytes) -> Chip:
    cursor = Cursor(content, "<", offset=8)
    rows, columns, cells = cursor.count(), cursor.count(), cursor.count()
    header = cursor.string()
    # Writers disagree on which of the two numbers comes first; the text settles it.
    if _size_in(header, b"Cols") == rows:
        columns, rows = rows, columns
    chip = Chip(name_in_scan_header(header.decode("latin-1")), columns, rows)
    if cells != chip.cells:
        raise InputError(f"its header claims {cells:,} cells for {chip}. {DAMAGED}")
    return chip


def binary_intensities(stored: IO[bytes], chip: Chip) -> Singles:
    cursor = Cursor(whole(stored, chip.most_cel_bytes), "<", offset=20)
    for _ in ("header", "algorithm", "parameters"):
        cursor.string()
    _margin, outliers, masked, _subgrids = (cursor.count() for _ in range(4))
    means = cursor.singles(chip.cells, _CELL_BYTES)
    cursor.skip(4 * (outliers + masked))
    return means


def _start_of_cells(content: bytes) -> int:
    found = _CELL_HEADER.search(content)
    if found is None:
        raise InputError(f"the file is cut short or damaged: it lists no intensities. {DAMAGED}")
    return found.end()


def _size_in(header: bytes, key: bytes) -> int | None:
    found = re.search(rb"\b" + key + rb"[ \t]*=[ \t]*(-?\d{1,30})", header)
    return int(found[1]) if found else None


def _check_last_list(lists: bytes) -> None:
    """RMA ignores the masks and outliers, but a file that stops among them is incomplete."""
    last = lists[max(lists.rfind(b"["), 0) :]
    rows = last.partition(b"CellHeader")[2].partition(b"\n")[2]
    if len(rows.split()) < 2 * (_size_in(last, b"NumberCells") or 0):
        raise InputError(f"the file is cut short in its last list of cells. {DAMAGED}")
