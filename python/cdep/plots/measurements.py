"""The numbers behind the plots, from a run's results, one method's, or studies."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cdep._arrays import Flags, Floats, Ints
from cdep.errors import InputError, listing
from cdep.meta.member import require_studies
from cdep.meta.methods.random_effects import random_effects
from cdep.model.design import DESIGNS, LEFT_OUT
from cdep.model.results import MetaResult
from cdep.model.run import Results
from cdep.per_study.contrast import ratio
from cdep.plots.comparison import Comparison
from cdep.study import Study

Source = Results | Iterable[Study]
_LEVELS = ["study", "group", "sample"]
_CASES = [design.labels[0] for design in DESIGNS.values()]


def checked(source: Source) -> Results | list[Study]:
    if isinstance(source, MetaResult):
        raise InputError(
            "This plot needs the studies' own values, which one method's result lacks. "
            "Pass the list of studies, or what cdep.run or cdep.load_results returned."
        )
    if isinstance(source, Results):
        return source
    if not (studies := require_studies(source)):
        raise InputError("The list of studies is empty.")
    return studies


def pooled_result(source: Source | MetaResult) -> MetaResult:
    """Every method's table has the pooled effects; this is the one with the most genes."""
    if isinstance(source, Results):
        return max(source.values(), key=lambda result: len(result.table))
    return source if isinstance(source, MetaResult) else random_effects(source)


def comparison_of(source: Results | Sequence[Study]) -> Comparison:
    if isinstance(source, Results):
        return Comparison.of(source)
    return Comparison.plain(source[0].design.effect)


def is_case(groups: Iterable[str]) -> Flags:
    """A case, or what another design has in its place."""
    return np.isin(np.array(list(groups), str), _CASES)


def evenly(count: int, most: int) -> Ints:
    """All of `count` places, or `most` that are evenly spaced."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def find_gene(source: Results | Sequence[Study], gene: str) -> tuple[str, str]:
    """The id and the name of a gene that is given by either."""
    if isinstance(source, Results):
        result = pooled_result(source)
        found = result.gene_id(gene)
        return found, str(result.table.loc[found].get("symbol") or found)
    for study in source:
        symbols = {} if study.symbols is None else study.symbols.dropna().to_dict()
        for id_, symbol in symbols.items():
            if str(gene) in (id_, symbol):
                return str(id_), symbol or str(id_)
    if not any(str(gene) in study.genes for study in source):
        raise InputError(f"{gene!r} is neither an id nor a symbol in these studies.")
    return str(gene), str(gene)


@dataclass(frozen=True, eq=False)
class Expression:
    """Genes x samples in log2 units. `columns` are (study, group, sample), with controls first."""

    values: Floats
    columns: pd.MultiIndex

    @classmethod
    def of(cls, source: Results | Sequence[Study], genes: Sequence[str]) -> "Expression":
        table = _kept(source, genes) if isinstance(source, Results) else _exact(source, genes)
        columns = table.columns.to_frame(index=False)[_LEVELS]
        columns = columns[columns["group"] != LEFT_OUT]
        ordered = columns.assign(case=is_case(columns["group"]))
        order = ordered.sort_values(["study", "case", "sample"]).index
        return cls(table.to_numpy(float)[:, order], pd.MultiIndex.from_frame(columns.loc[order]))

    @cached_property
    def studies(self) -> list[str]:
        return self.columns.unique("study").tolist()

    @cached_property
    def study(self) -> Ints:
        """Each sample's place in `studies`."""
        return pd.factorize(self.columns.get_level_values("study"))[0]

    @cached_property
    def is_case(self) -> Flags:
        return is_case(self.columns.get_level_values("group"))

    def means(self, values: Floats) -> Floats:
        """Of an array like `values`, as genes x studies x (controls, cases)."""
        cell, known = 2 * self.study + self.is_case, ~np.isnan(values)
        starts = np.flatnonzero(np.diff(cell, prepend=-1))
        sums = np.add.reduceat(np.where(known, values, 0), starts, axis=1)
        means = np.full((len(values), 2 * len(self.studies)), np.nan)
        means[:, cell[starts]] = ratio(sums, np.add.reduceat(known, starts, axis=1, dtype=float))
        return means.reshape(len(values), len(self.studies), 2)

    def less_controls(self) -> Floats:
        """Less the mean of the study's controls. Ratios are that already."""
        return self.values - self._or_zero(self.means(self.values)[..., 0])[:, self.study]

    def against_controls(self) -> Floats:
        """In standard deviations of the study's controls, or of its ratios."""
        table = pd.DataFrame(self.values.T)
        own = ~self.is_case | ~self._has_controls[self.study]
        spread = table[own].groupby(self.study[own]).std().T
        # Controls that all sit on a detection floor have no spread; the typical gene's stands in.
        spread = spread.mask(spread < 1e-9, spread[spread >= 1e-9].median(), axis=1)
        return np.asarray(self.less_controls() / spread.to_numpy()[:, self.study])

    def standardised(self) -> Floats:
        """z-scores within each study, in which its two groups weigh the same."""
        middle = self._or_zero(self.means(self.values).mean(axis=-1))
        centred = self.values - middle[:, self.study]
        squares = self.means(centred**2)
        variance = np.where(self._has_controls, squares.mean(axis=-1), squares[..., 1])
        return np.asarray(centred / np.sqrt(variance).clip(1e-9)[:, self.study])

    def _or_zero(self, centres: Floats) -> Floats:
        return np.where(self._has_controls, centres, 0)

    @cached_property
    def _has_controls(self) -> Flags:
        return np.bincount(self.study, ~self.is_case) > 0


def _kept(results: Results, genes: Sequence[str]) -> pd.DataFrame:
    if results.samples.empty:
        raise InputError("This run is of result tables, which have no samples to draw.")
    table = results.expression
    rows: NDArray[Any] = table.index.get_indexer(pd.Index(genes))
    if (rows < 0).any():
        raise InputError(
            "A run keeps the expression of its called and leading genes only, as size allows, "
            f"and not of {listing(np.array(genes, object)[rows < 0])}. "
            "Pass the studies instead, from cdep.read_studies."
        )
    return table.iloc[rows]


def _exact(studies: Sequence[Study], genes: Sequence[str]) -> pd.DataFrame:
    table = pd.concat([study.expression.reindex(list(genes)) for study in studies], axis=1)
    samples = [
        (study.name, group, sample)
        for study in studies
        for group, sample in zip(study.design.groups, study.samples, strict=True)
    ]
    return table.set_axis(pd.MultiIndex.from_tuples(samples, names=_LEVELS), axis=1)
