"""One two-group comparison, checked and ready for the kernels."""

import copy
import hashlib
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cdep._arrays import Flags, Floats, Ints
from cdep.errors import InputError, listing, naming
from cdep.formats.frames import row_ids
from cdep.genes.ids import Namespace, describe_ids
from cdep.genes.rows import assign_rows
from cdep.model.decision import Decision
from cdep.prepare import Probes, prepare

LEAST_GROUP = 2
_ORDERING_GENES = 64


class Study:
    """Cases against controls in one expression matrix.

    Args:
        frame: Genes (or probes) x samples. Gaps are NaN. Other columns are ignored.
        case, control: The columns of each group.
        name: Defaults to a name made from the content.
        block: Each sample's patient (in a paired design) or batch.
        scale: "log" (base 2), "linear" or "counts". Detected by default.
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
        samples: Cases, then controls, each in an order that their values decide, so that
            neither the names nor the order of the columns can change a result.
        values: Samples x genes, log2, read-only.
        probes: The values before the collapse, where some gene has several rows.
        is_case, blocks: One entry a sample; `blocks` is all zeros without a `block`.
        fingerprints: For each sample, a hash of its values as deposited.
        key: Seeds this study's random streams.
        decisions: Every choice that was made automatically, with its reason.
    """

    def __init__(
        self,
        frame: pd.DataFrame,
        case: Iterable[Hashable],
        control: Iterable[Hashable],
        name: str | None = None,
        *,
        block: "Mapping[Any, Hashable] | pd.Series[Any] | None" = None,
        scale: str | None = None,
        normalize: str | None = None,
        collapse: str = "median",
        gene_of: "pd.Series[str] | None" = None,
        symbols: "pd.Series[str] | None" = None,
        species: str | None = None,
        id_kind: str | None = None,
        from_array: bool = False,
        stated: str = "",
        decisions: Iterable[Decision] = (),
    ) -> None:
        place = f"Study {name!r}" if name else "Study"
        with naming(place):
            cases, controls = _checked_groups(frame, case, control)
            columns = cases + controls
            deposited = _checked_numbers(frame[columns])
            rows = assign_rows(row_ids(frame.index), gene_of, place)
            prepared = prepare(
                deposited,
                rows,
                scale=scale,
                normalize=normalize,
                collapse=collapse,
                from_array=from_array,
                stated=stated,
            )
            self.genes: pd.Index[str] = prepared.genes.rename("gene")
            self.scale = prepared.scale
            self.probes = prepared.probes
            self.symbols = None if symbols is None else _symbols_of(self.genes, symbols)
            self.species = species
            self._id_kind = id_kind
            self.decisions = (*decisions, *prepared.decisions)
            self.samples = tuple(map(str, columns))
            self.values: Floats = prepared.values.T
            self.is_case: Flags = np.arange(len(columns)) < len(cases)
            self.blocks: Ints = _block_codes(block, columns)
            self.fingerprints = _fingerprints(deposited, rows.hashes)
            self._settle(np.arange(len(columns)))
        self.name = str(name) if name else f"study-{self.key:016x}"[:14]

    @property
    def case(self) -> list[str]:
        return list(self.samples[: self.is_case.sum()])

    @property
    def control(self) -> list[str]:
        return list(self.samples[self.is_case.sum() :])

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

    def without(self, samples: Collection[str]) -> "Study":
        """This study less some samples. The values of the others stay as they are."""
        study = copy.copy(self)
        with naming(f"Study {self.name!r}"):
            study._settle(np.flatnonzero([sample not in samples for sample in self.samples]))
        return study

    def altered(self, *, is_case: Flags | None = None, values: Floats | None = None) -> "Study":
        """This study with other labels or other prepared values, in the order of `samples`."""
        study = copy.copy(self)
        study.is_case = self.is_case if is_case is None else is_case
        if values is not None:
            study.values, study.probes = values, None
        study._settle(np.arange(len(self.samples)))
        return study

    def __repr__(self) -> str:
        groups = f"{len(self.case)} cases, {len(self.control)} controls"
        return f"Study({self.name!r}: {len(self.genes):,} genes, {groups})"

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
        self.is_case = self.is_case[kept]
        self.blocks = pd.factorize(self.blocks[kept])[0]
        self.fingerprints = self.fingerprints[kept]
        digest = hashlib.blake2b(leading[order].tobytes(), digest_size=8).digest()
        self.key = int.from_bytes(digest)
        check_design(self.is_case, self.blocks)
        if len(self.genes) < 2:
            raise InputError(f"{len(self.genes)} genes have values; at least 2 are needed.")


def check_design(is_case: Flags, blocks: Ints) -> None:
    """Refuse groups that are too small, counting only blocks that hold both groups."""
    compared = np.isin(blocks, np.intersect1d(blocks[is_case], blocks[~is_case]))
    for group, members in (("case", is_case), ("control", ~is_case)):
        if members.sum() < LEAST_GROUP:
            raise InputError(
                f"the {group} group has {members.sum()} sample(s); "
                f"each group needs at least {LEAST_GROUP}."
            )
        if (members & compared).sum() < LEAST_GROUP:
            raise InputError(
                f"fewer than {LEAST_GROUP} {group} samples share a block with the other group, "
                "so blocks and groups cannot be told apart. Check the block, or leave it out."
            )


def _checked_groups(
    frame: pd.DataFrame, case: Iterable[Hashable], control: Iterable[Hashable]
) -> tuple[list[Hashable], list[Hashable]]:
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"expression must be a DataFrame, not {type(frame).__name__}.")
    if isinstance(case, str) or isinstance(control, str):
        raise InputError("case and control are lists of sample names, not single strings.")
    cases, controls = list(case), list(control)
    named = Counter(cases + controls)
    columns: Counter[Hashable] = Counter(frame.columns)
    for fault, samples in (
        ("are both case and control", [sample for sample in cases if sample in set(controls)]),
        ("are listed twice", [sample for sample in named if named[sample] > 1]),
        ("are not columns of the table", [sample for sample in named if not columns[sample]]),
        ("name more than one column", [sample for sample in named if columns[sample] > 1]),
    ):
        if samples:
            raise InputError(f"these samples {fault}: {listing(samples)}.")
    check_design(np.arange(len(named)) < len(cases), np.zeros(len(named), np.intp))
    return cases, controls


def _checked_numbers(frame: pd.DataFrame) -> Floats:
    if frame.empty:
        raise InputError("the table has no rows.")
    numeric = all(pd.api.types.is_any_real_numeric_dtype(kind) for kind in set(frame.dtypes))
    parsed = frame if numeric else frame.astype(object).apply(pd.to_numeric, errors="coerce")
    values = parsed.to_numpy(np.float64, na_value=np.nan)
    bad = np.isinf(values)
    if not numeric:
        bad |= np.isnan(values) & frame.notna().to_numpy()
    if bad.any():
        row, column = np.argwhere(bad)[0]
        raise InputError(
            f"gene {str(frame.index[row])!r}, sample {str(frame.columns[column])!r} holds "
            f"{str(frame.iat[row, column])!r}, which is not a finite number. "
            "Correct it, or leave the cell empty."
        )
    empty = np.isnan(values).all(axis=0)
    if empty.any():
        raise InputError(f"these samples have no values: {listing(frame.columns[empty])}.")
    return values


def _block_codes(
    block: "Mapping[Any, Hashable] | pd.Series[Any] | None", samples: list[Hashable]
) -> Ints:
    if block is None:
        return np.zeros(len(samples), np.intp)
    if not isinstance(block, Mapping | pd.Series):
        raise InputError("block must map each sample's name to its block (a dict or a Series).")
    codes = pd.factorize(pd.Series([block.get(sample) for sample in samples], dtype=object))[0]
    if (codes < 0).any():
        lacking = [sample for sample, code in zip(samples, codes, strict=True) if code < 0]
        raise InputError(f"these samples have no block: {listing(lacking)}.")
    return codes


def _symbols_of(genes: "pd.Index[str]", symbols: "pd.Series[str]") -> "pd.Series[str]":
    named = symbols.set_axis(row_ids(symbols.index)).dropna()
    return named[~named.index.duplicated()].reindex(genes)


def _fingerprints(values: Floats, row_hashes: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """A sum over rows, so their order does not matter; single precision, so a format's does not."""
    weights = row_hashes | np.uint64(1)
    with np.errstate(over="ignore"):
        bits = np.nan_to_num(values.astype(np.float32) + np.float32(0)).view(np.uint32)
    return np.asarray(np.einsum("g,gs->s", weights, bits), np.uint64)
