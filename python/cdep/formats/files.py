"""A file's bytes, unpacked, within limits."""

import bz2
import codecs
import json
import lzma
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, wraps
from io import BufferedReader, BytesIO
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import IO, Any, TypeVar, cast

from isal import igzip, isal_zlib

from cdep.errors import InputError, naming

GIB = 1 << 30
MOST_FILE_BYTES = 4 * GIB
MOST_UNPACKED_BYTES = 8 * GIB
# Expression tables shrink 2 to 30 times. The ratio stops an endless file within a second.
MOST_EXPANSION, FREE_EXPANSION_BYTES = 200, 64 << 20

_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": igzip.open,
    b"BZh9": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
# What a cut or damaged file raises. isal's stubs call its error an instance.
UNPACKING_ERRORS = (
    EOFError,
    cast(type[Exception], isal_zlib.error),
    igzip.BadGzipFile,
    lzma.LZMAError,
    zlib.error,
)
_NOT_TEXT = (
    "this is not text (it may be damaged, an archive or another program's format). "
    "Save the table as CSV UTF-8, TSV or xlsx."
)
_FIRST_CHUNK, _CHUNK = 1 << 16, 1 << 20

AnyPath = str | PathLike[str]
T = TypeVar("T")


class DamagedError(InputError):
    """A packed file does not unpack to its end."""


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


def unpacked(stored: IO[bytes], start: bytes) -> IO[bytes]:
    """The content of a stream that begins with `start`: the stream itself, unless it is packed."""
    unpack = next((open_ for magic, open_ in _UNPACKERS.items() if start.startswith(magic)), None)
    return unpack(stored) if unpack else stored


def chunks_of(stored: BufferedReader) -> Iterator[bytes]:
    """The content, whatever a name says about compression. The first chunk is small."""
    stream, total = unpacked(stored, stored.peek(8)), 0
    try:
        while chunk := stream.read(_CHUNK if total else _FIRST_CHUNK):
            total += len(chunk)
            if stream is not stored:
                check_expansion(total, stored.tell())
            yield chunk
    except UNPACKING_ERRORS:
        raise DamagedError("the file is cut short or damaged. Download or copy it again.") from None


def chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as stored:
        yield from chunks_of(stored)


def text_chunks(path: Path) -> Iterator[bytes]:
    """The content as UTF-8 with no byte-order mark, though it be saved as UTF-16."""
    rest = chunks(path)
    first = next(rest, b"")
    content, encoding = chain([first], rest), json.detect_encoding(first)
    if encoding == "utf-8":
        yield from content
        return
    try:
        for text in codecs.iterdecode(content, encoding, "surrogateescape"):
            yield text.encode(errors="surrogateescape")
    except UnicodeError:
        raise InputError(_NOT_TEXT) from None


def head(path: Path) -> bytes:
    return next(text_chunks(path), b"")


def read_text_bytes(path: Path, *, enough: Callable[[bytes], bool] | None = None) -> bytes:
    """UTF-8 text whose lines end in LF or CRLF; only until `enough` says so, if given."""
    content, previous = BytesIO(), b""
    for chunk in text_chunks(path):
        if not content.tell():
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
        raise InputError(_NOT_TEXT)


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
