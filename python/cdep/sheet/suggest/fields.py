"""The fields of a sample table that describe the samples, each as a few distinct texts."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import compress
from operator import and_

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cdep._arrays import Flags
from cdep.sheet.suggest.question import Question, Reading
from cdep.sheet.suggest.terms import Disease, Term, terms_of, topics_of

HOUSEKEEPING = re.compile(
    r"contact_|(?:extract|hyb|scan|label|growth|treatment)_protocol|(?:submission|last_update)_date"
    r"|geo_|supplementary_file|relation$|data_(?:processing|row_count)|taxid|series_id"
    r"|channel_count|(?:molecule|label)(?:_ch2)?$|library_s[eo]|instrument_model"
)
_NUMBER = re.compile(r"(\d+)")
_LONGEST_TEXT, _MOST_KINDS = 400, 6


@dataclass(frozen=True, eq=False)
class Field:
    """`codes` gives each sample's place in `texts`, which have no serial numbers."""

    name: str
    texts: list[str]
    codes: NDArray[np.intp]

    @classmethod
    def of(cls, name: str, values: Iterable[str]) -> "Field":
        codes, distinct = pd.factorize(np.array(list(values), object))
        merged, texts = pd.factorize(np.array(_without_serials(list(distinct)), object))
        return cls(name, list(texts), merged[codes])

    @cached_property
    def topics(self) -> set[str]:
        return topics_of(self.name)

    @cached_property
    def describes(self) -> bool:
        """Whether it is a field in which a depositor would say what a sample is."""
        if not self.topics:
            return any(
                len(own) == 1 and own[0].is_a("healthy", "control") and len(own[0].key) > 3
                for own in self.terms
            )
        apart = self.topics & {"treatment", "genotype", "elsewhere"}
        return bool(self.topics & {"group", "text", "tissue"}) and not apart

    @cached_property
    def terms(self) -> list[list[Term]]:
        return [terms_of(text[:_LONGEST_TEXT]) for text in self.texts]

    @cached_property
    def own_terms(self) -> list[list[Term]]:
        """Less those that every value has: "PCOS control" beside "PCOS case" is a control."""
        filled = [Counter(terms) for terms in self.terms if not is_missing(terms)]
        shared = reduce(and_, filled) if len(filled) > 1 else Counter()
        return [list((Counter(terms) - shared).elements()) for terms in self.terms]

    def readings(self, question: Question) -> list[Reading]:
        """What each of `texts` says."""
        if question not in self._readings:
            self._readings[question] = self._read(question)
        return self._readings[question]

    @cached_property
    def _readings(self) -> dict[Question, list[Reading]]:
        return {}

    def _read(self, question: Question) -> list[Reading]:
        # Beside healthy people, "asthma, control" is a patient's untreated sample.
        arms = not question.is_cancer and self.having(lambda term: term.is_a("healthy")).any()
        readings = []
        for terms, own in zip(self.terms, self.own_terms, strict=True):
            rest = [term for term in own if not term.is_a("control")]
            if is_missing(terms):
                readings.append(Reading.MISSING)
            elif arms and len(rest) < len(own) and _spells_out(question, rest):
                readings.append(question.read(rest))
            else:
                readings.append(question.read(own))
        return readings

    def read_as(self, question: Question, *wanted: Reading) -> Flags:
        """The samples whose value has one of these readings."""
        return self.samples(reading in wanted for reading in self.readings(question))

    def samples(self, wanted: Iterable[bool]) -> Flags:
        """From a flag for each of `texts` to one for each sample."""
        return np.fromiter(wanted, bool, len(self.texts))[self.codes]

    def having(self, test: Callable[[Term], bool]) -> Flags:
        """The samples with a term that passes."""
        return self.samples(any(map(test, terms)) for terms in self.terms)


def fields_of(samples: pd.DataFrame) -> list[Field]:
    return [
        Field.of(str(name), column)
        for name, column in samples.items()
        if not HOUSEKEEPING.match(str(name))
    ]


def commonest_diseases(fields: list[Field]) -> list[Disease]:
    """The diseases that the samples name, for want of a question; surest and commonest first."""
    counts: Counter[tuple[int, Disease]] = Counter()
    for field in (field for field in fields if len(field.texts) > 1):
        here: Counter[tuple[int, Disease]] = Counter()
        if field.describes:
            for terms, count in zip(field.own_terms, np.bincount(field.codes), strict=True):
                for term in filter(_states_disease, terms):
                    doubt = term.is_a("abbreviation") + 2 * term.is_a("exposure")
                    here[doubt, term.diseases[0]] += count
        for term in filter(_states_disease, terms_of(field.name)):
            here[2 + term.is_a("exposure"), term.diseases[0]] = len(field.codes)
        counts |= here
    ranked = sorted(counts, key=lambda key: (key[0], -counts[key], -len(key[1]), sorted(key[1])))
    return list(dict.fromkeys(disease for _, disease in ranked))


def _states_disease(term: Term) -> bool:
    written = term.capitals or not term.is_a("abbreviation")
    return term.is_a("disease") and written and not term.negated


def in_context(field: Field, question: Question) -> list[Reading]:
    """What each of a field's texts says, given its name and the other texts."""
    return _with_hints(field, question, _with_answers(field, question))


def _with_answers(field: Field, question: Question) -> list[Reading]:
    """The readings, with "yes" and "no" in a field such as "asthma", and "diagnosis: none"."""
    readings = list(field.readings(question))
    name = [term for term in terms_of(field.name) if not term.is_a("filler")]
    if not all(question.relation(term) or term.is_a("ill", "lesion") for term in name):
        return readings
    subject = question.read(name)
    is_asked = subject in (Reading.ASKED, Reading.BROADER, Reading.ILL)
    for place, terms in enumerate(field.terms):
        if len(terms) == 1 and is_asked and terms[0].is_a("yes", "no"):
            readings[place] = subject if terms[0].is_a("yes") else Reading.CONTROL
        elif [term.key for term in terms] == ["none"] and not name and "group" in field.topics:
            readings[place] = Reading.CONTROL
    return readings


def _with_hints(field: Field, question: Question, readings: list[Reading]) -> list[Reading]:
    """Beside values that name the disease, "N1" and "donor" are controls, if they name no other."""
    named = [reading in (Reading.ASKED, Reading.BROADER) for reading in readings]
    if not field.describes or not any(named):
        return readings
    taken = {term.key for terms in compress(field.own_terms, named) for term in terms}
    vague = (Reading.OTHER, Reading.TISSUE, Reading.UNKNOWN, Reading.MISSING)
    hinted = []
    for reading, terms in zip(readings, field.own_terms, strict=True):
        hints = [
            t for t in terms if question.hints_at_control(t) and (t.key not in taken or t.diseases)
        ]
        another = any(question.relation(term) for term in terms if term not in hints)
        hinted.append(Reading.HINTED if reading in vague and hints and not another else reading)
    return hinted


def _spells_out(question: Question, terms: list[Term]) -> bool:
    return any(len(term.key) > 2 and question.relation(term) is Reading.ASKED for term in terms)


def is_missing(terms: list[Term]) -> bool:
    return all(term.is_a("missing") for term in terms)


def _without_serials(values: list[str]) -> list[str]:
    """In "CD1", "CD2", "CD3" the numbers count samples; in "CD4", "CD8" they mean something."""
    pieces = [_NUMBER.split(value) for value in values]
    alike = defaultdict(list)
    for parts in pieces:
        alike[tuple(parts[::2])].append(parts)
    for members in alike.values():
        for place in range(1, len(members[0]), 2):
            numbers = {int(parts[place][:9]) for parts in members}
            if len(numbers) > _MOST_KINDS or any({n + 1, n + 2} <= numbers for n in numbers):
                for parts in members:
                    parts[place] = "99"
    return ["".join(parts) for parts in pieces]
