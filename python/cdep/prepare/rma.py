"""From CEL files to a table of RMA expression."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import pandas as pd

from cdep import _core
from cdep._arrays import Floats, Ints
from cdep._runtime import Runtime, runtime
from cdep.errors import InputError, naming
from cdep.formats.affymetrix import cel, matching, sources
from cdep.formats.affymetrix.cdf import Cdf, read_cdf
from cdep.formats.affymetrix.chip import Chip
from cdep.formats.affymetrix.content import HEADER_BYTES, reading
from cdep.formats.affymetrix.sources import CelFile
from cdep.formats.files import AnyPath

# Each array in progress takes some tens of megabytes, and one disk feeds them all.
_MOST_READERS = 16
_ARRAYS_TO_JUDGE_A_CDF = 5
_READING_SHARE = 0.7


def rma(
    cel_paths: Iterable[AnyPath] | AnyPath,
    *,
    cdf: AnyPath | Cdf | None,
    background: bool = True,
    normalize: bool = True,
    threads: int | None = None,
) -> pd.DataFrame:
    """Robust multi-array average: log2 expression, probe sets x arrays.

    Perfect-match intensities are corrected for background, quantile normalised, and summarised
    by median polish (Irizarry and others 2003, Biostatistics 4:249). No value depends on the
    number of threads or the order of the files.

    Args:
        cel_paths: CEL files of one chip, in any format. Their file names become the columns.
            A folder or a tar archive stands for the CEL files in it.
        cdf: The chip's CDF, or a custom one: a path, or the result of `read_cdf`.
        background, normalize: Whether to take each of the first two steps.
        threads: Defaults to every core.
    """
    paths = [cel_paths] if isinstance(cel_paths, str | os.PathLike) else cel_paths
    with sources.gathered(paths) as files:
        names = [file.name for file in files]
        return _table(files, names, cdf, _Steps(background, normalize), threads)


def expression_from(
    source: AnyPath,
    cdf: AnyPath | Cdf | None,
    *,
    samples: Iterable[str] | None = None,
    threads: int | None = None,
) -> pd.DataFrame:
    """RMA of a folder or a tar such as `GSE#_RAW.tar`, with `sample_names` as the columns.

    With `samples`, only those arrays are read, so the others may be of other chips.
    """
    with sources.opened(source) as files:
        if samples is not None:
            with naming(str(source)):
                files = sources.chosen(files, samples)
        names = [file.sample for file in files]
        return _table(files, names, cdf, _Steps(), threads).sort_index(axis="columns")


@dataclass(frozen=True)
class _Steps:
    background: bool = True
    normalize: bool = True


@dataclass(frozen=True)
class _ProbeReader:
    """Opening is serial, since the files may share an archive; decoding runs on any thread."""

    chip: Chip
    cells: Ints

    def open(self, file: CelFile) -> IO[bytes]:
        with reading(file.place):
            return file.open(self.chip.most_cel_bytes + 1)

    def decode(self, file: CelFile, stored: IO[bytes]) -> Floats:
        with reading(file.place), stored:
            return cel.widened(cel.intensities_of(stored, self.chip)[self.cells])


def _table(
    files: Sequence[CelFile],
    names: list[str],
    cdf: AnyPath | Cdf | None,
    steps: _Steps,
    threads: int | None,
) -> pd.DataFrame:
    if not files:
        raise InputError("RMA needs at least one CEL file, and none was given.")
    sources.require_distinct(files, names)
    with runtime("RMA", threads) as machine:
        cdf, reader = _matched(files, cdf)
        values = _expression(files, cdf, reader, steps, machine)
    index = pd.Index(cdf.probe_sets, name="probeset")
    table = pd.DataFrame(values, index=index, columns=names, copy=False)
    return table.sort_index(key=_dictionary_order, kind="stable")


def _dictionary_order(names: "pd.Index[str]") -> "pd.Index[str]":
    """As R sorts in an English locale, so that the rows line up with affy's."""
    return names.str.lower().str.replace("_", " ")


def _matched(files: Sequence[CelFile], cdf: AnyPath | Cdf | None) -> tuple[Cdf, _ProbeReader]:
    """Check every header before the long work starts."""
    chip = matching.common_chip((file.name, _chip_of(file)) for file in files)
    if cdf is None:
        raise InputError(
            f"these CEL files are from {chip}, and RMA needs the chip's CDF: give it as `cdf` (a "
            f"column of the study sheet, an argument, or --cdf). {chip.cdf_advice}"
        )
    cdf = cdf if isinstance(cdf, Cdf) else read_cdf(cdf)
    reader = _ProbeReader(chip, matching.probe_cells(chip, cdf))
    if not matching.is_named_for(chip, cdf):
        judges = sorted(files, key=lambda file: file.name)[:_ARRAYS_TO_JUDGE_A_CDF]
        arrays = (reader.decode(file, reader.open(file)) for file in judges)
        matching.require_coherence(chip, cdf, arrays)
    return cdf, reader


def _chip_of(file: CelFile) -> Chip:
    with reading(file.place), file.open(2 * HEADER_BYTES) as stored:
        return cel.chip_of(stored)


def _expression(
    files: Sequence[CelFile], cdf: Cdf, reader: _ProbeReader, steps: _Steps, machine: Runtime
) -> Floats:
    with TemporaryDirectory(prefix="cdep-", ignore_cleanup_errors=True) as scratch:
        kernel = _core.affymetrix.Rma(
            cdf.sizes,
            len(files),
            Path(scratch, "arrays"),
            background=bool(steps.background),
            normalize=bool(steps.normalize),
        )

    def add(index: int, stored: IO[bytes]) -> None:
        intensities = reader.decode(files[index], stored)
        with naming(files[index].place):
            kernel.add(index, intensities)

    def report(done: float) -> None:
        machine.progress(_READING_SHARE + (1 - _READING_SHARE) * done)

    _feed(add, files, reader, machine)
    return kernel.summarise(Runtime(machine.threads, report))


def _feed(
    add: Callable[[int, IO[bytes]], None],
    files: Sequence[CelFile],
    reader: _ProbeReader,
    machine: Runtime,
) -> None:
    """Open the files in order, staying just ahead of the threads that decode them."""
    workers = min(machine.threads, _MOST_READERS)
    pending: deque[Future[None]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        for index, file in enumerate(files):
            pending.append(pool.submit(add, index, reader.open(file)))
            if len(pending) > workers:
                pending.popleft().result()
            machine.progress(_READING_SHARE * index / len(files))
        for future in pending:
            future.result()
