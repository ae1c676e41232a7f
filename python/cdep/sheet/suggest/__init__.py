"""Suggest which samples are cases and which are controls, from what depositors wrote."""

import textwrap
from collections import Counter
from dataclasses import dataclass

import pandas as pd

from cdep.sheet.suggest.cells import cells_for
from cdep.sheet.suggest.contrast import Contrast, best_contrast
from cdep.sheet.suggest.fields import Field, commonest_diseases, fields_of
from cdep.sheet.suggest.narrowing import Limit, narrowed, pairs
from cdep.sheet.suggest.question import Question, Reading
from cdep.sheet.suggest.terms import name_of

__all__ = ["Suggestion", "suggest"]

_MOST_GUESSES, _LONGEST_EXAMPLE = 3, 60
_CASES = {
    Reading.ASKED: "name {}",
    Reading.BROADER: "may be {}",
    Reading.ILL: "are called patients or lesions, with no disease named",
    Reading.CODED: "have a letter that often stands for cases",
    Reading.EXPOSED: "were treated or altered",
    Reading.UNKNOWN: "are the others, with no disease named",
    Reading.TISSUE: "name only a tissue",
}
_CONTROLS = {
    Reading.CONTROL: "read as controls",
    Reading.ADJACENT: "read as unaffected, though perhaps from patients",
    Reading.HINTED: "have a word or a letter that often stands for its controls",
    Reading.BASELINE: "read as untreated or wild type",
    Reading.TISSUE: "name only a tissue",
}


@dataclass(frozen=True)
class Suggestion:
    """A comparison to check before it is used.

    Attributes:
        case: The cases' names.
        control: The controls' names.
        row: The cells of a sheet's row that selects exactly those samples.
        reason: What was read, and what was left out.
    """

    case: list[str]
    control: list[str]
    row: dict[str, str]
    reason: str


def suggest(samples: pd.DataFrame, question: str | None = None) -> Suggestion | None:
    """The cases and controls in a table with a row a sample, or None where that is not clear.

    Args:
        question: Such as "rheumatoid arthritis synovium", or "Crohn's disease vs colitis".
            Without one, the cases are those of the disease that most samples name.

    >>> state = ["no rejection", "no rejection", "acute rejection", "acute rejection"]
    >>> suggest(pd.DataFrame({"state": state}, index=["a", "b", "c", "d"])).row
    {'group': 'state', 'case': 'acute rejection', 'control': 'no rejection'}
    """
    samples = samples.loc[~samples.index.duplicated(), ~samples.columns.duplicated()]
    samples = samples.astype(str).mask(samples.isna(), "").rename(columns=str)
    fields = fields_of(samples)
    for asked in _questions(question or "", fields):
        if contrast := best_contrast(fields, asked):
            return _suggestion(samples, fields, asked, contrast)
    return None


def _questions(text: str, fields: list[Field]) -> list[Question]:
    """The question, after the likeliest diseases if it names none."""
    question = Question.of(text)
    guesses = commonest_diseases(fields)[:_MOST_GUESSES] if question.is_open else []
    return [*(Question((disease,), terms=question.terms) for disease in guesses), question]


def _suggestion(
    samples: pd.DataFrame, fields: list[Field], question: Question, whole: Contrast
) -> Suggestion | None:
    part, limits = narrowed(whole, fields, question)
    paired = pairs(part, samples, question)
    if paired and not paired.kept[part.chosen].all():
        part, limits = part.within(paired.kept), [*limits, paired]
    row = cells_for(samples, whole, part, limits)
    if row is None or _has_dye_swaps(samples[part.chosen]):
        return None
    reason = [
        _reading(part, question),
        _left_out(samples, whole, part, limits),
        _tissue(part, fields, question),
    ]
    if paired:
        row["block"] = paired.column
        reason.append(f"Paired by {paired.column!r}.")
    case, control = (list(map(str, samples.index[flags])) for flags in (part.case, part.control))
    return Suggestion(case, control, row, " ".join(filter(None, reason)))


def _has_dye_swaps(samples: pd.DataFrame) -> bool:
    """Where what is in one channel of an array is in the other of the next, signs are mixed."""
    first, second = (set(samples.get(name, ())) for name in ("source_name", "source_name_ch2"))
    return len(first & second - {""}) > 1


def _reading(contrast: Contrast, question: Question) -> str:
    subject = " or ".join(map(name_of, question.diseases)) or "what was asked"
    cases, controls = contrast.sizes
    said = _CASES[contrast.case_reading].format(subject), _CONTROLS[contrast.control_reading]
    return f"In {contrast.field.name!r}, {cases} samples {said[0]}, and {controls} {said[1]}."


def _left_out(samples: pd.DataFrame, whole: Contrast, part: Contrast, limits: list[Limit]) -> str:
    kinds = list(dict.fromkeys(limit.others for limit in limits))
    if neither := Counter(samples[whole.field.name][~whole.chosen]).most_common(1):
        kinds.insert(0, f"such as {textwrap.shorten(neither[0][0], _LONGEST_EXAMPLE)!r}")
    return f"{(~part.chosen).sum()} left out ({'; '.join(kinds)})." if kinds else ""


def _tissue(contrast: Contrast, fields: list[Field], question: Question) -> str:
    """Says so where the samples are of other tissues than the question's."""
    asked = {term.tissue for term in question.terms if term.tissue}
    found = {
        term.tissue
        for field in fields
        if asked and field.describes
        for code in set(field.codes[contrast.chosen])
        for term in field.terms[code]
        if term.tissue
    }
    if not found or found & asked:
        return ""
    return f"The samples name {', '.join(sorted(found))}, and not {', '.join(sorted(asked))}."
