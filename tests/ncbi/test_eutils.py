"""The search service and its faults, against a server on loopback."""

import json
import os
import traceback
from dataclasses import replace

import pytest
from cdep import InputError
from cdep.ncbi import eutils

KEY = "0123456789abcdef"


@pytest.fixture
def ids(server):
    for number in range(1, 1201):
        server.summaries[str(200_000_000 + number)] = {"accession": f"GSE{number}", "title": "gout"}
    return list(server.summaries)


@pytest.mark.parametrize("most", [3, 500, 1100, 5000])
def test_hits_are_paged_whole(most, ids, sources):
    hits = eutils.find("gout", most, sources)
    assert (hits.ids, hits.count) == (ids[:most], 1200)


def test_a_page_that_is_too_large_is_halved(ids, server, sources):
    server.most_summaries = 40
    found = eutils.summaries(ids[:600], sources)
    assert [summary.accession for summary in found] == [f"GSE{n}" for n in range(1, 601)]
    assert eutils.summaries(ids[:600], replace(sources, offline=True)) == found


def test_an_unknown_id_spoils_only_itself(ids, server, sources):
    server.summaries[ids[1]] = None
    first, second = eutils.summaries(ids[:2], sources)
    assert (first.error, second.accession) == ("", "GSE2")
    assert second.error == "cannot get document summary"


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (429, "HTTP 429"),
        (400, "HTTP 400"),
        ("error", "NCBI reports an error: Rate exceeded"),
        ("backend", "Search Backend failed"),
        ("challenge", "something else came"),
        ("cut without a length", "something else came"),
        ("hang up", "connection failed or was lost"),
    ],
)
@pytest.mark.parametrize("key", [KEY, ""])
def test_faults_are_named_and_the_caller_is_not(
    key, fault, message, ids, server, sources, monkeypatch
):
    monkeypatch.setenv("NCBI_API_KEY", key)
    server.faults["esearch"] += [fault] * 4
    with pytest.raises(InputError, match=rf"eutils/esearch\.fcgi .*{message}") as raised:
        eutils.find("gout", 5, sources)
    server.faults["esearch"] = [429]
    assert eutils.find("gout", 5, sources).ids == ids[:5]
    assert all(("api_key" in path) == bool(key) and "tool=cdep" in path for path in server.paths)
    kept = [f"{path} {path.read_text()}" for path in sources.cache.rglob("*") if path.is_file()]
    said = "".join([*traceback.format_exception(raised.value), *kept, repr(sources)])
    assert KEY not in said
    assert "10.1.2.3" not in said


def test_answers_are_kept_for_a_day_or_while_offline(ids, server, sources):
    with pytest.raises(InputError, match="offline"):
        eutils.find("gout", 5, replace(sources, offline=True))
    first = eutils.find("gout", 5, sources)
    del server.summaries[ids[0]]
    assert eutils.find("gout", 5, sources) == first
    os.utime(next(sources.downloads.glob("esearch*")), (0, 0))
    assert eutils.find("gout", 5, replace(sources, offline=True)) == first
    assert eutils.find("gout", 5, sources).ids == ids[1:6]


def test_recorded_replies(data, server, sources, monkeypatch):
    def recorded(name, *_):
        return 200, json.loads((data / "eutils" / f"{name}_GSE93374.json").read_bytes())

    monkeypatch.setattr(server, "utility", recorded)
    [series] = eutils.summaries(eutils.find("GSE93374", 20, sources).ids, sources)
    assert (series.accession, series.organism) == ("GSE93374", "Mus musculus")
    assert (series.platforms, len(series.samples)) == (("GPL19057",), 11)
