"""The study sheet: a row a study."""

import difflib
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import pandas as pd

from cdep.errors import InputError, listing, raise_together, require_choice
from cdep.formats.files import AnyPath
from cdep.formats.frames import as_text
from cdep.formats.tables import folded, name_key, read_table
from cdep.model.design import Groups, Ratios, Reported, Survival, Trait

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
DISCOVERY, VALIDATION = "discovery", "validation"
_NEEDED = {
    Groups.name: ("case", "control"),
    Ratios.name: (),
    Trait.name: ("trait",),
    Survival.name: ("time", "event"),
}
_TEXTS = "case control question group where block covariates subject trait time event swapped"
# What `cdep search` writes for the reader.
_DESCRIPTIVE = ("title", "cases", "controls", "reason", "assay", "organism", "note")
# R writes NA in the cells that a row does not use. A group may really be called NA.
_MAY_BE_NA = ("case", "control")
NO_PLATFORM = "NONE"


@dataclass(frozen=True, kw_only=True)
class SheetRow:
    """One study's cells. A file is an absolute Path, an accession a str, an empty cell None."""

    name: str
    expression: Path | str | None = None
    results: Path | None = None
    case: str | None = None
    control: str | None = None
    question: str | None = None
    samples: Path | str | None = None
    platform: Path | str | None = None
    group: str | None = None
    where: str | None = None
    block: str | None = None
    covariates: str | None = None
    subject: str | None = None
    trait: str | None = None
    time: str | None = None
    event: str | None = None
    design: str = Groups.name
    role: str = DISCOVERY
    scale: str | None = None
    normalize: str | None = None
    collapse: str | None = None
    swapped: str | None = None
    cdf: Path | None = None
    raw: bool = False
    others: tuple[tuple[str, str], ...] = ()
    """The cells of columns that are not cdep's own, such as a moderator."""

    @property
    def is_remote(self) -> bool:
        named = (self.expression, self.samples, self.platform)
        return any(isinstance(each, str) and each != NO_PLATFORM for each in named) or self.raw

    def cell(self, column: str) -> str | None:
        """The text in any column of the sheet; of a file, its name."""
        cells = {"study": self.name, **vars(self), **dict(self.others)}
        found = next((v for name, v in cells.items() if name_key(name) == name_key(column)), None)
        return found.name if isinstance(found, Path) else str(found) if found else None


COLUMNS = (
    "study",
    *(field.name for field in fields(SheetRow) if field.name not in ("name", "others")),
)
_SPELLINGS = {name: name for name in COLUMNS} | {
    "normalise": "normalize",
    "covariate": "covariates",
}


def read_sheet(sheet: AnyPath | pd.DataFrame) -> list[SheetRow]:
    """The rows of a CSV, TSV or xlsx sheet, or a frame. Its own faults are raised together."""
    if isinstance(sheet, pd.DataFrame):
        table, folder, place = as_text(sheet.map(_as_cell)), Path.cwd(), "The sheet"
    elif isinstance(sheet, str | os.PathLike):
        table, folder, place = (
            read_table(sheet, expected=COLUMNS),
            Path(sheet).absolute().parent,
            str(sheet),
        )
    else:
        raise InputError(f"a sheet is a file or a DataFrame, not {type(sheet).__name__}.")
    problems, rows = _header_problems(list(table.columns)), []
    for number, cells in enumerate([] if problems else table.to_dict("records"), 1):
        own = {
            _SPELLINGS[name_key(str(n))]: v
            for n, v in cells.items()
            if name_key(str(n)) in _SPELLINGS
        }
        if not any(own.values()) or str(next(iter(cells.values()))).startswith("#"):
            continue
        others = tuple(
            (str(n), v) for n, v in cells.items() if v and n and name_key(str(n)) not in _SPELLINGS
        )
        try:
            rows.append(replace(make_row(own, folder), others=others))
        except InputError as error:
            problems.append(f"row {number} ({own.get('study') or 'unnamed'!r}): {error}")
    problems += _repeated_names(rows)
    if not rows and not problems:
        problems.append("the sheet lists no studies. Add a row for each.")
    raise_together([f"{place}: {problem}" for problem in problems])
    return rows


def ignored_columns(rows: Iterable[SheetRow], used: str | None) -> list[str]:
    """The columns that have something in them, but mean nothing to cdep."""
    names = dict.fromkeys(name for row in rows for name, _ in row.others)
    return [name for name in names if name_key(name) not in (*_DESCRIPTIVE, name_key(used or ""))]


def _header_problems(names: list[str]) -> list[str]:
    present = [_SPELLINGS.get(name_key(name)) for name in names]
    absent = [column for column in COLUMNS if column not in present]
    problems = []
    for name, column in zip(names, present, strict=True):
        meant = _SPELLINGS.get(name_key(name.removesuffix("_2")))
        if column is None and meant:
            problems.append(f"the column {meant!r} is there twice. Remove one.")
        elif column is None and name_key(name) not in _DESCRIPTIVE:
            for close in difflib.get_close_matches(name_key(name), absent, 1, 0.85):
                problems.append(f"the column {name!r} is unknown. Rename it to {close!r}.")
    if "expression" in absent and "results" in absent:
        problems.append(
            f"a study sheet needs the column 'expression' or 'results'; it has {listing(names)}."
        )
    return problems


def _repeated_names(rows: list[SheetRow]) -> list[str]:
    counts = Counter((row.question, row.name) for row in rows)
    return [
        f"{count} studies are called {name!r}. Give each its own name in the `study` column."
        for (_, name), count in counts.items()
        if count > 1
    ]


def make_row(cells: Mapping[str, object], folder: Path) -> SheetRow:
    """A row from its cells; paths are relative to `folder`."""
    if unknown := [column for column in cells if column not in COLUMNS]:
        raise InputError(
            f"{listing(unknown)} is not among a sheet's columns: {', '.join(COLUMNS)}."
        )
    texts = {column: str(_as_cell(cell)) for column, cell in cells.items() if cell is not None}
    given = {c: text for c, text in texts.items() if text and (text != "NA" or c in _MAY_BE_NA)}
    option = {column: folded(text) for column, text in given.items() if folded(text) != "auto"}
    if option.get("raw", "") not in _YES + _NO:
        raise InputError(f"raw must be 'yes', 'no' or empty, not {given['raw']!r}.")
    require_choice("role", option.get("role", DISCOVERY), (DISCOVERY, VALIDATION))
    design = _design(given, option.get("design"))
    files: dict[str, Any] = {c: _file(given[c], folder) for c in ("cdf", "results") if c in given}
    for column, pattern in _ACCESSIONS.items():
        if column in given:
            files[column] = _file_or_accession(given[column], pattern, folder)
    files |= {column: given.get(column) for column in _TEXTS.split()}
    return SheetRow(
        name=given.get("study") or default_name(files.get("results") or files["expression"]),
        design=design,
        role=option.get("role", DISCOVERY),
        scale=option.get("scale"),
        normalize=option.get("normalize"),
        collapse=option.get("collapse"),
        raw=option.get("raw") in _YES,
        **files,
    )


def _as_cell(value: object) -> object:
    return "|".join(map(str, value)) if isinstance(value, list | tuple) else value


def _design(given: Mapping[str, str], named: str | None) -> str:
    """The design that the filled cells ask for. A row asks one thing."""
    if "results" in given:
        if idle := [
            c for c in ("expression", "where", "block", "covariates", "subject") if c in given
        ]:
            raise InputError(f"a table of `results` is used as it is, so empty {listing(idle)}.")
        return Reported.name
    filled = [name for name, needed in _NEEDED.items() if given.keys() & set(needed)]
    design = named or next(iter(filled), Groups.name)
    require_choice("design", design, _NEEDED)
    if others := [c for name in filled if name != design for c in _NEEDED[name] if c in given]:
        raise InputError(
            f"a row has one design, and this one's is {design}: empty {listing(others)}."
        )
    if empty := [column for column in ("expression", *_NEEDED[design]) if column not in given]:
        raise InputError(f"fill in {listing(empty)}.")
    return design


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
