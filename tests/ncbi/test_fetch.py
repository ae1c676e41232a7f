"""Downloads, against a server on loopback."""

import gzip
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from cdep import InputError, geo
from cdep.ncbi import download
from cdep.sheet.plan import plan_row, row_problems
from cdep.sheet.rows import read_sheet
from cdep.sheet.studies import read_studies
from geo_server import ENTREZ, platform_soft, series_matrix

GROUPS = {"group": "tissue", "case": "tumour", "control": "normal"}
SEQUENCED = series_matrix(ids=[], fields=[("type", ["SRA"] * 4)])


def cached(sources):
    return sorted(
        path.name
        for path in sources.downloads.rglob("*")
        if "GSE" in path.name and path.suffix != ".lock"
    )


@pytest.fixture
def matrix(server):
    return server.add("matrix", "GSE1_series_matrix.txt.gz", series_matrix())


@pytest.mark.parametrize(("accession", "bucket"), [("GSE781", "GSEnnn"), ("GSE2193", "GSE2nnn")])
def test_fetch_then_offline(accession, bucket, server, sources):
    server.add("matrix", f"{accession}_series_matrix.txt.gz", series_matrix(accession))
    with pytest.raises(InputError, match="offline"):
        geo.fetch(accession, offline=True)
    series = geo.fetch(accession.lower())
    assert geo.fetch(accession, offline=True).expression.equals(series.expression)
    [(_, path, agent)] = server.requests
    assert path == f"/geo/series/{bucket}/{accession}/matrix/{accession}_series_matrix.txt.gz"
    assert agent.startswith("cdep/")


@pytest.mark.parametrize(
    "faults", [[429, 503], [403], [404, 404], ["cut"], ["cut without a length"], ["encoded"]]
)
def test_passing_faults(faults, matrix, server, sources):
    server.faults[matrix] += faults
    assert geo.fetch("GSE1", sources=sources).expression.shape == (8, 4)
    assert server.faults[matrix] == []


def test_a_silent_server_times_out(matrix, server, sources):
    server.faults[matrix] += ["silence"] * 4
    with pytest.raises(InputError, match=r"no answer in 0\.05 seconds"):
        geo.fetch("GSE1", sources=replace(sources, timeout=0.05))


@pytest.mark.parametrize(
    ("faults", "message"),
    [
        (["cut"] * 4, "4 attempts"),
        (["cut without a length"] * 4, "cut short"),
        ([500] * 4, "HTTP 500"),
        (["challenge"], r"challenge page.*Download http.*save it as .*GSE1_series_matrix.txt.gz"),
    ],
)
def test_failures_leave_nothing_in_the_cache(faults, message, matrix, server, sources):
    server.faults[matrix] += faults
    with pytest.raises(InputError, match=message):
        geo.fetch("GSE1", sources=sources)
    assert (cached(sources), len(server.requests)) == ([], len(faults))
    assert len(geo.fetch("GSE1", sources=sources).samples) == 4


def test_a_whole_gzip_of_a_cut_matrix_is_not_kept(server, sources):
    server.add("matrix", "GSE1_series_matrix.txt.gz", series_matrix()[:-30])
    with pytest.raises(InputError, match="cut short"):
        geo.fetch("GSE1", sources=sources)
    assert cached(sources) == []


@pytest.mark.parametrize(
    ("accession", "message"), [("GSE9", "right, and public"), ("../x", "not an accession")]
)
def test_unknown_accessions(accession, message, sources):
    with pytest.raises(InputError, match=message):
        geo.fetch(accession, sources=sources)


def test_download_past_the_limit(matrix, sources, monkeypatch):
    monkeypatch.setattr(download, "MOST_FILE_BYTES", 100)
    with pytest.raises(InputError, match="past the limit"):
        geo.fetch("GSE1", sources=sources)


def test_several_platforms(server, sources, load):
    for platform, first in (("GPL1", 1), ("GPL2", 5)):
        text = series_matrix(platform=platform, first=first)
        server.add("matrix", f"GSE1-{platform}_series_matrix.txt.gz", text)
        server.add("annot", f"{platform}.annot.gz", platform_soft(platform))
    assert geo.fetch("GSE1", sources=sources).platforms == ["GPL1", "GPL2"]
    with pytest.raises(InputError, match=r"several platforms \('GPL1', 'GPL2'\)"):
        load("GSE1", sources, group="tissue")
    study = load("GSE1", sources, group="tissue", platform="GPL2")
    assert (sorted(study.case), set(study.genes)) == (["GSM5", "GSM6"], set(ENTREZ))
    offline = replace(sources, offline=True)
    assert load("GSE1-GPL2", offline, group="tissue").expression.equals(study.expression)
    assert load("GSE1", offline, group="tissue", where="platform_id=GPL2").key == study.key


@pytest.mark.parametrize("source", ["annot", "family", "query"])
def test_the_platform_is_found(source, matrix, server, sources):
    if source == "annot":
        server.add("annot", "GPL1.annot.gz", platform_soft())
    elif source == "family":
        # It is cut, which only a client that reads on past the table can notice.
        rest = os.urandom(1 << 20).hex()
        family = gzip.compress(
            f"^DATABASE = Geo\n{platform_soft()}^SAMPLE = GSM9\n{rest}".encode(), 1
        )
        server.add("soft", "GPL1_family.soft.gz", family[:-100])
    else:
        server.add_platform_table("GPL1", platform_soft())
    assert set(geo.fetch("GSE1", sources=sources).study(**GROUPS).genes) == set(ENTREZ)


def test_a_platform_downloaded_by_hand(matrix, server, sources, load):
    server.faults[server.add_platform_table("GPL1", platform_soft())].append("challenge")
    with pytest.raises(InputError, match="challenge") as raised:
        load("GSE1", sources, group="tissue")
    assert str(sources.downloads / "GPL1.soft") in str(raised.value)
    (sources.downloads / "GPL1.soft").write_text(platform_soft())
    assert set(load("GSE1", sources, group="tissue").genes) == set(ENTREZ)


def test_counts_come_from_ncbi(server, sources, load):
    text = series_matrix(ids=[], fields=[("type", ["SRA"] * 4)])
    lines = [
        line + "\t" + line.split("\t")[1].replace("GSM1", "GSM5")
        if line.startswith(("!Sample", '"ID'))
        else line
        for line in text.split("\n")
    ]
    server.add("matrix", "GSE1_series_matrix.txt.gz", "\n".join(lines))
    rows = "".join(f"{id_}\t50\t50\t50\t{800 if id_ == '7157' else 50}\n" for id_ in ENTREZ)
    server.add_counts("GSE1", f"GeneID\tGSM4\tGSM3\tGSM2\tGSM1\n{rows}")
    study = load("GSE1", sources, group="tissue")
    assert (study.scale, study.expression.loc["7157"].idxmax()) == ("counts", "GSM1")
    assert "there are no values: 'GSM5'" in [decision.reason for decision in study.decisions]


@pytest.mark.parametrize("kind", ["RNA", "mixed"])
def test_arrays_without_values_are_told_about_raw(kind, server, sources, load):
    text = series_matrix(ids=[], fields=[("type", [kind] * 4)])
    server.add("matrix", "GSE1_series_matrix.txt.gz", text)
    with pytest.raises(InputError, match=r"holds no values for these arrays.*set `raw` to yes"):
        load("GSE1", sources, group="tissue")
    assert not any("counts" in path for path in server.paths)


def test_a_series_without_counts(server, sources, load, write):
    server.add("matrix", "GSE1_series_matrix.txt.gz", SEQUENCED)
    with pytest.raises(InputError, match=r"NCBI has no counts for it\. Name a table of counts"):
        load("GSE1", sources, group="tissue")
    write("counts.csv", "gene,N2,N1,T2,T1\nA,0,0,90,80\nB,500,400,600,500\nC,70,60,50,40\n")
    study = load("counts.csv", sources, samples="GSE1", group="tissue")
    assert study.expression.loc["A"].nlargest(2).index.sort_values().tolist() == ["GSM1", "GSM2"]


def test_a_sheet_keeps_to_the_rate_and_fetches_each_file_once(server, sources, write, monkeypatch):
    monkeypatch.setattr(download, "REQUESTS_A_SECOND", 3)
    for number in (1, 2, 3):
        server.add("matrix", f"GSE{number}_series_matrix.txt.gz", series_matrix(f"GSE{number}"))
    server.add("annot", "GPL1.annot.gz", platform_soft())
    rows = "".join(f"GSE{number},tissue,tumour,normal\n" for number in (1, 2, 3))
    sheet = write("sheet.csv", f"expression,group,case,control\n{rows}")
    assert (row_problems(read_sheet(sheet)[0]), server.requests) == ([], [])
    assert [study.name for study in read_studies(sheet)] == ["GSE1", "GSE2", "GSE3"]
    assert set(plan_row(read_sheet(sheet)[0], sources).files) == {"expression", "platform"}
    times = [moment for moment, _, _ in server.requests]
    assert len(times) == 4
    # Three intervals make a second, less the time that the first request took to arrive.
    assert np.ptp(times) > 0.8


def test_processes_share_the_cache(matrix, server):
    code = "import cdep; assert cdep.geo.fetch('GSE1').expression.shape == (8, 4)"
    processes = [subprocess.Popen([sys.executable, "-c", code]) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    assert server.paths == [matrix]
