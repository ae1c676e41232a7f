"""The numbers behind the plots of genes and studies, from a run's results or from studies."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cdep._arrays import Floats
from cdep.errors import InputError, listing
from cdep.meta.member import require_studies
from cdep.meta.method import assemble
from cdep.model.results import MetaResult
from cdep.model.run import Results
from cdep.per_study.contrast import ratio
from cdep.study import Study

Source = Results | Iterable[Study]
_LEAST_SHARED_GENES = 10


def checked(source: Source) -> Results | list[Study]:
    if isinstance(source, MetaResult):
        raise InputError(
            "This plot needs the studies' own values, which one method's result lacks. "
            "Pass the list of studies, or what cdep.run or cdep.load_results returned."
        )
    return source if isinstance(source, Results) else require_studies(source)


@dataclass(frozen=True, eq=False)
class Effects:
    """Studies x genes: log2 fold changes, and half the width of their 95% intervals."""

    studies: list[str]
    genes: "pd.Index[str]"
    change: NDArray[Any]
    margin: NDArray[Any]

    @classmethod
    def of(cls, source: Source) -> "Effects":
        from scipy.special import stdtrit

        if isinstance(source := checked(source), Results):
            found = source.main.per_study
        else:
            found = assemble(source, [], None).per_study
        order, genes = np.argsort(found.studies), np.arange(len(found.genes))
        change, error, df = (
            found.at(found.arrays[n], genes)[order] for n in ("effect", "standard_error", "df")
        )
        levels, which = np.unique(df, return_inverse=True)
        margin = stdtrit(levels, 0.975).astype(np.float32)[which] * error
        return cls(sorted(found.studies), found.genes, change, margin)

    def correlations(self) -> Floats:
        """Pearson's, between each two studies' fold changes, over the genes that both measured."""
        has = (~np.isnan(self.change)).astype(np.float32)
        change = np.nan_to_num(self.change - np.nanmean(self.change, axis=1, keepdims=True))
        count = np.where((shared := has @ has.T) < _LEAST_SHARED_GENES, np.nan, shared)
        sums = change @ has.T
        squares = (np.square(change) @ has.T - sums**2 / count).clip(0)
        products = change @ change.T - sums * sums.T / count
        # Rounded, since a matrix product's last digits depend on the number of threads.
        return ratio(products, np.sqrt(squares * squares.T)).clip(-1, 1).astype(float).round(2)


def find_gene(source: Results | Sequence[Study], gene: str) -> tuple[str, str]:
    """The id and the name of a gene that is given by either."""
    if isinstance(source, Results):
        found = source.main.gene_id(gene)
        return found, str(source.main.table.loc[found].get("symbol") or found)
    for study in source:
        symbols = {} if study.symbols is None else study.symbols.dropna().to_dict()
        for id_, symbol in symbols.items():
            if str(gene) in (id_, symbol):
                return str(id_), symbol or str(id_)
    if not any(str(gene) in study.genes for study in source):
        raise InputError(f"{gene!r} is neither an id nor a symbol in these studies.")
    return str(gene), str(gene)


def expression_of(source: Source, genes: list[str]) -> pd.DataFrame:
    """Genes x (study, group, sample) in log2 units: studies by name, and controls first."""
    if isinstance(source := checked(source), Results):
        values = source.expression
        if lacking := [gene for gene in genes if gene not in values.index]:
            raise InputError(
                f"A run keeps the expression of its leading genes only, not of {listing(lacking)}. "
                "Pass the studies instead, from cdep.read_studies."
            )
        values = values.loc[genes]
    else:
        values = pd.concat([study.expression.reindex(genes) for study in source], axis=1)
        samples = [
            (study.name, sample, "case" if is_case else "control")
            for study in source
            for sample, is_case in zip(study.samples, study.is_case, strict=True)
        ]
        values.columns = pd.MultiIndex.from_tuples(samples, names=["study", "sample", "group"])
    values = values.reorder_levels(["study", "group", "sample"], axis=1)
    return values.sort_index(axis=1, ascending=[True, False, True])


def against_controls(values: pd.DataFrame, *, scaled: bool) -> pd.DataFrame:
    """Less the mean of each study's controls; if `scaled`, in their standard deviations."""
    studies = values.columns.get_level_values("study")
    is_control = values.columns.get_level_values("group") == "control"
    controls = values.loc[:, is_control].T.groupby(level="study")
    relative = values.to_numpy() - controls.mean().loc[studies].to_numpy().T
    if scaled:
        spread = controls.std()
        # Controls that all sit on a detection floor have no spread; the typical gene's stands in.
        spread = spread.mask(spread < 1e-9, spread[spread >= 1e-9].median(axis=1), axis=0)
        relative /= spread.loc[studies].to_numpy().T
    return pd.DataFrame(relative, values.index, values.columns)
