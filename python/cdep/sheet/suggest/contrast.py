"""The field that best tells cases from controls."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from cdep._arrays import Flags
from cdep.model.design import LEAST_GROUP
from cdep.sheet.suggest.fields import Field, in_context
from cdep.sheet.suggest.question import Question, Reading
from cdep.sheet.suggest.terms import organ_cancers

# How surely each reading marks a case, and a control.
_CASES = {
    Reading.ASKED: 4.0,
    Reading.BROADER: 3.0,
    Reading.ILL: 2.0,
    Reading.UNKNOWN: 1.0,
    Reading.EXPOSED: 1.0,
    Reading.CODED: 1.0,
    Reading.TISSUE: 0.5,
}
_CONTROLS = {
    Reading.CONTROL: 3.0,
    Reading.ADJACENT: 2.5,
    Reading.HINTED: 1.0,
    Reading.BASELINE: 0.5,
    Reading.TISSUE: 0,
}
# Beside a tumour, these are more often the patient's own than a control.
_NEVER_CONTROLS = {"blood", "stroma", "lymph node"}
# Letters that stand for the groups in names such as T1 and N1.
_CASE_CODES, _CONTROL_CODES = "tpd", "nhc"


@dataclass(frozen=True, eq=False)
class Contrast:
    """Cases and controls, the readings that made them so, and how far to trust that."""

    field: Field
    case: Flags
    control: Flags
    case_reading: Reading
    control_reading: Reading

    @property
    def chosen(self) -> Flags:
        return self.case | self.control

    @property
    def sizes(self) -> tuple[int, int]:
        return int(self.case.sum()), int(self.control.sum())

    @property
    def is_enough(self) -> bool:
        return min(self.sizes) >= LEAST_GROUP

    @property
    def sureness(self) -> float:
        return _CASES[self.case_reading] + _CONTROLS[self.control_reading]

    @property
    def merit(self) -> float:
        """Among fields that say the same, a short one made for the purpose is the best."""
        plain = 0.3 * ("group" in self.field.topics) + 0.3 / len(self.field.texts)
        plain -= 0.2 * (self.field.name == "title")
        return self.sureness + plain + 1.5 * float(self.chosen.mean())

    def within(self, kept: Flags) -> "Contrast":
        return replace(self, case=self.case & kept, control=self.control & kept)

    def opposes(self, other: "Contrast") -> bool:
        return bool((self.case & other.control).any() and (self.control & other.case).any()) and (
            not (self.case & other.case).any() or not (self.control & other.control).any()
        )


def best_contrast(fields: list[Field], question: Question) -> Contrast | None:
    """None where no field is clear, or two fields contradict each other."""
    varying = [
        field for field in fields if len(field.texts) > 1 and "elsewhere" not in field.topics
    ]
    found = [contrast for field in varying for contrast in _contrasts(field, question)]
    found = [one for one in found if one.is_enough and _may_answer(one, fields, question)]
    if not any(contrast.case_reading is Reading.ASKED for contrast in found):
        found += _across_fields(varying, question)
    if not found:
        return None
    best = max(found, key=lambda contrast: contrast.merit)
    rivals = [other for other in found if other.sureness > best.sureness - 1]
    return None if any(map(best.opposes, rivals)) else best


def _contrasts(field: Field, question: Question) -> Iterator[Contrast]:
    readings = in_context(field, question)
    sizes: Counter[Reading] = Counter()
    for reading, size in zip(readings, np.bincount(field.codes), strict=True):
        sizes[reading] += size
    present = [reading for reading in Reading if sizes[reading] >= LEAST_GROUP]
    case = next((reading for reading in _CASES if reading in present), None)
    controls = [reading for reading in _CONTROLS if reading in present]
    if question.is_cancer and sizes[Reading.ADJACENT] > max(sizes[Reading.CONTROL], 1):
        controls = [Reading.ADJACENT]
    if question.against:
        readings = [
            Reading.OTHER
            if reading in _CONTROLS and question.against.read(terms) is not Reading.ASKED
            else reading
            for reading, terms in zip(readings, field.own_terms, strict=True)
        ]
    if case and controls and _is_sound(field, question, readings, case, controls[0]):
        yield Contrast(
            field,
            _closest(field, question, [reading is case for reading in readings]),
            field.samples(reading is controls[0] for reading in readings),
            case,
            controls[0],
        )
    elif field.describes and not question.against:
        yield from _coded(field, question)


def _is_sound(
    field: Field, question: Question, readings: list[Reading], case: Reading, control: Reading
) -> bool:
    """The less that the values say, the more the field itself must."""
    named = case in (Reading.ASKED, Reading.BROADER)
    if case is Reading.TISSUE:
        alone = set(readings) <= {case, Reading.CONTROL, Reading.MISSING}
        return field.describes and alone and not question.is_open and _are_well(field, readings)
    if control is Reading.TISSUE:
        return named and field.describes and _names_tissue(field, question, readings)
    if control is Reading.BASELINE:
        experiment = bool(field.topics & {"treatment", "genotype"})
        if question.is_open:
            return case is Reading.EXPOSED or (experiment and _is_one_kind(field, readings, case))
        model = case is Reading.EXPOSED and _are_carriers(field, readings)
        return (case is Reading.ASKED or model) and not question.is_cancer
    if named:
        return case is Reading.ASKED or field.describes or "treatment" in field.topics
    if case is Reading.ILL:
        return field.describes
    if question.is_open:
        fit = field.describes or bool(field.topics & {"treatment", "genotype"})
        fit |= not field.topics and len(field.texts) == 2
        return fit and _is_one_kind(field, readings, case)
    if case is Reading.EXPOSED:
        return _are_carriers(field, readings) and not question.is_cancer
    alone = not {Reading.OTHER, Reading.EXPOSED, Reading.BASELINE} & set(readings)
    return (
        field.describes
        and alone
        and (_is_one_kind(field, readings, case) or _are_well(field, readings))
    )


def _are_well(field: Field, readings: list[Reading]) -> bool:
    """Whether the controls are called healthy. A mere "control" may be an experiment's arm."""
    well = field.having(lambda term: term.is_a("healthy", "normal"))
    controls = field.samples(reading is Reading.CONTROL for reading in readings)
    return bool(controls.any() and well[controls].all())


def _are_carriers(field: Field, readings: list[Reading]) -> bool:
    """Whether the altered samples are one kind of mutant, as patients or a disease's model are."""
    carriers = field.having(lambda term: term.is_a("carrier"))
    altered = field.samples(reading is Reading.EXPOSED for reading in readings)
    kinds = {
        frozenset(term.key for term in terms)
        for terms, reading in zip(field.own_terms, readings, strict=True)
        if reading is Reading.EXPOSED
    }
    return bool(carriers[altered].all()) and len(kinds) == 1


def _names_tissue(field: Field, question: Question, readings: list[Reading]) -> bool:
    """Whether the values with no disease name one solid tissue, or those of the cases."""
    plain = [
        frozenset(term for term in terms if term.tissue)
        for terms, reading in zip(field.terms, readings, strict=True)
        if reading is Reading.TISSUE
    ]
    tissues = {frozenset(term.tissue for term in terms) for terms in plain}
    organs = {term.tissue for terms in plain for term in terms if term.is_a("organ")}
    foreign = question.is_cancer and organs and not organs & question.tissues
    ill = {
        frozenset(term.tissue for term in terms if term.tissue)
        for terms, reading in zip(field.terms, readings, strict=True)
        if reading is Reading.ASKED
    }
    alike = len(tissues) == 1 or tissues <= ill
    return alike and not foreign and all(one and not one & _NEVER_CONTROLS for one in tissues)


def _is_one_kind(field: Field, readings: list[Reading], case: Reading) -> bool:
    """Whether the would-be cases share a word that no other sample has."""
    words = [
        {term.key for term in terms if not term.key.isdigit() and not term.is_a("filler")}
        for terms in field.own_terms
    ]
    inside = [keys for keys, reading in zip(words, readings, strict=True) if reading is case]
    outside = [keys for keys, reading in zip(words, readings, strict=True) if reading is not case]
    return bool(set.intersection(*inside).difference(*outside))


def _closest(field: Field, question: Question, cases: list[bool]) -> Flags:
    """Only the severe cases, where the question says "severe" and some values do."""
    details = np.array([question.details_in(terms) for terms in field.own_terms]) * cases
    closest = field.samples(cases & (details == details.max()))
    return closest if closest.sum() >= LEAST_GROUP else field.samples(cases)


def _coded(field: Field, question: Question) -> Iterator[Contrast]:
    """Names that differ in one letter, such as T1 and N1."""
    # A small h is hours.
    keys = [{t.key for t in terms if t.capitals or t.key != "h"} for terms in field.own_terms]
    cases = dict.fromkeys("t" if question.is_open else _CASE_CODES + question.initials)
    for case, control in [*product(cases, _CONTROL_CODES), *((one, f"n{one}") for one in cases)]:
        # C may be the cancer, and P the tissue beside it.
        unsure = control == "c" and question.is_cancer and case != "t"
        if not unsure and all((case in own) != (control in own) for own in keys):
            is_case = field.samples(case in own for own in keys)
            yield Contrast(field, is_case, ~is_case, Reading.CODED, Reading.CONTROL)
            return


def _may_answer(contrast: Contrast, fields: list[Field], question: Question) -> bool:
    """Cases that do not name the disease may have another, or be one arm of an experiment."""
    if contrast.case_reading is Reading.ASKED or question.is_open:
        return True
    if _is_of_another_organ(contrast, fields, question):
        return False
    asked, another, cultured = np.zeros((3, len(contrast.case)), bool)
    for field in fields:
        if field.describes:
            asked |= field.having(lambda term: question.relation(term) is Reading.ASKED)
            another |= field.having(question.names_another)
        cultured |= "culture" in field.topics or field.having(lambda term: term.is_a("culture"))
    if (another & ~asked)[contrast.case].all():
        return False
    said = contrast.field.having(lambda term: term.is_a("healthy", "normal", "adjacent"))
    if contrast.case_reading is Reading.EXPOSED:
        return not (asked | cultured)[contrast.control].any()
    if contrast.case_reading is not Reading.UNKNOWN or said[contrast.control].any():
        return True
    arms = any(
        set(field.codes[contrast.case]).isdisjoint(field.codes[contrast.control])
        for field in fields
        if "treatment" in field.topics
    )
    return not (arms or (question.diseases and (asked | cultured)[contrast.control].all()))


def _is_of_another_organ(contrast: Contrast, fields: list[Field], question: Question) -> bool:
    """A kidney's "tumour" is no prostate cancer."""
    wanted = {name for disease in question.diseases for name in disease}
    named = {
        f"{term.tissue} cancer"
        for field in fields
        if field.describes
        for code in set(field.codes[contrast.chosen])
        for term in field.terms[code]
        if term.is_a("organ")
    }
    return bool(named and wanted & organ_cancers() and not named & wanted)


def _across_fields(fields: list[Field], question: Question) -> list[Contrast]:
    """Where one field names the cases and is empty for the controls, whom another names."""
    described = [field for field in fields if field.describes]
    controls = [field.read_as(question, Reading.CONTROL) for field in described]
    found = []
    for field in described:
        empty = field.read_as(question, Reading.MISSING)
        case = field.samples(question.read(terms) is Reading.ASKED for terms in field.terms)
        found += [
            Contrast(field, case, control & empty, Reading.BROADER, Reading.CONTROL)
            for control in controls
            if not (case & control).any()
        ]
    return [contrast for contrast in found if contrast.is_enough]
