"""Which of a contrast's samples to leave out, and whether the rest are pairs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cdep._arrays import Flags
from cdep.formats.tables import folded
from cdep.sheet.suggest.contrast import Contrast
from cdep.sheet.suggest.fields import Field, is_missing
from cdep.sheet.suggest.question import Question, Reading
from cdep.sheet.suggest.terms import Term, terms_of, topics_of

_LEAST_PAIRS, _PAIRED_SHARE = 3, 0.8


@dataclass(frozen=True, eq=False)
class Limit:
    """The samples that one field lets through, and what the others are."""

    column: str
    kept: Flags
    others: str


def narrowed(
    contrast: Contrast, fields: list[Field], question: Question
) -> tuple[Contrast, list[Limit]]:
    """Apply each limit that leaves both groups."""
    limits = []
    # A field made for the purpose gives a plainer condition than a title does.
    varying = sorted((f for f in fields if len(f.texts) > 1), key=lambda field: len(field.texts))
    for rule in (_same_condition, _one_tissue, _untreated, _typical):
        for field in varying:
            for limit in rule(contrast, field, question):
                rest = contrast.within(limit.kept)
                if rest.is_enough and rest.chosen.sum() < contrast.chosen.sum():
                    contrast = rest
                    limits.append(limit)
    return contrast, limits


def _same_condition(contrast: Contrast, field: Field, question: Question) -> Iterator[Limit]:
    """A second field may show that some cases, or some controls, are not what they seem."""
    if not field.describes or field is contrast.field or question.is_open:
        return
    readings = field.readings(question)

    def read_as(*wanted: Reading) -> Flags:
        return field.samples(reading in wanted for reading in readings)

    another = read_as(Reading.OTHER)
    if "group" not in field.topics:
        another &= field.having(question.names_another)
    if (read_as(Reading.ASKED) & contrast.case).any():
        yield Limit(field.name, ~(another & contrast.case), "other diseases")
    if (read_as(Reading.CONTROL) & contrast.control).any():
        ill = another if question.is_cancer else another | read_as(Reading.ASKED)
        yield Limit(field.name, ~(ill & contrast.control), "controls with a disease")
    sound = read_as(Reading.ADJACENT, Reading.CONTROL) & ~field.having(lambda t: t.is_a("healthy"))
    if (read_as(Reading.ASKED, Reading.BROADER, Reading.ILL) & contrast.case).any():
        yield Limit(field.name, ~(sound & contrast.case), "patients' sound tissue")


def _one_tissue(contrast: Contrast, field: Field, question: Question) -> Iterator[Limit]:
    """The tissue that the question names, or else the one with the most of both groups."""
    if not field.topics & {"tissue", "text"}:
        return
    named = [frozenset(term.tissue for term in terms if term.tissue) for terms in field.terms]
    present = {named[code] for code in np.unique(field.codes[contrast.chosen])} - {frozenset()}
    options = []
    for tissues in sorted(present, key=sorted):
        # "Colon" may be "colon mucosa", and a sample that names no tissue may be either.
        kept = field.samples(other <= tissues or other >= tissues for other in named)
        rest = contrast.within(kept)
        if rest.is_enough:
            sizes = int(rest.case.sum()), int(rest.control.sum())
            options.append(((bool(tissues & question.tissues), min(sizes), sum(sizes)), kept))
    if options:
        yield Limit(field.name, max(options, key=lambda option: option[0])[1], "other tissues")


def _untreated(contrast: Contrast, field: Field, question: Question) -> Iterator[Limit]:
    if contrast.case_reading is Reading.EXPOSED or contrast.control_reading is Reading.BASELINE:
        return
    if any(term.is_a("exposed") for term in question.terms):
        return
    if "treatment" in field.topics and field is not contrast.field:
        untouched = field.samples(map(_is_untouched, field.terms))
        if (untouched & contrast.case).any():
            missing = field.samples(map(is_missing, field.terms))
            yield Limit(field.name, untouched | missing, "treated or later samples")
    elif field.describes:
        treated = field.samples(
            any(term.is_a("exposed") for term in terms) and not _is_untouched(terms)
            for terms in field.own_terms
        )
        yield Limit(field.name, ~treated, "treated samples")


def _is_untouched(terms: list[Term]) -> bool:
    numbers = [term.key for term in terms if term.key.isdigit()]
    return (bool(numbers) and not "".join(numbers).strip("0")) or any(
        term.is_a("exposed") if term.negated else term.is_a("baseline", "healthy", "no")
        for term in terms
    )


def _typical(contrast: Contrast, field: Field, question: Question) -> Iterator[Limit]:
    if field.describes and not any(term.is_a("aside") for term in question.terms):
        aside = field.having(lambda term: term.is_a("aside") and not term.negated)
        yield Limit(field.name, ~aside, "cell lines, metastases or recovered patients")


def pairs(contrast: Contrast, samples: pd.DataFrame) -> Limit | None:
    """The field that pairs nearly all the samples, and those that it pairs."""
    # Patients and healthy people are often both numbered from 1.
    healthy = contrast.field.having(lambda term: term.is_a("healthy"))[contrast.control].any()
    apart = healthy and contrast.case_reading is not Reading.EXPOSED
    for name in map(str, samples.columns):
        topics = topics_of(name)
        if "pair" in topics or ("person" in topics and not apart):
            blocks = samples[name].map(folded)
            both = set(blocks[contrast.case]) & set(blocks[contrast.control])
            both = {block for block in both if not is_missing(terms_of(block))}
            kept = blocks.isin(both).to_numpy()
            if (
                len(both) >= _LEAST_PAIRS
                and kept[contrast.chosen].mean() >= _PAIRED_SHARE
                and topics <= {"pair", "person", "text", "group"}
                and ("pair" in topics or _are_people(blocks, samples[kept & contrast.chosen]))
            ):
                return Limit(name, kept, "samples without a partner")
    return None


def _are_people(blocks: "pd.Series[str]", samples: pd.DataFrame) -> bool:
    """One person has one sex and one age."""
    for name, column in samples.items():
        if "constant" in topics_of(str(name)):
            known = column[column.map(lambda value: not is_missing(terms_of(value)))]
            if (known.groupby(blocks).nunique() > 1).mean() > 1 - _PAIRED_SHARE:
                return False
    return True
