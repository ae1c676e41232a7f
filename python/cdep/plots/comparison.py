"""What a run compared, in the words of its own samples."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from cdep.model.design import CASE, CONTROL, CORRELATION, FOLD_CHANGE, HAZARD
from cdep.model.run import Results

Described = Mapping[str, Any]
"""One study's entry in a run's record."""
_LONGEST_WORDS = 60
_CODE = re.compile(r"[\d.+-]+|yes|no|true|false|y|n|pos(itive)?|neg(ative)?", re.IGNORECASE)


@dataclass(frozen=True)
class Comparison:
    """`case` and `control` name the two kinds of sample. `up` follows "Up means", and
    `asked` follows "We"."""

    case: str
    control: str
    title: str
    up: str
    asked: str

    @classmethod
    def of(cls, results: Results) -> "Comparison":
        studies, effect = discovery(results), results.main.effect
        plain = cls.plain(effect)
        if effect == CORRELATION:
            trait = _either([[s["sheet"]["trait"]] for s in studies if "trait" in s["sheet"]])
            return _of_trait(trait) if trait else plain
        if effect == HAZARD:
            return plain
        case, control = (_group(studies, role) for role in (CASE, CONTROL))
        if not case or not control or case == control:
            return plain
        return _of_groups(case, control, f"{capitalised(case)} against {control}")

    @classmethod
    def plain(cls, effect: str) -> "Comparison":
        return _PLAIN[effect]


def _of_groups(case: str, control: str, title: str) -> Comparison:
    asked = f"compared gene expression between {case} and {control}"
    return Comparison(case, control, title, f"higher in {case} than in {control}", asked)


def _of_trait(trait: str) -> Comparison:
    halves = f"upper half of {trait}", f"lower half of {trait}"
    asked = f"related gene expression to {trait}"
    return Comparison(*halves, f"Gene expression and {trait}", f"rising with {trait}", asked)


_PLAIN = {
    FOLD_CHANGE: _of_groups("cases", "controls", "Gene expression meta-analysis"),
    CORRELATION: _of_trait("the trait"),
    HAZARD: Comparison(
        "event",
        "censored",
        "Gene expression and survival",
        "that higher expression goes with an earlier event",
        "related gene expression to survival",
    ),
}


def discovery(results: Results) -> list[Described]:
    """The record of each study that was pooled."""
    return [results.record["studies"][name] for name in sorted(results.main.studies)]


def group_values(study: Described, role: str) -> list[str]:
    """What the samples of one group are called. A code, such as 1, comes with its field."""
    cell = str(study["sheet"].get(role, ""))
    values = study.get("groups", {}).get(role) or ([] if "*" in cell else cell.split("|"))
    field = study["sheet"].get("group", "")
    return [f"{field} {v}".strip() if _CODE.fullmatch(v) else v for v in map(str, values) if v]


def capitalised(words: str) -> str:
    """A word such as mRNA keeps its spelling."""
    return words[:1].upper() + words[1:] if words.split(" ")[0].islower() else words


def _group(studies: list[Described], role: str) -> str:
    """A pattern gathers the spellings of one group, so another study's one word serves for it."""
    named = [group_values(study, role) for study in studies]
    sole = {values[0].casefold() for values in named if len(values) == 1}
    for study, values in zip(studies, named, strict=True):
        cell = str(study["sheet"].get(role, ""))
        if "*" in cell and "|" not in cell:
            values[:] = [value for value in values if value.casefold() in sole] or values
    return _either(named)


def _either(named: list[list[str]]) -> str:
    """Nothing, where there are too many words for a legend."""
    spelt: dict[str, str] = {}
    for value in (value for values in named for value in values):
        spelt.setdefault(value.casefold(), value)
    words = " or ".join(spelt.values())
    return words if len(words) <= _LONGEST_WORDS else ""
