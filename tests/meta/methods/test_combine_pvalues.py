import cdep
import numpy as np
import pandas as pd
import pytest
from cdep.meta.methods.combine_pvalues import COMBINERS
from made_studies import sides
from numpy.testing import assert_allclose
from scipy import stats

REFERENCES = {
    "fisher": lambda p: stats.combine_pvalues(p, "fisher").pvalue,
    "minimum": lambda p: stats.combine_pvalues(p, "tippett").pvalue,
    "maximum": lambda p: max(p) ** len(p),
    "ordered": lambda p: stats.binom.sf(2, len(p), sorted(p)[2]) if len(p) > 2 else np.nan,
    "cauchy": lambda p: stats.cauchy.sf(np.mean(stats.cauchy.isf(p))),
}


@pytest.fixture(scope="module")
def mild():
    """No p-value is so near 1 that SciPy's versions would lose its digits."""
    sizes = [(5, 6), (8, 4), (3, 3), (7, 7)]
    return cdep.simulate(genes=150, sizes=sizes, effect=0.4, coverage=0.75).studies


def per_study_p(studies, side, test=cdep.moderated_t):
    return pd.DataFrame({study.name: test(study).table[f"p_{side}"] for study in studies})


def tables_of(*p_up):
    """A table a study, with a gene that has these p-values and a dull one."""
    return [
        pd.DataFrame(
            {"logFC": [1.0, number / 100], "p_up": [up, 0.4], "p_down": [down, 0.6]},
            ["hit", "dull"],
        )
        for number, (up, down) in enumerate(p_up)
    ]


@pytest.mark.parametrize("side", ["up", "down"])
@pytest.mark.parametrize("method", REFERENCES)
def test_matches_scipy(mild, method, side):
    p = per_study_p(mild, side)
    expected = np.array([REFERENCES[method](row[~np.isnan(row)]) for row in p.to_numpy()])
    table = cdep.meta.combine_pvalues(mild, method=method).table.loc[p.index]
    assert_allclose(table[f"p_{side}"], expected, rtol=1e-8)  # rounding, in another order
    tested = ~np.isnan(expected)
    if method in ("maximum", "ordered"):
        agreeing = (p < 0.5).sum(axis=1) >= (3 if method == "ordered" else p.count(axis=1))
        expected = np.where(agreeing, expected, 1)
    assert_allclose(table[f"fdr_{side}"][tested], stats.false_discovery_control(expected[tested]))
    assert (table[f"fdr_{side}"][~tested] == 1).all()


@pytest.mark.parametrize("given", [None, {"study1": 1, "study2": 5, "study3": 0.5, "study4": 2}])
def test_stouffer_matches_scipy(mild, given):
    p = per_study_p(mild, "up")
    weights = pd.Series(given or {study.name: len(study.samples) ** 0.5 for study in mild})
    rows = (row.dropna() for _, row in p.iterrows())
    expected = [stats.combine_pvalues(r, "stouffer", weights[r.index]).pvalue for r in rows]
    table = cdep.meta.combine_pvalues(mild, weights=given).table.loc[p.index]
    assert_allclose(table["p_up"], expected, rtol=1e-8)  # rounding, in another order


@pytest.mark.parametrize("test", ["permutation_t", "rank_product"])
def test_the_per_study_test_can_be_chosen(mild, test):
    p = per_study_p(mild, "down", getattr(cdep, test))
    table = cdep.meta.combine_pvalues(mild, method="maximum", test=test).table.loc[p.index]
    assert_allclose(table["p_down"], p.max(axis=1) ** p.count(axis=1))


@pytest.mark.parametrize("method", COMBINERS)
@pytest.mark.parametrize("p", [1e-200, 0.0])
def test_the_logarithm_survives_underflow(method, p):
    table = cdep.meta.combine_pvalues(tables_of(*[(p, 1)] * 5), method=method).table
    assert -2000 < table.loc["hit", "log10_p_up"] < -199
    assert table.loc["hit", "p_down"] == pytest.approx(1)


@pytest.mark.parametrize("method", COMBINERS)
def test_a_gene_that_is_quiet_in_many_studies_is_not_called(method):
    table = cdep.meta.combine_pvalues(tables_of(*[(0.5, 0.5)] * 30), method=method).table
    assert table.loc["hit", "fdr"] > 0.4


def test_fishers_far_tail_is_exact():
    table = cdep.meta.combine_pvalues(tables_of((1e-250, 1), (1e-200, 1)), method="fisher").table
    # For two p-values with product k, the tail is k (1 - ln k).
    assert table.loc["hit", "log10_p_up"] == pytest.approx(-450 + np.log10(1 + 450 * np.log(10)))


def test_equal_and_opposite_changes_cancel_in_stouffers_sum():
    table = cdep.meta.combine_pvalues(tables_of((1e-40, 1), (1, 1e-40))).table
    assert_allclose(sides(table.loc[["hit"]], "p"), 0.5)


@pytest.mark.parametrize("method", ["stouffer", "cauchy"])
def test_a_p_of_one_both_ways_is_neither_evidence_nor_a_veto(method):
    constant = cdep.meta.combine_pvalues(tables_of((1, 1), (1, 1)), method=method).table
    assert_allclose(sides(constant.loc[["hit"]], "p"), 0.5)
    strong = tables_of((1, 1), (1e-6, 1 - 1e-6), (1e-6, 1 - 1e-6))
    assert cdep.meta.combine_pvalues(strong, method=method).table.loc["hit", "p_up"] < 1e-5


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "edgington"}, "'fisher'"),
        ({"test": "wilcoxon"}, "'moderated_t'"),
        ({"method": "fisher", "weights": {}}, "only to method='stouffer'"),
        ({"r": 2}, "only to method='ordered'"),
        ({"method": "ordered", "r": 5}, "from 1 to 4"),
        ({"weights": [1, 2, 3, 4]}, "each study's name"),
        ({"weights": {"study1": 1, "study2": 0, "study3": "big"}}, "positive number"),
    ],
)
def test_bad_options_are_named(mild, options, cause):
    with pytest.raises(cdep.InputError, match=cause):
        cdep.meta.combine_pvalues(mild, **options)
