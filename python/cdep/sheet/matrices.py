"""Users' expression tables: delimited text, xlsx, GCT and AnnData."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from cdep.errors import InputError, listing
from cdep.formats import gct, h5ad
from cdep.formats.files import reading
from cdep.formats.grid import Grid
from cdep.formats.layout import is_number
from cdep.formats.tables import name_key, open_grid
from cdep.genes.ids import SYMBOL, UNKNOWN, kind_of
from cdep.genes.platforms import gene_columns, symbols_among
from cdep.model.decision import Decision
from cdep.sheet.samples import find_samples, is_row_number, match_names, one_column_each

_SAMPLED_ROWS = 200
_ID_NAMES = {"", "id", "idref", "name", "gene", "geneid", "probe", "probeid", "probeset", "feature"}
_NOT_IDS = {"chr", "chromosome", "start", "end", "strand", "length", "description", "biotype"}


@dataclass(frozen=True)
class Matrix:
    """Rows x samples under the sample table's names, and any symbols that stood beside them."""

    values: pd.DataFrame
    symbols: "pd.Series[str] | None" = None
    decisions: list[Decision] = field(default_factory=list)
    stated: str = ""


def own_samples(path: Path) -> pd.DataFrame:
    """The sample table that a file carries; for a plain table, only the samples' names."""
    with reading(path):
        if h5ad.is_h5ad(path):
            return h5ad.read_samples(path)
        if gct.is_gct(path):
            return gct.read_gct(path)[1]
        grid = open_grid(path)
        names = [grid.header[place] for place in _numeric_columns(grid)]
    return pd.DataFrame({"sample": names}, index=names)


def read_matrix(
    path: Path, samples: pd.DataFrame, wanted: list[str], *, of_probes: bool = False
) -> Matrix:
    """The columns of those `wanted` samples that the file has. Probes may be called 1, 2, 3."""
    with reading(path):
        if h5ad.is_h5ad(path):
            values, genes, stated = h5ad.read_values(path)
            symbols = symbols_among(genes)
            return Matrix(_select_samples(values, samples, wanted), symbols, stated=stated)
        names = list(samples.index)
        grid = gct.read_gct(path)[0] if gct.is_gct(path) else open_grid(path, _HeaderScore(names))
        found = find_samples(samples, grid.header)
        if not found:
            raise no_samples(names, grid.header, [cells[0] for cells in grid.first_rows(50)])
        return _from_grid(grid, found, wanted, of_probes)


class _HeaderScore:
    """How many samples a row names. It stops looking once a row has named them all."""

    def __init__(self, names: list[str]) -> None:
        self.names = names
        self.numbered = any(map(is_number, names))
        self.best: list[str] | None = None

    def __call__(self, cells: list[str]) -> int:
        if self.best is not None:
            return len(self.names) if cells == self.best else 0
        texts = cells if self.numbered else [cell for cell in cells if not is_number(cell)]
        count = len(match_names(self.names, texts)) if len(texts) > 1 else 0
        if count == len(self.names):
            self.best = cells
        return count if count > 1 else 0


def _select_samples(values: pd.DataFrame, samples: pd.DataFrame, wanted: list[str]) -> pd.DataFrame:
    found = find_samples(samples, list(values.columns))
    if not found:
        raise no_samples(list(samples.index), list(values.columns), list(values.index[:50]))
    places = one_column_each(found, wanted)
    return values.iloc[:, list(places.values())].set_axis(list(places), axis=1)


def no_samples(names: list[str], columns: list[str], rows: list[str]) -> InputError:
    if len(match_names(names, rows)) > 1:
        return InputError("the samples are in rows. Transpose the table: a column a sample.")
    return InputError(
        f"no column is named after a sample. The columns are {listing(columns, 5)}, and the "
        f"samples are {listing(names, 5)}. Use the same names in both."
    )


def _from_grid(
    grid: Grid, found: dict[str, list[int]], wanted: list[str], of_probes: bool
) -> Matrix:
    places = one_column_each(found, wanted)
    taken = {place for several in found.values() for place in several}
    rows = grid.first_rows(_SAMPLED_ROWS)
    if not rows:
        raise InputError("the table has a header but no rows.")
    others = {
        place: [cells[place] for cells in rows]
        for place in range(len(grid.header))
        if place not in taken
    }
    id_place = _id_column(grid.header, others, of_probes)
    beside = {place: cells for place, cells in others.items() if place != id_place}
    symbol_place = gene_columns(grid.header, beside).get(SYMBOL, id_place)
    texts, numbers = grid.read(list(dict.fromkeys([id_place, symbol_place])), list(places.values()))
    ids = pd.Index(texts[0], dtype=object)
    decisions = []
    if ignored := [
        grid.header[place] for place in others if place != id_place and grid.header[place]
    ]:
        reason = f"not in the sample table: {listing(sorted(ignored))}"
        decisions.append(Decision("columns", f"genes from {grid.header[id_place]!r}", reason))
    return Matrix(
        pd.DataFrame(numbers, index=ids, columns=list(places), copy=False),
        pd.Series(texts[1], index=ids) if symbol_place != id_place else None,
        decisions,
    )


def _id_column(header: list[str], others: dict[int, list[str]], of_probes: bool) -> int:
    """The first column that is named or spelt like ids; failing that, the first that could be."""
    possible = [
        place
        for place, cells in others.items()
        if name_key(header[place]) not in _NOT_IDS and _could_be_ids(cells)
    ]
    counters = [
        place
        for place in possible
        if is_row_number(others[place]) and not (of_probes and header[place])
    ]
    possible = [place for place in possible if place not in counters] or possible
    if not possible:
        raise InputError(
            f"no column holds gene or probe ids; the first are {listing(header, 4)}. "
            "Put the ids in the first column."
        )
    if possible[0] == 0 and name_key(header[0]) in _ID_NAMES:
        return 0
    annotated = set(gene_columns(header, others).values())
    for place in possible:
        spelt = not is_number(others[place][0]) and kind_of(others[place]) != UNKNOWN
        if name_key(header[place]) in _ID_NAMES or place in annotated or spelt or place == 0:
            return place
    return possible[0]


def _could_be_ids(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    wordy = sum(" " in cell.replace(" /// ", "") for cell in filled)
    fractions = sum(is_number(cell) and not cell.removesuffix(".0").isdigit() for cell in filled)
    varied = len(set(filled)) > min(20, len(filled) // 4)
    return varied and 2 * (wordy + fractions) < len(filled)


def _numeric_columns(grid: Grid) -> list[int]:
    rows = grid.first_rows(_SAMPLED_ROWS)
    return [
        place
        for place, name in enumerate(grid.header)
        if place
        and name_key(name) not in _NOT_IDS | _ID_NAMES
        and any(is_number(cells[place]) for cells in rows)
    ]
