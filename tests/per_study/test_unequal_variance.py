import cdep
import numpy as np
import pandas as pd
import pytest
from cdep.per_study.p_values import PValueStep
from cdep.per_study.step import Work
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

GENES = 3000
NOISY = np.arange(GENES) % 10 == 0
PLANTED = np.arange(GENES) % 20 == 1


def study_of(values, cases, *, times=3, shift=0.0, noisy=None, **options):
    """The first `cases` columns are the cases. Some genes vary more there, or in `noisy`."""
    level = values.mean(axis=1, keepdims=True)
    scatter = np.ones_like(values)
    scatter[NOISY, noisy or slice(cases)] = times
    frame = pd.DataFrame(level + (values - level) * scatter, [f"g{n:04}" for n in range(GENES)])
    frame.iloc[PLANTED, :cases] += shift
    return cdep.Study(frame, range(cases), frame.columns[cases:], scale="log", **options)


def simulated(samples, seed=0):
    rng = np.random.default_rng(seed)
    spread = 0.3 * np.exp(rng.normal(0, 0.4, (GENES, 1)))
    return rng.normal(8, 2, (GENES, 1)) + spread * rng.normal(size=(GENES, samples))


def two_sided(study):
    """The p-values that methods combine, and the plain moderated t's."""
    plain = cdep.moderated_t(study).table[["p_up", "p_down"]].to_numpy().T
    return (2 * p.min(axis=0) for p in (Work(study).result(PValueStep())["p"], plain))


@pytest.mark.parametrize(
    ("cases", "options"),
    [
        (5, {}),
        (50, {"noisy": slice(50, None)}),
        (6, {"block": {sample: sample % 2 for sample in range(55)}}),
        (5, {"covariates": pd.DataFrame({"age": np.arange(55) * 7 % 31})}),
    ],
)
def test_p_values_hold_where_the_small_group_is_noisier(cases, options):
    values = simulated(55)
    fair, plain = two_sided(study_of(values, cases, **options))
    assert (plain < 0.001).mean() > 0.01
    assert (fair < 0.001).mean() < 0.003
    assert (fair >= plain * (1 - 1e-9)).all()


@pytest.mark.parametrize(("cases", "controls", "times"), [(10, 10, 3), (9, 12, 3), (5, 50, 1)])
def test_like_sizes_or_like_variances_change_nothing(cases, controls, times):
    study = study_of(simulated(cases + controls), cases, times=times, shift=0.5)
    assert_array_equal(*two_sided(study))


def test_a_discounted_t_has_the_mean_of_its_tails():
    unequal = Work(study_of(simulated(55), 5)).unequal_variance
    t = np.linspace(-12, 12, GENES)
    tails = stats.norm.sf(abs(t) / np.sqrt(unequal.inflation[:, unequal.level]))
    expected = stats.norm.isf((unequal.posterior[:, unequal.level] * tails).sum(axis=0))
    assert_allclose(abs(t) * unequal.discount(t), expected, atol=0.06)
    assert np.median(unequal.widening[NOISY]) == pytest.approx(2.27, rel=0.15)
    assert np.median(unequal.widening[~NOISY]) < 1.05


def test_evened_values_have_the_discounted_t_and_the_same_gaps():
    study = study_of(simulated(55), 5)
    values = study.values.copy()
    values[0, 7], values[5:, 8], values[:5, 9], values[:, 11] = np.nan, np.nan, np.nan, 3.0
    study = study.altered(values=values)
    unequal, values = Work(study).unequal_variance, study.values
    t = stats.ttest_ind(values[:5, 12:], values[5:, 12:]).statistic
    padded = np.concatenate([np.zeros(12), t])
    evened = unequal.evened(Work(study).permutable, padded).values
    found = stats.ttest_ind(evened[:5, 12:], evened[5:, 12:]).statistic
    assert_allclose(found, t * unequal.discount(padded)[12:])
    assert_array_equal(np.isnan(evened), np.isnan(values))
    assert_array_equal(evened[5:], values[5:])


def test_the_default_methods_call_planted_genes_and_not_noisy_ones(data):
    noise = pd.read_csv(data / "noise/b_cell_leukaemia.tsv.gz", sep="\t", index_col=0).to_numpy()
    rng = np.random.default_rng(0)
    studies = [
        study_of(noise[4 * np.arange(GENES) + start][:, rng.permutation(95)[:55]], 5, shift=1)
        for start in range(4)
    ]
    for method in (cdep.meta.cdep, cdep.meta.random_effects, cdep.meta.replicability):
        called = studies[0].genes.isin(method(studies).significant().index)
        assert called[NOISY].mean() < 0.02
        assert called[PLANTED].mean() > 0.8
