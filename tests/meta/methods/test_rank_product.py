import cdep
import numpy as np
import oracles
import pandas as pd
import pytest
from made_studies import awkward_values, sides, study_of
from numpy.testing import assert_allclose
from scipy import stats


def test_the_statistic_pools_every_pair_and_an_absent_gene_has_the_median_rank():
    rng, designs = np.random.default_rng(0), [[(3, 4)], [(1, 1)] * 4, [(2, 2), (1, 3)]]
    matrices = [awkward_values(rng, 40, design, ties=True, gaps=0.15) for design in designs]
    matrices[0][30:], matrices[1][25:35] = np.nan, np.nan
    studies = [study_of(*each) for each in zip(matrices, designs, "abc", strict=True)]
    table = cdep.meta.rank_product(studies, permutations=10).table
    pooled = []
    for study in studies:
        own = np.array(oracles.all_pair_log_ranks(study.values, study.is_case, study.blocks))
        logs = np.full((*own.shape[:2], len(table)), np.log((len(study.genes) + 1) / 2))
        ranked = ~np.isnan(own).all(axis=(0, 1))
        logs[..., table.index.get_indexer(study.genes[ranked])] = own[..., ranked]
        pooled.extend(logs)
    expected = np.exp(oracles.mean_of_present(np.array(pooled)))
    assert_allclose(sides(table, "rank_product"), expected, rtol=1e-7)  # fixed-point logarithms


def test_the_gene_null_matches_shuffling_all_studies_at_once():
    studies = cdep.simulate(genes=100, sizes=[(2, 3), (3, 3), (2, 2)], q=0.2).studies
    rng, shuffles = np.random.default_rng(0), 150
    nulls = [
        oracles.shuffled_gene_null(s.values, s.is_case, s.blocks, shuffles, rng) for s in studies
    ]
    null = np.average(nulls, axis=0, weights=[6, 9, 4])
    table = cdep.meta.rank_product(studies, null="genes").table
    expected = oracles.pooled_p(np.log(table["rank_product_up"].to_numpy()), null[:, 0])
    # Four times the largest standard error of the oracle's share.
    assert_allclose(table["p_up"], expected, atol=4 * 0.5 / np.sqrt(shuffles * 100))


@pytest.mark.parametrize("sizes", [[(10, 12), (6, 6), (8, 5)], [(3, 3)] * 6])
def test_the_label_null_is_uniform_when_nothing_changes(sizes):
    studies = cdep.simulate(genes=4000, sizes=sizes, p=0, q=0).studies
    for p in sides(cdep.meta.rank_product(studies).table, "p"):
        assert stats.kstest(p, "uniform").pvalue > 0.001


def test_agrees_with_rankprod_on_real_studies(data, metastasis):
    theirs = pd.read_csv(data / "rankprod/metastasis_all_studies.tsv.gz", sep="\t", index_col=0)
    ours = cdep.meta.rank_product(metastasis, null="genes", permutations=100).table.loc[
        theirs.index
    ]
    assert_allclose(sides(ours, "rank_product"), sides(theirs, "rank_product"), rtol=1e-4)  # agreed
    p, draws = sides(ours, "p"), 100 * len(theirs)
    # Both are Monte Carlo estimates, and there are 2,700 comparisons.
    error = np.sqrt(2 * (p * (1 - p) + 1 / draws) / draws)
    assert (np.abs(p - sides(theirs, "p")) < 5 * error).all()
