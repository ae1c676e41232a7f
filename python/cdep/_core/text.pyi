from collections.abc import Sequence
from typing import Protocol

import numpy as np
from cdep._arrays import Flags, Floats, Ints
from numpy.typing import NDArray

class _Span(Protocol):
    @property
    def data(self) -> bytes: ...
    @property
    def start(self) -> int: ...
    @property
    def stop(self) -> int: ...
    @property
    def delimiter(self) -> str: ...
    @property
    def multiline(self) -> bool: ...

def order(ids: Sequence[str]) -> tuple[NDArray[np.uintp], Flags]:
    """The stable sorted order, and for each place in it whether a new id starts there."""

def hashes(ids: Sequence[str]) -> NDArray[np.uint64]: ...
def lines(cells: Sequence[Floats | tuple[Ints, list[str]]], rows: int) -> bytes:
    """A column is numbers, written in full, or places among texts. NaN and -1 are empty."""

def rows(span: _Span, most: int) -> list[tuple[int, list[str]]]:
    """The first rows that are not blank: the offset just past each, and its cells."""

def columns(
    span: _Span,
    texts: Sequence[int],
    numbers: Sequence[int],
    decimal_mark: str,
    widths: tuple[int, int],
) -> tuple[list[list[str]], Floats]:
    """Some columns as text, and others as a rows x columns array.

    Raises ValueError(row offset, cells, None) for a row outside `widths`, and
    ValueError(row offset, column, text) for text among the numbers.
    """
