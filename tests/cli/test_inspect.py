import pytest
from cdep import InputError
from cdep.cli.inspect import inspect
from cdep.sheet.studies import read_studies
from click.testing import CliRunner
from geo_server import family_soft, platform_soft, series_matrix


@pytest.fixture
def run(tmp_path):
    def invoke(name, content):
        (tmp_path / name).write_text(content)
        return CliRunner().invoke(inspect, [str(tmp_path / name)])

    return invoke


def test_a_series_gives_a_sheet_that_works(run, tmp_path):
    output = run("family.soft", family_soft(["GPL1", "GPL2"])).output
    for expected in (
        "Platform GPL2: 4 samples",
        "Scale: log",
        "tissue\n     4  tumour\n     4  normal",
    ):
        assert expected in output
    (tmp_path / "sheet.csv").write_text("\n".join(output.splitlines()[-2:]))
    [study] = read_studies(tmp_path / "sheet.csv")
    assert (sorted(study.case), sorted(study.control)) == (["GSM1", "GSM2"], ["GSM3", "GSM4"])


def test_deposited_text_stays_text(run, tmp_path):
    cells = ["g: =1+[red]"] * 2 + ["g: normal"] * 2
    fields = [("title", ["\x1b[2Jx", "b", "c", "d"]), ("characteristics_ch1", cells)]
    output = run("series.txt", series_matrix(fields=fields)).output
    assert "\\x1b[2Jx" in output
    assert output.endswith(",g,'=1+[red],normal\n")
    sheet = "\n".join(output.splitlines()[-2:]).replace("GPL1", "none")
    assert "case: 2" in run("sheet.csv", sheet).output


def test_a_sheet_shows_groups_and_then_problems(run):
    run("series.txt", series_matrix())
    rows = "A,series.txt,title,T*,N*\nB,series.txt,title,T*,N2\n"
    result = run("sheet.csv", f"study,expression,group,case,control\n{rows}")
    assert "A\n  case: 2\n    T1 (1)\n      GSM1" in result.output
    assert "left out: 1\n    title is 'N1' (1)\n      GSM3" in result.output
    assert isinstance(result.exception, InputError)
    assert "Study 'B': control matches 1 sample" in str(result.exception)


def test_tables_and_platforms(run):
    assert "Scale: counts" in run("a.csv", "gene,a,b\nX,0,500\nY,3,70\n").output
    assert "8 probes; 8 name 8 genes in 'ENTREZ_GENE_ID'" in run("gpl.txt", platform_soft()).output


def test_an_unclear_scale_is_said_and_the_samples_are_still_shown(run):
    fields = [("data_processing", ["log10 signal"] * 4), ("characteristics_ch1", ["g: a"] * 4)]
    output = run("series.txt", series_matrix(fields=fields)).output
    assert "Scale: unclear, since the file states log10" in output
    assert "g\n     4  a" in output
