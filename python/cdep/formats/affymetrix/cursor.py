"""Reading binary files whose lengths and offsets cannot be trusted."""

import struct
from dataclasses import dataclass
from typing import Literal

import numpy as np

from cdep._arrays import Singles
from cdep.errors import InputError
from cdep.formats.affymetrix.content import DAMAGED


@dataclass
class Cursor:
    content: bytes
    byte_order: Literal["<", ">"]
    offset: int = 0

    def skip(self, length: int) -> int:
        """Pass `length` bytes, and return where they start."""
        start, self.offset = self.offset, self.offset + length
        if self.offset > len(self.content):
            raise InputError(
                f"the file is cut short or damaged: the part at byte {start:,} claims "
                f"{length:,} bytes, which are not there. {DAMAGED}"
            )
        return start

    def count(self) -> int:
        """An unsigned 32-bit number."""
        return int(struct.unpack_from(self.byte_order + "I", self.content, self.skip(4))[0])

    def string(self, width: int = 1) -> bytes:
        """A length, then that many characters of `width` bytes."""
        start = self.skip(self.count() * width)
        return self.content[start : self.offset]

    def singles(self, count: int, stride: int) -> Singles:
        """The float that starts each of `count` records."""
        start = self.skip(count * stride)
        view = np.ndarray((count,), self.byte_order + "f4", self.content, start, (stride,))
        # Picking probes out of the unaligned view itself is several times slower.
        return view.astype(np.float32)
