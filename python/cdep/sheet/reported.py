"""A study whose samples are not to be had: a table from limma, DESeq2, edgeR or GEO2R."""

import copy
import hashlib
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd

from cdep.errors import InputError, naming
from cdep.genes.ids import SYMBOL, describe_ids
from cdep.genes.translation import Renaming, Translation
from cdep.model.decision import Decision
from cdep.model.design import Reported
from cdep.model.evidence import GeneNames, Namespace, Outline, Roster
from cdep.sheet.result_tables import Table, read_columns


class ResultTable:
    """A row a gene: its `change`, the `error` of that, and `p` for up and for down."""

    namespace: Namespace

    def __init__(self, source: Table, name: str) -> None:
        self.name = name
        self.decisions: tuple[Decision, ...] = ()
        with naming(f"Table {name!r}"):
            self._columns = read_columns(source)
            self.design = Reported.of(self._columns.effect)
            self._name_by(next(iter(self._columns.ids)))

    @property
    def genes(self) -> "pd.Index[str]":
        return self.names.ids

    @property
    def roster(self) -> Roster:
        """The table's hash stands in for its samples', so that a copy of it is found."""
        return Roster((), self.design, (self.key,))

    @property
    def outline(self) -> Outline:
        return Outline(self.namespace, self.roster)

    def translated(self, translation: Translation) -> Self:
        table = copy.copy(self)
        if translation.gene_info is None and translation.kind in self.namespace.other_kinds:
            table._name_by(str(translation.kind))
            return table
        renaming = translation.of(self.names, self.namespace)
        if renaming.gene_of is not None:
            table._collapse(pd.Series(self._ids).map(renaming.gene_of).fillna("").to_numpy(object))
        table._take_names(renaming)
        return table

    def _take_names(self, renaming: Renaming) -> None:
        self.names, self.decisions = renaming.names, (*self.decisions, *renaming.decisions)
        if renaming.kind is not None:
            self.namespace = replace(self.namespace, kind=renaming.kind, species=renaming.species)

    def _name_by(self, kind: str) -> None:
        offered = self._columns.ids
        self._collapse(np.array(offered[kind], object))
        symbols = None
        if SYMBOL in offered and kind != SYMBOL:
            named = pd.Series(offered[SYMBOL], offered[kind], dtype=object)
            named = named[named != ""]
            symbols = named[~named.index.duplicated()].reindex(self.genes)
        self.names = GeneNames(self.genes, symbols)
        spelt = [] if symbols is None else symbols.dropna().tolist()
        space = describe_ids(self.genes.tolist(), kind=kind, symbols=spelt)
        self.namespace = replace(space, other_kinds=tuple(k for k in offered if k != kind))

    def _collapse(self, ids: np.ndarray) -> None:
        table = self._columns
        usable = ~np.isnan(table.p + table.change).any(axis=0) & (ids != "")
        if not usable.any():
            raise InputError("no row has a gene, a fold change and a p-value.")
        self._ids = np.where(usable, ids, "")
        columns = {
            "change": table.change,
            "error": table.error,
            "up": table.p[0],
            "down": table.p[1],
        }
        rows = pd.DataFrame(columns)[usable].groupby(ids[usable])
        least, probes = rows[["up", "down"]].min().to_numpy().T, rows.size().to_numpy()
        # The least of a gene's k probes had k chances to be small (Sidak's correction).
        with np.errstate(divide="ignore"):
            self.p = np.where(probes == 1, least, -np.expm1(probes * np.log1p(-least)))
        middle = rows[["change", "error"]].median()
        self.change, self.error = middle["change"].to_numpy(), middle["error"].to_numpy()
        self.names = GeneNames(middle.index.astype(str).rename("gene"))
        content = self.p.tobytes() + self.change.tobytes()
        self.key = int.from_bytes(hashlib.blake2b(content, digest_size=8).digest())
