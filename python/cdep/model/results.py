"""What the methods return."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cdep._arrays import Arrays, Flags
from cdep._core import text
from cdep.errors import InputError, require_share

USUAL_FDR = 0.05


@dataclass(frozen=True, eq=False, repr=False)
class StudyResult:
    """One test of one study. `table` has a row a gene, in the order of the study's genes."""

    method: str
    study: str
    table: pd.DataFrame

    def significant(self, fdr: float = USUAL_FDR) -> pd.DataFrame:
        """The genes at or below `fdr` in either direction, most significant first."""
        require_share("fdr", fdr)
        called = self.table[np.fmin(self.table["fdr_up"], self.table["fdr_down"]) <= fdr]
        return called.iloc[np.argsort(np.fmin(called["p_up"], called["p_down"]), kind="stable")]

    def __repr__(self) -> str:
        return f"{self.method} of {self.study!r}: {_calls(self.table)}"


@dataclass(frozen=True, eq=False, repr=False)
class MetaResult:
    """One method across studies.

    Attributes:
        method: Its name, which is also that of its file in a results folder.
        hypothesis: What a significant gene means, in a sentence.
        table: A row a gene, most significant first. An untested gene has an FDR of 1.
        studies: The studies' names, in the order that `arrays` has them.
        options: The settings that were used.
        summary: The method's own figures.
        notes: What a reader should know, such as samples that were counted once.
        arrays: The method's own arrays. Along a gene axis they follow `genes`.
    """

    method: str
    hypothesis: str
    table: pd.DataFrame
    studies: tuple[str, ...]
    options: Mapping[str, Any]
    summary: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    arrays: Arrays = field(default_factory=dict)

    @cached_property
    def genes(self) -> "pd.Index[str]":
        """The table's genes, sorted by id."""
        return self.table.index.take(text.order(self.table.index.tolist())[0].astype(np.intp))

    def significant(self, fdr: float = USUAL_FDR) -> pd.DataFrame:
        """The genes at or below `fdr`. One that is so in both directions has "both"."""
        require_share("fdr", fdr)
        called = self.table[self.table["fdr"] <= fdr]
        side = np.where(called["fdr_up"] <= fdr, "up", "down")
        return called.assign(direction=np.where(both_ways(called, fdr), "both", side))

    def gene_id(self, gene: str) -> str:
        """The id of a gene that is given by its id or its symbol."""
        if str(gene) in self.table.index:
            return str(gene)
        if "symbol" in self.table and (named := self.table["symbol"] == gene).any():
            return str(self.table.index[named][0])
        raise InputError(f"{gene!r} is neither an id nor a symbol in this result.")

    def describe(self) -> list[str]:
        """The answer in a few lines: the calls, the hypothesis, and the notes."""
        published = " (as published)" if self.options.get("as_published") else ""
        heading = f"{self.method}{published}, {len(self.studies)} studies: {_calls(self.table)}"
        return [heading, self.hypothesis, *self.notes]

    def __repr__(self) -> str:
        return "\n".join([*self.describe(), self._top().to_string(float_format=_brief)])

    def _repr_html_(self) -> str:
        from html import escape

        lines = "".join(f"<p>{escape(line)}</p>" for line in self.describe())
        return lines + self._top().to_html(float_format=_brief)

    def _top(self) -> pd.DataFrame:
        shown = ["symbol", "direction", "fdr", "log2_fold_change", "studies_measured"]
        return self.table.head(10).filter(shown)


def both_ways(table: pd.DataFrame, fdr: float) -> Flags:
    return np.asarray((table["fdr_up"] <= fdr) & (table["fdr_down"] <= fdr))


def _calls(table: pd.DataFrame) -> str:
    up, down = ((table[f"fdr_{side}"] <= USUAL_FDR).sum() for side in ("up", "down"))
    return f"{up:,} genes up and {down:,} down at FDR {USUAL_FDR}, of {len(table):,}"


def _brief(number: float) -> str:
    return f"{number:.3g}"
