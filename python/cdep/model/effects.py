"""Every gene's effect in every study, with nothing kept for a gene that a study lacks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cdep._arrays import Arrays, Flags, Ints
from cdep.fdr import normal_tails

EFFECT_ARRAYS = {"effect": "f4", "standard_error": "f4", "z": "f4", "df": "f2", "information": "f2"}
# Past one gene in this many, a table of all places is quicker than a search for each.
_FEW = 20


def rows_in(places: Ints, genes: Ints) -> tuple[Ints, Flags]:
    """Where some genes stand among a study's sorted `places`, and which it really has."""
    if _FEW * len(genes) < len(places):
        rows = np.searchsorted(places, genes).clip(max=len(places) - 1)
    else:
        row_of = np.zeros(max(places[-1], genes.max()) + 1, np.intp)
        row_of[places] = np.arange(len(places))
        rows = row_of[genes]
    return rows, places[rows] == genes


def spread(
    rows: Iterable[NDArray[Any]], places: Sequence[Ints], genes: int, dtype: type = np.float64
) -> NDArray[Any]:
    """Each study's (..., its genes) as (..., studies, all genes), NaN where it lacks one."""
    aligned: NDArray[Any] | None = None
    for index, (row, own) in enumerate(zip(rows, places, strict=True)):
        if aligned is None:
            aligned = np.full((*row.shape[:-1], len(places), genes), np.nan, dtype)
        aligned[..., index, slice(None) if len(own) == genes else own] = row
    assert aligned is not None
    return aligned


@dataclass(frozen=True, eq=False)
class StudyEffects:
    """Study i's genes stand at `places[i]` in `genes`, which is sorted.

    Each of `arrays` holds one study's values after another's: the `effect`, its moderated
    `standard_error` and `df`, the normal score `z` of the study's own test, and the `information`,
    which is the effect's precision were the gene's variance 1. `measures` names the effect.
    `sizes` is studies x 2: cases and controls, or what the design has in their place.
    """

    studies: tuple[str, ...]
    genes: "pd.Index[str]"
    places: tuple[Ints, ...]
    arrays: Arrays
    measures: str
    sizes: Ints

    def split(self, joined: NDArray[Any]) -> list[NDArray[Any]]:
        """Each study's part of an array that is laid out like `arrays`."""
        return [joined[..., a:b] for a, b in zip(self._starts, self._starts[1:], strict=False)]

    def at(self, joined: NDArray[Any], genes: Ints) -> NDArray[np.float32]:
        """Such an array as (..., studies, some genes), NaN where a study lacks one."""
        dense = np.empty((*joined.shape[:-1], len(self.studies), len(genes)), np.float32)
        found: dict[int, tuple[Ints, Flags]] = {}
        for index, (own, places) in enumerate(zip(self.split(joined), self.places, strict=True)):
            # Studies on one platform share one list, which need only be searched once.
            if id(places) not in found:
                found = {id(places): rows_in(places, genes)}
            rows, present = found[id(places)]
            dense[..., index, :] = np.where(present, own[..., rows], np.nan)
        return dense

    def table(self, genes: Ints | None = None) -> pd.DataFrame:
        """A row for each gene in each study that measured it, by gene and then by study."""
        genes = np.arange(len(self.genes)) if genes is None else genes
        by_name = np.argsort(self.studies)
        dense = {name: self.at(values, genes)[by_name].T for name, values in self.arrays.items()}
        rows, owners = np.nonzero(~np.isnan(dense["effect"]))
        own = {name: values[rows, owners].astype(float) for name, values in dense.items()}
        return pd.DataFrame(
            {
                "gene": self.genes[genes[rows]],
                "study": np.array(self.studies, object)[by_name[owners]],
                self.measures: own["effect"],
                "standard_error": own["standard_error"],
                "df": own["df"],
                "p": 2 * normal_tails(own["z"]).min(axis=0),
            }
        )

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *np.cumsum([len(places) for places in self.places]).tolist()]
