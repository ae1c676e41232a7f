"""Which of a contrast's samples to leave out, and whether the rest are pairs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from cdep._arrays import Flags
from cdep.formats.tables import folded, name_key
from cdep.model.design import LEAST_GROUP
from cdep.sheet.suggest.contrast import Contrast
from cdep.sheet.suggest.fields import Field, is_missing
from cdep.sheet.suggest.question import Question, Reading
from cdep.sheet.suggest.terms import Term, terms_of, topics_of

_LEAST_PAIRS, _PAIRED_SHARE = 3, 0.8
# A group is not cut below this for any reason but its tissue.
_LEAST_LEFT = 3
_PARTNERS = re.compile(
    r"(?:(?P<pair>(?:sample|twin|matched)?(?:pair(?:ed|ing)?|twin))"
    r"|(?:patient|subject|individual|donor|participant|person|case|animal|mouse|pt)+)"
    r"(?:id|no|nr|num|number|code|identifier|name)?"
)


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
                least = LEAST_GROUP if rule is _one_tissue else _LEAST_LEFT
                sizes = zip(rest.sizes, contrast.sizes, strict=True)
                if rest.sizes != contrast.sizes and all(n >= min(least, was) for n, was in sizes):
                    contrast = rest
                    limits.append(limit)
    return contrast, limits


def _same_condition(contrast: Contrast, field: Field, question: Question) -> Iterator[Limit]:
    """A second field may show that some cases, or some controls, are not what they seem."""
    if not field.describes or field is contrast.field or question.is_open:
        return
    read_as = partial(field.read_as, question)
    another = read_as(Reading.OTHER)
    if "group" not in field.topics:
        another &= field.having(question.names_another)
    if (read_as(Reading.ASKED) & contrast.case).any():
        yield Limit(field.name, ~(another & contrast.case), "other diseases")
    if (read_as(Reading.CONTROL) & contrast.control).any():
        ill = another if question.is_cancer else another | read_as(Reading.ASKED)
        yield Limit(field.name, ~(ill & contrast.control), "controls with a disease")
    sound = read_as(Reading.ADJACENT, Reading.CONTROL) & ~field.having(lambda t: t.is_a("control"))
    agrees = sound[contrast.control].all() and sound[contrast.case].mean() < 0.5
    if agrees or (read_as(Reading.ASKED, Reading.BROADER, Reading.ILL) & contrast.case).any():
        yield Limit(field.name, ~(sound & contrast.case), "patients' sound tissue")


def _one_tissue(contrast: Contrast, field: Field, question: Question) -> Iterator[Limit]:
    """The tissue that the question names, or else the one with the most of both groups."""
    if not field.topics & {"tissue", "text"}:
        return
    named = [frozenset(term.tissue for term in terms if term.tissue) for terms in field.terms]
    if "tissue" in field.topics and _crosses(contrast, field):
        named = [tissues | {text} for tissues, text in zip(named, field.texts, strict=True)]
    present = {named[code] for code in np.unique(field.codes[contrast.chosen])} - {frozenset()}
    options = []
    for tissues in sorted(present, key=sorted):
        # "Colon" may be "colon mucosa", and a sample that names no tissue may be either.
        kept = field.samples(other <= tissues or other >= tissues for other in named)
        rest = contrast.within(kept)
        if rest.is_enough:
            wanted = len(tissues & question.tissues) + sum(
                question.details_in(terms_of(text)) for text in tissues
            )
            options.append(((wanted, min(rest.sizes), sum(rest.sizes)), kept))
    if options:
        yield Limit(field.name, max(options, key=lambda option: option[0])[1], "other tissues")


def _crosses(contrast: Contrast, field: Field) -> bool:
    """Whether two or more of the field's values each have both groups."""
    filled = [code for code, terms in enumerate(field.terms) if not is_missing(terms)]
    return sum(contrast.within(field.codes == code).is_enough for code in filled) > 1


def _untreated(contrast: Contrast, field: Field, question: Question) -> Iterator[Limit]:
    if contrast.case_reading is Reading.EXPOSED or contrast.control_reading is Reading.BASELINE:
        return
    if any(term.is_a("exposed") for term in question.terms):
        return
    if "elsewhere" in field.topics:
        return
    if "treatment" in field.topics and field is not contrast.field:
        untouched = field.samples(map(_is_untouched, field.terms))
        kept = untouched | field.samples(map(is_missing, field.terms))
        # "Lithium treatment: yes" is a patient's history, and no arm of an experiment.
        ticked = field.samples(
            any(t.is_a("yes") and t.key.isalpha() for t in terms[:1]) for terms in field.terms
        )
        history = (
            ticked[~kept].all() and kept[contrast.control].all() and len(terms_of(field.name)) > 1
        )
        if (untouched & contrast.case).any() and not history:
            yield Limit(field.name, kept, "treated or later samples")
    elif field.describes:
        treated = field.samples(
            any(term.is_a("exposed") for term in terms) and not _is_untouched(terms)
            for terms in field.own_terms
        )
        yield Limit(field.name, ~treated, "treated samples")


def _is_untouched(terms: list[Term]) -> bool:
    numbers = [term.key for term in terms if term.key.isdigit()]
    return (bool(numbers) and not "".join(numbers).strip("0")) or any(
        term.is_a("exposed") if term.negated else term.is_a("baseline", "healthy", "control", "no")
        for term in terms
    )


def _typical(contrast: Contrast, field: Field, question: Question) -> Iterator[Limit]:
    if (field.describes or field is contrast.field) and not any(
        term.is_a("aside") for term in question.terms
    ):
        aside = field.having(lambda term: term.is_a("aside") and not term.negated)
        yield Limit(field.name, ~aside, "cell lines, metastases or recovered patients")


def pairs(contrast: Contrast, samples: pd.DataFrame, question: Question) -> Limit | None:
    """The field that pairs nearly all the samples, and those that it pairs."""
    for name in map(str, samples.columns):
        if not (kind := _PARTNERS.fullmatch(name_key(name))):
            continue
        blocks = samples[name].map(folded)
        both = set(blocks[contrast.case]) & set(blocks[contrast.control])
        both = {block for block in both if not is_missing(terms_of(block))}
        kept = blocks.isin(both).to_numpy()
        if len(both) < _LEAST_PAIRS or kept[contrast.chosen].mean() < _PAIRED_SHARE:
            continue
        # Patients and other people are often both numbered from 1.
        counted = any(re.fullmatch(r"\D*0*1|\D*\ba", block) for block in both)
        own = not counted or _may_be_one_person(contrast, question)
        if kind["pair"] or (own and _are_people(blocks, samples[kept & contrast.chosen])):
            return Limit(name, kept, "samples without a partner")
    return None


def _may_be_one_person(contrast: Contrast, question: Question) -> bool:
    field = contrast.field
    if field.having(lambda term: term.is_a("healthy"))[contrast.control].any():
        return False
    return (
        question.is_cancer
        or contrast.control_reading not in (Reading.CONTROL, Reading.HINTED)
        or "treatment" in field.topics
        or bool(field.having(lambda term: term.is_a("lesion", "exposed"))[contrast.case].all())
    )


def _are_people(blocks: "pd.Series[str]", samples: pd.DataFrame) -> bool:
    """One person has one sex and one age."""
    for name, column in samples.items():
        if "constant" in topics_of(str(name)):
            known = column[column.map(lambda value: not is_missing(terms_of(value)))]
            if (known.groupby(blocks).nunique() > 1).mean() > 1 - _PAIRED_SHARE:
                return False
    return True
