"""What became of every study and sample, and the record of a run."""

import os
import platform
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy

from cdep._arrays import Arrays
from cdep._core import VERSION
from cdep.evaluation.quality import FLAGS, Quality
from cdep.meta.panel import Panel
from cdep.model.results import MetaResult
from cdep.per_study.evidence import FoldChangeStep, SketchStep, standardised
from cdep.pipeline.collection import Collection
from cdep.pipeline.task import Task
from cdep.sheet.rows import SheetRow

LEADING_GENES = 100
"""For each direction, the number of genes whose expression a results folder keeps."""


def studies_table(collection: Collection, quality: Quality) -> pd.DataFrame:
    """A row for every study that was asked for, by name."""
    assessed = {row["study"]: row for row in quality.studies.to_dict("records")}
    rows = []
    for name in sorted(collection.tasks):
        row: dict[Any, Any] = {"study": name, "status": "ok", "flags": ""} | assessed.get(name, {})
        flags = row["flags"].split(", ") if row["flags"] else []
        notes = [f"Study {name!r} is flagged {flag}: {FLAGS[flag]}" for flag in flags]
        notes = [note if note.endswith("?") else f"{note}." for note in notes]
        if name in collection.failures:
            row["status"], notes = (
                "failed",
                [_without_folders(collection.failures[name], collection.tasks[name])],
            )
        elif overlap := collection.overlaps.get(name):
            row["status"] = "ok" if overlap.usable else "duplicate"
            row["flags"] = ", ".join([*flags, "shared_samples"])
            notes.append(overlap.describe(name))
        decisions = collection.done[name].evidence.decisions if name in assessed else ()
        notes += [f"Study {name!r}: {each.reason}." for each in decisions if each.step == "dates"]
        rows.append(row | {"note": " ".join(notes)})
    columns = ["study", "status", *quality.studies.columns[1:], "note"]
    counts = quality.studies.select_dtypes("integer").columns
    return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(counts, "Int64"))


def _without_folders(message: str, task: Task) -> str:
    """Results are sent to others, so they name files without saying where those lay."""
    paths = [*vars(task.source).values(), task.sources.gene_info, task.sources.downloads]
    folders = {path.parent for path in paths if isinstance(path, Path) and path.parent.name}
    for folder in sorted(folders, reverse=True):
        message = message.replace(f"{folder}{os.sep}", "")
    return message


def samples_table(collection: Collection, quality: Quality) -> pd.DataFrame:
    shared = [
        (name, sample, "left out", "shared_samples", f"counted in {keeper}")
        for name, overlap in sorted(collection.overlaps.items())
        for sample, keeper in sorted(overlap.counted_in.items())
    ]
    rows = [*quality.samples.itertuples(index=False, name=None), *shared]
    table = pd.DataFrame(rows, columns=quality.samples.columns)
    return table.sort_values("study", kind="stable", ignore_index=True)


def record_of(collection: Collection, options: Mapping[str, Any]) -> dict[str, Any]:
    studies = {}
    for name, task in sorted(collection.tasks.items()):
        done, overlap = collection.done.get(name), collection.overlaps.get(name)
        decisions = [vars(decision) for decision in done.evidence.decisions] if done else []
        if overlap:
            reason = overlap.describe(name)
            decisions.append({"step": "overlap", "choice": "counted once", "reason": reason})
        cells = vars(task.source) if isinstance(task.source, SheetRow) else {}
        studies[name] = {
            "sheet": {key: getattr(cell, "name", cell) for key, cell in cells.items() if cell},
            "inputs": done.inputs if done else {},
            "decisions": decisions,
        }
    libraries = {module.__name__: module.__version__ for module in (np, pd, scipy)}
    versions = {"cdep": VERSION, "python": platform.python_version(), **libraries}
    return {"versions": versions, "seed": options["seed"], "options": options, "studies": studies}


def per_study_arrays(panel: Panel, main: MetaResult) -> Arrays:
    """Every gene's effect in every study, and the leading genes' expression."""
    names = ("fold_change", "standard_error", "df")
    arrays: Arrays = {name: panel.matrix(FoldChangeStep(), name, np.float32) for name in names}
    arrays["df"] = np.fmax(arrays["df"], 0).astype(np.uint16)
    leading = main.table.groupby("direction").head(LEADING_GENES).index
    genes = panel.genes.get_indexer(leading)
    parts = []
    for index, study in sorted(enumerate(panel.studies), key=lambda each: each[1].name):
        sketch, roster = study.results[SketchStep()], study.roster
        rows, present = panel.rows_in(index, genes)
        values = standardised(sketch, rows) * sketch["deviation"][rows] + sketch["mean"][rows]
        order = sorted(range(len(values)), key=lambda i: (not roster.is_case[i], roster.samples[i]))
        parts.append(np.where(present, values[order], np.nan).astype(np.float32))
    return arrays | {"leading_genes": genes, "leading_expression": np.concatenate(parts).T}
