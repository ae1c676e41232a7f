"""Moderated random effects: each gene's variance between studies has a prior learnt from all."""

from cdep.meta.pooling.estimates import Estimates
from cdep.meta.pooling.moderator import Moderated, fit_moderator_prior, moderate
from cdep.meta.pooling.pooled import Pooled, pool, weight_shares, without_each
from cdep.meta.pooling.prior import Prior, fit_prior

__all__ = [
    "Estimates",
    "Moderated",
    "Pooled",
    "Prior",
    "fit_moderator_prior",
    "fit_prior",
    "moderate",
    "pool",
    "weight_shares",
    "without_each",
]
