"""The bytes of a CEL or CDF file, gzipped or not, within a size limit."""

import io
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from cdep.errors import InputError, naming
from cdep.formats.files import UNPACKING_ERRORS, AnyPath, unpacked

DAMAGED = "Get a fresh copy of it."

# Headers take a few kilobytes, or tens in Command Console files.
HEADER_BYTES = 1 << 18
SIGNATURE_BYTES = 64
_LONGEST_LINE = 1 << 16
_DAMAGE = (*UNPACKING_ERRORS, tarfile.TarError)


@contextmanager
def reading(place: AnyPath) -> Iterator[None]:
    """Name `place` in every error, and turn the faults of files into InputError."""
    with naming(str(place)):
        try:
            yield
        except _DAMAGE as error:
            raise InputError(f"the file is cut short or damaged ({error}). {DAMAGED}") from None
        except OSError as error:
            raise InputError(f"cannot be read ({error.strerror or error}).") from None


def start_of(stored: IO[bytes], length: int) -> bytes:
    return _rewound(stored).read(length)


def pieces(stored: IO[bytes], limit: int) -> Iterator[bytes]:
    """The content a piece at a time. The pieces of a text end where lines do."""
    _require_within(stored.seek(0, io.SEEK_END), limit)
    file, length = _rewound(stored), 0
    while piece := file.read(HEADER_BYTES) + file.readline(_LONGEST_LINE):
        length += len(piece)
        _require_within(length, limit)
        yield piece


def whole(stored: IO[bytes], limit: int) -> bytes:
    _require_within(stored.seek(0, io.SEEK_END), limit)
    if _rewound(stored) is stored:
        return stored.read()
    # Unlike join, this does not hold everything twice.
    content = io.BytesIO()
    content.writelines(pieces(stored, limit))
    return content.getvalue()


def _rewound(stored: IO[bytes]) -> IO[bytes]:
    stored.seek(0)
    start = stored.read(SIGNATURE_BYTES)
    stored.seek(0)
    return unpacked(stored, start)


def _require_within(length: int, limit: int) -> None:
    if length > limit:
        raise InputError(f"it holds over {limit:,} bytes, too many for a file of its kind.")
