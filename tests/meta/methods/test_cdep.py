import cdep
import numpy as np
import oracles
import pandas as pd
import pytest
from made_studies import NOISE_SIZES, cut_from_noise, sides, true_and_false_calls
from numpy.testing import assert_allclose


def by_the_equations(studies, genes, side, null):
    """Each study's F (its median where it lacks the gene), rates, and terms of the score."""
    f, rates, terms = [], [], []
    for study in studies:
        table = cdep.rank_product(study, null=null).table
        own = table[f"pfp_{side}"]
        unchanged = len(own) * (1 - cdep.fit_mixture(table[f"p_{side}"]).weights[0])
        f.append(own.reindex(genes, fill_value=own.median()).to_numpy())
        rates.append(oracles.false_positive_rates(own.to_numpy(), unchanged))
        terms.append(
            [oracles.expected(oracles.minus_log_likelihood([x], rates[-1:])) for x in f[-1]]
        )
    return np.array(f), np.array(rates), np.array(terms)


@pytest.mark.parametrize(("side", "null"), [("up", "labels"), ("down", "genes")])
def test_scores_follow_equations_2_and_3(patchy, side, null):
    result = cdep.meta.cdep(patchy, null=null)
    table = result.table
    f, rates, terms = by_the_equations(patchy, table.index, side, null)
    # Terms are kept in single precision.
    assert_allclose(table[f"score_{side}"], terms.sum(axis=0), rtol=1e-5)
    for place in (0, int(np.argmin(table["studies_measured"]))):
        gene = table.index[place]
        curve = result.q_curves(gene, side=side).loc[gene]
        assert_allclose(curve, oracles.minus_log_likelihood(f[:, place], rates), atol=1e-9)
        explained = result.explain(gene)
        assert_allclose(explained[f"f_{side}"], f[:, place], rtol=1e-6)
        shares = terms[:, place] / terms[:, place].sum()
        assert_allclose(explained[f"share_{side}"], shares, rtol=1e-5)
        assert explained["log2_fold_change"].count() == table["studies_measured"].iloc[place]


@pytest.mark.parametrize("as_published", [False, True])
def test_fdr_follows_equation_4(as_published):
    sizes = [(5, 5), (6, 4), (4, 4)]
    studies = cdep.simulate(genes=30, sizes=sizes, q=0.25, effect=2, coverage=0.7, seed=3).studies
    result = cdep.meta.cdep(studies, null="labels", permutations=50_000, as_published=as_published)
    table = result.table
    terms = by_the_equations(studies, table.index, "up", "labels")[2]
    lacking = np.array([~table.index.isin(study.genes) for study in studies]) & (not as_published)
    scores, p = oracles.exact_shuffle_p(np.where(lacking, np.nan, terms), (terms * lacking).sum(0))
    scores = scores.round(9)
    expected = oracles.envelope(oracles.pfp(p, -scores), -scores)
    assert expected.min() < 0.2
    # The expected count among 30 genes has a standard error of at most 0.012 here.
    assert_allclose(table["fdr_up"], expected, rtol=0.03, atol=0.003)


def test_as_published_takes_the_papers_null_and_says_so(patchy):
    result = cdep.meta.cdep(patchy, as_published=True, permutations=50)
    assert (result.options["null"], result.options["mixture"]) == ("genes", "map")
    assert "as published" in result.describe()[0]


def test_no_gene_beats_the_lowest_fdr_and_a_high_one_is_explained():
    crowded = cdep.simulate(genes=600, sizes=[(15, 15)] * 2, p=0.6, q=0.02, effect=2).studies
    result = cdep.meta.cdep(crowded)
    assert 0.05 < result.lowest_fdr <= result.table["fdr"].min()
    assert "starved for genes that go up" in result.notes[0]


def test_opposite_changes_do_not_add_up():
    studies = cdep.simulate(genes=1000, sizes=[(10, 10)] * 2, p=0, q=0.05, effect=2).studies
    assert len(cdep.meta.cdep(studies).significant()) > 30
    flipped = [studies[0], studies[1].altered(is_case=~studies[1].is_case)]
    assert cdep.meta.cdep(flipped).significant().empty


def test_the_known_prostate_genes_are_found(tumour_normal):
    called = cdep.meta.cdep(tumour_normal).significant(0.1)["direction"]
    assert called[["AMACR", "HPN", "KRT5"]].tolist() == ["up", "up", "down"]


@pytest.mark.parametrize("collection", ["prostate_metastasis", "multicancer_metastasis"])
def test_the_other_array_collections_run(data, collection):
    result = cdep.meta.cdep(cdep.read_studies(data / "studies" / collection / "studies.csv"))
    assert np.isfinite(sides(result.table, "score")).all()
    assert 0 < result.lowest_fdr <= result.table["fdr"].min()


@pytest.mark.parametrize("sizes", [NOISE_SIZES, [(3, 3)] * 6], ids=["mixed", "3v3"])
def test_random_labels_on_real_noise_give_at_most_a_gene_a_run(noise, sizes):
    runs = [cut_from_noise(noise, np.random.default_rng(seed), sizes)[0] for seed in range(6)]
    assert np.mean([len(cdep.meta.cdep(studies).significant()) for studies in runs]) <= 1


def test_the_published_null_calls_many_genes_on_real_noise(noise):
    studies, _ = cut_from_noise(noise, np.random.default_rng(0))
    assert len(cdep.meta.cdep(studies, as_published=True, permutations=20).significant()) > 100


def planted(noise, sizes, count):
    runs = (cut_from_noise(noise, np.random.default_rng(s), sizes, 600, 0.05) for s in range(count))
    calls = [true_and_false_calls(cdep.meta.cdep(studies), truth) for studies, truth in runs]
    return pd.DataFrame(calls, columns=["true", "false"]).mean()


def test_genes_planted_in_real_noise_are_found(noise):
    calls = planted(noise, NOISE_SIZES, 4)
    assert calls["true"] >= 0.7 * 600
    assert calls["false"] <= 0.05 * calls.sum()


def test_errors_stay_low_in_six_tiny_studies(noise):
    # One run's false share varies by 0.03, so telling it from 0.05 takes many.
    calls = planted(noise, [(3, 3)] * 6, 20)
    assert calls["true"] > 0
    assert calls["false"] <= 0.05 * calls.sum()
