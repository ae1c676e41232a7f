"""One comparison, checked and ready for the kernels."""

import copy
import hashlib
from collections.abc import Collection, Hashable, Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any, Self, TypedDict, Unpack

import numpy as np
import pandas as pd

from cdep._arrays import Flags, Floats, Ints
from cdep.errors import InputError, listing, naming
from cdep.formats import h5ad
from cdep.formats.columns import samples_among
from cdep.formats.frames import row_ids, with_columns
from cdep.genes.ids import describe_ids
from cdep.genes.rows import RowIds, assign_rows, ids_of
from cdep.genes.translation import Translation
from cdep.model.decision import Decision
from cdep.model.design import CASE, CONTROL, Design, Ratios
from cdep.model.evidence import Excerpt, GeneNames, Namespace, Outline, Roster
from cdep.prepare import Probes, holds_counts, prepare
from cdep.prepare.arguments import as_mapping, columns_of, from_obs, of_measured, symbols_of
from cdep.prepare.cells import is_anndata, refuse_cells, summed_cells, without_thin_sums
from cdep.prepare.cohort import BySample, Cohort, Comparison, means_of, sums_of
from cdep.prepare.collapse import collapse_rows
from cdep.prepare.deposited import checked_numbers, fingerprints, require_columns
from cdep.prepare.excerpt import excerpt_of
from cdep.prepare.replicates import Measured, with_replicates_merged

_ORDERING_GENES = 64
_RATIOS = Decision("normalize", "none", "it would take away what all the ratios show")
_OF_SAMPLES = ("block", "covariates", "subject")


class Options(TypedDict, total=False):
    """See `Study`."""

    block: "BySample | str | None"
    covariates: pd.DataFrame | list[str] | None
    subject: "BySample | str | None"
    distinct: bool
    scale: str | None
    normalize: str | None
    collapse: str
    gene_of: "pd.Series[str] | None"
    symbols: "pd.Series[str] | None"
    species: str | None
    id_kind: str | None
    from_array: bool
    stated: str
    decisions: Iterable[Decision]


class Study:
    """Cases against controls in one expression matrix. `Study.of_*` make the other designs.

    Args:
        frame: Genes (or probes) x samples, or an AnnData. Gaps are NaN. The ids are the index, or
            a column where that only numbers the rows.
        case, control: The samples of each group.
        name: Defaults to a name made from the content.
        block: Each sample's patient (in a paired design) or batch.
        covariates: A row a sample, of numbers or categories to adjust for.
        subject: Each sample's or cell's donor. A donor's samples in one group become one.
            With an AnnData, these three may be names of columns in `obs`.
        distinct: Look neither for technical replicates, which are otherwise merged unless
            `subject` is given, nor for reprocessed copies of the samples in other studies.
        scale: "log" (base 2), "log10", "ln", "linear" or "counts". Detected by default.
        normalize: "none" or "quantile". Decided from the data by default.
        collapse: How the rows of one gene become one: "median", "mean", or "spread" for the
            row that varies most. Counts are summed.
        gene_of: Row id to gene, where rows are probes. Rows that it lacks are dropped.
        symbols: Gene to symbol, for the tables.
        species: The organism, where it is known.
        id_kind: What the genes' ids are, where their spelling would mislead.
        from_array: The values are known to be from arrays, so whole numbers are not counts.
        stated: What the data's source says of its values, such as GEO's `data_processing`.
        decisions: Choices already made while reading the data.

    Attributes:
        genes: Sorted and unique.
        samples: Cases first, and otherwise in an order that their values decide, so that
            neither the names nor the order of the columns can change a result.
        values: Samples x genes, log2, read-only.
        design: Each sample's outcome, block and covariates.
        probes: The values before the collapse, where some gene has several rows.
        fingerprints: For each sample, a hash of its values as deposited.
        key: Seeds this study's random streams.
        decisions: Every choice that was made automatically, with its reason.
    """

    def __init__(
        self,
        frame: pd.DataFrame | Any,
        case: Iterable[Hashable],
        control: Iterable[Hashable],
        name: str | None = None,
        **options: Unpack[Options],
    ) -> None:
        with naming(_place(name)):
            self._build(frame, Comparison.of_groups(case, control), name, options)

    @classmethod
    def of_ratios(
        cls, frame: pd.DataFrame | Any, name: str | None = None, **options: Unpack[Options]
    ) -> Self:
        """Two-colour arrays that each hold case over control. Negate any dye swaps first."""
        with naming(_place(name)):
            columns = columns_of(frame)
            if isinstance(frame, pd.DataFrame):
                columns = samples_among(frame)
            return cls.of(frame, Comparison.of_ratios(columns), name, **options)

    @classmethod
    def of_trait(
        cls,
        frame: pd.DataFrame | Any,
        trait: "BySample | str",
        name: str | None = None,
        **options: Unpack[Options],
    ) -> Self:
        """Genes that follow a number. Up means higher where the trait is higher."""
        with naming(_place(name)):
            comparison = Comparison.of_trait(of_measured(frame, trait, "trait"))
            return cls.of(frame, comparison, name, **options)

    @classmethod
    def of_survival(
        cls,
        frame: pd.DataFrame | Any,
        time: "BySample | str",
        event: "BySample | str",
        name: str | None = None,
        **options: Unpack[Options],
    ) -> Self:
        """Genes that foretell an event, which is 1 where it happened. Up means a higher hazard."""
        with naming(_place(name)):
            outcomes = of_measured(frame, time, "time"), of_measured(frame, event, "event")
            return cls.of(frame, Comparison.of_survival(*outcomes), name, **options)

    @classmethod
    def of(
        cls, frame: Any, comparison: Comparison, name: str | None, **options: Unpack[Options]
    ) -> Self:
        """A study of any design."""
        study = cls.__new__(cls)
        study._build(frame, comparison, name, options)
        return study

    @property
    def is_case(self) -> Flags:
        return self.design.is_case

    @property
    def blocks(self) -> Ints:
        return self.design.blocks

    @property
    def case(self) -> list[str]:
        return [
            s for s, group in zip(self.samples, self.design.groups, strict=True) if group == CASE
        ]

    @property
    def control(self) -> list[str]:
        groups = zip(self.samples, self.design.groups, strict=True)
        return [sample for sample, group in groups if group == CONTROL]

    @property
    def genes(self) -> "pd.Index[str]":
        return self.names.ids

    @property
    def symbols(self) -> "pd.Series[str] | None":
        return self.names.symbols

    @property
    def expression(self) -> pd.DataFrame:
        """Genes x samples, as the analysis sees them."""
        return pd.DataFrame(self.values.T, index=self.genes, columns=list(self.samples))

    @cached_property
    def namespace(self) -> Namespace:
        """The kind of id that names the genes, and their species."""
        symbols = [] if self.symbols is None else self.symbols.dropna().tolist()
        return describe_ids(
            self.genes.tolist(), kind=self._id_kind, symbols=symbols, species=self.species
        )

    @property
    def roster(self) -> Roster:
        return Roster(self.samples, self.design, tuple(self.fingerprints.tolist()))

    @property
    def outline(self) -> Outline:
        return Outline(self.namespace, self.roster, excerpt=self._excerpt)

    @cached_property
    def _excerpt(self) -> Excerpt | None:
        return None if self._distinct else excerpt_of(self.values, self.genes.tolist())

    def without(self, samples: Collection[str]) -> Self:
        """This study less some samples. The values of the others stay as they are."""
        study = copy.copy(self)
        with naming(_place(self.name)):
            study._settle(np.flatnonzero([sample not in samples for sample in self.samples]))
        return study

    def altered(
        self,
        *,
        is_case: Flags | None = None,
        design: Design | None = None,
        values: Floats | None = None,
    ) -> Self:
        """This study with other labels or other prepared values, in the order of `samples`."""
        study = copy.copy(self)
        study.design, study._distinct = design or self.design, True
        if is_case is not None:
            study.design = replace(study.design, outcome=np.asarray(is_case, float))
        if values is not None:
            study.values, study.probes = values, None
        study._settle(np.arange(len(self.samples)))
        return study

    def translated(self, translation: Translation) -> Self:
        """This study under other gene ids. Genes that become one are collapsed again."""
        study, renaming = copy.copy(self), translation.of(self.names, self.namespace)
        study.names, study.decisions = renaming.names, (*self.decisions, *renaming.decisions)
        if renaming.gene_of is None:
            return study
        values, ids = self.values, self.genes
        if self.probes is not None:
            values = self.probes.values
            ids = ids.repeat(np.diff(self.probes.starts, append=values.shape[1]))
        rows = assign_rows(ids.tolist(), renaming.gene_of, _place(self.name))
        if self.scale == "counts":
            several = np.bincount(rows.codes) > 1
            sums = np.log2(collapse_rows(np.exp2(values.T), rows, "sum"))
            study.values = np.where(several[:, None], sums, collapse_rows(values.T, rows, "mean")).T
        else:
            study.values = collapse_rows(values.T, rows, self._collapse).T
            starts = np.flatnonzero(np.diff(rows.codes, prepend=-1))
            several_rows = len(rows.positions) > len(rows.genes)
            study.probes = Probes(values[:, rows.positions], starts) if several_rows else None
        study._id_kind, study.species = renaming.kind, renaming.species
        vars(study).pop("namespace", None)
        study._settle(np.arange(len(self.samples)))
        return study

    def __repr__(self) -> str:
        if self.case:
            samples = f"{len(self.case)} cases, {len(self.control)} controls"
        else:
            samples = f"{self.design.name} of {len(self.samples)} samples"
        return f"Study({self.name!r}: {len(self.genes):,} genes, {samples})"

    def _build(
        self, frame: Any, comparison: Comparison, name: str | None, options: Options
    ) -> None:
        if unknown := set(options) - set(Options.__annotations__):
            raise InputError(f"there is no option called {listing(sorted(unknown))}.")
        require_columns(columns_of(frame), comparison.columns)
        known: dict[str, Any] = {key: from_obs(frame, options.get(key), key) for key in _OF_SAMPLES}
        cohort = without_thin_sums(comparison.cohort(**known))
        if is_anndata(frame):
            frame, cohort, options = _from_anndata(frame, cohort, options)
        self._distinct = options.get("distinct", False)
        measured = self._fill(frame, cohort, options, _place(name))
        is_told = self._distinct or known["subject"] is not None
        if merged := None if is_told else with_replicates_merged(cohort, measured):
            self._fill(frame, merged, options, _place(name))
        self._settle(np.arange(len(self.samples)))
        self.name = str(name) if name else f"study-{self.key:016x}"[:14]

    def _fill(self, frame: pd.DataFrame, cohort: Cohort, options: Options, place: str) -> Measured:
        deposited, members = checked_numbers(frame[cohort.columns]), cohort.members
        if options.get("subject") is None:
            refuse_cells(deposited)
        gene_of = as_mapping(options.get("gene_of"), "gene_of")
        is_named = gene_of is not None or options.get("id_kind")
        ids = RowIds(row_ids(frame.index)) if is_named else ids_of(frame, cohort.columns)
        rows = assign_rows(ids, gene_of, place)
        scale, from_array = options.get("scale"), options.get("from_array", False)
        merging = len(cohort.samples) < len(members)
        stated = options.get("stated", "")
        if merging and holds_counts(
            deposited, rows, scale=scale, from_array=from_array, stated=stated
        ):
            deposited, scale, merging = sums_of(deposited.T, members).T, "counts", False
        self._collapse = options.get("collapse", "median")
        as_they_are = isinstance(cohort.design, Ratios) and options.get("normalize") is None
        prepared = prepare(
            deposited,
            rows,
            scale=scale,
            normalize="none" if as_they_are else options.get("normalize"),
            collapse=self._collapse,
            from_array=from_array,
            stated=stated,
            samples=list(map(str, cohort.columns)) if merging else cohort.samples,
        )
        self.values: Floats = prepared.values.T
        self.probes, self.scale = prepared.probes, prepared.scale
        if merging:
            self.values, deposited = (
                means_of(self.values, members),
                means_of(deposited.T, members).T,
            )
            self.probes = self.probes and Probes(
                means_of(self.probes.values, members), self.probes.starts
            )
        genes, symbols = (
            prepared.genes.rename("gene"),
            as_mapping(options.get("symbols"), "symbols"),
        )
        symbols = ids.symbols if symbols is None else symbols
        self.names = GeneNames(genes, None if symbols is None else symbols_of(genes, symbols))
        self.species, self._id_kind = options.get("species"), options.get("id_kind") or ids.kind
        made = (
            _RATIOS if as_they_are and d.step == _RATIOS.step else d for d in prepared.decisions
        )
        self.decisions = (*options.get("decisions", ()), *cohort.decisions, *made)
        self.samples, self.design = cohort.samples, cohort.design
        self.fingerprints = fingerprints(deposited, rows.hashes)
        depths = np.nansum(deposited[rows.positions], axis=0) if self.scale == "counts" else None
        return Measured(self.values, self.fingerprints, depths)

    def _settle(self, kept: Ints) -> None:
        """Keep some samples, put them in their canonical order, and check the design."""
        # Rounded, so that the last bit of a logarithm cannot change the order or the key.
        leading = np.nan_to_num(self.values[kept, :_ORDERING_GENES]).round(6) + 0.0
        order = np.lexsort((*leading.T[::-1], ~self.is_case[kept]))
        kept = kept[order]
        self.samples = tuple(self.samples[index] for index in kept)
        self.values = np.ascontiguousarray(self.values[kept])
        self.values.flags.writeable = False
        if self.probes is not None:
            self.probes = Probes(np.ascontiguousarray(self.probes.values[kept]), self.probes.starts)
        self.design, self.fingerprints = self.design.take(kept), self.fingerprints[kept]
        digest = hashlib.blake2b(leading[order].tobytes(), digest_size=8).digest()
        self.key = int.from_bytes(digest)
        vars(self).pop("_excerpt", None)
        self.design.check()
        if len(self.genes) < 2:
            raise InputError(f"{len(self.genes)} genes have values; at least 2 are needed.")


def _place(name: str | None) -> str:
    return f"Study {name!r}" if name else "Study"


def _from_anndata(
    data: Any, cohort: Cohort, options: Options
) -> tuple[pd.DataFrame, Cohort, Options]:
    has_subjects, are_counts = options.get("subject") is not None, options.get("scale") == "counts"
    summed = summed_cells(data, cohort, has_subjects=has_subjects, are_counts=are_counts)
    frame, genes, stated = h5ad.values_of(summed)
    cohort = replace(cohort, columns=list(frame.columns), members=np.arange(frame.shape[1]))
    found: Options = {"stated": stated}
    return with_columns(frame, genes), cohort, found | options
