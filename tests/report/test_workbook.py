from dataclasses import replace

import odd_runs
import openpyxl
import pandas as pd
import pytest
from cdep.formats.tsv import read_tsv
from cdep.report import workbook, write_effects, write_xlsx


def test_every_table_is_a_sheet_and_text_is_text(folder, results):
    book = openpyxl.load_workbook(folder / "results.xlsx")
    assert book.sheetnames == [
        *results,
        "studies",
        "samples",
        *results.tables,
        "study_table",
        "effects",
    ]
    assert not [c for sheet in book for row in sheet for c in row if c.data_type == "f"]
    header, *rows = book["cdep"].values
    columns = dict(zip(header, zip(*rows, strict=True), strict=True))
    assert list(columns["gene"]) == list(results.main.table.index)
    assert set(odd_runs.SYMBOLS) <= set(columns["symbol"])
    assert columns["fdr"] == pytest.approx(list(results.main.table["fdr"]), rel=1e-14)
    assert [cell.value for cell in book["studies"]["A"][1:]] == sorted(odd_runs.STUDIES)


def test_the_same_results_give_the_same_bytes(folder, results, tmp_path):
    write_xlsx(results, tmp_path / "again.xlsx")
    assert (tmp_path / "again.xlsx").read_bytes() == (folder / "results.xlsx").read_bytes()


def test_names_are_guarded_in_the_folder_and_come_back_unchanged(folder, results):
    for name in ("signature_auc.tsv", "signature_scores.tsv", "enrichment.tsv", "ranking.rnk"):
        cells = (folder / name).read_text().replace("\n", "\t").split("\t")
        assert not [cell for cell in cells if cell.lstrip('"').startswith("=")]
    assert list(results.tables["signature_auc"]["study"]) == sorted(odd_runs.STUDIES)
    assert results.tables["enrichment"].loc[0, "description"] == "=SUM(1)"


def test_a_long_table_continues_on_further_sheets(results, tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MOST_ROWS", 500)
    write_xlsx(results.main, tmp_path / "one.xlsx")
    book = pd.read_excel(tmp_path / "one.xlsx", None, dtype={"gene": str})
    assert list(book)[-3:] == ["effects", "effects (2)", "effects (3)"]
    written, expected = pd.concat([*book.values()][-3:]), results.effects()
    assert written["gene"].tolist() == expected["gene"].tolist()
    assert written["p"].tolist() == pytest.approx(expected["p"].tolist(), rel=1e-14)


def test_a_long_cell_continues_in_further_columns(results, tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MOST_EFFECTS", 100)
    genes = ", ".join(map(str, range(9000)))
    tables = {"sets": pd.DataFrame({"genes": ["few", genes], "size": [1, 9000]})}
    with pytest.warns(UserWarning, match="1,199 effects.*--effects"):
        write_xlsx(replace(results, tables=tables), tmp_path / "long.xlsx")
    book = openpyxl.load_workbook(tmp_path / "long.xlsx", read_only=True)
    header, short, long = book["sets"].values
    assert header == ("genes", "genes (2)", "genes (3)", "genes (4)", "size")
    assert (short, "".join(long[:-1])) == (("few", None, None, None, 1), genes)
    assert "--effects" in book["effects"]["A2"].value


def test_the_effects_file_is_whole_when_written_in_parts(results, tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "_CELLS_AT_ONCE", 280)
    write_effects(results, tmp_path / "effects.tsv")
    expected = results.effects()
    kinds = {
        name: "float64" if kind.kind == "f" else "text" for name, kind in expected.dtypes.items()
    }
    written = read_tsv(tmp_path / "effects.tsv", kinds)
    assert written.to_numpy().tolist() == expected.to_numpy().tolist()
