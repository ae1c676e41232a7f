"""What a series, a table or a sheet holds, as lines for a person to read."""

import csv
import io
import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from cdep import geo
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
from cdep.sheet.matrices import own_samples, read_matrix
from cdep.sheet.plan import Plan, plan_row, row_problems
from cdep.sheet.rows import COLUMNS, SheetRow, default_name, read_sheet

_MOST_VALUES, _WIDTH = 40, 100
_HOUSEKEEPING = re.compile(
    r"contact_|(?:extract|hyb|scan|label|growth|treatment)_protocol|(?:submission|last_update)_date"
    r"|geo_|supplementary_file|relation$|data_(?:processing|row_count)|taxid|series_id"
    r"|channel_count|(?:molecule|label)(?:_ch2)?$|library_s[eo]|instrument_model"
)
_LIKELY_GROUP = re.compile(r"disease|status|diagnos|group|condition|class|treat|geno|tissue", re.I)
_LIKELY_CONTROL = re.compile(r"normal|control|healthy|untreated|vehicle|mock|wild|\bwt\b|non", re.I)


def overview(target: str, sources: Sources, *, everything: bool = False) -> Iterator[str]:
    """`target` is an accession or a path."""
    path = Path(target)
    if re.fullmatch(r"(?:GSE|GDS|GPL)\d+(?:-GPL\d+)?", target, re.I) and not path.is_file():
        yield from _series(geo.fetch(target, sources=sources), target.upper(), everything)
    elif is_geo_file(path):
        yield from _series(geo.read(path), target, everything)
    elif affymetrix.is_cel_source(path):
        names = affymetrix.sample_names(path)
        yield f"{len(names)} arrays in CEL files"
        yield from _wrapped(names, "  ")
    elif gct.is_cls(path):
        yield from _fields(gct.read_cls(path, None), everything)
    elif _is_sheet(path):
        yield from _sheet(read_sheet(path), sources)
    else:
        yield from _table(path, everything)


def _is_sheet(path: Path) -> bool:
    def recognized(cells: list[str]) -> int:
        return len(set(map(name_key, cells)).intersection(COLUMNS))

    with reading(path):
        if h5ad.is_h5ad(path):
            return False
        header = set(map(name_key, open_grid(path, recognized).header))
    return "expression" in header or {"study", "case"} <= header


def _series(series: geo.Series, source: str, everything: bool) -> Iterator[str]:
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
    yield from _fields(series.samples, everything)
    needs_platform = len(series.platforms) > 1 or not (series.fetched_with or series.tables)
    platform = series.platforms[0] if needs_platform and series.valued and series.platforms else ""
    samples = series.on(platform).samples if platform else series.samples
    cells = {"study": series.accession, "expression": source, "platform": platform}
    yield from _starter(cells, samples)


def _platforms(series: geo.Series) -> Iterator[str]:
    if not series.tables:
        yield "No probe table, as is usual for sequencing platforms. Leave `platform` empty."
    for name, grid in series.tables.items():
        yield f"Columns: {listing(grid.header, _MOST_VALUES)}"
        if platform := platform_of(grid, name):
            yield (
                f"{len(platform.probes):,} probes; {platform.genes.index.nunique():,} name "
                f"{platform.genes.nunique():,} genes in {platform.source!r}"
            )
        else:
            yield "No column names genes. Give a two-column table of probes and genes instead."


def _table(path: Path, everything: bool) -> Iterator[str]:
    samples = own_samples(path)
    if len(samples) < 2:
        with reading(path):
            header = open_grid(path).header
        yield f"{path.name}: no expression table. Its columns: {listing(header, _MOST_VALUES)}."
        return
    yield f"{path.name}: {len(samples)} samples"
    matrix = read_matrix(path, samples, list(samples.index))
    yield from _values(matrix.values, matrix.stated, from_array=False)
    yield from _fields(samples, everything)
    described = list(samples.columns) != ["sample"]
    cells = {"study": default_name(path), "expression": str(path)}
    yield from _starter(cells | {"samples": "" if described else "SAMPLES.csv"}, samples)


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


def _fields(samples: pd.DataFrame, everything: bool) -> Iterator[str]:
    hidden = [] if everything else list(filter(_HOUSEKEEPING.match, samples.columns))
    for name, column in samples.drop(columns=hidden).items():
        counts = Counter(column).most_common()
        shown = counts if everything else counts[:_MOST_VALUES]
        yield ""
        yield f"{name}"
        for value, count in shown:
            cut = value if everything or len(value) < 2 * _WIDTH else f"{value[:_WIDTH]}..."
            yield f"{count:>6}  {cut or '(empty)'}"
        if len(shown) < len(counts):
            yield f"        and {len(counts) - len(shown)} more values (see --all)"
    if hidden:
        yield ""
        yield f"{len(hidden)} more fields, such as protocols and dates, are shown by --all."


def _starter(cells: dict[str, str], samples: pd.DataFrame) -> Iterator[str]:
    cells = {column: cell for column, cell in cells.items() if cell} | _likely_groups(samples)
    yield ""
    yield "A sheet to start from. Check that case and control are the groups that you mean:"
    yield ""
    for line in (list(cells), list(cells.values())):
        text = io.StringIO()
        csv.writer(text, lineterminator="").writerow(map(as_text, line))
        yield text.getvalue()


def _likely_groups(samples: pd.DataFrame) -> dict[str, str]:
    """The two commonest values of the field that looks most like a grouping."""
    options = []
    for name, column in samples.items():
        values = [value for value, count in Counter(column).most_common() if value and count > 1]
        if len(values) > 1 and not _HOUSEKEEPING.match(str(name)) and name != "platform_id":
            control = next(filter(_LIKELY_CONTROL.search, values), None)
            merit = (control is not None, bool(_LIKELY_GROUP.search(str(name))), -len(values))
            control = control or values[1]
            case = next(value for value in values if value != control)
            options.append((merit, {"group": str(name), "case": case, "control": control}))
    blank = {
        "group": "title" if "title" in samples else "group",
        "case": "*CASE*",
        "control": "*CONTROL*",
    }
    return max(options, key=lambda option: option[0])[1] if options else blank


def _sheet(rows: list[SheetRow], sources: Sources) -> Iterator[str]:
    problems = []
    for row in rows:
        yield row.name if row.question is None else f"{row.name} ({row.question})"
        found = row_problems(row)
        try:
            if not found and isinstance(plan := plan_row(row, sources), Plan):
                yield from _roles(plan.selection.table)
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
        text, _WIDTH, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    )
