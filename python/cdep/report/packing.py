"""The page's data: JSON, with the arrays moved into one compressed block."""

import base64
import json
from dataclasses import is_dataclass
from typing import Any

import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray

from cdep.model.chart import Cells, Mark

_MOST_STEPS = 32_000
_GAP = -32_768


def pack(data: object) -> tuple[str, str]:
    """JSON that is safe inside a script element, and the block that it points into, as base64."""
    block = bytearray()

    def encode(value: Any) -> object:
        if isinstance(value, np.ndarray):
            block.extend(bytes(-len(block) % 8))
            start = len(block)
            block.extend(value.astype(value.dtype.newbyteorder("<"), copy=False).tobytes())
            return {"array": value.dtype.name, "start": start, "length": value.size}
        if isinstance(value, Mark):
            rows = value.coordinates()[: 4 if value.kind in ("segments", "boxes") else 2]
            return vars(value) | dict(
                zip(("x", "y", "x2", "y2"), (*rows.astype("f4"), 0, 0), strict=False)
            )
        if isinstance(value, Cells):
            return vars(value) | {"values": in_steps(value.values, 0.01)}
        if is_dataclass(value):
            return vars(value)
        return list(value) if isinstance(value, range) else value.item()

    text = json.dumps(data, default=encode, separators=(",", ":"), allow_nan=False)
    packed = isal_zlib.compress(block, 1)
    return text.replace("<", "\\u003c"), base64.b64encode(packed).decode()


def in_steps(values: NDArray[Any], step: float) -> dict[str, object]:
    """Two bytes a value: whole multiples of `step`, or of a larger step if those do not reach."""
    finite = np.isfinite(values)
    step = max(step, float(np.abs(values).max(where=finite, initial=0)) / _MOST_STEPS)
    steps = np.where(finite, np.rint(values / step), _GAP).astype(np.int16)
    return {"steps": steps, "step": step, "gap": _GAP}
