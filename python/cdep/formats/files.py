"""A file's bytes, unpacked, within limits."""

import bz2
import lzma
import threading
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, wraps
from io import BufferedIOBase, BytesIO
from os import PathLike
from pathlib import Path
from typing import BinaryIO, TypeVar, cast

from isal import igzip, isal_zlib

from cdep.errors import InputError, naming

GIB = 1 << 30
MOST_FILE_BYTES = 4 * GIB
MOST_UNPACKED_BYTES = 8 * GIB
# Expression tables shrink 2 to 30 times. The ratio stops an endless file within a second.
MOST_EXPANSION, FREE_EXPANSION_BYTES = 200, 64 << 20

_UNPACKERS: dict[bytes, Callable[[BinaryIO], BufferedIOBase]] = {
    b"\x1f\x8b": igzip.open,
    b"BZh9": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
# isal's stubs call this class an instance.
InflateError = cast(type[Exception], isal_zlib.error)
_FIRST_CHUNK, _CHUNK = 1 << 16, 1 << 22

AnyPath = str | PathLike[str]
T = TypeVar("T")


def require_file(path: Path) -> None:
    if path.is_dir():
        raise InputError("this is a folder, not a file.")
    if not path.is_file():
        raise InputError("there is no such file. A sheet's paths are relative to the sheet.")
    size = path.stat().st_size
    if size > MOST_FILE_BYTES:
        raise InputError(
            f"the file has {size / GIB:.1f} GiB, and the limit is {MOST_FILE_BYTES // GIB} GiB. "
            "Keep only the samples that you compare."
        )


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name the file in every error, and turn the system's errors into InputErrors."""
    with naming(str(path)):
        try:
            require_file(path)
            yield
        except OSError as error:
            raise InputError(f"the file cannot be read ({error.strerror or error}).") from None


def check_expansion(unpacked: int, packed: int) -> None:
    if unpacked > min(MOST_UNPACKED_BYTES, max(FREE_EXPANSION_BYTES, MOST_EXPANSION * packed)):
        raise InputError(
            f"the file unpacks past the limit of {MOST_UNPACKED_BYTES // GIB} GiB, or "
            f"{MOST_EXPANSION} times its size. Check that it is the right file."
        )


def chunks(path: Path) -> Iterator[bytes]:
    """The content, whatever the name says about compression. The first chunk is small."""
    with path.open("rb") as raw:
        magic = raw.peek(8)
        unpack = next((open_ for key, open_ in _UNPACKERS.items() if magic.startswith(key)), None)
        stream = unpack(raw) if unpack else raw
        total = 0
        try:
            while chunk := stream.read(_CHUNK if total else _FIRST_CHUNK):
                total += len(chunk)
                if unpack:
                    check_expansion(total, raw.tell())
                yield chunk
        except (EOFError, InflateError, igzip.BadGzipFile, lzma.LZMAError):
            raise InputError(
                "the file is cut short or damaged. Download or copy it again."
            ) from None


def head(path: Path) -> bytes:
    return next(chunks(path), b"").removeprefix(BOM_UTF8)


def read_text_bytes(path: Path, *, enough: Callable[[bytes], bool] | None = None) -> bytes:
    """UTF-8 text whose lines end in LF or CRLF; only until `enough` says so, if given."""
    content, previous = BytesIO(), b""
    for chunk in chunks(path):
        if not content.tell():
            chunk = chunk.removeprefix(BOM_UTF8)
            _require_text(chunk)
        content.write(chunk)
        if enough and enough(previous + chunk):
            break
        previous = chunk[-_FIRST_CHUNK:]
    data = content.getvalue()
    if not data or data.isspace():
        raise InputError("the file is empty.")
    return data.replace(b"\r", b"\n") if data.find(b"\n", 0, -1) < 0 else data


def is_web_page(start: bytes) -> bool:
    return start.lstrip()[:15].lower().startswith((b"<!doctype", b"<html", b"<?xml", b"<head"))


def _require_text(start: bytes) -> None:
    if is_web_page(start):
        raise InputError("this is a web page, not a data file. Download the file again.")
    if start.count(b"\0") > len(start) // 500 + 2:
        raise InputError(
            "this is not UTF-8 text (it may be UTF-16, an archive or another program's format). "
            "Save the table as CSV UTF-8, TSV or xlsx."
        )


def remembered(most: int) -> Callable[[Callable[[Path], T]], Callable[[Path], T]]:
    """Keep what a reader made of the last few files, until they change."""

    def decorate(read: Callable[[Path], T]) -> Callable[[Path], T]:
        cached = lru_cache(most)(lambda path, _stamp: read(path))
        lock = threading.Lock()

        @wraps(read)
        def lookup(path: Path) -> T:
            with reading(path):
                status = path.stat()
            with lock:
                return cached(path.absolute(), (status.st_mtime_ns, status.st_size, status.st_ino))

        return lookup

    return decorate
