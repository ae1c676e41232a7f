"""A panel in the making. Each study's ids are numbered as they arrive, and then let go."""

import numpy as np
import pandas as pd

from cdep._arrays import Ints
from cdep._core import text
from cdep.meta.panel import Panel
from cdep.model.evidence import Evidence, GeneNames

_UNNAMED = np.iinfo(np.uint64).max


class Lineup:
    """Thousands of copies of the genes' names would outweigh all the numbers."""

    def __init__(self) -> None:
        self._ids: pd.Index[str] = pd.Index([], dtype=object)
        self._symbols, self._named_by = np.zeros(0, object), np.zeros(0, np.uint64)
        self._former: set[tuple[str, str]] = set()
        self._lists: dict[bytes, Ints] = {}
        self._studies: list[tuple[Evidence, Ints]] = []
        self._last: tuple[GeneNames, Ints] | None = None

    def add(self, study: Evidence, names: GeneNames) -> None:
        again = self._last is not None and self._last[0] is names
        codes = self._last[1] if self._last and again else self._numbered(names.ids)
        self._last = names, codes
        self._studies.append((study, codes))
        if names.symbols is not None:
            # The study with the least key names a gene, whatever the order that they come in.
            rows = np.flatnonzero(self._named_by[codes] > np.uint64(study.key))
            offered = names.symbols.iloc[rows].to_numpy(object, na_value="")
            named = codes[rows[offered != ""]]
            self._symbols[named], self._named_by[named] = offered[offered != ""], study.key
        if names.former is not None and not again:
            former = names.former.dropna()
            self._former.update(zip(former.tolist(), former.index.tolist(), strict=True))

    def panel(self) -> Panel:
        order = text.order(self._ids.tolist())[0].astype(np.intp)
        renumbered = np.argsort(order).astype(np.int32)
        places = {id(codes): renumbered[codes] for codes in self._lists.values()}
        ordered = sorted(self._studies, key=lambda each: (each[0].key, each[0].name))
        return Panel(
            tuple(study for study, _ in ordered),
            pd.Index(self._ids[order], dtype=str, name="gene"),
            tuple(places[id(codes)] for _, codes in ordered),
            self._symbols[order] if (self._named_by < _UNNAMED).any() else None,
            dict(sorted(self._former, reverse=True)),
        )

    def _numbered(self, genes: "pd.Index[str]") -> Ints:
        """Studies with the same genes get the same array."""
        ids = pd.Index(genes.to_numpy(object), dtype=object)
        codes = self._ids.get_indexer(ids)
        if count := int((new := codes < 0).sum()):
            codes[new] = len(self._ids) + np.arange(count)
            self._ids = pd.Index(np.concatenate([self._ids, ids[new]]), dtype=object)
            self._symbols = np.append(self._symbols, np.full(count, "", object))
            self._named_by = np.append(self._named_by, np.full(count, _UNNAMED, np.uint64))
        content = codes.astype(np.int32).tobytes()
        return self._lists.setdefault(content, np.frombuffer(content, np.int32))
