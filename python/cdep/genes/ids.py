"""Kinds of gene id, and whether studies name their genes alike."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from cdep._arrays import Floats
from cdep._core import text
from cdep.errors import InputError, listing
from cdep.model.evidence import Namespace

ENTREZ = "Entrez ids"
ENSEMBL = "Ensembl ids"
SYMBOL = "symbols"
PROBE = "probe ids"
PROBE_NUMBERS = "probe numbers"
ROW_NUMBERS = "row or probe numbers"
LOCAL = "run-local ids"
ACCESSIONS = REFSEQ, GENBANK = "RefSeq ids", "GenBank ids"
UNKNOWN = "unrecognised ids"
GENES = (ENTREZ, ENSEMBL, SYMBOL)
# The same id is another gene in the next study.
PRIVATE = (PROBE_NUMBERS, ROW_NUMBERS, LOCAL)
HUMAN, MOUSE, RAT = "Homo sapiens", "Mus musculus", "Rattus norvegicus"

# Cufflinks, StringTie, Trinity, Iso-Seq, Bambu, Corset and Novogene number what they assemble.
LOCAL_ID = (
    r"(?:XLOC|TCONS)_\d+|(?:M?STRG|CUFF|PB|[Nn]ovel)(?:\.\d+)+|TRINITY_DN\d+_c\d+_g\d+(?:_i\d+)?"
    r"|(?:BambuGene|Novel|Unigene)\d+|Cluster-\d+\.\d+"
)
PROBE_ID = r"[^|;,: ]+_(?:at|st|AT|ST)|(?i:ILMN_\d+|A_\d\d_P\d+|TC\w{7,}\.\w+\.\d)|GI_\d+-\w"
_PATTERNS = {
    # Affymetrix's numbered probe sets fill a range that Entrez skips for the usual species.
    PROBE_NUMBERS: r"\d{7,8}",
    ENTREZ: r"\d+(?:\.0)?",
    ENSEMBL: r"ENS[A-Z]*G\d{6,}.*",
    "Ensembl transcript ids": r"ENS[A-Z]*T\d{6,}.*",
    REFSEQ: r"[NX][MR]_\d+(?:\.\d+)?",
    LOCAL: LOCAL_ID,
    "UniGene ids": r"[A-Z][a-z]{1,2}\.\d+",
    PROBE: PROBE_ID,
    GENBANK: r"(?:[A-FH-Z]\d{5}|[A-Z]{2}\d{6})",
    SYMBOL: r"[A-Za-z][A-Za-z0-9.@-]{1,19}|\d{7}[A-Z]\d\dRik",
}
_KINDS = re.compile("|".join(f"({pattern})" for pattern in _PATTERNS.values()))
# Large families, which make up a tenth of a vertebrate's symbols, and the loci of Arabidopsis,
# yeast and the fruit fly.
_FAMILIES = re.compile(
    r"(?:ZNF|ZFP|SLC|M?RP[LS]|TMEM|CCDC|FAM|KRT|COL|CYP|IL|CD|RAB|USP|RNF|TRIM|DDX|GPR|ATP|EIF)"
    r"\d{1,3}[A-Z]{0,2}\d{0,2}|AT\dG\d{5}|Y[A-P][LR]\d{3}[WC]|CG\d{4,5}",
    re.IGNORECASE,
)
# No human gene has these Entrez ids, and no other usual species has any below 100.
_NOT_HUMAN = ((0, 0), (4, 8), (11_400, 22_700))
_SAMPLED_IDS = 256
_LEAST_STEMS = 5
_ENSEMBL_SPECIES = {"ENSG": HUMAN, "ENSMUSG": MOUSE, "ENSRNOG": RAT, "ENSDARG": "Danio rerio"}
_COMMON_NAMES = {"human": HUMAN, "mouse": MOUSE, "rat": RAT}


def kind_of(ids: Sequence[str]) -> str:
    """What most of the ids are, whatever their order."""
    sample = sample_of(ids)
    matches = [_KINDS.fullmatch(id_) for id_ in sample]
    votes = Counter(match.lastindex for match in matches if match and match.lastindex)
    for group, count in votes.most_common(1):
        kind = list(_PATTERNS)[group - 1]
        # Made-up ids such as g1, g2 are one stem and a number.
        stems = {id_.rstrip("0123456789") for id_ in sample}
        if 2 * count > len(sample) and (kind != SYMBOL or len(stems) >= _LEAST_STEMS):
            return kind
    return UNKNOWN


def sample_of(ids: Sequence[str]) -> list[str]:
    """A few of the distinct ids, sorted, and the same few whatever the order."""
    if len(ids) > 4 * _SAMPLED_IDS:
        drawn = np.flatnonzero(text.hashes(ids) < np.uint64(2**64 // len(ids) * _SAMPLED_IDS))
        if len(sample := {ids[at] for at in drawn.tolist()}) > _SAMPLED_IDS // 8:
            return sorted(sample - {""})
    ordered = sorted(set(ids) - {""})
    return ordered[:: max(1, len(ordered) // _SAMPLED_IDS)]


def are_real_symbols(ids: Sequence[str]) -> bool:
    """Whether well-known genes are among the ids. Clones' names are spelt like symbols too."""
    return len({id_[:3].upper() for id_ in filter(_FAMILIES.fullmatch, sample_of(ids))}) > 1


def is_numbering(ids: Sequence[str]) -> bool:
    """Whether numbers count rows or spots, though some rows have since been taken out."""
    most = 10 * len(ids)
    if (_whole_numbers(ids[:: 1 + len(ids) // _SAMPLED_IDS]) > most).any():
        return False
    numbers = _whole_numbers(ids)
    unassigned = any(((low <= numbers) & (numbers <= high)).any() for low, high in _NOT_HUMAN)
    return unassigned and bool(numbers.min() < 100 and numbers.max() <= most)


def _whole_numbers(ids: Sequence[str]) -> Floats:
    return np.array([float(id_) for id_ in ids if id_.removesuffix(".0").isdecimal()])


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
    sample = sample_of(genes)
    kind = kind or kind_of(sample)
    if species is None and kind == ENSEMBL:
        prefixes = Counter(re.split(r"\d", gene)[0] for gene in sample)
        prefix = prefixes.most_common(1)[0][0]
        species = _ENSEMBL_SPECIES.get(prefix, f"the species of {prefix} ids")
    spelt = sample if kind == SYMBOL else sample_of(symbols)
    return Namespace(
        kind=kind,
        species=species and species_name(species),
        has_symbols=kind == SYMBOL or 2 * len(symbols) > len(genes),
        casing=casing_of(spelt),
        examples=tuple(sample[len(sample) // 2 :][:2]),
    )


def casing_of(symbols: Sequence[str]) -> str | None:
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
    private = {name: space for name, space in namespaces.items() if space.kind in PRIVATE}
    if private and len(namespaces) > 1:
        raise InputError(
            f"Some rows are not named by genes: {kinds_met(private)}. Such an id means another "
            "gene in each study. Keep a column of genes beside the ids, or map them to genes with "
            "`platform` in a sheet or `gene_of` in Python."
        )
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
