"""Puts a run's files in their folder together, and never over a file that a run did not write."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from cdep.errors import InputError, listing

RECORD = "run.json"


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def own_files(folder: Path) -> set[str]:
    """The files that an earlier run wrote here and that nobody has changed since."""
    try:
        record = json.loads((folder / RECORD).read_bytes())
        written = dict(record["files"]) if "cdep" in record["versions"] else None
    except (OSError, ValueError, KeyError, TypeError):
        written = None
    if written is None:
        return set()
    listed = (path for path in folder.iterdir() if path.name in written and path.is_file())
    return {RECORD, *(path.name for path in listed if checksum(path) == written[path.name])}


def require_room(folder: Path, names: Collection[str]) -> set[str]:
    """Refuse to write `names` where they would replace the user's files. Returns `own_files`."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file. Choose a folder for the results.")
    if not os.access(nearest, os.W_OK):
        raise InputError(
            f"No permission to write in {nearest}. Choose another folder for the results."
        )
    own = own_files(folder)
    if taken := [name for name in names if name not in own and _is_there(folder / name)]:
        raise InputError(
            f"{folder} holds {listing(taken)}, which cdep did not write or which has changed "
            "since. Move that away, or choose another folder for the results."
        )
    return own


def _is_there(path: Path) -> bool:
    return path.exists() or path.is_symlink()


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """A folder to write in. If all goes well, its files replace those of the earlier run."""
    folder = folder.resolve()
    exists = folder.is_dir()
    # An existing folder keeps its identity: it may be a mount point, or someone's working folder.
    scratch = (folder if exists else folder.parent) / f".cdep-{uuid.uuid4().hex[:12]}"
    try:
        (scratch / "new").mkdir(parents=True)
        yield scratch / "new"
        if folder.is_dir():
            _exchange(folder, scratch / "new", scratch / "old")
        else:
            (scratch / "new").rename(folder)
    except OSError as error:
        raise InputError(
            f"Cannot write the results to {folder}: {error.strerror or error}."
        ) from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _exchange(folder: Path, new: Path, old: Path) -> None:
    """run.json leaves first and arrives last, so a mixture of two runs can never be opened."""
    arriving = sorted((path.name for path in new.iterdir()), key=RECORD.__eq__)
    leaving = sorted(require_room(folder, arriving), key=RECORD.__ne__)
    old.mkdir()
    moves = [(folder / name, old / name) for name in leaving]
    moves += [(new / name, folder / name) for name in arriving]
    with ExitStack() as undo:
        for source, target in moves:
            source.rename(target)
            undo.callback(target.rename, source)
        undo.pop_all()
