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
from cdep.plots import calls
from cdep.plots.measurements import Effects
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
        ("volcano", ["Not significant"]),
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


def test_the_forest_plots_intervals_are_students(studies):
    effects, study = Effects.of(studies), studies[0]
    values = study.expression
    test = stats.ttest_ind(values[study.case], values[study.control], axis=1)
    row = effects.studies.index(study.name)
    high = effects.change[row] + effects.margin[row]
    np.testing.assert_allclose(high, test.confidence_interval().high, atol=1e-5)


def test_agreement_is_over_the_genes_that_both_measured():
    effects = Effects.of(cdep.simulate(genes=300, coverage=0.6).studies)
    expected = pd.DataFrame(effects.change.T).corr()
    np.testing.assert_allclose(effects.correlations(), expected, atol=0.0051)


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
        (lambda r: plots.forest(r.main, "1001"), "the studies' own values"),
        (lambda r: plots.expression(r, r.main.table.index[-1]), "leading genes only"),
        (lambda r: plots.heat_map(odd_runs.studies()), "also pass the result"),
        (lambda r: plots.power(r.main), "not a table from cdep evaluate"),
    ],
)
def test_a_plot_says_what_it_needs(results, call, cause):
    with pytest.raises(cdep.InputError, match=cause):
        call(results)
