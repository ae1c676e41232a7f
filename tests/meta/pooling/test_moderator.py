import numpy as np
import pytest
from cdep import _core
from cdep.errors import InputError
from cdep.meta.pooling import fit_moderator_prior, moderate
from scipy.stats import chi2, false_discovery_control, norm

SUBGROUPS = np.array([0, 1, 2, 0, 1, 2, 0, 1])
YEARS = np.array([2001.0, 2003, 2004, 2010, 2011, 2015, 2019, 2020])


def called(block, moderator):
    p = moderate(block, moderator, fit_moderator_prior(block, moderator)).p
    return false_discovery_control(np.nan_to_num(p, nan=1)) <= 0.05


def slow_regression(block, design, prior, gene):
    """Weighted least squares at each tau: the p-value, and the coefficients."""
    y, error, information = (
        array[:, gene].astype(float) for array in (block.effect, block.error, block.information)
    )
    unit = np.exp(np.log(error * np.sqrt(information / prior.information)).mean())
    size = np.searchsorted(0.25 * 2.0 ** np.arange(7), abs(np.average(y, weights=error**-2)) / unit)
    logs, tails, coefficients = [], [], []
    for tau in _core.pooling.TAUS:
        w = 1 / (error**2 + np.array(prior.factors) * (tau * unit) ** 2)
        precision = design.T * w @ design
        coefficients.append(np.linalg.solve(precision, design.T * w @ y))
        scatter = w @ (y - design @ coefficients[-1]) ** 2
        logs.append((np.log(w).sum() - np.linalg.slogdet(precision)[1] - scatter) / 2)
        stretch = (scatter + 40) / (len(y) - design.shape[1] + 40)
        explained = w @ (y - np.average(y, weights=w)) ** 2 - scatter
        stretch = max(stretch, w.sum() / (error**-2).sum())
        tails.append(chi2.sf(explained / stretch, design.shape[1] - 1))
    posterior = np.exp(np.array(logs) - max(logs)) * prior.weights[size]
    return np.average(tails, weights=posterior), np.average(coefficients, 0, posterior)


@pytest.mark.parametrize(
    ("moderator", "design"),
    [(SUBGROUPS, np.eye(3)[SUBGROUPS]), (YEARS, np.column_stack([np.ones(8), YEARS - 2000]))],
)
def test_it_matches_weighted_least_squares(make, moderator, design):
    block, _ = make(np.random.default_rng(1).normal(0, 0.5, (8, 40)))
    prior = fit_moderator_prior(block, moderator)
    found = moderate(block, moderator, prior)
    for gene in range(40):
        p, coefficients = slow_regression(block, design, prior.residual, gene)
        assert found.p[gene] == pytest.approx(2 * norm.sf(norm.isf(p / 2) / prior.widening), 1e-3)
        assert found.effect[:, gene] == pytest.approx(coefficients[-len(found.effect) :], abs=1e-4)


@pytest.mark.parametrize("moderator", [SUBGROUPS, YEARS])
def test_it_finds_genes_that_follow_the_moderator(make, moderator):
    follows = np.arange(1500) < 100
    block, _ = make(np.outer((moderator - moderator.mean()) / moderator.std(), follows), gaps=0.05)
    calls = called(block, moderator)
    assert calls[follows].mean() > 0.8
    assert calls[~follows].sum() <= 0.1 * calls.sum()


def test_random_subgroups_rarely_follow_kinds_of_study(make):
    rng = np.random.default_rng(0)
    pattern = rng.normal(0, 2, 300) * (rng.random(300) < 0.3)
    block, _ = make(np.outer(np.arange(14) % 2, pattern))
    assert sum(called(block, rng.permutation(14) % 2).any() for _ in range(30)) <= 3
    assert called(block, np.arange(14) % 2).sum() > 40


def test_a_gene_needs_two_subgroups_and_a_study_to_spare(make):
    block, _ = make(np.zeros((8, 50)))
    for array in vars(block).values():
        array[SUBGROUPS > 0, 0], array[2:, 1] = np.nan, np.nan
    found = moderate(block, SUBGROUPS, fit_moderator_prior(block, SUBGROUPS))
    assert np.flatnonzero(np.isnan(found.p)).tolist() == [0, 1]
    assert np.isnan(found.effect[:, :2]).tolist() == [[False, False], [True, False], [True, True]]


@pytest.mark.parametrize("moderator", [np.ones(8), np.r_[np.nan, YEARS[1:]]])
def test_a_moderator_must_vary_and_be_whole(make, moderator):
    with pytest.raises(InputError, match="a value for every study"):
        fit_moderator_prior(make(np.zeros((8, 50)))[0], moderator)
