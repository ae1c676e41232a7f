import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import cdep
import pandas as pd
import pytest
import sheets
from cdep.meta.registry import METHODS
from cdep.report import figures, methods_paragraph, references, render, study_table


def test_a_saved_folder_gives_the_same_page(folder, results):
    assert render(results).encode() == (folder / "report.html").read_bytes()


def test_the_page_does_not_say_where_the_files_lay(folder):
    assert str(folder.parent) not in (folder / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", METHODS)
def test_any_method_can_lead_and_only_it_is_cited(name):
    studies = sheets.simulated(3, genes=150)
    results = cdep.run(studies, None, methods=name, permutations=30, seed=7)
    (citation,) = references(results)
    assert citation == METHODS[name].citation(results.main)
    assert citation in render(results)
    paragraph = methods_paragraph(results)
    assert "seed 7" in paragraph
    assert "[1]" in paragraph
    assert ("30 " in paragraph) == ("permutations" in results.main.options)
    assert float(re.search(r"AUC, with its 95% interval, was (\S+)", paragraph)[1]) > 0.9


def test_published_choices_are_said_twice():
    results = cdep.run(
        sheets.simulated(2), None, methods="cdep", permutations=20, as_published=True
    )
    assert "permutations of the genes within each sample" in methods_paragraph(results)
    assert "more false calls" in render(results)


def test_a_swapped_study_needs_attention_and_comes_first():
    studies = sheets.simulated(5)
    studies[3] = studies[3].altered(is_case=~studies[3].is_case)
    page = render(cdep.run(studies, None, permutations=50))
    assert "study4&#39; is flagged reversed" in page.partition('id="attention"')[2][:600]
    assert re.search(r"study\d", page.partition('id="table-checks"')[2])[0] == "study4"


def test_the_paragraph_says_what_was_compared_excluded_and_adjusted(described):
    paragraph = methods_paragraph(described)
    for words in (
        "between psoriasis and healthy skin in 4 studies (A, B, C and D)",
        "48 samples (24 psoriasis and 24 healthy skin)",
        "We kept 1 further study apart, for validation (E).",
        "we excluded 8 because state is 'eczema'.",
        "Effects were adjusted for age (1 study).",
        "without adjustment, in age (1 study)",
        "(FDR) of 0.02 over both directions together, if their pooled change was at least 2-fold",
        "dependence on site",
        "each validation study",
    ):
        assert words in paragraph


def test_the_table_of_studies(described):
    table = study_table(described).set_index("study")
    assert table["status"].tolist() == ["ok"] * 4 + ["validation"]
    assert table.loc["A", ["case_group", "cases", "controls"]].tolist() == ["psoriasis", 6, 6]
    assert table.loc["B", "control_group"] == "healthy skin or healthy volunteer"
    assert table.loc["C", "age"] == "cases: mean 72.5 (70 to 75); controls: mean 36.5 (34 to 39)"
    assert table.loc["C", "sex"].startswith("cases: female (3), male (3); controls:")
    assert table["adjusted_for"].tolist() == ["age", "", "", "", ""]
    assert table["unbalanced"].tolist() == ["", "", "age", "", ""]
    assert set(table["left_out"]) == {"2: state is 'eczema'"}


def test_the_title_is_the_users_or_else_names_the_groups(described):
    assert "<h1>Psoriasis against healthy skin</h1>" in render(described)
    titled = replace(described, record={**described.record, "title": "<Mine>"})
    assert "<h1>&lt;Mine&gt;</h1>" in render(titled)


def test_hundreds_of_flags_are_counted_and_few_studies_are_portrayed(monkeypatch):
    monkeypatch.setattr(figures, "MOST_PORTRAITS", 3)
    results = cdep.run(sheets.simulated(20, genes=80), None, methods="random_effects")
    studies = results.studies.assign(flags="disagrees", note="It disagrees.")
    page = render(replace(results, studies=studies))
    assert "20 flagged disagrees" in page
    assert "These are 3 of 20 studies" in page


def test_an_earlier_versions_folder_is_not_credited_with_what_it_lacks():
    results = cdep.load_results(Path(__file__).parents[1] / "fixtures/results/format_1")
    paragraph = methods_paragraph(results)
    assert "in either direction" in paragraph
    assert "covariate" not in paragraph


def test_ids_without_symbols_come_with_the_remedy(results):
    bare = replace(results.main, table=results.main.table.drop(columns="symbol"))
    assert "--gene-info" in render(replace(results, methods={"cdep": bare}))
    assert "--gene-info" not in render(results)


def test_a_report_needs_results(results):
    with pytest.raises(cdep.InputError, match="load_results"):
        render(results.main.table)


def test_a_run_loads_no_slow_library(folder, tmp_path):
    gene_sets = str(folder.parent / "sets.gmt")
    code = (
        "import sys, cdep, odd_runs; "
        f"cdep.run(odd_runs.studies(), {str(tmp_path)!r}, gene_sets={gene_sets!r}); "
        "print({'matplotlib', 'scipy.special', 'scipy.stats', 'scipy.cluster'} & set(sys.modules))"
    )
    tests = sheets.__file__.removesuffix("sheets.py")
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tests, text=True) == "set()\n"


def test_a_survival_studys_row_has_its_events_and_everyones_age(tmp_path):
    rows = sheets.write_studies(tmp_path, sheets.simulated(2, genes=60))
    for row in rows:
        samples = pd.read_csv(tmp_path / row["samples"])
        fields = {"months": range(1, 12), "died": [1] * 8 + [0] * 3, "age": range(50, 61)}
        samples.assign(**fields, sex="F").to_csv(tmp_path / row["samples"], index=False)
        row |= {"group": "", "case": "", "control": "", "time": "months", "event": "died"}
    results = cdep.run(sheets.write_sheet(tmp_path, rows), None, methods="random_effects")
    first = study_table(results).loc[0, ["outcome", "samples", "events", "age", "sex"]]
    assert first.tolist() == ["months", 11, 8, "mean 55 (50 to 60)", "female (11)"]
    assert "22 samples (16 events)" in methods_paragraph(results)
