"""NCBI's gene_info: Entrez ids, symbols, aliases and Ensembl ids of one species."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from cdep.errors import InputError
from cdep.formats.files import read_text_bytes, reading, remembered
from cdep.formats.layout import find_grid
from cdep.formats.tables import name_key
from cdep.genes.dates import RENAMED
from cdep.genes.ids import ENSEMBL, ENTREZ, HUMAN, MOUSE, RAT

SPECIES = {
    HUMAN: ("9606", "Mammalia"),
    MOUSE: ("10090", "Mammalia"),
    RAT: ("10116", "Mammalia"),
    "Bos taurus": ("9913", "Mammalia"),
    "Sus scrofa": ("9823", "Mammalia"),
    "Danio rerio": ("7955", "Non-mammalian_vertebrates"),
    "Gallus gallus": ("9031", "Non-mammalian_vertebrates"),
    "Drosophila melanogaster": ("7227", "Invertebrates"),
    "Caenorhabditis elegans": ("6239", "Invertebrates"),
    "Arabidopsis thaliana": ("3702", "Plants"),
}
_COLUMNS = ("taxid", "geneid", "symbol", "synonyms", "dbxrefs")


@dataclass(frozen=True)
class GeneInfo:
    """The columns of one species' rows."""

    species: str | None
    ids: list[str]
    names: list[str]
    aliases: list[str]
    references: list[str]

    @cached_property
    def symbols(self) -> "pd.Series[str]":
        return pd.Series(self.names, index=self.ids, dtype=object)

    def entrez_ids(self, genes: Iterable[str], kind: str) -> list[str | None]:
        """None for a gene that is unknown, or could be either of two."""
        if kind == ENTREZ:
            return list(genes)
        if kind == ENSEMBL:
            return [self._by_ensembl.get(gene) for gene in genes]
        exact, loose = self._by_symbol
        return [exact.get(gene) or loose.get(gene.upper()) or self._odd(gene) for gene in genes]

    def _odd(self, gene: str) -> str | None:
        """Tables of symbols often fall back on the Ensembl id of a gene that has none."""
        return self._by_ensembl.get(gene.partition(".")[0]) if gene.startswith("ENS") else None

    @cached_property
    def _by_ensembl(self) -> dict[str, str | None]:
        return _unambiguous(
            (ensembl, gene)
            for gene, references in zip(self.ids, self.references, strict=True)
            for ensembl in re.findall(r"Ensembl:(\w+)", references)
        )

    @cached_property
    def _by_symbol(self) -> tuple[dict[str, str | None], dict[str, str | None]]:
        """A current symbol outranks another gene's alias."""
        aliases = _unambiguous(
            (alias, gene)
            for gene, aliases in zip(self.ids, self.aliases, strict=True)
            for alias in aliases.upper().split("|")
            if alias != "-"
        )
        placeholders = {f"LOC{gene}": gene for gene in self.ids}
        current = _unambiguous(zip(map(str.upper, self.names), self.ids, strict=True))
        # SEPT2 is also listed as an alias of SEPTIN6.
        renamed = {old: current[new] for old, new in RENAMED.items() if new in current}
        exact = _unambiguous(zip(self.names, self.ids, strict=True))
        return exact, aliases | renamed | placeholders | current


def _unambiguous(pairs: Iterable[tuple[str, str]]) -> dict[str, str | None]:
    found: dict[str, str | None] = {}
    for name, gene in pairs:
        found[name] = gene if found.get(name, gene) == gene else None
    return found


def read_gene_info(path: Path, species: str | None) -> GeneInfo:
    """The rows of `species`; if that is unknown, of the species that has most."""
    tables = _read(path)
    largest = max(tables.values(), key=lambda table: len(table.ids))
    if species not in SPECIES:
        return largest
    if SPECIES[species][0] not in tables:
        raise InputError(
            f"{path} describes {largest.species or 'another species'}, but the study is of "
            f"{species}. Give that species' gene_info."
        )
    return tables[SPECIES[species][0]]


@remembered(1)
def _read(path: Path) -> dict[str, GeneInfo]:
    with reading(path):
        grid = find_grid(read_text_bytes(path), lambda cells: "GeneID" in cells)
        keys = list(map(name_key, grid.header))
        if not set(_COLUMNS) <= set(keys) or not grid.first_rows(1):
            raise InputError(
                "this is not NCBI's gene_info, which has the columns tax_id, GeneID, Symbol, "
                "Synonyms and dbXrefs."
            )
        (taxa, *columns), _ = grid.read([keys.index(name) for name in _COLUMNS])
    rows = defaultdict(list)
    for row, taxon in enumerate(taxa):
        rows[taxon].append(row)
    names = {taxon: name for name, (taxon, _) in SPECIES.items()}
    return {
        taxon: GeneInfo(names.get(taxon), *([column[row] for row in kept] for column in columns))
        for taxon, kept in rows.items()
    }
