"""What a question asks for, and what a sample's text says about that."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import Enum, auto
from functools import cache

from cdep.sheet.suggest.terms import CANCER, Disease, Term, histologies, is_of_any_organ, terms_of

_VERSUS = re.compile(r"(?<!graft)\s+(?:vs\.?|versus|compared (?:with|to))\s+(?!host)", re.I)
_STEM, _MISSPELT = 5, 0.85


class Reading(Enum):
    """What one value of a field says."""

    ASKED = auto()  # the disease in question
    BROADER = auto()  # "tumour", where the question is a kind of tumour
    ILL = auto()  # "patient", "lesion"
    EXPOSED = auto()  # "treated", "knockout"
    OTHER = auto()  # another disease
    CONTROL = auto()  # "healthy", "no rejection"
    ADJACENT = auto()  # a control with a reservation, such as a patient's sound tissue
    BASELINE = auto()  # "untreated", "wild type"
    TISSUE = auto()  # a tissue, and nothing else
    UNKNOWN = auto()
    MISSING = auto()


@dataclass(frozen=True)
class Question:
    """`words` are those that the vocabulary lacks, and `against` what follows "versus"."""

    diseases: tuple[Disease, ...] = ()
    words: tuple[str, ...] = ()
    acronyms: frozenset[str] = frozenset()
    terms: tuple[Term, ...] = ()
    initials: str = ""
    against: "Question | None" = None

    @classmethod
    def of(cls, text: str) -> "Question":
        text, *against = _VERSUS.split(text, maxsplit=1)
        terms = tuple(term for term in terms_of(text) if not term.negated)
        named = [term for term in terms if term.is_a("disease") and is_meant(term)]
        named = [term for term in named if not term.is_a("abbreviation")] or named
        diseases = [disease for term in named for disease in term.diseases]
        words = re.findall(r"[a-z]+", re.sub(r"['\u2019]s\b|\b(?:of|the|and)\b", "", text.lower()))
        initials = "".join(word[0] for word in words)
        return cls(
            tuple(one for one in diseases if not any(one < other for other in diseases)),
            tuple(term.key for term in terms if not term.kinds and not term.key.isdigit()),
            frozenset(key for key in (initials, initials[:-1]) if len(key) > 1 + (key != initials)),
            terms,
            initials,
            cls.of(against[0]) if against else None,
        )

    @property
    def is_open(self) -> bool:
        """Whether any contrast would answer it."""
        return not (self.diseases or self.words)

    @property
    def is_cancer(self) -> bool:
        return any(disease >= CANCER for disease in self.diseases)

    @property
    def tissues(self) -> set[str]:
        organs = {name.removesuffix(" cancer") for disease in self.diseases for name in disease}
        return {term.tissue for term in self.terms if term.tissue} or organs

    def details_in(self, terms: list[Term]) -> int:
        """How many of the question's further words, such as "severe", a value has."""
        keys = {term.key for term in terms if not term.negated}
        details = [term.key for term in self.terms if term.is_a("qualifier", "aside")]
        return sum(any(_alike(word, key) for key in keys) for word in (*self.words, *details))

    def relation(self, term: Term) -> Reading | None:
        """ASKED, BROADER or OTHER, for a term that names a disease."""
        if not term.kinds:
            named = not self.diseases and any(_alike(word, term.key) for word in self.words)
            return Reading.ASKED if named or (term.capitals and term.key in self.acronyms) else None
        if not term.diseases or not is_meant(term):
            return None
        pairs = [(found, asked) for found in term.diseases for asked in self.diseases]
        if any(found >= asked for found, asked in pairs):
            return Reading.ASKED
        if term.is_a("abbreviation") and term.capitals and term.key in self.acronyms:
            return Reading.ASKED
        if any(_may_be(found, asked) for found, asked in pairs):
            return Reading.BROADER
        return Reading.OTHER if term.capitals or not term.is_a("abbreviation") else None

    def read(self, terms: list[Term]) -> Reading:
        """What a value with these terms says."""
        if self.against and self.against.read(terms) is Reading.ASKED:
            return Reading.CONTROL
        stated, denied = self._diseases_in(terms)
        kinds = {kind for term in terms if not term.negated for kind in term.kinds}
        lacked = {kind for term in terms if term.negated for kind in term.kinds}
        has_it = bool(stated & {Reading.ASKED, Reading.BROADER})
        sound = bool(denied or kinds & {"healthy", "normal"} or "ill" in lacked)
        if "adjacent" in kinds or "lesion" in lacked:
            return Reading.CONTROL if "healthy" in kinds and not stated else Reading.ADJACENT
        if sound:
            spelt_out = any(self.names_another(term) for term in terms)
            return Reading.ADJACENT if has_it or spelt_out else Reading.CONTROL
        for reading in (Reading.ASKED, Reading.OTHER, Reading.BROADER):
            if reading in stated:
                return reading
        if kinds & {"ill", "lesion"} or lacked & {"healthy", "normal"}:
            return Reading.ILL
        if "baseline" in kinds or lacked & {"exposed", "altered"}:
            return Reading.BASELINE
        if kinds & {"exposed", "altered"}:
            return Reading.EXPOSED
        words = [term for term in terms if not term.key.isdigit()]
        if all(term.is_a("tissue", "organ", "filler") for term in words):
            return Reading.TISSUE
        return Reading.UNKNOWN

    def names_another(self, term: Term) -> bool:
        """Whether a term is surely another disease: an abbreviation may be anything."""
        sure = term.is_a("disease") and not term.negated and not term.is_a("abbreviation")
        return sure and self.relation(term) is Reading.OTHER

    def _diseases_in(self, terms: list[Term]) -> tuple[set[Reading], bool]:
        """How the diseases that are stated bear on the question, and whether its own is denied."""
        stated: set[Reading] = set()
        denied = False
        another = any(map(self.names_another, terms))
        for term in terms:
            relation = self.relation(term)
            if term.negated or term.is_a("unlike"):
                denied |= relation in (Reading.ASKED, Reading.BROADER)
            elif relation is not None:
                # Two letters are too few to outweigh a word.
                slight = len(term.key) <= 2 and (another or relation is Reading.OTHER)
                if not slight or (len(stated) == 0 and not another and _stands_alone(terms)):
                    stated.add(relation)
        return stated, denied


def _stands_alone(terms: list[Term]) -> bool:
    return not any(
        term.is_a("healthy", "normal") or (term.diseases and len(term.key) > 2) for term in terms
    )


def is_meant(term: Term) -> bool:
    """ "ALL" and "AS" are diseases only in capitals."""
    return term.capitals or not term.is_a("filler")


def _may_be(found: Disease, asked: Disease) -> bool:
    """An "adenocarcinoma" may be a lung cancer, but not a lung squamous cell carcinoma."""
    if asked >= CANCER and not asked & histologies():
        found -= histologies()
    return found <= asked or (
        is_of_any_organ(asked) and found >= CANCER and not found & histologies()
    )


@cache
def _alike(word: str, other: str) -> bool:
    """The same but for an ending or a slip of the pen."""
    shorter = min(len(word), len(other))
    if shorter < _STEM or word[0] != other[0]:
        return word == other
    stem = max(_STEM, shorter - 2)
    return word[:stem] == other[:stem] or SequenceMatcher(None, word, other).ratio() >= _MISSPELT
