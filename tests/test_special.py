"""The core's special functions, against SciPy's."""

import numpy as np
import pytest
from cdep._core import special
from numpy.testing import assert_allclose
from scipy import special as oracle

POSITIVE = np.geomspace(1e-6, 1e8, 300)


@pytest.mark.parametrize("df", [0.3, 1, 2, 3.7, 6, 25.2, 199, 201, 5000, 1e6, 1e9, 1e12, np.inf])
def test_students_tail(df):
    t = np.concatenate([np.linspace(-8, 8, 801), np.geomspace(8, 1e30, 200), [np.inf, np.nan]])
    found = special.student_tails(t, np.full_like(t, df))
    tolerance = 1e-10 if df < 1e7 else 1e-6
    assert_allclose(found, oracle.stdtr(df, -np.abs(t)), rtol=tolerance, atol=1e-290)


def test_students_tail_follows_each_genes_degrees_of_freedom():
    df = np.array([4, 4, 9, 0, np.nan, 4, 0])
    t = np.array([2, 1, 2, 2, 2, 2, 0.0])
    assert_allclose(special.student_tails(t, df), oracle.stdtr(df, -t), rtol=1e-12)


def test_the_normal_tail_and_its_inverse():
    z = np.array([np.linspace(-6, 37, 500), np.full(500, np.nan)]).T
    assert_allclose(special.normal_tail(z), oracle.ndtr(-z), rtol=1e-12)
    tails = np.array([*np.geomspace(1e-300, 1, 2000), *np.linspace(0, 1, 101), np.nan, 2])
    assert_allclose(special.normal_score(tails), -oracle.ndtri(tails), rtol=1e-13)


def test_the_gamma_function_and_its_derivatives():
    assert_allclose(special.log_gamma(POSITIVE), oracle.gammaln(POSITIVE), rtol=1e-13)
    expected = oracle.polygamma([0, 1, 2], POSITIVE[:, None])
    assert_allclose([special.polygammas(x) for x in POSITIVE], expected, rtol=1e-12)


@pytest.mark.parametrize("df", [1, 2, 7, 300, 4000])
def test_the_chi_square_tail(df):
    squares = np.array([0, *np.geomspace(1e-6, 1000 + df, 200), np.inf, np.nan])
    found = special.chi_square_tails(squares, np.full_like(squares, df))
    assert_allclose(found, oracle.chdtrc(df, squares), rtol=1e-10)
