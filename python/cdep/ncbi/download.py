"""Downloads into a cache that holds only whole files, at a polite rate."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BufferedReader
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cdep._runtime import progress
from cdep.errors import InputError
from cdep.formats.files import GIB, MOST_FILE_BYTES, DamagedError, chunks, chunks_of, is_web_page
from cdep.io import Sources

if TYPE_CHECKING:
    from requests import Response

REQUESTS_A_SECOND = 3
MOST_ARCHIVE_BYTES = 64 * GIB
_ATTEMPTS, _LONGEST_WAIT = 4, 120
_ABSENT, _PASSING = (403, 404, 410), (408, 429, 500, 502, 503, 504)
_CHUNK = 1 << 16
_CHALLENGE = re.compile(rb"captcha|challenge", re.IGNORECASE)


class NotFoundError(InputError):
    """The server says that there is no such file."""


class _PassingError(Exception):
    """A failure that may not happen again."""

    def __init__(self, cause: str, *, absent: bool = False, wait: float = 0) -> None:
        super().__init__(cause)
        self.absent, self.wait = absent, wait


@dataclass(frozen=True)
class Download:
    """A file to fetch, its name in the cache, and how to know that it is whole.

    Attributes:
        starts: The unpacked content starts with one of these, in any letter case.
        ends: Its last lines hold this.
        until: The source is gzipped and huge: keep its text up to this line, and hang up.
        tries_if_absent: A valid file sometimes gets a passing 403 or 404.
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
    try:
        with _locked(target):
            if not target.is_file():
                _fetch_with_retries(wanted, target, sources)
    except OSError as error:
        raise InputError(
            f"{target} cannot be written ({error.strerror}). Set CDEP_CACHE_DIR to another folder."
        ) from None
    return target


def _by_hand(wanted: Download, target: Path) -> str:
    return f"Download {wanted.url} in a browser, and save it as {target}."


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    from filelock import FileLock

    locks = path.parent / ".locks"
    locks.mkdir(parents=True, exist_ok=True)
    with FileLock(locks / f"{path.name}.lock"):
        yield


def _wait_for_turn(sources: Sources) -> None:
    """One request at a time leaves the gate, whichever process that shares the cache makes it."""
    gate = sources.downloads / "requests"
    interval = 1.05 / REQUESTS_A_SECOND
    with _locked(gate):
        clock = sources.downloads / ".locks" / "last-request"
        try:
            waited = time.time() - float(clock.read_text())
        except (FileNotFoundError, ValueError):
            waited = interval
        time.sleep(min(max(interval - waited, 0), interval))
        clock.write_text(repr(time.time()))


def _fetch_with_retries(wanted: Download, target: Path, sources: Sources) -> None:
    partial = target.parent / ".locks" / f"{target.name}.part"
    absences = 0
    for attempt in range(1, _ATTEMPTS + 1):
        try:
            _fetch(wanted, partial, sources)
            _verify(wanted, partial, target)
            partial.replace(target)
            return
        except _PassingError as failure:
            absences += failure.absent
            if failure.absent and (absences >= wanted.tries_if_absent or attempt == _ATTEMPTS):
                raise NotFoundError(f"{wanted.url} was not found ({failure}).") from None
            if attempt == _ATTEMPTS:
                raise InputError(
                    f"{wanted.name} could not be fetched in {attempt} attempts ({failure}). "
                    f"Try again later. Or: {_by_hand(wanted, target)}"
                ) from None
            wait = max(failure.wait, sources.backoff * 2 ** (attempt - 1))
            time.sleep(min(wait, _LONGEST_WAIT))
        finally:
            partial.unlink(missing_ok=True)


def _fetch(wanted: Download, partial: Path, sources: Sources) -> None:
    from importlib.metadata import version

    import requests

    _wait_for_turn(sources)
    headers = {"User-Agent": f"cdep/{version('cdep')} (gene-expression meta-analysis)"}
    try:
        with requests.get(
            wanted.url, headers=headers, stream=True, timeout=sources.timeout
        ) as response:
            _require_success(response)
            _save(response, wanted, partial)
    except requests.Timeout:
        raise _PassingError(f"no answer in {sources.timeout:g} seconds") from None
    except requests.RequestException as error:
        if isinstance(error, ValueError):
            raise InputError(
                f"{wanted.url} is not a web address. Check the CDEP_*_URL settings."
            ) from None
        raise _PassingError(f"the connection failed: {type(error).__name__}") from None


def _require_success(response: "Response") -> None:
    status = response.status_code
    if status in _ABSENT + _PASSING:
        after = response.headers.get("Retry-After", "")
        wait = float(after) if after.isdecimal() else 0
        raise _PassingError(f"HTTP {status}", absent=status in _ABSENT, wait=wait)
    if status != 200:
        raise InputError(f"{response.url} answered HTTP {status}.")


def _save(response: "Response", wanted: Download, partial: Path) -> None:
    declared = response.headers.get("Content-Length", "")
    size = int(declared) if declared.isdecimal() and not wanted.until else 0
    limit = MOST_ARCHIVE_BYTES if wanted.name.endswith(".tar") else MOST_FILE_BYTES
    pieces = _text_until(response, wanted.until) if wanted.until else response.iter_content(_CHUNK)
    try:
        with partial.open("wb") as file, progress(f"Downloading {wanted.name}") as report:
            for piece in chain([b""], pieces):
                file.write(piece)
                if max(size, file.tell()) > limit:
                    raise InputError(f"{wanted.url} is past the limit of {limit // GIB} GiB.")
                report(min(response.raw.tell() / size, 1) if size else 0)
    except DamagedError:
        raise _PassingError("the file arrived cut short or damaged") from None


def _text_until(response: "Response", last: re.Pattern[bytes]) -> Iterator[bytes]:
    """The unpacked text, through the first match of `last`."""
    from urllib3.exceptions import HTTPError

    body: Any = response.raw
    body.decode_content, body.auto_close = True, False
    previous = b""
    try:
        for piece in chunks_of(BufferedReader(body)):
            if found := last.search(previous + piece):
                yield piece[: max(found.end() - len(previous), 0)] + b"\n"
                return
            yield piece
            previous = piece[-64:]
    except HTTPError:
        raise _PassingError("the connection was lost") from None


def _verify(wanted: Download, partial: Path, target: Path) -> None:
    start, tail = b"", b""
    try:
        for chunk in chunks(partial):
            start, tail = start or chunk, (tail + chunk)[-_CHUNK:]
    except InputError as error:
        raise _PassingError(str(error).split(".")[0]) from None
    if _CHALLENGE.search(start) and is_web_page(start):
        raise InputError(
            "NCBI answered with a challenge page (reCAPTCHA), which a program must not pass. "
            + _by_hand(wanted, target)
        )
    if is_web_page(start) and not wanted.is_listing:
        raise _PassingError("a web page came instead of the file")
    if not start or not start.lstrip().lower().startswith(wanted.starts or b""):
        raise _PassingError("something else came instead of the file")
    unfinished = wanted.ends not in tail.lower()
    if unfinished or (wanted.name.endswith(".tar") and not tail.endswith(bytes(1024))):
        raise _PassingError("the file arrived cut short")
