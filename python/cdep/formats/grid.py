"""Columns of text and numbers from the body of a delimited table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from cdep._arrays import Floats
from cdep._core import text
from cdep.errors import InputError

_COMMA_NUMBER = re.compile(r"[-+\u2212]?\d*,\d+(?:[eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")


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
        if mark == "," or self.body.delimiter == ";":
            self._require_decimals(numbers, mark)
        return result

    def _read(
        self, texts: Sequence[int], numbers: Sequence[int], mark: str, ragged: bool
    ) -> tuple[list[list[str]], Floats]:
        named = max((at + 1 for at, name in enumerate(self.header) if name), default=0)
        return text.columns(
            self.body, texts, numbers, mark, (0 if ragged else named, len(self.header))
        )

    def _require_decimals(self, numbers: Sequence[int], mark: str) -> None:
        """Refuse 1,234 beside 987, where the mark may well separate thousands."""
        marked, whole = None, False
        for column in numbers:
            for cell in self._read([column], [], mark, True)[0][0]:
                if mark in cell:
                    if not _THOUSANDS.fullmatch(cell):
                        return
                    marked = marked or cell
                elif cell.lstrip("-").isdigit():
                    if len(cell.lstrip("-")) > 3:
                        return
                    whole = True
        if marked and whole:
            raise InputError(
                f"in numbers such as {marked!r}, {mark!r} could mark decimals or thousands. "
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
