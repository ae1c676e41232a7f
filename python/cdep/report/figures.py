"""Which figures a run's report has, and what each one's caption says."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from cdep._arrays import SIDES
from cdep.evaluation.signatures import Validation
from cdep.meta.methods.cdep import CdepResult
from cdep.meta.methods.rhodes import RhodesResult
from cdep.model.chart import Chart
from cdep.model.results import USUAL_FDR
from cdep.model.run import Results
from cdep.plots import calls, genes, likelihoods, performance
from cdep.plots.measurements import Effects

_HISTOGRAMS_AT_ONCE = 12


@dataclass(frozen=True)
class Figure:
    """The reader chooses among `views`, each a name and the charts that it shows side by side."""

    name: str
    section: str
    title: str
    caption: str
    views: list[tuple[str, list[Chart]]]
    wide: bool = False


def figures_of(results: Results, effects: Effects) -> list[Figure]:
    figures = [*_of_genes(results), *_of_studies(results, effects), *_of_methods(results)]
    if isinstance(cdep := results.get("cdep"), CdepResult):
        figures += _of_cdep(cdep)
    return figures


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
        f"FDRs below {calls.LEAST_SHOWN_FDR:g} are drawn at that value.",
        _both_sides(lambda side: calls.method_rank_chart(results, side)),
    )
    if isinstance(rhodes := results.get("rhodes"), RhodesResult):
        many = len(rhodes.studies) > calls.MOST_RANK_CURVES
        yield Figure(
            "rhodes",
            "diagnostics",
            "Studies alone and combined (Rhodes)",
            "q-value against rank. A study alone is tested for any change; together, the studies "
            "are tested for agreement."
            + (f" The first {calls.MOST_RANK_CURVES} studies are shown." if many else ""),
            _both_sides(lambda side: calls.study_rank_chart(rhodes, side)),
        )


def _of_cdep(result: CdepResult) -> Iterator[Figure]:
    table = result.table.sort_index()
    kinds = {side: likelihoods.gene_kinds(result, table, side, None) for side in SIDES}
    yield Figure(
        "null",
        "diagnostics",
        "CDEP's scores against chance",
        "How many genes reach each score, and how many would if the studies' genes were paired "
        "at random. The FDR is the ratio of the two lines.",
        _both_sides(lambda side: likelihoods.null_chart(result, side)),
    )
    yield Figure(
        "kinds",
        "diagnostics",
        "CDEP's score by kind of gene",
        "Ranges and quartiles of the expected likelihood, for the genes that CDEP calls, other "
        f"genes that some study calls at FDR {USUAL_FDR}, and the rest.",
        _both_sides(lambda side: likelihoods.kinds_chart(table, kinds[side], side)),
    )
    yield Figure(
        "q",
        "diagnostics",
        "Evidence at each threshold",
        "Q says how unlikely it is that a gene's calls are all false; the score averages it over "
        f"thresholds. Lines are means of up to {likelihoods.GENES_A_CURVE} genes of each kind, "
        "and bars one standard deviation.",
        _both_sides(lambda side: likelihoods.q_chart(result, kinds[side], side)),
    )
    yield Figure(
        "p-values",
        "diagnostics",
        "Each study's p-values, and the mixture fitted to them",
        "Peaks at 0 and 1 are genes that change in the two directions; a flat histogram means "
        "that the study finds little. The fit estimates how many genes do not change. Where its "
        "middle component takes up the peaks too, it counts nearly all genes as unchanged.",
        list(_histograms(result)),
        wide=True,
    )


def _both_sides(chart: Callable[[str], Chart]) -> list[tuple[str, list[Chart]]]:
    return [(f"{side.title()} genes", [chart(side)]) for side in SIDES]


def _histograms(result: CdepResult) -> Iterator[tuple[str, list[Chart]]]:
    names = sorted(result.studies)
    for side in SIDES:
        for start in range(0, len(names), _HISTOGRAMS_AT_ONCE):
            shown = names[start : start + _HISTOGRAMS_AT_ONCE]
            part = f", studies {start + 1} to {start + len(shown)}" * (len(shown) < len(names))
            charts = [likelihoods.p_value_chart(result, name, side) for name in shown]
            yield f"{side.title()} genes{part}", charts
