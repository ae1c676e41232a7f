"""Several studies' evidence, lined up on the genes that any of them measured."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cdep._arrays import Arrays, Flags, Floats, Ints
from cdep._workers import Done, Workers, as_it_is
from cdep.meta import pooling
from cdep.model.effects import EFFECT_ARRAYS, StudyEffects, rows_in, spread
from cdep.model.evidence import Evidence
from cdep.per_study.effects import EffectStep
from cdep.per_study.step import Step

_CELLS_AT_ONCE = 2_000_000
_PRIOR_GENES, _PRIOR_CELLS = 4000, 4_000_000
_ESTIMATES = ("effect", "standard_error", "z", "information")


@dataclass(frozen=True, eq=False)
class Block:
    """A stretch of a panel's genes. Its numbers are read only when they are asked for."""

    studies: tuple[Evidence, ...]
    stretches: list[slice]
    places: list[Ints]
    genes: int

    def matrix(self, step: Step, name: str, dtype: type = np.float64) -> NDArray[Any]:
        """One array of a step's result as (..., studies, genes), NaN where a study lacks one."""
        pairs = zip(self.studies, self.stretches, strict=True)
        return spread((s.part(step, name, at) for s, at in pairs), self.places, self.genes, dtype)

    def estimates(self) -> pooling.Estimates:
        return pooling.Estimates(*(self.matrix(EffectStep(), n, np.float32) for n in _ESTIMATES))


@dataclass(frozen=True, eq=False)
class Panel:
    """`places[i]` says where study i's genes stand in `genes`, which is sorted.

    The studies are in an order that their content decides, so that theirs cannot change a result.
    `symbols` is empty text for a gene that has none. `aside` has the validation studies, each with
    its genes' places, or -1 for a gene that no other study has.
    """

    studies: tuple[Evidence, ...]
    genes: "pd.Index[str]"
    places: tuple[Ints, ...]
    symbols: NDArray[np.object_] | None = None
    former_symbols: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    aside: tuple[tuple[Evidence, Ints], ...] = ()
    workers: Workers = field(default_factory=Workers)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(study.name for study in self.studies)

    @property
    def threads(self) -> int | None:
        return self.workers.threads

    @property
    def effect(self) -> str:
        """The name of what the studies measure."""
        return self.studies[0].roster.design.effect

    def without(self, names: Collection[str], *, aside: Collection[str] = ()) -> "Panel":
        """The other studies, on the genes that they measured. Those named `aside` are kept so."""
        gone = {*names, *aside}
        kept = [index for index, study in enumerate(self.studies) if study.name not in gone]
        lists, covered = {id(own): own for own in self.places}, np.zeros(len(self.genes), bool)
        for key in {id(self.places[index]) for index in kept}:
            covered[lists[key]] = True
        # A last entry lets -1 stay -1.
        renumbered = np.append(np.where(covered, np.cumsum(covered) - 1, -1), -1).astype(np.int32)
        same = covered.all()
        lists = {key: own if same else renumbered[own] for key, own in lists.items()}
        pairs = [*self.aside, *zip(self.studies, self.places, strict=True)]
        wanted = {*aside, *(study.name for study, _ in self.aside)}
        return replace(
            self,
            studies=tuple(self.studies[index] for index in kept),
            genes=self.genes[covered],
            places=tuple(lists[id(self.places[index])] for index in kept),
            symbols=None if self.symbols is None else self.symbols[covered],
            aside=tuple((study, renumbered[own]) for study, own in pairs if study.name in wanted),
        )

    def each(self, step: Step, name: str) -> Iterator[NDArray[Any]]:
        """One array of a step's result, from one study after another."""
        return (study.results[step][name] for study in self.studies)

    def has(self) -> Iterator[Flags]:
        """For each study, which of its genes have an effect."""
        return (~np.isnan(effect) for effect in self.each(EffectStep(), "effect"))

    def total(self, rows: Iterable[NDArray[Any]]) -> Floats:
        """The sum of each study's (..., its genes), as (..., all genes)."""
        sums: Floats | None = None
        for row, places in zip(rows, self.places, strict=True):
            sums = np.zeros((*row.shape[:-1], len(self.genes))) if sums is None else sums
            for total, own in zip(np.atleast_2d(sums), np.atleast_2d(row), strict=True):
                total[slice(None) if len(places) == len(self.genes) else places] += own
        assert sums is not None
        return sums

    def joined(self, step: Step, name: str, dtype: Any = np.float32) -> NDArray[Any]:
        """One study's array after another's, as in `StudyEffects`."""
        ends, whole = np.cumsum([0, *map(len, self.places)]), None
        for own, (start, end) in zip(self.each(step, name), pairwise(ends), strict=True):
            whole = np.empty((*own.shape[:-1], ends[-1]), dtype) if whole is None else whole
            whole[..., start:end] = own
        assert whole is not None
        return whole

    def stack(self, step: Step, name: str) -> Floats:
        """An array of a step's result that has no gene axis, as (directions, studies, ...)."""
        return np.stack(list(self.each(step, name)), axis=1)

    def each_block(self, work: Callable[[Block], Done]) -> Iterator[Done]:
        """`work` must pickle, since an executor may do it."""
        workers = replace(self.workers, reads_ahead=False)
        return (result() for result in workers.spread(self.blocks(), as_it_is, work))

    def by_blocks(self, work: Callable[[Block], Arrays]) -> Arrays:
        """`work`'s arrays for all genes."""
        whole: Arrays = {}
        start = 0
        for arrays in self.each_block(work):
            for name, part in arrays.items():
                if name not in whole:
                    whole[name] = np.empty((*part.shape[:-1], len(self.genes)), part.dtype)
                whole[name][..., start : start + part.shape[-1]] = part
            start += part.shape[-1]
        return whole

    def blocks(self) -> Iterator[Block]:
        size = max(_CELLS_AT_ONCE // len(self.studies), 1)
        lists = {id(own): own for own in self.places}
        for start in range(0, len(self.genes), size):
            ends = (start, min(start + size, len(self.genes)))
            cuts = {key: slice(*own.searchsorted(ends).tolist()) for key, own in lists.items()}
            within = {key: lists[key][cut] - start for key, cut in cuts.items()}
            stretches, places = ([part[id(own)] for own in self.places] for part in (cuts, within))
            yield Block(self.studies, stretches, places, ends[1] - start)  # type: ignore[arg-type]

    def sample(self) -> pooling.Estimates:
        """An even sample of the genes that several studies have, to learn a prior from."""
        shared = np.flatnonzero(self.tally["studies_measured"] > 1)
        wanted = max(min(_PRIOR_GENES, _PRIOR_CELLS // len(self.studies)), 1)
        genes = shared[:: max(len(shared) // wanted, 1)]
        dense = np.empty((len(_ESTIMATES), len(self.studies), len(genes)), np.float32)
        for index, (study, places) in enumerate(zip(self.studies, self.places, strict=True)):
            rows, present = rows_in(places, genes)
            for matrix, name in zip(dense, _ESTIMATES, strict=True):
                matrix[index] = np.where(present, study.results[EffectStep()][name][rows], np.nan)
        return pooling.Estimates(*dense)

    @cached_property
    def tally(self) -> dict[str, Ints]:
        effects = self.each(EffectStep(), "effect")
        counts = self.total(np.array([~np.isnan(e), e > 0, e < 0]) for e in effects).astype(np.intp)
        return dict(zip(("studies_measured", "studies_up", "studies_down"), counts, strict=True))

    @cached_property
    def prior(self) -> pooling.Prior:
        return pooling.fit_prior(self.sample(), self.threads)

    @cached_property
    def pooled(self) -> pooling.Pooled:
        """The moderated random effects, whose estimate is in every method's table."""
        return pooling.Pooled(**self.by_blocks(partial(_pool, self.prior, self.workers.each)))

    @cached_property
    def per_study(self) -> StudyEffects:
        arrays = {
            name: self.joined(EffectStep(), name, kind) for name, kind in EFFECT_ARRAYS.items()
        }
        sizes = np.array([study.roster.design.sizes for study in self.studies])
        return StudyEffects(self.names, self.genes, self.places, arrays, self.effect, sizes)


def _pool(prior: pooling.Prior, threads: int | None, block: Block) -> Arrays:
    return vars(pooling.pool(block.estimates(), prior, threads))
