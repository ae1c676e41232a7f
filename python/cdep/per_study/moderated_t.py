"""The moderated t (Smyth 2004)."""

from dataclasses import dataclass

import numpy as np

from cdep._arrays import Arrays, Floats
from cdep._core import special
from cdep.fdr import false_discovery
from cdep.model.design import LINEAR
from cdep.model.results import StudyResult
from cdep.per_study.contrast import Contrast, ratio, t_statistic
from cdep.per_study.step import Step, Work
from cdep.per_study.variance_prior import fit_variance_prior
from cdep.study import Study


def moderated_t(study: Study, *, trend: bool | None = None) -> StudyResult:
    """t with each gene's variance drawn toward a prior: (d0 s0^2 + d s^2) / (d0 + d).

    Blocks and covariates are terms of the linear model, so a paired design gives the paired test.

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
    """`guarded` allows for a small group that is the noisier, as the methods across studies do."""

    trend: bool | None = None
    guarded: bool = False

    designs = LINEAR

    def run(self, work: Work) -> Arrays:
        trend = work.study.scale == "counts" if self.trend is None else self.trend
        variance, df = _posterior(work.contrast, trend)
        error = np.sqrt(ratio(variance, work.contrast.weight))
        t = t_statistic(work.contrast.fold_change, error)
        if self.guarded and (unequal := work.unequal_variance):
            t, error = t * unequal.discount(t), error * unequal.widening
        return {"t": t, "standard_error": error, "df": df, "p": one_sided(t, df)}


def one_sided(t: Floats, df: Floats) -> Floats:
    """Student's p-values, up and down; the smaller of the two keeps its full precision."""
    smaller = special.student_tails(t.ravel(), df.ravel()).reshape(t.shape)
    return np.where([t > 0, t < 0], smaller, 1 - smaller)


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
