"""What a question asks for, and what a sample's text says about that."""

import re
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from enum import Enum, auto
from functools import lru_cache

from cdep.sheet.suggest.terms import (
    CANCER,
    Disease,
    Term,
    histologies,
    is_of_any_organ,
    terms_of,
    usual_controls,
)

_VERSUS = re.compile(r"(?<!graft)\s+(?:vs\.?|versus|compared (?:with|to))\s+(?!host)", re.I)
_UNSPOKEN = re.compile(r"['\u2019]s\b|\b(?:of|the|and)\b")
_SOUND = {"healthy", "control", "normal"}
_STEM, _MISSPELT = 5, 0.85


class Reading(Enum):
    """What one value of a field says."""

    ASKED = auto()  # the disease in question
    BROADER = auto()  # "tumour", where the question is a kind of tumour
    ILL = auto()  # "patient", "lesion"
    EXPOSED = auto()  # "treated", "knockout"
    CODED = auto()  # "T1", beside "N1"
    OTHER = auto()  # another disease
    CONTROL = auto()  # "healthy", "no rejection"
    ADJACENT = auto()  # a control with a reservation, such as a patient's sound tissue
    HINTED = auto()  # "N1" or "donor", beside the disease
    BASELINE = auto()  # "untreated", "wild type"
    TISSUE = auto()  # a tissue, and nothing else
    UNKNOWN = auto()
    MISSING = auto()


_ANY_CONTROL = (Reading.CONTROL, Reading.ADJACENT, Reading.BASELINE)


@dataclass(frozen=True)
class Question:
    """What to look for.

    Attributes:
        words: Those that may name the cases, though the vocabulary does not say so.
        against: What follows "versus", unless that is any control.
    """

    diseases: tuple[Disease, ...] = ()
    words: tuple[str, ...] = ()
    terms: tuple[Term, ...] = ()
    initials: str = ""
    against: "Question | None" = None

    @classmethod
    def of(cls, text: str) -> "Question":
        text, *rest = _VERSUS.split(text, maxsplit=1)
        question = cls._of_side(text, literal=bool(rest))
        if rest and question.read(terms_of(rest[0])) not in _ANY_CONTROL:
            return replace(question, against=cls._of_side(rest[0], literal=True))
        return question

    @classmethod
    def _of_side(cls, text: str, *, literal: bool) -> "Question":
        terms = [term for term in terms_of(text) if not term.negated]
        named = [term for term in terms if term.is_a("disease") and is_meant(term)]
        named = [term for term in named if not term.is_a("abbreviation")] or named
        diseases = [disease for term in named for disease in term.diseases]
        # What comes before a disease is part of its name, as in "Emery-Dreifuss dystrophy".
        naming = terms[: terms.index(named[-1])] if named else terms
        words = [term.key for term in naming if not term.kinds and not term.key.isdigit()]
        if literal and not (diseases or words):
            words = [term.key for term in terms]
        return cls(
            tuple(one for one in diseases if not any(one < other for other in diseases)),
            tuple(words),
            tuple(terms),
            "".join(word[0] for word in re.findall(r"[a-z]+", _UNSPOKEN.sub("", text.lower()))),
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
        details = [t.key for t in self.terms if not t.kinds or t.is_a("qualifier", "aside")]
        found = sum(any(_alike(word, key) for key in keys) for word in details)
        return len(details) if any(map(self._is_acronym, terms)) else found

    def relation(self, term: Term) -> Reading | None:
        """ASKED, BROADER or OTHER, for a term that names a disease."""
        if self._is_acronym(term) or self._is_misspelling(term):
            return Reading.ASKED
        if term.key in self.words or (
            not term.kinds and any(_alike(term.key, w) for w in self.words)
        ):
            return Reading.BROADER if self.diseases else Reading.ASKED
        if not term.diseases or not is_meant(term):
            return None
        pairs = [(found, asked) for found in term.diseases for asked in self.diseases]
        if any(found >= asked for found, asked in pairs):
            return Reading.ASKED
        if any(_may_be(found, asked) for found, asked in pairs):
            return Reading.BROADER
        meant = not term.is_a("abbreviation") or (term.capitals and not term.is_a("baseline"))
        return Reading.OTHER if meant else None

    def _is_acronym(self, term: Term) -> bool:
        """The last word, such as "syndrome", may be left out of a long one."""
        free = term.capitals and (not term.kinds or term.is_a("abbreviation")) and not self.is_open
        whole = term.key == self.initials and len(term.key) > 1
        return free and (whole or (term.key == self.initials[:-1] and len(term.key) > 2))

    def _is_misspelling(self, term: Term) -> bool:
        if term.kinds and not term.is_a("unlisted"):
            return False
        return any(_misspelt(term.key, own.key) for own in self.terms if own.is_a("disease"))

    def read(self, terms: list[Term]) -> Reading:
        """What a value with these terms says."""
        if self.against and self.against.read(terms) is Reading.ASKED:
            return Reading.CONTROL
        stated, denied = self._diseases_in(terms)
        kinds = {kind for term in terms if not term.negated for kind in term.kinds}
        lacked = {kind for term in terms if term.negated for kind in term.kinds}
        has_it = bool(stated & {Reading.ASKED, Reading.BROADER})
        sound = bool(denied or kinds & _SOUND or "ill" in lacked)
        if "adjacent" in kinds or "lesion" in lacked:
            return (
                Reading.CONTROL
                if kinds & {"healthy", "control"} and not stated
                else Reading.ADJACENT
            )
        if sound:
            spelt_out = any(self.names_another(term) for term in terms)
            return Reading.ADJACENT if has_it or spelt_out else Reading.CONTROL
        for reading in (Reading.ASKED, Reading.OTHER, Reading.BROADER):
            if reading in stated:
                return reading
        words = [term for term in terms if not term.key.isdigit() and not term.is_a("filler")]
        graded = "degree" in kinds and all(term.is_a("degree", "tissue", "organ") for term in words)
        if kinds & {"ill", "lesion"} or lacked & _SOUND or graded:
            return Reading.ILL
        if "baseline" in kinds or lacked & {"exposed", "altered"}:
            return Reading.BASELINE
        if kinds & {"exposed", "altered"}:
            return Reading.EXPOSED
        if all(term.is_a("tissue", "organ") for term in words):
            return Reading.TISSUE
        return Reading.UNKNOWN

    def hints_at_control(self, term: Term) -> bool:
        if len(term.key) <= 2 and not term.capitals:
            return False
        if any(term.key in usual_controls(disease) for disease in self.diseases):
            return True
        # In a study of cancer, C is as often the cancer, and H the high grade.
        return term.is_a("hint") and not self.is_cancer

    def names_another(self, term: Term) -> bool:
        """Whether a term is surely another disease: an abbreviation may be anything."""
        sure = term.is_a("disease") and not term.is_a("abbreviation", "exposure")
        return sure and not term.negated and self.relation(term) is Reading.OTHER

    def _diseases_in(self, terms: list[Term]) -> tuple[set[Reading], bool]:
        """How the diseases that are stated bear on the question, and whether its own is denied."""
        stated: dict[Reading, list[Term]] = {}
        denied = False
        for term in terms:
            relation = self.relation(term)
            if term.negated or term.is_a("unlike"):
                denied |= relation in (Reading.ASKED, Reading.BROADER)
            elif relation is not None:
                stated.setdefault(relation, []).append(term)
        # Two letters, which may be anything, do not outweigh a word.
        sure = {one for one, said in stated.items() if any(len(term.key) > 2 for term in said)}
        if any(term.is_a(*_SOUND) for term in terms):
            return sure | (set(stated) - {Reading.OTHER}), denied
        return sure or set(stated), denied


def is_meant(term: Term) -> bool:
    """Words such as "all" and "as" are diseases only in capitals."""
    return term.capitals or not term.is_a("filler")


def _may_be(found: Disease, asked: Disease) -> bool:
    """An "adenocarcinoma" may be a lung cancer, but not a lung squamous cell carcinoma."""
    if asked >= CANCER and not asked & histologies():
        found -= histologies()
    return found <= asked or (
        is_of_any_organ(asked) and found >= CANCER and not found & histologies()
    )


def _alike(word: str, other: str) -> bool:
    """The same but for an ending or a slip of the pen."""
    stem = max(_STEM, min(len(word), len(other)) - 2)
    return word[:stem] == other[:stem] or _misspelt(word, other)


@lru_cache(maxsize=4096)
def _misspelt(word: str, other: str) -> bool:
    # The start tells hypoglycemia from hyperglycemia.
    start = 4 if word.startswith("hyp") else 1
    if min(len(word), len(other)) < _STEM or word[:start] != other[:start]:
        return False
    return SequenceMatcher(None, word, other).ratio() >= _MISSPELT
