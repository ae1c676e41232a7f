"""From text to the terms of the vocabulary that it uses."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise
from typing import Any

# A disease, as its own name and those of all broader diseases.
Disease = frozenset[str]
CANCER: Disease = frozenset({"cancer"})

_WORD = re.compile(r"[A-Z]+(?=[A-Z][a-z]{3})|[A-Z]?[a-z]+|[A-Z]+(?:s(?![a-z]))?|\d+|[,;()|]")
_MINUS = re.compile(r"(?<=\w)\(?-(?=[,;/)]|$)")
_BREAKS = frozenset(",;()|")
_SPELLING = re.compile(r"(?<=\w{4})s$|(?<=mo)u(?=r)|[ao](?=e\w\w)")
_PREFIX = re.compile(r"(?:non|un)(?=\w{4})")
_NEOPLASM = re.compile(r"\w{3,}oma")
_AILMENT = re.compile(r"\w{3,}(?:itis?|osis?|iasis?|opathy|emia|plasia|trophy|uria|penia)")
_OFTEN_MISTYPED = ("normal", "control", "healthy", "patient", "tumor")
_LONGEST_TERM = 6
# Shorter terms must be written as one word: "T2D" is a disease, and "A_D" is not.
_SPACED = 5
_LEAST_PART = 4
# How many words a negation, or an organ, may be from its disease.
_REACH = 3


@dataclass(frozen=True)
class Term:
    """A word or phrase of a text. One that the vocabulary lacks has no `kinds`."""

    key: str
    kinds: frozenset[str] = frozenset()
    diseases: tuple[Disease, ...] = ()
    tissue: str = ""
    negated: bool = field(default=False, kw_only=True)
    capitals: bool = field(default=False, kw_only=True, compare=False)

    def is_a(self, *kinds: str) -> bool:
        return not self.kinds.isdisjoint(kinds)


def terms_of(text: str) -> list[Term]:
    """The terms in order, with negations applied and each cancer given its organ.

    >>> [(term.key, term.negated) for term in terms_of("Non-tumour, HC")]
    [('tumor', True), ('hc', False)]
    """
    found = list(_phrases(_MINUS.sub(" dash", text)))
    found = [_with_organ(term, found, place) for place, term in enumerate(found)]
    return [
        replace(term, negated=True) if _is_negated(found, place) else term
        for place, term in enumerate(found)
        if term.key not in ("non", "dash") and term.key not in _BREAKS
    ]


def topics_of(name: str) -> set[str]:
    """What a field is about, going by its name: keys of the vocabulary's `fields`."""
    words = [word for word, _, _ in _words(name)]
    keys = {*words, *map("".join, pairwise(words))}
    return {topic for topic, terms in _topics().items() if keys & terms}


def name_of(disease: Disease) -> str:
    """Its narrowest names."""
    broader = {_load("diseases").get(name, {}).get("is") for name in disease}
    return ", ".join(sorted(disease - broader))


@cache
def usual_controls(disease: Disease) -> frozenset[str]:
    """The keys of terms that, beside this disease, stand for its controls: "NCF" beside "CF"."""
    entries = [_load("diseases").get(name, {}) for name in disease]
    terms = [term for entry in entries for term in _listed(entry.get("beside", ""))]
    short = [term for entry in entries for term in _listed(entry.get("also", "")) if term.isupper()]
    return frozenset([*map(key_of, terms), *(f"n{key_of(term)}" for term in short)])


def key_of(text: str) -> str:
    return "".join(word for word, _, _ in _words(text))


def _words(text: str) -> Iterator[tuple[str, bool, bool]]:
    """Each word's key, whether it is in capitals, and whether it touches the word before."""
    plain = unicodedata.normalize("NFKD", re.sub(r"['\u2019]s\b", "", text))
    end = -1
    for match in _WORD.finditer(re.sub("[\u0300-\u036f]", "", plain)):
        word = match[0].lower()
        yield _SPELLING.sub("", word), not match[0].islower(), match.start() == end
        end = match.end()


def _phrases(text: str) -> Iterator[Term]:
    words, known = list(_words(text)), _vocabulary()
    start = 0
    while start < len(words):
        word, capitals, _ = words[start]
        key, whole, length, term = "", True, 1, None
        for count, (part, _, touches) in enumerate(words[start : start + _LONGEST_TERM], 1):
            key, whole = key + part, whole and (touches or count == 1)
            if key in known and (whole or len(key) >= _SPACED or known[key].is_a("spaced")):
                length, term = count, known[key]
        yield from (replace(one, capitals=capitals) for one in ([term] if term else _parts(word)))
        start += length


@lru_cache(maxsize=4096)
def _parts(word: str) -> list[Term]:
    """A word that the vocabulary lacks: "nonobese", "healthydonor", "uveitis" or anything else."""
    known = _vocabulary()
    if prefix := _PREFIX.match(word):
        rest = word[prefix.end() :]
        if rest in known or prefix[0] == "non":
            return [Term("non"), *([known[rest]] if rest in known else _parts(rest))]
    for meant in _OFTEN_MISTYPED:
        if word[0] == meant[0] and sorted(word) == sorted(meant):
            return [known[meant]]
    if _NEOPLASM.fullmatch(word):
        return [Term(word, frozenset({"disease", "unlisted"}), (CANCER | {word},))]
    if _AILMENT.fullmatch(word):
        return [Term(word, frozenset({"disease", "unlisted"}), (frozenset({word}),))]
    for cut in range(_LEAST_PART, len(word) - _LEAST_PART + 1):
        if word[:cut] in known and word[cut:] in known:
            return [known[word[:cut]], known[word[cut:]]]
    return [Term(word)]


def _is_negated(terms: list[Term], place: int) -> bool:
    term = terms[place]
    if term.is_a("filler") and not term.diseases:
        return False
    # "HIV-" is a test's result, but "tumor-" is a name cut short.
    tested = any("infection" in disease for disease in term.diseases)
    for later in terms[place + 1 : place + 2]:
        if later.is_a("absence") or (tested and later.key == "dash"):
            return True
    for distance, earlier in enumerate(reversed(terms[max(0, place - _REACH - 1) : place])):
        if earlier.key in ("non", "un"):
            return distance == 0
        if earlier.is_a("negation"):
            return True
        if not earlier.is_a("filler", "qualifier", "tissue", "organ"):
            break
    return False


def _with_organ(term: Term, terms: list[Term], place: int) -> Term:
    if len(term.diseases) != 1 or not is_of_any_organ(term.diseases[0]):
        return term
    near = terms[max(0, place - _REACH) : place][::-1]
    after = terms[place + 1 : place + 1 + _REACH]
    if after and after[0].key == "of":
        near = after + near
    organ = next((other.tissue for other in near if other.is_a("organ")), None)
    return replace(term, diseases=(term.diseases[0] | {f"{organ} cancer"},)) if organ else term


def is_of_any_organ(disease: Disease) -> bool:
    """True of "tumour" and "adenocarcinoma", and not of "lung cancer" or "melanoma"."""
    return CANCER <= disease <= CANCER | histologies()


@cache
def histologies() -> Disease:
    return frozenset(name for name, entry in _load("diseases").items() if entry.get("any_organ"))


@cache
def organ_cancers() -> Disease:
    return frozenset(f"{organ} cancer" for organ in _load("vocabulary")["organs"])


@cache
def _load(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / f"{name}.toml").read_text("utf-8"))


def _listed(terms: str) -> list[str]:
    return [term.strip() for term in terms.split(",") if term.strip()]


@cache
def _topics() -> dict[str, set[str]]:
    fields = _load("vocabulary")["fields"]
    return {topic: set(map(key_of, _listed(terms))) for topic, terms in fields.items()}


@cache
def _vocabulary() -> dict[str, Term]:
    words, entries = _load("vocabulary"), _load("diseases")
    kinds: dict[str, set[str]] = defaultdict(set)
    diseases: dict[str, list[Disease]] = defaultdict(list)
    tissues: dict[str, str] = {}

    def lineage(name: str | None) -> Disease:
        return lineage(entries[name].get("is")) | {name} if name else frozenset()

    def add(term: str, kind: str) -> str:
        key = key_of(term)
        kinds[key] |= {kind, "spaced"} if " " in term else {kind}
        if term.isupper():
            kinds[key].add("abbreviation")
        return key

    for kind, terms in words["words"].items():
        for term in _listed(terms):
            add(term, kind)
    for kind in ("organ", "tissue"):
        for name, terms in words[f"{kind}s"].items():
            tissues |= {add(term, kind): name for term in (name, *_listed(terms))}
    for name, entry in entries.items():
        for term in (name, *_listed(entry.get("also", ""))):
            diseases[add(term, "disease")].append(lineage(name))
            if entry.get("exposure"):
                add(term, "exposure")
        for term in _listed(entry.get("beside", "")):
            if " " in term:
                add(term, "phrase")
        for term in _listed(entry.get("unlike", "")):
            diseases[add(term, "unlike")].append(lineage(name))
    return {
        key: Term(key, frozenset(kinds[key]), tuple(diseases[key]), tissues.get(key, ""))
        for key in kinds
    }
