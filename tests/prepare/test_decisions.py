"""The automatic choices of scale and normalisation."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cdep import Study
from cdep.prepare.quantile import quantile_normalize
from cdep.sheet.studies import read_studies

RANDOM = np.random.default_rng(0)
LOGS = RANDOM.normal(8, 2, (3000, 1)) + RANDOM.normal(0, 0.4, (3000, 10))
COUNTS = RANDOM.poisson(2 ** (2 * LOGS - 12))
TPM = COUNTS / COUNTS.sum(axis=0) * 1e6


def study_of(values, **options):
    frame = pd.DataFrame(values).add_prefix("g", axis=0)
    return Study(frame, frame.columns[:5], frame.columns[5:], **options)


def choice(study, step):
    return next(decision.choice for decision in study.decisions if decision.step == step)


SCALES = {
    "logs": (LOGS, "log"),
    "centred logs": (LOGS - LOGS.mean(axis=1, keepdims=True), "log"),
    "log2(TPM + 1)": (np.log2(TPM + 1), "log"),
    "rounded logs": (LOGS.round().clip(1), "log"),
    "intensities": (2**LOGS, "linear"),
    "whole intensities": ((2**LOGS).round() + 1, "linear"),
    "intensities less background": (2**LOGS - 100, "linear"),
    "ratios": (2 ** (LOGS - LOGS.mean(axis=1, keepdims=True)), "linear"),
    "TPM": (TPM, "linear"),
    "low FPKM": (TPM / 200, "linear"),
    "counts": (COUNTS, "counts"),
    "estimated counts": (COUNTS * np.where(RANDOM.random((3000, 1)) < 0.5, 1, 0.937), "counts"),
}


@pytest.mark.parametrize("kind", SCALES)
def test_scale(kind):
    values, scale = SCALES[kind]
    study = study_of(values)
    assert study.scale == choice(study, "scale") == scale
    assert np.isfinite(study.values).all()


def test_a_gene_that_is_off_in_one_group_keeps_its_change():
    for values in (TPM.copy(), 2**LOGS):
        values[0] = [300] * 5 + [0] * 5
        study = study_of(values)
        gene = study.expression.loc["g0"]
        assert gene[study.case].min() > gene[study.control].max() + 3


@pytest.mark.parametrize(
    ("values", "method"),
    [
        (LOGS + np.linspace(-0.5, 0.5, 10), "shift"),
        (2**LOGS * np.tile([1, 1.7], 5), "shift"),
        (LOGS + 1.5 * (np.arange(10) == 3), "shift"),
        ((LOGS - 8) * np.linspace(0.6, 1.4, 10) + 8, "quantile"),
    ],
)
def test_unnormalised_arrays_are_normalised(values, method):
    def disagreement(study):
        return np.ptp(np.quantile(study.values, [0.1, 0.5, 0.9], axis=1), axis=1).max()

    study = study_of(values)
    assert choice(study, "normalize") == method
    assert disagreement(study) < (1e-9 if method == "quantile" else 0.15)
    assert disagreement(study_of(values, normalize="none")) > 0.5


@pytest.mark.parametrize("shift", [0.5, 1, 2, 3, 6])
@pytest.mark.parametrize(("genes", "noise"), [(200, 1), (3000, 1), (3000, 0.3), (3000, 2)])
@pytest.mark.parametrize("baseline", [0, 2])
def test_true_changes_are_not_taken_for_a_lack_of_normalisation(shift, genes, noise, baseline):
    random = np.random.default_rng(1)
    values = random.normal(0, baseline, (genes, 1)) + random.normal(0, noise, (genes, 10))
    values[: genes // 4, :5] += shift
    assert choice(study_of(values), "normalize") == "none"


@pytest.mark.filterwarnings("ignore:.*into dates")
def test_real_normalised_studies_keep_their_distributions(data):
    noise = pd.read_csv(data / "noise" / "b_cell_leukaemia.tsv.gz", sep="\t", index_col=0)
    studies = [
        Study(noise, noise.columns[at : at + 3], noise.columns[at + 3 : at + 6])
        for at in range(0, 90, 6)
    ]
    for name in ("prostate_metastasis", "prostate_tumour_normal", "multicancer_metastasis"):
        studies += read_studies(data / "studies" / name / "studies.csv")
    assert {study.scale for study in studies} == {"log"}
    assert {choice(study, "normalize") for study in studies} == {"none", "shift"}


def test_quantile_normalisation_is_limmas_with_ties_and_gaps():
    folder = Path(__file__).parents[1] / "fixtures" / "tmm"
    counts, expected = (
        pd.read_csv(folder / name, sep="\t", index_col=0) for name in ("counts.tsv", "quantile.tsv")
    )
    logs = np.log2(counts[:30] + 1).mask(expected.isna())
    np.testing.assert_allclose(quantile_normalize(logs.to_numpy()), expected, rtol=1e-10)
