"""A whole run: what `cdep.run` returns and a results folder holds."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from cdep._arrays import SIDES, Arrays
from cdep.errors import InputError, listing
from cdep.model.design import LEFT_OUT
from cdep.model.results import MetaResult

_MOST_NOTES = 12


@dataclass(frozen=True, eq=False, repr=False)
class Results(Mapping[str, MetaResult]):
    """Each method's result by its name, as in `results["cdep"].table`.

    Attributes:
        studies: A row for every study of the sheet, with its `status` and `flags`.
        samples: A row a sample, with its `group` and `flags`.
        tables: Further tables by name, such as "enrichment" or "leave_one_out_cdep".
        record: What run.json holds: options, versions, input hashes and decisions.
        arrays: The numbers behind `expression` and the report.
    """

    methods: Mapping[str, MetaResult]
    studies: pd.DataFrame
    samples: pd.DataFrame
    tables: Mapping[str, pd.DataFrame]
    record: Mapping[str, Any]
    arrays: Arrays

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __getitem__(self, method: str) -> MetaResult:
        if method not in self.methods:
            raise KeyError(f"{method!r} was not run; these were: {listing(self.methods)}")
        return self.methods[method]

    def __iter__(self) -> Iterator[str]:
        return iter(self.methods)

    def __len__(self) -> int:
        return len(self.methods)

    @property
    def main(self) -> MetaResult:
        """The first method's result."""
        return next(iter(self.methods.values()))

    @property
    def enrichment_ranked(self) -> pd.DataFrame:
        """Each gene set's test on the pooled ranking, as in enrichment_ranked.tsv."""
        if "enrichment_ranked" not in self.tables:
            raise InputError("This run tested no gene sets by rank. Give it `gene_sets`.")
        return self.tables["enrichment_ranked"]

    def effects(self, gene: str | None = None) -> pd.DataFrame:
        """Every gene's effect, `standard_error`, `df` and two-sided `p` in each study that has it.

        With `gene`, a row a study for that one gene.
        """
        return self.main.effects(gene)

    @property
    def expression(self) -> pd.DataFrame:
        """The leading genes x (study, sample, group), in log2 units.

        For pictures: each value is kept to a twentieth of its gene's standard deviation.
        """
        used = self.samples[self.samples["group"] != LEFT_OUT]
        columns = pd.MultiIndex.from_frame(used[["study", "sample", "group"]])
        genes = self.main.per_study.genes[self.arrays["leading_genes"]]
        return pd.DataFrame(self.arrays["leading_expression"], genes, columns, dtype=float)

    @property
    def attention(self) -> list[str]:
        """What was ignored, and each study that failed or is flagged; many are only counted."""
        noted = self.studies[self.studies["note"] != ""]
        if len(noted) <= _MOST_NOTES:
            return [*self.record.get("notes", ()), *noted["note"]]
        kinds: dict[str, list[str]] = {}
        for name, status, flags in noted[["study", "status", "flags"]].itertuples(index=False):
            flagged = [f"flagged {flag}" for flag in flags.split(", ") if flag] or ["with a note"]
            for kind in flagged if status in ("ok", "validation") else [status]:
                kinds.setdefault(kind, []).append(name)
        counted = [f"{len(names):,} {kind}: {listing(names, 4)}." for kind, names in kinds.items()]
        heading = f"{len(noted):,} studies need a look; `note` in studies.tsv says why."
        return [*self.record.get("notes", ()), heading, *counted]

    def describe(self) -> list[str]:
        """The answer in a few lines."""
        used = (self.studies["status"] == "ok").sum()
        aside = (self.studies["status"] == "validation").sum()
        kept = f", and {aside} kept for validation" * bool(aside)
        lines = [f"{used} of {len(self.studies)} studies analysed{kept}."]
        for result in self.methods.values():
            heading, *rest = result.describe()
            lines += [heading, *(f"  {line}" for line in rest)]
        return [*lines, *self._pathways(), *self._checks(), *self.attention]

    def _checks(self) -> Iterator[str]:
        for name, judge in (("replication", "A left-out study"), ("validation", "Validation")):
            table = self.tables.get(name)
            for method, rows in () if table is None else table.groupby("method", sort=False):
                if calls := rows["calls"].sum():
                    confirmed, opposed = (rows[n].sum() / calls for n in ("confirmed", "opposed"))
                    yield (
                        f"{judge} confirms {confirmed:.0%} of the calls of {method}, and opposes "
                        f"{opposed:.0%} (chance gives 5% of each)."
                    )
        if (table := self.tables.get("moderator")) is not None:
            called = (table["fdr"] <= self.main.cutoffs.fdr).sum()
            column = self.record["options"]["moderator"]
            yield f"The effects of {called:,} genes depend on {column!r}; see moderator.tsv."

    def _pathways(self) -> list[str]:
        if (table := self.tables.get("enrichment_ranked")) is None:
            return []
        fdr = self.main.cutoffs.fdr
        called = table[table["fdr"] <= fdr].groupby("direction")["gene_set"].agg(list)
        up, down = (len(called.get(side, ())) for side in SIDES)
        return [
            f"Gene sets by rank: {up:,} up and {down:,} down at FDR {fdr:g}, of {len(table):,}",
            *(f"  Top {side}: {', '.join(called[side][:3])}" for side in SIDES if side in called),
        ]

    def __repr__(self) -> str:
        return "\n".join(self.describe())
