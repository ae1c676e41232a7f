import subprocess
import sys

import cdep
import numpy as np
import oracles
import pandas as pd
import pytest
from hypothesis import given, settings
from made_studies import awkward_studies, awkward_values, sides, study_of
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

# Logarithms are rounded to fixed point and scores to single precision, so a null score this
# close to a real one may fall on either side of it.
ROUNDING = 2e-4


def parts(study):
    return study.values, study.is_case, study.blocks


def oracle_prior(study):
    is_case, blocks = study.is_case, study.blocks
    squares, df = [], []
    for gene in study.values.T:
        fit = oracles.least_squares(gene, is_case, blocks)
        if np.isnan(fit[0]):
            groups = [gene[(blocks == block) & ~np.isnan(gene)] for block in np.unique(blocks)]
            groups = [group for group in groups if len(group)]
            fit = sum(g.var() * len(g) for g in groups), sum(len(g) - 1 for g in groups)
        squares.append(fit[-2])
        df.append(fit[-1])
    squares, df = np.array(squares), np.array(df)
    varying = (squares > 1e-20) & (df > 0)
    return min(oracles.prior_df(squares[varying] / df[varying], df[varying]), 1e6)


def assert_between_oracles(p, scores, null, margin):
    for side in range(2):
        least = oracles.pooled_p(scores[side] - margin, null[:, side])
        most = oracles.pooled_p(scores[side] + margin, null[:, side])
        assert_array_equal(np.isnan(p[side]), np.isnan(least))
        assert not ((p[side] < least - 1e-12) | (p[side] > most + 1e-12)).any()


@pytest.mark.parametrize("null", ["labels", "genes"])
@given(study=awkward_studies())
def test_the_statistic_is_the_geometric_mean_rank(study, null):
    table = cdep.rank_product(study, null=null, permutations=3).table
    expected = np.exp(oracles.log_rank_products(*parts(study)))
    # Each logarithm is kept to 2^-27.
    assert_allclose(sides(table, "rank_product"), expected, rtol=1e-7)


@settings(max_examples=60)
@given(awkward_studies())
def test_the_label_null_matches_enumeration(study):
    scores, null = oracles.standardised_scores(*parts(study), oracle_prior(study))
    assert_between_oracles(sides(cdep.rank_product(study).table, "p"), scores, null, ROUNDING)


def test_a_binned_null_is_conservative_by_at_most_a_bin():
    values = awkward_values(np.random.default_rng(0), 1100, [(4, 4)], ties=False, gaps=0.05)
    study = study_of(values, [(4, 4)])
    scores, null = oracles.standardised_scores(*parts(study), oracle_prior(study))
    assert null[:, 0].size > 2**16
    p, bin_width = sides(cdep.rank_product(study).table, "p"), 16 / 2**16
    assert_between_oracles(p, scores + bin_width / 2, null, ROUNDING + bin_width / 2)


def test_sampled_labellings_approach_enumeration():
    study = study_of(np.random.default_rng(1).normal(size=(200, 14)), [(6, 8)])
    exact, sampled = (
        sides(cdep.rank_product(study, permutations=n).table, "p") for n in (4000, 999)
    )
    assert not np.array_equal(exact, sampled)
    # 200,000 pooled scores give a standard error near 0.001.
    assert_allclose(sampled, exact, atol=0.006)


@settings(max_examples=12)
@given(awkward_studies(most_genes=20))
def test_the_gene_null_matches_plain_shuffling(study):
    shuffles = 150
    p = sides(cdep.rank_product(study, null="genes", permutations=3000).table, "p")
    scores = oracles.log_rank_products(*parts(study))
    null = oracles.shuffled_gene_null(*parts(study), shuffles, np.random.default_rng(0))
    expected = [oracles.pooled_p(scores[side] + 1e-9, null[:, side]) for side in range(2)]
    # Four times the largest standard error of the oracle's share.
    assert_allclose(p, expected, atol=4 * 0.5 / np.sqrt(shuffles * np.isfinite(scores[0]).sum()))


def large_study(design, *, shift=0.0, gaps=0.0, genes=300):
    rng = np.random.default_rng(3)
    values = rng.standard_t(8, (genes, np.sum(design))) * rng.lognormal(0, 0.4, (genes, 1))
    is_case = np.concatenate([np.arange(k + m) < k for k, m in design])
    values[: genes // 10, is_case] += shift
    values[rng.random(values.shape) < gaps] = np.nan
    return study_of(values, design)


@pytest.mark.parametrize(
    ("design", "gaps"),
    [([(120, 120)], 0), ([(300, 20)], 0), ([(150, 130), (20, 30), (1, 1)], 0), ([(99, 99)], 0.2)],
)
def test_sparse_pairs_come_close_to_all_pairs(design, gaps):
    study = large_study(design, shift=0.6, gaps=gaps)
    sparse, whole = (cdep.rank_product(study, permutations=200, pairs=p) for p in ("auto", "all"))
    assert (sparse.pairs, whole.pairs) == ("sparse", "all")
    errors = sides(sparse.table, "rank_product") / sides(whole.table, "rank_product") - 1
    assert 0 < np.sqrt(np.mean(errors**2)) < 0.02
    assert np.corrcoef(sparse.table["p_up"], whole.table["p_up"])[0, 1] > 0.98


@pytest.mark.parametrize("design", [[(56, 56)], [(1, 1)] * 200, [(30, 30)] * 3, [(3, 200)]])
def test_small_blocks_and_small_groups_keep_all_pairs(design):
    assert cdep.rank_product(large_study(design, genes=20), permutations=5).pairs == "all"


@pytest.mark.parametrize(("null", "permutations"), [("labels", 200), ("genes", 3)])
def test_sparse_pairs_depend_on_neither_threads_nor_seed(null, permutations):
    study = large_study([(70, 80)], genes=50)
    one, three, reseeded = (
        cdep.rank_product(study, null=null, permutations=permutations, **options).table
        for options in ({"threads": 1}, {"threads": 3}, {"seed": 5})
    )
    assert_array_equal(one, three)
    assert_array_equal(sides(one, "rank_product"), sides(reseeded, "rank_product"))


@pytest.mark.parametrize("method", [cdep.meta.cdep, cdep.meta.rank_product])
def test_methods_name_the_sparse_studies_and_bear_genes_that_no_pair_measured(method):
    values = np.random.default_rng(4).normal(size=(60, 246))
    values[:20, :240] = np.nan
    for gene in range(20):
        values[gene, [gene, gene + 20, gene + 200]] = [2, 1, 0]
    large = study_of(values[:, :240], [(120, 120)], "large")
    studies = [large, study_of(values[:, 240:], [(3, 3)], "small")]
    assert cdep.rank_product(large, permutations=50).table["p_up"].isna().any()
    result = method(studies, permutations=50)
    assert result.summary["studies_with_sparse_pairs"] == ["large"]
    assert result.table.filter(regex="^(fdr|score|rank_product)_").notna().all(axis=None)
    assert "studies_with_sparse_pairs" not in method(studies, permutations=50, pairs="all").summary


def test_with_sparse_pairs_random_labels_call_nothing():
    result = cdep.rank_product(large_study([(150, 100)], gaps=0.05, genes=1000))
    assert result.significant().empty
    # Its standard error is 0.007.
    assert_allclose((sides(result.table, "p") < 0.05).mean(axis=1), 0.05, atol=0.02)


def test_pfp_is_p_times_genes_over_rank_and_fdr_its_envelope():
    study = cdep.simulate(genes=300, sizes=[(5, 6)], q=0.2).studies[0]
    table = cdep.rank_product(study, null="genes", permutations=50).table
    columns = (sides(table, name) for name in ("rank_product", "p", "pfp", "fdr"))
    for products, p, pfp, fdr in zip(*columns, strict=True):
        assert_allclose(pfp, oracles.pfp(p, products))
        assert_allclose(fdr, oracles.envelope(pfp, products))


@pytest.mark.parametrize("null", ["labels", "genes"])
@pytest.mark.parametrize("factor", [2.0**-1000, 2.0**-100, 2.0**100, 2.0**900])
def test_ranks_do_not_depend_on_the_unit(null, factor):
    values = awkward_values(np.random.default_rng(2), 40, [(3, 4)], ties=True, gaps=0.1)
    plain, scaled = (
        cdep.rank_product(study_of(values * by, [(3, 4)]), null=null, permutations=50).table
        for by in (1, factor)
    )
    # The samples may be added in another order.
    assert_allclose(sides(scaled, "rank_product"), sides(plain, "rank_product"), rtol=1e-14)
    assert_array_equal(np.isnan(sides(scaled, "p")), np.isnan(sides(plain, "p")))


def test_the_last_bit_separates_two_genes():
    values = np.zeros((40, 4))
    values[:, :2] = (1 + np.arange(40) * np.finfo(float).eps)[:, None]
    table = cdep.rank_product(study_of(values, [(2, 2)])).table
    assert_allclose(table["rank_product_down"], np.arange(1, 41), rtol=1e-7)


@pytest.mark.parametrize("null", ["labels", "genes"])
def test_a_study_of_constant_genes_calls_nothing(null):
    result = cdep.rank_product(study_of(np.ones((30, 6)), [(3, 3)]), null=null)
    assert (sides(result.table, "p") == 1).all()


@pytest.mark.parametrize(
    "options",
    [{"null": "rows"}, {"pairs": "some"}, {"permutations": 0}, {"seed": -1}, {"threads": 0}],
)
def test_bad_options_are_named(options):
    with pytest.raises(cdep.InputError, match=next(iter(options))):
        cdep.rank_product(study_of(np.eye(4), [(2, 2)]), **options)


SHORT_OF_MEMORY = """
import cdep, resource
small, large = (cdep.simulate(genes=n, sizes=[(30, 30)]).studies[0] for n in (100, 20_000))
cdep.rank_product(small, threads=1)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 30_000_000,) * 2)
try:
    cdep.rank_product(large, threads=1)
except MemoryError as error:
    print(error, len(cdep.rank_product(small, threads=1).table))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits the address space")
def test_too_little_memory_is_an_error_that_the_process_survives():
    said = subprocess.check_output([sys.executable, "-c", SHORT_OF_MEMORY], text=True)
    assert said.startswith("cannot allocate")
    assert said.endswith("fewer workers. 100\n")


def test_agrees_with_rankprod_on_a_real_study(data):
    folder = data / "studies/prostate_tumour_normal"
    frame = pd.read_csv(folder / "Varambally.expr.tsv.gz", sep="\t", index_col=0)
    group = pd.read_csv(folder / "Varambally.samples.tsv", sep="\t", index_col=0)["group"]
    study = cdep.Study(frame, group.index[group == "tumour"], group.index[group == "normal"])
    theirs = pd.read_csv(data / "rankprod/tumour_normal_Varambally.tsv.gz", sep="\t", index_col=0)
    ours = cdep.rank_product(study, null="genes", permutations=100).table.loc[theirs.index]
    # The reference was computed from the same values; this is the agreed tolerance.
    assert_allclose(sides(ours, "rank_product"), sides(theirs, "rank_product"), rtol=1e-4)
    p, reference, draws = sides(ours, "p"), sides(theirs, "p"), 100 * len(theirs)
    error = np.sqrt(2 * (p * (1 - p) + 1 / draws) / draws)
    # Both are Monte Carlo estimates, and there are 40,000 comparisons.
    assert (np.abs(p - reference) < 5 * error).all()
