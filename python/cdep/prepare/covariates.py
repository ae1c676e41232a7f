"""A sample table's columns, read as a person would read them, and a model's columns from them."""

import re
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cdep._arrays import Floats, Ints
from cdep.errors import InputError, listing, naming
from cdep.prepare.quantities import Quantity, age, on_one_scale, quantity, share_a_scale

MOST_LEVELS = 12
"""Numbers or ages with more different values than this were not meant as categories."""

_GAP = re.compile(
    r"[-\u2013\u2014_.?*/ ]*|[\[(<#]?(?:n[./]?a\.?|nan|null|unk|unknown|missing(?: value| data)?"
    r"|undetermined|unspecified|unavailable|no data|not[ _](?:available|applicable|known|reported"
    r"|recorded|determined|collected|provided|specified|done|evaluated))[\])>]?",
    re.I,
)
# These can be real levels, such as a normal diet.
_GAP_AMONG_NUMBERS = re.compile(r"n[./]?[dkr]\.?", re.I)
_KEY = re.compile(r"([^\W\d][^:]*?) ?: ?(.*)")
_SEPARATOR = re.compile(r"(?<=[^\W\d_])[ _-]+(?=[^\W_])|(?<=\d)[ _-]+(?=[^\W\d_])| (?=[-+])")
_UNIT_FIRST = re.compile(r"(hour|day|week|month|year)s?[ _]?([\d.]+)", re.I)

_KINDS = {
    "sex": "sex gender",
    "batch": "batch plate run lane flowcell chip slide site center centre lab hospital cohort date",
    "tissue": "tissue region organ celltype",
}
_IDENTIFIERS = "donor subject patient individual participant animal mouse family litter pair block"
_CODES = f"{_IDENTIFIERS} id race ethnicity cluster type subtype"
_SUFFIXES = ("id", "number", "no", "nr", "num", "code", "name", "ch")
_SEXES = dict.fromkeys(("f", "female", "woman", "women", "girl"), "female")
_SEXES |= dict.fromkeys(("m", "male", "man", "men", "boy"), "male")
_ANSWERS = dict.fromkeys(("y", "yes", "true"), "yes") | dict.fromkeys(("n", "no", "false"), "no")

_EVENT = (
    "(?:dead|died|death|deceased|expired|event|relapsed?|recurred|recurrence|progress(?:ed|ion))"
)
_EVENTS = re.compile(rf"{_EVENT}|dod|(?:dead|died)(?:of|with)\w+")
_NO_EVENTS = re.compile(
    rf"alive\w*|living|censor(?:ed)?|ned|awd|no[nt]?{_EVENT}|(?:{_EVENT}|disease)free"
)


@dataclass(frozen=True)
class Field:
    """`values` is floats with NaN, or labels with None. `how` is a phrase for the record."""

    values: "pd.Series[Any]"
    is_numeric: bool
    how: str


def read_field(column: "pd.Series[Any]") -> Field:
    """Numbers or categories, whichever a person would take the column for.

    Example:
        >>> read_field(pd.Series(["2 yrs", "6 months", "unknown"])).values.tolist()
        [2.0, 0.5, nan]
        >>> read_field(pd.Series(["F", "female", "Male"])).values.tolist()
        ['female', 'female', 'male']
    """
    cells = _Cells(column)
    with naming(cells.place):
        quantities = cells.quantities()
        return _numbers(cells, quantities) if _is_numeric(cells, quantities) else _labels(cells)


def read_numbers(column: "pd.Series[Any]") -> Field:
    """A column that must be numbers, such as a trait or a time.

    Example:
        >>> read_numbers(pd.Series(["Day 8", "2 days", "1,5"])).values.tolist()
        [8.0, 2.0, 1.5]
    """
    cells = _Cells(column)
    with naming(cells.place):
        return _numbers(cells, cells.quantities(unit_first=True))


def read_events(column: "pd.Series[Any]") -> Field:
    """1.0 for an event, 0.0 for a censored time, and NaN for a gap.

    Example:
        >>> read_events(pd.Series(["1:DECEASED", "alive", "NA"])).values.tolist()
        [1.0, 0.0, nan]
    """
    cells = _Cells(column)
    keys = {text: re.sub(r"\.0+$", "", _label_key(text)) for text in cells.counts}
    codes = {"1": 0.0, "2": 1.0} if set(keys.values()) == {"1", "2"} else {"0": 0.0, "1": 1.0}
    codes |= {answer: float(meaning == "yes") for answer, meaning in _ANSWERS.items()}
    if any(word.startswith(("cens", "alive", "living")) for word in cells.name):
        # Some mean by "censored = 1" that there was an event, and some that there was none.
        codes = {}
    events = {text: _event(key, codes) for text, key in keys.items()}
    if unclear := sorted(text for text, event in events.items() if event is None):
        raise InputError(
            f"{cells.place}: it is unclear whether {listing(unclear)} means an event. Use a column "
            "named event, with 1 or 'dead' for an event, and 0 or 'alive' for a censored time."
        )
    sides = [sorted(text for text in events if events[text] == side) for side in (1, 0)]
    how = f"event: {listing(sides[0]) or 'none'}; censored: {listing(sides[1]) or 'none'}"
    return cells.field(events, how, is_numeric=True)


def model_columns(
    fields: Mapping[str, Field], samples: Sequence[Hashable]
) -> tuple[Floats, list[str]]:
    """A matrix, samples x columns, and the covariate that each column comes from.

    A category has a column for each level but the first in alphabetical order.

    Example:
        >>> sex = read_field(pd.Series({"a": "F", "b": "M", "c": "F"}))
        >>> model_columns({"sex": sex}, ["b", "c"])[0].tolist()
        [[1.0], [0.0]]
    """
    columns: list[Floats] = []
    names: list[str] = []
    for name, field in fields.items():
        values = field.values.reindex(list(samples))
        if values.isna().any():
            lacking = listing(values.index[values.isna()])
            raise InputError(f"{lacking} have no {name}. Fill it in, or leave them out.")
        cells, levels = values.to_numpy(), sorted(set(values))
        if len(levels) > 1:
            own = [cells] if field.is_numeric else [cells == level for level in levels[1:]]
            columns += own
            names += [name] * len(own)
    matrix = np.array(columns, float).reshape(len(columns), len(samples))
    return np.ascontiguousarray(matrix.T), names


def kind_of_field(name: object) -> str:
    """One of "age", "sex", "batch" and "tissue", or else "", going by a column's name."""
    words = _words(name)
    if "age" in words:
        return "age"
    if "batch" in words:
        return "batch"
    heads = {_head(words), "".join(words[-2:]), *(words[:1] if _head(words) == "type" else ())}
    return next((kind for kind, names in _KINDS.items() if heads & set(names.split())), "")


def _words(name: object) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", "" if name is None else str(name))
    return re.findall(r"[^\W\d_]+", spaced.casefold())


def _head(words: list[str]) -> str:
    """What a name names: "donor ID" is a donor, but "donor weight" is a weight."""
    heads = [word for word in words if word not in _SUFFIXES] or words or [""]
    return heads[-1]


class _Cells:
    """A column's different texts, tidied, so that each is read only once."""

    def __init__(self, column: "pd.Series[Any]") -> None:
        self.column, self.name = column, _words(column.name)
        self.place = "the column" if column.name is None else f"column {str(column.name)!r}"
        codes, distinct = pd.factorize(column.to_numpy(object))
        self._codes: Ints = codes
        self._texts = _without_key([_text(cell) for cell in distinct])
        self.counts: Counter[str] = Counter()
        for text, count in zip(self._texts, np.bincount(codes + 1)[1:].tolist(), strict=True):
            if not _GAP.fullmatch(text):
                self.counts[text] += count

    def quantities(self, *, unit_first: bool = False) -> dict[str, Quantity | None]:
        """For each text that would not be a gap among numbers."""
        # No dose is a dose of zero, but no age is a gap.
        read, gaps = (age, ("none",)) if "age" in self.name else (quantity, ())
        return {
            text: read(_UNIT_FIRST.sub(r"\2 \1", text) if unit_first else text)
            for text in self.counts
            if not _GAP_AMONG_NUMBERS.fullmatch(text) and text.casefold() not in gaps
        }

    def field(self, meanings: Mapping[str, object], how: str, *, is_numeric: bool) -> Field:
        """A text that has no meaning is a gap."""
        kind = float if is_numeric else object
        values = np.array([*map(meanings.get, self._texts), None], kind)[self._codes]
        if gaps := sorted({text for text in self._texts if text and meanings.get(text) is None}):
            how += f"; {listing(gaps, 3)} taken as missing"
        return Field(pd.Series(values, self.column.index, kind, self.column.name), is_numeric, how)


def _text(cell: object) -> str:
    if isinstance(cell, float | np.floating):
        return repr(float(cell)).removesuffix(".0")
    return " ".join(str(cell).split()).rstrip(";,")


def _without_key(texts: list[str]) -> list[str]:
    """Drops the "age:" of "age: 54", unless the cells differ in that part."""
    pairs = [_KEY.fullmatch(text) for text in texts]
    if len({pair[1].casefold() for pair in pairs if pair}) != 1:
        return texts
    return [pair[2] if pair else text for pair, text in zip(pairs, texts, strict=True)]


def _is_numeric(cells: _Cells, quantities: Mapping[str, Quantity | None]) -> bool:
    kind, many = kind_of_field(cells.column.name), len(quantities) > MOST_LEVELS
    read = {text: one for text, one in quantities.items() if one}
    coded = kind != "age" and (kind or _head(cells.name) in _CODES.split())
    if kind == "batch" or (coded and not any(re.search(r"[.,]\d*[1-9]", text) for text in read)):
        return False
    # AnnData stores any repeated text as categories, ages included.
    if isinstance(cells.column.dtype, pd.CategoricalDtype) and not many:
        return False
    if _head(cells.name) in ("stage", "grade"):
        return len(read) == len(quantities) > 0 and not any(one.unit for one in read.values())
    if not share_a_scale(read.values()) and not many:
        read = {text: one for text, one in read.items() if not one.unit}
    numbers = sum(cells.counts[text] for text in read)
    return 2 * numbers > sum(cells.counts[text] for text in quantities) or (many and kind == "age")


def _numbers(cells: _Cells, quantities: Mapping[str, Quantity | None]) -> Field:
    read = {text: one for text, one in quantities.items() if one}
    units = Counter(one.unit for one in read.values())
    if not share_a_scale(read.values()) or (len(units) == 2 and _has_stray_letter(units)):
        usual = max(sorted(units), key=units.__getitem__)
        read = {text: one for text, one in read.items() if one.unit in ("", usual)}
    if unread := sorted(set(quantities) - set(read)):
        raise InputError(
            f"{listing(unread)} cannot be read as a number. Correct it, or leave the cell empty."
        )
    if not read:
        return cells.field({}, "no values", is_numeric=True)
    return cells.field(*on_one_scale(read, cells.name), is_numeric=True)


def _has_stray_letter(units: Counter[str]) -> bool:
    """The "o" of "5o" among bare numbers is a slip, and no unit."""
    return "" in units and any(len(unit) == 1 and unit.isalpha() for unit in units)


def _label_key(text: str) -> str:
    return _SEPARATOR.sub("", text.casefold())


def _labels(cells: _Cells) -> Field:
    """Spellings of one label become the commonest of them."""
    keys = {text: _label_key(text) for text in cells.counts}
    spellings: dict[str, str | None] = {}
    if kind_of_field(cells.column.name) == "sex":
        spellings |= _SEXES | dict.fromkeys(("u", "nd", "none"))
    for synonyms in (_SEXES, _ANSWERS):
        if set(keys.values()) <= set(synonyms):
            spellings |= synonyms
    for text in sorted(keys, key=lambda text: (-cells.counts[text], text)):
        spellings.setdefault(keys[text], text)
    labels = {text: spellings[key] for text, key in keys.items()}
    levels = sorted(set(filter(None, labels.values())))
    how = f"categories {listing(levels)}" if levels else "no values"
    if merged := sorted(text for text, label in labels.items() if label and label != text):
        how += f", also written {listing(merged, 4)}"
    return cells.field(labels, how, is_numeric=False)


def _event(key: str, codes: Mapping[str, float]) -> float | None:
    code, _, word = key.replace(" ", "").partition(":")
    if _EVENTS.fullmatch(word or code):
        return 1.0
    return 0.0 if _NO_EVENTS.fullmatch(word or code) else codes.get(code)
