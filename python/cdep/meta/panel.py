"""Several studies' evidence, lined up on the genes that any of them measured."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cdep._arrays import Flags, Floats, Ints
from cdep.errors import InputError, listing
from cdep.genes.ids import require_one_namespace
from cdep.model.results import USUAL_FDR, both_ways
from cdep.per_study.contrast import ratio
from cdep.per_study.evidence import Evidence, FoldChangeStep
from cdep.per_study.step import Step, by_side


class NoSharedGenesError(InputError):
    studies: list[str]


@dataclass(frozen=True, eq=False)
class Panel:
    """`places[i]` says where study i's genes stand in `genes`, which is sorted.

    The studies are in an order that their content decides, so that theirs cannot change a result.
    """

    studies: tuple[Evidence, ...]
    genes: "pd.Index[str]"
    places: tuple[Ints, ...]
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, studies: Iterable[Evidence], notes: Iterable[str] = ()) -> "Panel":
        ordered = tuple(sorted(studies, key=lambda study: (study.key, study.name)))
        notes = tuple(notes)
        require_comparable([study.name for study in ordered], notes)
        require_one_namespace({study.name: study.namespace for study in ordered})
        # Studies on one platform often share one list, which need only be looked up once.
        lists = {id(study.genes): study.genes.to_numpy(object) for study in ordered}
        codes, genes = pd.factorize(np.concatenate(list(lists.values())), sort=True)
        ends = np.cumsum([len(ids) for ids in lists.values()])
        places = dict(zip(lists, np.split(codes, ends[:-1]), strict=True))
        index = pd.Index(genes, name="gene")
        panel = cls(ordered, index, tuple(places[id(study.genes)] for study in ordered), notes)
        panel._require_shared_genes()
        return panel

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(study.name for study in self.studies)

    def without(self, name: str) -> "Panel":
        """The other studies, on the genes that they measured."""
        kept = [index for index, study in enumerate(self.studies) if study.name != name]
        covered = np.zeros(len(self.genes), bool)
        for index in kept:
            covered[self.places[index]] = True
        renumbered = np.cumsum(covered) - 1
        places = tuple(renumbered[self.places[index]] for index in kept)
        studies = tuple(self.studies[index] for index in kept)
        return replace(self, studies=studies, genes=self.genes[covered], places=places)

    def rows_in(self, index: int, genes: Ints) -> tuple[Ints, Flags]:
        """Where some of the panel's genes stand in one study's arrays, and which it really has."""
        places = self.places[index]
        rows = np.searchsorted(places, genes).clip(max=len(places) - 1)
        return rows, places[rows] == genes

    def spread(self, rows: Iterable[NDArray[Any]], dtype: type = np.float64) -> NDArray[Any]:
        """Each study's (..., its genes) as (..., studies, all genes), NaN where it lacks one."""
        aligned: NDArray[Any] | None = None
        for index, (row, places) in enumerate(zip(rows, self.places, strict=True)):
            if aligned is None:
                shape = (*row.shape[:-1], len(self.studies), len(self.genes))
                aligned = np.full(shape, np.nan, dtype)
            aligned[..., index, slice(None) if len(places) == len(self.genes) else places] = row
        assert aligned is not None
        return aligned

    def matrix(self, step: Step, name: str, dtype: type = np.float64) -> NDArray[Any]:
        """One array of a step's result, spread over all genes."""
        return self.spread((study.results[step][name] for study in self.studies), dtype)

    def stack(self, step: Step, name: str) -> Floats:
        """An array of a step's result that has no gene axis, as (directions, studies, ...)."""
        return np.stack([study.results[step][name] for study in self.studies], axis=1)

    @cached_property
    def fold_changes(self) -> Floats:
        return self.matrix(FoldChangeStep(), "fold_change")

    @cached_property
    def measured(self) -> Flags:
        return ~np.isnan(self.fold_changes)

    @cached_property
    def symbols(self) -> NDArray[np.object_] | None:
        """Each gene's symbol in the first study that has one; empty text where none has."""
        symbols, known = np.full(len(self.genes), "", object), np.zeros(len(self.genes), bool)
        for study, places in zip(self.studies, self.places, strict=True):
            if study.symbols is not None and (wanted := ~known[places]).any():
                offered = study.symbols[wanted].to_numpy(object, na_value="")
                symbols[places[wanted]], known[places[wanted]] = offered, offered != ""
        return symbols if known.any() else None

    @cached_property
    def _common_columns(self) -> dict[str, NDArray[Any]]:
        changes, measured = self.fold_changes, self.measured.sum(axis=0)
        return {
            "log2_fold_change": ratio(changes.sum(axis=0, where=self.measured), measured),
            "studies_measured": measured,
            "studies_up": (changes > 0).sum(axis=0),
            "studies_down": (changes < 0).sum(axis=0),
        }

    def tabulate(self, fdr: Floats, strength: Floats, own: Mapping[str, Floats]) -> pd.DataFrame:
        """The table that every method returns. `strength`, greatest first, settles equal FDRs."""
        fdr, strength = np.nan_to_num(fdr, nan=1.0), np.nan_to_num(strength, nan=-np.inf)
        lean = np.where(strength[0] == strength[1], self._common_columns["log2_fold_change"], 0)
        is_up = np.where(
            fdr[0] == fdr[1], (strength[0] > strength[1]) | (lean > 0), fdr[0] < fdr[1]
        )
        columns = {
            "direction": np.array(["down", "up"], object)[is_up.astype(np.intp)],
            "fdr": fdr.min(axis=0),
            **by_side({"fdr": fdr}),
            **self._common_columns,
            **by_side(own),
        }
        if self.symbols is not None:
            columns["symbol"] = self.symbols
        order = np.lexsort((-np.where(is_up, strength[0], strength[1]), columns["fdr"]))
        table = pd.DataFrame({name: c[order] for name, c in columns.items()}, self.genes[order])
        table.loc[both_ways(table, USUAL_FDR), "direction"] = "both"
        return table

    def _require_shared_genes(self) -> None:
        shared = self.measured.sum(axis=0) > 1
        alone = [
            s for s, row in zip(self.studies, self.measured, strict=True) if not row[shared].any()
        ]
        if alone:
            ids = "; ".join(f"{s.name!r} has {listing(s.genes[:3])}" for s in self.studies[:6])
            error = NoSharedGenesError(
                f"{listing(study.name for study in alone)}: no genes in common with any other "
                f"study ({ids}). Give each study a platform, so that all use one kind of id."
            )
            error.studies = [study.name for study in alone]
            raise error


def require_comparable(names: list[str], notes: Iterable[str] = ()) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"Studies need different names, and several are {listing(repeated)}.")
    if len(names) < 2:
        only = f"only one study ({names[0]!r})" if names else "none"
        raise InputError(
            " ".join([f"A meta-analysis needs at least two studies, and there is {only}.", *notes])
        )
