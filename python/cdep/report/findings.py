"""What the page says in words and in its fixed tables."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

import pandas as pd

from cdep._arrays import SIDES
from cdep.genes.ids import ENSEMBL, ENTREZ, kind_of
from cdep.model.calls import USUAL_FDR
from cdep.model.results import MetaResult, labels
from cdep.model.run import Results
from cdep.plots.calls import title_of
from cdep.report.methods import counted

Row = dict[Any, Any]
_TOP_GENES = 12
_MOST_SETS = 100
_WEAK_AUC = 0.65


def method_rows(results: Results) -> list[Row]:
    return [
        {
            "name": name,
            "title": title_of(name),
            "hypothesis": result.hypothesis,
            "options": result.options,
            **{
                side: int(result.significant()["direction"].isin([side, "both"]).sum())
                for side in SIDES
            },
        }
        for name, result in results.items()
    ]


def top_genes(result: MetaResult) -> dict[str, list[tuple[str, str]]]:
    called = result.significant()
    tops = {side: called[called["direction"] == side].head(_TOP_GENES) for side in SIDES}
    return {side: list(zip(top.index, labels(top), strict=True)) for side, top in tops.items()}


def attention(results: Results) -> list[str]:
    """Whatever a reader should know before trusting the answer."""
    notes = [*_of_the_answer(results), *results.attention]
    said = " ".join(notes)
    for name, result in results.items():
        notes += [f"{title_of(name)}: {note}" for note in result.notes if note not in said]
    flagged = flagged_samples(results)
    if len(flagged := flagged[flagged["group"] != "left out"]):
        notes.append(
            f"{counted(len(flagged), 'sample is', 'samples are')} flagged as unusual, in "
            f"{counted(flagged['study'].nunique(), 'study', 'studies')}, and kept in the "
            "analysis. See Studies."
        )
    return notes


def _of_the_answer(results: Results) -> Iterator[str]:
    main, *others = method_rows(results)
    finders = [row["title"] for row in others if row["up"] or row["down"]]
    if finders and not main["up"] and not main["down"]:
        yield (
            f"{main['title']} calls no gene, but other methods do: {', '.join(finders)}. "
            "They ask different questions; choose one in the gene table."
        )
    if both := int((results.main.table["direction"] == "both").sum()):
        yield (
            f"{counted(both, 'gene is', 'genes are')} significant both up and down, and counted "
            "in both: some studies run against the others."
        )
    if results.record["options"]["as_published"]:
        yield (
            "This run makes the original papers' own choices, to reproduce published work. On "
            "real data they give more false calls than the FDR states."
        )
    if (auc := mean_auc(results)) is not None and auc < _WEAK_AUC:
        yield (
            "The leading genes hardly separate cases from controls in studies that did not "
            f"choose them (mean AUC {auc:.2f}; chance is 0.5)."
        )
    if (facts := enrichment_facts(results)) and facts["note"]:
        yield facts["note"]


def mean_auc(results: Results) -> float | None:
    table = results.tables.get("signature_auc")
    return None if table is None or table["auc"].isna().all() else float(table["auc"].mean())


def study_rows(results: Results) -> list[Row]:
    """Those that need attention come first."""
    studies = results.studies
    if "signature_auc" in results.tables:
        studies = studies.merge(results.tables["signature_auc"][["study", "auc"]], how="left")
    rows = [row | results.record["studies"][row["study"]] for row in _records(studies)]
    return sorted(rows, key=lambda row: (row["status"] == "ok", not row["flags"]))


def flagged_samples(results: Results) -> pd.DataFrame:
    return results.samples[results.samples["flags"] != ""]


def group_words(results: Results) -> dict[str, str]:
    """The sheet's word for cases and for controls, where all studies use the same."""
    sheets, words = [study["sheet"] for study in results.record["studies"].values()], {}
    for group in ("case", "control"):
        given = {str(sheet.get(group, "")).lower() for sheet in sheets}
        plain = [word for word in given if "*" not in word]
        if len(plain) == 1 and all(fnmatchcase(plain[0], word) for word in given - {*plain}):
            words[group] = plain[0]
    return {group: word for group, word in words.items() if word not in ("", "case", "control")}


def could_have_symbols(result: MetaResult) -> bool:
    return "symbol" not in result.table and kind_of(result.table.index.tolist()) in (
        ENTREZ,
        ENSEMBL,
    )


def enrichment_facts(results: Results) -> Row | None:
    table = results.tables.get("enrichment_summary")
    return None if table is None else _records(table)[0]


def pathways(results: Results) -> dict[str, Row]:
    """For each direction, how many sets are significant, and the leading ones."""
    if "enrichment" not in results.tables:
        return {}
    table, sides = results.tables["enrichment"], {}
    for side in SIDES:
        own = table[(table["direction"] == side) & (table["overlap"] > 0)]
        count = int((own["fdr"] <= USUAL_FDR).sum())
        sides[side] = {"count": count, "rows": _records(own.head(min(count, _MOST_SETS) or 5))}
    return sides


def robustness(results: Results) -> Row | None:
    """From `--leave-one-out`: how many significant genes stay so without any one study."""
    table = results.tables.get(f"leave_one_out_{results.main.method}")
    return None if table is None else {"robust": int(table["robust"].sum()), "of": len(table)}


def _records(table: pd.DataFrame) -> list[Row]:
    return table.astype(object).where(table.notna(), None).to_dict("records")
