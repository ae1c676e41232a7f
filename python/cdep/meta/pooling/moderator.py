"""Meta-regression: whether a gene's effect follows something that differs between studies."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cdep import _core
from cdep._arrays import Floats, Ints, Singles
from cdep._runtime import runtime
from cdep.errors import InputError
from cdep.meta.pooling.estimates import Estimates
from cdep.meta.pooling.pooled import Interval
from cdep.meta.pooling.prior import Spread


@dataclass(frozen=True)
class Moderated(Interval):
    """`p` has one entry a gene. The rest are subgroups x genes, or 1 x genes for a slope."""

    p: Floats


@dataclass(frozen=True)
class ModeratorPrior:
    residual: Spread


def fit_moderator_prior(
    sample: Estimates, moderator: Ints | Floats, threads: int | None = None
) -> ModeratorPrior:
    """The prior for `moderate`."""
    with runtime("Meta-regression", threads) as running:
        residual = _core.pooling.fit_residual(
            sample, sample.typical_information(), _coded(moderator)[0], running
        )
    return ModeratorPrior(Spread(*residual))


def moderate(
    block: Estimates, moderator: Ints | Floats, prior: ModeratorPrior, threads: int | None = None
) -> Moderated:
    """`moderator` has an entry a study: integers from 0 for subgroups, or floats for a slope."""
    coded, span = _coded(moderator)
    with runtime("Meta-regression", threads) as running:
        rows = _core.pooling.moderate(block, coded, prior.residual, running).astype(float)
    return Moderated(rows[1::2] / span, rows[2::2] / span, np.exp(rows[0]))


def _coded(moderator: Ints | Floats) -> tuple[NDArray[np.uint16] | Singles, float]:
    """Numbers are put between 0 and 1, as single precision needs; their span undoes that."""
    if not np.isfinite(moderator).all() or np.ptp(moderator.astype(float)) == 0:
        raise InputError("a moderator needs a value for every study, and two values that differ.")
    if moderator.dtype.kind != "f":
        return moderator.astype(np.uint16), 1.0
    span = float(np.ptp(moderator))
    return ((moderator - moderator.min()) / span).astype(np.float32), span
