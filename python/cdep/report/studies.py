"""The studies of a run, described for a manuscript and for the page."""

import re
from collections import Counter
from collections.abc import Iterator
from os import PathLike
from typing import Any

import pandas as pd

from cdep.formats.tsv import write_tsv
from cdep.model.design import CASE, CONTROL, CORRELATION, HAZARD
from cdep.model.results import MetaResult
from cdep.model.run import Results
from cdep.plots.comparison import Described, group_values
from cdep.report.sources import as_run
from cdep.report.tables import Table
from cdep.report.words import counted

_MOST_LISTED = 1000
_NAMED_SAMPLES = re.compile(r": '.*")
_REASONS = {
    "like_other_group": "resembles the other group",
    "outlying": "far from the rest of its group",
}
_COUNTS = dict.fromkeys(("cases", "controls", "samples", "events", "genes"), ",")


def study_table(results: Results | MetaResult) -> pd.DataFrame:
    """A row a study: its platform, groups, age and sex, what was left out, and its adjustments.

    Example:
        >>> import cdep
        >>> table = cdep.report.study_table(cdep.run(cdep.simulate(genes=200).studies, None))
        >>> list(table.columns[:4])
        ['study', 'status', 'title', 'platform']
    """
    results = as_run(results)
    studies, effect = results.studies, results.main.effect
    shared = Counter(results.samples["study"][results.samples["flags"] == "shared_samples"])
    records = results.record["studies"]
    rows = [_described(records[name], effect, shared[name]) for name in studies["study"]]
    described = pd.DataFrame(rows, studies.index)
    sizes = studies[["cases", "controls"]]
    if effect in (CORRELATION, HAZARD):
        sizes = sizes.assign(samples=sizes["cases"] + sizes["controls"], events=sizes["cases"])
        sizes = sizes[["samples", "events"] if effect == HAZARD else ["samples"]]
    before, after = described.loc[:, :"age"].iloc[:, :-1], described.loc[:, "age":]
    parts = studies[["study", "status"]], before, sizes, studies["genes"], after
    return pd.concat([*parts, studies[["flags", "note"]]], axis=1)


def write_study_table(results: Results | MetaResult, path: str | PathLike[str]) -> None:
    """Write `study_table` as tab-separated text."""
    write_tsv(study_table(results), path, index=False)


def platform_of(study: Described) -> str:
    """As the files name it; or else what the values were."""
    chosen = {decision["step"]: decision["choice"] for decision in study["decisions"]}
    named = study.get("platform") or chosen.get("platform", "none")
    if named != "none":
        return str(named)
    if study.get("design") == "results":
        return "reported results"
    return "sequencing" if chosen.get("scale") == "counts" else ""


def left_out(study: Described) -> Counter[str]:
    """How many samples were left out, for each reason."""
    counts: Counter[str] = Counter()
    for decision in study["decisions"]:
        number = decision["choice"].removesuffix(" left out").replace(",", "")
        if decision["step"] in ("samples", "incomplete") and number.isdigit():
            counts[_NAMED_SAMPLES.sub("", decision["reason"])] += int(number)
    return counts


def adjustments(study: Described) -> list[str]:
    within = (study["sheet"].get(column) for column in ("block", "subject"))
    return list(dict.fromkeys([*study.get("adjusted_for", ()), *filter(None, within)]))


def unbalanced(study: Described) -> list[str]:
    return [field["field"] for field in study.get("fields", ()) if field["flagged"]]


def _described(study: Described, effect: str, shared: int) -> dict[str, str]:
    sheet, lost = study["sheet"], left_out(study) + Counter({"counted in another study": shared})
    if effect in (CORRELATION, HAZARD):
        compared = {"outcome": sheet.get("trait") or sheet.get("time", "")}
    else:
        compared = {f"{r}_group": " or ".join(group_values(study, r)) for r in (CASE, CONTROL)}
    return {
        "title": study.get("title", ""),
        "platform": platform_of(study),
        **compared,
        **{kind: _field(study, kind) for kind in ("age", "sex")},
        "adjusted_for": ", ".join(adjustments(study)),
        "unbalanced": ", ".join(unbalanced(study)),
        "left_out": "; ".join(f"{count:,}: {why}" for why, count in lost.items()),
    }


def _field(study: Described, kind: str) -> str:
    fields = (field for field in study.get("fields", ()) if field["kind"] == kind)
    by_group = (f"cases: {each['case']}; controls: {each['control']}" for each in fields)
    return next(by_group, str(study.get(kind, "")))


def study_tables(results: Results) -> Iterator[Table]:
    yield _manuscript_table(results)
    if "agreement" in results.studies:
        yield _checks(results)
    flagged = results.samples[results.samples["flags"] != ""]
    why = flagged["flags"].replace(_REASONS | {"_": " "}, regex=True)
    why += ("; " + flagged["note"]).where(flagged["note"] != "", "")
    title = counted(len(flagged), "flagged sample")
    yield from _listing("flagged", title, flagged.assign(why=why), ["sample", "group", "why"])
    fields = _gathered(results, "fields").rename(columns={CASE: "cases", CONTROL: "controls"})
    shown = ["field", "cases", "controls", "p"]
    yield from _listing("fields", "The samples' fields, by group", fields, shown)
    decisions, shown = _gathered(results, "decisions"), ["step", "choice", "reason"]
    yield from _listing("decisions", "How each study was prepared", decisions, shown)


def _manuscript_table(results: Results) -> Table:
    table = study_table(results)
    hidden = ["title", "genes", "flags", "note"] + ["status"] * all(table["status"] == "ok")
    shown = table.columns.difference(hidden, sort=False)
    columns = {name: name.replace("_", " ").capitalize() for name in shown}
    caption = "For a manuscript, cdep report --study-table writes this as study_table.tsv."
    titles = table["title"].tolist()
    return Table("studies", "studies", "", caption, table, columns, _COUNTS, titles)


def _checks(results: Results) -> Table:
    table = results.studies.assign(flags=results.studies["flags"].str.replace("_", " "))
    calm = (table["status"] == "ok") * 1 + (table["flags"] == "")
    table = table.iloc[calm.argsort(kind="stable")]
    headings = {"study": "Study", "status": "Status", "flags": "Flags", "genes": "Genes"}
    return Table(
        "checks",
        "studies",
        "Checks",
        "Changed: the share of genes that are significant in this study alone (FDR 0.05). "
        "Agreement: the correlation of its effects with the other studies' together. "
        "Open a study to read its notes.",
        table,
        headings | {"share_changed": "Changed", "agreement": "Agreement"},
        _COUNTS | {"share_changed": ".1%", "agreement": ".2f"},
        table["note"].tolist(),
    )


def _gathered(results: Results, part: str) -> pd.DataFrame:
    studies: dict[str, Any] = results.record["studies"]
    rows = [{"study": name, **row} for name, own in studies.items() for row in own.get(part, ())]
    return pd.DataFrame(rows)


def _listing(name: str, title: str, frame: pd.DataFrame, shown: list[str]) -> Iterator[Table]:
    if len(frame):
        caption = f"The first {_MOST_LISTED:,} of {len(frame):,}; the results folder has all."
        caption *= len(frame) > _MOST_LISTED
        columns = {each: each if each == "p" else each.title() for each in ("study", *shown)}
        frame, formats = frame.head(_MOST_LISTED), {"p": ".2g"}
        yield Table(name, "studies", title, caption, frame, columns, formats, folded=True)
