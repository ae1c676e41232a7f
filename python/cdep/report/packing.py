"""The page's data: JSON, with the arrays moved into one compressed block."""

import base64
import json
from dataclasses import is_dataclass
from typing import Any

import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray

from cdep.model.chart import Mark

_STEPS_PER_UNIT = 100
_MOST_STEPS = 2**30 - 1
_COORDINATES = ("x", "y", "x2", "y2")


def pack(data: object) -> tuple[str, str]:
    """JSON that is safe inside a script element, and the block that it points into, as base64.

    A matrix is kept to two decimals. Each array's first bytes lie together, then its second
    bytes and so on, which compresses far better.
    """
    block, stored = bytearray(), {}

    def encode(value: Any) -> object:
        if isinstance(value, np.ndarray):
            if id(value) not in stored:
                # The array is held too, so that no other can take its id.
                stored[id(value)] = _append(value, block), value
            return stored[id(value)][0]
        if isinstance(value, Mark):
            return vars(value) | _coordinates(value)
        if is_dataclass(value):
            return vars(value)
        return list(value) if isinstance(value, range) else value.item()

    text = json.dumps(data, default=encode, separators=(",", ":"), allow_nan=False)
    packed = isal_zlib.compress(block, 1)
    return text.replace("<", "\\u003c"), base64.b64encode(packed).decode()


def _append(values: NDArray[Any], block: bytearray) -> dict[str, object]:
    place: dict[str, object] = {"start": len(block), "length": values.size}
    if values.ndim == 2:
        place["width"], values = values.shape[1], _in_steps(values)
    flat = np.ascontiguousarray(values, values.dtype.newbyteorder("<")).reshape(-1, 1)
    block.extend(flat.view(np.uint8).T.tobytes())
    return {"array": values.dtype.name, **place}


def _in_steps(values: NDArray[Any]) -> NDArray[np.uint32]:
    """0 is a gap; then 0, -1, 1, -2 and so on, so that small numbers of either sign are small."""
    known = np.isfinite(values)
    steps = np.rint(np.where(known, values, 0) * _STEPS_PER_UNIT)
    steps = steps.clip(-_MOST_STEPS, _MOST_STEPS).astype(np.int32)
    return np.asarray(((steps << 1 ^ steps >> 31) + known).astype(np.uint32))


def _coordinates(mark: Mark) -> dict[str, object]:
    """As arrays of one length. A line or a point has no second corner."""
    used = _COORDINATES[: 4 if mark.kind in ("segments", "boxes", "diamonds", "squares") else 2]
    given = {name: np.asarray(getattr(mark, name)) for name in used}
    length = max(each.shape[-1] if each.ndim else 1 for each in given.values())
    length *= all(each.size for each in given.values())
    return dict.fromkeys(_COORDINATES) | {
        name: each if each.ndim == 2 else np.full(length, each, np.float32)
        for name, each in given.items()
    }
