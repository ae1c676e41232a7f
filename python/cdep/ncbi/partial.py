"""A download in progress, which a later attempt or run can carry on."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from cdep.ncbi.connection import ABOUT_A_RANGE, PassingError

if TYPE_CHECKING:
    from requests import Response


class _Origin(NamedTuple):
    """Which file the bytes are of. `version` is the server's ETag or date, if it gave one."""

    url: str
    version: str
    size: int


@dataclass(frozen=True)
class Partial:
    """The bytes so far. A note beside them, of their origin, says that they may be resumed."""

    path: Path
    url: str

    @property
    def _note(self) -> Path:
        return self.path.with_name(f"{self.path.name}.json")

    def _origin(self) -> _Origin | None:
        try:
            origin = _Origin(*json.loads(self._note.read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return None
        return origin if origin.url == self.url and self.path.is_file() else None

    @property
    def kept(self) -> int:
        """How many bytes need not be fetched again."""
        return self.path.stat().st_size if self._origin() else 0

    @property
    def is_whole(self) -> bool:
        origin = self._origin()
        return origin is not None and self.kept >= origin.size

    def headers(self) -> dict[str, str]:
        """They ask for the rest, or for the whole file if it has changed."""
        origin = self._origin()
        if origin is None:
            return {}
        rest = {"Range": f"bytes={self.kept}-", "Accept-Encoding": "identity"}
        return rest | {"If-Range": origin.version} if origin.version else rest

    def open_for(self, response: "Response", *, verbatim: bool) -> BinaryIO:
        """Where the response's body goes. Only bytes saved `verbatim` can be resumed."""
        if response.status_code in ABOUT_A_RANGE:
            if not self._is_continued_by(response):
                self.discard()
                raise PassingError("the file changed while it was being fetched")
            return self.path.open("ab")
        self.discard()
        self.path.touch()
        if verbatim and (size := declared_size(response)) and self._can_resume(response):
            self._note.write_text(json.dumps(_Origin(self.url, _version(response), size)))
        return self.path.open("wb")

    def _is_continued_by(self, response: "Response") -> bool:
        origin = self._origin()
        if origin is None or _is_encoded(response):
            return False
        rest = f"bytes {self.kept}-{origin.size - 1}/{origin.size}"
        same_version = _version(response) in (origin.version, "")
        return same_version and response.headers.get("Content-Range") == rest

    def _can_resume(self, response: "Response") -> bool:
        """Only where a join of two versions would show: in the version, or in gzip's checksum."""
        checked = self.url.endswith(".gz") and response.headers.get("Accept-Ranges") == "bytes"
        return not _is_encoded(response) and (checked or bool(_version(response)))

    def discard(self) -> None:
        self._note.unlink(missing_ok=True)
        self.path.unlink(missing_ok=True)


def declared_size(response: "Response") -> int:
    declared = response.headers.get("Content-Length", "")
    return int(declared) if declared.isdecimal() else 0


def _version(response: "Response") -> str:
    tag = response.headers.get("ETag", "")
    # A weak tag does not promise the same bytes.
    return tag if tag.startswith('"') else response.headers.get("Last-Modified", "")


def _is_encoded(response: "Response") -> bool:
    return response.headers.get("Content-Encoding", "identity") != "identity"
