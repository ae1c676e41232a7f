"""Which figures a run's report has, and what each one's caption says."""

from collections.abc import Iterator

from cdep.evaluation.signatures import Validation
from cdep.meta.registry import METHODS
from cdep.model.calls import USUAL_FDR
from cdep.model.chart import LEAST_SHOWN_FDR, Figure, both_sides
from cdep.model.run import Results
from cdep.plots import calls, genes, performance
from cdep.plots.measurements import Effects


def figures_of(results: Results, effects: Effects) -> list[Figure]:
    figures = [*_of_genes(results), *_of_studies(results, effects), *_of_methods(results)]
    return figures + [f for name, result in results.items() for f in METHODS[name].figures(result)]


def _of_genes(results: Results) -> Iterator[Figure]:
    yield Figure(
        "volcano",
        "answer",
        "Size of change against significance",
        f"A point a gene; the dashed line is FDR {USUAL_FDR}. Click a coloured point to open it.",
        [
            (calls.title_of(name), [calls.volcano_chart(r, USUAL_FDR)])
            for name, r in results.items()
        ],
    )
    if results.samples.empty:
        return
    table = genes.heat_map_table(results)
    if table.empty:
        return
    called = results.main.table.loc[table.index.get_level_values("gene"), "fdr"] <= USUAL_FDR
    column = "the mean of a study's cases" if table.shape[1] > genes.MOST_HEAT_MAP_SAMPLES else ""
    yield Figure(
        "heat-map",
        "genes",
        "The leading genes in every study",
        f"The best-ranked genes up, then down; {called.sum()} of these {len(called)} are "
        f"significant. A column is {column or 'a sample'}, scaled so that the study's controls "
        "have mean 0 and standard deviation 1. Grey cells were not measured. The genes were "
        "chosen on these samples, so some contrast would show even by chance. Click a row to "
        "open its gene.",
        [("", [genes.heat_map_chart(table)])],
        wide=True,
    )


def _of_studies(results: Results, effects: Effects) -> Iterator[Figure]:
    yield Figure(
        "agreement",
        "studies",
        "Agreement between studies",
        "The correlation of two studies' log2 fold changes, over the genes that both measured. "
        "Most genes do not change, so modest values are usual. A study that is blue against the "
        "others may have case and control swapped.",
        [("", [genes.agreement_chart(effects)])],
    )
    if "signature_auc" in results.tables:
        validation = Validation(results.tables["signature_scores"], results.tables["signature_auc"])
        copies = bool(results.studies["flags"].str.contains("near_copy").any())
        yield Figure(
            "roc",
            "studies",
            "Do the genes tell cases from controls in an unseen study?",
            "Each study's samples are scored with the leading genes of the other studies. The "
            "area under the curve (AUC) is 1 for perfect separation, and 0.5 for chance."
            + " Some studies hold near copies of each other's samples, which raises it."
            * copies,
            [("", [performance.roc_chart(validation)])],
        )


def _of_methods(results: Results) -> Iterator[Figure]:
    if len(results) > 1 and any(len(result.significant()) for result in results.values()):
        yield Figure(
            "overlap",
            "diagnostics",
            "Overlap between methods",
            "Each bar counts the genes that the methods marked below it call in one direction, "
            "and no other method does. The largest groups are shown.",
            [("", [calls.overlap_chart(results, USUAL_FDR)])],
            wide=len(results) > 3,
        )
    yield Figure(
        "ranks",
        "diagnostics",
        "FDR against rank",
        f"How many genes each method calls at any FDR; the dashed line is {USUAL_FDR}. "
        f"FDRs below {LEAST_SHOWN_FDR:g} are drawn at that value.",
        both_sides(lambda side: calls.method_rank_chart(results, side)),
    )
