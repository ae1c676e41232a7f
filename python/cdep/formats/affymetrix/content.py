"""The bytes of a CEL or CDF file, gzipped or not, within a size limit."""

import io
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from isal import igzip

from cdep.errors import InputError, naming
from cdep.formats.files import AnyPath, InflateError

DAMAGED = "Get a fresh copy of it."

# Headers take a few kilobytes, or tens in Command Console files.
HEADER_BYTES = 1 << 18
SIGNATURE_BYTES = 64
_LONGEST_LINE = 1 << 16


@contextmanager
def reading(place: AnyPath) -> Iterator[None]:
    """Name `place` in every error, and turn the faults of files into InputError."""
    with naming(str(place)):
        try:
            yield
        except (
            EOFError,
            zlib.error,
            InflateError,
            igzip.BadGzipFile,
            tarfile.TarError,
        ) as error:
            raise InputError(f"the file is cut short or damaged ({error}). {DAMAGED}") from None
        except OSError as error:
            raise InputError(f"cannot be read ({error.strerror or error}).") from None


def start_of(stored: IO[bytes], length: int) -> bytes:
    return _unzipping(stored).read(length)


def pieces(stored: IO[bytes], limit: int) -> Iterator[bytes]:
    """The content a piece at a time. The pieces of a text end where lines do."""
    _require_within(stored.seek(0, io.SEEK_END), limit)
    file, length = _unzipping(stored), 0
    while piece := file.read(HEADER_BYTES) + file.readline(_LONGEST_LINE):
        length += len(piece)
        _require_within(length, limit)
        yield piece


def whole(stored: IO[bytes], limit: int) -> bytes:
    _require_within(stored.seek(0, io.SEEK_END), limit)
    if _unzipping(stored) is stored:
        return stored.read()
    # Unlike join, this does not hold everything twice.
    content = io.BytesIO()
    content.writelines(pieces(stored, limit))
    return content.getvalue()


def _unzipping(stored: IO[bytes]) -> IO[bytes] | igzip.IGzipFile:
    stored.seek(0)
    is_gzip = stored.read(2) == b"\x1f\x8b"
    stored.seek(0)
    return igzip.IGzipFile(fileobj=stored) if is_gzip else stored


def _require_within(length: int, limit: int) -> None:
    if length > limit:
        raise InputError(f"it holds over {limit:,} bytes, too many for a file of its kind.")
