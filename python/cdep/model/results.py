"""What the methods return."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cdep._arrays import SIDES, Arrays, Flags, Floats, Ints
from cdep._core import text
from cdep.errors import InputError, require_share
from cdep.model.calls import USUAL_FDR, Cutoffs, directions
from cdep.model.effects import StudyEffects

_SHOWN_GENES = 8


@dataclass(frozen=True, eq=False, repr=False)
class StudyResult:
    """One test of one study. `table` has a row a gene, in the order of the study's genes.

    For the rank product, `pairs` says which pairs of samples were compared: "all" or "sparse".
    """

    method: str
    study: str
    table: pd.DataFrame
    pairs: str | None = None

    def significant(self, fdr: float = USUAL_FDR) -> pd.DataFrame:
        """The genes at or below `fdr` in either direction, most significant first."""
        require_share("fdr", fdr)
        called = self.table[np.fmin(self.table["fdr_up"], self.table["fdr_down"]) <= fdr]
        return called.iloc[np.argsort(np.fmin(called["p_up"], called["p_down"]), kind="stable")]

    def __repr__(self) -> str:
        up, down = ((self.table[f"fdr_{side}"] <= USUAL_FDR).sum() for side in SIDES)
        return f"{self.method} of {self.study!r}: {_calls(up, down, Cutoffs(), len(self.table))}"


@dataclass(frozen=True, eq=False, repr=False)
class MetaResult:
    """One method across studies.

    Attributes:
        method: Its name, which is also that of its file in a results folder.
        hypothesis: What a significant gene means, in a sentence.
        table: A row a gene, most significant first. An untested gene has an FDR of 1.
        per_study: Every gene's effect in every study; see `effects`.
        options: The settings that were used.
        summary: The method's own figures.
        notes: What a reader should know, such as samples that were counted once.
        arrays: The method's own arrays. Along a gene axis they follow `genes`.
        cutoffs: What counts as a call, unless `significant` is told otherwise.
        former_symbols: Symbols that current ones have replaced, and their genes' ids.
    """

    method: str
    hypothesis: str
    table: pd.DataFrame
    per_study: StudyEffects
    options: Mapping[str, Any]
    summary: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    arrays: Arrays = field(default_factory=dict)
    cutoffs: Cutoffs = field(default_factory=Cutoffs)
    former_symbols: Mapping[str, str] = field(default_factory=dict)

    @property
    def studies(self) -> tuple[str, ...]:
        """Their names, in the order that `arrays` has them."""
        return self.per_study.studies

    @property
    def effect(self) -> str:
        """The column of the pooled effect: "log2_fold_change", or another design's."""
        return self.per_study.measures

    @cached_property
    def genes(self) -> "pd.Index[str]":
        """The table's genes, sorted by id."""
        return self.table.index.take(self._by_id)

    @property
    def tested(self) -> Flags:
        """For each row of the table, whether the method could have called the gene."""
        return self._by_row("tested")

    @property
    def joint_fdr(self) -> Floats:
        """Up and down x the table's rows: FDRs over both directions. `fdr` is the smaller."""
        return self._by_row("joint_fdr")

    @property
    def pooled_z(self) -> Floats | None:
        """For each row, the pooled test's normal score. An earlier version's folder has none."""
        return self._by_row("pooled_z") if "pooled_z" in self.arrays else None

    def significant(
        self, fdr: float | None = None, *, min_fold_change: float | None = None
    ) -> pd.DataFrame:
        """The called genes. One that is significant in both directions has "both"."""
        given = {"fdr": fdr, "min_fold_change": min_fold_change}
        cutoffs = replace(self.cutoffs, **{k: v for k, v in given.items() if v is not None})
        cutoffs.require_fitting(self.effect)
        effect, joint = self.table[self.effect].to_numpy(), self.joint_fdr
        called = cutoffs.passed(joint, effect)
        direction, note = directions(joint[:, called], effect[called], cutoffs.fdr)
        noted = {"note": note} if "note" in self.table else {}
        return self.table[called].assign(direction=direction, **noted)

    def gene_id(self, gene: str) -> str:
        """The id of a gene that is given by its id, its symbol or a former symbol."""
        gene = str(gene)
        if gene in self.table.index:
            return gene
        if "symbol" in self.table and (named := self.table["symbol"] == gene).any():
            return str(self.table.index[named][0])
        if self.former_symbols.get(gene) in self.table.index:
            return self.former_symbols[gene]
        raise InputError(f"{gene!r} is neither an id nor a symbol in this result.")

    def effects(self, gene: str | None = None) -> pd.DataFrame:
        """Every gene's effect, `standard_error`, `df` and two-sided `p` in each study that has it.

        With `gene`, a row a study for that one gene.
        """
        if gene is not None:
            place = self.per_study.genes.get_indexer(pd.Index([self.gene_id(gene)]))
            return self.per_study.table(place).drop(columns="gene").set_index("study")
        table = self.per_study.table()
        if "symbol" in self.table:
            table.insert(1, "symbol", table["gene"].map(self.table["symbol"]))
        return table

    def describe(self) -> list[str]:
        """The answer in a few lines: the calls, the hypothesis, the leading genes and the notes."""
        called, tops = self.significant(), []
        counts = [called["direction"].isin([side, "both"]).sum() for side in SIDES]
        for side in SIDES:
            if names := labels(called[called["direction"] == side].head(_SHOWN_GENES)).tolist():
                tops.append(f"Top {side}: {', '.join(names)}")
        published = " (as published)" if self.options.get("as_published") else ""
        calls = _calls(counts[0], counts[1], self.cutoffs, len(self.table))
        heading = f"{self.method}{published}, {len(self.studies)} studies: {calls}"
        return [heading, self.hypothesis, *tops, *self.notes]

    def __repr__(self) -> str:
        return "\n".join([*self.describe(), self._top().to_string(float_format=_brief)])

    def _repr_html_(self) -> str:
        from html import escape

        lines = "".join(f"<p>{escape(line)}</p>" for line in self.describe())
        return lines + self._top().to_html(float_format=_brief)

    def _top(self) -> pd.DataFrame:
        shown = ["symbol", "direction", "fdr", self.effect, "studies_measured"]
        return self.table.head(10).filter(shown)

    @cached_property
    def _by_id(self) -> Ints:
        return text.order(self.table.index.tolist())[0].astype(np.intp)

    def _by_row(self, name: str) -> NDArray[Any]:
        return self.arrays[name].take(self._in_genes, axis=-1)

    @cached_property
    def _in_genes(self) -> Ints:
        """Each row's place in `genes`."""
        return np.argsort(self._by_id)


def labels(table: pd.DataFrame) -> NDArray[np.object_]:
    """Each gene's symbol, or its id where it has none."""
    ids = table.index.to_numpy(object)
    symbols = table["symbol"].to_numpy(object, na_value="") if "symbol" in table else ids
    return np.where(symbols == "", ids, symbols)


def _calls(up: int, down: int, cutoffs: Cutoffs, genes: int) -> str:
    return f"{up:,} genes up and {down:,} down at {cutoffs}, of {genes:,}"


def _brief(number: float) -> str:
    return f"{number:.3g}"
