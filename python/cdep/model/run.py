"""A whole run: what `cdep.run` returns and a results folder holds."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from cdep._arrays import Arrays
from cdep.errors import listing
from cdep.model.results import MetaResult


@dataclass(frozen=True, eq=False, repr=False)
class Results(Mapping[str, MetaResult]):
    """Each method's result by its name, as in `results["cdep"].table`.

    Attributes:
        studies: A row for every study of the sheet, with its `status` and `flags`.
        samples: A row a sample, with its `group` and `flags`.
        tables: Further tables by name, such as "enrichment" or "leave_one_out_cdep".
        record: What run.json holds: options, versions, input hashes and decisions.
        arrays: The numbers behind `effects` and `expression`.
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

    def effects(self, gene: str) -> pd.DataFrame:
        """A gene's `log2_fold_change`, `standard_error` and `df` in each study that measured it."""
        place = self.main.genes.get_loc(self.main.gene_id(gene))
        names = {"log2_fold_change": "fold_change", "standard_error": "standard_error", "df": "df"}
        columns = {column: self.arrays[name][:, place] for column, name in names.items()}
        table = pd.DataFrame(columns, pd.Index(self.main.studies, name="study"), dtype=float)
        return table.dropna(subset="log2_fold_change").sort_index()

    @property
    def expression(self) -> pd.DataFrame:
        """The leading genes x (study, sample, group), in log2 units.

        For pictures: each value is kept to a twentieth of its gene's standard deviation.
        """
        used = self.samples[self.samples["group"].isin(["case", "control"])]
        columns = pd.MultiIndex.from_frame(used[["study", "sample", "group"]])
        genes = self.main.genes[self.arrays["leading_genes"]]
        return pd.DataFrame(self.arrays["leading_expression"], genes, columns, dtype=float)

    @property
    def attention(self) -> list[str]:
        """A sentence for each study that failed, was left out or is flagged."""
        noted = self.studies[self.studies["note"] != ""]
        return list(noted["note"])

    def describe(self) -> list[str]:
        """The answer in a few lines."""
        used = (self.studies["status"] == "ok").sum()
        lines = [f"{used} of {len(self.studies)} studies analysed."]
        for result in self.methods.values():
            heading, *rest = result.describe()
            lines += [heading, *(f"  {line}" for line in rest)]
        return lines + self.attention

    def __repr__(self) -> str:
        return "\n".join(self.describe())
