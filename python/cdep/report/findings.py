"""What the page says in words, and its tables of what holds up."""

from collections.abc import Iterator
from typing import Any

from cdep._arrays import SIDES
from cdep.genes.ids import ENSEMBL, ENTREZ, kind_of
from cdep.meta.registry import METHODS
from cdep.model.design import LEFT_OUT
from cdep.model.results import MetaResult, labels
from cdep.model.run import Results
from cdep.plots.calls import title_of
from cdep.report import validation
from cdep.report.pathways import facts_of
from cdep.report.words import counted, studies_counted

Row = dict[Any, Any]
_TOP_GENES = 10
_WEAK_AUC = 0.65


def method_rows(results: Results) -> list[Row]:
    """Those that are `listed` have their genes and their notes on the first screen."""
    said = " ".join(results.studies["note"])
    rows: list[Row] = []
    for name, result in results.items():
        called, kind = result.significant(), METHODS[name]
        tops = {side: called[called["direction"] == side].head(_TOP_GENES) for side in SIDES}
        rows.append(
            {
                "title": kind.title,
                "list_name": kind.list_name,
                "listed": bool(kind.list_name) or not rows,
                "hypothesis": result.hypothesis,
                "options": {n: v for n, v in result.options.items() if v is not None},
                "notes": [note for note in result.notes if note not in said],
                "verdicts": " ".join(validation.verdicts(results, name)),
                "both": int((called["direction"] == "both").sum()),
                "top": {s: [*zip(t.index, labels(t), strict=True)] for s, t in tops.items()},
                **{side: int(called["direction"].isin([side, "both"]).sum()) for side in SIDES},
            }
        )
    return rows


def second_opinion(methods: list[Row]) -> str:
    """The other list's counts; or where the first method calls nothing, those of one that does."""
    main, *others = methods
    silent = not main["up"] and not main["down"]
    shown = (m for m in others if (m["up"] or m["down"] if silent else m["listed"]))
    return next((f"{m['title']} calls {m['up']:,} up and {m['down']:,} down." for m in shown), "")


def attention(results: Results, methods: list[Row]) -> list[str]:
    """Whatever a reader should know before trusting the answer."""
    notes = [*_of_the_answer(results, methods), *results.attention]
    notes += [f"{m['title']}: {note}" for m in methods if not m["listed"] for note in m["notes"]]
    samples = results.samples
    if len(flagged := samples[(samples["flags"] != "") & (samples["group"] != LEFT_OUT)]):
        notes.append(
            f"{counted(len(flagged), 'sample is', 'samples are')} flagged as unusual, in "
            f"{studies_counted(flagged['study'].nunique())}, and kept in the analysis. See Studies."
        )
    return notes


def _of_the_answer(results: Results, methods: list[Row]) -> Iterator[str]:
    main = methods[0]
    if main["both"]:
        yield (
            f"{counted(main['both'], 'gene is', 'genes are')} significant both up and down, and "
            "counted in both: some studies run against the others."
        )
    if results.record["options"]["as_published"]:
        yield (
            "This run makes the original papers' own choices, to reproduce published work. On "
            "real data they give more false calls than the FDR states."
        )
    for name, found in validation.signatures(results).items():
        if found.auc < _WEAK_AUC:
            yield (
                f"The leading genes hardly separate the samples of {validation.SIGNATURES[name]} "
                f"studies (mean {validation.measure(results)} {found.auc:.2f}; chance is 0.5)."
            )
    facts = facts_of(results)
    yield from (facts[name] for name in ("note", "ranked_note") if name in facts)


def could_have_symbols(result: MetaResult) -> bool:
    ids = result.table.index.tolist()
    return "symbol" not in result.table and kind_of(ids) in (ENTREZ, ENSEMBL)


def robustness(results: Results) -> str:
    """From `--leave-one-out`: how many significant genes stay so without any one study."""
    table = results.tables.get(f"leave_one_out_{results.main.method}")
    if table is None or table.empty:
        return ""
    return (
        f"{int(table['robust'].sum()):,} of {title_of(results.main.method)}'s {len(table):,} genes "
        "stay significant whichever study is left out."
    )
