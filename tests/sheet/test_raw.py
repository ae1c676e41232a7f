import affymetrix_files as files
import cdep
import numpy as np
import pytest
from cdep.io import Sources
from cdep.sheet.plan import plan_row
from cdep.sheet.rows import read_sheet
from geo_server import platform_soft, series_matrix

DESIGN = files.make_design()
SETS = list(DESIGN.probe_sets)


def cels(names, seed=0):
    """The first half of the arrays have the first five probe sets raised."""
    changes = np.outer(np.arange(len(names)) < len(names) / 2, np.arange(len(SETS)) < 5) * 3
    scans = files.make_scans(DESIGN, len(names), seed=seed, changes=changes)
    return {
        name: files.binary_cel(DESIGN.name, scan) for name, scan in zip(names, scans, strict=True)
    }


@pytest.fixture(autouse=True)
def cdf(write):
    return write("chip.cdf", files.text_cdf(DESIGN))


def test_folders_of_cel_files_run_to_a_result(tmp_path, write, cdf):
    names = [f"{group}{number}" for group in "tn" for number in range(4)]
    write("samples.csv", "file,group\n" + "".join(f"{name}.CEL,{name[0]}\n" for name in names))
    for seed, folder in enumerate("abc"):
        (tmp_path / folder).mkdir()
        for name, content in cels(names, seed).items():
            write(f"{folder}/{name}.cel.gz", content)
    rows = "".join(f"{folder},samples.csv,t,n,chip.cdf\n" for folder in "abc")
    sheet = write("sheet.csv", f"expression,samples,case,control,cdf\n{rows}")
    studies = cdep.read_studies(sheet)
    direct = cdep.affymetrix.expression_from(tmp_path / "a", cdf).add_suffix(".CEL")
    assert studies[0].expression.equals(direct.loc[studies[0].genes, list(studies[0].samples)])
    assert set(cdep.meta.cdep(studies, permutations=100).table.index[:5]) == set(SETS[:5])
    assert len(plan_row(read_sheet(sheet)[0], Sources()).files) == len(names) + 2


def test_an_accession_asks_for_raw_files(tmp_path, server, sources, load):
    archive = files.save_tar(tmp_path / "a.tar", cels([f"GSM{n}_chip.CEL" for n in (1, 2, 3, 4)]))
    server.add("suppl", "GSE1_RAW.tar", archive.read_bytes())
    server.add("matrix", "GSE1_series_matrix.txt.gz", series_matrix())
    server.add("annot", "GPL1.annot.gz", platform_soft())
    study = load("GSE1", sources, group="tissue", raw="yes", cdf="chip.cdf")
    assert sorted(study.case) == ["GSM1", "GSM2"]
    assert study.expression.loc["7157", study.case].min() > study.expression.loc["7157", "GSM3"] + 1
    local = load(archive, sources, samples="GSE1", group="tissue", cdf="chip.cdf")
    assert local.expression.equals(study.expression)


def test_cel_files_need_a_cdf(tmp_path, write):
    (tmp_path / "a").mkdir()
    with pytest.raises(cdep.InputError, match="`cdf` column"):
        cdep.read_studies(write("sheet.csv", "expression,case,control\na,t*,n*"))
