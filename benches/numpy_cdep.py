"""CDEP's default path in vectorised NumPy: the speed baseline.

It takes complete matrices (genes x samples, log scale) and breaks ties arbitrarily, which makes
it faster than a correct program has any right to be. It is not a reference for ties or gaps.
"""

import itertools
import math

import numpy as np
from scipy import optimize, special, stats

THRESHOLDS = (np.arange(100) + 0.5) / 100
WEIGHTS = (2 - 2 * THRESHOLDS) / 100


def labellings(is_case, permutations, rng):
    """Every labelling where there are few enough, else a random sample of them."""
    size, cases = len(is_case), int(is_case.sum())
    if math.comb(size, cases) > permutations:
        return rng.permuted(np.tile(is_case, (permutations, 1)), axis=1)
    return np.array(
        [np.isin(np.arange(size), c) for c in itertools.combinations(range(size), cases)]
    )


def mean_log_ranks(values, labels):
    """Log rank products, up and down, for each row of `labels`; each sample pair is ranked once."""
    genes, size = values.shape
    first, second = np.triu_indices(size, 1)
    columns = np.ascontiguousarray(values.T, dtype="f4")
    log_rank = np.log(np.arange(1, genes + 1, dtype="f4"))
    forward = np.empty((len(first), genes), "f4")
    backward = np.empty_like(forward)
    for pair, (i, j) in enumerate(zip(first, second, strict=False)):
        order = np.argsort(columns[j] - columns[i])
        forward[pair, order] = log_rank
        backward[pair, order] = log_rank[::-1]
    comparisons = np.float32(labels[0].sum() * (~labels[0]).sum())
    i_is_case = (labels[:, first] & ~labels[:, second]) / comparisons
    j_is_case = (~labels[:, first] & labels[:, second]) / comparisons
    return i_is_case @ forward + j_is_case @ backward, i_is_case @ backward + j_is_case @ forward


def prior_degrees_of_freedom(values, is_case):
    """Smyth's (2004) d0: how alike the genes' residual variances are."""
    df = len(is_case) - 2
    squares = sum(values[:, g].var(axis=1) * g.sum() for g in (is_case, ~is_case))
    excess = np.log(squares[squares > 0]).var(ddof=1) - special.polygamma(1, df / 2)
    if excess < 1e-6:
        return 1e6
    return 2 * optimize.brentq(lambda x: special.polygamma(1, x) - excess, 1e-3, 1e7)


def rank_product(values, is_case, permutations, rng):
    """[(p, fdr) up, (p, fdr) down] under the standardised label-permutation null."""
    labels = np.vstack([is_case, labellings(is_case, permutations, rng)])
    df, prior_df = len(is_case) - 1, float(prior_degrees_of_freedom(values, is_case))
    sides = []
    for logs in mean_log_ranks(values, labels):
        variance = logs[1:].var(axis=0)
        shrunk = (df * variance + prior_df * np.median(variance)) / (df + prior_df)
        z = (logs - logs[1:].mean(axis=0)) / np.sqrt(shrunk)
        null = np.sort(z[1:], axis=None)
        p = (np.searchsorted(null, z[0], "right") + 1) / (null.size + 1)
        sides.append((p, np.minimum(p * len(p) / stats.rankdata(z[0], "max"), 1)))
    return sides


def mixture_weights(p):
    """Posterior mode of the three Beta components' weights, on the unconstrained scale."""
    p = np.clip(p, 1e-7, 1 - 1e-7)
    log_p, log_q = np.log(p), np.log1p(-p)

    def loss(x):
        theta = special.log_softmax([x[0], 0, x[1]])
        b1, a2, b2, a3 = np.exp(x[2:])
        low = theta[0] + x[2] + (b1 - 1) * log_q
        middle = theta[1] + (a2 - 1) * log_p + (b2 - 1) * log_q - special.betaln(a2, b2)
        high = theta[2] + x[5] + (a3 - 1) * log_p
        prior = theta @ [1, 18, 1] + x[2:] @ [400, 4, 1, 400] - np.exp(x[2:]) @ [20, 2, 1, 20]
        return -(np.log(np.exp(low) + np.exp(middle) + np.exp(high)).sum() + prior)

    x = optimize.minimize(loss, [-3, -3, 3, 0.3, 0.3, 3], method="L-BFGS-B").x
    return special.softmax([x[0], 0, x[1]])


def likelihood_terms(fdr, unregulated, queries):
    """One study's share of the expected minus log likelihood, for each FDR in `queries`."""
    called = np.searchsorted(np.sort(fdr), THRESHOLDS)
    rate = np.clip(THRESHOLDS * called / unregulated, 1e-300, 1 - 1e-6)
    hits = np.append(np.cumsum((WEIGHTS * -np.log(rate))[::-1])[::-1], 0)
    misses = np.append(0, np.cumsum(WEIGHTS * -np.log1p(-rate)))
    return (hits + misses)[np.searchsorted(THRESHOLDS, queries, "right")]


def shuffle_fdr(terms, measured, permutations, rng):
    """Equation 4, shuffling each study's terms among the genes that it measured."""
    observed = terms.sum(axis=0)
    null = np.zeros((permutations, terms.shape[1]))
    for row, mask in zip(terms, measured, strict=False):
        null[:, ~mask] += row[~mask]
        null[:, mask] += rng.permuted(np.tile(row[mask], (permutations, 1)), axis=1)
    null = np.sort(null, axis=None)
    expected = (null.size - np.searchsorted(null, observed - 1e-9)) / permutations
    order = np.argsort(observed)
    fdr = np.empty_like(observed)
    fdr[order] = np.minimum.accumulate((expected / stats.rankdata(-observed, "max"))[order])
    return np.minimum(fdr, 1)


def cdep(studies, permutations=1000, seed=0):
    """Genes and their FDRs, up and down, from a list of (DataFrame, is_case array)."""
    rng = np.random.default_rng(seed)
    genes = np.unique(np.concatenate([frame.index.to_numpy(str) for frame, _ in studies]))
    terms = np.empty((2, len(studies), len(genes)))
    measured = np.zeros(terms.shape[1:], bool)
    for s, (frame, is_case) in enumerate(studies):
        rows = np.searchsorted(genes, frame.index.to_numpy(str))
        measured[s, rows] = True
        for side, (p, fdr) in enumerate(rank_product(frame.to_numpy(), is_case, permutations, rng)):
            filled = np.full(len(genes), np.median(fdr))
            filled[rows] = fdr
            terms[side, s] = likelihood_terms(fdr, len(p) * (1 - mixture_weights(p)[0]), filled)
    return genes, *(shuffle_fdr(side, measured, permutations, rng) for side in terms)
