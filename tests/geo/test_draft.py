"""From a question to a sheet that runs, against a server on loopback."""

import csv

import cdep
import numpy as np
import pytest
from cdep import InputError
from cdep.cli import main
from cdep.ncbi import download
from click.testing import CliRunner
from geo_server import ENTREZ, PROBES, brief_path, platform_soft, series_matrix

QUESTION = "rheumatoid arthritis"
STATES = ["disease: rheumatoid arthritis"] * 2 + ["disease: healthy"] * 2
PATIENTS = ["group: patient"] * 2 + ["group: control"] * 2
TREATED = ["RA FLS TNF 1", "RA FLS TNF 2", "RA FLS control 1", "RA FLS control 2"]
SEQUENCED = {"ids": [], "type": "SRA", "library_strategy": "RNA-Seq"}


def matrix(number, *, first=None, platform="GPL1", ids=PROBES, **fields):
    fields = {"characteristics_ch1": STATES, "title": list("wxyz")} | fields
    lines = [(key, [got] * 4 if isinstance(got, str) else got) for key, got in fields.items()]
    first = first or 10 * number
    return series_matrix(f"GSE{number}", platform=platform, first=first, fields=lines, ids=ids)


def counts(*samples):
    reads = np.random.default_rng(0).integers(200, 900, (len(ENTREZ), len(samples)))
    rows = [["GeneID", *samples], *([id_, *row] for id_, row in zip(ENTREZ, reads, strict=True))]
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


@pytest.fixture
def geo(server):
    """Two series that can be analysed."""
    server.add("annot", "GPL1.annot.gz", platform_soft())
    for number in (1, 2):
        server.add_series(matrix(number))
    return server


@pytest.fixture
def search(sources, tmp_path):
    """The draft by study, and the studies that its file loads."""

    def searched(**options):
        draft = cdep.geo.search(QUESTION, tmp_path / "draft.csv", sources=sources, **options)
        return draft.set_index("study")

    return searched


@pytest.fixture
def loaded(sources, tmp_path):
    return lambda: {s.name: s for s in cdep.read_studies(tmp_path / "draft.csv", sources=sources)}


def test_a_draft_needs_no_values(geo, search, loaded):
    row = search().loc["GSE1"]
    assert row[["platform", "group", "case", "control", "cases", "controls"]].tolist() == [
        *("GPL1", "disease", "rheumatoid arthritis", "healthy", 2, 2)
    ]
    assert (row["title"], row["organism"], row["note"]) == ("A test", "Homo sapiens", "")
    assert "'disease'" in row["reason"]
    assert not any("matrix" in path for path in geo.paths)
    assert sorted(loaded()["GSE2"].case) == ["GSM20", "GSM21"]


def test_options_reach_the_query(geo, search):
    query = search(species="mouse", assay="rnaseq", min_samples=20, max_samples=200).attrs["query"]
    assert query == (
        '(rheumatoid arthritis) AND gse[ETYP] AND ("expression profiling by high throughput '
        'sequencing"[GTYP]) AND 20:200[NSAM] AND "Mus musculus"[ORGN]'
    )


@pytest.mark.parametrize(
    ("fields", "why"),
    [
        ({"characteristics_ch1": "disease: rheumatoid arthritis"}, "unclear"),
        ({"characteristics_ch1": "sex: f", "title": TREATED}, "what was asked|unclear"),
        ({"characteristics_ch1": PATIENTS}, "nothing says that its cases are what was asked"),
        ({"platform": "GPL8"}, "its platform could not be checked.*HTTP 404"),
        ({"ids": []}, "holds no values; set `raw`"),
        ({"platform": "GPL9"}, "GPL9 names no genes"),
        ({"organism_ch1": "Mus musculus"}, "not of Homo sapiens.*--species"),
        ({"organism_ch1": ["Homo sapiens", "Mus musculus"] * 2}, "several species|unclear"),
        ({"molecule_ch1": "genomic DNA"}, "not gene expression"),
        ({"source_name_ch1": list("abab"), "source_name_ch2": list("baba")}, "two-colour"),
        ({"first": 12}, "shares samples with 'GSE1'"),
        (SEQUENCED, "NCBI has no counts"),
        (SEQUENCED | {"organism_ch1": "Mus musculus"}, "human series only"),
        (SEQUENCED | {"library_strategy": "ATAC-seq"}, "not RNA-seq"),
        (SEQUENCED | {"library_source": "transcriptomic single cell"}, "single-cell"),
    ],
)
@pytest.mark.parametrize("brief", [True, False], ids=["brief view", "matrix header"])
def test_what_would_stop_a_run_is_a_comment(brief, fields, why, geo, search, loaded):
    geo.add("annot", "GPL9.annot.gz", platform_soft("GPL9", {"ID": PROBES, "RANGE": PROBES}))
    geo.add_series(matrix(3, **fields), brief=brief)
    draft = search()
    assert list(draft.index) == ["GSE1", "GSE2", "# GSE3"]
    assert draft["note"].str.match(f".*(?:{why})")["# GSE3"]
    assert list(loaded()) == ["GSE1", "GSE2"]


def test_a_title_can_name_the_patients_disease_but_not_a_treatment(geo, search):
    title = "Synovium in rheumatoid arthritis"
    geo.add_series(matrix(3, characteristics_ch1=PATIENTS), title=title)
    geo.add_series(matrix(4, characteristics_ch1="sex: f", title=TREATED), title=title)
    assert list(search().index) == ["GSE1", "GSE2", "GSE3", "# GSE4"]


def test_the_terms_are_both_query_and_question(geo, sources):
    states = STATES[:2] + ["disease: osteoarthritis"] * 2
    geo.add_series(matrix(3, characteristics_ch1=states))
    draft = cdep.geo.search(f"{QUESTION}[TITL] vs osteoarthritis NOT gout", sources=sources)
    assert draft.attrs["query"].startswith(f"({QUESTION}[TITL] osteoarthritis NOT gout) AND")
    assert draft.iloc[0][["study", "control"]].tolist() == ["GSE3", "osteoarthritis"]


def test_series_that_cannot_be_looked_at(geo, search):
    geo.add_series(matrix(3), gdstype="Methylation profiling by array")
    geo.summaries["200000004"] = None
    geo.summaries["200000005"] = {"accession": "GSE5", "title": QUESTION}
    notes = search()["note"]
    assert notes["# GSE3"] == "it does not measure gene expression"
    assert notes["# GSE4"].startswith("NCBI gave no summary")
    assert "HTTP 404" in notes["# GSE5"]


def test_only_counted_samples_count(geo, search, loaded):
    for number, counted in ((3, range(30, 34)), (4, range(41, 44))):
        geo.add_series(matrix(number, platform="GPL7", **SEQUENCED))
        geo.add_counts(f"GSE{number}", counts(*(f"GSM{sample}" for sample in counted)))
    draft = search()
    assert draft.loc["# GSE4", ["cases", "controls"]].tolist() == [1, 2]
    assert set(loaded()["GSE3"].genes) == set(ENTREZ)


def test_half_a_pair_does_not_count(geo, search, loaded):
    patients = [f"patient: {number}" for number in range(4)] * 2
    joints = [f"disease: {QUESTION}"] * 4 + ["disease: adjacent normal"] * 4
    fields = [("title", list("stuvwxyz")), ("type", ["SRA"] * 8)]
    fields += [("characteristics_ch1", joints), ("characteristics_ch1", patients)]
    for number, counted in ((3, range(31, 38)), (4, range(41, 46))):
        text = series_matrix(f"GSE{number}", first=10 * number, size=8, fields=fields, ids=[])
        geo.add_series(text)
        geo.add_counts(f"GSE{number}", counts(*(f"GSM{sample}" for sample in counted)))
    draft = search()
    assert draft.loc["GSE3", ["block", "cases", "controls"]].tolist() == ["patient", 3, 3]
    assert "fewer than 2 case samples share a block" in draft.loc["# GSE4", "note"]
    assert list(loaded()) == ["GSE1", "GSE2", "GSE3"]


@pytest.mark.parametrize("brief", [True, False])
def test_one_row_a_platform(brief, geo, search, loaded):
    geo.add("annot", "GPL2.annot.gz", platform_soft("GPL2"))
    geo.add_series(matrix(3), matrix(3, platform="GPL2", first=40), brief=brief)
    assert search()["platform"][2:].to_dict() == {"GSE3-GPL1": "GPL1", "GSE3-GPL2": "GPL2"}
    assert sorted(loaded()["GSE3-GPL2"].case) == ["GSM40", "GSM41"]


def test_subseries_are_preferred_to_their_superseries(geo, search):
    geo.add("annot", "GPL2.annot.gz", platform_soft("GPL2"))
    geo.add_series(matrix(3, first=10), matrix(3, platform="GPL2", first=90))
    geo.add_series(matrix(4, first=50), summary=f"This SuperSeries of {QUESTION} is composed of")
    geo.add_series(matrix(5))
    assert search()["note"].to_dict() == dict.fromkeys(["GSE1", "GSE2", "GSE5"], "") | {
        "# GSE3-GPL1": "it is a SuperSeries of 'GSE1'",
        "# GSE3-GPL2": "it is a SuperSeries of 'GSE1'",
        "# GSE4": "it is a SuperSeries of 'GSE5'",
    }


def test_among_any_species_the_commonest_runs(geo, search):
    for number in (3, 4, 5):
        geo.add_series(matrix(number, organism_ch1="Mus musculus"))
    assert list(search(species="any").index) == ["GSE3", "GSE4", "GSE5", "# GSE1", "# GSE2"]


@pytest.mark.parametrize("fault", ["challenge", "cut without a length", 403])
def test_the_matrix_stands_in_for_the_brief_view(fault, geo, search, sources):
    geo.faults[brief_path("GSE1")] += [fault] * 4
    assert search().loc["GSE1", "cases"] == 2
    assert [path.name for path in sources.downloads.glob("GSE1*")] == ["GSE1_header.txt"]


def test_text_from_geo_stays_text(geo, search, loaded, tmp_path):
    title = '=HYPERLINK("x"),\r\nGSE9,GSE9\x1b[2J\u2028; \u03b2'
    states = ["-x: +rheumatoid arthritis \x96 'late'"] * 2 + ["-x: @healthy"] * 2
    geo.add_series(matrix(3, characteristics_ch1=states), title=title)
    geo.add_series(matrix(4, ids=[]), title=title)
    geo.summaries["200000001"]["title"] = "a;=1"
    search()
    lines = (tmp_path / "draft.csv").read_text("utf-8").splitlines()
    rows = list(csv.DictReader(lines))
    assert (len(lines), lines[-1][0]) == (5, "#")
    assert rows[-1]["title"] == '\'=HYPERLINK("x"), GSE9,GSE9 [2J ; \u03b2'
    assert ',"a;=1",' in lines[1]
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row.values())
    assert list(loaded()) == ["GSE1", "GSE2", "GSE3"]


def test_a_lost_connection_leaves_no_sheet_and_a_rerun_resumes(geo, search, tmp_path):
    geo.faults[brief_path("GSE2")] += ["hang up"] * 4
    geo.faults[geo.add("matrix", "GSE2_series_matrix.txt.gz", matrix(2))] += ["hang up"] * 4
    with pytest.raises(InputError, match=r"connection failed or was lost.*will resume"):
        search()
    assert not (tmp_path / "draft.csv").exists()
    geo.requests.clear()
    assert list(search().index) == ["GSE1", "GSE2"]
    assert geo.paths == [brief_path("GSE2")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([QUESTION, "-o", "mine.csv"], "never overwritten"),
        ([QUESTION, "-o", "a.xlsx"], "must end in .csv"),
        ([QUESTION, "-o", "absent/a.csv"], "not a folder"),
        ([QUESTION, "--limit", "0"], "limit must be"),
        ([QUESTION, "--offline"], "offline"),
        ([" "], "give some words"),
        (["gout"], "No series match"),
    ],
)
def test_the_command_refuses(arguments, message, geo, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mine = write("mine.csv", "my work")
    done = CliRunner().invoke(main, ["search", *arguments], catch_exceptions=False)
    assert (done.exit_code, message in done.stderr) == (1, True)
    assert (list(tmp_path.glob("*.*")), mine.read_text()) == ([mine], "my work")


def test_five_hundred_hits(geo, tmp_path):
    for number in range(3, 502):
        geo.add_series(matrix(number), gdstype="Other")
    geo.most_summaries = 60
    done = CliRunner().invoke(main, ["search", QUESTION, "-o", str(tmp_path / "a.tsv")])
    assert "501 series match; the first 500 were examined" in done.stdout
    assert "2 row(s) to run, and 498 commented out" in done.stdout
    assert len(cdep.read_studies(tmp_path / "a.tsv")) == 2


@pytest.mark.parametrize(
    ("utility", "fault", "message"),
    [
        ("esearch", "hang up", "connection failed or was lost"),
        ("esummary", "error", "NCBI reports an error"),
    ],
)
def test_the_command_names_a_fault_and_then_resumes(
    utility, fault, message, geo, tmp_path, monkeypatch
):
    monkeypatch.setattr(download.time, "sleep", lambda _: None)
    geo.faults[utility] += [fault] * 4
    command = ["search", QUESTION, "-o", str(tmp_path / "a.csv")]
    failed = CliRunner().invoke(main, command, catch_exceptions=False)
    assert (failed.exit_code, message in failed.stderr) == (1, True)
    geo.requests.clear()
    assert "2 row(s) to run" in CliRunner().invoke(main, command).stdout
    assert geo.paths[0].startswith(f"/eutils/{utility}")


def test_from_a_question_to_cxcl13(data, server, tmp_path, monkeypatch):
    server.add_arthritis(data)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NCBI_API_KEY", key := "0123456789abcdef")
    said = ""
    for command in (["search", QUESTION], ["run", "studies.csv", "--no-report"]):
        done = CliRunner().invoke(main, command, catch_exceptions=False)
        assert done.exit_code == 0, done.output
        said += done.output
    assert [key in path for path in server.paths] == ["/eutils/" in p for p in server.paths]
    kept = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert key.encode() not in kept + said.encode()
    results = cdep.load_results("results")
    # Two studies starve CDEP, which reaches the level only within the one direction.
    assert results["cdep"].table.query("symbol == 'CXCL13'")["fdr_up"].item() <= 0.05
    for method in ("random_effects", "replicability"):
        up = results[method].significant().query("direction == 'up'")
        assert "CXCL13" in set(up["symbol"]), method
