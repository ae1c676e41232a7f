"""Sample tables, and finding their samples among a table's columns."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from cdep.errors import InputError, listing
from cdep.formats.columns import is_detail, without_measure
from cdep.formats.tables import folded, name_key, read_table

_NAMING_COLUMNS = ("sample", "sampleid", "samplename", "geoaccession", "gsm")
_ROW_NUMBERS = ("", "x", "n", "no", "nr", "row", "index", "unnamed0")
_GSM = re.compile(r"(?<![a-z])GSM\d+", re.IGNORECASE)
_FILE_ENDING = re.compile(
    r"(?:[._]?Aligned|\.sorted|\.cel\b|\.bam\b|\.sam\b|\.AVG_Signal).*$", re.IGNORECASE
)


def read_sample_table(path: Path, group: str | None) -> pd.DataFrame:
    """Indexed by the first column, unless that is plainly not the samples' names."""
    table = read_table(path, expected=[group or "group", *_NAMING_COLUMNS])
    if table.empty:
        raise InputError(f"{path}: the sample table has no rows.")
    if len(table.columns) == 2 and table.columns[1] in set(table.iloc[:, 1]):
        # One of the labels stands where the header should, so there is no header.
        table = pd.DataFrame(
            [list(table.columns), *table.to_numpy()], columns=["sample", group or "group"]
        )
    candidates = [name for name in table.columns if name_key(name) != name_key(group or "group")]
    if (
        len(candidates) > 1
        and name_key(candidates[0]) in _ROW_NUMBERS
        and _is_row_number(table[candidates[0]].tolist())
    ):
        candidates = candidates[1:]
    named = [name for name in candidates if name_key(name) in _NAMING_COLUMNS]
    column = next((name for name in named if table[name].is_unique), [*candidates, *table][0])
    table = table[table[column] != ""]
    return table.set_index(column, drop=len(table.columns) > 1)


def _is_row_number(cells: Sequence[str]) -> bool:
    return any(list(cells) == list(map(str, range(start, start + len(cells)))) for start in (0, 1))


def is_gsm(name: str) -> bool:
    return _GSM.fullmatch(name) is not None


def _without_file_parts(name: str) -> str:
    return folded(_FILE_ENDING.sub("", re.split(r"[/\\]", name)[-1]))


def _without_measure(name: str) -> str:
    return without_measure(_without_file_parts(name))


def _as_r_writes(name: str) -> str:
    return re.sub(r"^x(?=\d)", "", re.sub(r"[\W_]", ".", folded(name)))


def _gsm(name: str) -> str:
    found = _GSM.search(name)
    return found[0].upper() if found else ""


_SPELLINGS: tuple[Callable[[str], str], ...] = (
    str,
    folded,
    _as_r_writes,
    _without_file_parts,
    _gsm,
    _without_measure,
)


def match_names(names: Sequence[str], columns: Sequence[str]) -> dict[str, list[int]]:
    """The columns that each name could be, by the strictest spelling that finds any."""
    found: dict[str, list[int]] = {}
    for spell in _SPELLINGS:
        waiting: dict[str, list[str]] = defaultdict(list)
        for name in dict.fromkeys(names):
            if name not in found and (key := spell(name)):
                waiting[key].append(name)
        if not waiting:
            continue
        taken = {place for places in found.values() for place in places}
        for place, column in enumerate(columns):
            candidates = waiting.get(spell(column), []) if place not in taken else []
            # A sample's accession is also in the name of its column of p-values.
            if len(candidates) == 1 and (
                column == candidates[0] or is_detail(candidates[0]) or not is_detail(column)
            ):
                found.setdefault(candidates[0], []).append(place)
    return found


def find_samples(samples: pd.DataFrame, columns: Sequence[str]) -> dict[str, list[int]]:
    """By name, or else by the field that finds most: deposited tables often use GEO's titles."""
    best = match_names(list(samples.index), columns)
    if 2 * len(best) > min(len(samples), len(columns)):
        return best
    for _, field in samples.items():
        if field.is_unique and len(found := match_names(field.tolist(), columns)) > len(best):
            best = {
                name: found[alias]
                for name, alias in zip(samples.index, field, strict=True)
                if alias in found
            }
    return best


def one_column_each(found: dict[str, list[int]], wanted: Sequence[str]) -> dict[str, int]:
    if repeated := [name for name in wanted if len(found.get(name, ())) > 1]:
        raise InputError(
            f"these samples name more than one column: {listing(repeated)}. "
            "Give each column its own name."
        )
    return {name: found[name][0] for name in wanted if name in found}
