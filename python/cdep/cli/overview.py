"""What a series, a table or a sheet holds, as lines for a person to read."""

import csv
import io
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from cdep import geo
from cdep.cli.fields import MOST_VALUES, WIDTH, balance_lines, field_lines
from cdep.errors import InputError, listing, raise_together
from cdep.formats import affymetrix, gct, h5ad
from cdep.formats.files import reading
from cdep.formats.geo.reader import is_geo_file
from cdep.formats.tables import name_key, open_grid
from cdep.formats.tsv import as_text
from cdep.genes.ids import kind_of
from cdep.genes.platforms import platform_of
from cdep.io import Sources
from cdep.model.design import LEFT_OUT
from cdep.prepare.scale import detect_scale
from cdep.sheet.groups import choose_samples
from cdep.sheet.matrices import own_samples, read_matrix
from cdep.sheet.plan import plan_row, row_problems, selection_of
from cdep.sheet.rows import COLUMNS, SheetRow, default_name, make_row, read_sheet
from cdep.sheet.suggest import Suggestion, suggest

_UNCLEAR = (
    "The samples' fields do not make the groups clear. {}Here is a sheet in which to fill in "
    "`group`, `case` and `control`:"
)


def overview(
    target: str, sources: Sources, *, everything: bool = False, question: str | None = None
) -> Iterator[str]:
    """`target` is an accession or a path."""
    path = Path(target)
    if re.fullmatch(r"(?:GSE|GDS|GPL)\d+(?:-GPL\d+)?", target, re.I) and not path.is_file():
        yield from _series(geo.fetch(target, sources=sources), target.upper(), everything, question)
    elif is_geo_file(path):
        yield from _series(geo.read(path), target, everything, question)
    elif affymetrix.is_cel_source(path):
        names = affymetrix.sample_names(path)
        yield f"{len(names)} arrays in CEL files"
        yield from _wrapped(names, "  ")
    elif gct.is_cls(path):
        yield from field_lines(gct.read_cls(path, None), everything=everything)
    elif _is_sheet(path):
        if question:
            raise InputError("--question suggests groups for a series or a table, not a sheet.")
        yield from _sheet(read_sheet(path), sources)
    else:
        yield from _table(path, everything, question)


def _is_sheet(path: Path) -> bool:
    def recognized(cells: list[str]) -> int:
        return len(set(map(name_key, cells)).intersection(COLUMNS))

    with reading(path):
        if h5ad.is_h5ad(path):
            return False
        header = set(map(name_key, open_grid(path, recognized).header))
    return "expression" in header or {"study", "case"} <= header


def _series(
    series: geo.Series, source: str, everything: bool, question: str | None
) -> Iterator[str]:
    yield f"{series.accession}: {series.title}".removesuffix(": ")
    if series.samples.empty:
        yield from _platforms(series)
        return
    for name in series.platforms or [""]:
        part = series.on(name) if name else series
        yield f"Platform {name or 'unknown'}: {len(part.samples)} samples"
        if part.expression.empty:
            yield "  No values. For human RNA-seq, cdep fetches NCBI's counts."
        else:
            sequenced = "SRA" in set(part.samples.get("geo_type", ()))
            stated = part.stated(list(part.samples.index))
            yield from _values(part.expression, stated, from_array=not sequenced)
    yield from field_lines(series.samples, everything=everything)
    found = series.suggest(question)
    needs_platform = len(series.platforms) > 1 or not (series.fetched_with or series.tables)
    platform = series.platforms[0] if needs_platform and series.valued and series.platforms else ""
    platform = found.row.get("platform", platform) if found else platform
    cells = {"study": series.accession, "expression": source, "platform": platform}
    yield from _starter(cells, series.samples, found, question)


def _platforms(series: geo.Series) -> Iterator[str]:
    if not series.tables:
        yield "No probe table, as is usual for sequencing platforms. Leave `platform` empty."
    for name, grid in series.tables.items():
        yield f"Columns: {listing(grid.header, MOST_VALUES)}"
        if platform := platform_of(grid, name):
            yield (
                f"{len(platform.probes):,} probes; {platform.genes.index.nunique():,} name "
                f"{platform.genes.nunique():,} genes in {platform.source!r}"
            )
        else:
            yield "No column names genes. Give a two-column table of probes and genes instead."


def _table(path: Path, everything: bool, question: str | None) -> Iterator[str]:
    samples = own_samples(path)
    if len(samples) < 2:
        with reading(path):
            header = open_grid(path).header
        yield f"{path.name}: no expression table. Its columns: {listing(header, MOST_VALUES)}."
        return
    yield f"{path.name}: {len(samples)} samples"
    matrix = read_matrix(path, samples, list(samples.index))
    yield from _values(matrix.values, matrix.stated, from_array=False)
    described = list(samples.columns) != ["sample"]
    if described:
        yield from field_lines(samples, everything=everything)
    else:
        yield from ("", "Samples", *_wrapped(list(samples.index), "  "))
    found = suggest(samples, question)
    cells = {"study": default_name(path), "expression": str(path)}
    cells["samples"] = "" if described or found else "SAMPLES.csv"
    yield from _starter(cells, samples, found, question)


def _values(frame: pd.DataFrame, stated: str, *, from_array: bool) -> Iterator[str]:
    values = frame.to_numpy(float)
    values = np.where(np.isfinite(values), values, np.nan)
    kind, gaps = kind_of(frame.index.tolist()), int(np.isnan(values).sum())
    yield f"  {len(frame):,} rows, such as {listing(frame.index[:3])}; {gaps:,} gaps"
    if gaps < values.size:
        try:
            scale = detect_scale(values, kind, from_array=from_array, stated=stated)
            yield f"  Scale: {scale.choice} ({scale.reason})"
        except InputError as unclear:
            yield f"  Scale: unclear, since {unclear}"


def _starter(
    cells: dict[str, str], samples: pd.DataFrame, found: Suggestion | None, question: str | None
) -> Iterator[str]:
    """A sheet of one row, as the last two lines, so that `tail -2` takes it."""
    yield ""
    if found:
        yield from _suggested(cells, samples, found)
        yield "A sheet to start from. Check that case and control are the groups that you mean:"
        groups = {column: cell for column, cell in found.row.items() if column not in cells}
    else:
        hint = "" if question else "Naming the disease in --question may help. "
        yield from textwrap.wrap(_UNCLEAR.format(hint), WIDTH)
        group = "title" if "title" in samples else "group"
        groups = {"group": group, "case": "*CASE*", "control": "*CONTROL*"}
    yield ""
    row = {column: cell for column, cell in (cells | groups).items() if cell}
    for line in (list(row), list(row.values())):
        text = io.StringIO()
        csv.writer(text, lineterminator="").writerow(map(as_text, line))
        yield text.getvalue()


def _suggested(cells: dict[str, str], samples: pd.DataFrame, found: Suggestion) -> Iterator[str]:
    yield f"Suggested: {len(found.case)} cases and {len(found.control)} controls"
    yield from textwrap.wrap(found.reason, WIDTH, initial_indent="  ", subsequent_indent="  ")
    if "platform" in found.row:
        samples = samples[samples["platform_id"] == found.row["platform"]]
    yield from balance_lines(choose_samples(samples, make_row(cells | found.row, Path())))
    yield ""


def _sheet(rows: list[SheetRow], sources: Sources) -> Iterator[str]:
    problems = []
    for row in rows:
        yield row.name if row.question is None else f"{row.name} ({row.question})"
        found = row_problems(row)
        try:
            if not found and row.results is None:
                # The groups come first, since they help most where the plan then fails.
                selection = selection_of(row, sources)
                yield from _roles(selection.table)
                yield from balance_lines(selection)
                plan_row(row, sources)
        except InputError as error:
            found = [str(error)]
        if found:
            yield "  cannot be analysed as it is: see below"
        problems += found
        yield ""
    raise_together(problems)


def _roles(table: pd.DataFrame) -> Iterator[str]:
    for role in [*sorted(set(table["role"]) - {LEFT_OUT}), LEFT_OUT]:
        members = table[table["role"] == role]
        yield f"  {role}: {len(members)}"
        for label, part in members.groupby("reason" if role == LEFT_OUT else "value", sort=False):
            yield f"    {label} ({len(part)})"
            blocks = part.get("block") if role != LEFT_OUT else None
            names = part.index if blocks is None else part.index + "[" + blocks + "]"
            yield from _wrapped(list(names), " " * 6)


def _wrapped(names: list[str], indent: str) -> list[str]:
    text = ", ".join(names)
    return textwrap.wrap(
        text, WIDTH, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    )
