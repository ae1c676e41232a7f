import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from cdep import geo
from cdep.prepare.balance import balance
from scipy import stats

IS_CASE = np.arange(20) < 10


def by_group(case, control):
    return np.concatenate([np.resize(np.array(side, object), 10) for side in (case, control)])


def flagged(columns, adjusted=()):
    return [row.field for row in balance(pd.DataFrame(columns), IS_CASE, adjusted) if row.flagged]


@pytest.mark.parametrize(
    ("name", "case", "control"),
    [
        ("age", ["45 yrs", "50", "61"], ["60", "75 years", "unknown", "80"]),
        ("Gender", ["F", "female"], ["M", "male", "M", "m", "F"]),
        ("batch", [1, 2], [3]),
        ("tissue", ["blood"], ["bone marrow"]),
        ("tissue", ["tumour, colon"], ["tumour, rectum"] * 4 + ["tumour, colon"]),
    ],
)
def test_an_unbalanced_field_is_flagged_until_it_is_adjusted_for(name, case, control):
    columns = {name: by_group(case, control)}
    assert flagged(columns) == [name]
    assert flagged(columns, [name]) == []


@pytest.mark.parametrize(
    ("name", "case", "control"),
    [
        ("disease", ["asthma"], ["healthy"]),
        ("tissue", ["colon carcinoma", "metastasis"], ["mucosa"]),
        ("cell type", ["trisomic progenitors"], ["euploid progenitors"]),
        ("sex", ["F", "M"], ["F", "F", "M"]),
    ],
)
def test_the_groups_own_field_or_a_slight_difference_is_only_listed(name, case, control):
    (row,) = balance(pd.DataFrame({name: by_group(case, control)}), IS_CASE)
    assert not row.flagged


def test_a_small_difference_is_not_flagged_for_being_certain():
    is_case = np.arange(4000) < 2000
    ages = np.random.default_rng(0).normal(50 + 2 * is_case, 10)
    (row,) = balance(pd.DataFrame({"age": ages}), is_case)
    assert row.p < 1e-6
    assert not row.flagged


def test_fields_that_could_not_be_covariates_are_left_out():
    columns = {
        "title": [f"sample {number}" for number in range(20)],
        "organism": "Homo sapiens",
        "stage": by_group(["I", "II"], [None]),
        "weight": [*range(19), "heavy"],
    }
    assert balance(pd.DataFrame(columns), IS_CASE) == []


def test_groups_are_described_and_tested():
    ages, sexes = by_group([40, 50], [50, 70, 70, 80, "NA"]), by_group(["F"], ["M", "F"])
    age, sex = balance(pd.DataFrame({"age": ages, "sex": sexes}), IS_CASE)
    assert (age.case, age.control) == ("mean 45 (40 to 50)", "mean 67.5 (50 to 80), 2 unknown")
    assert (sex.case, sex.control) == ("female (10)", "female (5), male (5)")
    ranked = stats.mannwhitneyu([40, 50] * 5, [50, 70, 70, 80] * 2, use_continuity=False)
    assert age.p == pytest.approx(ranked.pvalue)
    pearson = stats.chi2_contingency([[10, 0], [5, 5]], correction=False).statistic
    assert sex.p == pytest.approx(stats.chi2.sf(pearson * 19 / 20, 1))
    assert json.loads(json.dumps(asdict(age)))["overlaps"] is True


def test_the_arthritis_series_is_unbalanced_in_age(data):
    samples = geo.read(data / "studies/arthritis_geo/GSE55584_series_matrix.txt.gz").samples
    is_case = samples["clinical status"].str.contains("rheumatoid").to_numpy()
    assert [row.field for row in balance(samples, is_case) if row.flagged] == ["age"]
