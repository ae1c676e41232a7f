"""The moderated t (Smyth 2004)."""

from dataclasses import dataclass, replace

import numpy as np

from cdep._arrays import Arrays, Floats
from cdep.fdr import false_discovery
from cdep.model.results import StudyResult
from cdep.per_study.contrast import Contrast, ratio, t_statistic
from cdep.per_study.step import Step, Work
from cdep.per_study.variance_prior import fit_variance_prior
from cdep.study import Study


def moderated_t(study: Study, *, trend: bool | None = None) -> StudyResult:
    """t with each gene's variance drawn toward a prior: (d0 s0^2 + d s^2) / (d0 + d).

    Blocks are fixed effects, so a paired design gives the paired test.

    Args:
        trend: Let the prior variance follow mean expression. By default it does for counts.

    Example:
        >>> import cdep
        >>> table = cdep.moderated_t(cdep.simulate(genes=500).studies[0]).table
        >>> bool(((table["p_up"] + table["p_down"]).round(9) == 1).all())
        True
    """
    work = Work(study)
    found = work.named_result(ModeratedTStep(trend))
    t, p = found["t"], found["p"]
    return work.tabulate("moderated_t", {"t": t, "p": p, "fdr": false_discovery(p)})


@dataclass(frozen=True)
class ModeratedTStep(Step):
    trend: bool | None = None

    def run(self, work: Work) -> Arrays:
        trend = work.study.scale == "counts" if self.trend is None else self.trend
        variance, df = _posterior(_with_lone_blocks(work.contrast, work.study), trend)
        t = t_statistic(work.contrast.fold_change, np.sqrt(ratio(variance, work.contrast.weight)))
        return {"t": t, "p": one_sided(t, df)}


def one_sided(t: Floats, df: Floats) -> Floats:
    """Student's p-values, up and down; the smaller of the two keeps its full precision."""
    from scipy.special import stdtr

    smaller = stdtr(df, -np.abs(t))
    return np.where([t > 0, t < 0], smaller, 1 - smaller)


def _with_lone_blocks(contrast: Contrast, study: Study) -> Contrast:
    """A block that holds one group says nothing of the change, but it does of the variance."""
    lone = np.setxor1d(study.blocks[study.is_case], study.blocks[~study.is_case])
    if len(lone) == 0:
        return contrast
    squares, df = contrast.residual_squares.copy(), contrast.residual_df.copy()
    for block in lone:
        size, own_squares = size_and_squares(study.values[study.blocks == block])
        squares += own_squares
        df += np.maximum(size - 1, 0)
    mean = ratio(np.nansum(study.values, axis=0), np.isfinite(study.values).sum(axis=0))
    return replace(contrast, residual_squares=squares, residual_df=df, mean=mean)


def size_and_squares(values: Floats) -> tuple[Floats, Floats]:
    """For each gene, how many samples have it, and their squared deviations from their mean."""
    size = np.isfinite(values).sum(axis=0).astype(float)
    # Measured from one of its own values, a constant gene has exactly no variance.
    offsets = values - np.fmin.reduce(values, axis=0)
    return size, np.nansum((offsets - ratio(np.nansum(offsets, axis=0), size)) ** 2, axis=0)


def _posterior(contrast: Contrast, trend: bool) -> tuple[Floats, Floats]:
    own, df = contrast.variance, contrast.residual_df
    usable = np.isfinite(own)
    if not usable.any():
        return own, df
    # A variance of zero has no logarithm.
    floored = np.maximum(own[usable], 1e-5 * (np.median(own[usable]) or 1))
    means = contrast.mean[usable]
    prior_df, fitted = fit_variance_prior(floored, df[usable], trend=means if trend else None)
    prior = np.full_like(own, fitted[0])
    prior[usable] = fitted
    if trend and not usable.all():
        order = np.argsort(means)
        prior[~usable] = np.interp(contrast.mean[~usable], means[order], fitted[order])
    if np.isfinite(prior_df):
        prior = ratio(contrast.residual_squares + prior_df * prior, df + prior_df)
    return prior, np.minimum(df + prior_df, df.sum())
