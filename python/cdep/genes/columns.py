"""Which columns of a table hold gene ids, by their names and by what they hold."""

import re
from collections.abc import Mapping, Sequence

from cdep.formats.columns import SAMPLED_ROWS, is_annotation
from cdep.formats.layout import is_number
from cdep.formats.tables import name_key
from cdep.genes.ids import (
    ENSEMBL,
    ENTREZ,
    GENES,
    PROBE_NUMBERS,
    SYMBOL,
    UNKNOWN,
    are_real_symbols,
    is_numbering,
    kind_of,
    sample_of,
)

EMPTY = frozenset(
    ("", "-", "--", "---", ".", "?", "NA", "N/A", "#N/A", "null", "NULL", "nan", "NaN")
)
BETWEEN_GENES = re.compile(r"\s*(?://+|[|,;])\s*")
PROBE_NAMES = ("id", "idref", "probe", "probeid", "probeset", "probesetid", "probename")

# Names that say what a column holds, the surest first.
_NAMES = {
    ENTREZ: (r".*entrez.*|ncbi(?:gene)?id", r"geneid|locuslink(?:id)?|llid"),
    SYMBOL: (
        r"(?:gene|hgnc|mgi|hugo|official|officialgene|approved)?sym(?:bols?)?",
        r"(?!.*(?:alias|prev|old|syn|unigene)).*symbols?",
        r"ilmngene|hugo|(?:external|associated|ref)?gene(?:short)?names?|featurename",
    ),
    ENSEMBL: (r"ensembl.*|genestableid",),
}
_OF_ANY_KIND = ("gene", "geneid", "orf", "genes")
_NAMED = re.compile("|".join((*_OF_ANY_KIND, *(name for each in _NAMES.values() for name in each))))
_ID_NAMES = {"", "name", "gene", "geneid", "feature", "trackingid", "unnamed0", *PROBE_NAMES}
_OF_OTHER_GENES = re.compile(r"alias|synonym|prev|nearest|neighbo|homolog|ortholog|target")


def may_name_genes(name: str) -> bool:
    return _NAMED.fullmatch(name_key(name)) is not None


def may_name_rows(name: str) -> bool:
    return name_key(name) in _ID_NAMES or may_name_genes(name)


def names_entrez_ids(name: str) -> bool:
    """A name that leaves no doubt. "gene_id" is any program's; "GeneID" is NCBI's own."""
    return name == "GeneID" or re.fullmatch(_NAMES[ENTREZ][0], name_key(name)) is not None


def gene_columns(header: Sequence[str], cells: Mapping[int, Sequence[str]]) -> dict[str, int]:
    """For each kind of id, which of the columns in `cells` holds it."""
    keys = {place: name_key(header[place]) for place in cells}
    samples = {place: _first_genes(column) for place, column in cells.items()}
    found = {}
    for kind in GENES:
        merits = {
            place: merit
            for place, sample in samples.items()
            if sample and (merit := _merit(keys[place], sample, kind))
        }
        if merits:
            found[kind] = max(merits, key=merits.__getitem__)
    return found


def _first_genes(cells: Sequence[str]) -> list[str]:
    firsts = (BETWEEN_GENES.split(cell)[0] for cell in sample_of(cells))
    return [id_ for id_ in firsts if id_ not in EMPTY]


def _merit(key: str, sample: list[str], kind: str) -> tuple[bool, int] | None:
    """What a column holds counts first, and then its name. Numbers need a name to be genes."""
    names = (*_NAMES[kind], "|".join(_OF_ANY_KIND))
    rank = next((at for at, name in enumerate(names) if re.fullmatch(name, key)), len(names))
    held = kind_of(sample)
    if kind == ENTREZ:
        fits = rank < len(names) and (held == ENTREZ or (held, rank) == (PROBE_NUMBERS, 0))
        return (True, -rank) if fits else None
    if held == kind and (kind == ENSEMBL or are_real_symbols(sample)):
        return None if _OF_OTHER_GENES.search(key) else (True, -rank)
    if kind == SYMBOL and rank < len(_NAMES[kind]):
        words = sum(" " not in id_ and not is_number(id_) for id_ in sample)
        is_real = are_real_symbols(sample)
        fits = (is_real or held in (SYMBOL, UNKNOWN)) and 2 * words > len(sample)
        return (is_real, -rank) if fits else None
    return (False, -rank) if held == kind and rank < len(names) else None


def id_column(
    header: Sequence[str], cells: Mapping[int, Sequence[str]], *, of_probes: bool = False
) -> int | None:
    """The first column that is named or spelt like ids; failing that, the first that could be.

    Row numbers come last, unless they are a platform's probes.
    """
    keys = {place: name_key(header[place]) for place in cells}
    named = {place for place in cells if may_name_rows(header[place])}
    few = {place: column[:: 1 + len(column) // SAMPLED_ROWS] for place, column in cells.items()}
    possible = [
        place
        for place, column in few.items()
        if (place in named or not is_annotation(header[place]) or keys[place].endswith("id"))
        and _could_be_ids(column)
    ]
    counters = [
        place
        for place in possible
        if not (of_probes and header[place]) and is_numbering(cells[place])
    ]
    spelt = {place for place in possible if not all(map(is_number, filter(None, few[place])))}
    better = [place for place in possible if place not in counters and place in named | spelt]
    possible = [place for place in possible if place not in counters] if better else possible
    for place in possible:
        if place == 0 or place in named or (place in spelt and kind_of(cells[place]) != UNKNOWN):
            return place
    return next(iter(better or possible), None)


def _could_be_ids(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell]
    wordy = sum(" " in re.sub(r" ?(?:/+|[|(;,]) ?", "", cell) for cell in filled)
    if 2 * wordy >= len(filled) and all(cell.count(" ") == 1 for cell in filled):
        wordy = sum(not re.search(r"\d{2}", cell) for cell in filled)
    fractions = sum(is_number(cell) and not cell.removesuffix(".0").isdigit() for cell in filled)
    varied = len(set(filled)) > min(20, len(filled) // 4)
    return varied and 2 * (wordy + fractions) < len(filled)
