"""CDEP's score as a sum over studies, from which any one of them can be taken away."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cdep._arrays import Arrays, Floats, Singles
from cdep.meta import likelihood
from cdep.meta.likelihood import FalsePositiveStep
from cdep.meta.panel import Panel

# The p-values between which calls are usually decided.
_TAIL = (1e-2, 1e-4)


class Terms:
    """Each study's share of the score. `fills` and `best` are up and down x studies."""

    def __init__(self, panel: Panel, step: FalsePositiveStep, arrays: Arrays) -> None:
        self._panel, self._step = panel, step
        self._tables = likelihood.terms_by_level(arrays["rates"]).astype(np.float32)
        levels = likelihood.level(arrays["median_f"])[..., None]
        self.fills: Singles = np.take_along_axis(self._tables, levels, axis=2)[..., 0]

    @cached_property
    def best(self) -> Singles:
        return np.stack([np.fmax.reduce(own, axis=1) for own in self.measured()], axis=1)

    def measured(self) -> Iterator[Singles]:
        """Up and down x each study's own genes, NaN where it could not test one."""
        for index, f in enumerate(self._panel.each(self._step, "f")):
            sides = zip(self._tables[:, index], likelihood.level(f), strict=True)
            terms = np.array([table.take(levels) for table, levels in sides])
            yield np.where(np.isnan(f), np.float32(np.nan), terms)

    def filled(self) -> Iterator[Singles]:
        """Up and down x all genes, with the term of a study's median F in its gaps."""
        for own, places, fills in zip(
            self.measured(), self._panel.places, self.fills.T, strict=True
        ):
            whole = np.repeat(fills[:, None], len(self._panel.genes), axis=1)
            whole[:, places] = np.where(np.isnan(own), fills[:, None], own)
            yield whole

    def total(self, where_measured: NDArray[Any]) -> Floats:
        """Every gene's score, were these the terms of each study that measured it."""
        gains = (where_measured.astype(float) - self.fills).T
        own = (gain[:, None] * has for gain, has in zip(gains, self._panel.has(), strict=True))
        return np.asarray(self.fills.sum(axis=1, dtype=float)[:, None] + self._panel.total(own))


class Tail:
    """The null's tail, as the genes' scores and p-values trace it."""

    def __init__(self, scores: Floats, p: Floats) -> None:
        known = ~np.isnan(p)
        self._scores, first = np.unique(scores[known], return_index=True)
        self._logs = np.log(p[known][first])
        near, far = np.interp(-np.log(_TAIL), -self._logs, self._scores)
        fall = np.ptp(np.interp([near, far], self._scores, self._logs))
        self._slope = fall / (far - near) if fall > 0 and far > near else 1e-6

    def without(self, terms: Singles, scores: Floats) -> Floats:
        top = float(terms.max())
        shift = top + np.log(np.exp(self._slope * (terms.astype(float) - top)).mean()) / self._slope
        return np.asarray(np.exp(np.interp(scores - terms + shift, self._scores, self._logs)))
