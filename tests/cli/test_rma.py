import affymetrix_files as files
import pandas as pd
import pytest
from cdep import InputError, affymetrix
from cdep.cli.rma import rma
from click.testing import CliRunner


@pytest.fixture
def folder(tmp_path, monkeypatch):
    files.write_reference_case(tmp_path / "raw", "untied")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run(*arguments, cdf="raw/layout.CDF"):
    return CliRunner().invoke(rma, [*arguments, "--cdf", cdf], catch_exceptions=False)


def contents(folder):
    return {path: path.is_dir() or path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ([], {}),
        (["--no-background"], {"background": False}),
        (["--no-normalize", "--threads", "1"], {"normalize": False}),
    ],
)
def test_writes_the_table_in_full(folder, flags, options):
    assert run("raw", "-o", "new/rma.tsv", *flags).exit_code == 0
    written = pd.read_csv("new/rma.tsv", sep="\t", index_col=0, float_precision="round_trip")
    expected = affymetrix.rma("raw", cdf="raw/layout.CDF", **options)
    pd.testing.assert_frame_equal(written, expected, check_exact=True)
    assert [path.name for path in (folder / "new").iterdir()] == ["rma.tsv"]


def test_names_do_not_become_formulas(folder):
    (folder / "raw/array0.CEL").rename(folder / "=1+1.CEL")
    run("=1+1.CEL", "raw/array1.CEL", "-o", "rma.tsv")
    assert (folder / "rma.tsv").read_text().startswith("probeset\t'=1+1.CEL\tarray1.CEL\n")


@pytest.mark.parametrize("out", ["raw/array0.CEL", "raw/layout.CDF", "link.tsv", "raw"])
def test_never_writes_over_raw_data(folder, out):
    (folder / "link.tsv").hardlink_to(folder / "raw/array1.CEL")
    before = contents(folder)
    with pytest.raises(InputError, match=r"such as rma\.tsv"):
        run("raw/array1.CEL", "raw/array2.CEL", "-o", out)
    assert contents(folder) == before


def test_a_failure_leaves_the_earlier_table(folder, monkeypatch):
    def fill_the_disk(_table, path):
        path.write_text("probeset")
        raise OSError(28, "No space left on device")

    run("raw", "-o", "rma.tsv")
    before = contents(folder)
    monkeypatch.setattr("cdep.formats.tsv.write_tsv", fill_the_disk)
    with pytest.raises(InputError, match=r"rma\.tsv cannot be written \(No space"):
        run("raw", "-o", "rma.tsv")
    assert contents(folder) == before
