"""Bringing studies into one gene namespace.

With NCBI's gene_info that is Entrez ids. Without it, it is the symbols that the studies' own
platforms or tables give.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from cdep.errors import InputError, listing
from cdep.genes.annotation import Naming
from cdep.genes.dates import is_date
from cdep.genes.gene_info import read_gene_info
from cdep.genes.ids import (
    ENSEMBL,
    ENTREZ,
    HUMAN,
    MOUSE,
    SYMBOL,
    UNKNOWN,
    Namespace,
    describe_ids,
    kinds_met,
    shared_species,
)
from cdep.genes.rows import plain_ids
from cdep.io import Sources
from cdep.model.decision import Decision
from cdep.ncbi.gene_files import locate_gene_info

_MAPPABLE = (ENTREZ, ENSEMBL, SYMBOL)
_LEAST_SHARE_MAPPED = 0.1


def needing_translation(namespaces: Mapping[str, Namespace], sources: Sources) -> set[str]:
    """The studies to load again with `translate=True, species=shared_species(namespaces)`.

    Raises InputError for mixed species, and for kinds of id that cannot be joined.
    """
    species = shared_species(namespaces)
    known = {
        name: space
        for name, space in namespaces.items()
        if space.kind != UNKNOWN or space.has_symbols
    }
    kinds = {space.kind for space in known.values()}
    # Symbols alone need no mapping, but a gene_info that was asked for brings aliases up to date.
    if len(kinds) < 2 and not (kinds == {SYMBOL} and sources.gene_info):
        return set()
    met = f"The studies name their genes in different ways: {kinds_met(known)}."
    if stuck := [
        name
        for name, space in known.items()
        if space.kind not in _MAPPABLE and not space.has_symbols
    ]:
        raise InputError(
            f"{met} In the `platform` column of {listing(stuck)}, give a GPL accession or a "
            "table that maps those ids to genes."
        )
    try:
        locate_gene_info(species or _likely_species(*known.values()), sources)
    except InputError as error:
        if not all(space.has_symbols for space in known.values()):
            raise InputError(
                f"{met} Joining them needs NCBI's gene_info: give that file as --gene-info or "
                f"CDEP_GENE_INFO. It could not be fetched: {error}"
            ) from None
        return {name for name, space in known.items() if space.kind != SYMBOL}
    return {name for name, space in known.items() if space.kind != ENTREZ}


def _likely_species(*namespaces: Namespace) -> str:
    return MOUSE if any(space.casing == "title" for space in namespaces) else HUMAN


def named_from(gene_info: Path, naming: Naming, ids: list[str], species: str | None) -> Naming:
    """The same genes, with gene_info's symbols if they had none."""
    if naming.symbols is not None:
        return naming
    genes, space = _genes(naming, ids, species)
    if space.kind not in (ENTREZ, ENSEMBL):
        return naming
    return replace(naming, symbols=symbols_from(gene_info, genes.tolist(), space))


def symbols_from(gene_info: Path, genes: list[str], space: Namespace) -> "pd.Series[str]":
    """The symbol of each Entrez or Ensembl id."""
    table = read_gene_info(gene_info, space.species)
    return pd.Series(table.entrez_ids(genes, space.kind), genes, dtype=object).map(table.symbols)


def fetched_symbols(
    genes: list[str], space: Namespace, sources: Sources
) -> "pd.Series[str] | None":
    """The same through a downloaded gene_info; None where that cannot be had or would not help."""
    if space.kind not in (ENTREZ, ENSEMBL):
        return None
    try:
        return symbols_from(locate_gene_info(space.species or HUMAN, sources), genes, space)
    except InputError:
        return None


def translated(naming: Naming, ids: list[str], sources: Sources, species: str | None) -> Naming:
    genes, space = _genes(naming, ids, species)
    try:
        path = locate_gene_info(space.species or _likely_species(space), sources)
    except InputError:
        if not space.has_symbols:
            raise
        path = None
    kind = space.kind
    targets = genes
    if naming.symbols is not None and (path is None or kind not in _MAPPABLE):
        targets, kind = genes.map(_by_gene(naming.symbols, kind)), SYMBOL
    if path is None:
        symbols, through = pd.Series(targets.array, index=targets.array), "the study's own symbols"
    else:
        table = read_gene_info(
            path, space.species or (_likely_species(space) if space.casing == "upper" else None)
        )
        if space.casing == "title" and table.species == HUMAN:
            raise InputError(
                f"{path} is for human genes, but symbols such as {listing(space.examples)} are not."
            )
        # Dates stay as they are, so that Study names them.
        names = targets.fillna("").tolist()
        entrez = table.entrez_ids(names, kind)
        found = [
            id_ or (name if is_date(name) else None)
            for id_, name in zip(entrez, names, strict=True)
        ]
        targets = pd.Series(found, index=genes.index, dtype=object)
        symbols, through, kind = table.symbols, path.name, ENTREZ
    total, mapped = genes.nunique(), genes[targets.notna().to_numpy()].nunique()
    reason = f"{mapped:,} of {total:,} {space.kind} ({mapped / total:.0%}) map through {through}"
    if mapped < _LEAST_SHARE_MAPPED * total:
        raise InputError(f"only {reason}. Check the species, and that the rows are genes.")
    decision = Decision("gene ids", kind, reason)
    return Naming(targets.dropna(), symbols, kind, (*naming.decisions, decision))


def _by_gene(symbols: "pd.Series[str]", kind: str) -> dict[str, str]:
    named = symbols.dropna()
    return dict(zip(plain_ids(list(named.index), kind), named, strict=True))


def _genes(
    naming: Naming, ids: list[str], species: str | None
) -> tuple["pd.Series[str]", Namespace]:
    """Each row's gene before translation, and what kind of ids those are."""
    genes = pd.Series(ids, index=ids, dtype=object) if naming.gene_of is None else naming.gene_of
    symbols = [] if naming.symbols is None else naming.symbols.dropna().tolist()
    space = describe_ids(list(set(genes)), kind=naming.kind, symbols=symbols, species=species)
    return pd.Series(plain_ids(genes.tolist(), space.kind), genes.index, dtype=object), space
