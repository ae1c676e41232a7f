"""Ids that hold several kinds of id at once, such as TP53|7157 or ENSG00000141510_TP53."""

import re
from collections.abc import Sequence

from cdep.genes.ids import (
    ENSEMBL,
    ENTREZ,
    GENES,
    LOCAL_ID,
    PROBE_ID,
    SYMBOL,
    UNKNOWN,
    are_real_symbols,
    is_numbering,
    kind_of,
)

# These can be found whatever stands around them, though they hold separators themselves.
_UNMISTAKABLE = re.compile(
    r"(?<![A-Za-z\d])(?:(?:(ENS[A-Z]*G\d{6,})|ENS[A-Z]*T\d{6,}|[NX][MR]_\d+)"
    rf"(?:\.\d+)?(?:_\d+\b|_PAR_Y|_at\b)?|{LOCAL_ID}|{PROBE_ID})(?![A-Za-z\d])"
)
_AROUND = "|_:;,/()[]~#.- "
_LABELS = re.compile(r"^gene[-:]|^(?:gene|transcript|NA|nan|None|\?)$")
_BAR = re.compile(r"\|+")
# A symbol may hold the last few, so they separate only next to a number at either end.
_SEPARATORS = (
    _BAR,
    *map(re.compile, (r"\s*[(\[]", ";", ":+", ",", "/+", "~", "#", r"\s+(?:-\s+)?")),
    *(re.compile(rf"{mark}(?=\d+$)") for mark in ("_+", "-", r"\.")),
    *(re.compile(rf"(?<=\d){mark}") for mark in ("_+", "-", r"\.")),
)

Columns = list[list[str]]


def parts_of(ids: Sequence[str], sample: Sequence[str]) -> dict[str, list[str]]:
    """Each kind of gene id within compound ids, with "" where a row lacks it. Plain ids give {}."""
    marked = [id_ for id_ in sample if not id_.isalnum()]
    if 10 * len(marked) <= len(sample):
        return {}
    embedded = [id_ for id_ in filter(_UNMISTAKABLE.search, marked) if not _is_alone(id_)]
    if 10 * len(embedded) > len(sample):
        ensembl, rest = _around_unmistakable(ids)
        found = {ENSEMBL: ensembl} if any(ensembl) else {}
        kind = _kind(_around_unmistakable(embedded)[1])
        return found | ({kind: _only(rest, kind)} if kind in (SYMBOL, ENTREZ) else {})
    for separator in _SEPARATORS:
        is_usual = 2 * len(list(filter(separator.search, marked))) > len(sample)
        if is_usual and (places := _places(_split(separator, sample), separator)):
            columns = _split(separator, ids)
            parts = {kind: _only(columns[at], kind) for kind, at in places.items()}
            # A sample of the ids is too sparse to show that they are a numbering.
            return {kind: part for kind, part in parts.items() if not is_numbering(part)}
    return {}


def _is_alone(id_: str) -> bool:
    return _UNMISTAKABLE.fullmatch(id_) is not None


def _around_unmistakable(ids: Sequence[str]) -> Columns:
    """Two columns: the one Ensembl gene if there is one, and the first name beside it."""
    ensembl, rest = [], []
    for id_ in ids:
        pieces = _UNMISTAKABLE.split(id_)
        genes = set(filter(None, pieces[1::2]))
        ensembl.append(genes.pop() if len(genes) == 1 else "")
        # Any field after the name is a biotype or a place.
        fields = re.split(r"[|;:]|\s(?!/)(?<!/\s)", "|".join(pieces[::2]))
        names = (_LABELS.sub("", field.strip(_AROUND)) for field in fields)
        rest.append(next(filter(None, names), ""))
    return [ensembl, rest]


def _split(separator: re.Pattern[str], ids: Sequence[str]) -> Columns:
    """The first two fields. An id with no separator could be either."""
    most = 2 if separator.pattern in (_BAR.pattern, ";", ":+") else 1
    rows = [separator.split(id_.rstrip(")]"), most)[:2] for id_ in ids]
    return [[_LABELS.sub("", row[at].strip()) for row in rows] for at in (0, -1)]


def _places(columns: Columns, separator: re.Pattern[str]) -> dict[str, int]:
    """Which column holds which kind. Made-up names such as plate_12 must not pass."""
    kinds = [_kind(column) for column in columns]
    if SYMBOL not in kinds or (kinds[0] == kinds[1] and separator is not _BAR):
        return {}
    if set(kinds) <= {SYMBOL, UNKNOWN}:
        real = [at for at, column in enumerate(columns) if are_real_symbols(column)]
        is_one = len(real) == 1 or sum(map(str.__eq__, *columns)) > len(columns[0]) / 2
        return {SYMBOL: real[0]} if real and is_one and separator is _BAR else {}
    return {kind: kinds.index(kind) for kind in GENES if kind in kinds}


def _kind(column: list[str]) -> str:
    filled = list(filter(None, column))
    return kind_of(filled) if 3 * len(set(filled)) > len(filled) else UNKNOWN


def _only(column: list[str], kind: str) -> list[str]:
    return [id_ if id_.isdigit() == (kind == ENTREZ) else "" for id_ in column]
