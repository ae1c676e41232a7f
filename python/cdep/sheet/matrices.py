"""Users' expression tables: delimited text, xlsx, GCT and AnnData."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from cdep._arrays import Floats
from cdep.errors import InputError, listing
from cdep.formats import gct, h5ad
from cdep.formats.columns import SAMPLED_ROWS, sample_columns
from cdep.formats.files import reading
from cdep.formats.frames import with_columns
from cdep.formats.grid import Grid
from cdep.formats.layout import is_number
from cdep.formats.tables import numbered, open_grid, undecoded
from cdep.genes.columns import gene_columns, id_column, may_name_genes
from cdep.model.decision import Decision
from cdep.sheet.samples import find_samples, match_names, one_column_each


@dataclass(frozen=True)
class Matrix:
    """Rows x samples under the sample table's names, and the columns of genes `beside` them."""

    values: pd.DataFrame
    beside: pd.DataFrame | None = None
    decisions: list[Decision] = field(default_factory=list)
    stated: str = ""

    @property
    def table(self) -> pd.DataFrame:
        """The values with those columns, as `Study` takes them."""
        return self.values if self.beside is None else with_columns(self.values, self.beside)


def own_samples(path: Path, wanted: str = "") -> pd.DataFrame:
    """The sample table that a file carries; for a plain table, only the samples' names.

    Of several measures of each sample, such as counts and FPKM, the pattern `wanted` may name one.
    """
    with reading(path):
        if h5ad.is_h5ad(path):
            return h5ad.read_samples(path)
        if gct.is_gct(path):
            return gct.read_gct(path)[1]
        grid = open_grid(path)
        places = sample_columns(grid.header, _first_numbers(grid), wanted)
        names = [grid.header[place] for place in places]
    return pd.DataFrame({"sample": names}, index=names)


def _first_numbers(grid: Grid) -> dict[int, Floats]:
    """The top of each named column that holds numbers. Whole numbers in the first are ids."""
    numbers = {}
    for place, cells in enumerate(zip(*grid.first_rows(SAMPLED_ROWS), strict=True)):
        values = _leniently(cells)
        found = np.isfinite(values).sum()
        # A few numbers among symbols are dates. A word among numbers is refused later.
        is_numeric = found and (found > len(cells) / 2 or len(set(cells)) <= found + 3)
        if is_numeric and grid.header[place] and (place or np.nansum(values % 1)):
            numbers[place] = values
    return numbers


def _leniently(cells: tuple[str, ...]) -> Floats:
    try:
        values = np.array(cells, float)
    except ValueError:
        values = np.array([c.replace(",", ".") if is_number(c) else "nan" for c in cells], float)
    return np.where(np.isfinite(values), values, np.nan)


def read_matrix(
    path: Path, samples: pd.DataFrame, wanted: list[str], *, of_probes: bool = False
) -> Matrix:
    """The columns of those `wanted` samples that the file has. Probes may be called 1, 2, 3."""
    with reading(path):
        if h5ad.is_h5ad(path):
            values, genes, stated = h5ad.read_values(path)
            return Matrix(_select_samples(values, samples, wanted), genes, stated=stated)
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
        + undecoded(*names, *columns)
    )


def _from_grid(
    grid: Grid, found: dict[str, list[int]], wanted: list[str], of_probes: bool
) -> Matrix:
    places = one_column_each(found, wanted)
    taken = {place for several in found.values() for place in several}
    rows = grid.first_rows(SAMPLED_ROWS)
    if not rows:
        raise InputError("the table has a header but no rows.")
    others = {
        place: [cells[place] for cells in rows]
        for place in range(len(grid.header))
        if place not in taken
    }
    id_place = id_column(grid.header, others, of_probes=of_probes)
    if id_place is None:
        raise InputError(
            f"no column holds gene or probe ids; the first are {listing(grid.header, 4)}. "
            "Put the ids in the first column."
        )
    del others[id_place]
    # The first rows may be controls, with no genes to show.
    beside = {place for place in others if may_name_genes(grid.header[place])}
    beside.update(gene_columns(grid.header, others).values())
    (ids, *texts), numbers = grid.read([id_place, *sorted(beside)], list(places.values()))
    index = pd.Index(ids, dtype=object, name=grid.header[id_place])
    names = numbered(grid.header[place] for place in sorted(beside))
    decisions = []
    if ignored := [grid.header[place] for place in others if grid.header[place]]:
        reason = f"not taken as samples: {listing(sorted(set(ignored)))}"
        decisions.append(Decision("columns", f"ids from {grid.header[id_place]!r}", reason))
    return Matrix(
        pd.DataFrame(numbers, index=index, columns=list(places), copy=False),
        pd.DataFrame(dict(zip(names, texts, strict=True)), index, dtype=object) if texts else None,
        decisions,
    )
