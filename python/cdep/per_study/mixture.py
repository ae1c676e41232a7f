"""The CDEP paper's mixture of three Beta distributions for one-sided p-values.

    p ~ w1 Beta(1, b1) + w2 Beta(a2, b2) + w3 Beta(a3, 1)

The components are the genes that change this way, do not change, and change the other way.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cdep._arrays import Floats
from cdep._core import special
from cdep.errors import InputError, require_choice, require_whole
from cdep.per_study.laplace import Point, Posterior, find_mode, posterior_mean

METHODS = ("map", "mcmc")

WEIGHT_PRIOR = np.array([1.0, 18.0, 1.0])
# Gamma priors of b1, a2, b2 and a3.
SHAPE_PRIOR = np.array([400.0, 4.0, 1.0, 400.0])
RATE_PRIOR = np.array([20.0, 2.0, 1.0, 20.0])

_EDGE = 1e-7
_BINS_PER_LOGIT = 25
# The middle component may be a hump beside two peaks, or a U that takes in both. Each is a mode.
_STARTS = np.array([[-3, -3, 3, 0.3, 0.3, 3], [-6, -6, 3, -0.5, -0.5, 3]])
# The component that each parameter belongs to.
_OWNER = np.array([0, 2, 0, 1, 1, 2])


@dataclass(frozen=True, eq=False)
class Mixture:
    """`weights` are the three components'; `shapes` are b1, a2, b2 and a3.

    They are posterior means. From MCMC, `r_hat` is the worst over all parameters, and
    `effective_size` the least.
    """

    weights: Floats
    shapes: Floats
    r_hat: float | None = None
    effective_size: float | None = None

    def densities(self, p: Floats) -> Floats:
        """Each component's weighted density at `p`, as three rows."""
        return np.exp(_log_densities(np.log(self.weights), self.shapes, np.log(p), np.log1p(-p)))


@dataclass(frozen=True)
class Binned:
    """p-values in narrow bins of their logit: each bin's size, mean log p and mean log (1 - p)."""

    counts: Floats
    log_p: Floats
    log_q: Floats


def fit_mixture(p_values: ArrayLike, *, method: str = "map", seed: int = 0) -> Mixture:
    """Fit the mixture under the paper's priors (Tsoi 2011). NaN is left out.

    Args:
        method: "map" finds the posterior mode and corrects it for skew, in milliseconds.
            "mcmc" samples with PyMC.

    Example:
        >>> import cdep, numpy as np
        >>> rng = np.random.default_rng(0)
        >>> p = np.concatenate([rng.beta(1, 20, 2000), rng.uniform(size=8000)])
        >>> cdep.fit_mixture(p).weights.round(1).tolist()
        [0.2, 0.8, 0.0]
    """
    require_choice("mixture method", method, METHODS)
    require_whole("seed", seed, 0, 2**64 - 1)
    posterior = _posterior(_binned(p_values))
    mode = min((find_mode(posterior, start) for start in _STARTS), key=lambda x: posterior(x).loss)
    if method == "map":
        weights, shapes = np.split(posterior_mean(_weights_and_shapes, posterior, mode), [3])
        return Mixture(weights / weights.sum(), shapes)
    from cdep.per_study.mixture_sampling import diagnose, sample_posterior

    draws = _weights_and_shapes(sample_posterior(posterior, mode, seed))
    weights, shapes = np.split(draws.mean(axis=(0, 1)), [3])
    return Mixture(weights, shapes, *diagnose(draws))


def _binned(p_values: ArrayLike) -> Binned:
    try:
        p = np.asarray(p_values, float).ravel()
    except (TypeError, ValueError) as error:
        raise InputError(f"p-values must be numbers: {error}.") from None
    p = np.sort(p[~np.isnan(p)])
    if len(p) == 0 or p[0] < 0 or p[-1] > 1:
        raise InputError("the mixture needs at least one p-value, and all between 0 and 1.")
    p = p.clip(_EDGE, 1 - _EDGE)
    log_p, log_q = np.log(p), np.log1p(-p)
    starts = np.flatnonzero(np.diff(np.floor((log_p - log_q) * _BINS_PER_LOGIT), prepend=-np.inf))
    counts = np.diff(starts, append=len(p)).astype(float)
    return Binned(counts, *(np.add.reduceat(logs, starts) / counts for logs in (log_p, log_q)))


def _log_densities(log_weights: Floats, shapes: Floats, log_p: Floats, log_q: Floats) -> Floats:
    b1, a2, b2, a3 = shapes
    a, b = np.array([[1, a2, a3], [b1, b2, 1]])[:, :, None]
    log_betas = special.log_gamma(a) + special.log_gamma(b) - special.log_gamma(a + b)
    return np.asarray(log_weights[:, None] - log_betas + (a - 1) * log_p + (b - 1) * log_q)


def _parameters(x: Floats) -> tuple[Floats, Floats]:
    """Log weights and shapes, from two logits and four logarithms along the last axis."""
    logits = x[..., [0, 0, 1]] * [1, 0, 1]
    return logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True), np.exp(x[..., 2:])


def _weights_and_shapes(x: Floats) -> Floats:
    log_weights, shapes = _parameters(x)
    return np.concatenate([np.exp(log_weights), shapes], axis=-1)


def _posterior(data: Binned) -> Posterior:
    """On the unconstrained scale, and with that scale's Jacobian.

    Sums over bins use einsum, which unlike BLAS adds in one order at any thread count.
    """
    log_p, log_q, counts = data.log_p, data.log_q, data.counts
    # The derivative of its component's log density by each parameter is a + b x this row.
    statistics = np.array([0 * log_p, 0 * log_p, log_q, log_p, log_q, log_p])
    size = counts.sum() + WEIGHT_PRIOR.sum()

    def at(x: Floats) -> Point:
        log_weights, shapes = _parameters(x)
        logs = _log_densities(log_weights, shapes, log_p, log_q)
        peak = logs.max(axis=0)
        densities = np.exp(logs - peak)
        total = densities.sum(axis=0)
        value = (counts * (np.log(total) + peak)).sum() + WEIGHT_PRIOR @ log_weights
        value += SHAPE_PRIOR @ x[2:] - RATE_PRIOR @ shapes
        middle, outer = shapes[1:3], np.exp(log_weights[::2])
        digamma, trigamma, _ = np.array(list(map(special.polygammas, (*middle, middle.sum())))).T
        a = np.array([1, 1, 1, *middle * (digamma[2] - digamma[:2]), 1])
        slopes = a[:, None] + np.array([0, 0, *shapes])[:, None] * statistics
        shares = (densities / total)[_OWNER]
        pulls = shares * slopes
        likelihood = np.einsum("pb,b->p", pulls, counts)
        prior = [*WEIGHT_PRIOR[::2] - size * outer, *SHAPE_PRIOR - RATE_PRIOR * shapes]

        def curvature() -> Floats:
            claimed, weighted = np.einsum("pb,b->p", shares, counts), pulls * counts
            # Not knowing which component a gene is from flattens the likelihood.
            second = np.einsum("pb,qb->pq", weighted, slopes) * (_OWNER[:, None] == _OWNER)
            second -= np.einsum("pb,qb->pq", weighted, pulls)
            second[:2, :2] -= size * (np.diag(outer) - np.outer(outer, outer))
            own = likelihood[2:] - claimed[2:] * [1, 0, 0, 1] - RATE_PRIOR * shapes
            second[2:, 2:] += np.diag(own)
            trigammas = trigamma[2] - np.diag(trigamma[:2])
            second[3:5, 3:5] += claimed[3] * np.outer(middle, middle) * trigammas
            return np.asarray(-second)

        return Point(-value, -(likelihood + prior), curvature)

    return at
