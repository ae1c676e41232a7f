from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cdep import InputError
from cdep._core import regression
from cdep._runtime import Runtime
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

FIXTURES = Path(__file__).parents[1] / "fixtures/designs"
SAMPLES = pd.read_csv(FIXTURES / "samples.tsv", sep="\t", index_col=0)
COVARIATES = pd.get_dummies(SAMPLES[["age", "sex", "site"]], drop_first=True).to_numpy(float)
IS_CASE, EVENT = (SAMPLES[name].to_numpy(bool) for name in ("is_case", "event"))
TIME = SAMPLES["time"].to_numpy(float)
NONE, ONE_BLOCK = COVARIATES[:, :0], np.zeros(len(SAMPLES), np.intp)
BLOCKS = SAMPLES["block"].to_numpy(np.intp)
MACHINE = Runtime(2, lambda done: None)


def reference(name):
    """R's table, its values, and the covariates and blocks of its model."""
    table = pd.read_csv(FIXTURES / f"{name}.tsv", sep="\t", index_col=0)
    values = np.ascontiguousarray(table[SAMPLES.index].T)
    covariates = NONE if name in ("trait", "cox") else COVARIATES
    return table, values, covariates, BLOCKS if "blocks" in name else ONE_BLOCK


def genes(*columns):
    return np.column_stack(columns).astype(float)


def t_and_df(values, covariates, blocks, is_case=IS_CASE):
    fit = regression.linear(values, is_case.astype(float), covariates, blocks, MACHINE)
    variance = fit["residual_squares"] / fit["residual_df"]
    return fit["fold_change"] * np.sqrt(fit["weight"] / variance), fit["residual_df"]


@pytest.mark.parametrize(
    "name",
    ["covariates", "covariates_gaps", "covariates_blocks_gaps", "trait", "trait_blocks_gaps"],
)
def test_least_squares_matches_limma(name):
    table, values, covariates, blocks = reference(name)
    outcome = SAMPLES["trait" if "trait" in name else "is_case"].to_numpy(float)
    fit = regression.linear(values, outcome, covariates, blocks, MACHINE)
    assert_allclose(fit["fold_change"], table["logFC"], rtol=1e-9)
    assert_allclose(fit["weight"], table["unscaled"] ** -2, rtol=1e-9)
    assert_allclose(fit["residual_squares"], table["sigma"] ** 2 * table["df"], rtol=1e-9)
    assert_array_equal(fit["residual_df"], table["df"])
    assert_allclose(fit["mean"], np.nanmean(values, axis=0))
    assert_array_equal(fit["size"], np.isfinite(values).sum(axis=0))


def test_a_constant_gene_has_exactly_no_change_or_variance():
    values = genes(np.full(24, 0.1), 0.1 * BLOCKS, 0.3 * SAMPLES["age"])
    values[3, 0] = np.nan
    fit = regression.linear(values, IS_CASE.astype(float), COVARIATES, BLOCKS, MACHINE)
    assert not fit["fold_change"].any()
    assert not fit["residual_squares"].any()


def test_an_outcome_that_gaps_alias_has_no_estimate():
    male = SAMPLES["sex"].to_numpy() == "male"
    values = genes(*(np.where(kept, TIME, np.nan) for kept in (male == IS_CASE, IS_CASE, TIME < 0)))
    fit = regression.linear(values, IS_CASE.astype(float), COVARIATES, ONE_BLOCK, MACHINE)
    assert np.isnan(fit["fold_change"]).all()
    assert not fit["weight"].any()
    assert np.isnan(regression.adjusted(values, IS_CASE, COVARIATES, ONE_BLOCK, MACHINE)).all()


@pytest.mark.parametrize("name", ["covariates", "covariates_gaps", "covariates_blocks_gaps"])
def test_the_plain_t_of_adjusted_values_is_as_extreme_as_the_adjusted_t(name):
    _, values, covariates, blocks = reference(name)
    adjusted = regression.adjusted(values, IS_CASE, covariates, blocks, MACHINE)
    assert_array_equal(np.isnan(adjusted), np.isnan(values))
    seen = blocks != 3
    plain = t_and_df(adjusted[seen], NONE[seen], blocks[seen], IS_CASE[seen])
    found, expected = (
        np.sign(t) * special.ndtri(stats.t.sf(abs(t), df))
        for t, df in (plain, t_and_df(values, covariates, blocks))
    )
    # Wallace's formula is an approximation.
    assert_allclose(found, expected, rtol=0.01)


def test_without_covariates_nothing_is_adjusted():
    values = reference("covariates")[1]
    assert_allclose(regression.adjusted(values, IS_CASE, NONE, ONE_BLOCK, MACHINE), values)


@pytest.mark.parametrize("name", ["cox", "cox_ties_gaps", "cox_ties_blocks_gaps"])
def test_cox_matches_coxph(name):
    table, values, covariates, blocks = reference(name)
    time = SAMPLES["tied_time" if "ties" in name else "time"].to_numpy(float)
    fit = regression.cox(values, time, EVENT, covariates, blocks, MACHINE)
    # For one gene the covariates alone order the few events, and coxph gives up.
    fit, fitted = pd.DataFrame(fit, table.index), table["z"].notna()
    assert fitted.sum() >= len(table) - 1
    assert not (fit["likelihood_z"][~fitted].abs() > 0.001).any()
    fit, table = fit[fitted], table[fitted]
    assert_allclose(fit["coefficient"], table["coefficient"], rtol=1e-6)
    assert_allclose(fit["coefficient"] / fit["standard_error"], table["z"], rtol=1e-6)
    assert_allclose(fit["likelihood_z"], table["likelihood_z"], atol=1e-6)


@pytest.mark.parametrize("covariates", [NONE, COVARIATES])
def test_cox_without_a_maximum_has_the_likelihood_ratio_test(covariates):
    first = TIME[EVENT].min() == TIME
    values = genes(-TIME, np.median(TIME) > TIME, 20 * first - 10, ~EVENT)
    fit = regression.cox(values, TIME, EVENT, covariates, ONE_BLOCK, MACHINE)
    assert_allclose(fit["coefficient"] / fit["standard_error"], fit["likelihood_z"])
    assert (abs(fit["coefficient"] * fit["deviation"]) < 10).all()
    assert_array_equal(np.sign(fit["likelihood_z"]), [1, 1, 1, -1])
    if covariates is NONE:
        at_risk = (TIME[first] <= TIME).sum()
        assert fit["likelihood_z"][2] == pytest.approx(np.sqrt(2 * np.log(at_risk)))


def test_cox_has_no_estimate_for_a_gene_that_says_nothing():
    values = genes(np.full(24, 0.1), 0.3 * SAMPLES["age"], np.where(EVENT, np.nan, TIME))
    fit = regression.cox(values, TIME, EVENT, COVARIATES, ONE_BLOCK, MACHINE)
    assert np.isnan(list(fit.values())).all()


def test_times_that_differ_by_rounding_are_ties():
    values, time = reference("cox")[1], SAMPLES["tied_time"].to_numpy(float)
    exact, rounded = (
        regression.cox(values, one, EVENT, NONE, ONE_BLOCK, MACHINE)["coefficient"]
        for one in (time, time * (1 + 1e-15 * np.arange(24)))
    )
    assert_array_equal(exact, rounded)


@pytest.mark.parametrize(
    ("kernel", "outcome"),
    [
        (regression.linear, [TIME]),
        (regression.adjusted, [IS_CASE]),
        (regression.cox, [TIME, EVENT]),
    ],
)
def test_a_gene_has_the_same_bytes_beside_any_genes_on_any_threads(kernel, outcome):
    def run(columns, threads):
        values = reference("covariates_gaps")[1].take(columns, axis=1)
        found = kernel(values, *outcome, COVARIATES, BLOCKS, Runtime(threads, lambda done: None))
        return np.array(list(found.values())) if isinstance(found, dict) else found

    shuffled = np.random.default_rng(0).integers(43, size=700)
    assert_array_equal(run(shuffled, 3), run(np.arange(43), 1)[:, shuffled])


def test_unusable_arrays_are_refused():
    values = reference("cox")[1]
    with pytest.raises(InputError, match="24 samples, but 23 rows of times"):
        regression.cox(values, TIME[1:], EVENT, NONE, ONE_BLOCK, MACHINE)
    with pytest.raises(InputError, match="covariates must be finite"):
        regression.linear(values, TIME, COVARIATES * np.nan, ONE_BLOCK, MACHINE)
    with pytest.raises(InputError, match="C-contiguous"):
        regression.linear(np.asfortranarray(values), TIME, NONE, ONE_BLOCK, MACHINE)
