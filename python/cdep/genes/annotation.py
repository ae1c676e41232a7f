"""Choosing how a study's rows become genes."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import filterfalse
from pathlib import Path

import pandas as pd

from cdep.errors import InputError, listing
from cdep.formats.files import reading, remembered
from cdep.formats.geo.deposit import Deposit
from cdep.formats.geo.family import read_platform_tables
from cdep.formats.geo.reader import is_geo_file
from cdep.formats.grid import Grid
from cdep.formats.tables import open_grid
from cdep.genes.ids import ENSEMBL, PROBE, PROBE_NUMBERS, SYMBOL, are_real_symbols, kind_of
from cdep.genes.platforms import Platform, accession_column, platform_of
from cdep.model.decision import Decision

_NOT_A_SYMBOL = re.compile(r"|-.*|NA|NULL|[A-Z]{1,2}_?\d{5,}|.*(?:///|\s).*")
_FEW_IDS = 200


@dataclass(frozen=True)
class Naming:
    """How a table's rows become genes. Without `gene_of` the rows' ids are the genes."""

    gene_of: "pd.Series[str] | None" = None
    symbols: "pd.Series[str] | None" = None
    kind: str | None = None
    decisions: tuple[Decision, ...] = ()


@remembered(8)
def _read_platforms(path: Path) -> dict[str, Platform | str]:
    """Each platform in the file; for one that names no genes, what to do about that."""
    from_geo = is_geo_file(path)
    with reading(path):
        tables = read_platform_tables(path) if from_geo else {path.name: open_grid(path)}
        return {name: platform_of(grid, name) or _remedy(grid) for name, grid in tables.items()}


def _remedy(grid: Grid) -> str:
    if column := accession_column(grid):
        return (
            f"It has only RefSeq or GenBank accessions, in {column!r}. In `platform`, give a "
            "two-column table of probes and genes, from the chip's Bioconductor annotation "
            "package (such as hugene20sttranscriptcluster.db), its maker, or Ensembl's BioMart"
        )
    return (
        f"Its columns are {listing(grid.header, 20)}. In `platform`, give a two-column table of "
        "probes and genes"
    )


def through_file(path: Path, ids: list[str], measured_on: set[str], *, keep_multi: bool) -> Naming:
    platforms = _read_platforms(path)
    if not platforms:
        raise InputError(
            f"{path} has no probe table, as is usual for sequencing platforms. "
            "Leave `platform` empty."
        )
    name = min(measured_on & set(platforms) or platforms)
    # Unlike Affymetrix names, probe numbers mean something else on every platform.
    elsewhere = measured_on and name not in measured_on and re.fullmatch(r"GPL\d+", name)
    if elsewhere and (len(platforms) > 1 or all(map(str.isdigit, ids[:100]))):
        raise InputError(
            f"the samples are on {listing(measured_on)}, but {path} is of {listing(platforms)}."
        )
    platform = platforms[name]
    if isinstance(platform, Platform):
        return _through(platform, tuple(ids), keep_multi)
    if is_geo_file(path) and _are_genes(ids):
        return Naming()
    raise InputError(
        f"{path} lists no gene symbols, Entrez ids or Ensembl ids. {platform}, "
        "or write none to keep the probes."
    )


@lru_cache(2)
def _through(platform: Platform, ids: tuple[str, ...], keep_multi: bool) -> Naming:
    """Studies on one platform mostly list the same probes."""
    gene_of, decision = platform.genes_of(ids, keep_multi=keep_multi)
    return Naming(gene_of, platform.symbols, platform.kind, (decision,))


def within_series(series: Deposit, name: str, ids: list[str], *, keep_multi: bool) -> Naming:
    """Through the table that a family or data set file carries; otherwise rows stay probes."""
    grid = series.tables.get(name)
    platform = grid and platform_of(_with_symbol_column(grid), name)
    if grid and platform:
        if platform.source == "Identifier symbol":
            measured = {
                probe: tuple(filterfalse(_NOT_A_SYMBOL.fullmatch, genes))
                for probe, genes in platform.measured.items()
            }
            platform = replace(platform, measured=measured)
        return _through(platform, tuple(ids), keep_multi)
    return as_probes(name, ids)


def _with_symbol_column(grid: Grid) -> Grid:
    """A data set's IDENTIFIER is a symbol where the probe has one, and else a GenBank id."""
    if grid.header[1:2] != ["IDENTIFIER"] or "Gene symbol" in grid.header:
        return grid
    (cells,), _ = grid.read([1], ragged=True)
    if 4 * sum(_NOT_A_SYMBOL.fullmatch(cell) is None for cell in cells) < len(cells):
        return grid
    return replace(grid, header=[grid.header[0], "Identifier symbol", *grid.header[2:]])


def _are_genes(ids: list[str]) -> bool:
    """A spotted array's own names for its probes may be spelt much as symbols are."""
    kind = kind_of(ids)
    return kind == ENSEMBL or (kind == SYMBOL and (len(ids) < _FEW_IDS or are_real_symbols(ids)))


def as_probes(platform: str, ids: list[str]) -> Naming:
    if _are_genes(ids):
        return Naming()
    reason = (
        f"rows stay probes; for genes, put {platform or 'its accession'} or a file in `platform`"
    )
    kind = PROBE if kind_of(ids) == PROBE else f"{PROBE} of {platform}"
    return Naming(kind=kind, decisions=(Decision("platform", "none", reason),))


def of_one_chip(ids: list[str]) -> Naming:
    """Rows that are known to be a chip's, or that the user keeps: their long numbers may join."""
    return Naming(kind=PROBE if kind_of(ids) == PROBE_NUMBERS else None)
