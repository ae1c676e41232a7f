"""Refusing arrays of mixed chips, and a CDF that describes another chip."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from cdep._arrays import Floats, Ints
from cdep.errors import InputError, listing
from cdep.formats.affymetrix.cdf import Cdf
from cdep.formats.affymetrix.chip import Chip, plain

# The least share of the variance of log intensities that must lie between probe sets.
_LEAST_COHERENCE = 0.1
_RENAME = "(if it is the right file, put the arrays' chip in its file name)"


def common_chip(chips: Iterable[tuple[str, Chip]]) -> Chip:
    """The one chip of all the named files. A file that gives no name is known by its size."""
    ordered = sorted(chips, key=lambda pair: not pair[1].name)
    files: dict[Chip, list[str]] = defaultdict(list)
    for file, chip in ordered:
        files[next((known for known in files if _is_alike(chip, known)), chip)].append(file)
    if len(files) > 1:
        kinds = "; ".join(f"{chip} in {listing(names, 3)}" for chip, names in files.items())
        raise InputError(
            f"the CEL files are from different chips: {kinds}. RMA takes one chip at a time, "
            "so make each chip's arrays a study of their own."
        )
    return next(iter(files))


def probe_cells(chip: Chip, cdf: Cdf) -> Ints:
    """Each probe's place among the chip's cells, once sizes and names show no mismatch."""
    # Writers of binary CDFs disagree on whether rows or columns come first.
    if sorted((chip.columns, chip.rows)) != sorted((cdf.chip.columns, cdf.chip.rows)):
        raise _mismatch(chip, cdf, f"it describes {cdf.chip}")
    if cdf.x.max() >= chip.columns or cdf.y.max() >= chip.rows:
        raise _mismatch(chip, cdf, "it places probes outside the chip")
    if not is_named_for(chip, cdf):
        for label in filter(chip.has_sibling_in, _labels(cdf)):
            raise _mismatch(chip, cdf, f"it is named for another chip, {label!r} {_RENAME}")
    return cdf.y.astype(np.intp) * chip.columns + cdf.x


def is_named_for(chip: Chip, cdf: Cdf) -> bool:
    return any(map(chip.is_named_in, _labels(cdf)))


def require_coherence(chip: Chip, cdf: Cdf, arrays: Iterable[Floats]) -> None:
    """Where names cannot tell: under the right CDF, the probes of a set are bright together."""
    if not any(coherence(probes, cdf) >= _LEAST_COHERENCE for probes in arrays):
        raise _mismatch(
            chip,
            cdf,
            "it does not bear that chip's name, and its probe sets are no more alike in "
            f"brightness than unrelated probes {_RENAME}",
        )


def coherence(probes: Floats, cdf: Cdf) -> float:
    """The intraclass correlation of log intensities: near 0 if the sets are arbitrary."""
    logs = np.log2(np.fmin(np.fmax(probes, 1), 1 << 16))
    sets = np.repeat(np.arange(len(cdf.sizes)), cdf.sizes)
    residuals = logs - (np.bincount(sets, logs) / cdf.sizes)[sets]
    freedom = len(logs) - len(cdf.sizes)
    if freedom == 0 or logs.var() == 0:
        return 0.0
    return float(1 - np.square(residuals).sum() / freedom / logs.var(ddof=1))


def _is_alike(chip: Chip, known: Chip) -> bool:
    same_size = (chip.columns, chip.rows) == (known.columns, known.rows)
    return same_size and plain(chip.name) in ("", plain(known.name))


def _labels(cdf: Cdf) -> tuple[str, str]:
    """Either may be the telling one: inside Hu6800.CDF, the chip is called 3101_a03."""
    return cdf.chip.name, cdf.path.name.lower().removesuffix(".gz").removesuffix(".cdf")


def _mismatch(chip: Chip, cdf: Cdf, reason: str) -> InputError:
    return InputError(
        f"{cdf.path}: this CDF does not match the arrays, which are {chip}: {reason}. "
        f"{chip.cdf_advice}"
    )
