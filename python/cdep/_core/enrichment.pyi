from collections.abc import Sequence

import numpy as np
from cdep._arrays import Floats, Singles
from cdep._runtime import Runtime
from numpy.typing import NDArray

def scores(
    values: Floats, places: NDArray[np.uint32], sizes: Sequence[int]
) -> tuple[Floats, list[list[int]]]:
    """Each set's score, and the lengths of its leading edges up and down.

    `values` descend. `places` has one set after another, each ascending.
    """

def steps(values: Floats, places: Sequence[int]) -> list[tuple[float, float]]:
    """One set's running score just before and just after each of its genes."""

def chances(
    values: Floats,
    sets: Sequence[tuple[int, float]],
    permutations: int,
    seed: int,
    runtime: Runtime,
) -> tuple[Floats, Floats]:
    """For each (size, score): p, and the mean distance from 0 of random scores of its sign."""

def fold_residuals(
    steps: NDArray[np.int8],
    blocks: Sequence[int],
    basis: Singles,
    rows: Sequence[int],
    factors: Sequence[float],
    places: NDArray[np.uintp],
    sketch: Singles,
) -> None:
    """Add each sample's residuals, times its factor, to its row of `sketch` at `places`."""
