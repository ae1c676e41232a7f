"""The page's tables of how the calls hold up in other studies, and of a moderator."""

from collections.abc import Iterator

from cdep.model.design import EFFECTS
from cdep.model.results import labels
from cdep.model.run import Results
from cdep.report.tables import MOST_ROWS, Table, with_interval
from cdep.report.words import counted

_NEAREST = 5


def validation_tables(results: Results) -> Iterator[Table]:
    if "moderator" in results.tables:
        yield _moderator(results)
    if (table := results.tables.get("signature_auc")) is not None:
        yield Table(
            "auc",
            "validation",
            "The signature in each left-out study",
            "",
            table.assign(auc=with_interval(table, "auc")),
            {"study": "Study", "auc": "AUC", "genes": "Genes", "chosen_from": "Other studies"},
            {"genes": ",", "chosen_from": ","},
        )


def _moderator(results: Results) -> Table:
    table, effect, fdr = results.tables["moderator"], results.main.effect, results.main.cutoffs.fdr
    count, by = int((table["fdr"] <= fdr).sum()), results.record["options"]["moderator"]
    top = table.head(min(count, MOST_ROWS) or _NEAREST).set_index("gene")
    parts = [name for name in map(str, top) if f"{name}_high" in top]
    headings = {name: name.removeprefix(f"{effect}_") for name in parts}
    what = f"its change for each unit of {by}" if parts == ["slope"] else "each subgroup's"
    return Table(
        "moderator",
        "genes",
        f"Effects that differ with {by}: {counted(count, 'gene')} at FDR {fdr:g}",
        f"The {EFFECTS[effect]}: {what}, with its 95% interval. moderator.tsv has all genes.",
        top.assign(name=labels(top), **{name: with_interval(top, name) for name in parts}),
        {"name": "Gene", **headings, "p": "p", "fdr": "FDR"},
        {"p": ".2g", "fdr": ".2g"},
        genes=top.index.tolist(),
    )
