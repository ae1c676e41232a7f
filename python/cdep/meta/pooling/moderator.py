"""Meta-regression: whether a gene's effect follows something that differs between studies."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from cdep import _core
from cdep._arrays import Floats, Ints, Singles
from cdep._runtime import runtime
from cdep.errors import InputError
from cdep.meta.pooling.estimates import Estimates
from cdep.meta.pooling.pooled import Interval
from cdep.meta.pooling.prior import Spread

# The real moderator outdoes nineteen shuffled ones by chance one time in twenty.
_SHUFFLES, _FDR = 19, 0.05
_MOST_DRAWS = 200
# A shuffle that explains more of the real moderator than this would find its real effects.
_MOST_EXPLAINED = 0.3


@dataclass(frozen=True)
class Moderated(Interval):
    """`p` has one entry a gene. The rest are subgroups x genes, or 1 x genes for a slope."""

    p: Floats


@dataclass(frozen=True)
class ModeratorPrior:
    """The prior on the tau that the moderator leaves, and a divisor for the test's scores."""

    residual: Spread
    widening: float = 1.0


def fit_moderator_prior(
    sample: Estimates, moderator: Ints | Floats, threads: int | None = None
) -> ModeratorPrior:
    """The prior for `moderate`.

    Studies fall into kinds, such as arrays and sequencing, that share a pattern over many genes,
    and any moderator follows some of those by chance. So the test is widened until the same
    moderator, shuffled among the studies, calls nothing.
    """
    from scipy.special import ndtri

    prior, widening = _residual(sample, moderator, threads), 1.0
    for shuffled in islice(_shuffles(moderator), _SHUFFLES):
        p = moderate(
            sample, shuffled, ModeratorPrior(_residual(sample, shuffled, threads)), threads
        ).p
        p = np.sort(p[np.isfinite(p)]).clip(1e-300)
        needed = _FDR * np.arange(1, len(p) + 1) / len(p)
        widening = np.max(ndtri(p / 2) / ndtri(needed / 2), initial=widening)
    return ModeratorPrior(prior, float(widening))


def moderate(
    block: Estimates, moderator: Ints | Floats, prior: ModeratorPrior, threads: int | None = None
) -> Moderated:
    """`moderator` has an entry a study: integers from 0 for subgroups, or floats for a slope."""
    from scipy.special import ndtr, ndtri_exp

    coded, span = _coded(moderator)
    with runtime("Meta-regression", threads) as running:
        rows = _core.pooling.moderate(block, coded, prior.residual, running).astype(float)
    p = 2 * ndtr(ndtri_exp(rows[0] - np.log(2)) / prior.widening)
    return Moderated(rows[1::2] / span, rows[2::2] / span, p)


def _residual(sample: Estimates, moderator: Ints | Floats, threads: int | None) -> Spread:
    typical, coded = sample.typical_information(), _coded(moderator)[0]
    with runtime("Meta-regression", threads) as running:
        return Spread(*_core.pooling.fit_residual(sample, typical, coded, running))


def _shuffles(moderator: Ints | Floats) -> Iterator[Ints | Floats]:
    """Distinct ones, each nearly unrelated to the real one."""
    numeric = moderator.dtype.kind == "f"
    columns = moderator[:, None] if numeric else moderator[:, None] == np.unique(moderator)[1:]
    basis = np.linalg.qr(columns - columns.mean(axis=0))[0]
    rng, seen = np.random.default_rng(0), set()
    for _ in range(_MOST_DRAWS):
        order = rng.permutation(len(moderator))
        explained = np.square(basis.T @ basis[order]).sum() / basis.shape[1]
        if explained <= _MOST_EXPLAINED and (key := moderator[order].tobytes()) not in seen:
            seen.add(key)
            yield moderator[order]


def _coded(moderator: Ints | Floats) -> tuple[NDArray[np.uint16] | Singles, float]:
    """Numbers are put between 0 and 1, as single precision needs; their span undoes that."""
    if not np.isfinite(moderator).all() or np.ptp(moderator.astype(float)) == 0:
        raise InputError("a moderator needs a value for every study, and two values that differ.")
    if moderator.dtype.kind != "f":
        return moderator.astype(np.uint16), 1.0
    span = float(np.ptp(moderator))
    return ((moderator - moderator.min()) / span).astype(np.float32), span
