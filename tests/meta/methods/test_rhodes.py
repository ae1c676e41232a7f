import cdep
import numpy as np
import oracles
import pandas as pd
import pytest
from made_studies import sides, study_of
from numpy.testing import assert_allclose
from scipy import stats

DRAWS = 200_000
# Four times the largest standard error of a share of the draws.
MONTE_CARLO = 4 * 0.5 / np.sqrt(DRAWS)


def small(coverage):
    sizes = [(5, 5), (4, 6), (3, 3)]
    return cdep.simulate(genes=25, sizes=sizes, q=0.2, effect=2, coverage=coverage).studies


def terms_of(studies, genes, side="up"):
    tables = (cdep.permutation_t(study).table for study in studies)
    return np.array([-2 * np.log(table[f"p_{side}"].reindex(genes)) for table in tables])


@pytest.mark.parametrize("side", ["up", "down"])
def test_s_and_its_null_are_the_papers(side):
    studies = small(coverage=1)
    table = cdep.meta.rhodes(studies, draws=DRAWS).table
    s, p = oracles.exact_shuffle_p(terms_of(studies, table.index, side))
    assert_allclose(table[f"s_{side}"], s)
    assert_allclose(table[f"p_{side}"], p, atol=MONTE_CARLO)
    assert_allclose(table[f"fdr_{side}"], stats.false_discovery_control(table[f"p_{side}"]))


def test_a_gene_is_tested_on_the_two_or_more_studies_that_have_it(patchy):
    table = cdep.meta.rhodes(patchy, draws=DRAWS).table
    tested = table["studies_measured"] >= 2
    assert_allclose(table["s_up"][tested], np.nansum(terms_of(patchy, table.index), axis=0)[tested])
    assert table["p_up"].notna().equals(tested)
    assert (table["fdr"][~tested] == 1).all()


def test_being_on_more_platforms_is_no_evidence():
    studies = cdep.simulate(genes=9000, sizes=[(7, 7)] * 5, p=0, q=0, coverage=0.6).studies
    table = cdep.meta.rhodes(studies, permutations=1000, draws=DRAWS).table.dropna(subset="p_up")
    for _, genes in table.groupby("studies_measured"):
        assert (genes["p_up"] < 0.05).mean() == pytest.approx(
            0.05, abs=4 * np.sqrt(0.05 * 0.95 / len(genes))
        )


def test_each_subset_has_its_own_table_of_the_genes_in_all_its_studies():
    studies = {study.name: study for study in small(coverage=0.8)}
    result = cdep.meta.rhodes(studies.values(), subsets=True, draws=DRAWS)
    assert sorted(map(len, result.subsets)) == [2, 2, 2, 3]
    for names in result.subsets:
        terms = terms_of([studies[name] for name in names], result.genes)
        in_all = ~np.isnan(terms).any(axis=0)
        s, p = oracles.exact_shuffle_p(terms, scales=np.where(in_all, 1, np.nan))
        table = result.subset(reversed(names)).sort_index()
        assert table.index.equals(result.genes[in_all])
        assert_allclose(table["s_up"], s[in_all], atol=1e-5)  # single precision
        assert_allclose(table["p_up"], p[in_all], atol=MONTE_CARLO)
    alone, own = result.subset("study1").sort_index(), cdep.permutation_t(studies["study1"]).table
    assert_allclose(sides(alone, "fdr"), sides(own, "fdr"), rtol=1e-6)  # single precision


def test_as_published_takes_the_least_q_of_any_subset_and_warns_of_it(patchy):
    result = cdep.meta.rhodes(patchy, as_published=True)
    least = pd.concat([result.subset(names)["fdr_up"] for names in result.subsets], axis=1).min(
        axis=1
    )
    assert_allclose(result.table["fdr_up"], least.reindex(result.table.index, fill_value=1))
    assert result.options["draws"] == 100_000
    assert all(result.options[name] for name in ("least_q", "floor_p", "least_of_probes"))
    assert "too small" in result.notes[0]


def test_the_papers_p_is_floored_and_ours_counts_the_real_labelling():
    studies = cdep.simulate(genes=50, sizes=[(20, 20)] * 2, q=0.3, effect=3).studies
    for floor_p, least in ((True, 1 / 100), (False, 1 / 101)):
        result = cdep.meta.rhodes(studies, permutations=100, floor_p=floor_p, draws=100)
        assert result.subset("study1")["p_up"].min() == pytest.approx(least)


def test_a_gene_can_take_the_least_p_of_its_probes():
    rng, genes = np.random.default_rng(0), ["b", "a", "c", "a", "b", "a"]
    matrices = {name: rng.normal(size=(6, 9)) for name in "xy"}
    studies = [study_of(values, [(4, 5)], name, genes) for name, values in matrices.items()]
    by_probe = cdep.permutation_t(study_of(matrices["x"], [(4, 5)])).table["p_down"]
    found = cdep.meta.rhodes(studies, least_of_probes=True, draws=100).subset("x")["p_down"]
    assert_allclose(found.sort_index(), by_probe.groupby(np.array(genes)).min(), rtol=1e-6)


@pytest.mark.parametrize("least_q", [False, True])
def test_q_is_estimated_again_within_a_gene_list(patchy, least_q):
    whole = cdep.meta.rhodes(patchy, draws=DRAWS, subsets=True)
    listed = whole.table.dropna(subset="p_up").index[::5]
    result = cdep.meta.rhodes(
        patchy, genes=[*listed, "unknown"], draws=DRAWS, subsets=True, least_q=least_q
    )
    table = result.table
    assert set(table.index) == set(listed)
    assert_allclose(table["p_up"], whole.table.loc[table.index, "p_up"])
    pair = result.subset(["study1", "study2"])
    assert_allclose(pair["p_up"], whole.subset(["study1", "study2"])["p_up"][pair.index])
    assert_allclose(pair["fdr_up"], stats.false_discovery_control(pair["p_up"]))
    if least_q:
        assert (table["fdr_up"][pair.index] <= pair["fdr_up"]).all()
    else:
        assert_allclose(table["fdr_up"], stats.false_discovery_control(table["p_up"]))


def test_what_cannot_be_done_is_refused(patchy):
    many = cdep.simulate(genes=20, sizes=[(2, 2)] * 13).studies
    for studies, options, cause in (
        (many, {"as_published": True}, "refused past 12"),
        (patchy, {"genes": ["nothing"]}, "'nothing'"),
        (patchy, {"genes": "gene001"}, "single string"),
        (patchy, {"draws": 0}, "draws"),
    ):
        with pytest.raises(cdep.InputError, match=cause):
            cdep.meta.rhodes(studies, **options)
    with pytest.raises(cdep.InputError, match="subsets=True"):
        cdep.meta.rhodes(patchy, draws=100).subset(["study1", "study2"])


def test_the_papers_prostate_genes_are_near_the_top(tumour_normal):
    table = cdep.meta.rhodes(tumour_normal).table
    assert {"HPN", "AMACR"} <= set(table[table["direction"] == "up"].index[:100])
