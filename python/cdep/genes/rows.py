"""Which gene each row of a table measures."""

import re
from collections.abc import Collection, Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cdep._arrays import Ints
from cdep._core import text
from cdep.formats.frames import row_ids
from cdep.formats.tables import name_key
from cdep.genes.columns import (
    EMPTY,
    PROBE_NAMES,
    gene_columns,
    id_column,
    may_name_genes,
    may_name_rows,
    names_entrez_ids,
)
from cdep.genes.compound import parts_of
from cdep.genes.ids import (
    ENSEMBL,
    ENTREZ,
    GENES,
    LOCAL_ID,
    PRIVATE,
    PROBE,
    PROBE_NUMBERS,
    ROW_NUMBERS,
    SYMBOL,
    UNKNOWN,
    are_real_symbols,
    is_numbering,
    kind_of,
    sample_of,
)
from cdep.genes.strays import corrections
from cdep.model.decision import Decision

_VERSION = re.compile(r"^(ENS[A-Z]*G\d+)(?:\.\d+)?(?:_PAR_Y|_\d+|_at|[|_:](?!.*ENS[A-Z]*G).*)?$")
_LOCAL = re.compile(LOCAL_ID)
_STABLE = ("FBgn", "WBGene")
# Entrez ids run far past this, and the rows of a table do not.
_MOST_ROWS = 100_000

ByKind = dict[str, list[str]]


@dataclass(frozen=True)
class Rows:
    """Row `positions[i]` measures `genes[codes[i]]`. `codes` ascends, and `genes` is sorted."""

    genes: "pd.Index[str]"
    positions: Ints
    codes: Ints
    hashes: NDArray[np.uint64]
    kind: str
    decisions: tuple[Decision, ...]


@dataclass(frozen=True)
class RowIds:
    """A table's own `ids`, and for each row its gene, where that is not simply its id.

    `kind` is that of the genes, where it is known.
    """

    ids: list[str]
    genes: list[str] | None = None
    symbols: "pd.Series[str] | None" = None
    kind: str | None = None
    decisions: tuple[Decision, ...] = ()


def ids_of(frame: pd.DataFrame, samples: Collection[Hashable]) -> RowIds:
    """The genes of a frame's rows: in its index, within compound ids, or in a column beside."""
    (name, ids), *columns = _descriptions(frame, set(samples))
    header, cells = [name for name, _ in columns], dict(enumerate(ids for _, ids in columns))
    places = gene_columns(header, cells)
    own = kinds_within(name, ids, has_genes_beside=bool(places))
    if ROW_NUMBERS in own and (place := id_column(header, cells)) is not None:
        name, ids = columns[place]
        own = kinds_within(name, ids, has_genes_beside=bool(set(places.values()) - {place}))
    kind, beside = next(iter(own)), {kind: cells[place] for kind, place in places.items()}
    if own[kind] is not ids:
        return _named_by(ids, beside | own, _best(own), "within the compound ids")
    if SYMBOL in beside and _are_outdone(ids, kind, beside[SYMBOL]):
        offered = beside | ({ENSEMBL: ids} if kind == ENSEMBL else {})
        return _named_by(ids, offered, SYMBOL, f"in {header[places[SYMBOL]]!r}")
    if kind in (*PRIVATE, PROBE) and beside:
        best = _best(beside)
        return _named_by(ids, beside, best, f"in {header[places[best]]!r}, beside the {kind}")
    symbols = _labels(ids, kind, beside.get(SYMBOL))
    return RowIds(ids, None, symbols, kind)


def _are_outdone(ids: list[str], kind: str, symbols: list[str]) -> bool:
    """Whether symbols beside them name rows better than ids that may pass for genes'."""
    sample = sample_of(ids)
    if kind == ENSEMBL:
        # StringTie gives its own ids to the genes that it assembled, and Ensembl's to the rest.
        local = set(filter(_LOCAL.fullmatch, sample))
        return any(
            id_ in local and name not in EMPTY for id_, name in zip(ids, symbols, strict=True)
        )
    if kind not in (SYMBOL, UNKNOWN) or any(id_.startswith(_STABLE) for id_ in sample):
        return False
    return (
        not are_real_symbols(sample)
        and are_real_symbols(symbols)
        and 2 * _named(symbols) > len(ids)
    )


def _named(ids: list[str]) -> int:
    return sum(id_ not in EMPTY for id_ in ids)


def _named_by(ids: list[str], offered: ByKind, kind: str, source: str) -> RowIds:
    genes = offered[kind]
    if kind == SYMBOL and ENSEMBL in offered:
        genes = [a if a not in EMPTY else b for a, b in zip(genes, offered[ENSEMBL], strict=True)]
    decision = Decision("genes", kind, f"found {source}")
    return RowIds(ids, genes, _labels(genes, kind, offered.get(SYMBOL)), kind, (decision,))


def _descriptions(frame: pd.DataFrame, samples: set[Hashable]) -> list[tuple[str, list[str]]]:
    """The index's levels, and then the columns that are text or are named like ids."""
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    for place, (name, dtype) in enumerate(frame.dtypes.items()):
        if name not in samples and (dtype.kind not in "fiub" or may_name_rows(str(name))):
            levels.append(pd.Index(frame.iloc[:, place].astype(object)))
    return [("" if level.name is None else str(level.name), row_ids(level)) for level in levels]


def kinds_within(name: str, ids: list[str], *, has_genes_beside: bool) -> ByKind:
    """The ids of the column `name` under their kind, or the parts of compound ids under theirs."""
    sample = sample_of(ids)
    if (kind := kind_of(sample)) not in (ENTREZ, PROBE_NUMBERS):
        return parts_of(ids, sample) or {kind: ids}
    key = name_key(name)
    if names_entrez_ids(name):
        kind = ENTREZ
    elif key.startswith(("probe", "spot")) or (has_genes_beside and key in PROBE_NAMES[1:]):
        kind = PROBE_NUMBERS
    elif is_numbering(ids) or (
        has_genes_beside and not may_name_genes(name) and _are_small(sample)
    ):
        kind = ROW_NUMBERS
    return {kind: ids}


def _are_small(ids: list[str]) -> bool:
    return all(int(id_) <= _MOST_ROWS for id_ in ids if id_.isdecimal())


def _best(offered: ByKind) -> str:
    """Stable ids outlast symbols, but StringTie has none for the very genes that are expressed."""
    named = {kind: _named(ids) for kind, ids in offered.items()}
    return next(kind for kind in GENES if named.get(kind, 0) >= 0.99 * max(named.values()))


def _labels(ids: list[str], kind: str, symbols: list[str] | None) -> "pd.Series[str] | None":
    """Each id's symbol, where it has just one."""
    if symbols is None or kind == SYMBOL:
        return None
    changes, _ = corrections(symbols, SYMBOL, None)
    pairs = zip(plain_ids(ids, kind), map(changes.get, symbols, symbols), strict=True)
    return pd.Series({id_: symbol for id_, symbol in pairs if symbol not in EMPTY}, dtype=object)


def plain_ids(ids: list[str], kind: str) -> list[str]:
    """Gene ids as other studies spell them: without Ensembl's version, or a trailing ".0"."""
    if kind == ENSEMBL and not "".join(ids).isalnum():
        return [
            match[1] if len(id_) > 15 and (match := _VERSION.match(id_)) else id_ for id_ in ids
        ]
    if kind == ENTREZ and "." in "".join(ids):
        return [id_.removesuffix(".0") for id_ in ids]
    return ids


def clean_ids(ids: list[str], kind: str, place: str) -> tuple[list[str], list[Decision]]:
    """Ids as other studies spell them, with "" for each row that is no single gene's."""
    plain = plain_ids(ids, kind)
    changes, decisions = corrections(plain, kind, place)
    if plain is not ids and plain != ids:
        decisions.append(Decision("id suffixes", "removed", "they differ between annotations"))
    return list(map(changes.get, plain, plain)) if changes else plain, decisions


def assign_rows(ids: list[str] | RowIds, gene_of: "pd.Series[str] | None", study: str) -> Rows:
    """Rows without a gene are left out. A row that `gene_of` lists twice counts for both genes."""
    found = ids if isinstance(ids, RowIds) else RowIds(ids)
    positions, genes = np.arange(len(found.ids)), found.genes or found.ids
    if gene_of is not None:
        positions, genes = _mapped(found.ids, gene_of)
    kind = found.kind if found.kind and gene_of is None else kind_of(genes)
    genes, decisions = clean_ids(genes, kind, study)
    if not all(genes):
        positions, genes = positions[list(map(bool, genes))], list(filter(None, genes))
    order, starts = text.order(genes)
    measured = kind_of(found.ids) if gene_of is not None or found.genes else kind
    return Rows(
        genes=pd.Index(np.array(genes, object)[order[starts]], dtype=str),
        positions=positions[order],
        codes=np.cumsum(starts) - 1,
        hashes=text.hashes(found.ids),
        kind=kind if measured == UNKNOWN and gene_of is None else measured,
        decisions=(*found.decisions, *decisions),
    )


def _mapped(ids: list[str], gene_of: "pd.Series[str]") -> tuple[Ints, list[str]]:
    known, named = row_ids(gene_of.index), row_ids(pd.Index(gene_of))
    if len(one_each := dict(zip(known, named, strict=True))) == len(known):
        genes = list(map(one_each.get, ids))
        return np.flatnonzero(list(map(bool, genes))), list(filter(None, genes))
    pairs = pd.DataFrame({"id": known, "gene": named}, dtype=object).drop_duplicates()
    found = pd.DataFrame({"id": ids}, dtype=object).reset_index().merge(pairs[pairs["gene"] != ""])
    return found["index"].to_numpy(), found["gene"].tolist()
