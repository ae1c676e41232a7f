"""Symbols that a spreadsheet turned into dates."""

import datetime
import re
from collections.abc import Collection, Iterable

_MONTH_NAMES = (
    *("jan", "feb", "m[aä]r|mrz", "apr", "ma[yi]", "jun"),
    *("jul", "aug", "sep", "o[ck]t", "nov", "de[cz]"),
)
_MONTH = f"(?:{'|'.join(_MONTH_NAMES)})[a-z]?"
_DATE = re.compile(
    rf"(?P<day>\d\d?)[-/. ]+(?P<month>{_MONTH})\.?(?:[-/ ]\d+)?"
    r"|(?-i:(?P<first>Mar|Sept?|Oct|Dec|Feb|Nov|Apr)-(?P<year>\d\d))"
    r"|(?P<iso>\d{4}[-/]\d\d?[-/]\d\d?)(?:[ T][\d:]+)?"
    r"|(?P<local>\d\d?[/.]\d\d?[/.]\d{2,4})(?: [\d:]+)?",
    re.IGNORECASE,
)
# Day numbers from 2000 to 2035, which a date becomes when its cell is formatted as text.
_SERIALS, _DAY_ZERO = range(36_526, 49_675), datetime.date(1899, 12, 30)
_SYMBOLS = {
    **{(2, n): (f"FEB{n}",) for n in range(1, 12)},
    **{(3, n): (f"MARCH{n}", f"MARC{n}")[: 1 + (n < 3)] for n in range(1, 12)},
    **{(9, n): (f"SEPT{n}",) for n in range(1, 15)},
    (9, 15): ("SEP15",),
    **{(10, n): (f"OCT{n}",) for n in range(1, 12)},
    (12, 1): ("DEC1",),
    (12, 2): ("DEC2",),
}
# HGNC renamed these genes in 2020, to keep them from spreadsheets.
RENAMED = {
    **{f"SEPT{n}": f"SEPTIN{n}" for n in range(1, 15)},
    **{f"MARCH{n}": f"MARCHF{n}" for n in range(1, 12)},
    **{"MARC1": "MTARC1", "MARC2": "MTARC2", "SEP15": "SELENOF", "DEC1": "DELEC1"},
}
_EARLIER = {"MARC1": "MOSC1", "MARC2": "MOSC2"}


def is_date(id_: str) -> bool:
    return _DATE.fullmatch(id_) is not None


def is_serial_date(id_: str) -> bool:
    return len(id_) == 5 and id_.isdecimal() and int(id_) in _SERIALS and bool(_readings(id_))


def restored(dates: Iterable[str], others: Collection[str]) -> dict[str, str]:
    """The symbol of each date that only one gene fits, given the table's `others` in capitals."""
    readings = {date: _readings(date) for date in dates}
    # One spreadsheet wrote them all, so the right way of reading them explains the most.
    explained = {
        way: len({found[way] for found in readings.values() if way in found})
        for way in ("day first", "month first", "year")
    }
    best = [way for way, count in explained.items() if count == max(explained.values())]
    symbols = {}
    for date, found in readings.items():
        fitting = {symbol for way in (*best, "named") for symbol in found.get(way, ())}
        if len(fitting) > 1:
            fitting = {symbol for symbol in fitting if not _is_among(symbol, others)}
        if len(fitting) == 1:
            symbols[date] = fitting.pop()
    return symbols


def _is_among(symbol: str, others: Collection[str]) -> bool:
    return any(name in others for name in (symbol, RENAMED.get(symbol), _EARLIER.get(symbol)))


def _readings(date: str) -> dict[str, tuple[str, ...]]:
    """For each way of reading a date that gives a gene, the symbols that it could have been."""
    ways = _months_and_numbers(date)
    return {way: _SYMBOLS[pair] for way, pair in ways.items() if pair in _SYMBOLS}


def _months_and_numbers(date: str) -> dict[str, tuple[int, int]]:
    if date.isdecimal():
        date = (_DAY_ZERO + datetime.timedelta(int(date))).isoformat()
    match = _DATE.fullmatch(date)
    assert match is not None
    if name := match["month"] or match["first"]:
        month = next(n for n, each in enumerate(_MONTH_NAMES, 1) if re.match(each, name.lower()))
        return {"named": (month, int(match["day"] or match["year"]))}
    numbers = list(map(int, re.findall(r"\d+", match["iso"] or match["local"])))
    day, month, year = numbers[::-1] if match["iso"] else numbers
    ways = {"day first": (month, day)}
    if match["local"]:
        ways["month first"] = (day, month)
    # SEPT9 may also be taken for the first of September 2009.
    if 1 in (day, month):
        ways["year"] = (day * month, year % 100)
    return ways
