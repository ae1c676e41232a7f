import itertools
from xml.etree import ElementTree

import cdep
import numpy as np
import odd_runs
import pandas as pd
import pytest
from cdep import plots
from cdep.evaluation.operating import evaluate
from cdep.meta.methods import cdep_figures
from cdep.pipeline import record
from cdep.plots import calls
from cdep.plots.genes import forest_chart
from cdep.plots.heat_maps import similar_together
from cdep.plots.studies import correlations
from scipy import stats

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture(scope="module")
def studies():
    return odd_runs.studies()


@pytest.fixture(scope="module")
def results(studies, tmp_path_factory):
    gene_sets = odd_runs.write_gmt(tmp_path_factory.mktemp("sets") / "sets.gmt")
    methods = ["cdep", "replicability", "rhodes"]
    return cdep.run(studies, None, methods=methods, permutations=100, gene_sets=gene_sets)


def written(figure, tmp_path):
    plots.save(figure, tmp_path / "figure.svg")
    texts = ElementTree.parse(tmp_path / "figure.svg").iter("{http://www.w3.org/2000/svg}text")
    return {text.text for text in texts}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("p_values", odd_runs.STUDIES),
        ("q_curves", ["Consistently up"]),
        ("likelihood_by_kind", ["In some studies"]),
        ("likelihood_null", ["By chance", "100"]),
        ("overlap", ["Calls shared by just these methods (FDR 0.05)"]),
        ("q_by_rank", odd_runs.STUDIES),
        ("heat_map", [r"$\frac$", r"_$\nonsense{$ & co"]),
        ("volcano", ["Not called"]),
        ("pca", odd_runs.STUDIES),
        ("distributions", odd_runs.STUDIES),
        ("agreement", ["<script>", r"_$\nonsense{$ & co"]),
        ("roc", [r"_$\nonsense{$ & co (1.00)"]),
        ("enrichment", ["<b>set</b>"]),
    ],
)
def test_each_plot_saves_with_names_as_written(results, tmp_path, name, expected):
    assert set(expected) <= written(getattr(plots, name)(results), tmp_path)


@pytest.mark.parametrize("plot", [plots.forest, plots.expression])
def test_a_genes_plots_are_alike_from_results_and_studies(plot, results, studies, tmp_path):
    figures = [plot(source, r"$\frac$") for source in (results, studies)]
    assert {r"$\frac$", "<script>"} < written(figures[0], tmp_path)
    points = [np.vstack([c.get_offsets() for c in f.axes[0].collections]) for f in figures]
    # A run keeps expression to a twentieth of a standard deviation.
    np.testing.assert_allclose(*points, atol=0.1)


def test_figures_repeat_and_show_without_pyplot(results, tmp_path):
    for name in ("a.svg", "b.svg", "a.pdf", "b.pdf"):
        plots.save(plots.volcano(results), tmp_path / name)
    for kind in ("svg", "pdf"):
        assert (tmp_path / f"a.{kind}").read_bytes() == (tmp_path / f"b.{kind}").read_bytes()
    figure = plots.volcano(results)
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert figure.canvas.manager is None


def test_a_forest_plots_weights_give_its_diamond():
    studies = cdep.simulate(genes=300, sizes=[(4, 4), (20, 9), (6, 7), (12, 12)], p=0.3).studies
    result = cdep.meta.random_effects(studies)
    table, chart = result.table, forest_chart(result, result.table.index)
    (effect,), (low, high, i2), (weight,) = (column.numbers for column in chart.columns[-3:])
    np.testing.assert_allclose(weight[:, :-1].sum(axis=1), 100, atol=0.21)
    pooled = (effect * weight)[:, :-1].sum(axis=1) / 100
    np.testing.assert_allclose(pooled, table["log2_fold_change"], atol=0.005)
    np.testing.assert_array_equal(low[:, -1], table["log2_fold_change_low"])
    np.testing.assert_allclose(i2[:, 0], table["i2"], atol=0.5)
    own = result.effects(table.index[0])
    ends = stats.t.interval(0.95, own["df"], own["log2_fold_change"], own["standard_error"])
    np.testing.assert_allclose([low[0, :-1], high[0, :-1]], ends, atol=1e-5)


def test_several_genes_share_a_figure_with_their_numbers(results, tmp_path):
    genes = ["SEPT2", "007", "1001", "SYM1100"]
    figure = plots.forest(results.main, genes)
    assert [axes.get_title() for axes in figure.axes] == ["SEPT2", "007", "=HYPERLINK(1)", genes[3]]
    row = results.main.table.loc["1005"]
    numbers = {f"{row['log2_fold_change']:.2f}", f"I² = {row['i2']:.0f}%", "100.0%", "24", "18"}
    assert numbers | {"Pooled", "no data"} < written(figure, tmp_path)


def test_the_volcano_has_no_floor_and_names_the_chosen_genes(results, tmp_path):
    figure = plots.volcano(results, labels=["SEPT2", "1100"])
    assert [text.get_text() for text in figure.axes[0].texts] == ["SEPT2", "SYM1100"]
    up = results.main.significant().query("direction == 'up'")
    heights = figure.axes[0].collections[1].get_offsets()[:, 1]
    assert up["fdr"].nunique() < len(set(heights)) == len(up)
    assert len(plots.volcano(results, labels=2).axes[0].texts) == 4


def test_the_heat_map_does_not_saturate(results):
    (image,) = plots.heat_map(results, genes=10).axes[0].images
    assert (np.abs(image.get_array()) > image.get_clim()[1]).mean() <= 0.01
    chosen = plots.heat_map(results, genes=["007", "SEPT2"]).axes[0]
    assert {label.get_text() for label in chosen.get_yticklabels()} == {"007", "SEPT2"}
    assert chosen.xaxis.get_ticks_position() == "top"


def test_every_cluster_of_scipys_tree_is_together():
    from scipy.cluster import hierarchy

    values = np.random.default_rng(0).normal(size=(30, 8))
    places = np.argsort(similar_together(values))
    _, nodes = hierarchy.to_tree(hierarchy.linkage(values, "average", "cosine"), rd=True)
    assert [np.ptp(places[node.pre_order()]) + 1 for node in nodes] == [n.count for n in nodes]


def test_the_pca_and_the_distributions_are_of_the_studys_values(results, studies):
    study = studies[0]
    values = study.expression[[*sorted(study.control), *sorted(study.case)]].to_numpy().T
    left, sizes, _ = np.linalg.svd(values - values.mean(axis=0), full_matrices=False)
    axes = plots.pca(results, study.name).axes[0]
    points = np.vstack([each.get_offsets() for each in axes.collections[:2]])
    np.testing.assert_allclose(np.abs(points), np.abs(left * sizes)[:, :2], atol=0.002)
    assert axes.get_xlabel() == f"PC1 ({sizes[0] ** 2 / (sizes**2).sum():.0%})"
    medians = plots.distributions(results, study.name).axes[0].collections[5].get_offsets()[:, 1]
    np.testing.assert_allclose(medians, np.median(values, axis=1), atol=0.05)


def test_a_run_keeps_every_called_gene_until_samples_are_many(monkeypatch):
    studies = cdep.simulate(genes=600, sizes=[(5, 5)] * 3, effect=3, q=0.5).studies
    results = cdep.run(studies, None, methods="random_effects")
    called = results.main.significant().index
    assert len(called) > 2 * record.LEADING_GENES
    assert set(called) <= set(results.expression.index)
    monkeypatch.setattr(record, "_MOST_VALUES", 30 * 90)
    kept = cdep.run(studies, None, methods="random_effects").expression.index
    assert set(kept) == set(results.main.table.groupby("direction").head(45).index)


def test_agreement_is_over_the_genes_that_both_measured():
    result = cdep.meta.random_effects(cdep.simulate(genes=300, coverage=0.6).studies)
    effects = result.effects().pivot(index="gene", columns="study", values="log2_fold_change")
    np.testing.assert_allclose(correlations(result.per_study)[1], effects.corr(), atol=0.0051)


def test_the_cdt_file_is_scaled_to_each_studys_controls(results, studies, tmp_path):
    plots.write_cdt(studies, tmp_path / "map.cdt", results.main, genes=40)
    table = pd.read_csv(tmp_path / "map.cdt", sep="\t", index_col="UNIQID")
    assert table.shape == (1 + 80, 2 + 44)
    assert (table.index[0], table.loc["1001", "NAME"]) == ("EWEIGHT", "'=HYPERLINK(1)")
    assert table.loc["1001"].isna().sum() == 11
    study = studies[2]
    values = study.expression.loc[table.index[1:]]
    controls = values[study.control]
    expected = (values[study.case[0]] - controls.mean(axis=1)) / controls.std(axis=1)
    np.testing.assert_allclose(table[f"'=1+1 case {study.case[0]}"][1:], expected, atol=0.001)


def test_q_is_the_mean_of_each_true_kind():
    simulation = cdep.simulate(genes=300, coverage=0.9)
    result = cdep.meta.cdep(simulation.studies, permutations=50)
    down = simulation.truth.query("direction == 'down'").index
    line = plots.q_curves(result, side="down", truth=simulation.truth).axes[0].lines[0]
    np.testing.assert_allclose(line.get_ydata(), result.q_curves(down, side="down").mean())


def test_the_null_plot_cuts_at_the_last_call(results):
    *_, cut = cdep_figures.null_chart(results.main, "up").marks
    table = results.main.table
    assert ((table["score_up"] >= cut.x) == (table["fdr_up"] <= 0.05)).all()


def test_overlap_counts_each_call_once(results):
    counts = calls.overlap_counts(results, 0.05)
    found = [set(result.significant()["direction"].items()) for result in results.values()]
    assert counts[tuple(results)] == len(set.intersection(*found))
    assert counts.total() == len(set.union(*found))


def test_rhodes_subsets_have_their_own_curves(studies):
    result = cdep.meta.rhodes(studies[:3], permutations=100, draws=10_000, subsets=True)
    lines = plots.q_by_rank(result, side="down").axes[0].lines
    assert len(lines) == 3 + 4 + 1 + 1
    assert lines[3].get_ydata()[0] == result.subset(result.studies)["fdr_down"].min()


def test_power_draws_an_evaluation():
    found = evaluate(methods="replicability", p=0.05, q=0.1, genes=200, replicates=2)
    powers = found.table.query("fdr == 0.05").sort_values("effect")["power"]
    np.testing.assert_array_equal(plots.power(found).axes[0].lines[0].get_ydata(), powers)


def test_power_has_a_row_a_scenario_at_one_fdr():
    settings = itertools.product(["cdep", "profile"], [0.1], [0.1, 0.2], [1, 0.5], [0.05, 0.2])
    table = pd.DataFrame(settings, columns=["method", "p", "q", "effect", "fdr"])
    for measure in ("power", "type_1_error", "realised_fdr"):
        table[measure], table[f"{measure}_se"] = table["effect"] * table["fdr"], 0.01
    figure = plots.power(table)
    assert len(figure.axes) == 2 * 3
    assert figure.axes[0].lines[0].get_xydata().tolist() == [[0.5, 0.025], [1, 0.05]]
    assert plots.power(table, against="fdr").axes[0].get_xlabel() == "Nominal FDR"


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda r: plots.q_curves(r["rhodes"]), "method 'cdep'"),
        (lambda r: plots.p_values(r, side="left"), "side must be"),
        (lambda r: plots.forest(r, "absent"), "neither an id nor a symbol"),
        (lambda r: plots.expression(r.main, "1001"), "the studies' own values"),
        (lambda r: plots.expression(r, r.main.table.index[-1]), "leading genes only"),
        (lambda r: plots.heat_map(odd_runs.studies()), "also pass the result"),
        (lambda r: plots.forest(r, []), "from 1 to 60 genes"),
        (lambda r: plots.pca(r, "absent"), "no samples of 'absent'"),
        (lambda r: plots.distributions(r.main), "what cdep.run returns"),
        (lambda r: plots.power(r.main), "not a table from cdep evaluate"),
    ],
)
def test_a_plot_says_what_it_needs(results, call, cause):
    with pytest.raises(cdep.InputError, match=cause):
        call(results)
