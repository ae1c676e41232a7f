import cdep
import numpy as np
import oracles
import pandas as pd
import pytest
from numpy.testing import assert_array_equal


def chance_of_at_least(votes):
    """For each count, the expected number of genes that reach it: sums of Bernoulli draws."""
    expected = np.zeros(votes.shape[1] + 1)
    for measured in votes.notna().to_numpy():
        chances = np.ones(1)
        for rate in votes.mean()[measured]:
            chances = np.convolve(chances, [1 - rate, rate])
        expected[: len(chances)] += chances[::-1].cumsum()[::-1]
    return expected


@pytest.mark.parametrize(("side", "threshold"), [("up", 0.1), ("down", 0.4)])
def test_counts_and_their_fdr_match_the_exact_null(patchy, side, threshold):
    fdr = pd.DataFrame({s.name: cdep.moderated_t(s).table[f"fdr_{side}"] for s in patchy})
    votes = (fdr <= threshold).astype(float).where(fdr.notna())
    result = cdep.meta.profile(patchy, threshold=threshold, permutations=20_000)
    table, counts = result.table.loc[fdr.index], votes.sum(axis=1).to_numpy(int)
    assert_array_equal(table[f"count_{side}"], counts)
    expected = chance_of_at_least(votes)
    rates = oracles.pfp(expected[counts] / len(counts), -counts)
    misses = np.abs(table[f"fdr_{side}"] / oracles.envelope(rates, -counts) - 1)
    # Four standard errors of a Poisson count.
    assert (misses < 4 / np.sqrt(expected[counts] * 20_000)).all()
    ratios = {n: (expected[n] + 1) / (counts >= n).sum() for n in range(1, counts.max() + 1)}
    assert result.summary[f"best_count_{side}"] == min(ratios, key=ratios.get)


def test_without_any_votes_there_is_no_best_count(patchy):
    result = cdep.meta.profile(patchy, threshold=0)
    assert result.summary["best_count_up"] is None
    assert (result.table["fdr"] == 1).all()


def test_the_threshold_is_a_rate(patchy):
    with pytest.raises(cdep.InputError, match="threshold"):
        cdep.meta.profile(patchy, threshold=10)
