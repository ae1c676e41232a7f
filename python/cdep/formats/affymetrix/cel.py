"""CEL files in any of their three formats, told apart by content."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from cdep._arrays import Floats, Singles
from cdep.errors import InputError
from cdep.formats.affymetrix import cel_command_console, cel_gcos
from cdep.formats.affymetrix.chip import Chip
from cdep.formats.affymetrix.content import HEADER_BYTES, SIGNATURE_BYTES, reading, start_of
from cdep.formats.files import AnyPath


@dataclass(frozen=True)
class Cel:
    """One scanned array. `intensities[y, x]` is the mean of the cell at (x, y)."""

    chip: Chip
    intensities: Floats


class _Format(NamedTuple):
    start: re.Pattern[bytes]
    chip: Callable[[bytes], Chip]
    intensities: Callable[[IO[bytes], Chip], Floats | Singles]


_FORMATS = (
    _Format(cel_gcos.TEXT_START, cel_gcos.text_chip, cel_gcos.text_intensities),
    _Format(cel_gcos.BINARY_START, cel_gcos.binary_chip, cel_gcos.binary_intensities),
    _Format(cel_command_console.START, cel_command_console.chip, cel_command_console.intensities),
)


def read_cel(path: AnyPath) -> Cel:
    """Read a text, binary or Command Console CEL file, gzipped or not."""
    with reading(path), Path(path).open("rb") as stored:
        chip = chip_of(stored)
        means = intensities_of(stored, chip)
    return Cel(chip, widened(means).reshape(chip.rows, chip.columns))


def chip_of(stored: IO[bytes]) -> Chip:
    """Reads the header alone."""
    start = start_of(stored, HEADER_BYTES)
    return _format_of(start).chip(start)


def intensities_of(stored: IO[bytes], chip: Chip) -> Floats | Singles:
    """Every cell's mean, row by row."""
    return _format_of(start_of(stored, SIGNATURE_BYTES)).intensities(stored, chip)


def widened(means: Floats | Singles) -> Floats:
    # A damaged file may hold signalling NaNs, which RMA refuses in its own words.
    with np.errstate(invalid="ignore"):
        return means.astype(np.float64, copy=False)


def _format_of(content: bytes) -> _Format:
    for candidate in _FORMATS:
        if candidate.start.match(content):
            return candidate
    raise InputError(
        f"it is {'not' if content else 'empty, not'} a CEL file (text version 3, binary version 4 "
        "or Command Console). Get a fresh copy of it, or leave it out."
    )
