"""What became of every study and sample, and the record of a run."""

import os
import platform
from collections.abc import Iterator
from pathlib import Path
from textwrap import shorten
from typing import Any

import numpy as np
import pandas as pd
import scipy

from cdep._arrays import Arrays
from cdep._core import VERSION
from cdep.errors import listing
from cdep.evaluation.quality import FLAGS, Quality
from cdep.meta.assembly import Assembly
from cdep.meta.member import Member
from cdep.meta.panel import Panel
from cdep.model.design import LEFT_OUT
from cdep.model.effects import rows_in
from cdep.model.evidence import Evidence
from cdep.model.results import MetaResult
from cdep.per_study.sketch import SketchStep, standardised
from cdep.pipeline.row import RowMember

LEADING_GENES = 100
"""For each direction, the number of genes whose expression a results folder keeps."""
_TOLD = ("dates", "gaps", "units", "incomplete", "replicates")
"""The steps whose decisions are in the summary, as well as in the record."""
_LONGEST_REASON = 300


def versions() -> dict[str, str]:
    libraries = {module.__name__: module.__version__ for module in (np, pd, scipy)}
    return {"cdep": VERSION, "python": platform.python_version(), **libraries}


def studies_table(assembly: Assembly, panel: Panel, quality: Quality) -> pd.DataFrame:
    """A row for every study that was asked for, by name."""
    assessed = {row["study"]: row for row in quality.studies.to_dict("records")}
    evidence, rows = _evidence(panel), []
    for name, member in sorted(assembly.members.items()):
        row: dict[Any, Any] = {"study": name, "status": "ok", "flags": ""} | assessed.get(name, {})
        flags = row["flags"].split(", ") if row["flags"] else []
        notes = [f"Study {name!r} is flagged {flag}: {FLAGS[flag]}" for flag in flags]
        if study := evidence.get(name):
            row["cases"], row["controls"] = (
                study.roster.design.sizes if study.roster.samples else (None, None)
            )
            row["status"] = "validation" if member.aside else "ok"
            if unbalanced := _unbalanced(member):
                flags.append("unbalanced")
                notes.append(
                    f"Study {name!r} is flagged unbalanced: its groups differ in {unbalanced}, "
                    "which is not adjusted for. Name it in `covariates`"
                )
            notes += _told(study)
        if name in assembly.failures:
            row["status"], notes = "failed", [_without_folders(assembly.failures[name], member)]
        elif overlap := assembly.overlaps.get(name):
            row["status"] = row["status"] if overlap.usable else "duplicate"
            flags.append("shared_samples")
            notes.append(overlap.describe(name))
        note = " ".join(each if each[-1] in ".?" else f"{each}." for each in notes)
        rows.append(row | {"flags": ", ".join(flags), "note": note})
    columns = ["study", "status", *quality.studies.columns[1:], "note"]
    counts = quality.studies.select_dtypes("integer").columns
    return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(counts, "Int64"))


def samples_table(assembly: Assembly, quality: Quality) -> pd.DataFrame:
    shared = [
        (name, sample, LEFT_OUT, "shared_samples", f"counted in {keeper}")
        for name, overlap in sorted(assembly.overlaps.items())
        for sample, keeper in sorted(overlap.counted_in.items())
    ]
    rows = [*quality.samples.itertuples(index=False, name=None), *shared]
    table = pd.DataFrame(rows, columns=quality.samples.columns)
    return table.sort_values("study", kind="stable", ignore_index=True)


def of_studies(assembly: Assembly, panel: Panel) -> dict[str, Any]:
    evidence, studies = _evidence(panel), {}
    for name, member in sorted(assembly.members.items()):
        decisions = [vars(each) for each in evidence[name].decisions] if name in evidence else []
        if overlap := assembly.overlaps.get(name):
            reason = overlap.describe(name)
            decisions.append({"step": "overlap", "choice": "counted once", "reason": reason})
        study: dict[str, Any] = {"sheet": {}, "inputs": {}, "decisions": decisions}
        if isinstance(member, RowMember):
            cells = vars(member.row) | {"others": None} | dict(member.row.others)
            study["sheet"] = {key: getattr(c, "name", c) for key, c in cells.items() if c}
            study["inputs"] = member.inputs
        if member.outline is not None:
            design = member.outline.roster.design
            study |= {
                "design": design.name,
                "adjusted_for": list(dict.fromkeys(design.adjusted_for)),
            }
            study |= member.outline.about
        studies[name] = study
    return {"studies": studies}


def arrays_of(panel: Panel, main: MetaResult) -> Arrays:
    """The pooled scores, and the leading genes' expression in the order of `samples_table`."""
    genes = panel.genes.get_indexer(main.table.groupby("direction").head(LEADING_GENES).index)
    parts = [np.zeros((0, len(genes)), np.float32)]
    for study, places in sorted(
        zip(panel.studies, panel.places, strict=True), key=lambda e: e[0].name
    ):
        if (sketch := study.results.get(SketchStep())) is None:
            continue
        (rows, present), roster = rows_in(places, genes), study.roster
        values = standardised(sketch, rows) * sketch["deviation"][rows] + sketch["mean"][rows]
        ordered = sorted(zip(roster.design.groups, roster.samples, range(len(values)), strict=True))
        kept = [index for group, _, index in ordered if group != LEFT_OUT]
        parts.append(np.where(present, values[kept], np.nan).astype(np.float32))
    expression = np.concatenate(parts).T
    return {"pooled_z": panel.pooled.z, "leading_genes": genes, "leading_expression": expression}


def _evidence(panel: Panel) -> dict[str, Evidence]:
    return {study.name: study for study in (*panel.studies, *(study for study, _ in panel.aside))}


def _unbalanced(member: Member) -> str:
    fields = member.outline.about.get("fields", ()) if member.outline else ()
    return listing(field["field"] for field in fields if field["flagged"])


def _told(study: Evidence) -> Iterator[str]:
    for decision in study.decisions:
        if decision.step in _TOLD:
            lead = f"{decision.choice}, since " * (decision.step == "incomplete")
            yield f"Study {study.name!r}: {lead}{shorten(decision.reason, _LONGEST_REASON)}"


def _without_folders(message: str, member: Member) -> str:
    """Results are sent to others, so they name files without saying where those lay."""
    if not isinstance(member, RowMember):
        return message
    paths = [*vars(member.row).values(), *vars(member.sources).values(), member.sources.downloads]
    folders = {path.parent for path in paths if isinstance(path, Path) and path.parent.name}
    for folder in sorted(folders, reverse=True):
        message = message.replace(f"{folder}{os.sep}", "")
    return message
