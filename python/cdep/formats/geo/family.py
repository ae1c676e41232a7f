"""Family, data set, platform and annotation files, from their SOFT entities."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from cdep.errors import InputError, listing, naming
from cdep.formats.files import read_text_bytes
from cdep.formats.geo.deposit import Deposit, side_by_side
from cdep.formats.geo.fields import Lines, sample_table
from cdep.formats.geo.matrix import CUT_SHORT
from cdep.formats.geo.soft import Entity, entities
from cdep.formats.grid import Grid

_PARTS = ("sample", "platform", "annotation")
_DATASET_COLUMN = re.compile(r"(?:Value for GSM\d+:\s*)?(.*?)(?:; src1?:\s*(.*))?")
_MOVED = re.compile(r"\b(?:UNF|PRE)_VALUE\b")
_PLATFORM_END = re.compile(rb"\n!platform_table_end", re.IGNORECASE)


def read_soft(path: Path, *, values: bool) -> Deposit:
    found = entities(read_text_bytes(path))
    of_kind = {
        kind: [entity for entity in found if entity.kind == kind]
        for kind in ("dataset", "subset", *_PARTS)
    }
    if of_kind["dataset"]:
        return _dataset(of_kind["dataset"], of_kind["subset"], values=values)
    platforms = of_kind["platform"] + of_kind["annotation"]
    main = next((entity for entity in found if entity.kind in ("series", *_PARTS)), None)
    if main is None:
        raise InputError(CUT_SHORT.format("it holds no series, sample or platform"))
    samples = of_kind["sample"]
    _require_whole(main, samples)
    frames = _sample_values(samples) if values else []
    names = [sample.name for sample in samples]
    return Deposit(
        accession=_accession(main),
        metadata=_metadata(main.lines),
        samples=sample_table({sample.name: _described(sample) for sample in samples}),
        expression=side_by_side(frames).reindex(columns=names),
        valued=frozenset(
            sample.name for sample in samples if sample.table and sample.table.first_rows(1)
        ),
        tables={
            _accession(entity): table for entity in platforms if (table := _platform_table(entity))
        },
    )


def read_platform_tables(path: Path) -> dict[str, Grid]:
    """Only the platform tables. A platform's family file is read no further than its table."""
    data = read_text_bytes(path, enough=lambda part: bool(_PLATFORM_END.search(part)))
    if b"\n^SERIES" in data[: data.find(b"^PLATFORM")].upper() or b"^PLATFORM" not in data:
        return dict(read_soft(path, values=False).tables)
    end = _PLATFORM_END.search(data)
    platforms = [e for e in entities(data, end.end() if end else None) if e.kind == "platform"]
    return {entity.name: table for entity in platforms if (table := _platform_table(entity))}


def _described(sample: Entity) -> Lines:
    """A sample's lines, with what its table says of VALUE as the last step of its processing."""
    columns = {name.upper(): text.strip() for name, text in sample.columns.items()}
    value = columns.get("VALUE", "")
    # GEO moves the depositor's words to another column when it edits the values.
    if moved := _MOVED.search(value):
        value += f" ({columns.get(moved[0], '')})"
    return [*sample.lines, ("data_processing", f"VALUE = {value}")] if value else sample.lines


def _accession(entity: Entity) -> str:
    return entity.name or "".join(entity.values("platform")[:1])


def _metadata(lines: Lines) -> dict[str, list[str]]:
    metadata: dict[str, list[str]] = {}
    for key, value in lines:
        metadata.setdefault(key, []).append(value)
    return metadata


def _platform_table(platform: Entity) -> Grid | None:
    table = platform.table
    rows = table.body.data.count(b"\n", table.body.start, table.body.stop) + 1 if table else 0
    platform.require_rows(rows, platform.number("data_row_count"))
    if not table and not any(platform.values("data_row_count")):
        raise InputError(CUT_SHORT.format(f"{_accession(platform)} ends before its table"))
    return table


def _require_whole(main: Entity, samples: list[Entity]) -> None:
    names = [sample.name for sample in samples]
    if main.kind == "series":
        absent = sorted(set(main.values("sample_id")) - set(names))
        if absent or not samples:
            raise InputError(
                f"the file is cut short, or is not the family file: it lacks the samples "
                f"{listing(absent, 4)}. Download {main.name}_family.soft.gz."
            )
    if len(set(names)) < len(names):
        raise InputError("a sample is in the file twice. Download the file again.")
    # The row count is a sample's last line, so a sample without it or a table was cut.
    ended = [bool(sample.table or any(sample.values("data_row_count"))) for sample in samples]
    if any(ended) and not ended[-1]:
        raise InputError(CUT_SHORT.format(f"it ends within {names[-1]}"))
    for sample in samples:
        if not sample.table:
            sample.require_rows(0, sample.number("data_row_count"))


def _sample_values(samples: list[Entity]) -> list[pd.DataFrame]:
    """A frame for each run of samples that list the same probes, which most do."""
    runs: list[tuple[list[str], dict[str, np.typing.NDArray[np.float64]]]] = []
    for sample in samples:
        if not sample.table or not sample.table.header:
            continue
        header = [name.upper() for name in sample.table.header]
        with naming(sample.name):
            if "VALUE" not in header[1:]:
                raise InputError(f"its table has no VALUE column, only {listing(header)}.")
            (ids,), numbers = sample.table.read([0], [header.index("VALUE", 1)], ragged=True)
        sample.require_rows(len(ids), sample.number("data_row_count"))
        run = next((run for run in runs[-4:] if run[0] == ids), None)
        if run is None:
            runs.append(run := (ids, {}))
        run[1][sample.name] = numbers[:, 0]
    return [pd.DataFrame(columns, index=ids) for ids, columns in runs]


def _dataset(parts: list[Entity], subsets: list[Entity], *, values: bool) -> Deposit:
    main, table = parts[0], parts[-1].table
    if not table:
        raise InputError(CUT_SHORT.format(f"{main.name} has no table"))
    places = [at for at, name in enumerate(table.header) if name.upper().startswith("GSM")]
    names = [table.header[at] for at in places]
    expression = pd.DataFrame(columns=names, dtype=float)
    if values:
        (ids,), numbers = table.read([0], places, ragged=True)
        # The oldest dialect has no end marker, and its count includes controls that it omits.
        if len(ids) < 0.95 * main.number("maximum_probes"):
            main.require_rows(len(ids), main.number("maximum_probes"))
        expression = pd.DataFrame(numbers, index=ids, columns=names, copy=False)
    platform = "".join(main.values("platform")[:1])
    lines = {name: _dataset_sample(name, parts, subsets) for name in names}
    return Deposit(
        accession=main.name,
        metadata=_metadata(main.lines),
        samples=sample_table(lines),
        expression=expression.rename_axis("ID_REF"),
        valued=frozenset(names),
        tables={platform: table},
    )


def _dataset_sample(name: str, parts: list[Entity], subsets: list[Entity]) -> Lines:
    """A data set describes a sample by its column's comment, and by the subsets that hold it."""
    described = _DATASET_COLUMN.fullmatch(parts[-1].columns.get(name, "").strip())
    title, source = described.groups("") if described else ("", "")
    lines = [("title", title), ("source_name_ch1", source)]
    for subset in subsets:
        if name in re.findall(r"\w+", " ".join(subset.values("sample_id"))):
            field, value = (" ".join(subset.values(key)) for key in ("type", "description"))
            lines.append(("characteristics_ch1", f"{field}: {value}"))
    main = parts[0]
    organism = main.values("sample_organism") or main.values("organism")
    lines += [("organism_ch1", value) for value in organism]
    return lines + [("platform_id", value) for value in main.values("platform")]
