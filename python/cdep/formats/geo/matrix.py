"""Series matrix files."""

import re
from pathlib import Path

import pandas as pd

from cdep.errors import InputError, listing
from cdep.formats.files import read_text_bytes
from cdep.formats.geo.deposit import Deposit, accession_in
from cdep.formats.geo.fields import Lines, sample_table
from cdep.formats.grid import Grid, Span

CUT_SHORT = "the file is cut short: {}. Download it again."
_BEGIN = re.compile(rb'\n"?!series_matrix_table_begin[^\n]*\n', re.IGNORECASE)
_END = re.compile(rb'\n"?!series_matrix_table_end', re.IGNORECASE)
_TWO_LINES_IN = re.compile(_BEGIN.pattern + rb"[^\n]*\n[^\n]*\n", re.IGNORECASE)
# A quoted cell may hold line breaks, so only the next key ends a record.
_RECORD = re.compile(r'\n\s*(?="?!(?:series|sample)_)', re.IGNORECASE)
_CELL = re.compile(r'\t(?:"(.*?)"(?=\t|\Z)|([^\t]*))', re.DOTALL)


def read_series_matrix(path: Path, *, values: bool) -> Deposit:
    """Without `values`, only the metadata is read, and the file's end is not checked."""
    data = read_text_bytes(
        path, enough=None if values else lambda part: bool(_TWO_LINES_IN.search(part))
    )
    begin = _BEGIN.search(data)
    if not begin:
        raise InputError(CUT_SHORT.format("it ends before its table"))
    end = _END.search(data, max(begin.end() - 1, len(data) - (1 << 16))) or _END.search(
        data, begin.end() - 1
    )
    if values and not end:
        raise InputError(CUT_SHORT.format("its table has no !series_matrix_table_end"))
    grid = Grid.starting(Span(data, begin.end(), end.start() if end else len(data)))
    metadata, rows = _metadata(data[: begin.start()].decode(errors="replace"))
    names = [name for name in grid.header[1:] if name]
    described = [
        name for key, cells in rows if key == "geo_accession" for name in cells if name
    ] or names
    if not described or len(set(described)) < len(described) or not set(names) <= set(described):
        raise InputError(
            f"the table's columns ({listing(names, 3)}) are not the samples that the header "
            f"describes ({listing(described, 3)}), once each. Download the file again."
        )
    lines: dict[str, Lines] = {
        name: [(key, cells[at]) for key, cells in rows if at < len(cells)]
        for at, name in enumerate(described)
    }
    expression = pd.DataFrame(columns=described, dtype=float)
    has_rows = bool(grid.first_rows(1))
    if values and has_rows:
        (ids,), numbers = grid.read([0], range(1, len(names) + 1))
        expression = pd.DataFrame(numbers, index=ids, columns=names, copy=False)
    accession = metadata.get("geo_accession", [accession_in(path.name) or path.name])[0]
    valued = frozenset(names if has_rows else ())
    expression.index.name = "ID_REF"
    return Deposit(accession, metadata, sample_table(lines), expression, valued)


def _metadata(header: str) -> tuple[dict[str, list[str]], list[tuple[str, list[str]]]]:
    metadata: dict[str, list[str]] = {}
    rows = []
    for record in _RECORD.split(header):
        label, tab, rest = record.strip("\r\n ").partition("\t")
        entity, _, key = label.strip('"!\n ').lower().partition("_")
        cells = [
            " ".join((quoted or bare).split())
            for quoted, bare in _CELL.findall(tab + rest.rstrip("\r\n"))
        ]
        if entity == "sample":
            rows.append((key, cells))
        elif any(cells):
            metadata.setdefault(key, []).extend(filter(None, cells))
    return metadata, rows
