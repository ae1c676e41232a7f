"""Which kind of gene id the studies will share, and how each one gets there.

With NCBI's gene_info that is Entrez ids. Without it, it is the symbols that the studies' own
platforms or tables give.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from cdep.errors import InputError, listing
from cdep.genes.ids import (
    ENSEMBL,
    ENTREZ,
    HUMAN,
    MOUSE,
    SYMBOL,
    UNKNOWN,
    kinds_met,
    require_one_namespace,
    shared_species,
)
from cdep.genes.translation import MAPPABLE, Orthologues, Translation
from cdep.io import Sources
from cdep.model.evidence import Namespace
from cdep.ncbi.gene_files import locate_gene_info, locate_orthologues

Namespaces = Mapping[str, Namespace]


def translations(
    namespaces: Namespaces, sources: Sources, *, needs_symbols: bool = False
) -> dict[str, Translation]:
    """One for each study that must change. What cannot be joined is refused.

    With `needs_symbols`, gene_info is fetched for ids that have none, if it can be had.
    """
    spaces = _in_a_common_column(namespaces)
    chosen = {n: Translation(s.kind) for n, s in spaces.items() if s.kind != namespaces[n].kind}
    if sources.species and any(
        _species(s, sources.species) != sources.species for s in spaces.values()
    ):
        return _across_species(namespaces, sources, sources.species)
    try:
        species = shared_species(spaces) or _species(next(iter(spaces.values()), None), None)
    except InputError as error:
        raise InputError(f"{error} With --species human, cdep does that for you.") from None
    known = {n: s for n, s in spaces.items() if s.kind != UNKNOWN or s.has_symbols}
    if known and sources.gene_info:
        # Ids of no known kind can only be tried as symbols.
        namespaces = {
            n: s if n in known else replace(s, kind=SYMBOL) for n, s in namespaces.items()
        }
        known = {**namespaces, **known}
    kinds = {space.kind for space in known.values()}
    # Symbols alone need no mapping, but a gene_info that was asked for brings aliases up to date.
    if len(kinds) > 1 or (kinds == {SYMBOL} and sources.gene_info):
        return _to_one_kind({name: namespaces[name] for name in known}, species, sources)
    if not chosen and kinds <= set(MAPPABLE):
        lacking = needs_symbols and not any(space.has_symbols for space in known.values())
        if kinds and (
            path := _gene_info(species, sources) if sources.gene_info or lacking else None
        ):
            return dict.fromkeys(known, Translation(None, path, species))
    require_one_namespace(spaces)
    return chosen


def misfits(namespaces: Namespaces, sources: Sources) -> dict[str, str]:
    """The studies whose species or ids cannot be joined to those of most studies, and why."""
    species = Counter(space.species for space in namespaces.values() if space.species)
    kinds = Counter(space.kind for space in namespaces.values())

    def usualness(name: str) -> tuple[int, int]:
        return species[namespaces[name].species or ""], kinds[namespaces[name].kind]

    usual, found = max(sorted(namespaces), key=usualness, default=""), {}
    for name, space in namespaces.items():
        try:
            translations({usual: namespaces[usual], name: space}, sources)
        except InputError as error:
            found[name] = f"Study {name!r}: {error}"
    return found


def _in_a_common_column(namespaces: Namespaces) -> Namespaces:
    """A result table often has several kinds of id, of which one may be everyone's."""
    offers = [{space.kind, *space.other_kinds} for space in namespaces.values()]
    if len({space.kind for space in namespaces.values()}) > 1:
        for kind in (SYMBOL, ENSEMBL, ENTREZ):
            if all(kind in offer for offer in offers):
                return {name: replace(space, kind=kind) for name, space in namespaces.items()}
    return namespaces


def _species(space: Namespace | None, assumed: str | None) -> str | None:
    """The stated species, or else what the symbols' spelling suggests."""
    if space is None or space.species:
        return space.species if space else None
    if space.casing == "title":
        return MOUSE if assumed in (None, HUMAN) else assumed
    return HUMAN if space.casing == "upper" else assumed


def _gene_info(species: str | None, sources: Sources) -> Path | None:
    try:
        return locate_gene_info(species or HUMAN, sources)
    except InputError:
        return None


def _to_one_kind(
    known: Namespaces, species: str | None, sources: Sources
) -> dict[str, Translation]:
    met = f"The studies name their genes in different ways: {kinds_met(known)}."
    _require_genes(known, met)
    species = species or next(filter(None, (_species(s, None) for s in known.values())), None)
    try:
        path = locate_gene_info(species or HUMAN, sources)
    except InputError as error:
        if not all(space.has_symbols for space in known.values()):
            raise InputError(
                f"{met} Joining them needs NCBI's gene_info: give that file as --gene-info or "
                f"CDEP_GENE_INFO. It could not be fetched: {error}"
            ) from None
        return {name: Translation(SYMBOL) for name, space in known.items() if space.kind != SYMBOL}
    return {name: _to_entrez(space, path, species) for name, space in known.items()}


def _to_entrez(space: Namespace, gene_info: Path, species: str | None) -> Translation:
    return Translation(None if space.kind == ENTREZ else ENTREZ, gene_info, species)


def _require_genes(namespaces: Namespaces, met: str) -> None:
    if stuck := [n for n, s in namespaces.items() if s.kind not in MAPPABLE and not s.has_symbols]:
        raise InputError(
            f"{met} In the `platform` column of {listing(stuck)}, give a GPL accession or a "
            "table that maps those ids to genes."
        )


def _across_species(
    namespaces: Namespaces, sources: Sources, target: str
) -> dict[str, Translation]:
    """Orthologues are pairs of Entrez ids, so each study first gets its own species' ids."""
    _require_genes(namespaces, f"Orthologues join genes, but there are {kinds_met(namespaces)}.")
    named = _gene_info(target, sources)
    pairs, found = Orthologues(locate_orthologues(sources), target, named), {}
    for name, space in namespaces.items():
        species = _species(space, target) or target
        path = None if space.kind == ENTREZ else locate_gene_info(species, sources)
        if species != target:
            found[name] = Translation(ENTREZ, path, species, pairs)
        elif path := path or named:
            found[name] = _to_entrez(space, path, species)
    return found
