"""Names for the array types that the package passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.signedinteger[Any]]
Flags = NDArray[np.bool_]
Arrays = dict[str, NDArray[Any]]

SIDES = ("up", "down")
"""An array that holds both directions has them in this order along its first axis."""
