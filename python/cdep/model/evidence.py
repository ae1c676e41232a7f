"""What is kept of a study once its matrix is dropped."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cdep.model.decision import Decision
from cdep.model.design import Design


@dataclass(frozen=True)
class Namespace:
    """How one study names its genes.

    `casing` is "upper" where its symbols are spelt like TP53, and "title" where like Trp53.
    `other_kinds` are those that a result table has in further columns.
    """

    kind: str
    species: str | None
    has_symbols: bool
    casing: str | None
    examples: tuple[str, ...]
    other_kinds: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class GeneNames:
    """A study's sorted ids. `former` has the symbols that current ones have replaced."""

    ids: "pd.Index[str]"
    symbols: "pd.Series[str] | None" = None
    former: "pd.Series[str] | None" = None


@dataclass(frozen=True, eq=False)
class Roster:
    """A study's samples, in the order of its matrix, with a hash of each one's values."""

    samples: tuple[str, ...]
    design: Design
    fingerprints: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class Excerpt:
    """Samples x some genes, less each gene's mean, at a byte a value. `genes` are sorted hashes."""

    genes: NDArray[np.uint32]
    steps: NDArray[np.int8]


@dataclass(frozen=True, eq=False)
class Outline:
    """What is known of a study before any kernel runs: enough to fit it to the others.

    `about` is for the record: its groups' names, its platform, its sample fields and the like.
    """

    namespace: Namespace
    roster: Roster
    about: Mapping[str, Any] = field(default_factory=dict)
    excerpt: Excerpt | None = None


@dataclass(frozen=True, eq=False)
class Evidence:
    """A study's description, and the result of each step. Arrays follow the study's genes."""

    name: str
    key: int
    roster: Roster
    decisions: tuple[Decision, ...]
    results: Mapping[Any, Mapping[str, NDArray[Any]]]

    def part(self, step: Hashable, name: str, genes: slice) -> NDArray[Any]:
        """A stretch of the genes of one array."""
        return self.results[step][name][..., genes]
