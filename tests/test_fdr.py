import numpy as np
import oracles
from cdep.fdr import false_discovery, student_95
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

P = st.floats(0, 1) | st.sampled_from([0.01, 0.5, 1e-300, np.nan])


@given(st.lists(P, min_size=1, max_size=60))
def test_matches_benjamini_hochberg_on_the_tested_genes(values):
    p = np.array(values)
    (fdr,), tested = false_discovery(p[None]), ~np.isnan(p)
    assert_array_equal(np.isnan(fdr), ~tested)
    # Below 1e-300, a product has lost digits.
    assert_allclose(fdr[tested], stats.false_discovery_control(p[tested]), atol=1e-300)


@given(st.lists(st.tuples(st.floats(0, 1), st.floats()), min_size=1, max_size=60))
def test_genes_are_ranked_by_their_scores(pairs):
    p, scores = np.array(pairs).T
    expected = oracles.envelope(oracles.pfp(p, scores), scores)
    assert_allclose(false_discovery(p[None], scores[None])[0], expected, atol=1e-300)


def test_each_row_is_adjusted_alone():
    p = np.array([[0.01, 0.04], [0.5, 0.1], [0.02, 0.9]]).T
    assert_allclose(false_discovery(p), [[0.03, 0.5, 0.03], [0.12, 0.15, 0.9]])


def test_the_95_per_cent_point_is_students():
    df = np.array([[1, 2.5, 7, 7], [300, np.inf, np.nan, 0]])
    np.testing.assert_allclose(student_95(df), stats.t.ppf(0.975, df), rtol=1e-9)
