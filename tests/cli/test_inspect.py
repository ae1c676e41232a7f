import csv

import numpy as np
import pandas as pd
import pytest
from cdep import InputError
from cdep.cli.inspect import inspect
from cdep.sheet.studies import read_studies
from click.testing import CliRunner
from geo_server import family_soft, platform_soft, series_matrix


@pytest.fixture
def run(tmp_path):
    def invoke(name, content, *options):
        (tmp_path / name).write_text(content)
        return CliRunner().invoke(inspect, [str(tmp_path / name), *options])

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


def starter(output):
    return next(csv.DictReader(output.splitlines()[-2:]))


def cohort(states, **fields):
    """A series with a sample for each state, and more characteristics by name."""
    lines = [("title", [f"biopsy {n}" for n in range(len(states))])]
    for name, cells in {"state": states, **fields}.items():
        lines.append(("characteristics_ch1", [f"{name}: {cell}" for cell in cells]))
    return series_matrix(size=len(states), fields=lines)


@pytest.mark.parametrize(
    ("case", "control"), [("acute rejection", "no rejection"), ("tumour", "without tumour")]
)
def test_a_negated_disease_is_the_control_though_it_is_commoner(run, case, control):
    row = starter(run("series.txt", cohort([case] * 3 + [control] * 5)).output)
    assert (row["case"], row["control"]) == (case, control)


def test_the_question_chooses_the_cases(run):
    series = cohort(["RA", "osteoarthritis", "healthy"] * 3)
    for question, case, other in (
        ("rheumatoid arthritis", "RA", "osteoarthritis"),
        ("osteoarthritis", "osteoarthritis", "RA"),
    ):
        output = run("series.txt", series, "--question", question).output
        assert starter(output)["case"] == case
        assert f"3 left out (such as {other!r})" in " ".join(output.split())
    refused = run("sheet.csv", "expression,case,control\nseries.txt,a,b\n", "--question", "x")
    assert "not a sheet" in str(refused.exception)


def test_a_suggestion_may_leave_out_a_sample_without_a_partner(run):
    series = cohort(["tumour"] * 6 + ["adjacent"] * 5, patient="abcdefabcde")
    output = run("series.txt", series).output
    assert "Suggested: 5 cases and 5 controls" in output
    assert (starter(output)["where"], starter(output)["block"]) == ("patient!=f", "patient")


def test_unclear_groups_are_left_to_fill_in(run):
    output = run("series.txt", cohort(["first", "second"] * 3)).output
    assert "do not make the groups clear" in output
    assert starter(output)["case"] == "*CASE*"


def test_numbers_are_ranges_and_names_are_folded_unless_all_are_asked_for(run):
    ages = [f"{age} yrs" for age in range(41, 52)] + ["NA"]
    series = cohort(["asthma", "healthy"] * 6, age=ages, smoker=[0, 0, 1] * 4)
    output = run("series.txt", series).output
    assert "age\n    11  41 to 51, median 46, written as '41 yrs'\n     1  (unknown)" in output
    assert "smoker\n     8  0\n     4  1" in output
    assert "title\n        differs in every sample, such as 'biopsy 0'" in output
    everything = run("series.txt", series, "--all").output
    for hidden in ("47 yrs", "biopsy 7"):
        assert hidden in everything
        assert hidden not in output


def test_an_unbalanced_field_is_pointed_out(run):
    ages = [*range(61, 71), *range(53, 63)]
    series = cohort(["asthma"] * 10 + ["healthy"] * 10, age=ages, sex="FM" * 10)
    output = run("series.txt", series).output
    assert "  age is unbalanced: put it in `covariates`" in output
    assert "cases     mean 65.5 (61 to 70)\n    controls  mean 57.5 (53 to 62)" in output
    assert "  sex\n    cases     female (5), male (5)" in output
    rows = "A,series.txt,state,asthma,healthy,\nB,series.txt,state,asthma,healthy,Age\n"
    sheet = run("sheet.csv", f"study,expression,group,case,control,covariates\n{rows}").output
    plain, adjusted = sheet.split("\nB\n")
    assert "age is unbalanced" in plain
    assert "age, adjusted for" in adjusted


@pytest.mark.parametrize(
    ("leading", "beside", "scale"),
    [
        (None, "Detection Pval", "linear"),
        (None, "{}.p-value", "linear"),
        ("EntrezID", None, "log"),
        ("Length", None, "log"),
    ],
)
def test_columns_that_are_not_samples_are_not_listed(run, tmp_path, leading, beside, scale):
    random = np.random.default_rng(0)
    names = [f"{group}{number}" for group in ("case", "ctrl") for number in range(1, 5)]
    logs = random.normal(8, 1.8, (200, 1)) + random.normal(0, 0.2, (200, 8))
    columns = [pd.Series(random.permutation(90_000)[:200] + 1, name=leading)] if leading else []
    for name, values in zip(names, (logs if scale == "log" else 2**logs).T, strict=True):
        columns.append(pd.Series(values, name=name))
        if beside:
            columns.append(pd.Series(random.random(200), name=beside.format(name)))
    table = pd.concat(columns, axis=1).set_axis([f"GENE{number}" for number in range(200)])
    output = run("expr.tsv", table.to_csv(sep="\t", index_label="ID_REF")).output
    for expected in ("expr.tsv: 8 samples", f"Scale: {scale} ", f"Samples\n  {', '.join(names)}\n"):
        assert expected in output
    (tmp_path / "sheet.csv").write_text("\n".join(output.splitlines()[-2:]))
    [study] = read_studies(tmp_path / "sheet.csv")
    assert (sorted(study.case), sorted(study.control)) == (names[:4], names[4:])
