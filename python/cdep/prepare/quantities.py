"""Numbers as people write them in a sample table: "54 yrs", "54,5", ">89", "2y 6m"."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from cdep.errors import InputError, listing

_DAYS = {"minutes": 1 / 1440, "hours": 1 / 24, "days": 1, "weeks": 7, "months": 365.25 / 12}
_DAYS["years"] = 365.25
_TIME_UNITS = {
    spelling + plural: unit
    for unit, spellings in {
        "minutes": "min minute",
        "hours": "h hr hour",
        "days": "d day",
        "weeks": "w wk week",
        "months": "m mo mon mth month",
        "years": "y yo yr year",
    }.items()
    for spelling in spellings.split()
    for plural in ("", "s")
    if spelling + plural != "ms"
}
_DIGITS = r"(?:\d+(?:,\d+)*(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?"
_QUANTITY = re.compile(
    rf"(?P<bound>[<>≤≥~]=?)? ?(?P<digits>[-+]?{_DIGITS}) ?(?P<over>\+)?"
    r"(?:[ -]?\(?(?P<unit>(?:[^\W\d_]|[%°])(?:[^\W\d_]|[./]|(?<=/m)2)*)\)?)?"
    r"(?:,? ?(?:and )?(?P<more>\d{1,2}) ?(?P<smaller>[a-z]+))?(?:[ -]old| of age)?"
)
_BAND = re.compile(r"(\d+(?:\.\d+)?) ?(?:-|\u2013|to) ?(\d+(?:\.\d+)?)(\D*)")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?")


@dataclass(frozen=True)
class Quantity:
    """`extra` is in `unit`: the half year of "2y 6m". A bound, as in ">89", is taken as it is."""

    digits: str
    unit: str
    extra: float
    is_bound: bool
    is_band: bool = False


def quantity(text: str) -> Quantity | None:
    """None where `text` is not a number, with or without a unit."""
    found = _QUANTITY.fullmatch(text.casefold().replace("\N{MINUS SIGN}", "-"))
    if not found:
        return None
    digits, written, extra = found["digits"], (found["unit"] or "").replace(".", ""), 0.0
    unit, smaller = _TIME_UNITS.get(written, written), _TIME_UNITS.get(found["smaller"])
    if found["more"]:
        if not (unit in _DAYS and smaller and _DAYS[smaller] < _DAYS[unit]):
            return None
        extra = int(found["more"]) * _DAYS[smaller] / _DAYS[unit]
    if not _THOUSANDS.fullmatch(digits) and digits.count(",") + digits.count(".") > 1:
        return None
    return Quantity(digits, unit, extra, bool(found["bound"] or found["over"]))


def age(text: str) -> Quantity | None:
    """Ages are often given in bands, to hide who gave a sample. "50-55" is taken at its middle."""
    band = _BAND.fullmatch(text)
    if not band or float(band[1]) >= float(band[2]):
        return quantity(text)
    middle = quantity(f"{(float(band[1]) + float(band[2])) / 2}{band[3]}")
    return middle and replace(middle, is_band=True)


def share_a_scale(quantities: Collection[Quantity]) -> bool:
    """False for "1a" beside "1b", or "5 mg" beside "1 g"."""
    units = {one.unit for one in quantities} - {""}
    return len(units) < 2 or units <= set(_DAYS)


def on_one_scale(
    quantities: Mapping[str, Quantity], name: list[str]
) -> tuple[dict[str, float], str]:
    """Each text's number, and how they were read. `name` is the words of the column's name."""
    commas = [one.digits for one in quantities.values() if "," in one.digits]
    thousands = all(map(_THOUSANDS.fullmatch, commas))
    if not thousands and any(digits.count(",") + digits.count(".") > 1 for digits in commas):
        raise InputError(
            f"commas mark both decimals and thousands in {listing(sorted(commas))}. "
            "Write the numbers without commas."
        )
    units = _units(quantities, name)
    unit = max(units.values(), key=lambda unit: _DAYS.get(unit, 0))
    numbers = {
        text: (float(one.digits.replace(",", "" if thousands else ".")) + one.extra)
        * (_DAYS.get(units[text], 1) / _DAYS.get(unit, 1))
        for text, one in quantities.items()
    }
    notes = [f"numbers, in {unit}" if unit else "numbers"]
    if others := sorted(set(units.values()) - {unit}):
        notes.append(f"{' and '.join(others)} converted")
    if commas:
        notes.append("commas mark thousands" if thousands else "commas mark decimals")
    if bounds := sorted(text for text, one in quantities.items() if one.is_bound):
        notes.append(f"{listing(bounds, 3)} taken at the bound")
    if bands := sorted(text for text, one in quantities.items() if one.is_band):
        notes.append(f"{listing(bands, 3)} taken at the middle")
    return numbers, "; ".join(notes)


def _units(quantities: Mapping[str, Quantity], name: list[str]) -> dict[str, str]:
    """Each text's unit, including that which a bare number must have."""
    written = {one.unit for one in quantities.values()} - {""}
    bare = sorted(text for text, one in quantities.items() if not one.unit)
    named = [_TIME_UNITS[word] for word in name if word in _TIME_UNITS and len(word) > 1]
    if named and written and written <= set(_DAYS):
        usual = named[-1]
    elif "age" in name and "years" in written:
        usual = "years"
    elif bare and written and (len(written) > 1 or "age" in name):
        # An age of "54" beside one of "6 months" is not 54 months.
        raise InputError(
            f"{listing(bare, 3)} have no unit, but other values are in {listing(sorted(written))}. "
            "Give every value its unit, or none."
        )
    else:
        usual = min(written, default="")
    return {text: one.unit or usual for text, one in quantities.items()}
