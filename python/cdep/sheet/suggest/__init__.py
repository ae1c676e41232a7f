"""Suggest which samples are cases and which are controls, from what depositors wrote."""

from dataclasses import dataclass

import pandas as pd

from cdep.sheet.suggest.cells import cells_for
from cdep.sheet.suggest.contrast import Contrast, best_contrast, commonest_diseases
from cdep.sheet.suggest.fields import Field, fields_of
from cdep.sheet.suggest.narrowing import Limit, narrowed, pairs
from cdep.sheet.suggest.question import Question, Reading

__all__ = ["Suggestion", "suggest"]

_MOST_GUESSES = 3
_CASES = {
    Reading.ASKED: "name {}",
    Reading.BROADER: "may be {}",
    Reading.ILL: "are called patients or lesions, with no disease named",
    Reading.EXPOSED: "were treated or altered",
    Reading.UNKNOWN: "are the only other kind, with no disease named",
}
_CONTROLS = {
    Reading.CONTROL: "read as controls",
    Reading.ADJACENT: "read as unaffected, though perhaps from patients",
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
    samples = samples.astype(object).fillna("").astype(str).rename(columns=str)
    samples = samples.loc[~samples.index.duplicated(), ~samples.columns.duplicated()]
    fields = fields_of(samples)
    for name, asked in _questions(question or "", fields):
        if contrast := best_contrast(fields, asked):
            contrast, limits = narrowed(contrast, fields, asked)
            return _suggestion(samples, contrast, limits, name)
    return None


def _questions(text: str, fields: list[Field]) -> list[tuple[str, Question]]:
    """The question, after the likeliest diseases if it names none."""
    question = Question.of(text)
    guesses = commonest_diseases(fields)[:_MOST_GUESSES] if question.is_open else []
    return [
        *(("a disease", Question((disease,), terms=question.terms)) for disease in guesses),
        ("what was asked", question),
    ]


def _suggestion(
    samples: pd.DataFrame, contrast: Contrast, limits: list[Limit], subject: str
) -> Suggestion | None:
    paired = pairs(contrast, samples)
    if paired and not paired.kept[contrast.chosen].all():
        contrast, limits = contrast.within(paired.kept), [*limits, paired]
    row = cells_for(samples, contrast, limits)
    if row is None:
        return None
    case, control = (list(map(str, samples.index[m])) for m in (contrast.case, contrast.control))
    reason = (
        f"In {contrast.field.name!r}, {len(case)} samples "
        f"{_CASES[contrast.case_reading].format(subject)}; "
        f"{len(control)} {_CONTROLS[contrast.control_reading]}."
    )
    if left_out := len(samples) - len(case) - len(control):
        kinds = "; ".join(dict.fromkeys(limit.others for limit in limits))
        reason += f" {left_out} left out" + (f", among them {kinds}." if kinds else ".")
    if paired:
        row["block"] = paired.column
        reason += f" Paired by {paired.column!r}."
    return Suggestion(case, control, row, reason)
