"""The page's tables of gene sets."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from cdep._arrays import SIDES
from cdep.model.run import Results
from cdep.plots.calls import title_of
from cdep.report.tables import MOST_ROWS, Table
from cdep.report.words import counted

_NEAREST = 5
_LEADING_SETS = 3
_LONGEST_DETAILS = 1500
_FORMATS = {"size": ",", "overlap": ",", "set_size": ",", "p": ".2g", "fdr": ".2g"} | {
    "shift": ".2f",
    "fold_enrichment": ".1f",
}


def facts_of(results: Results) -> dict[str, Any]:
    """The run's enrichment summary, less what is empty."""
    table = results.tables.get("enrichment_summary")
    cells = {} if table is None else table.to_dict("records")[0]
    return {str(name): cell for name, cell in cells.items() if pd.notna(cell) and cell != ""}


def leading_sets(results: Results) -> dict[str, list[str]]:
    """By rank, where that was tested."""
    table = results.tables.get("enrichment_ranked", results.tables.get("enrichment"))
    if table is None:
        return {}
    called = table[table["fdr"] <= results.main.cutoffs.fdr]
    tops = {side: called[called["direction"] == side].head(_LEADING_SETS) for side in SIDES}
    return {side: top["gene_set"].tolist() for side, top in tops.items() if len(top)}


def pathway_tables(results: Results) -> Iterator[Table]:
    ends = {"p": "p", "fdr": "FDR"}
    for side in SIDES if "enrichment_ranked" in results.tables else ():
        columns = {"gene_set": "Gene set", "size": "Genes", "shift": "Shift in z"} | ends
        lead = f"{side.title()}, by rank among all genes"
        yield _table(results, "enrichment_ranked", side, lead, columns, "leading_edge")
    directions = results.main.significant()["direction"]
    for side in SIDES if "enrichment" in results.tables else ():
        genes = counted(int(directions.isin([side, "both"]).sum()), "gene")
        columns = {"gene_set": "Gene set", "overlap": f"Genes {side}", "set_size": "Set size"}
        columns |= {"fold_enrichment": "Times expected"} | ends
        lead = f"Among the {genes} that {title_of(results.main.method)} calls {side}"
        yield _table(results, "enrichment", side, lead, columns, "genes")


def _table(
    results: Results, name: str, side: str, lead: str, columns: dict[str, str], genes: str
) -> Table:
    table, fdr = results.tables[name], results.main.cutoffs.fdr
    own = table[(table["direction"] == side) & (table[genes] != "")]
    count = int((own["fdr"] <= fdr).sum())
    own = own.head(min(count, MOST_ROWS) or _NEAREST)
    shown = f"The leading {len(own)} are shown" if count else "These come nearest"
    described = (own["description"] + ": ").where(own["description"] != "", "") + own[genes]
    return Table(
        f"{name}-{side}",
        "pathways",
        f"{lead}: {counted(count, 'set') if count else 'no set'} at FDR {fdr:g}",
        f"{shown}; {name}.tsv has all." * (count != len(own)),
        own,
        columns,
        _FORMATS,
        [text[:_LONGEST_DETAILS] + "…" * (len(text) > _LONGEST_DETAILS) for text in described],
    )
