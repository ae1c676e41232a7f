"""The little of a study's matrix by which its samples can be known again in another study."""

import numpy as np

from cdep._arrays import Floats
from cdep._core import text
from cdep.model.evidence import Excerpt

_DRAWN, _KEPT = 2048, 1024
_STEPS_PER_DEVIATION = 25
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


def excerpt_of(values: Floats, genes: list[str]) -> Excerpt:
    """Genes are drawn by a hash of their ids, so that all studies draw the same ones.

    Of those, the ones that vary most are kept, since processing disturbs them least.
    """
    keys = (text.hashes(genes) * _SCRAMBLE >> np.uint64(32)).astype(np.uint32)
    drawn = np.argpartition(keys, min(_DRAWN, len(keys)) - 1)[:_DRAWN]
    drawn = drawn[np.unique(keys[drawn], return_index=True)[1]]
    centred = values.take(drawn, axis=1)
    gaps = np.isnan(centred)
    centred[gaps] = 0
    centred -= centred.sum(axis=0) / (~gaps).sum(axis=0).clip(1)
    centred[gaps] = 0
    squares = np.einsum("sg,sg->g", centred, centred)
    kept = np.flatnonzero(squares >= np.sort(squares)[-_KEPT:][0])[:_KEPT]
    deviation = np.sqrt(squares[kept].mean() / len(values)) or 1
    steps = (centred[:, kept] * (_STEPS_PER_DEVIATION / deviation)).round().clip(-127, 127)
    return Excerpt(keys[drawn[kept]], np.ascontiguousarray(steps, np.int8))
