"""The results folder's format: writing it, and reading it back."""

import json
import zipfile
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cdep._arrays import Arrays
from cdep.errors import InputError
from cdep.formats.tsv import read_tsv, write_tsv
from cdep.meta.registry import METHODS
from cdep.model.run import Results
from cdep.store.atomic import RECORD, checksum, staged

FORMAT_VERSION = 1
_ARRAYS = "details.npz"
_DESCRIBED = ("hypothesis", "studies", "options", "summary", "notes")
_LAYOUT = ("format_version", "methods", "tables", "columns", "files")

Exports = Mapping[str, Callable[[Results, Path], object]]
"""Further files, such as the report: each one's name, and the function that writes it."""


def file_names(methods: Iterable[str]) -> list[str]:
    return [*(f"{name}.tsv" for name in (*methods, "studies", "samples")), _ARRAYS, RECORD]


def save_results(results: Results, folder: Path, exports: Exports) -> None:
    tables = {name: result.table.reset_index() for name, result in results.items()}
    tables |= {"studies": results.studies, "samples": results.samples, **results.tables}
    owners = {"run": results.arrays} | {name: result.arrays for name, result in results.items()}
    with staged(folder) as stage, ThreadPoolExecutor(1) as beside:
        arrays = beside.submit(_write_arrays, owners, stage / _ARRAYS)
        for name, table in tables.items():
            write_tsv(table, stage / f"{name}.tsv", index=False)
        for name, export in exports.items():
            export(results, stage / name)
        known = {_ARRAYS: arrays.result()}
        record = {
            "format_version": FORMAT_VERSION,
            **results.record,
            "methods": {
                name: {part: getattr(result, part) for part in _DESCRIBED}
                for name, result in results.items()
            },
            "tables": list(results.tables),
            "columns": {name: _kinds(table) for name, table in tables.items()},
            "files": {p.name: known.get(p.name) or checksum(p) for p in sorted(stage.iterdir())},
        }
        text = json.dumps(record, indent=1, ensure_ascii=False, default=np.generic.item)
        (stage / RECORD).write_text(text + "\n", encoding="utf-8")


def _kinds(table: pd.DataFrame) -> dict[str, str]:
    is_number = pd.api.types.is_numeric_dtype
    return {
        str(name): str(kind) if is_number(kind) else "text" for name, kind in table.dtypes.items()
    }


def _write_arrays(owners: Mapping[str, Arrays], path: Path) -> str:
    """As numpy.savez, but with no time of writing, which would vary. Returns the checksum."""
    with zipfile.ZipFile(path, "w") as archive:
        for owner, arrays in owners.items():
            for name, array in arrays.items():
                member = zipfile.ZipInfo(f"{owner}.{name}.npy")
                with archive.open(member, "w", force_zip64=True) as file:
                    np.save(file, np.ascontiguousarray(array), allow_pickle=False)
    return checksum(path)


def load_results(folder: str | PathLike[str]) -> Results:
    """What `cdep.run` returned when it wrote `folder`. Each question has a folder of its own."""
    folder = Path(folder)
    if not (folder / RECORD).is_file():
        inner = sorted(path.parent.name for path in folder.glob(f"[!.]*/{RECORD}"))
        hint = f" These folders in it are: {', '.join(inner)}." if inner else ""
        raise InputError(f"{folder} is not a results folder: it has no {RECORD}.{hint}")
    try:
        record = json.loads((folder / RECORD).read_bytes())
        if record["format_version"] > FORMAT_VERSION:
            raise InputError(f"{folder} was written by a later cdep. Upgrade cdep to open it.")
        return _read(folder, record)
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{folder} is damaged ({error}). Run the analysis again.") from error


def _read(folder: Path, record: dict[str, Any]) -> Results:
    def table(name: str) -> pd.DataFrame:
        return read_tsv(_unchanged(folder, f"{name}.tsv", record), record["columns"][name])

    arrays: dict[str, Arrays] = {name: {} for name in ("run", *record["methods"])}
    with np.load(_unchanged(folder, _ARRAYS, record), allow_pickle=False) as archive:
        for member in archive:
            owner, name = member.split(".")
            arrays[owner][name] = archive[member]
    methods = {
        name: METHODS[name].result_type(
            method=name,
            table=table(name).set_index("gene"),
            arrays=arrays[name],
            **{part: tuple(v) if isinstance(v, list) else v for part, v in described.items()},
        )
        for name, described in record["methods"].items()
    }
    tables = {name: table(name) for name in record["tables"]}
    own = {key: value for key, value in record.items() if key not in _LAYOUT}
    return Results(methods, table("studies"), table("samples"), tables, own, arrays["run"])


def _unchanged(folder: Path, name: str, record: Mapping[str, Any]) -> Path:
    if Path(name).name != name or checksum(folder / name) != record["files"][name]:
        raise InputError(
            f"{folder / name} is not as cdep wrote it. Restore it, or run the analysis again."
        )
    return folder / name
