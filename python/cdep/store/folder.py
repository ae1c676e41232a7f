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
from cdep.errors import InputError, as_path
from cdep.formats.tsv import read_tsv, write_tsv
from cdep.meta.registry import METHODS
from cdep.model.calls import Cutoffs
from cdep.model.effects import EFFECT_ARRAYS, StudyEffects
from cdep.model.results import MetaResult
from cdep.model.run import Results
from cdep.store.atomic import RECORD, checksum, staged
from cdep.store.migration import from_format_1

FORMAT_VERSION = 2
_ARRAYS = "details.npz"
_DESCRIBED = ("hypothesis", "options", "summary", "notes")
_LAYOUT = ("format_version", "methods", "cutoffs", "tables", "columns", "files")

Exports = Mapping[str, Callable[[Results, Path], object]]
"""Further files, such as the report: each one's name, and the function that writes it."""


def file_names(methods: Iterable[str]) -> list[str]:
    return [*(f"{name}.tsv" for name in (*methods, "studies", "samples")), _ARRAYS, RECORD]


def save_results(results: Results, folder: Path, exports: Exports) -> None:
    tables = {name: result.table.reset_index() for name, result in results.items()}
    tables |= {"studies": results.studies, "samples": results.samples, **results.tables}
    owners = {"run": results.arrays} | {name: result.arrays for name, result in results.items()}
    owners["effects"] = _packed(results.main)
    with staged(folder) as stage, ThreadPoolExecutor(1) as beside:
        data = beside.submit(_write_data, tables, owners, stage)
        for name, export in exports.items():
            export(results, stage / name)
        known = data.result()
        record = {
            "format_version": FORMAT_VERSION,
            **results.record,
            "methods": {
                name: {part: getattr(result, part) for part in _DESCRIBED}
                for name, result in results.items()
            },
            "cutoffs": vars(results.main.cutoffs),
            "tables": list(results.tables),
            "columns": {name: _kinds(table) for name, table in tables.items()},
            "files": {p.name: known.get(p.name) or checksum(p) for p in sorted(stage.iterdir())},
        }
        text = json.dumps(record, indent=1, ensure_ascii=False, default=np.generic.item)
        (stage / RECORD).write_text(text + "\n", encoding="utf-8")


def _packed(result: MetaResult) -> Arrays:
    """Studies that have the same genes share one list of places."""
    effects = result.per_study
    lists = {
        places.astype(np.int32).tobytes(): places
        for places in {id(p): p for p in effects.places}.values()
    }
    numbers = {content: number for number, content in enumerate(lists)}
    names = [effects.studies, effects.genes.tolist(), effects.measures, result.former_symbols]
    return effects.arrays | {
        "names": np.frombuffer(json.dumps(names).encode(), np.uint8),
        "sizes": effects.sizes,
        "lists": np.frombuffer(b"".join(lists), np.int32),
        "list_sizes": np.array([len(places) for places in lists.values()]),
        "list_of": np.array([numbers[p.astype(np.int32).tobytes()] for p in effects.places]),
    }


def _unpacked(arrays: Arrays) -> tuple[StudyEffects, dict[str, str]]:
    studies, genes, measures, former_symbols = json.loads(arrays["names"].tobytes())
    lists = np.split(arrays["lists"], np.cumsum(arrays["list_sizes"])[:-1])
    places = tuple(lists[number] for number in arrays["list_of"])
    index, own = pd.Index(genes, dtype=str, name="gene"), {n: arrays[n] for n in EFFECT_ARRAYS}
    return StudyEffects(
        tuple(studies), index, places, own, measures, arrays["sizes"]
    ), former_symbols


def _kinds(table: pd.DataFrame) -> dict[str, str]:
    is_number = pd.api.types.is_numeric_dtype
    return {
        str(name): str(kind) if is_number(kind) else "text" for name, kind in table.dtypes.items()
    }


def _write_data(
    tables: Mapping[str, pd.DataFrame], owners: Mapping[str, Arrays], folder: Path
) -> dict[str, str]:
    """Returns each file's checksum."""
    for name, table in tables.items():
        write_tsv(table, folder / f"{name}.tsv", index=False)
    _write_arrays(owners, folder / _ARRAYS)
    return {name: checksum(folder / name) for name in (*(f"{n}.tsv" for n in tables), _ARRAYS)}


def _write_arrays(owners: Mapping[str, Arrays], path: Path) -> None:
    """As numpy.savez, but with no time of writing, which would vary."""
    with zipfile.ZipFile(path, "w") as archive:
        for owner, arrays in owners.items():
            for name, array in arrays.items():
                member = zipfile.ZipInfo(f"{owner}.{name}.npy")
                with archive.open(member, "w", force_zip64=True) as file:
                    np.save(file, np.ascontiguousarray(array), allow_pickle=False)


def load_results(folder: str | PathLike[str]) -> Results:
    """What `cdep.run` returned when it wrote `folder`. Each question has a folder of its own."""
    folder = as_path(folder, "folder")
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
        raise InputError(
            f"{folder} is damaged ({error}). Run the analysis again, into another folder."
        ) from error


def _read(folder: Path, record: dict[str, Any]) -> Results:
    def table(name: str) -> pd.DataFrame:
        return read_tsv(_unchanged(folder, f"{name}.tsv", record), record["columns"][name])

    arrays: dict[str, Arrays] = {name: {} for name in ("run", "effects", *record["methods"])}
    with np.load(_unchanged(folder, _ARRAYS, record), allow_pickle=False) as archive:
        for member in archive:
            owner, name = member.split(".")
            arrays[owner][name] = archive[member]
    names = (*record["methods"], "studies", "samples", *record["tables"])
    tables = {name: table(name) for name in names}
    if record["format_version"] == 1:
        from_format_1(record, tables, arrays)
    per_study, former_symbols = _unpacked(arrays["effects"])
    methods = {
        name: METHODS[name].result_type(
            method=name,
            table=tables.pop(name).set_index("gene"),
            per_study=per_study,
            arrays=arrays[name],
            cutoffs=Cutoffs(**record["cutoffs"]),
            former_symbols=former_symbols,
            **{part: tuple(v) if isinstance(v, list) else v for part, v in described.items()},
        )
        for name, described in record["methods"].items()
    }
    own = {key: value for key, value in record.items() if key not in _LAYOUT}
    return Results(
        methods, tables.pop("studies"), tables.pop("samples"), tables, own, arrays["run"]
    )


def _unchanged(folder: Path, name: str, record: Mapping[str, Any]) -> Path:
    if Path(name).name != name or checksum(folder / name) != record["files"][name]:
        raise InputError(
            f"{folder / name} is not as cdep wrote it. Restore it; or move it out of the folder, "
            "and run the analysis again."
        )
    return folder / name
