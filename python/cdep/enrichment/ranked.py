"""Gene sets laid along a ranking, and what both tests of them return."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cdep._arrays import SIDES, Flags, Floats, Ints
from cdep._core import enrichment as kernels
from cdep._core import text
from cdep.enrichment.gene_sets import AnyGeneSets, load_gene_sets
from cdep.enrichment.members import Members, Names, find_members
from cdep.errors import InputError, listing, require_share
from cdep.fdr import false_discovery
from cdep.model.calls import USUAL_FDR


@dataclass(frozen=True, eq=False)
class Ranked:
    """`values` descend, and `order` says where each stood as given. Members' rows are ranks."""

    values: Floats
    names: Names
    order: Ints
    members: Members

    @classmethod
    def of(
        cls, values: "pd.Series[float]", names: Names, sets: AnyGeneSets, sizes: tuple[int, int]
    ) -> "Ranked":
        """Genes with no value are left out."""
        numbers: Floats = np.asarray(values, np.float64)
        # Ties go by a hash of the id. By the id itself, a gene family would stand together.
        order = np.lexsort((text.hashes(values.index.tolist()), -numbers))
        order = order[~np.isnan(numbers[order])]
        if len(order) < 2:
            raise InputError(f"A ranking needs two genes with values, and this has {len(order)}.")
        members = find_members(load_gene_sets(sets), values.index[order], names[order], *sizes)
        return cls(numbers[order], names[order], order, members)

    @cached_property
    def scores(self) -> tuple[Floats, list[list[int]]]:
        """Each set's enrichment score, and the lengths of its leading edges up and down."""
        rows, sizes = self.members.rows.astype(np.uint32), self.members.sizes.tolist()
        return kernels.scores(self.values, rows, sizes)

    def result(
        self, is_up: Flags, own: Mapping[str, Floats], p: Floats, strength: Floats, null: str
    ) -> "RankedEnrichment":
        """`own` has the test's own columns. `strength`, greatest first, settles equal p."""
        table = self.members.described.assign(
            direction=np.where(is_up, *SIDES),
            size=self.members.sizes,
            **own,
            p=p,
            fdr=false_discovery(p[None])[0],
            leading_edge=self._leading_edges(is_up),
        )
        table = table.iloc[np.lexsort((-strength, p))].reset_index(drop=True)
        summary = {**self.members.summary, "genes_ranked": len(self.values), "null": null}
        return RankedEnrichment(table, summary, self)

    def _leading_edges(self, is_up: Flags) -> list[str]:
        """From each set's end of the ranking, inward."""
        genes, members = self.names[self.members.rows].tolist(), self.members
        spans = zip(members.starts, members.sizes.cumsum(), self.scores[1], is_up, strict=True)
        return [
            ", ".join(genes[start : start + top] if up else genes[end - bottom : end][::-1])
            for start, end, (top, bottom), up in spans
        ]


@dataclass(frozen=True, eq=False, repr=False)
class RankedEnrichment:
    """`table` has a row a set, most significant first.

    `summary` says how many sets were tested and how their genes were matched, and has `null`.
    """

    table: pd.DataFrame
    summary: Mapping[str, Any]
    _ranked: Ranked

    @property
    def null(self) -> str:
        """What p assumes, in words."""
        return str(self.summary["null"])

    def significant(self, fdr: float = USUAL_FDR) -> pd.DataFrame:
        require_share("fdr", fdr)
        return self.table[self.table["fdr"] <= fdr]

    def running_score(self, gene_set: str) -> pd.DataFrame:
        """A set's enrichment plot: a row for each gene of the ranking, from `rank` 1.

        The columns are the `gene`, its `value`, whether it is a `hit` (one of the set) and in the
        `leading_edge`, and the running `score` once it is counted.
        """
        values, members = self._ranked.values, self._ranked.members
        names = pd.Index(members.described["gene_set"])
        if gene_set not in names:
            raise InputError(f"{gene_set!r} is not among the sets tested: {listing(names, 3)}.")
        at = names.get_loc(gene_set)
        hits = members.rows[members.starts[at] :][: members.sizes[at]]
        before, after = np.transpose(kernels.steps(values, hits.tolist()))
        # The score falls in a straight line from one hit to the gene before the next.
        corners = {-1: 0.0, len(values) - 1: 0.0} | dict(zip(hits - 1, before, strict=True))
        corners |= zip(hits, after, strict=True)
        places = np.arange(len(values))
        top, bottom = self._ranked.scores[1][at]
        (side,) = self.table["direction"][self.table["gene_set"] == gene_set]
        columns = {
            "gene": self._ranked.names,
            "value": values,
            "hit": np.isin(places, hits),
            "leading_edge": np.isin(places, hits[:top] if side == "up" else hits[::-1][:bottom]),
            "score": np.interp(places, *np.transpose(sorted(corners.items()))),
        }
        return pd.DataFrame(columns, pd.Index(places + 1, name="rank"))

    def __repr__(self) -> str:
        up, down = ((self.significant()["direction"] == side).sum() for side in SIDES)
        top = self.table.head(10).filter(["direction", "gene_set", "size", "nes", "t", "fdr"])
        return (
            f"{up:,} gene sets up and {down:,} down at FDR {USUAL_FDR}, of {len(self.table):,}\n"
            f"{self.null}\n{top.to_string(index=False, max_colwidth=60)}"
        )
