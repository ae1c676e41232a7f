"""The cache's format: named arrays in a file, which can be read in parts.

An entry is a checksum, a line of JSON that lists its arrays, and their bytes. It appears by
renaming, so a reader never meets half of one, and a damaged entry counts as a missing one.
(A zip of arrays would do the same, but took most of a rerun's time to open.)
"""

import hashlib
import json
import math
import os
import uuid
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from io import FileIO
from pathlib import Path
from typing import Any

import numpy as np
from isal.isal_zlib import crc32
from numpy.typing import NDArray

from cdep.errors import InputError

Named = Mapping[str, NDArray[Any]]
_ALIGNMENT = 8


@dataclass(frozen=True, eq=False)
class Entry(Named):
    """Arrays that stay on disk. `layout` has each one's type, shape and place in the file."""

    path: str
    layout: dict[str, tuple[str, tuple[int, ...], int]]

    def __iter__(self) -> Iterator[str]:
        return iter(self.layout)

    def __len__(self) -> int:
        return len(self.layout)

    def __getitem__(self, name: str) -> NDArray[Any]:
        kind, shape, start = self.layout[name]
        return self._read(np.empty((1, math.prod(shape)), kind), start, 0).reshape(shape)

    def part(self, name: str, genes: slice) -> NDArray[Any]:
        """A stretch of the last axis."""
        kind, (*rows, length), start = self.layout[name]
        into = np.empty((math.prod(rows), genes.stop - genes.start), kind)
        self._read(into, start + genes.start * into.itemsize, length * into.itemsize)
        return into.reshape(*rows, into.shape[1])

    def _read(self, rows: NDArray[Any], start: int, stride: int) -> NDArray[Any]:
        if not rows.size:
            return rows
        try:
            with FileIO(self.path) as file:
                for number, row in enumerate(rows):
                    file.seek(start + number * stride)
                    if file.readinto(row.data) < row.nbytes:
                        raise OSError
        except OSError:
            raise InputError(
                f"{self.path} was removed or changed while this run was using it. Run again; "
                "a cluster's workers must share the cache's folder."
            ) from None
        return rows


@dataclass(frozen=True)
class Shelf:
    """The entries of one study. Without a folder, it keeps nothing.

    With `lazy`, arrays are given as an `Entry`, so that they need no memory until they are used.
    """

    folder: Path | None = None
    lazy: bool = False

    def load(self, label: str) -> Named | None:
        if self.folder is None:
            return None
        try:
            data = self._path(label).read_bytes()
        except OSError:
            return None
        if data[:4] != self._checksum(label, memoryview(data)[4:]):
            return None
        if self.lazy:
            return self._entry(label, data)
        return {
            name: np.frombuffer(data, kind, math.prod(shape), start).reshape(shape)
            for name, (kind, shape, start) in self._entry(label, data).layout.items()
        }

    def store(self, label: str, arrays: Named) -> Named:
        """Gives the arrays back, as `load` would."""
        if self.folder is None:
            return arrays
        listed = [(name, array.dtype.str, array.shape) for name, array in arrays.items()]
        data = bytearray(4) + json.dumps(listed).encode() + b"\n"
        for array in arrays.values():
            data += bytes(-len(data) % _ALIGNMENT)
            data += np.ascontiguousarray(array).data
        data[:4] = self._checksum(label, memoryview(data)[4:])
        scratch = self.folder / f"{uuid.uuid4().hex}.part"
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            scratch.write_bytes(data)
            scratch.replace(self._path(label))
        except OSError as error:
            with suppress(OSError):
                scratch.unlink()
            warnings.warn(f"Results cannot be cached: {error.strerror}.", stacklevel=1)
            return arrays
        return self._entry(label, data) if self.lazy else arrays

    def touch(self) -> None:
        """A cache that is held to a size gives up the shelves that were used longest ago."""
        if self.folder is not None:
            with suppress(OSError):
                os.utime(self.folder)

    def _entry(self, label: str, data: bytes | bytearray) -> Entry:
        at, layout = data.index(b"\n", 4) + 1, {}
        for name, kind, shape in json.loads(data[4:at]):
            at += -at % _ALIGNMENT
            layout[name] = kind, tuple(shape), at
            at += np.dtype(kind).itemsize * math.prod(shape)
        return Entry(str(self._path(label)), layout)

    def _path(self, label: str) -> Path:
        assert self.folder is not None
        return self.folder / f"{hashlib.sha256(label.encode()).hexdigest()[:24]}.entry"

    def _checksum(self, label: str, content: memoryview) -> bytes:
        """It covers the entry's place too, so that a sound entry under the wrong name fails."""
        place = f"{self.folder and self.folder.name} {label}".encode()
        return crc32(content, crc32(place)).to_bytes(4)
