from collections.abc import Iterator
from typing import Protocol

import numpy as np
from cdep._arrays import Flags, Floats, Ints, Singles
from cdep._core import affymetrix as affymetrix
from cdep._core import enrichment as enrichment
from cdep._core import pooling as pooling
from cdep._core import regression as regression
from cdep._core import special as special
from cdep._core import text as text
from cdep._runtime import Runtime
from numpy.typing import NDArray

VERSION: str

class _Study(Protocol):
    @property
    def values(self) -> Floats: ...
    @property
    def is_case(self) -> Flags: ...
    @property
    def blocks(self) -> Ints: ...
    @property
    def key(self) -> int: ...

def contrast(study: _Study) -> dict[str, Floats]: ...
def rank_product(
    study: _Study,
    permutations: int,
    prior_df: float | None,
    all_pairs: bool,
    seed: int,
    runtime: Runtime,
) -> dict[str, Floats]: ...
def permutation_t(
    study: _Study, welch: bool, permutations: int, seed: int, runtime: Runtime
) -> tuple[NDArray[np.uint32], bool]: ...
def false_discovery(p: Floats, scores: Floats) -> Floats: ...
def shuffle(
    studies: Iterator[tuple[Ints, Singles, NDArray[np.uint8]]],
    offsets_scales_probes: list[Singles],
    permutations: int,
    seed: int,
    runtime: Runtime,
) -> tuple[Floats, Floats, float]: ...

_Cells = Floats | tuple[Ints, list[str | bool | float]]

def workbook(
    sheets: list[tuple[str, int, list[tuple[str, _Cells]]]], runtime: Runtime
) -> bytes: ...
