"""The null that CDEP, Rhodes's S and Meta-Profile share: terms shuffled within each study."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cdep import _core
from cdep._arrays import Floats, Ints, Singles
from cdep._runtime import runtime
from cdep.fdr import false_discovery


@dataclass(frozen=True)
class StudyTerms:
    """One study's share of the scores.

    Attributes:
        places: Its genes' positions among all the genes, each at most once.
        terms: Directions x its genes. A NaN term takes no part in the shuffle.
        strata: For each of its genes, 0 to 255. A term moves only within its own stratum.
    """

    places: NDArray[Any]
    terms: NDArray[Any]
    strata: NDArray[Any] | int = 0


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
    terms: Iterable[StudyTerms],
    *,
    genes: int,
    permutations: int,
    seed: int,
    threads: int | None,
    offsets: Floats | float = 0.0,
    scales: Floats | float = 1.0,
    probes: Floats | None = None,
) -> Shuffled:
    """Score each of `genes` genes as (offset + its terms) x scale, against the pooled null.

    `terms` has an entry for each study. Each is read once and kept in ten bytes a term, so a
    generator needs no other memory. A gene with a NaN scale is not tested. `probes` are further
    scores.
    """
    by_gene = [np.broadcast_to(values, (2, genes)) for values in (offsets, scales)]
    probes = np.empty((2, 0)) if probes is None else probes
    with runtime("Shuffles", threads) as machine:
        observed, reached, size = _core.shuffle(
            map(_for_kernel, terms),
            [_interleaved(each) for each in (*by_gene, probes)],
            permutations,
            seed,
            machine,
        )
    p = (reached + 1) / (size + 1)
    return Shuffled(observed, p[:, :genes], p[:, genes:])


def _for_kernel(study: StudyTerms) -> tuple[Ints, Singles, NDArray[np.uint8]]:
    places = np.ascontiguousarray(study.places, np.intp)
    return places, _interleaved(study.terms), np.full(len(places), study.strata, np.uint8)


def _interleaved(sides: NDArray[Any]) -> Singles:
    return np.ascontiguousarray(np.stack(list(sides), axis=-1, dtype=np.float32))
