"""From real files, and from their accessions, to results."""

import gzip
from pathlib import Path

import pandas as pd
from cdep.cli import main
from click.testing import CliRunner

EXAMPLE = Path(__file__).parents[2] / "examples" / "arthritis" / "studies.csv"


def invoke(sheet, out):
    return CliRunner().invoke(
        main, ["run", str(sheet), "-o", str(out), "-m", "cdep", "--no-report"]
    )


def run(sheet, out):
    result = invoke(sheet, out)
    assert result.exit_code == 0, result.output
    return pd.read_csv(out / "cdep.tsv", sep="\t", index_col="gene")


def up(table):
    return table[(table["direction"] == "up") & (table["fdr"] <= 0.05)]


def test_arthritis_from_files_and_from_accessions(data, server, tmp_path):
    folder = data / "studies" / "arthritis_geo"
    from_files = run(folder / "studies.csv", tmp_path / "files")
    assert {"CXCL13", "CXCL9", "ADAMDEC1"} <= set(up(from_files)["symbol"])
    assert server.requests == []
    for path in folder.glob("GSE*"):
        server.add("matrix", path.name, path.read_bytes())
    server.add_platform_table("GPL96", gzip.decompress((folder / "GPL96.txt.gz").read_bytes()))
    pd.testing.assert_frame_equal(run(EXAMPLE, tmp_path / "fetched"), from_files, check_exact=True)


def test_the_other_spelling_is_shown(data, write, tmp_path):
    folder = data / "studies" / "arthritis_geo"
    sheet = pd.read_csv(folder / "studies.csv").assign(control="osteoarthritis")
    sheet[["expression", "platform"]] = f"{folder}/" + sheet[["expression", "platform"]]
    result = invoke(write("sheet.csv", sheet.to_csv(index=False)), tmp_path / "out")
    assert result.exit_code == 1
    assert "control matches 1 sample" in result.output
    assert "synovial tissue isolated from osteoarthritic joint" in result.output
    assert not (tmp_path / "out").exists()


def test_y_genes_are_up_in_males(data, tmp_path):
    table = run(data / "studies" / "lcl_sex_rnaseq" / "studies.csv", tmp_path / "out")
    assert {"ENSG00000129824", "ENSG00000198692"} <= set(up(table).index)


def test_pancreas_counts(data, tmp_path):
    table = run(data / "studies" / "pancreas_rnaseq" / "studies.csv", tmp_path / "out")
    laminin_gamma_2 = table.loc[3918]
    assert (laminin_gamma_2["direction"], laminin_gamma_2["studies_measured"]) == ("up", 5)
