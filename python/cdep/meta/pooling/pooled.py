"""Each gene's pooled effect, interval and test, given the prior."""

from dataclasses import dataclass

import numpy as np

from cdep import _core
from cdep._arrays import Floats, Singles
from cdep._runtime import runtime
from cdep.fdr import NORMAL_95, normal_tails
from cdep.meta.pooling.estimates import Estimates
from cdep.meta.pooling.prior import Prior


@dataclass(frozen=True)
class Interval:
    """An effect with its standard error and 95% interval."""

    effect: Floats
    standard_error: Floats

    @property
    def low(self) -> Floats:
        return self.effect - NORMAL_95 * self.standard_error

    @property
    def high(self) -> Floats:
        return self.effect + NORMAL_95 * self.standard_error


@dataclass(frozen=True)
class Pooled(Interval):
    """One entry a gene. In one study, a gene has that study's effect, an interval, and no more.

    Attributes:
        tau2: The variance of the effect between studies.
        q: Cochran's Q.
        i2: tau2 as a share of a typical study's whole variance, in per cent.
        z: The test's normal score, which has the effect's sign and does not underflow.
    """

    tau2: Floats
    q: Floats
    i2: Floats
    z: Floats

    @property
    def p(self) -> Floats:
        """Up and down x genes."""
        return normal_tails(self.z)


def pool(block: Estimates, prior: Prior, threads: int | None = None) -> Pooled:
    """Pool any block of genes; given the prior, no gene depends on another."""
    rows = np.empty((6, block.z.shape[1]), np.float32)
    with runtime("Random effects", threads) as running:
        for genes, part, scales in prior.parts(block):
            rows[:5, genes] = _core.pooling.effects(part, scales.effect, running)
            rows[5, genes] = _core.pooling.scores(part, scales.test, running)[0]
    effect, error, tau2, q, i2, z = rows
    # The two scales weigh the studies differently. A gene whose direction turns on that has
    # shown none, so its score follows the effect, and is too weak to be called.
    z = np.where(z * effect < 0, -z.clip(-1, 1), z)
    return Pooled(*(column.astype(float) for column in (effect, error, tau2, q, 100 * i2, z)))


def without_each(block: Estimates, prior: Prior, threads: int | None = None) -> Singles:
    """Studies x genes: the normal score without that study; NaN where fewer than two remain."""
    z = np.empty_like(block.z)
    with runtime("Leaving out each study", threads) as running:
        for genes, part, scales in prior.parts(block):
            z[:, genes] = _core.pooling.scores_without_each(part, scales.test, running)
    return z


def weight_shares(block: Estimates, prior: Prior, threads: int | None = None) -> Singles:
    """Studies x genes: the weights, summing to 1, whose mean of the effects is the pooled one."""
    shares = np.empty_like(block.z)
    with runtime("Random effects", threads) as running:
        for genes, part, scales in prior.parts(block):
            shares[:, genes] = _core.pooling.shares(part, scales.effect, running)
    return shares
