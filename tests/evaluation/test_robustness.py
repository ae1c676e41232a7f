import cdep
import numpy as np
import pytest
from cdep.meta.registry import METHODS


@pytest.fixture(scope="module")
def studies():
    return cdep.simulate(genes=500, sizes=[(6, 6)] * 4, effect=1.5, coverage=0.8).studies


@pytest.mark.parametrize("method", METHODS)
def test_each_column_is_the_analysis_of_the_other_studies(studies, method):
    found = cdep.leave_one_out(studies, method=method)
    others = getattr(cdep.meta, method)(studies[1:]).significant(0.2)
    genes = others.index[others["direction"] == found.result.table["direction"][others.index]]
    ours, theirs = found.fdr.loc[genes, "study1"], others.loc[genes, "fdr"]
    assert len(genes) > 10
    if method == "random_effects":
        # It keeps the prior that all the studies gave.
        assert ((ours <= 0.05) == (theirs <= 0.05)).mean() > 0.9
    else:
        np.testing.assert_array_equal(ours, theirs)


def test_survivors_count_the_reruns_that_keep_a_gene(studies):
    found = cdep.leave_one_out(studies)
    survivors = found.survivors(0.05)
    assert survivors["robust"].any()
    assert (survivors["robust"] == (survivors["survives"] == 4)).all()
    gene = survivors.index[-1]
    assert found.fdr.loc[gene, survivors.loc[gene, "worst_without"]] == found.fdr.loc[gene].max()


def test_two_studies_leave_too_few(studies):
    with pytest.raises(cdep.InputError, match="at least three"):
        cdep.leave_one_out(studies[:2])
