"""Covariates, ratios, traits, survival and subjects, through the public interface."""

from pathlib import Path

import cdep
import numpy as np
import pandas as pd
import pytest
from cdep import InputError, Study
from numpy.testing import assert_allclose

FIXTURES = Path(__file__).parent / "fixtures/designs"
SAMPLES = pd.read_csv(FIXTURES / "samples.tsv", sep="\t", index_col=0)
CASES, CONTROLS = (SAMPLES.index[SAMPLES["is_case"] == side] for side in (1, 0))
AS_GIVEN = {"scale": "log", "normalize": "none"}


def reference(name):
    """R's table, its values, and the options of its model."""
    table = pd.read_csv(FIXTURES / f"{name}.tsv", sep="\t", index_col=0)
    options = dict(AS_GIVEN)
    if name not in ("trait", "cox", "ratios", "ratios_gaps"):
        options["covariates"] = SAMPLES[["age", "sex", "site"]]
    if "blocks" in name:
        options["block"] = SAMPLES["block"]
    return table, table[SAMPLES.index], options


def assert_matches_limma(study, table, coefficient="log2_fold_change"):
    found = cdep.moderated_t(study).table.loc[table.index]
    assert_allclose(found[coefficient], table["logFC"], rtol=1e-6)
    assert_allclose(found["t"], table["t"], rtol=1e-6)
    assert_allclose(2 * found[["p_up", "p_down"]].min(axis=1), table["p"], rtol=1e-6)


@pytest.mark.parametrize("name", ["covariates", "covariates_gaps", "covariates_blocks_gaps"])
def test_covariates_match_limma(name):
    table, values, options = reference(name)
    assert_matches_limma(Study(values, CASES, CONTROLS, **options), table)


@pytest.mark.parametrize("name", ["trait", "trait_blocks_gaps"])
def test_a_trait_matches_limma(name):
    table, values, options = reference(name)
    assert_matches_limma(Study.of_trait(values, SAMPLES["trait"], **options), table, "slope")


@pytest.mark.parametrize("name", ["ratios", "ratios_gaps"])
def test_ratios_match_limma(name):
    table, values, _ = reference(name)
    assert_matches_limma(Study.of_ratios(values), table)


@pytest.mark.parametrize("name", ["cox", "cox_ties_gaps", "cox_ties_blocks_gaps"])
def test_survival_matches_coxph(name):
    table, values, options = reference(name)
    time = SAMPLES["tied_time" if "ties" in name else "time"]
    found = cdep.cox(Study.of_survival(values, time, SAMPLES["event"], **options)).table
    table = table[table["z"].notna()]
    found, values = found.loc[table.index], values.loc[table.index].T
    blocks = values.groupby(options.get("block", 0 * SAMPLES["block"]))
    squares = ((values - blocks.transform("mean")) ** 2).sum()
    deviations = np.sqrt(squares / (blocks.count() - 1).clip(0).sum())
    assert_allclose(found["z"], table["z"], rtol=1e-6)
    assert_allclose(found["log_hazard_ratio"], table["coefficient"] * deviations, rtol=1e-6)


def test_covariates_may_be_written_as_geo_has_them():
    table, values, options = reference("covariates")
    written = options["covariates"].assign(age=SAMPLES["age"].astype(str) + " yrs")
    written.iloc[::2, 1] = written["sex"].iloc[::2].str[0].str.upper()
    assert_matches_limma(Study(values, CASES, CONTROLS, covariates=written, **AS_GIVEN), table)
    written.loc["s03", "sex"] = "unknown"
    study = Study(values, CASES, CONTROLS, covariates=written)
    assert "s03" not in study.samples
    assert any("s03" in decision.reason for decision in study.decisions)


def test_a_covariate_that_is_the_group_is_refused():
    covariates = SAMPLES[["age"]].assign(ward=SAMPLES["is_case"].map({1: "east", 0: "west"}))
    with pytest.raises(InputError, match="'ward' cannot be told from the group"):
        Study(reference("covariates")[1], CASES, CONTROLS, covariates=covariates)


def test_a_gene_that_orders_the_events_is_pooled_and_called():
    values, studies = reference("cox")[1], []
    for seed in range(3):
        frame = values + np.random.default_rng(seed).normal(size=values.shape)
        frame.loc["g01"] = 12 - np.log1p(SAMPLES["time"])
        studies.append(Study.of_survival(frame, SAMPLES["time"], SAMPLES["event"], **AS_GIVEN))
    own = cdep.cox(studies[0]).table.loc["g01"]
    assert np.isfinite(own).all()
    assert own["p_up"] < 1e-10
    pooled = cdep.meta.random_effects(studies).table.loc["g01"]
    assert pooled["fdr"] < 0.05
    assert 0 < pooled["log_hazard_ratio_low"] < pooled["log_hazard_ratio"] < 10


def test_too_few_events_are_refused():
    with pytest.raises(InputError, match="3 events are too few"):
        Study.of_survival(reference("cox")[1], SAMPLES["time"], SAMPLES["time"].rank() <= 3)


def test_swirl_matches_limma(data):
    values, table = (
        pd.read_csv(data / f"designs/swirl.{part}.tsv.gz", sep="\t", index_col=0)
        for part in ("expr", "limma")
    )
    found = cdep.moderated_t(Study.of_ratios(values * [-1, 1, -1, 1])).table.loc[table.index]
    assert_allclose(found["t"], table["t"], rtol=1e-6, atol=1e-9)


def test_single_cells_are_summed_by_donor_without_being_made_dense(data, monkeypatch):
    cells = pytest.importorskip("anndata").read_h5ad(data / "designs/kang_ifnb.h5ad")
    dense = type(cells.X).toarray

    def only_sums(matrix, *arguments, **options):
        assert matrix.shape[0] <= 4
        return dense(matrix, *arguments, **options)

    groups = [cells.obs_names[cells.obs["condition"] == side] for side in ("stim", "ctrl")]
    with pytest.raises(InputError, match="single cells"):
        Study(cells, *groups)
    monkeypatch.setattr(type(cells.X), "toarray", only_sums)
    study = Study(cells, *groups, subject="donor")
    assert (len(study.case), len(study.control), len(set(study.blocks))) == (2, 2, 2)
    isg15 = cdep.moderated_t(study).table.loc["ISG15"]
    assert isg15["log2_fold_change"] > 3
    assert isg15["fdr_up"] < 0.05


def test_a_donor_with_a_few_cells_is_left_out():
    donors = pd.Series(np.repeat(list("abcdef"), [30, 4, 30, 30, 30, 30]))
    counts = pd.DataFrame(np.random.default_rng(0).poisson(3, (200, len(donors)))).rename(
        "g{}".format
    )
    case = donors.isin(list("abc"))
    study = Study(counts, donors.index[case], donors.index[~case], subject=donors)
    assert sorted(study.case) == ["a (case)", "c (case)"]
    assert any("fewer than 10 cells: 'b (case)'" in each.reason for each in study.decisions)
    sums = counts.T.groupby(donors).sum().T
    expected = cdep.moderated_t(Study(sums, list("ac"), list("def"), scale="counts")).table
    assert_allclose(cdep.moderated_t(study).table, expected)
    with pytest.raises(InputError, match="fewer than 10 cells: the case group has 1"):
        Study(counts, donors.index[:34], donors.index[~case], subject=donors)


def test_adjusting_for_age_leaves_only_the_planted_genes(data):
    noise = pd.read_csv(data / "noise/b_cell_leukaemia.tsv.gz", sep="\t", index_col=0)[:3000]
    rng, is_case = np.random.default_rng(0), np.arange(22) < 11
    follows_age, planted = (np.arange(len(noise)) % 20 == rest for rest in (0, 1))
    plain, adjusted = [], []
    for samples in rng.permutation(noise.columns)[:88].reshape(4, 22):
        age = pd.Series(rng.normal(50 + 15 * is_case, 10), samples, name="age")
        frame = noise[samples] + np.outer(follows_age, age - 57) / 20 + np.outer(planted, is_case)
        groups = frame, samples[is_case], samples[~is_case]
        plain.append(Study(*groups))
        adjusted.append(Study(*groups, covariates=age.to_frame()))
    for method in (cdep.meta.cdep, cdep.meta.random_effects, cdep.meta.replicability):
        before, after = (noise.index.isin(method(s).significant().index) for s in (plain, adjusted))
        assert before[follows_age].mean() > 0.5
        assert after[follows_age].mean() < 0.02
        assert after[planted].mean() > 0.8
