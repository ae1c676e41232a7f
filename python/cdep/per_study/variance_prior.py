"""How alike the genes' variances are: Smyth's (2004) prior, fitted by moments."""

import numpy as np

from cdep._arrays import Floats
from cdep._core import special


def fit_variance_prior(
    variances: Floats, df: Floats, *, trend: Floats | None = None
) -> tuple[float, Floats]:
    """The prior's degrees of freedom, and its variance for each gene.

    The log of a scaled F variable has a known mean and variance (Smyth 2004, section 6.2), so
    whatever spread the log variances have beyond it belongs to the prior. With `trend`, the prior
    variance is a smooth function of it. All variances must be positive.
    """
    if len(variances) < 2:
        return 0.0, variances
    levels = df.astype(np.intp)
    halves = np.maximum(np.arange(levels.max() + 1) / 2, 0.5)
    digamma, trigamma, _ = np.array(list(map(special.polygammas, halves.tolist()))).T
    centred = np.log(variances) - (digamma - np.log(halves))[levels]
    fitted, parameters = (
        (centred.sum() / len(centred), 1) if trend is None else _smooth(centred, trend)
    )
    spread = np.square(centred - fitted).sum() / max(len(centred) - parameters, 1)
    excess = spread - trigamma[levels].sum() / len(levels)
    if excess <= 0:
        common = variances.mean() if trend is None else np.exp(fitted)
        return np.inf, np.full(len(variances), common)
    half = _inverse_trigamma(float(excess))
    prior = np.exp(fitted + special.polygammas(half)[0] - np.log(half))
    return 2 * half, np.full(len(variances), prior)


def _inverse_trigamma(target: float) -> float:
    """Newton's method on the reciprocal, which is nearly straight (Smyth 2004, appendix)."""
    root = 0.5 + 1 / target
    for _ in range(100):
        _, trigamma, slope = special.polygammas(root)
        step = trigamma * (1 - trigamma / target) / slope
        root += step
        # The error after a step is about the step squared.
        if abs(step) < 1e-6 * root:
            break
    return root


def _smooth(values: Floats, along: Floats) -> tuple[Floats, int]:
    """A natural cubic spline with up to four knots at quantiles, and its number of parameters."""
    count = 1 + sum(len(values) >= least for least in (3, 6, 30))
    knots = np.unique(np.quantile(along, np.linspace(0, 1, count)))
    if len(knots) < 2:
        return np.full_like(values, values.mean()), 1
    x = (along - knots[0]) / np.ptp(knots)
    knots = (knots - knots[0]) / np.ptp(knots)
    cubes = [np.maximum(x - knot, 0) ** 3 / (1 - knot) for knot in knots[:-1]]
    basis = np.array([np.ones_like(x), x, *(cube - cubes[-1] for cube in cubes[:-1])])
    # einsum, unlike BLAS, adds in one order at any thread count.
    gram, moments = np.einsum("ig,jg->ij", basis, basis), np.einsum("ig,g->i", basis, values)
    return np.einsum("i,ig->g", np.linalg.lstsq(gram, moments)[0], basis), len(basis)
