"""How the calls hold up in studies that took no part in them; and a moderator's table."""

from collections.abc import Iterator

import pandas as pd

from cdep.evaluation.signatures import Validation
from cdep.model.design import EFFECTS, FOLD_CHANGE
from cdep.model.results import labels
from cdep.model.run import Results
from cdep.plots.calls import title_of
from cdep.plots.comparison import capitalised
from cdep.plots.genes import SHORT_EFFECTS
from cdep.report.tables import MOST_ROWS, Table, with_interval
from cdep.report.words import counted

JUDGES = {"replication": "A left-out study", "validation": "A validation study"}
SIGNATURES = {"signature": "left-out", "validation": "validation"}
_NEAREST = 5
_SHARES = dict.fromkeys(("share_confirmed", "share_opposed", "sensitivity", "specificity"), ".0%")


def signatures(results: Results) -> dict[str, Validation]:
    """By the prefix of their tables' names. Those that scored no study are left out."""
    tables = results.tables
    found = {
        name: Validation(tables[f"{name}_scores"], tables[f"{name}_auc"])
        for name in SIGNATURES
        if f"{name}_auc" in tables
    }
    return {name: each for name, each in found.items() if each.table["auc"].notna().any()}


def measure(results: Results) -> str:
    return "AUC" if results.main.effect == FOLD_CHANGE else "concordance"


def auc_in_words(found: Validation) -> str:
    return f"{found.auc:.2f} ({' to '.join(f'{end:.2f}' for end in found.interval)})"


def verdicts(results: Results, method: str) -> Iterator[str]:
    """What studies that took no part make of one method's calls."""
    for name, judge in JUDGES.items():
        if (table := results.tables.get(name)) is not None:
            own = table[table["method"] == method]
            if calls := own["calls"].sum():
                confirmed, opposed = (own[each].sum() / calls for each in ("confirmed", "opposed"))
                yield f"{judge} confirms {confirmed:.0%} of such calls, and opposes {opposed:.0%}."


def validation_tables(results: Results) -> Iterator[Table]:
    for name, title in (
        ("validation", "The calls in the validation studies"),
        ("replication", "Each study left out in turn, and the others' calls in it"),
    ):
        if name in results.tables:
            yield _confirmations(name, title, results.tables[name])
    if len(genes := results.tables.get("validation_genes", pd.DataFrame())):
        yield _validated_genes(genes, results.main.effect)
    for name, found in signatures(results).items():
        rates = {"sensitivity": "Sensitivity", "specificity": "Specificity", "genes": "Genes"}
        yield Table(
            f"{name}-auc",
            "validation",
            f"The signature in each {SIGNATURES[name]} study",
            "Sensitivity and specificity are those of calling as many samples as there are cases.",
            found.table.assign(auc=with_interval(found.table, "auc")),
            {"study": "Study", "auc": f"{capitalised(measure(results))} (95% interval)", **rates},
            _SHARES | {"genes": ","},
        )
    if "moderator" in results.tables:
        yield _moderator(results)


def _confirmations(name: str, title: str, table: pd.DataFrame) -> Table:
    shares = {"share_confirmed": "Confirmed", "share_opposed": "Opposed"}
    return Table(
        name,
        "validation",
        title,
        "A study confirms a call if its own one-sided p is at most 0.05 in that direction, and "
        "opposes it if in the other. Chance gives 5% of each, and a small study confirms few.",
        table.assign(method=table["method"].map(title_of)),
        {"study": "Study", "method": "Method", "calls": "Calls that it measured", **shares},
        _SHARES | {"calls": ","},
    )


def _validated_genes(table: pd.DataFrame, effect: str) -> Table:
    top = table.nsmallest(MOST_ROWS, "p").set_index("gene")
    columns = {"name": "Gene", "study": "Study", "direction": "Called"}
    return Table(
        "validated-genes",
        "validation",
        "The best-confirmed genes in the validation studies",
        "validation_genes.tsv has every called gene.",
        top.assign(name=labels(top)),
        columns | {effect: f"{SHORT_EFFECTS[effect]} there", "p": "One-sided p"},
        {effect: ".2f", "p": ".2g"},
        genes=top.index.tolist(),
        folded=True,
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
