"""What became of every study and sample, and the record of a run."""

import os
import platform
from collections.abc import Iterator, Mapping
from pathlib import Path
from textwrap import shorten
from typing import Any

import numpy as np
import pandas as pd
import scipy

from cdep._arrays import Arrays, Ints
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
from cdep.per_study.portrait import QUANTILES, PortraitStep
from cdep.per_study.sketch import SketchStep, standardised
from cdep.pipeline.row import RowMember

STEPS = (SketchStep(), PortraitStep())
"""What `arrays_of` needs of each study."""
LEADING_GENES = 100
"""For each direction, the genes whose expression a results folder keeps, called or not."""
_FEWEST_LEADING_GENES = 40
_MOST_VALUES = 2_000_000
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
                notes.append(f"Study {name!r} is flagged unbalanced: {unbalanced}")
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


def arrays_of(panel: Panel, found: Mapping[str, MetaResult]) -> Arrays:
    """The pooled scores; and in the order of `samples_table`, what pictures of samples need."""
    genes = _kept_genes(panel, list(found.values()))
    widths = {"leading_expression": len(genes), "components": 2, "explained": 2}
    widths["quantiles"] = len(QUANTILES)
    parts = {name: [np.zeros((0, width), np.float32)] for name, width in widths.items()}
    for study, places in sorted(
        zip(panel.studies, panel.places, strict=True), key=lambda e: e[0].name
    ):
        if (sketch := study.results.get(SketchStep())) is None:
            continue
        (rows, present), roster = rows_in(places, genes), study.roster
        values = standardised(sketch, rows) * sketch["deviation"][rows] + sketch["mean"][rows]
        ordered = sorted(zip(roster.design.groups, roster.samples, range(len(values)), strict=True))
        kept = [index for group, _, index in ordered if group != LEFT_OUT]
        parts["leading_expression"].append(np.where(present, values[kept], np.nan).astype("f4"))
        for name, array in study.results[PortraitStep()].items():
            parts[name].append(array[None] if name == "explained" else array[kept])
    arrays = {name: np.concatenate(own) for name, own in parts.items()}
    arrays["leading_expression"] = arrays["leading_expression"].T
    return {"pooled_z": panel.pooled.z, "leading_genes": genes, **arrays}


def _kept_genes(panel: Panel, results: list[MetaResult]) -> Ints:
    """The first method's leading genes and every method's calls, best first, as size allows."""
    room = _MOST_VALUES // max(sum(len(study.roster.samples) for study in panel.studies), 1)
    leading = min(LEADING_GENES, max(room // 2, _FEWEST_LEADING_GENES))
    tables = [results[0].table.groupby("direction").head(leading)]
    tables += [result.significant() for result in results]
    genes = np.concatenate([panel.genes.get_indexer(table.index) for table in tables])
    ranks = np.concatenate([table.groupby("direction").cumcount() for table in tables])
    ranks[len(tables[0]) :] += leading
    best = pd.unique(genes[np.argsort(ranks, kind="stable")])
    return np.asarray(best[: max(room, len(tables[0]))])


def _evidence(panel: Panel) -> dict[str, Evidence]:
    return {study.name: study for study in (*panel.studies, *(study for study, _ in panel.aside))}


def _unbalanced(member: Member) -> str:
    fields = member.outline.about.get("fields", ()) if member.outline else ()
    flagged, said = [field for field in fields if field["flagged"]], []
    if names := listing(field["field"] for field in flagged if field["overlaps"]):
        said.append(f"its groups differ in {names}; name that in `covariates` to adjust for it")
    if names := listing(field["field"] for field in flagged if not field["overlaps"]):
        said.append(f"its groups do not overlap in {names}, so no model can tell the two apart")
    return "; and ".join(said)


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
