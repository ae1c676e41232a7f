"""Moderated random effects, the prior included, beside the NumPy sketch and mashr.

For mashr, put the bin folder of an R that has it (conda-forge's r-mashr) first in PATH.
"""

from functools import partial

import moderated_random_effects as sketch
import numpy as np
from cdep.meta import pooling
from measure import faster, note, r_seconds, side_by_side, target

GENES = 20_000
# As many as an analysis gives the prior.
EVERY = GENES // 4000
# Its canonical covariances alone, which is its quickest use.
MASH = "data <- mash_set_data(x, 1); mash(data, cov_canonical(data), verbose = FALSE)"


def estimates(studies, genes=GENES):
    """One gene in ten changes, by an amount that varies between the studies."""
    rng = np.random.default_rng(studies)
    information = rng.uniform(1.5, 8, (studies, 1)) * np.ones(genes)
    error = np.exp(rng.normal(-1, 0.5, genes)) / np.sqrt(information)
    change = rng.normal(0, 0.7, genes) * (rng.random(genes) < 0.1)
    effect = change * rng.normal(1, 0.4, error.shape) + error * rng.normal(size=error.shape)
    return pooling.Estimates(effect, error, effect / error, information)


def ours(block, threads=None):
    sample = pooling.Estimates(*(array[:, ::EVERY] for array in vars(block).values()))
    found = pooling.pool(block, pooling.fit_prior(sample, threads), threads)
    return found.p, found.low, found.high


def main():
    for studies in (6, 200):
        block = estimates(studies)
        variances = 1 / block.information.astype(float)
        theirs = partial(sketch.pool, block.z * np.sqrt(variances), variances)
        every, one, baseline = side_by_side(partial(ours, block), partial(ours, block, 1), theirs)
        faster(f"{studies} studies against the sketch", every, baseline, least=10)
        leaving = side_by_side(partial(pooling.without_each, block, pooling.fit_prior(block)))[0]
        note(f"{one:.4g} s on one thread; leaving out each study takes {leaving:.4g} s")
        if studies == 6:
            mashr = r_seconds("mashr", block.z.T.astype(float), 0, MASH)
            faster("6 studies against mashr", every, mashr, least=2)
    few, many = side_by_side(*(partial(ours, estimates(n, 4000)) for n in (200, 2000)))
    target("2,000 studies over 200, time", many / few, most=12, detail=f"[{many:.4g} s]")


if __name__ == "__main__":
    main()
