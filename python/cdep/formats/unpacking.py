"""Unpacking only the start of a download that is too large to finish."""

import re
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain

from cdep.formats.files import check_expansion

_OVERLAP = 64


def text_until(pieces: Iterable[bytes], last: re.Pattern[bytes]) -> Iterator[bytes]:
    """The text of a stream, gzipped or not, through the first match of `last`."""
    previous = b""
    for piece in _unpacked(iter(pieces)):
        if found := last.search(previous + piece):
            yield piece[: max(found.end() - len(previous), 0)] + b"\n"
            return
        yield piece
        previous = (previous + piece)[-_OVERLAP:]


def _unpacked(pieces: Iterator[bytes]) -> Iterator[bytes]:
    first = next(pieces, b"")
    if not first.startswith(b"\x1f\x8b"):
        yield from chain([first], pieces)
        return
    inflater = zlib.decompressobj(wbits=31)
    packed = unpacked = 0
    for piece in chain([first], pieces):
        try:
            content = inflater.decompress(piece)
        except zlib.error:
            raise EOFError from None
        packed, unpacked = packed + len(piece), unpacked + len(content)
        check_expansion(unpacked, packed)
        yield content
    if not inflater.eof:
        raise EOFError
