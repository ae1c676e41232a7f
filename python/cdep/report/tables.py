"""The page's fixed tables, as text that is ready to show."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

MOST_ROWS = 100
_DASH = "\N{EN DASH}"


class Cell(NamedTuple):
    """`value` sorts a number; text has none."""

    text: str
    value: str | None = None


@dataclass(frozen=True)
class Table:
    """`columns` gives a heading to each column of `frame` that is shown, and `formats` a format to
    each number. A row's first cell opens to show its `details`, or else opens its gene."""

    name: str
    section: str
    title: str
    caption: str
    frame: pd.DataFrame
    columns: Mapping[str, str]
    formats: Mapping[str, str]
    details: Sequence[str] = ()
    genes: Sequence[str] = ()
    folded: bool = False

    @cached_property
    def shown(self) -> list[str]:
        """A column that the frame lacks, or that is empty, is left out."""
        present = [name for name in self.columns if name in self.frame]
        return [name for name in present if any(map(_is_filled, self.frame[name].tolist()))]

    def rows(self) -> Iterator[tuple[Cell, ...]]:
        columns = ([self._cell(n, value) for value in self.frame[n].tolist()] for n in self.shown)
        return zip(*columns, strict=True)

    def _cell(self, name: str, value: Any) -> Cell:
        if name not in self.formats:
            return Cell(str(value) if _is_filled(value) else "")
        if pd.isna(value):
            return Cell(_DASH, "NaN")
        return Cell(format(value, self.formats[name]), f"{value:.6g}")


def _is_filled(value: Any) -> bool:
    return not pd.isna(value) and value != ""


def with_interval(frame: pd.DataFrame, name: str, spec: str = ".2f") -> list[str]:
    """A column as text, with the ends of its interval where the frame has them."""
    ends = frame.reindex(columns=[name, f"{name}_low", f"{name}_high"]).to_numpy(float)
    return [
        (_DASH if pd.isna(value) else format(value, spec))
        + ("" if pd.isna(low + high) else f" ({low:{spec}} to {high:{spec}})")
        for value, low, high in ends
    ]
