import cdep
import numpy as np
import oracles
import pandas as pd
import pytest
from numpy.testing import assert_allclose


@pytest.mark.parametrize("test", ["moderated_t", "permutation_t"])
@pytest.mark.parametrize("r", [1, 2, 3, 4])
def test_matches_adafilter(patchy, r, test):
    tables = [getattr(cdep, test)(study).table for study in patchy]
    found = cdep.meta.replicability(patchy, r=r, test=test).table
    for side in ("up", "down"):
        p = np.array([table[f"p_{side}"].reindex(found.index) for table in tables])
        assert_allclose(found[f"fdr_{side}"], np.nan_to_num(oracles.adafilter(p, r), nan=1))


@pytest.mark.parametrize(("count", "r"), [(2, 2), (3, 2), (4, 3)])
def test_r_is_a_majority_and_is_stated(patchy, count, r):
    result = cdep.meta.replicability(patchy[:count])
    assert f"at least {r} of the {count}" in result.hypothesis


def test_a_huge_change_in_too_few_studies_is_not_called():
    rng = np.random.default_rng(0)
    tables = [pd.DataFrame({"logFC": 1.0, "pvalue": rng.uniform(size=500)}) for _ in range(5)]
    for number, table in enumerate(tables):
        table["gene"] = [f"g{row}" for row in table.index]
        table["logFC"] = rng.choice([-1.0, 1.0], len(table))
        table.loc[:1, "pvalue"] = 0.5
        table.loc[[0] * (number < 2) + [1] * (number < 3), ["logFC", "pvalue"]] = 1.0, 1e-30
    assert cdep.meta.replicability(tables).significant().index.tolist() == ["g1"]


@pytest.mark.parametrize("r", [0, 5, 2.5, True])
def test_an_impossible_r_is_refused(patchy, r):
    with pytest.raises(cdep.InputError, match="r must be a whole number from 1 to 4"):
        cdep.meta.replicability(patchy, r=r)


def test_finds_genes_where_agreement_by_chance_is_common(metastasis):
    assert len(cdep.meta.replicability(metastasis).significant()) >= 50
