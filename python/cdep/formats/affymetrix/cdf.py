"""The chip description file (CDF): which cells make up each probe set."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cdep import _core
from cdep.errors import InputError, listing
from cdep.formats.affymetrix.chip import NO_CDF_REMEDY, Chip
from cdep.formats.affymetrix.content import (
    DAMAGED,
    SIGNATURE_BYTES,
    pieces,
    reading,
    start_of,
    whole,
)
from cdep.formats.files import AnyPath

MOST_BYTES = 1 << 30

_TEXT_START = re.compile(rb"(\xef\xbb\xbf)?\s*\[CDF\]")
_BINARY_START = b"\x43\0\0\0"


@dataclass(frozen=True)
class Cdf:
    """The probe sets that have perfect-match probes, in file order.

    `sizes` counts each set's probes, and `x` and `y` place them, set after set. A probe that
    belongs to several sets is listed in each. A binary CDF does not name its chip.
    """

    path: Path
    chip: Chip
    probe_sets: tuple[str, ...]
    sizes: NDArray[np.uint32]
    x: NDArray[np.uint32]
    y: NDArray[np.uint32]


def read_cdf(path: AnyPath) -> Cdf:
    """Read a text or binary CDF, gzipped or not."""
    path = Path(path)
    with reading(path), path.open("rb") as stored:
        is_binary = _is_binary(start_of(stored, SIGNATURE_BYTES))
        try:
            name, size, names, sizes, x, y = (
                _core.affymetrix.read_binary_cdf(whole(stored, MOST_BYTES))
                if is_binary
                else _core.affymetrix.read_text_cdf(pieces(stored, MOST_BYTES))
            )
        except InputError as error:
            raise InputError(f"{error} {DAMAGED}") from None
        kept = tuple(name for name, probes in zip(names, sizes.tolist(), strict=True) if probes)
        _check_names(kept)
        return Cdf(path, Chip(name, *size), kept, sizes[sizes > 0], x, y)


def _is_binary(start: bytes) -> bool:
    if start.startswith(b"#%"):
        raise InputError(f"it is a PGF, CLF or MPS file, which cdep does not read. {NO_CDF_REMEDY}")
    if not start.startswith(_BINARY_START) and not _TEXT_START.match(start):
        raise InputError(
            "it is not a text or binary CDF. Supply the .CDF file itself (it may be gzipped), "
            "not a zip archive or an R package."
        )
    return start.startswith(_BINARY_START)


def _check_names(names: tuple[str, ...]) -> None:
    if not names:
        raise InputError(f"it lists no perfect-match probes. {DAMAGED}")
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise InputError(
            f"these probe set names occur more than once: {listing(repeated)}. RMA needs the CDF "
            "of an expression chip, with one block for each probe set."
        )
