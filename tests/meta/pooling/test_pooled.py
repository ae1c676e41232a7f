import numpy as np
from cdep import _core
from cdep.meta.pooling import fit_prior, pool, without_each
from scipy.stats import norm

TAUS = np.array(_core.pooling.TAUS)


def varied(studies, genes, seed=0):
    rng = np.random.default_rng(seed)
    mean = rng.normal(0, 1.5, genes) * (rng.random(genes) < 0.2)
    return mean * rng.normal(1, 0.4, (studies, genes))


def slow_mixture(y, within, factors, weights):
    """One gene: at each tau, its posterior, weighted mean and that mean's variance."""
    rows = []
    for tau, prior in zip(TAUS, weights, strict=True):
        w = 1 / (within + factors * tau**2)
        mean = np.average(y, weights=w)
        scatter = w @ (y - mean) ** 2
        likelihood = (np.log(w).sum() - np.log(w.sum()) - scatter) / 2
        variance = max((scatter + 40) / (len(y) + 39) / w.sum(), 1 / (1 / within).sum())
        rows.append((np.log(prior) + likelihood, mean, variance))
    logs, means, variances = np.array(rows).T
    posterior = np.exp(logs - logs.max())
    return posterior / posterior.sum(), means, variances


def slow_score(block, prior, gene, left_out=None):
    has = np.isfinite(block.z[:, gene]) & (np.arange(len(block.z)) != left_out)
    if has.sum() < 2:
        return np.nan
    within = prior.test.information / block.information[has, gene].astype(float)
    y, factors = block.z[has, gene] * np.sqrt(within), np.array(prior.test.factors)[has]
    posterior, means, variances = slow_mixture(y, within, factors, prior.test.weights[0])
    up, down = (posterior @ norm.sf(sign * means / np.sqrt(variances)) for sign in (1, -1))
    return (norm.isf(up) if up < down else norm.ppf(down)) / prior.inflation**0.5


def test_scores_match_the_slow_version(make):
    block, _ = make(varied(6, 150), gaps=0.4)
    prior = fit_prior(block)
    expected = [slow_score(block, prior, gene) for gene in range(150)]
    assert np.isnan(expected).any()
    assert np.nanmedian(np.abs(pool(block, prior).z - expected)) < 1e-5
    strong = np.abs(expected) > 1
    np.testing.assert_allclose(pool(block, prior).z[strong], np.array(expected)[strong], rtol=1e-4)


def test_leaving_out_by_subtraction_equals_pooling_the_rest(make):
    block, _ = make(varied(5, 50), gaps=0.3)
    prior = fit_prior(block)
    expected = [[slow_score(block, prior, gene, study) for gene in range(50)] for study in range(5)]
    np.testing.assert_allclose(without_each(block, prior), expected, atol=1e-3)
