"""GenePattern's GCT tables and CLS labels."""

import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from cdep._core import text
from cdep.errors import InputError, listing
from cdep.formats.files import head, read_text_bytes, reading
from cdep.formats.grid import Grid, Span

_VERSION = re.compile(rb'\s*"?#1\.[23]"?[\t ,]*[\r\n]')
_CLS = re.compile(rb"\s*\d+[ \t]+\d+[ \t]+1\s*[\r\n]\s*#")


def is_gct(path: Path) -> bool:
    return _VERSION.match(head(path)) is not None


def is_cls(path: Path) -> bool:
    return _CLS.match(head(path)) is not None


def read_gct(path: Path) -> tuple[Grid, pd.DataFrame]:
    """The table, and its samples with the fields that version 1.3 gives them."""
    data = read_text_bytes(path)
    span = Span(data, 0, len(data))
    top = text.rows(span, 2)
    sizes = " ".join(top[-1][1]).split()
    if len(sizes) not in (2, 4) or not all(size.isdecimal() and len(size) < 10 for size in sizes):
        raise InputError("line 2 of a GCT file must give its numbers of rows and samples.")
    rows, columns, row_fields, sample_fields = [*map(int, sizes), 1, 0][:4]
    grid = Grid.starting(replace(span, start=top[-1][0]))
    names = grid.header[1 + row_fields :][:columns]
    fields = {
        cells[0]: cells[1 + row_fields :][:columns] for cells in grid.first_rows(sample_fields)
    }
    for end, _ in text.rows(grid.body, sample_fields)[-1:]:
        grid = replace(grid, body=replace(span, start=end))
    found = len(grid.read([], ragged=True)[1]), sum(map(bool, grid.header[1 + row_fields :]))
    if found != (rows, columns):
        raise InputError(
            f"line 2 declares {rows:,} rows and {columns} samples, but there are {found[0]:,} and "
            f"{found[1]}. The file may be cut short; if it was edited, correct line 2."
        )
    return grid, pd.DataFrame(fields or {"sample": names}, index=names)


def read_cls(path: Path, samples: list[str] | None) -> pd.DataFrame:
    """A sample table with the one column "class". Labels follow the order of `samples`."""
    with reading(path):
        content = read_text_bytes(path).decode(errors="replace")
        _, classes, *rest = filter(str.strip, content.splitlines())
        names, labels = classes.strip().lstrip("#").split(), " ".join(rest).split()
        if samples is not None and len(labels) != len(samples):
            raise InputError(
                f"there are {len(labels)} labels, but the expression table has "
                f"{len(samples)} samples. A CLS file has one label for each, in order."
            )
        return pd.DataFrame({"class": _class_names(labels, names)}, index=samples)


def _class_names(labels: list[str], names: list[str]) -> list[str]:
    seen = list(dict.fromkeys(labels))
    if {label.lower() for label in seen} <= {name.lower() for name in names}:
        return labels
    # GSEA pairs labels with names in order of appearance; GenePattern takes numbers as indices.
    numbers = all(map(str.isdecimal, seen))
    if len(seen) != len(names) or (numbers and seen != sorted(seen, key=int)):
        raise InputError(
            f"it is unclear which of the labels {listing(seen)} is which of the classes "
            f"{listing(names)}. Write the classes' names on line 3."
        )
    return [names[seen.index(label)] for label in labels]
