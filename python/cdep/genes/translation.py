"""Bringing one study's genes under the ids that all studies share."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from cdep.errors import InputError, listing
from cdep.genes.gene_info import GeneInfo, read_gene_info
from cdep.genes.ids import ENSEMBL, ENTREZ, HUMAN, SYMBOL, UNKNOWN
from cdep.genes.orthologues import read_orthologues
from cdep.model.decision import Decision
from cdep.model.evidence import GeneNames, Namespace

MAPPABLE = (ENTREZ, ENSEMBL, SYMBOL)
_LEAST_SHARE_MAPPED = 0.1


@dataclass(frozen=True)
class Renaming:
    """A study's new names. `gene_of` maps its old ids to the new, unless they stay the same."""

    names: GeneNames
    gene_of: "pd.Series[str] | None" = None
    kind: str | None = None
    species: str | None = None
    decisions: tuple[Decision, ...] = ()


@dataclass(frozen=True)
class Orthologues:
    """The file of pairs, and the species that they lead to, with its gene_info if there is one."""

    path: Path
    species: str
    gene_info: Path | None


@dataclass(frozen=True)
class Translation:
    """To ids of `kind`: Entrez ids through `gene_info`, or else the study's own symbols.

    With no `kind`, the ids stay, and gene_info only brings their symbols up to date.
    """

    kind: str | None
    gene_info: Path | None = None
    species: str | None = None
    orthologues: Orthologues | None = None

    @property
    def files(self) -> dict[str, Path]:
        files = {"gene_info": self.gene_info}
        if self.orthologues is not None:
            files["orthologues"] = self.orthologues.path
            files["gene_info of orthologues"] = self.orthologues.gene_info
        return {role: path for role, path in files.items() if path}

    def of(self, names: GeneNames, space: Namespace) -> Renaming:
        ids = pd.Series(names.ids, names.ids, dtype=object)
        own = (
            ids
            if space.kind == SYMBOL or (space.kind == UNKNOWN and not space.has_symbols)
            else names.symbols
        )
        table = None if self.gene_info is None else self._table(self.gene_info, space)
        if self.kind is None:
            assert table is not None
            current = _entrez_ids(table, ids, space.kind).map(table.symbols)
            return Renaming(_up_to_date(names.ids, current, own, names.former))
        source, kind = (ids, space.kind) if self._takes_ids(space) else (own, SYMBOL)
        assert source is not None
        genes = source if table is None else _entrez_ids(table, source, kind)
        through = self.gene_info.name if self.gene_info else "the study's own symbols"
        decisions = [Decision("gene ids", self.kind, _mapped(genes, space.kind, through))]
        species = space.species
        if (pairs := self.orthologues) is not None:
            genes = genes.map(read_orthologues(pairs.path, self.species or HUMAN, pairs.species))
            reason = _mapped(genes, f"genes of {self.species}", pairs.path.name)
            decisions.append(Decision("orthologues", pairs.species, reason))
            table = read_gene_info(pairs.gene_info, pairs.species) if pairs.gene_info else None
            species, own = pairs.species, None
        genes = genes.dropna()
        new = pd.Index(sorted(set(genes)), dtype=str, name="gene")
        if own is not None:
            own = own[genes.index].set_axis(genes.tolist()).dropna()
            own = own[~own.index.duplicated()]
        named = _up_to_date(new, table.symbols if table else None, own, None)
        return Renaming(named, genes, self.kind, species, tuple(decisions))

    def _takes_ids(self, space: Namespace) -> bool:
        return space.kind == self.kind or (self.gene_info is not None and space.kind in MAPPABLE)

    def _table(self, path: Path, space: Namespace) -> GeneInfo:
        table = read_gene_info(path, self.species)
        if space.casing == "title" and table.species == HUMAN:
            raise InputError(
                f"{path} is for human genes, but symbols such as {listing(space.examples)} are not."
            )
        return table


def _entrez_ids(table: GeneInfo, genes: "pd.Series[str]", kind: str) -> "pd.Series[str]":
    return pd.Series(table.entrez_ids(genes.fillna("").tolist(), kind), genes.index, dtype=object)


def _mapped(genes: "pd.Series[str]", what: str, through: str) -> str:
    mapped, total = genes.count(), len(genes)
    reason = f"{mapped:,} of {total:,} {what} ({mapped / total:.0%}) map through {through}"
    if mapped < _LEAST_SHARE_MAPPED * total:
        raise InputError(f"only {reason}. Check the species, and that the rows are genes.")
    return reason


def _up_to_date(
    ids: "pd.Index[str]",
    current: "pd.Series[str] | None",
    own: "pd.Series[str] | None",
    former: "pd.Series[str] | None",
) -> GeneNames:
    """A current symbol outranks the study's own, which is kept so that either finds the gene."""
    current, own = (None if each is None else each.reindex(ids) for each in (current, own))
    if current is None or own is None:
        return GeneNames(ids, own if current is None else current)
    symbols = current.where(current.notna(), own)
    replaced = own.where(own != symbols, former if former is not None else None)
    return GeneNames(ids, symbols, replaced if replaced.notna().any() else None)
