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
    """The files that an earlier run wrote here and that nobody has changed since.

    A run that was killed between two renames has left its records, and its forerunner's, aside.
    """
    records = [
        folder / RECORD,
        *(p for scratch in _litter(folder) for p in scratch.glob(f"*/{RECORD}")),
    ]
    listings = [_files_in(record) for record in records]
    if not any(listings) or not folder.is_dir():
        return set()
    written = {pair for files in listings for pair in files.items()}
    names = {name for name, _ in written}
    listed = (path for path in folder.iterdir() if path.name in names and path.is_file())
    own = {path.name for path in listed if (path.name, checksum(path)) in written}
    return own | {RECORD} if listings[0] else own


def _files_in(record: Path) -> dict[str, str]:
    try:
        content = json.loads(record.read_bytes())
        files = content["files"].items() if "cdep" in content["versions"] else ()
        return {name: str(digest) for name, digest in files}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}


def _prefix(folder: Path) -> str:
    """A new folder is made beside others, whose runs may still be writing."""
    return f".cdep-{hashlib.sha256(os.fsencode(folder.name)).hexdigest()[:8]}-"


def _litter(folder: Path) -> list[Path]:
    folder = folder.resolve()
    inside = folder.glob(".cdep-" + "[0-9a-f]" * 12)
    return [*inside, *folder.parent.glob(_prefix(folder) + "[0-9a-f]" * 12)]


def retire(folder: Path) -> None:
    """Remove an earlier run's files, which would hide the questions' folders beside them."""
    if own_files(folder):
        with staged(folder):
            pass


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
    # An existing folder keeps its identity: it may be a mount point, or someone's working folder.
    scratch = folder / ".cdep-" if folder.is_dir() else folder.parent / _prefix(folder)
    scratch = scratch.with_name(scratch.name + uuid.uuid4().hex[:12])
    try:
        (scratch / "new").mkdir(parents=True)
        yield scratch / "new"
        if folder.is_dir():
            _exchange(folder, scratch / "new", scratch / "old")
        else:
            (scratch / "new").rename(folder)
        for left in _litter(folder):
            shutil.rmtree(left, ignore_errors=True)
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
            # Noted first, since an interrupt may come just after the rename.
            undo.callback(_move_back, source, target)
            source.rename(target)
        undo.pop_all()


def _move_back(source: Path, target: Path) -> None:
    if not source.exists():
        target.rename(source)
