from itertools import combinations

import cdep
import numpy as np
import pandas as pd
import pytest
from cdep.enrichment import preranked, write_rnk
from scipy import stats


def walk(values, hit):
    """The running score as Subramanian et al. define it. `values` descend."""
    rises = np.abs(values) * hit
    falls = ~hit / (~hit).sum(axis=-1, keepdims=True)
    return (rises / rises.sum(axis=-1, keepdims=True) - falls).cumsum(axis=-1)


def scores(values, hits):
    walks = walk(values, hits)
    high, low = walks.max(axis=-1), walks.min(axis=-1)
    return np.where(high >= -low, high, low)


def ranking(genes, seed=0):
    values = np.sort(np.random.default_rng(seed).standard_t(5, genes))[::-1]
    return pd.Series(values, [f"g{number}" for number in range(genes)])


@pytest.fixture(scope="module")
def ranks():
    return ranking(2000)


@pytest.fixture(scope="module")
def sets(ranks):
    rng = np.random.default_rng(1)
    drawn = {f"set {n}": list(rng.choice(ranks.index, n, replace=False)) for n in range(15, 200, 3)}
    return drawn | {"top": list(ranks.index[:600:10]), "bottom": list(ranks.index[-400::10])}


@pytest.fixture(scope="module")
def found(ranks, sets):
    return preranked(ranks.sample(frac=1, random_state=0), sets)


def test_scores_and_leading_edges_follow_the_definition(ranks, sets, found):
    for row in found.table.itertuples():
        hit = ranks.index.isin(sets[row.gene_set])
        expected = walk(ranks.to_numpy(), hit)
        peak, places = np.abs(expected).argmax(), np.flatnonzero(hit)
        edge = places[places <= peak] if row.es > 0 else places[places > peak][::-1]
        assert row.es == pytest.approx(expected[peak])
        assert row.leading_edge.split(", ") == list(ranks.index[edge])
        running = found.running_score(row.gene_set)
        np.testing.assert_allclose(running["score"], expected, atol=1e-12)
        assert set(running["gene"][running["leading_edge"]]) == set(ranks.index[edge])
    best = found.significant(1e-4)
    assert sorted(best["gene_set"] + " " + best["direction"]) == ["bottom down", "top up"]
    np.testing.assert_allclose(found.table["fdr"], stats.false_discovery_control(found.table["p"]))
    assert "assumes that genes are independent" in repr(found)


def test_p_and_nes_are_those_of_all_possible_sets():
    ranks = ranking(30)
    every = np.array(list(combinations(range(30), 5)))
    hits = np.zeros((len(every), 30), bool)
    np.put_along_axis(hits, every, True, axis=1)
    null = scores(ranks.to_numpy(), hits)
    chosen = np.argsort(null)[[0, 30, 1000, 20_000, -20_000, -1000, -30, -1]]
    table = preranked(ranks, {at: ranks.index[every[at]] for at in chosen}, 5).table
    assert table["p"].min() < 5e-5
    for row in table.itertuples():
        same_sign = np.abs(null[null * row.es > 0])
        exact = np.mean(same_sign >= abs(row.es) - 1e-9)
        assert abs(np.log(row.p / exact)) < 0.25 * np.sqrt(-np.log(exact))
        assert row.nes == pytest.approx(row.es / same_sign.mean(), rel=0.02)


def test_tiny_p_values_are_those_of_kolmogorov_and_smirnov():
    # With equal weights the score is their statistic, whose exact tail is known.
    ranks = pd.Series(np.repeat([1.0, -1.0], 500) * (1 + 1e-9 * np.arange(1000)), range(1000))
    order = ranks.sort_values(ascending=False).index
    sets = {span: order[np.linspace(0, span, 40).astype(int)] for span in (700, 500, 300, 150)}
    table = preranked(ranks, sets).table
    assert table["p"].min() < 1e-30
    for row in table.itertuples():
        hit = order.isin(sets[int(row.gene_set)])
        exact = stats.ks_2samp(np.flatnonzero(hit), np.flatnonzero(~hit), method="exact").pvalue
        assert abs(np.log(row.p / exact)) < 0.4 * np.sqrt(-np.log(exact))


def test_p_is_uniform_on_random_sets_of_any_size(ranks):
    rng = np.random.default_rng(2)
    sets = {n: rng.choice(ranks.index, 15 + n % 300, replace=False) for n in range(1500)}
    assert stats.kstest(preranked(ranks, sets).table["p"], "uniform").pvalue > 0.01


def test_neither_threads_nor_order_change_the_result(ranks, sets):
    tied = ranks.round(1)
    first = preranked(tied, sets, threads=1).table
    other = preranked(tied[::-1].to_dict(), dict(reversed(sets.items())), threads=3).table
    pd.testing.assert_frame_equal(first, other, check_exact=True)
    assert not first["p"].equals(preranked(tied, sets, seed=1).table["p"])


def test_tied_genes_are_not_ranked_by_their_names(ranks):
    flat = ranks.where(ranks.abs() > 2, 0.0)
    family = sorted(flat.index[flat == 0])[:100]
    assert preranked(flat, {"family": family}).table["p"][0] > 0.01


def test_a_result_is_ranked_as_its_rnk_file_is(result, tmp_path):
    up = result.significant().query("direction == 'up'").index
    write_rnk(result, tmp_path / "a.rnk", symbols=False)
    direct, saved = (
        preranked(given, {"up": up}, 5).table for given in (result, tmp_path / "a.rnk")
    )
    assert direct["p"][0] < 1e-6
    assert direct["es"][0] == pytest.approx(saved["es"][0])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"a": 1, "b": np.inf, "c": 0}, "gives 'b' the value"),
        ({"a": 1, "b": "high", "c": 0}, "gives 'b' the value 'high'"),
        (pd.Series([1, 2, 3], ["a", "a", "b"]), "repeats 'a'"),
        ({"a": 1, "b": 1, "c": 1}, "same value"),
        ({"a": 1, "b": None}, "needs two genes"),
        (pd.DataFrame({"t": [1, 2]}), "give one column"),
        ({"x": 1, "y": 2}, "hold 0 of"),
        ({"a": 1, "b": 2, "c": 3}, "No gene set has from 15"),
    ],
)
def test_what_is_no_ranking_is_refused(given, message):
    with pytest.raises(cdep.InputError, match=message):
        preranked(given, {"set": ["a", "b"]})


def test_fgseas_example(data):
    folder = data / "gene_sets"
    theirs = pd.read_csv(folder / "fgsea_res.tsv.gz", sep="\t", dtype={"pathway": str})
    found = preranked(folder / "fgsea_naive.vs.th1.rnk.gz", folder / "fgsea_mouse.reactome.gmt.gz")
    ours = found.table.set_index(found.table["gene_set"].str.partition("_")[0])
    assert set(ours.index) == set(theirs["pathway"])
    ours = ours.loc[theirs["pathway"]].reset_index(drop=True)
    np.testing.assert_array_equal(ours["size"], theirs["size"])
    np.testing.assert_allclose(ours["es"], theirs["ES"], atol=1e-4, rtol=0)
    np.testing.assert_allclose(ours["nes"], theirs["NES"], rtol=0.04)
    # Their p is a share of plain draws, so it stops near 1e-5. We draw a tenth as many.
    counted, p = theirs["nMoreExtreme"] >= 10, theirs["pval"]
    draws = (theirs["nMoreExtreme"] + 1) / p
    errors = (np.log(ours["p"] / p) / np.sqrt(11 * (1 - p + 1e-3) / (p * draws)))[counted]
    assert errors.std() < 1.25
    assert errors.abs().max() < 4.5
    assert (ours["p"][~counted] < 1e-3).all()
    assert ours["p"].min() < 1e-24
