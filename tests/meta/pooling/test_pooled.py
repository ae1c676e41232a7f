from dataclasses import astuple, replace

import cdep
import numpy as np
import pytest
from cdep import _core
from cdep.errors import InputError
from cdep.meta.pooling import Estimates, fit_prior, pool, weight_shares, without_each
from cdep.meta.pooling.prior import Scales
from scipy.stats import cauchy, false_discovery_control, norm

TAUS = np.array(_core.pooling.TAUS)


def varied(studies, genes, seed=0):
    rng = np.random.default_rng(seed)
    mean = rng.normal(0, 1.5, genes) * (rng.random(genes) < 0.2)
    return mean * rng.normal(1, 0.4, (studies, genes))


def called(z):
    return false_discovery_control(2 * norm.sf(np.abs(np.nan_to_num(z)))) <= 0.05


def slow_grid(y, within, factors, inflation=1):
    """One gene, at each tau: the log likelihood, the weighted mean and that mean's variance."""
    rows = []
    for tau in TAUS:
        w = 1 / (within + factors * tau**2)
        mean = np.average(y, weights=w)
        likelihood = norm.logpdf(y, mean, w**-0.5).sum() - norm.logpdf(0, 0, w.sum() ** -0.5)
        stretch = (w @ (y - mean) ** 2 + 40) / (len(y) - 1 + 40)
        rows.append((likelihood, mean, max(stretch / w.sum(), inflation / (1 / within).sum())))
    return np.array(rows).T


def slow_posterior(logs, weights):
    posterior = np.exp(logs - logs.max()) * weights
    return posterior / posterior.sum()


def slow_score(block, prior, gene, left_out=None):
    studies = np.arange(len(block.z))
    has = np.isfinite(block.z[:, gene]) & (studies != left_out)
    if has.sum() < 2:
        return np.nan
    within = prior.information / block.information[:, gene].astype(float)
    y, factors = block.z[:, gene] * np.sqrt(within), np.array(prior.factors)
    grid, weights = slow_grid(y[has], within[has], factors[has], prior.inflation), prior.weights[0]
    odd, share = prior.contrary
    if has[odd] and has.sum() > 2:
        rest = has & (studies != odd)
        strayed = slow_grid(y[rest], within[rest], factors[rest], prior.inflation)
        scale = 3 * np.sqrt(within[odd] + factors[odd] * TAUS**2)
        strayed[0] += cauchy.logpdf(y[odd], strayed[1], scale)
        grid, weights = np.hstack([grid, strayed]), np.outer([1 - share, share], weights).ravel()
    posterior, z = slow_posterior(grid[0], weights), grid[1] / np.sqrt(grid[2])
    up, down = posterior @ norm.sf(z), posterior @ norm.cdf(z)
    return norm.isf(up) if up < down else norm.ppf(down)


def slow_effect(block, prior, gene):
    has = np.isfinite(block.effect[:, gene])
    y, error, information = (
        array[has, gene].astype(float) for array in (block.effect, block.error, block.information)
    )
    unit = np.exp(np.log(error * np.sqrt(information / prior.information)).mean())
    fixed = np.average(y, weights=error**-2.0)
    size = np.searchsorted(0.25 * 2.0 ** np.arange(7), abs(fixed) / unit)
    logs, means, variances = slow_grid(y / unit, (error / unit) ** 2, np.array(prior.factors)[has])
    posterior = slow_posterior(logs, prior.weights[size])
    mean = posterior @ means
    error_of_mean = np.sqrt(posterior @ (variances + (means - mean) ** 2))
    q = (((y - fixed) / error) ** 2).sum() if len(y) > 1 else np.nan
    return mean * unit, error_of_mean * unit, q


def test_scores_match_the_slow_version(make):
    block, _ = make(varied(6, 100), gaps=0.4)
    prior = fit_prior(block)
    prior = replace(
        prior, kinds=[Scales(prior.kinds[0].test._replace(inflation=1.2), prior.kinds[0].effect)]
    )
    found = pool(block, prior)
    expected = np.array([slow_score(block, prior.kinds[0].test, gene) for gene in range(100)])
    expected = np.where(expected * found.effect < 0, -expected.clip(-1, 1), expected)
    assert np.isnan(expected).any()
    np.testing.assert_allclose(found.z, expected, atol=1e-3)
    np.testing.assert_allclose(found.p, [norm.sf(found.z), norm.cdf(found.z)])


def test_effects_match_the_slow_version(make):
    block, _ = make(varied(6, 100), gaps=0.3)
    prior = fit_prior(block)
    found = pool(block, prior)
    expected = np.array([slow_effect(block, prior.kinds[0].effect, gene) for gene in range(100)]).T
    found = [found.effect, found.standard_error, found.q]
    np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-5)


def test_leaving_out_by_subtraction_equals_pooling_the_rest(make):
    block, _ = make(varied(5, 25), gaps=0.3)
    prior = fit_prior(block)
    expected = [
        [slow_score(block, prior.kinds[0].test, gene, out) for gene in range(25)]
        for out in range(5)
    ]
    np.testing.assert_allclose(without_each(block, prior), expected, atol=1e-3)


def test_shares_of_the_weight_give_the_pooled_effect(make):
    block, _ = make(varied(6, 300), gaps=0.2)
    prior = fit_prior(block)
    shares = weight_shares(block, prior)
    assert (np.isnan(shares) == np.isnan(block.effect)).all()
    np.testing.assert_allclose(np.nansum(shares, axis=0), 1, rtol=1e-5)
    mean = np.nansum(shares * block.effect, axis=0)
    np.testing.assert_allclose(mean, pool(block, prior).effect, atol=1e-5)


def test_threads_and_blocks_change_nothing(make):
    block, _ = make(varied(5, 3000), gaps=0.1)
    prior = fit_prior(block, 1)
    assert prior == fit_prior(block, 3)
    part = Estimates(*(array[:, 1001:1500] for array in astuple(block)))
    whole = np.array(astuple(pool(block, prior, 1)))
    np.testing.assert_array_equal(astuple(pool(part, prior, 3)), whole[:, 1001:1500])


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_no_scale_is_assumed(make, scale):
    block, _ = make(varied(4, 500))
    scaled = Estimates(block.effect * scale, block.error * scale, block.z, block.information)
    one, other = (pool(each, fit_prior(each)) for each in (block, scaled))
    np.testing.assert_allclose(other.high / scale, one.high, atol=1e-4)
    np.testing.assert_allclose(other.z, one.z, atol=1e-4)


@pytest.mark.parametrize(("studies", "genes"), [(2, 4000), (5, 4000), (40, 2000), (2000, 300)])
def test_intervals_cover_effects_that_vary_with_their_size(make, studies, genes):
    rng = np.random.default_rng(1)
    mean = rng.normal(0, 3, genes) * (rng.random(genes) < 0.4)
    block, spread = make(mean * rng.normal(1, 0.5, (studies, genes)))
    found = pool(block, fit_prior(block))
    covered = (found.low <= mean * spread) & (mean * spread <= found.high)
    assert covered[np.abs(mean) > 1].mean() > 0.9
    assert (found.standard_error >= 0.9999 * (block.error**-2).sum(axis=0) ** -0.5).all()
    assert (found.z * found.effect >= 0).all()


@pytest.mark.parametrize(("studies", "genes"), [(2, 1000), (5, 1000), (5, 8), (3, 1), (300, 100)])
def test_studies_that_differ_around_no_change_rarely_give_a_call(make, studies, genes):
    runs = 0
    for seed in range(40):
        rng = np.random.default_rng([seed, 1])
        block, _ = make(rng.normal(size=(studies, genes)) * rng.exponential(0.3, genes), seed)
        runs += called(pool(block, fit_prior(block)).z).any()
    assert runs <= 4


def test_a_reversed_study_does_not_silence_the_others(make):
    changed = np.arange(4000) < 200
    block, _ = make(np.outer([1, 1, -1, 1, 1], 1.5 * changed))
    prior = fit_prior(block)
    calls = called(pool(block, prior).z)
    assert {kind.test.contrary[0] for kind in prior.kinds} == {2}
    assert calls[changed].mean() > 0.9
    assert calls[~changed].sum() < 0.08 * calls.sum()


def test_noise_that_all_small_studies_share_is_put_down_to_chance():
    rng = np.random.default_rng(0)
    z = rng.normal(size=(6, 20000)) + rng.normal(0, 0.33, 20000)
    block = Estimates(z, np.ones_like(z), z, np.full_like(z, 1.5))
    assert called(z.sum(axis=0) / np.sqrt(6)).sum() > 10
    assert called(pool(block, fit_prior(block)).z).sum() <= 2


def test_odd_values_stay_with_their_gene(make):
    block, _ = make(np.zeros((4, 200)))
    for array in vars(block).values():
        array[:, 0], array[1:, 1] = np.nan, np.nan
    block.error[:, 2], block.effect[:, 2], block.z[:, 2] = 0, 0, 0
    block.z[0, 3], block.effect[0, 3] = np.inf, 1e20
    found = pool(block, fit_prior(block))
    assert np.isnan([found.effect[0], found.z[0], found.z[1], found.i2[1]]).all()
    assert found.effect[1] == pytest.approx(block.effect[0, 1])
    assert found.effect[2] == 0
    assert np.isfinite(np.array(astuple(found))[:, 3:]).all()
    assert not called(found.z).any()


def test_a_prior_for_other_studies_is_refused(make):
    with pytest.raises(InputError, match="each of 4 studies"):
        pool(make(varied(3, 20))[0], fit_prior(make(varied(4, 20))[0]))


def test_quiet_genes_that_differ_between_studies_are_not_called_for_it():
    """The spread between studies is the same for all genes, so for a quiet one it is large."""
    called, false = 0, 0
    for seed in range(3):
        made = cdep.simulate(genes=3000, sizes=[(15, 15)] * 3, p=0, variance_spread=0.7, seed=seed)
        rng = np.random.default_rng(seed)
        shifts = (np.outer(s.is_case, rng.normal(0, 0.3, 3000)) for s in made.studies)
        studies = [
            s.altered(values=s.values + d) for s, d in zip(made.studies, shifts, strict=True)
        ]
        genes = cdep.meta.random_effects(studies).significant().index
        called, false = (
            called + len(genes),
            false + (made.truth["kind"][genes] != "consistent").sum(),
        )
    assert called > 150
    assert false / called < 0.08
