from pathlib import Path

import cdep
import numpy as np
import pandas as pd
import pytest
from made_studies import sides, study_of
from numpy.testing import assert_allclose
from scipy import stats

METAFOR = Path(__file__).parents[2] / "fixtures/metafor"
FITS = pd.read_csv(METAFOR / "fits.tsv", sep="\t", index_col="gene")


@pytest.fixture(scope="module")
def studies():
    values = pd.read_csv(METAFOR / "values.tsv", sep="\t", index_col=0)
    groups = ([values.filter(like=f"{g}_{n}_") for g in ("case", "control")] for n in range(1, 6))
    return [cdep.Study(values, *pair, scale="log", normalize="none") for pair in groups]


@pytest.mark.parametrize(("method", "test"), FITS.groupby(["method", "test"]).groups)
def test_matches_metafor(studies, method, test):
    theirs = FITS[(FITS["method"] == method) & (FITS["test"] == test)]
    estimator = {"FE": "fixed", "DL": "dl", "REML": "reml"}[method]
    result = cdep.meta.random_effects(studies, estimator=estimator, knapp_hartung=test == "knha")
    ours = result.table.loc[theirs.index]
    ours["p"] = 2 * sides(ours, "p").min(axis=0)
    if test == "knha":
        # metafor lets the error fall below the fixed effect's.
        least = FITS[FITS["method"] == "FE"].query("test != 'knha'")["standard_error"]
        floored = theirs["standard_error"] < least
        assert floored.any()
        assert_allclose(ours["standard_error"][floored], least[floored], rtol=1e-6)
        ours, theirs = ours[~floored], theirs[~floored]
    agreed = 1e-4 if method == "REML" else 1e-6
    for column in theirs.columns.drop(["method", "test"]):
        # Where tau2 is zero, metafor stops just short of it.
        near_zero = 1e-7 if column in ("tau2", "i2") else 0
        assert_allclose(ours[column], theirs[column], rtol=agreed, atol=near_zero, err_msg=column)


@pytest.mark.parametrize(
    ("given", "estimator", "adjusted"),
    [
        ({}, "moderated", False),
        ({"estimator": "dl"}, "dl", True),
        ({"estimator": "fixed"}, "fixed", False),
        ({"knapp_hartung": True}, "reml", True),
        ({"knapp_hartung": False}, "reml", False),
    ],
)
def test_each_option_sets_the_others_default(studies, given, estimator, adjusted):
    options = cdep.meta.random_effects(studies, **given).options
    assert options == {"estimator": estimator, "knapp_hartung": adjusted}


def test_a_gene_in_one_study_is_not_tested(patchy):
    table = cdep.meta.random_effects(patchy).table
    assert table["effect"].isna().equals(table["studies_measured"] < 2)
    assert (table.loc[table["effect"].isna(), "fdr"] == 1).all()


def test_pairing_narrows_the_error_but_keeps_the_scale():
    rng, paired, unpaired = np.random.default_rng(0), [], []
    for name in "abc":
        values = np.repeat(rng.normal(size=(200, 20)), 2, axis=1) + rng.normal(0, 0.3, (200, 40))
        values[100:, ::2] += 1
        paired.append(study_of(values, [(1, 1)] * 20, name))
        unpaired.append(study_of(np.hstack([values[:, ::2], values[:, 1::2]]), [(20, 20)], name))
    ours, plain = (
        cdep.meta.random_effects(s, estimator="fixed").table.sort_index()
        for s in (paired, unpaired)
    )
    assert (ours["standard_error"] < plain["standard_error"]).all()
    # The weights differ between the two. The paired difference as a unit would give 2.4.
    assert ours["effect"][100:].mean() == pytest.approx(plain["effect"][100:].mean(), rel=0.05)
    assert stats.kstest(ours["p_up"][:100], "uniform").pvalue > 0.01


def test_one_value_above_a_floor_in_each_study_is_not_a_finding():
    rng, studies = np.random.default_rng(0), []
    for name in "abc":
        values = rng.normal(size=(100, 8))
        values[0] = [rng.uniform(0.1, 2), 0, 0, 0, 0, 0, 0, 0]
        studies.append(study_of(values, [(4, 4)], name))
    assert cdep.meta.random_effects(studies).table.loc["g00000", "p_up"] > 0.01


def test_the_notes_say_when_so_few_studies_leave_little_power(patchy):
    assert "little power" in cdep.meta.random_effects(patchy, estimator="reml").notes[0]
    assert not cdep.meta.random_effects(patchy, knapp_hartung=False).notes
    many = cdep.simulate(genes=400, sizes=[(3, 3)] * 12).studies
    assert not cdep.meta.random_effects(many, estimator="reml").notes
