"""The study sheet: a row a study."""

import difflib
import os
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path

from cdep.errors import InputError, listing
from cdep.formats.files import AnyPath
from cdep.formats.tables import folded, name_key, read_table

_ACCESSIONS = {
    "expression": re.compile(r"GSE\d+(?:-GPL\d+)?|GDS\d+", re.IGNORECASE),
    "samples": re.compile(r"GSE\d+(?:-GPL\d+)?", re.IGNORECASE),
    "platform": re.compile(r"GPL\d+|none", re.IGNORECASE),
}
_FILE_ENDINGS = re.compile(
    r"(?:_series_matrix|_family|_RAW)?(?:\.(?:expr|txt|tsv|csv|soft|gct|xlsx?|h5ad|tar|gz|bz2|xz))*$",
    re.IGNORECASE,
)
_YES, _NO = ("yes", "y", "true", "1", "1.0", "x"), ("", "no", "n", "false", "0", "0.0")
_REQUIRED = ("expression", "case", "control")
# R writes NA in the cells that a row does not use. A group may really be called NA.
_MAY_BE_NA = ("case", "control")
NO_PLATFORM = "NONE"


@dataclass(frozen=True, kw_only=True)
class SheetRow:
    """One study's cells. A file is an absolute Path, an accession a str, an empty cell None."""

    name: str
    expression: Path | str
    case: str
    control: str
    question: str | None = None
    samples: Path | str | None = None
    platform: Path | str | None = None
    group: str | None = None
    where: str | None = None
    block: str | None = None
    scale: str | None = None
    normalize: str | None = None
    collapse: str | None = None
    swapped: str | None = None
    cdf: Path | None = None
    raw: bool = False


COLUMNS = ("study", *(field.name for field in fields(SheetRow) if field.name != "name"))
_SPELLINGS = {name: name for name in COLUMNS} | {"normalise": "normalize"}


def read_sheet(path: AnyPath) -> list[SheetRow]:
    """The rows of a CSV, TSV or xlsx sheet. The sheet's own faults are raised together."""
    table = read_table(path, expected=COLUMNS)
    problems = _header_problems(list(table.columns))
    rows = []
    if not problems:
        known = {name: _SPELLINGS.get(name_key(name)) for name in table.columns}
        for number, cells in enumerate(table.to_dict("records"), 1):
            values = {key: cells[name] for name, key in known.items() if key}
            if not any(values.values()) or str(next(iter(cells.values()))).startswith("#"):
                continue
            try:
                rows.append(make_row(values, Path(path).absolute().parent))
            except InputError as error:
                problems.append(f"row {number} ({values.get('study') or 'unnamed'!r}): {error}")
        problems += _repeated_names(rows)
    if not rows and not problems:
        problems.append("the sheet lists no studies. Add a row for each.")
    raise_together([f"{path}: {problem}" for problem in problems])
    return rows


def raise_together(problems: list[str]) -> None:
    if len(problems) > 1:
        raise InputError("\n- ".join([f"{len(problems)} problems:", *problems]))
    if problems:
        raise InputError(problems[0])


def _header_problems(names: list[str]) -> list[str]:
    present = [_SPELLINGS.get(name_key(name)) for name in names]
    absent = [column for column in COLUMNS if column not in present]
    problems = []
    for name, column in zip(names, present, strict=True):
        meant = _SPELLINGS.get(name_key(name.removesuffix("_2")))
        if column is None and meant:
            problems.append(f"the column {meant!r} is there twice. Remove one.")
        elif column is None:
            for close in difflib.get_close_matches(name_key(name), absent, 1, 0.85):
                problems.append(f"the column {name!r} is unknown. Rename it to {close!r}.")
    if lacking := [column for column in _REQUIRED if column in absent]:
        problems.append(
            f"a study sheet needs the column(s) {listing(lacking)}; this one has {listing(names)}."
        )
    return problems


def _repeated_names(rows: list[SheetRow]) -> list[str]:
    counts = Counter((row.question, row.name) for row in rows)
    return [
        f"{count} studies are called {name!r}. Give each its own name in the `study` column."
        for (_, name), count in counts.items()
        if count > 1
    ]


def make_row(values: Mapping[str, object], folder: Path) -> SheetRow:
    """A row from its cells; paths are relative to `folder`."""
    cells = {
        column: "|".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
        for column, value in values.items()
        if value is not None
    }
    given = {
        column: text
        for column, text in cells.items()
        if text and (text != "NA" or column in _MAY_BE_NA)
    }
    if empty := [column for column in _REQUIRED if column not in given]:
        raise InputError(f"fill in {listing(empty)}.")
    raw = folded(given.get("raw", ""))
    if raw not in _YES + _NO:
        raise InputError(f"raw must be 'yes', 'no' or empty, not {given['raw']!r}.")
    source = {
        column: _file_or_accession(given[column], pattern, folder)
        for column, pattern in _ACCESSIONS.items()
        if column in given
    }
    option = {column: folded(text) for column, text in given.items() if folded(text) != "auto"}
    return SheetRow(
        name=given.get("study") or default_name(source["expression"]),
        expression=source["expression"],
        case=given["case"],
        control=given["control"],
        question=given.get("question"),
        samples=source.get("samples"),
        platform=source.get("platform"),
        group=given.get("group"),
        where=given.get("where"),
        block=given.get("block"),
        scale="log" if option.get("scale") == "log2" else option.get("scale"),
        normalize=option.get("normalize"),
        collapse=option.get("collapse"),
        swapped=given.get("swapped"),
        cdf=_file(given["cdf"], folder) if "cdf" in given else None,
        raw=raw in _YES,
    )


def default_name(expression: Path | str) -> str:
    if isinstance(expression, str):
        return expression
    return _FILE_ENDINGS.sub("", expression.name) or expression.name


def is_accession(text: str) -> bool:
    return _ACCESSIONS["expression"].fullmatch(text) is not None


def _file_or_accession(text: str, pattern: re.Pattern[str], folder: Path) -> Path | str:
    if pattern.fullmatch(text) and not (folder / text).is_file():
        return text.upper()
    return _file(text, folder)


def _file(text: str, folder: Path) -> Path:
    if "://" in text:
        raise InputError(f"{text!r} is a web address. Give an accession, or download the file.")
    if "\0" in text or max(map(len, text.encode().split(b"/"))) > 255:
        raise InputError(f"{text[:60]!r} is not a file name.")
    # Path.expanduser raises for an unknown user, as in "~old.csv".
    path = folder / os.path.expanduser(text)  # noqa: PTH111
    return path if path.exists() else folder / os.path.expanduser(text.replace("\\", "/"))  # noqa: PTH111
