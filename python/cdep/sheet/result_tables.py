"""Finding the genes, effects and p-values in another program's table of results."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from cdep._arrays import Floats
from cdep.errors import InputError, listing
from cdep.fdr import normal_scores, normal_tails
from cdep.formats.frames import row_ids
from cdep.formats.tables import name_key, read_table, to_numbers
from cdep.genes.columns import PROBE_NAMES, gene_columns, may_name_genes
from cdep.genes.ids import ENSEMBL, ENTREZ, PRIVATE, SYMBOL
from cdep.genes.rows import clean_ids, kinds_within
from cdep.model.results import StudyResult

Table = pd.DataFrame | StudyResult | str | PathLike[str]
_ByKey: TypeAlias = "Mapping[str, pd.Series[Any]]"

FOLD_CHANGE = "log2_fold_change"
# Column names, in lower case and without punctuation, in order of preference.
_EFFECTS = {
    **dict.fromkeys(("log2foldchange", "logfc", "log2fc", "avglog2fc", "lfc"), FOLD_CHANGE),
    **dict.fromkeys(("loghazardratio", "loghr"), "log_hazard_ratio"),
    "correlationz": "correlation_z",
    **dict.fromkeys(("effect", "effectsize", "estimate", "beta", "coef", "yi"), FOLD_CHANGE),
}
_ERROR = ("standarderror", "lfcse", "se", "stderr", "stderror", "logfcse", "selogfc", "sei")
_STATISTIC = ("t", "stat", "tstatistic", "tvalue", "z")
_P = ("pvalue", "pval", "p")
_SIDED = ("pup", "pdown")
_OTHER_IDS = (
    *("name", "testid", "trackingid", "feature", *PROBE_NAMES),
    *("", "x", "unnamed0", "row", "rowname", "rownames", "index"),
)

# A table is taken as cut when a whole one would look so only this rarely.
_CHANCE = 1e-6
_SMALL_P, _LEAST_NULL_SHARE, _MANY_ROWS = 0.25, 0.1, 50
_MOST_LOG2_CHANGE = 20
_LEAST_Z = 0.1


@dataclass(frozen=True)
class Columns:
    """`ids` has the rows' genes in each kind of id that the table offers, best first.

    `change` is the `effect`, `error` its standard error, and `p` has a row for up and for down.
    """

    ids: dict[str, list[str]]
    change: Floats
    p: Floats
    error: Floats
    effect: str = FOLD_CHANGE


def read_columns(source: Table) -> Columns:
    """The columns of a table of all genes. One that was cut to the best genes is refused."""
    table = _frame(source)
    columns = {name_key(str(name)): column for name, column in reversed(list(table.items()))}
    change = _required(columns, _EFFECTS, "log2 fold changes (logFC or log2FoldChange)")
    effect = next(_EFFECTS[name] for name in _EFFECTS if name in columns)
    stated = _stated_errors(columns)
    p = _one_sided(columns, change, stated)
    if not isinstance(source, StudyResult):
        _require_whole_table(change, p)
    error = _errors(change, p, _from_statistic(columns, change) if stated is None else stated)
    return Columns(_ids(table), change, p, error, effect)


def _frame(source: Table) -> pd.DataFrame:
    if isinstance(source, StudyResult):
        return source.table
    if isinstance(source, str | PathLike):
        return read_table(Path(source), expected=(*_EFFECTS, *_P, *_SIDED, *_ERROR))
    if not isinstance(source, pd.DataFrame):
        raise InputError(f"expected a Study, a DataFrame or a path, not {type(source).__name__}.")
    return source


def _ids(table: pd.DataFrame) -> dict[str, list[str]]:
    offered: dict[str, list[str]] = {}
    header, cells = _id_columns(table)
    genes = gene_columns(header, cells)
    for place in sorted(cells, key=lambda place: place not in genes.values()):
        beside = bool(set(genes.values()) - {place})
        for kind, ids in kinds_within(header[place], cells[place], has_genes_beside=beside).items():
            offered.setdefault(kind, ids)
    usable = {kind: ids for kind, ids in offered.items() if kind not in PRIVATE}
    if not usable:
        found = "".join(
            f" It has {kind} (such as {listing(ids[:3])}), which mean other genes in each study."
            for kind, ids in list(offered.items())[:1]
        )
        raise InputError(f"no genes.{found} Put genes in the index, or in a column called 'gene'.")
    # The same order for every table, so that the order of the tables cannot matter.
    kinds = dict.fromkeys(
        [*(kind for kind in (SYMBOL, ENSEMBL, ENTREZ) if kind in usable), *usable]
    )
    return {kind: clean_ids(usable[kind], kind, "A table of results")[0] for kind in kinds}


def _id_columns(table: pd.DataFrame) -> tuple[list[str], dict[int, list[str]]]:
    """The columns that are named like ids, those of genes first, and then the index."""
    keys = [name_key(str(name)) for name in table.columns]
    places = [at for at, key in enumerate(keys) if may_name_genes(key)]
    places += [keys.index(key) for key in _OTHER_IDS if key in keys]
    labels = [pd.Index(table.iloc[:, at].astype(object)) for at in places]
    levels = [table.index.get_level_values(level) for level in range(table.index.nlevels)]
    found = [(str(label.name or ""), row_ids(label)) for label in (*labels, *levels)]
    found = [(name, ids) for name, ids in found if any(ids)]
    return [name for name, _ in found], {at: ids for at, (_, ids) in enumerate(found)}


def _numbers(columns: _ByKey, names: Iterable[str]) -> Floats | None:
    column = next((columns[name] for name in names if name in columns), None)
    if column is None:
        return None
    if not pd.api.types.is_numeric_dtype(column):
        column = to_numbers(column.astype("string"))
    return np.asarray(column.to_numpy(float, na_value=np.nan), np.float64)


def _required(columns: _ByKey, names: Iterable[str], what: str) -> Floats:
    if (values := _numbers(columns, names)) is None:
        seen = listing(reversed([column.name for column in columns.values()]), 12)
        raise InputError(f"no column of {what}; the columns are {seen}.")
    if np.isinf(values).any():
        raise InputError(f"the column of {what} holds an infinity.")
    return values


def _stated_errors(columns: _ByKey) -> Floats | None:
    if (errors := _numbers(columns, _ERROR)) is not None and (errors < 0).any():
        raise InputError(f"{errors[errors < 0][0]:g} is not a standard error.")
    return errors


def _one_sided(columns: _ByKey, change: Floats, errors: Floats | None) -> Floats:
    sided = all(name in columns for name in _SIDED)
    if errors is not None and not sided and columns.keys().isdisjoint(_P):
        z = change / np.where(errors > 0, errors, np.nan)
        return normal_tails(z)
    wanted = [[name] for name in _SIDED] if sided else [list(_P)]
    what = "raw p-values (P.Value or pvalue) or of standard errors"
    p = np.array([_required(columns, names, what) for names in wanted])
    if ((p < 0) | (p > 1)).any():
        raise InputError(f"{p[(p < 0) | (p > 1)][0]:g} is not a p-value.")
    return p if sided else np.where([change > 0, change < 0], p / 2, 1 - p / 2)


def _from_statistic(columns: _ByKey, change: Floats) -> Floats | None:
    """A statistic that does not share the effect's sign, such as a chi-square, is of no use."""
    statistic = _numbers(columns, _STATISTIC)
    if statistic is None or 100 * np.sum(statistic * change < 0) > len(change):
        return None
    return np.asarray(change / np.where(statistic != 0, statistic, np.nan))


def _errors(change: Floats, p: Floats, known: Floats | None) -> Floats:
    """Where none is known, the error with which a normal test would give the table's p-value."""
    errors = np.full(len(change), np.nan) if known is None else known.copy()
    tested = ~np.isnan(change + p).any(axis=0)
    if (lacking := tested & ~(np.isfinite(errors) & (errors > 0))).any():
        z = np.abs(normal_scores(p[:, lacking]))
        errors[lacking] = np.abs(change[lacking]) / np.maximum(z, _LEAST_Z)
        # Near a p of 1 that is a ratio of two rounded zeros, so the usual error is the least.
        vague = np.flatnonzero(lacking)[(z < _LEAST_Z) | (change[lacking] == 0)]
        sound = np.delete(errors, vague)
        if len(sound := sound[sound > 0]):
            errors[vague] = np.maximum(errors[vague], np.median(sound))
    return np.where(errors > 0, errors, np.nan)


def _require_whole_table(change: Floats, p: Floats) -> None:
    tested = ~np.isnan(change + p).any(axis=0)
    if not (rows := int(tested.sum())):
        return
    two_sided, sizes = np.minimum(1, 2 * p[:, tested].min(axis=0)), np.abs(change[tested])
    largest, least, usual = two_sided.max(), sizes.min(), np.median(sizes)
    # Unchanged genes have uniform p-values, and changes that are densest around zero.
    unchanged = rows if largest <= _SMALL_P else _LEAST_NULL_SHARE * rows
    has_hole = 0 < least < usual and (1 - least / usual / 4) ** rows < _CHANCE
    if largest**unchanged < _CHANCE:
        fault = (
            f"none of its {rows:,} p-values is above {largest:.2g}, so it holds only the top genes"
        )
    elif has_hole and np.median(two_sided) < 0.4:
        fault = f"none of its {rows:,} changes is below {least:.2g}, so it holds only large changes"
    elif rows >= _MANY_ROWS and abs(np.sign(change[tested]).sum()) == rows:
        fault = f"all its {rows:,} changes have one sign, so it holds only some genes, or no logs"
    elif np.quantile(sizes, 0.75) > _MOST_LOG2_CHANGE:
        raise InputError(
            f"a quarter of its changes pass {_MOST_LOG2_CHANGE}, so they are not logarithms. "
            "Repeat that analysis on log2 values."
        )
    else:
        return
    raise InputError(
        f"{fault}, and every FDR would be too small. Save the table of all genes "
        "(in limma, topTable with number=Inf; in edgeR, topTags with n=Inf)."
    )
