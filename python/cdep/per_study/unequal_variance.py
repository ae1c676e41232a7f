"""A small group that is noisier than the large one (the Behrens-Fisher problem).

The pooled variance then mostly measures the large group, while the error of the difference mostly
comes from the small one, so the t and its permutations both overstate the evidence. Five samples
say little of their own variance, which is why Welch's test has so little power. Here the ratio of
the two variances has a prior that is learnt from all genes, and a gene's p-value is the posterior
mean of its p-value given the ratio.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cdep import _core
from cdep._arrays import Flags, Floats, Ints
from cdep._runtime import Runtime
from cdep.model.design import Design, Groups, Samples
from cdep.per_study.contrast import Contrast, ratio

# Between groups nearer in size than 2 to 3, the pooled t is robust as it stands.
_LEAST_MAJORITY = 0.6
# In log likelihood. Without this much evidence, the variances are taken to be equal.
_LEAST_GAIN = 10
_LOWEST, _HIGHEST, _STEPS = -3, 8, 8
_RATIOS = 2.0 ** np.arange(_LOWEST, _HIGHEST + 1)[:, None]
_OBSERVED = 2.0 ** (np.arange(_LOWEST * _STEPS, _HIGHEST * _STEPS + 1) / _STEPS)
_T_STEP, _T_NODES = 0.5, 41
_EM_ROUNDS = 100


@dataclass(frozen=True)
class UnequalVariance:
    """A gene's observed ratio is `_OBSERVED[level]`. The tables are true x observed ratios.

    Attributes:
        small: The samples of the small group.
        share: Each gene's share of its residual squares that is theirs.
        inflation: The variance of the difference over that which the pooled t assumes.
    """

    small: Flags
    share: Floats
    level: Ints
    posterior: Floats
    inflation: Floats

    @property
    def widening(self) -> Floats:
        """By what each gene's standard error is multiplied."""
        return np.asarray(np.sqrt((self.posterior * self.inflation).sum(axis=0))[self.level])

    @cached_property
    def _fair(self) -> Floats:
        """Observed ratios x nodes of t: the score with the posterior mean of t's tails."""
        nodes = _T_STEP * np.arange(_T_NODES)
        tails = _core.special.normal_tail(nodes / np.sqrt(self.inflation)[..., None])
        return _core.special.normal_score(np.einsum("ro,rot->ot", self.posterior, tails))

    def discount(self, t: Floats) -> Floats:
        """By what each t is multiplied, to make it fair."""
        place = np.nan_to_num(np.abs(t) / _T_STEP, posinf=_T_NODES).clip(1, _T_NODES - 1)
        above = np.ceil(place).astype(np.intp)
        low, high = self._fair[self.level, above - 1], self._fair[self.level, above]
        return np.asarray((high - (above - place) * (high - low)) / (place * _T_STEP))

    def evened(self, samples: Samples, t: Floats) -> Samples:
        """Values whose labels can be permuted: the small group is drawn in, until t is fair.

        Its scatter shrinks as well as its mean, because one wild sample sways a rank product.
        """
        values, blocks = samples.values, samples.blocks
        centres = np.empty((self.small.sum(), values.shape[1]))
        for block in np.unique(blocks[self.small]):
            centres[blocks[self.small] == block] = _means(values[~self.small & (blocks == block)])
        away, discount = values[self.small] - centres, self.discount(t)
        difference = _means(away)
        pooled = np.sqrt(1 - self.share * (1 - discount**2))
        change = (discount - 1) * away + discount * (pooled - 1) * difference
        evened = values.copy()
        evened[self.small] += np.nan_to_num(change)
        return replace(samples, values=evened)


def unequal_variance(
    values: Floats, design: Design, fit: Contrast, runtime: Runtime
) -> UnequalVariance | None:
    """None where the groups are of like size, or nothing shows that their variances differ."""
    if not isinstance(design, Groups):
        return None
    small, majority = _small_group(design.is_case, design.blocks)
    if majority < _LEAST_MAJORITY:
        return None
    large = np.flatnonzero(~small)
    arrays = values[large], np.zeros(len(large)), design.covariates[large], design.blocks[large]
    # What the large group leaves unexplained alone is its own. The rest is the small group's.
    own = Contrast(**_core.regression.linear(*arrays, runtime))
    share = (1 - ratio(own.residual_squares, fit.residual_squares)).clip(0, 1)
    small_df = fit.residual_df - own.residual_df
    known = np.isfinite(share) & (small_df > 0) & (own.residual_df > 0)
    if not known.any():
        return None
    observed = share * own.residual_df / (np.maximum(small_df, 1) * (1 - share) + 1e-300)
    octaves = np.log2(np.where(known, observed, 1).clip(_OBSERVED[0], _OBSERVED[-1]))
    level = np.rint((octaves - _LOWEST) * _STEPS).astype(np.intp)
    counts = np.bincount(level[known], minlength=len(_OBSERVED))
    dfs = float(np.median(small_df[known])), float(np.median(own.residual_df[known]))
    tables = _tables(counts, *dfs, majority)
    return tables and UnequalVariance(small, np.where(known, share, 0), level, *tables)


def _small_group(is_case: Flags, blocks: Ints) -> tuple[Flags, float]:
    """The group that gives the most to the variance of the difference, and its share of that."""
    sizes = np.bincount(blocks)
    cases = np.bincount(blocks, is_case) / sizes.clip(1)
    of_controls = float(np.average(cases, weights=sizes * cases * (1 - cases)))
    return (is_case, 1 - of_controls) if of_controls < 0.5 else (~is_case, of_controls)


def _tables(
    counts: Ints, small_df: float, large_df: float, majority: float
) -> tuple[Floats, Floats] | None:
    """The posterior and the inflation, from how many genes show each ratio."""
    df = small_df + large_df
    share = _OBSERVED * small_df / (_OBSERVED * small_df + large_df)
    # Given the true ratio, this is the large group's variance over the pooled one.
    variance = share / _RATIOS + 1 - share
    logs = -(small_df * np.log(_RATIOS) + df * np.log(variance)) / 2
    likelihood = np.exp((logs - logs.max(axis=0)).clip(-300))
    joint = likelihood
    for _ in range(_EM_ROUNDS):
        prior = (joint * (counts / joint.sum(axis=0))).sum(axis=1, keepdims=True) / counts.sum()
        joint = (prior + 1e-12) * likelihood
    if (counts * np.log(joint.sum(axis=0) / likelihood[-_LOWEST])).sum() < _LEAST_GAIN:
        return None
    excess = (_RATIOS - 1).clip(0) * max(majority - small_df / df, 0)
    return joint / joint.sum(axis=0), 1 + excess * variance


def _means(values: Floats) -> Floats:
    return ratio(np.nansum(values, axis=0), np.isfinite(values).sum(axis=0).astype(float))
