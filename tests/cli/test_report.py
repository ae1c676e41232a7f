import cdep
import odd_runs
import pytest
import sheets
from cdep.cli.report import report
from click.testing import CliRunner


def invoke(*arguments):
    return CliRunner().invoke(report, list(map(str, arguments)), catch_exceptions=False)


def run(folder, **options):
    return cdep.run(odd_runs.studies(), folder, permutations=50, **options)


@pytest.fixture
def bare(tmp_path):
    run(tmp_path / "bare", report=False)
    return tmp_path / "bare"


def test_a_later_report_leaves_the_folder_that_a_run_would(bare, tmp_path):
    assert not (bare / "report.html").exists()
    gene_sets = odd_runs.write_gmt(tmp_path / "sets.gmt")
    run(tmp_path / "whole", gene_sets=gene_sets)
    assert "report.html" in invoke(bare, "--gene-sets", gene_sets).output
    assert sheets.contents(bare) == sheets.contents(tmp_path / "whole")


def test_exports_and_users_files_stay_and_a_later_run_still_works(bare):
    (bare / "notes.txt").write_text("mine")
    invoke(bare, "--xlsx", "--rnk", "--kegg", "--cdt", "--effects", "--study-table")
    before = sheets.contents(bare)
    assert {"results.xlsx", "ranking.rnk", "kegg_colours.txt", "heat_map.cdt"} < set(before)
    assert before["effects.tsv"].startswith(
        b"gene\tsymbol\tstudy\tlog2_fold_change\tstandard_error"
    )
    assert before["study_table.tsv"].startswith(b"study\tstatus\ttitle\tplatform")
    invoke(bare)
    assert sheets.contents(bare) == before
    run(bare, seed=1)
    assert not (bare / "heat_map.cdt").exists()
    assert (bare / "notes.txt").read_text() == "mine"


def test_a_changed_file_is_never_replaced(bare):
    invoke(bare, "--rnk")
    (bare / "ranking.rnk").write_text("edited")
    invoke(bare)
    assert (bare / "ranking.rnk").read_text() == "edited"
    (bare / "report.html").write_text("edited")
    before = sheets.contents(bare)
    with pytest.raises(cdep.InputError, match=r"report\.html"):
        invoke(bare, "--cdt")
    assert sheets.contents(bare) == before


def test_each_question_gets_its_report(tmp_path):
    rows = sheets.write_studies(tmp_path, sheets.simulated())
    rows = [row | {"question": f"<{number % 2}>"} for number, row in enumerate(rows)]
    cdep.run(sheets.write_sheet(tmp_path, rows), tmp_path / "out", permutations=20, report=False)
    invoke(tmp_path / "out")
    assert "<h1>&lt;1&gt;</h1>" in (tmp_path / "out/1/report.html").read_text(encoding="utf-8")
    assert (tmp_path / "out/0/report.html").exists()


def test_another_folder_is_refused(tmp_path):
    with pytest.raises(cdep.InputError, match="not a results folder"):
        invoke(tmp_path)


def test_a_bad_gmt_file_is_refused_before_any_study_is_read(tmp_path):
    (tmp_path / "bad.gmt").write_text("a,b,c,d\n")
    with pytest.raises(cdep.InputError, match=r"bad\.gmt: no line holds a gene set"):
        cdep.run(tmp_path / "no sheet.csv", None, gene_sets=tmp_path / "bad.gmt")


def test_gene_sets_that_do_not_match_are_said_so_and_the_run_is_kept(tmp_path):
    (tmp_path / "fly.gmt").write_text("wing\t\tdpp\twg\thh\tvg\tap\n")
    with pytest.warns(UserWarning, match="hold 0 of the gene sets' 5 genes"):
        results = run(tmp_path / "out", gene_sets=tmp_path / "fly.gmt")
    assert "enrichment" not in results.tables
    assert "No pathways were tested" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
