"""From each sample's metadata lines to a tidy sample table."""

import re
from collections.abc import Iterable, Mapping

import pandas as pd

from cdep.formats.tables import numbered

Lines = list[tuple[str, str]]

_PAIR = re.compile(r"([^:]{1,100}?)\s*:(?!//)\s*(.*)", re.DOTALL)
_LEADING = ("title", "source_name_ch1", "source_name_ch2")
_RESERVED = ("title", "source_name", "organism", "platform_id")
_CHARACTERISTICS = ("characteristics_ch1", "characteristics_ch2")


def sample_table(samples: Mapping[str, Lines]) -> pd.DataFrame:
    """A row a sample, all text: title, source name, each characteristic, then GEO's own fields."""
    keys = [
        {
            key.casefold()
            for lines in samples.values()
            for key, _ in _characteristics(lines, channel)
        }
        for channel in _CHARACTERISTICS
    ]
    taken = ((keys[0] | keys[1]) - set(_RESERVED)) | {"type", "status"}
    spellings: list[dict[str, str]] = [{}, {}, {}]
    rows = []
    for lines in samples.values():
        row = {}
        for spelling, fields in zip(spellings, _fields(lines, keys[0], taken), strict=True):
            for name, value in fields:
                row[spelling.setdefault(name.casefold(), name)] = value
        rows.append(row)
    columns = dict.fromkeys(name for spelling in spellings for name in spelling.values())
    return pd.DataFrame(
        {name: [row.get(name, "") for row in rows] for name in columns},
        index=pd.Index(list(samples), name="sample"),
        dtype=str,
    )


def _fields(lines: Lines, first_channel: set[str], taken: set[str]) -> tuple[Lines, Lines, Lines]:
    """GEO's own fields get "geo_" in front where their names are `taken` by characteristics."""
    joined: dict[str, list[str]] = {}
    for key, value in lines:
        if value and key not in _CHARACTERISTICS:
            joined.setdefault(key, []).append(value)
    own = {key: "; ".join(values) for key, values in joined.items() if key != "geo_accession"}
    leading = [(key.removesuffix("_ch1"), own.pop(key)) for key in _LEADING if key in own]
    traits = _characteristics(lines, _CHARACTERISTICS[0]) + [
        (f"{key}_ch2" if key.casefold() in first_channel else key, value)
        for key, value in _characteristics(lines, _CHARACTERISTICS[1])
    ]
    names = numbered([*_RESERVED, *(key for key, _ in traits)])[len(_RESERVED) :]
    rest = [(key.removesuffix("_ch1"), value) for key, value in own.items()]
    return (
        leading,
        list(zip(names, (value for _, value in traits), strict=True)),
        [(f"geo_{key}" if key in taken else key, value) for key, value in rest],
    )


def _characteristics(lines: Lines, channel: str) -> Lines:
    """Each cell is split on its own key, since rows shift where a sample lacks one."""
    return [pair for key, cell in lines if key == channel and cell for pair in _pairs(cell)]


def _pairs(cell: str) -> Iterable[tuple[str, str]]:
    parts = [_PAIR.fullmatch(part.strip()) for part in cell.rstrip("; ").split(";")]
    if not all(parts):
        parts = [_PAIR.fullmatch(cell)]
    return [(part[1], part[2]) if part else ("characteristics", cell) for part in parts]
