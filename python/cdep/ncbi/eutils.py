"""NCBI's E-utilities: which GEO series match a query, and a summary of each."""

import hashlib
import json
import os
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cdep._runtime import progress
from cdep.errors import InputError
from cdep.io import Sources
from cdep.ncbi.connection import PassingError, answer_to
from cdep.ncbi.download import locked, persisting

_IDS_A_PAGE, _SUMMARIES_A_PAGE = 500, 100
# Long enough for a rerun to resume, and short enough for new series to appear.
_FRESH_SECONDS = 24 * 3600
# A series' id is its number added to this.
_FIRST_SERIES_ID = 200_000_000
_CALLER = re.compile(r"\b\d{1,3}(?:\.\d{1,3}){3}\b")


@dataclass(frozen=True)
class Hits:
    """The first of the `count` ids that match. `translation` is the query as NCBI read it."""

    ids: list[str]
    count: int
    translation: str


@dataclass(frozen=True)
class Summary:
    """A series as the search service knows it. With an `error`, only its accession is known."""

    accession: str
    title: str = ""
    abstract: str = ""
    organism: str = ""
    kind: str = ""
    platforms: tuple[str, ...] = ()
    samples: frozenset[str] = frozenset()
    error: str = ""


class _TooLargeError(Exception):
    """The reply would be too large, so the request must be split."""


def find(query: str, most: int, sources: Sources) -> Hits:
    ids: dict[str, None] = {}
    while True:
        wanted = {"term": query, "retstart": len(ids), "retmax": min(most - len(ids), _IDS_A_PAGE)}
        page = _ask("esearch", wanted, sources)
        before, count = len(ids), int(page["count"])
        ids |= dict.fromkeys(map(str, page.get("idlist", ())))
        if len(ids) >= min(count, most) or len(ids) == before:
            return Hits(list(ids)[:most], count, str(page.get("querytranslation") or query))


def summaries(ids: Sequence[str], sources: Sources) -> list[Summary]:
    found: list[Summary] = []
    with progress("Summaries") as report:
        for start in range(0, len(ids), _SUMMARIES_A_PAGE):
            found += _summaries(ids[start : start + _SUMMARIES_A_PAGE], sources)
            report(len(found) / len(ids))
    return found


def _summaries(ids: Sequence[str], sources: Sources) -> list[Summary]:
    try:
        records = _ask("esummary", {"id": ",".join(ids)}, sources)
    except _TooLargeError:
        half = len(ids) // 2
        return _summaries(ids[:half], sources) + _summaries(ids[half:], sources)
    return [_summary(id_, records.get(id_) or {}) for id_ in ids]


def _summary(id_: str, record: Mapping[str, Any]) -> Summary:
    accession = str(record.get("accession", ""))
    if "error" in record or not re.fullmatch(r"GSE\d+", accession):
        is_series = re.fullmatch(r"2\d{8}", id_)
        name = f"GSE{int(id_) - _FIRST_SERIES_ID}" if is_series else accession or id_
        return Summary(name, error=_scrubbed(record.get("error") or "it is not a series"))
    return Summary(
        accession,
        title=str(record.get("title") or ""),
        abstract=str(record.get("summary") or ""),
        organism=str(record.get("taxon") or ""),
        kind=str(record.get("gdstype") or ""),
        platforms=tuple(f"GPL{number}" for number in re.findall(r"\d+", str(record.get("gpl")))),
        samples=frozenset(str(sample.get("accession")) for sample in record.get("samples") or ()),
    )


def _ask(utility: str, wanted: Mapping[str, Any], sources: Sources) -> dict[str, Any]:
    """The result part of a reply, from the cache if it was asked for lately."""
    address = f"{sources.eutils_url.rstrip('/')}/{utility}.fcgi"
    query = {"db": "gds", **wanted, "retmode": "json", "tool": "cdep"}
    name = hashlib.sha256(json.dumps([address, query]).encode()).hexdigest()[:32]
    saved = sources.downloads / f"{utility}_{name}.json"
    if (result := _recalled(saved, sources)) is not None:
        return result
    can_split = "," in str(wanted.get("id"))
    if sources.offline and can_split:
        # Its halves may be in the cache.
        raise _TooLargeError
    if sources.offline:
        raise InputError("cdep is offline, and this search is not in the cache.")

    def attempt() -> dict[str, Any]:
        with answer_to(address, sources.timeout, private=query | _identity()) as response:
            return _result(response.content, can_split=can_split)

    result = persisting(attempt, address, sources)
    with locked(saved):
        saved.write_text(json.dumps(result))
    return result


def _recalled(saved: Path, sources: Sources) -> dict[str, Any] | None:
    # A file that was cut short is not JSON.
    with suppress(OSError, ValueError):
        if sources.offline or time.time() - saved.stat().st_mtime < _FRESH_SECONDS:
            return dict(json.loads(saved.read_bytes()))
    return None


def _identity() -> dict[str, str]:
    """Read here and kept nowhere. NCBI refuses an empty key."""
    variables = {"api_key": "NCBI_API_KEY", "email": "NCBI_EMAIL"}
    values = {name: os.environ.get(variable, "").strip() for name, variable in variables.items()}
    return {name: value for name, value in values.items() if value}


def _result(body: bytes, *, can_split: bool) -> dict[str, Any]:
    """Errors too may come with status 200, in any of three places."""
    try:
        reply = json.loads(body.decode(errors="replace"), strict=False)
        result = dict(reply.get("esearchresult") or reply.get("result") or {})
        too_large = reply.get("eutilsresult", {}).get("ERROR")
    except (ValueError, TypeError, AttributeError):
        raise PassingError("something else came instead of an answer") from None
    if too_large and can_split:
        raise _TooLargeError
    if error := too_large or reply.get("error") or result.get("ERROR"):
        raise PassingError(f"NCBI reports an error: {_scrubbed(error)}")
    if "uids" not in result and not str(result.get("count")).isdecimal():
        raise PassingError("the answer holds no result")
    return result


def _scrubbed(message: object) -> str:
    """NCBI's errors may echo the caller's key or address."""
    text = str(message)
    for secret in _identity().values():
        text = text.replace(secret, "...")
    return _CALLER.sub("...", text)[:200]
