"""The null that CDEP, Rhodes's S and Meta-Profile share: terms shuffled within each study."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cdep import _core
from cdep._arrays import Floats, Singles
from cdep._runtime import runtime
from cdep.fdr import false_discovery


@dataclass(frozen=True)
class Shuffled:
    """Each array has a row for each direction. p is the share of the null at or above a score."""

    scores: Floats
    p: Floats
    probe_p: Floats

    @property
    def fdr(self) -> Floats:
        return false_discovery(self.p, -self.scores)


def shuffle_test(
    terms: NDArray[Any],
    *,
    permutations: int,
    seed: int,
    threads: int | None,
    strata: NDArray[Any] | None = None,
    offsets: Floats | float = 0.0,
    scales: Floats | float = 1.0,
    probes: Floats | None = None,
) -> Shuffled:
    """Score each gene as (offset + its terms) x scale, against the null pooled over genes.

    `terms` is directions x studies x genes. A NaN term is one that the study lacks, and takes no
    part in its shuffle. A gene with a NaN scale is not tested. `probes` are further scores.
    With `strata`, studies x genes, a term moves only among the genes of its own stratum.
    """
    genes = terms.shape[-1]
    scores = [terms, *(np.broadcast_to(values, (2, genes)) for values in (offsets, scales))]
    probes = np.empty((2, 0)) if probes is None else probes
    with runtime("Shuffles", threads) as machine:
        observed, reached, size = _core.shuffle(
            [_interleaved(each) for each in scores],
            np.zeros(terms.shape[1:], np.uint8) if strata is None else strata.astype(np.uint8, "C"),
            _interleaved(probes),
            permutations,
            seed,
            machine,
        )
    p = (reached + 1) / (size + 1)
    return Shuffled(observed, p[:, :genes], p[:, genes:])


def _interleaved(sides: NDArray[Any]) -> Singles:
    return np.ascontiguousarray(np.stack(list(sides), axis=-1, dtype=np.float32))
