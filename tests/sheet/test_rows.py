import pickle

import numpy as np
import pandas as pd
import pytest
from cdep import InputError
from cdep.io import Sources
from cdep.sheet.plan import plan_row, row_problems, select_samples
from cdep.sheet.rows import read_sheet
from cdep.sheet.studies import read_studies

HEADER = "study,expression,samples,group,case,control"
ROW = "A,a.csv,samples.csv,tissue,tumour,normal"


@pytest.fixture(autouse=True)
def study_files(write):
    samples = pd.DataFrame(
        {
            "tissue": ["Tumour"] * 3 + ["normal"] * 3 + ["non-tumour", "a|b [x]"],
            "patient": [1, 2, 3, 1, 2, 3, 4, 4],
            "sex": list("FFMFFMMM"),
        },
        index=[f"s{number}" for number in range(8)],
    )
    values = np.random.default_rng(0).normal(size=(5, 8))
    write("samples.csv", samples.to_csv())
    write("a.csv", pd.DataFrame(values, list("VWXYZ"), samples.index).to_csv())


@pytest.fixture
def roles(write):
    def roles_of(**cells):
        row = dict(zip(HEADER.split(","), ROW.split(","), strict=True)) | cells
        [row] = read_sheet(write("sheet.csv", pd.DataFrame([row]).to_csv(index=False)))
        return "".join(role[:2][-1] for role in select_samples(row, [], None).table["role"])

    return roles_of


def test_values_match_whole(roles):
    # The second letter of case, control and left out.
    assert roles() == "aaaoooee"
    assert roles(control=" NORMAL | non-* ") == "aaaooooe"
    assert roles(control="a|b [x]") == "aaaeeeeo"
    assert roles(where="sex=F") == "aaeooeee"
    assert roles(where="sex != f; patient=3|4") == "eeaeeoee"
    assert roles(group="Patient", case="1.0", control="2") == "aoeaoeee"


@pytest.mark.parametrize(
    "sheet",
    [
        f"\ufeffMy question\r\n\r\n{HEADER}\r\n{ROW}\r\n,,,,,\r\n".replace(",", ";"),
        f"{HEADER.upper()},notes,block\n{ROW}\n#B,not,now\n".replace(",", "\t"),
        f'"",{HEADER},platform\n"1",{ROW},NA\n',
    ],
)
def test_sheet_as_saved(sheet, write):
    assert read_sheet(write("saved.csv", sheet)) == read_sheet(write("s.csv", f"{HEADER}\n{ROW}"))


def test_workbook_sheet(write, tmp_path):
    clean = write("sheet.csv", f"{HEADER}\n{ROW}")
    pd.read_csv(clean).to_excel(tmp_path / "sheet.xlsx", index=False, startrow=1)
    assert read_sheet(tmp_path / "sheet.xlsx") == read_sheet(clean)


def test_rows_are_plain_values(write, tmp_path):
    text = (
        "expression,platform,case,control,raw\ngse12,gpl96,a,b,Yes\nx_series_matrix.txt.gz,,a,b,\n"
    )
    first, second = pickle.loads(pickle.dumps(read_sheet(write("sheet.csv", text))))
    assert (first.name, first.expression, first.platform, first.raw) == (
        "GSE12",
        "GSE12",
        "GPL96",
        True,
    )
    assert (second.name, second.expression) == ("x", tmp_path / "x_series_matrix.txt.gz")


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ("study,case\nA,b", "needs the column 'expression' or 'results'"),
        (f"{HEADER},blocks\n{ROW},patient", "'blocks' is unknown. Rename it to 'block'"),
        (f"{HEADER},case\n{ROW},normal", "'case' is there twice"),
        (HEADER, "lists no studies"),
        (f"{HEADER}\n{ROW}\n{ROW}\nB,a.csv,,,,x", "(?s)2 problems.*row 3.*'case'.*called 'A'"),
    ],
)
def test_faults_of_the_sheet(sheet, message, write):
    with pytest.raises(InputError, match=message):
        read_sheet(write("sheet.csv", sheet))


def test_problems_come_together(write):
    write("twice.csv", "id,tissue\ns0,tumour\ns1,tumour\ns0,normal\ns3,normal\n")
    rows = {
        "A,lost.csv,samples.csv,tissue,tumor,normal": "lost.csv: there is no such file",
        "B,a.csv,samples.csv,tissue,tumor,normal": r"'tumor' matches no .*'Tumour' \(3\)",
        "C,a.csv,samples.csv,tissue,tumour,non-tumour": "control matches 1 sample",
        "D,a.csv,samples.csv,tissue,*tumour,n*": "both case and control: 's6'",
        "E,a.csv,samples.csv,stage,I,II": "'stage' is not a column.*'tissue'",
        "F,a.csv,twice.csv,tissue,tumour,normal": "both groups.*'s0'",
        "G,a.csv,samples.csv,tissue,tumour,normal,logs": "scale must be one of",
        "H,a.csv,samples.csv,tissue,tumour,normal,,tissue": "share a block",
        "I,a.csv,,tissue,tumour,normal": "needs a sample table",
    }
    with pytest.raises(InputError, match="9 problems") as raised:
        read_studies(write("sheet.csv", "\n".join([f"{HEADER},scale,block", *rows])))
    for row, message in rows.items():
        raised.match(f"Study '{row[0]}': .*{message}")


def test_blocks_and_recorded_samples(write):
    [study] = read_studies(write("sheet.csv", f"{HEADER},block\n{ROW},patient"))
    block = dict(zip(study.samples, study.blocks, strict=True))
    assert block["s0"] == block["s3"] != block["s1"] == block["s4"]
    assert "tissue is 'non-tumour': 's6'" in [decision.reason for decision in study.decisions]


def test_questions(write):
    path = write("sheet.csv", f"question,{HEADER}\none,{ROW}\ntwo,{ROW}|non*")
    assert len(read_studies(path, question="two")[0].control) == 4
    with pytest.raises(InputError, match="asks 'one', 'two'"):
        read_studies(path)


def test_input_files(write, tmp_path):
    [row] = read_sheet(write("sheet.csv", f"{HEADER}\n{ROW}"))
    assert row_problems(row) == []
    expected = {"expression": tmp_path / "a.csv", "samples": tmp_path / "samples.csv"}
    assert plan_row(row, Sources()).files == expected
