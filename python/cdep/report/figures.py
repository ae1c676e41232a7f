"""Which figures a run's report has, and what each one's caption says."""

from collections.abc import Iterator

from cdep.meta.registry import METHODS
from cdep.model.chart import LEAST_SHOWN_FDR, Figure, both_sides
from cdep.model.design import LEFT_OUT
from cdep.model.run import Results
from cdep.per_study.portrait import VARIABLE_GENES
from cdep.plots import calls, heat_maps, performance, studies
from cdep.plots.comparison import Comparison
from cdep.plots.measurements import Expression
from cdep.report import validation

MOST_PORTRAITS = 40
_MOST_PORTRAYED_SAMPLES = 6000


def figures_of(results: Results, words: Comparison) -> list[Figure]:
    figures = [*_of_genes(results, words), *_of_samples(results, words)]
    figures += [*_of_studies(results), *_of_methods(results)]
    return figures + [f for name, result in results.items() for f in METHODS[name].figures(result)]


def _of_genes(results: Results, words: Comparison) -> Iterator[Figure]:
    # A method that calls nothing does not come first, since its plot is all grey.
    ordered = sorted(results.items(), key=lambda each: each[1].significant().empty)
    yield Figure(
        "volcano",
        "answer",
        "Size of change against significance",
        f"A point a gene, coloured where the method calls it at {results.main.cutoffs}. "
        "Click a coloured point to open it.",
        [(calls.title_of(name), [calls.volcano_chart(r)]) for name, r in ordered],
    )
    if results.samples.empty:
        return
    if not (genes := heat_maps.chosen_genes(results, None, heat_maps.GENES)):
        return
    found = Expression.of(results, list(genes))
    called = results.main.significant().index.isin(genes).sum()
    averaged = len(found.columns) > heat_maps.MOST_SAMPLES
    yield Figure(
        "heat-map",
        "genes",
        "The leading genes in every study",
        f"The best-ranked genes up and down, with similar genes together; {called} of these "
        f"{len(genes)} are called. A column is "
        f"{f'the mean of a study: {words.case}' if averaged else 'a sample'}. Grey cells were not "
        "measured. The genes were chosen on these samples, so some contrast would show even by "
        "chance. Click a row to open its gene.",
        [("", [heat_maps.heat_map_chart(found, genes, words)])],
        wide=True,
    )


def _of_samples(results: Results, words: Comparison) -> Iterator[Figure]:
    if results.samples.empty or "explained" not in results.arrays:
        return
    used = results.samples[results.samples["group"] != LEFT_OUT]
    counts = (used["flags"] != "").groupby(used["study"]).agg(["sum", "size"])
    counts["doubted"] = results.studies.set_index("study")["flags"] != ""
    ordered = counts.sort_values(["doubted", "sum"], ascending=False, kind="stable")
    fitting = (ordered["size"].cumsum() <= _MOST_PORTRAYED_SAMPLES).sum()
    shown = ordered.head(min(max(fitting, 1), MOST_PORTRAITS))
    views = [
        (
            found.study + f" ({found.flagged.sum()} flagged)" * bool(found.flagged.any()),
            [studies.pca_chart(found, words), studies.distribution_chart(found, words)],
        )
        for found in studies.portraits(results, shown.index.tolist())
    ]
    rest = f" These are {len(shown)} of {len(counts):,} studies; cdep.plots.pca draws any."
    yield Figure(
        "samples",
        "studies",
        "Each study's samples",
        f"The principal components of the {VARIABLE_GENES:,} most variable genes; and each "
        "sample's median, quartiles, and 5th and 95th percentiles, after preparation. Studies "
        "with flags come first." + rest * (len(shown) < len(counts)),
        views,
        wide=True,
    )


def _of_studies(results: Results) -> Iterator[Figure]:
    yield Figure(
        "agreement",
        "validation",
        "Agreement between studies",
        "The correlation of two studies' effects, over the genes that both measured. "
        "Most genes do not change, so modest values are usual. A study that is blue against the "
        "others may have its groups swapped.",
        [("", [studies.agreement_chart(results.main.per_study)])],
    )
    if found := validation.signatures(results):
        yield Figure(
            "roc",
            "validation",
            "Do the genes tell the samples apart in an unseen study?",
            "Each study's samples are scored with the leading genes of the other studies. The "
            "area under the curve (AUC) is 1 for perfect separation, and 0.5 for chance."
            + " Here the numbers are concordances: the share of pairs put in the right order."
            * (validation.measure(results) != "AUC"),
            [
                (
                    f"{validation.SIGNATURES[name].capitalize()} studies",
                    [performance.roc_chart(own)],
                )
                for name, own in found.items()
            ],
        )


def _of_methods(results: Results) -> Iterator[Figure]:
    if len(results) > 1 and any(len(result.significant()) for result in results.values()):
        yield Figure(
            "overlap",
            "diagnostics",
            "Overlap between methods",
            "Each bar counts the genes that the methods marked below it call in one direction, "
            "and no other method does. The largest groups are shown.",
            [("", [calls.overlap_chart(results)])],
            wide=len(results) > 3,
        )
    yield Figure(
        "ranks",
        "diagnostics",
        "FDR against rank",
        "How many genes each method calls at any FDR within one direction; the dashed line is "
        f"{results.main.cutoffs.fdr:g}. FDRs below {LEAST_SHOWN_FDR:g} are drawn at that value.",
        both_sides(lambda side: calls.method_rank_chart(results, side)),
    )
