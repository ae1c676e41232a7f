"""Columns of text and numbers from the body of a delimited table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cdep._arrays import Floats
from cdep._core import text
from cdep.errors import InputError

_COMMA_NUMBER = re.compile(r"[-+\u2212]?\d*,\d+(?:[eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
_TOP_ROWS = 20


@dataclass(frozen=True)
class Span:
    """Part of a file's bytes. `multiline` lets a quoted cell hold a line break."""

    data: bytes
    start: int
    stop: int
    delimiter: str = "\t"
    multiline: bool = False

    def __repr__(self) -> str:
        return f"Span({self.start}, {self.stop})"


@dataclass(frozen=True)
class Grid:
    """A header, and the rows below it, which are parsed only for the columns asked for."""

    header: list[str]
    body: Span

    @classmethod
    def starting(cls, span: Span) -> "Grid":
        """The table whose header is the first row of `span`."""
        for end, header in text.rows(span, 1):
            return cls(header, replace(span, start=end))
        return cls([], span)

    def first_rows(self, count: int) -> list[list[str]]:
        width = len(self.header)
        return [(cells + [""] * width)[:width] for _, cells in text.rows(self.body, count)]

    def read(
        self, texts: Sequence[int], numbers: Sequence[int] = (), *, ragged: bool = False
    ) -> tuple[list[list[str]], Floats]:
        """`ragged` allows rows that lack their last cells."""
        try:
            result = self._read(texts, numbers, ".", ragged)
            mark = "."
        except ValueError as fault:
            if not _COMMA_NUMBER.fullmatch(fault.args[2] or ""):
                raise self._explained(fault) from None
            try:
                result, mark = self._read(texts, numbers, ",", ragged), ","
            except ValueError as second:
                mixed = re.fullmatch(r"[^,]*\.[^,]*", second.args[2] or "")
                raise self._explained(fault if mixed else second) from None
        if numbers:
            self._require_decimals(numbers, result[1], mark)
        return result

    def _read(
        self, texts: Sequence[int], numbers: Sequence[int], mark: str, ragged: bool
    ) -> tuple[list[list[str]], Floats]:
        named = max((at + 1 for at, name in enumerate(self.header) if name), default=0)
        return text.columns(
            self.body, texts, numbers, mark, (0 if ragged else named, len(self.header))
        )

    def _require_decimals(self, numbers: Sequence[int], values: Floats, mark: str) -> None:
        """Refuse 1,234 beside 987, where the mark may well separate thousands."""
        # The first rows, or else the values, nearly always settle it without another reading.
        top = (cells[at] for cells in self.first_rows(_TOP_ROWS) for at in numbers)
        if not all(_may_be_grouped(cell, mark) for cell in top):
            return
        if (values >= 1000).any() or not (values > np.floor(values)).any():
            return
        cells = {cell for column in self._read(numbers, [], mark, True)[0] for cell in column}
        marked = [cell for cell in cells if mark in cell]
        whole = [cell for cell in cells if cell.lstrip("-").isdigit()]
        # Three decimals, with the odd value that happens to be whole, are common after a point.
        is_usual = mark == "." and self.body.delimiter != ";"
        has_whole = len(whole) > (len(marked) // 50 + 1 if is_usual else 0)
        if marked and has_whole and all(map(_THOUSANDS.fullmatch, marked)):
            raise InputError(
                f"in numbers such as {min(marked)!r}, {mark!r} could mark decimals or thousands. "
                "Save the table without thousands separators, or as xlsx."
            )

    def _explained(self, fault: ValueError) -> InputError:
        offset, number, cell = fault.args
        line = self.body.data.count(b"\n", 0, offset) + 1
        first = text.rows(replace(self.body, start=offset), 1)
        place = f"line {line:,}" + (f" ({first[0][1][0][:40]!r})" if first else "")
        if cell is not None:
            return InputError(
                f"{place}, column {self.header[number]!r} holds {cell[:60]!r}, which is not a "
                "plain number. Correct it (no units or thousands separators, one kind of "
                "decimal mark), or leave the cell empty."
            )
        remedy = (
            "The file may be cut short; otherwise complete or remove the row."
            if number < len(self.header)
            else f"Put quotes around cells that hold a {self.body.delimiter!r}."
        )
        return InputError(
            f"{place} has {number} cells, but the header has {len(self.header)}. {remedy}"
        )


def _may_be_grouped(cell: str, mark: str) -> bool:
    if mark in cell:
        return _THOUSANDS.fullmatch(cell) is not None
    return not (cell.isdigit() and len(cell) > 3)
