"""Finding CEL files in a folder or a tar archive, and the samples that they belong to."""

import io
import re
import tarfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from cdep.errors import InputError, as_path, listing
from cdep.formats.affymetrix.content import reading
from cdep.formats.files import AnyPath

MOST_MEMBERS = 100_000

_CEL_SUFFIX = re.compile(r"\.cel(\.gz)?$", re.IGNORECASE)
_GSM = re.compile(r"(?<![a-z])GSM\d+", re.IGNORECASE)
_TAR_SUFFIXES = (".tar", ".tar.gz", ".tgz")


@dataclass(frozen=True)
class CelFile:
    """`open(n)` gives at least the first n bytes as stored, and is for one thread at a time.

    What it returns is independent of any archive, so any thread may read that.
    """

    name: str
    place: str
    open: Callable[[int], IO[bytes]]

    @classmethod
    def at(cls, path: AnyPath) -> "CelFile":
        return cls(Path(path).name, str(path), lambda _length: Path(path).open("rb"))

    @property
    def sample(self) -> str:
        accession = _GSM.search(self.name)
        return accession[0].upper() if accession else _CEL_SUFFIX.sub("", self.name)


def is_cel_source(path: AnyPath) -> bool:
    """Whether `path` is a folder or is named like a tar archive. Nothing is read."""
    return Path(path).is_dir() or Path(path).name.lower().endswith(_TAR_SUFFIXES)


def cel_files(source: AnyPath) -> list[Path]:
    """The files on disk that a result depends on: a folder's CEL files, or the tar itself."""
    source = Path(source)
    if not source.is_dir():
        return [source]
    with reading(source):
        return sorted(path for path in source.iterdir() if _is_cel(path.name) and not path.is_dir())


def sample_names(source: AnyPath) -> list[str]:
    """Each CEL file's GSM accession, or else its name less `.CEL` and `.gz`. No array is read."""
    with opened(source) as files:
        return sorted({file.sample for file in files})


@contextmanager
def opened(source: AnyPath) -> Iterator[list[CelFile]]:
    """The CEL files of a folder or tar. Nothing is unpacked to disk."""
    with ExitStack() as stack:
        if Path(source).is_dir():
            files = [CelFile.at(path) for path in cel_files(source)]
        else:
            with reading(source):
                files = list(_members(stack.enter_context(_open_tar(source)), source))
        if not files:
            raise InputError(
                f"{source} holds no CEL files (named *.CEL or *.CEL.gz). Name the folder that "
                "holds them; for arrays of other makers, use processed values."
            )
        yield files


@contextmanager
def gathered(paths: Iterable[AnyPath]) -> Iterator[list[CelFile]]:
    """The files at `paths`, where a folder or a tar stands for the CEL files in it."""
    with ExitStack() as stack:
        files = []
        for path in paths if isinstance(paths, Iterable) else [paths]:
            path = as_path(path, "a CEL file")
            is_many = is_cel_source(path)
            files += stack.enter_context(opened(path)) if is_many else [CelFile.at(path)]
        yield files


def chosen(files: Sequence[CelFile], samples: Iterable[str]) -> list[CelFile]:
    wanted = dict.fromkeys([samples] if isinstance(samples, str) else samples)
    present = dict.fromkeys(file.sample for file in files)
    if missing := [sample for sample in wanted if sample not in present]:
        raise InputError(
            f"these samples have no CEL file: {listing(missing)}. Leave them out, or add their "
            f"files; there are files for {listing(present)}."
        )
    return [file for file in files if file.sample in wanted]


def require_distinct(files: Sequence[CelFile], columns: Sequence[str]) -> None:
    places = defaultdict(list)
    for file, column in zip(files, columns, strict=True):
        places[column].append(file.place)
    for column, sharing in places.items():
        if len(sharing) > 1:
            raise InputError(
                f"{len(sharing)} files would all be the array {column!r}: {listing(sharing)}. "
                "Keep one of them, or rename the others."
            )


def _is_cel(name: str) -> bool:
    """Hidden files, such as the `._x.CEL` that macOS leaves beside `x.CEL`, are not arrays."""
    return bool(_CEL_SUFFIX.search(name)) and not name.startswith(".")


def _open_tar(source: AnyPath) -> tarfile.TarFile:
    try:
        return tarfile.open(source)
    except tarfile.ReadError:
        raise InputError(
            "it is not a folder or a tar archive, or the archive is damaged. Get a fresh copy."
        ) from None


def _members(archive: tarfile.TarFile, source: AnyPath) -> Iterator[CelFile]:
    for number, member in enumerate(archive, start=1):
        if number > MOST_MEMBERS or member.size < 0:
            raise tarfile.ReadError(f"over {MOST_MEMBERS:,} files, or a negative size")
        name = PurePosixPath(member.name).name
        if _is_cel(name) and not member.isdir():
            yield CelFile(name, f"{source}: {member.name}", partial(_open_member, archive, member))
    # tarfile takes a cut or damaged entry for the end, which would silently lose arrays.
    archive.fileobj.seek(archive.offset)
    if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
        raise tarfile.ReadError(f"no entry or end mark at byte {archive.offset:,}")


def _open_member(archive: tarfile.TarFile, member: tarfile.TarInfo, length: int) -> IO[bytes]:
    file = archive.extractfile(member) if member.isfile() else None
    if file is None:
        raise InputError("it is a link or a device, not a file. Put the file in the archive.")
    return io.BytesIO(file.read(min(length, member.size)))
