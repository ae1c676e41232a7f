"""CEL files from Command Console: big-endian, with parameters and then groups of data sets."""

import re
from collections.abc import Iterator
from typing import IO

from cdep._arrays import Singles
from cdep.errors import InputError
from cdep.formats.affymetrix.chip import Chip, name_in_scan_header
from cdep.formats.affymetrix.content import DAMAGED, whole
from cdep.formats.affymetrix.cursor import Cursor

START = re.compile(rb"\x3b\x01")

_FLOAT_COLUMN = (6, 4)  # its type code and width
_MOST_ENTRIES = 10_000


def chip(content: bytes) -> Chip:
    cursor = Cursor(content, ">", offset=10)
    kind = cursor.string().rstrip(b"\0").decode("latin-1")
    if kind != "affymetrix-calvin-intensity":
        raise InputError(
            f"it is a Command Console file of the kind {kind[:60]!r}, not a one-channel CEL file. "
            "RMA needs the CEL files of expression arrays."
        )
    for width in (1, 2, 2):  # file id, date, locale
        cursor.string(width)
    parameters = _parameters(cursor)
    name = _text(parameters.get("affymetrix-array-type", b"")) or name_in_scan_header(
        _text(parameters.get("affymetrix-dat-header", b""))
    )
    columns, rows = (parameters.get(f"affymetrix-cel-{side}", b"")[:4] for side in ("cols", "rows"))
    return Chip(name, int.from_bytes(columns), int.from_bytes(rows))


def intensities(stored: IO[bytes], chip: Chip) -> Singles:
    cursor = Cursor(whole(stored, chip.most_cel_bytes), ">", offset=6)
    cursor.offset = cursor.count()
    _next_group, first_set, sets = cursor.count(), cursor.count(), _entries(cursor)
    cursor.offset = first_set
    means = None
    # The sets after the intensities are walked too, which finds a file that is cut short.
    for _ in sets:
        start, next_set, name = cursor.count(), cursor.count(), _text(cursor.string(2))
        _parameters(cursor)
        columns, rows = list(_columns(cursor)), cursor.count()
        cursor.offset = start
        if name == "Intensity" and columns == [_FLOAT_COLUMN] and rows == chip.cells:
            means = cursor.singles(rows, 4)
        else:
            cursor.skip(rows * sum(width for _, width in columns))
        cursor.offset = max(next_set, cursor.offset)
    if means is None:
        raise InputError(f"it does not hold one intensity for each cell of {chip}. {DAMAGED}")
    return means


def _entries(cursor: Cursor) -> range:
    count = cursor.count()
    if count > _MOST_ENTRIES:
        raise InputError(f"byte {cursor.offset - 4:,} claims {count:,} entries. {DAMAGED}")
    return range(count)


def _parameters(cursor: Cursor) -> dict[str, bytes]:
    triples = [(cursor.string(2), cursor.string(), cursor.string(2)) for _ in _entries(cursor)]
    return {_text(name): value for name, value, _type in triples}


def _columns(cursor: Cursor) -> Iterator[tuple[int, int]]:
    for _ in _entries(cursor):
        cursor.string(2)
        yield cursor.content[cursor.skip(1)], cursor.count()


def _text(wide: bytes) -> str:
    return wide.decode("utf-16-be", "replace").partition("\0")[0].strip()
