"""One-sided p-values, and their false discovery rates."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cdep import _core
from cdep._arrays import Floats

NORMAL_95 = 1.959963984540054


def false_discovery(p: Floats, scores: Floats | None = None) -> Floats:
    """The monotone envelope of p x genes / rank, for each row of `p`.

    Genes are ranked by `scores`, least first, and by default by `p`. NaN means not tested.
    """
    rows = zip(p, p if scores is None else scores, strict=True)
    return np.array([_core.false_discovery(*map(np.ascontiguousarray, row)) for row in rows])


def joint_false_discovery(p: Floats) -> Floats:
    """As `false_discovery`, with both directions' tests as one family."""
    return false_discovery(p.reshape(1, -1)).reshape(p.shape)


def normal_tails(z: NDArray[Any]) -> Floats:
    """One-sided p-values, up and down; the smaller of the two keeps its full precision."""
    smaller = _core.special.normal_tail(np.abs(z, dtype=float))
    return np.asarray(np.where([z > 0, z < 0], smaller, 1 - smaller))


def normal_scores(p: Floats) -> Floats:
    """The inverse of `normal_tails`."""
    size = _core.special.normal_score(p.min(axis=0).clip(1e-300, 0.5))
    return np.asarray(np.copysign(size, p[1] - p[0]))


def student_95(df: NDArray[Any]) -> Floats:
    """Half the width of a 95% interval, in standard errors, on `df` degrees of freedom."""
    which, levels = pd.factorize(np.ravel(df).astype(float), use_na_sentinel=False)
    # By bisection, since importing SciPy would be a tenth of a small run's time.
    log_t = np.full(len(levels), 16.0)
    for step in 8 * 0.5 ** np.arange(44):
        too_far = _core.special.student_tails(np.exp(log_t), levels) < 0.025
        log_t += np.where(too_far, -step, step)
    return np.asarray(np.where(levels > 0, np.exp(log_t), np.nan)[which].reshape(np.shape(df)))
