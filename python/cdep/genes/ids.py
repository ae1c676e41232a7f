"""Kinds of gene id, and whether studies name their genes alike."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from cdep.errors import InputError, listing
from cdep.model.evidence import Namespace

ENTREZ = "Entrez ids"
ENSEMBL = "Ensembl ids"
SYMBOL = "symbols"
PROBE = "probe ids"
UNKNOWN = "unrecognised ids"
HUMAN, MOUSE, RAT = "Homo sapiens", "Mus musculus", "Rattus norvegicus"

_PATTERNS = {
    # Affymetrix's numbered probe sets fill a range that Entrez skips for the usual species.
    "probe numbers": r"\d{7,8}",
    ENTREZ: r"\d+(?:\.0)?",
    ENSEMBL: r"ENS[A-Z]*G\d{6,}.*",
    "Ensembl transcript ids": r"ENS[A-Z]*T\d{6,}.*",
    "RefSeq ids": r"[NX][MR]_\d+(?:\.\d+)?",
    "UniGene ids": r"[A-Z][a-z]{1,2}\.\d+",
    PROBE: r".+_(?:at|st|AT|ST)|(?i:ILMN_\d+|A_\d\d_P\d+|TC\w{7,}\.\w+\.\d)|GI_\d+-\w",
    "GenBank ids": r"(?:[A-FH-Z]\d{5}|[A-Z]{2}\d{6})",
    SYMBOL: r"[A-Za-z][A-Za-z0-9.@-]{1,19}|\d{7}[A-Z]\d\dRik",
}
_KINDS = re.compile("|".join(f"({pattern})" for pattern in _PATTERNS.values()))
_SAMPLED_IDS = 128
_LEAST_STEMS = 5
_ENSEMBL_SPECIES = {"ENSG": HUMAN, "ENSMUSG": MOUSE, "ENSRNOG": RAT, "ENSDARG": "Danio rerio"}
_COMMON_NAMES = {"human": HUMAN, "mouse": MOUSE, "rat": RAT}


def kind_of(ids: Sequence[str]) -> str:
    """What most of the ids are, whatever their order."""
    sample = _sample(ids)
    matches = [_KINDS.fullmatch(id_) for id_ in sample]
    votes = Counter(match.lastindex for match in matches if match and match.lastindex)
    for group, count in votes.most_common(1):
        kind = list(_PATTERNS)[group - 1]
        # Made-up ids such as g1, g2 are one stem and a number.
        stems = {id_.rstrip("0123456789") for id_ in sample}
        if 2 * count > len(sample) and (kind != SYMBOL or len(stems) >= _LEAST_STEMS):
            return kind
    return UNKNOWN


def _sample(ids: Sequence[str]) -> list[str]:
    ordered = sorted(filter(None, ids))
    return ordered[:: max(1, len(ordered) // _SAMPLED_IDS)]


def species_name(name: str) -> str:
    return _COMMON_NAMES.get(name.strip().lower(), name.strip().capitalize())


def describe_ids(
    genes: Sequence[str],
    *,
    kind: str | None = None,
    symbols: Sequence[str] = (),
    species: str | None = None,
) -> Namespace:
    """The namespace of some genes. `kind` and `species` are recognised unless they are known."""
    kind = kind or kind_of(genes)
    sample = _sample(genes)
    if species is None and kind == ENSEMBL:
        prefixes = Counter(re.split(r"\d", gene)[0] for gene in sample)
        prefix = prefixes.most_common(1)[0][0]
        species = _ENSEMBL_SPECIES.get(prefix, f"the species of {prefix} ids")
    spelt = sample if kind == SYMBOL else _sample(symbols)
    return Namespace(
        kind=kind,
        species=species and species_name(species),
        has_symbols=kind == SYMBOL or 2 * len(symbols) > len(genes),
        casing=_casing(spelt),
        examples=tuple(sample[len(sample) // 2 :][:2]),
    )


def _casing(symbols: Sequence[str]) -> str | None:
    upper = sum(symbol.isupper() for symbol in symbols)
    title = sum(symbol[0].isupper() and symbol[1:].islower() for symbol in symbols)
    if max(upper, title) <= 0.7 * len(symbols):
        return None
    return "upper" if upper > title else "title"


def shared_species(namespaces: Mapping[str, Namespace]) -> str | None:
    """The studies' one species, where any of them states it. Mixed species are refused."""
    stated = _grouped(namespaces, lambda space: space.species)
    # A study that states no species still shows by its spelling whether it is human.
    spelling = _grouped(namespaces, _spelling)
    for groups in (stated, spelling):
        if len(groups) > 1:
            met = "; ".join(f"{label} in {listing(names, 4)}" for label, names in groups.items())
            raise InputError(
                f"The studies are of different species: {met}. Analyse each species on its own, "
                "or map the genes to one species' orthologues first."
            )
    return next(iter(stated), None)


def _spelling(space: Namespace) -> str | None:
    if space.species == HUMAN or (space.species is None and space.casing == "upper"):
        return "human genes (symbols such as TP53)"
    if space.casing == "title" or space.species in (MOUSE, RAT):
        return "mouse or rat genes (symbols such as Trp53)"
    return None


def kinds_met(namespaces: Mapping[str, Namespace]) -> str:
    return "; ".join(
        f"{kind} (such as {listing(namespaces[names[0]].examples)}) in {listing(names, 4)}"
        for kind, names in _grouped(namespaces, lambda space: space.kind).items()
    )


def require_one_namespace(namespaces: Mapping[str, Namespace]) -> None:
    """Refuse mixed species, and kinds of id that cannot match. Unrecognised ids pass."""
    shared_species(namespaces)
    if len({space.kind for space in namespaces.values()} - {UNKNOWN}) > 1:
        raise InputError(
            f"The studies name their genes in different ways: {kinds_met(namespaces)}. "
            "Give them one kind of id. From a study sheet, cdep maps probes through the "
            "`platform` column, and Entrez ids, Ensembl ids and symbols through NCBI's gene_info."
        )


def _grouped(
    namespaces: Mapping[str, Namespace], label_of: Callable[[Namespace], str | None]
) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for name, space in namespaces.items():
        if label := label_of(space):
            groups.setdefault(label, []).append(name)
    return groups
