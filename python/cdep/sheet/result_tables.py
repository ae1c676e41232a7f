"""Finding the genes, fold changes and p-values in another program's table of results."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from cdep._arrays import Floats
from cdep.errors import InputError, listing
from cdep.formats.frames import row_ids
from cdep.formats.tables import name_key, read_table, to_numbers
from cdep.genes.ids import ENSEMBL, ENTREZ, SYMBOL, kind_of
from cdep.genes.rows import plain_ids
from cdep.model.results import StudyResult

Table = pd.DataFrame | StudyResult | str | PathLike[str]
_ByKey: TypeAlias = "Mapping[str, pd.Series[Any]]"

# Column names, in lower case and without punctuation, in order of preference.
_GENE = (
    *("gene", "genes", "genesymbol", "symbol", "hgncsymbol", "genename", "externalgenename"),
    *("geneid", "entrezid", "entrezgeneid", "ensembl", "ensemblid", "ensemblgeneid"),
)
_ROW_NAMES = ("", "x", "unnamed0", "row", "rowname", "rownames", "index")
_OTHER_ID = ("id", "idref", "probe", "probeid")
_CHANGE = ("log2foldchange", "logfc", "log2fc")
_P = ("pvalue", "pval", "p")
_SIDED = ("pup", "pdown")

_NO_GENE = re.compile(r"-+|NA|N/A|.*///.*")
# Entrez ids run far past this, and the rows of a table do not.
_MOST_ROWS = 100_000
# Among this many genes, a whole table has a two-sided p-value above `_CUT_P`.
_CUT_ROWS, _CUT_P = 50, 0.25


@dataclass(frozen=True)
class Columns:
    """`ids` has the rows' genes in each kind of id that the table offers, best first."""

    ids: dict[str, list[str]]
    change: Floats
    p: Floats
    error: Floats


def read_columns(source: Table) -> Columns:

    table = _frame(source)
    columns = {name_key(str(name)): column for name, column in reversed(list(table.items()))}
    change = _numbers(columns, _CHANGE, "log2 fold changes (logFC or log2FoldChange)")
    p = _one_sided(columns, change)
    _require_whole_table(p)
    index_key = name_key(str(table.index.name or ""))
    known = index_key in (*_GENE, *_OTHER_ID)
    ids = _ids({index_key if known else "index": table.index.to_series(), **columns})
    return Columns(ids, change, p, _standard_errors(change, p))


def _standard_errors(change: Floats, p: Floats) -> Floats:
    from scipy.special import ndtri

    with np.errstate(divide="ignore", invalid="ignore"):
        return np.abs(change / ndtri(p.min(axis=0).clip(1e-300)))


def _frame(source: Table) -> pd.DataFrame:

    if isinstance(source, StudyResult):
        return source.table
    if isinstance(source, str | PathLike):
        return read_table(Path(source), expected=(*_CHANGE, *_P, *_SIDED))
    if not isinstance(source, pd.DataFrame):
        raise InputError(f"expected a Study, a DataFrame or a path, not {type(source).__name__}.")
    return source


def _ids(columns: _ByKey) -> dict[str, list[str]]:
    """A row that names several genes, as GEO2R's may, names none."""
    offered: dict[str, list[str]] = {}
    for name in (*_GENE, *_OTHER_ID, *_ROW_NAMES):
        if name in columns and any(ids := row_ids(pd.Index(columns[name]))):
            numbering = name in _ROW_NAMES and _are_row_numbers(ids, alone=not offered)
            # Some platforms number their probes.
            numbering |= name in _OTHER_ID and bool(offered) and _are_row_numbers(ids, alone=False)
            if not numbering:
                offered[name] = ["" if _NO_GENE.fullmatch(id_) else id_ for id_ in ids]
    by_kind: dict[str, list[str]] = {}
    for ids in filter(any, offered.values()):
        kind = kind_of(ids)
        by_kind.setdefault(kind, plain_ids(ids, kind))
    if not by_kind:
        raise InputError("no genes. Put them in the index, or in a column called 'gene'.")
    # The same order for every table, so that the order of the tables cannot matter.
    best = [kind for kind in (SYMBOL, ENSEMBL, ENTREZ) if kind in by_kind]
    return {kind: by_kind[kind] for kind in (*best, *by_kind)}


def _are_row_numbers(ids: list[str], *, alone: bool) -> bool:
    """Sorting and filtering leave row numbers that would pass for Entrez ids."""
    if not all(id_.isdecimal() for id_ in ids):
        return False
    return max(map(int, ids)) <= (2 * len(ids) if alone else _MOST_ROWS)


def _numbers(columns: _ByKey, names: Iterable[str], what: str) -> Floats:

    column = next((columns[name] for name in names if name in columns), None)
    if column is None:
        seen = listing(reversed([column.name for column in columns.values()]), 12)
        raise InputError(f"no column of {what}; the columns are {seen}.")
    if not pd.api.types.is_numeric_dtype(column):
        column = to_numbers(column.astype("string"))
    values = np.asarray(column.to_numpy(float, na_value=np.nan), np.float64)
    if np.isinf(values).any():
        raise InputError(f"the column {column.name!r} holds an infinity.")
    return values


def _one_sided(columns: _ByKey, change: Floats) -> Floats:
    sided = all(name in columns for name in _SIDED)
    wanted = [[name] for name in _SIDED] if sided else [list(_P)]
    p = np.array([_numbers(columns, names, "raw p-values (P.Value or pvalue)") for names in wanted])
    if ((p < 0) | (p > 1)).any():
        raise InputError(f"{p[(p < 0) | (p > 1)][0]:g} is not a p-value.")
    return p if sided else np.where([change > 0, change < 0], p / 2, 1 - p / 2)


def _require_whole_table(p: Floats) -> None:
    two_sided = 2 * p[:, ~np.isnan(p).any(axis=0)].min(axis=0)
    if len(two_sided) >= _CUT_ROWS and two_sided.max() <= _CUT_P:
        raise InputError(
            f"none of its {len(two_sided):,} p-values is above {two_sided.max():.2g}, so it "
            "holds only the top genes, and every FDR would be too small. Save the table of all "
            "genes (in limma, topTable with number=Inf)."
        )
