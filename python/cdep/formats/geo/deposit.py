"""A GEO series or data set, as deposited."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import pandas as pd

from cdep.errors import InputError, listing
from cdep.formats.grid import Grid
from cdep.formats.tables import numbered

_VALUE_LINE = re.compile(r"\bVALUE\s*=[^;]*")


@dataclass(frozen=True, eq=False, repr=False)
class Deposit:
    """What a GEO file holds.

    Attributes:
        accession: Such as GSE3325, GDS507, or GPL96 for a platform's file, which has no samples.
        metadata: The file's own fields, such as "title" and "summary", each with all its lines.
        samples: A row a sample, all text; a sample that lacks a field has "".
        expression: Probes x samples, as deposited. Most RNA-seq series have no rows. With several
            platforms, each sample has gaps for the other platforms' probes.
        valued: The samples that have values.
        tables: The platform tables inside the file, by accession.
    """

    accession: str
    metadata: Mapping[str, list[str]]
    samples: pd.DataFrame
    expression: pd.DataFrame
    valued: frozenset[str] = frozenset()
    tables: Mapping[str, Grid] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return " ".join(self.metadata.get("title", []))

    @property
    def platforms(self) -> list[str]:
        return sorted(set(self.samples.get("platform_id", self.tables)) - {""})

    def annotation(self, platform: str | None = None) -> pd.DataFrame:
        """A platform's table, as text, indexed by probe."""
        if platform is None and len(self.tables) == 1:
            platform = next(iter(self.tables))
        if platform is None or platform not in self.tables:
            raise InputError(
                f"{self.accession} holds the platform tables {listing(self.tables)}; name one."
                if self.tables
                else f"{self.accession} holds no platform table. Sequencing platforms have none."
            )
        grid = self.tables[platform]
        columns, _ = grid.read(range(len(grid.header)), ragged=True)
        table = pd.DataFrame(dict(zip(numbered(grid.header), columns, strict=True)), dtype=str)
        return table.set_index(table.columns[0])

    def stated(self, samples: list[str]) -> str:
        """What the depositors wrote about the values of some samples."""
        chosen = self.samples[self.samples.index.isin(samples)]
        lines = set(chosen.get("data_processing", ()))
        for description in set(chosen.get("description", ())):
            lines.update(_VALUE_LINE.findall(description))
        lines.update(f"VALUE = {kind}" for kind in self.metadata.get("value_type", []))
        return "\n".join(sorted(lines - {""}))

    def on(self, platform: str) -> Self:
        """The part that was measured on one platform."""
        platform = platform.upper()
        if platform not in self.platforms:
            raise InputError(f"{self.accession} is on {listing(self.platforms)}, not {platform!r}.")
        if len(self.platforms) == 1:
            return self
        samples = self.samples[self.samples["platform_id"] == platform]
        return replace(
            self,
            samples=samples,
            expression=self.expression[samples.index].dropna(how="all"),
            valued=self.valued.intersection(samples.index),
            tables={name: grid for name, grid in self.tables.items() if name == platform},
        )

    def __repr__(self) -> str:
        rows, samples = len(self.expression), len(self.samples)
        return f"Series({self.accession}: {rows:,} rows, {samples} samples, on {self.platforms})"


def side_by_side(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """Join samples' values on their probes. A repeated probe pairs with its like repeat."""
    filled = [frame for frame in frames if len(frame)] or frames[:1]
    columns = [name for frame in frames for name in frame.columns]
    if not frames:
        return pd.DataFrame(dtype=float)
    if all(
        frame.index is filled[0].index or frame.index.equals(filled[0].index) for frame in filled
    ):
        joined = pd.concat(filled, axis=1)
    elif all(frame.index.is_unique for frame in filled):
        joined = pd.concat(filled, axis=1, sort=False)
    else:
        counted = [
            frame.set_index(frame.groupby(level=0).cumcount(), append=True) for frame in filled
        ]
        joined = pd.concat(counted, axis=1, sort=False).droplevel(1)
    return joined.reindex(columns=columns).rename_axis("ID_REF")


def accession_in(text: str) -> str | None:
    found = re.search(r"G(?:SE|DS|PL)\d+", text)
    return found[0] if found else None
