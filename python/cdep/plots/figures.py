"""The public plots: each checks its input, builds its charts, and has matplotlib draw them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, Protocol

import pandas as pd

from cdep._arrays import SIDES
from cdep.enrichment.gene_lists import leading
from cdep.enrichment.ranked import RankedEnrichment
from cdep.errors import InputError, require_choice, require_whole
from cdep.evaluation.signatures import Validation
from cdep.meta.methods import cdep_figures, rhodes_result
from cdep.model.calls import USUAL_FDR
from cdep.model.chart import Chart, shortened
from cdep.model.design import LEFT_OUT
from cdep.model.results import MetaResult
from cdep.model.results import labels as names_in
from cdep.model.run import Results
from cdep.plots import calls, heat_maps, pathways, performance
from cdep.plots import genes as gene_charts
from cdep.plots import studies as study_charts
from cdep.plots.comparison import Comparison
from cdep.plots.measurements import (
    Expression,
    Source,
    checked,
    comparison_of,
    find_gene,
    pooled_result,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

AnyResult = MetaResult | Results
_MOST_PANELS = 60


class HasTable(Protocol):
    @property
    def table(self) -> pd.DataFrame: ...


def save(figure: "Figure", path: str | PathLike[str]) -> None:
    """Write SVG, PDF or PNG, by the path's ending. Text stays editable, and there is no date."""
    from cdep.plots import drawing

    drawing.save(figure, path)


def p_values(
    result: AnyResult, *, side: str = "up", studies: Iterable[str] | None = None
) -> "Figure":
    """Each study's histogram of p-values, with the Beta mixture that CDEP fitted to it."""
    found = _of_method(result, "cdep", side)
    names = _panels(sorted(found.studies) if studies is None else studies, "studies")
    charts = [cdep_figures.p_value_chart(found, name, side) for name in names]
    return _draw(charts, columns=3, width=8)


def q_curves(result: AnyResult, *, side: str = "up", truth: pd.DataFrame | None = None) -> "Figure":
    """CDEP's Q against the FDR threshold, for three kinds of gene (Tsoi's figure 3).

    The kinds come from a simulation's `truth`, or else from what CDEP and the studies called.
    """
    found = _of_method(result, "cdep", side)
    kinds = cdep_figures.gene_kinds(found, found.table.sort_index(), side, truth)
    return _draw([cdep_figures.q_chart(found, kinds, side)])


def likelihood_by_kind(
    result: AnyResult, *, side: str = "up", truth: pd.DataFrame | None = None
) -> "Figure":
    """Box plots of CDEP's expected likelihood, for the kinds of `q_curves` (Tsoi's figure 4)."""
    found = _of_method(result, "cdep", side)
    table = found.table.sort_index()
    kinds = cdep_figures.gene_kinds(found, table, side, truth)
    return _draw([cdep_figures.kinds_chart(table, kinds, side)])


def likelihood_null(result: AnyResult, *, side: str = "up") -> "Figure":
    """CDEP's expected likelihood against its shuffled null."""
    return _draw([cdep_figures.null_chart(_of_method(result, "cdep", side), side)])


def overlap(
    results: Mapping[str, MetaResult] | Iterable[MetaResult], *, fdr: float | None = None
) -> "Figure":
    """How many genes each combination of methods calls in the same direction."""
    if not isinstance(results, Mapping):
        listed = list(results)
        results = {leading(result).method: result for result in listed}
        if len(results) < len(listed):
            raise InputError("Some results are of one method. Pass a dict that names each.")
    return _draw([calls.overlap_chart(results, fdr)], width=8)


def power(
    evaluation: HasTable | pd.DataFrame, *, against: str | None = None, fdr: float = USUAL_FDR
) -> "Figure":
    """Power, type I error and realised FDR from `cdep evaluate`; a row a scenario.

    `against` is "effect", "q", "p" or "fdr"; by default, the first of these that varies.
    Unless it is "fdr", the plots are at the evaluated FDR nearest to `fdr`.
    """
    table = evaluation if isinstance(evaluation, pd.DataFrame) else evaluation.table
    return _draw(performance.power_charts(table, against, fdr), columns=3, width=9)


def q_by_rank(result: AnyResult, *, side: str = "up") -> "Figure":
    """Rhodes's q-value against rank: for each study, and for each subset that was analysed."""
    found = _of_method(result, "rhodes", side)
    return _draw([rhodes_result.study_rank_chart(found, side)], width=7.5)


def heat_map(
    source: Source,
    result: MetaResult | None = None,
    *,
    genes: int | Iterable[str] = heat_maps.GENES,
) -> "Figure":
    """Genes across all studies' samples, as z-scores within each study; similar genes together.

    `genes` lists them, or says how many of the leading ones to take in each direction.
    """
    listed = checked(source)
    chosen = heat_maps.chosen_genes(listed, result, genes)
    found = Expression.of(listed, list(chosen))
    return _draw([heat_maps.heat_map_chart(found, chosen, comparison_of(listed))], width=8)


def forest(
    source: Source | MetaResult, gene: str | Iterable[str], *, columns: int | None = None
) -> "Figure":
    """A gene's effect, 95% interval and weight in each study, with the pooled effect and I2.

    `gene` is an id or a symbol, or a list of them. They are laid out in `columns`: by default
    one, or two for more than three genes.
    """
    result = pooled_result(source)
    ids = [result.gene_id(each) for each in _panels(gene, "genes")]
    pairs = zip(ids, names_in(result.table.loc[ids]), strict=True)
    charts = [gene_charts.forest_chart(result, [id_], name) for id_, name in pairs]
    columns = 1 + (len(ids) > 3) if columns is None else columns
    require_whole("columns", columns, 1, _MOST_PANELS)
    return _draw(charts, columns=columns, width=6.7 * min(columns, len(ids)))


def expression(source: Source, gene: str | Iterable[str]) -> "Figure":
    """A gene's value in every sample, by study and group; or those of a list of genes."""
    listed, charts = checked(source), []
    for id_, name in (find_gene(listed, each) for each in _panels(gene, "genes")):
        found, words = Expression.of(listed, [id_]), comparison_of(listed)
        charts.append(gene_charts.expression_chart(found, words, shortened(name)))
    return _draw(charts, columns=2, width=6.5 if len(charts) == 1 else 9)


def volcano(
    result: AnyResult,
    *,
    fdr: float | None = None,
    labels: int | Iterable[str] = calls.NAMED_GENES,
) -> "Figure":
    """Each gene's pooled effect against its p-value, coloured where the method calls it.

    `labels` lists the genes to name, or says how many to name in each direction.
    """
    return _draw([calls.volcano_chart(leading(result), fdr, labels)])


def agreement(source: Source | MetaResult) -> "Figure":
    """The correlation between each two studies' effects."""
    return _draw([study_charts.agreement_chart(pooled_result(source).per_study)])


def pca(results: Results, studies: str | Iterable[str] | None = None) -> "Figure":
    """Each study's samples on its first two principal components. Flagged ones are ringed."""
    return _of_samples(study_charts.pca_chart, results, studies)


def distributions(results: Results, studies: str | Iterable[str] | None = None) -> "Figure":
    """A box for each sample's expression, after preparation. Flagged samples are ringed."""
    return _of_samples(study_charts.distribution_chart, results, studies)


def roc(validation: Validation | Results) -> "Figure":
    """A signature's ROC curve in each study that did not choose its genes."""
    if isinstance(validation, Results):
        validation = Validation(
            _table(validation, "signature_scores"), _table(validation, "signature_auc")
        )
    return _draw([performance.roc_chart(validation)], width=5)


def enrichment(found: HasTable | Results, *, sets: int = 10, ranked: bool = False) -> "Figure":
    """The leading gene sets, up and down. Of a run's two tests, `ranked` takes the one by rank."""
    require_whole("sets", sets, 1, 1000)
    name = "enrichment_ranked" if ranked else "enrichment"
    table = _table(found, name) if isinstance(found, Results) else found.table
    fdr = found.main.cutoffs.fdr if isinstance(found, Results) else USUAL_FDR
    return _draw([performance.enrichment_chart(table, sets, fdr)], width=8)


def running_score(found: RankedEnrichment, gene_set: str) -> "Figure":
    """A set's enrichment plot, from `cdep.enrichment.preranked` or `by_rank`."""
    if not isinstance(found, RankedEnrichment):
        raise InputError("This plot needs what cdep.enrichment.preranked or by_rank returns.")
    return _draw([pathways.running_score_chart(found, gene_set)])


def _of_samples(
    chart: Callable[[study_charts.Portrait, Comparison], Chart],
    results: Results,
    studies: str | Iterable[str] | None,
) -> "Figure":
    if not isinstance(results, Results) or results.samples.empty:
        raise InputError("This plot needs what cdep.run returns, for studies that have samples.")
    used = results.samples.loc[results.samples["group"] != LEFT_OUT, "study"].unique()
    found = study_charts.portraits(
        results, _panels(used if studies is None else studies, "studies")
    )
    words = Comparison.of(results)
    return _draw([chart(each, words) for each in found], columns=3, width=min(5 * len(found), 11))


def _panels(given: str | Iterable[str], what: str) -> list[str]:
    names = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    if not 0 < len(names) <= _MOST_PANELS:
        raise InputError(f"Name from 1 to {_MOST_PANELS} {what}; there are {len(names)}.")
    return names


def _table(results: Results, name: str) -> pd.DataFrame:
    if name not in results.tables:
        raise InputError(f"This run has no {name} table.")
    return results.tables[name]


def _of_method(result: AnyResult, method: str, side: str) -> Any:
    require_choice("side", side, SIDES)
    found = (result if isinstance(result, Results) else {leading(result).method: result}).get(
        method
    )
    if found is None:
        raise InputError(f"This plot needs a result of the method {method!r}.")
    return found


def _draw(charts: Sequence[Chart], *, columns: int = 1, width: float = 6.5) -> "Figure":
    # Imported here, so that the report can use the charts without waiting for matplotlib.
    from cdep.plots.drawing import draw

    return draw(charts, columns=columns, width=width)
