"""Downloads into a cache that holds only whole files, at a polite rate."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BufferedReader
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from cdep._runtime import progress
from cdep.errors import InputError
from cdep.formats.files import GIB, MOST_FILE_BYTES, DamagedError, chunks, chunks_of, is_web_page
from cdep.io import Sources
from cdep.ncbi.connection import AbsentError, PassingError, SilenceError, answer_to
from cdep.ncbi.partial import Partial, declared_size

if TYPE_CHECKING:
    from requests import Response

REQUESTS_A_SECOND = 3
MOST_ARCHIVE_BYTES = 64 * GIB
_ATTEMPTS, _LONGEST_WAIT = 4, 120
_CHUNK = 1 << 16
_CHALLENGE = re.compile(rb"captcha|challenge", re.IGNORECASE)

T = TypeVar("T")


class NotFoundError(InputError):
    """The server says that there is no such file."""


class UnreachableError(InputError):
    """The server does not answer, or its answers break off."""


@dataclass(frozen=True)
class Download:
    """A file to fetch, its name in the cache, and how to know that it is whole.

    Attributes:
        starts: The unpacked content starts with one of these, in any letter case.
        ends: Its last lines hold this.
        until: Only the source's start is wanted: keep its text through this, and hang up.
        tries_if_absent: A valid file sometimes gets a passing 404.
        is_listing: A web page is expected.
    """

    url: str
    name: str
    starts: tuple[bytes, ...] = ()
    ends: bytes = b""
    until: re.Pattern[bytes] | None = None
    tries_if_absent: int = 3
    is_listing: bool = False


def download(wanted: Download, sources: Sources) -> Path:
    """The cached file, fetched first if need be. Safe between threads and processes."""
    target = sources.downloads / wanted.name
    if target.is_file():
        return target
    if sources.offline:
        raise InputError(
            f"cdep is offline, and {wanted.name} is not in the cache. {_by_hand(wanted, target)}"
        )
    with locked(target):
        if not target.is_file():
            _fetch(wanted, target, sources)
    return target


def _by_hand(wanted: Download, target: Path) -> str:
    return f"Download {wanted.url} in a browser, and save it as {target}."


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """The sole right to write a file of the cache."""
    from filelock import FileLock

    locks = path.parent / ".locks"
    try:
        locks.mkdir(parents=True, exist_ok=True)
        with FileLock(locks / f"{path.name}.lock"):
            yield
    except OSError as error:
        raise InputError(
            f"{path} cannot be written ({error.strerror}). Set CDEP_CACHE_DIR to another folder."
        ) from None


def _wait_for_turn(sources: Sources) -> None:
    """One request at a time leaves the gate, whichever process that shares the cache makes it."""
    gate = sources.downloads / "requests"
    interval = 1.05 / REQUESTS_A_SECOND
    with locked(gate):
        clock = sources.downloads / ".locks" / "last-request"
        try:
            waited = time.time() - float(clock.read_text())
        except (FileNotFoundError, ValueError):
            waited = interval
        time.sleep(min(max(interval - waited, 0), interval))
        clock.write_text(repr(time.time()))


def persisting(
    attempt: Callable[[], T],
    url: str,
    sources: Sources,
    *,
    tries_if_absent: int = 3,
    remedy: str = "",
    gained: Callable[[], int] = lambda: 0,
) -> T:
    """The result of a request for `url`, made in its turn, and again after a passing failure.

    A failure is not counted if it took a download further: `gained` gives its bytes so far.
    """
    failures, absences, furthest = 0, 0, gained()
    while True:
        _wait_for_turn(sources)
        try:
            return attempt()
        except PassingError as failure:
            if gained() > furthest:
                failures, furthest = 0, gained()
            failures += 1
            absences += isinstance(failure, AbsentError)
            if absences >= tries_if_absent:
                raise NotFoundError(f"{url} was not found ({failure}).") from None
            if failures == _ATTEMPTS:
                kind = UnreachableError if isinstance(failure, SilenceError) else InputError
                raise kind(
                    f"{url} could not be fetched in {failures} attempts ({failure}). "
                    f"Try again later.{remedy}"
                ) from None
            wait = max(failure.wait, sources.backoff * 2 ** (failures - 1))
            time.sleep(min(wait, _LONGEST_WAIT))


def _fetch(wanted: Download, target: Path, sources: Sources) -> None:
    partial = Partial(target.parent / ".locks" / f"{target.name}.part", wanted.url)

    def attempt() -> None:
        if not partial.is_whole:
            with answer_to(wanted.url, sources.timeout, headers=partial.headers()) as response:
                _save(response, wanted, partial)
        try:
            _verify(wanted, partial.path, target)
        except (PassingError, InputError):
            partial.discard()
            raise
        partial.path.replace(target)

    try:
        persisting(
            attempt,
            wanted.url,
            sources,
            tries_if_absent=wanted.tries_if_absent,
            remedy=f" Or download it in a browser, and save it as {target}.",
            gained=lambda: partial.kept,
        )
    finally:
        if not partial.kept:
            partial.discard()


def _save(response: "Response", wanted: Download, partial: Partial) -> None:
    limit = MOST_ARCHIVE_BYTES if wanted.name.endswith(".tar") else MOST_FILE_BYTES
    pieces = _text_until(response, wanted.until) if wanted.until else response.iter_content(_CHUNK)
    with (
        partial.open_for(response, verbatim=not wanted.until) as file,
        progress(f"Downloading {wanted.name}") as report,
    ):
        before = partial.kept
        size = 0 if wanted.until else before + declared_size(response)
        for piece in chain([b""], pieces):
            file.write(piece)
            if max(size, file.tell()) > limit:
                raise InputError(f"{wanted.url} is past the limit of {limit // GIB} GiB.")
            report(min((before + response.raw.tell()) / size, 1) if size else 0)


def _text_until(response: "Response", last: re.Pattern[bytes]) -> Iterator[bytes]:
    """The unpacked text, through the first match of `last`."""
    body: Any = response.raw
    body.decode_content, body.auto_close = True, False
    previous = b""
    try:
        for piece in chunks_of(BufferedReader(body)):
            # A web page is kept whole, so that a challenge can be told from other pages.
            if (found := last.search(previous + piece)) and not is_web_page(piece):
                yield piece[: max(found.end() - len(previous), 0)] + b"\n"
                return
            yield piece
            previous = piece[-_CHUNK:]
    except DamagedError:
        raise PassingError("the file arrived cut short or damaged") from None


def _verify(wanted: Download, partial: Path, target: Path) -> None:
    start, tail = b"", b""
    try:
        for chunk in chunks(partial):
            start, tail = start or chunk, (tail + chunk)[-_CHUNK:]
    except InputError as error:
        raise PassingError(str(error).split(".")[0]) from None
    if _CHALLENGE.search(start) and is_web_page(start):
        raise InputError(
            "NCBI answered with a challenge page (reCAPTCHA), which a program must not pass. "
            + _by_hand(wanted, target)
        )
    if is_web_page(start) and not wanted.is_listing:
        raise PassingError("a web page came instead of the file")
    if not start or not start.lstrip().lower().startswith(wanted.starts or b""):
        raise PassingError("something else came instead of the file")
    unfinished = wanted.ends not in tail.lower()
    if unfinished or (wanted.name.endswith(".tar") and not tail.endswith(bytes(1024))):
        raise PassingError("the file arrived cut short")
