from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cdep import InputError, Study
from cdep.prepare.counts import log_cpm, tmm_factors

FIXTURES = Path(__file__).parents[1] / "fixtures" / "tmm"


def fixture(name):
    return pd.read_csv(FIXTURES / f"{name}.tsv", sep="\t", index_col=0)


def study_of(counts, **options):
    return Study(counts, ["s1", "s2", "s3"], ["s4", "s5", "s6"], **options)


def test_factors_and_log_cpm_are_edgers():
    counts = fixture("counts").to_numpy(float)
    factors = tmm_factors(counts)
    np.testing.assert_allclose(factors, fixture("factors")["all"], rtol=1e-10)
    logs = log_cpm(counts, counts.sum(axis=0) * factors)
    np.testing.assert_allclose(logs[:30], fixture("log_cpm"), rtol=1e-10)


def test_factors_of_sparse_counts_are_edgers():
    rows = np.arange(1, 301)
    sparse = fixture("counts").to_numpy(float) * (rows % 5 == 0)[:, None]
    sparse[rows - 1, rows % 6] = 1
    np.testing.assert_allclose(tmm_factors(sparse), fixture("factors")["sparse"], rtol=1e-10)


@pytest.mark.parametrize(
    ("file", "factors"),
    list(fixture("real_factors")["factors"].items()),
    ids=lambda text: text[:30],
)
def test_factors_of_real_counts_are_edgers(file, factors, data):
    counts = pd.read_csv(data / file, sep="\t", index_col=0).to_numpy(float)
    np.testing.assert_allclose(tmm_factors(counts), np.array(factors.split(","), float), rtol=1e-6)


def test_the_filter_keeps_genes_of_one_group_whatever_the_labels():
    counts = fixture("counts")
    counts.loc["RPS4Y1"], counts.loc["STRAY"] = [60, 20, 0, 0, 0, 0], [0, 0, 0, 900, 0, 0]
    study = study_of(counts)
    assert (study.scale, "RPS4Y1" in study.genes, "STRAY" in study.genes) == ("counts", True, False)
    relabelled = Study(counts, ["s1", "s6"], ["s2", "s3", "s4", "s5"])
    assert relabelled.expression[list(study.samples)].equals(study.expression)


def test_tallies_are_dropped_and_versions_summed():
    counts = fixture("counts").set_axis([f"ENSG{number:011}" for number in range(300)])
    halves = [
        (counts // 2).add_suffix(".1", axis=0),
        (counts - counts // 2).add_suffix(".1_PAR_Y", axis=0),
    ]
    tallies = pd.DataFrame(10**6, ["__no_feature", "N_unmapped"], counts.columns)
    assert study_of(pd.concat([*halves, tallies])).expression.equals(study_of(counts).expression)


def test_impossible_counts():
    with pytest.raises(InputError, match="cannot be negative"):
        study_of(fixture("counts") - 1, scale="counts")
    with pytest.raises(InputError, match="no reads"):
        study_of(fixture("counts").assign(s2=0))
