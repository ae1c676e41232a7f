"""Tables as people save them give the clean table's study, or a message that names the cause."""

import bz2
import datetime
import gzip
import lzma

import numpy as np
import pandas as pd
import pytest
from cdep import InputError
from cdep.formats import files
from cdep.formats.tables import read_table, to_numbers
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

TABLE = pd.DataFrame(
    np.random.default_rng(0).normal(5, 3, (6, 4)).round(4),
    index=pd.Index(["TP53", "NA", "MYC", "EGFR", "KRT5", "HPN"], name="gene"),
    columns=["t-1", "t-2", "n-1", "n-2"],
)
CSV, TSV = TABLE.to_csv(), TABLE.to_csv(sep="\t")
SAMPLES = "sample,group\nt-1,tumour\nt-2,tumour\nn-1,normal\nn-2,normal\n"
ANNOTATED = TABLE.assign(Chr="1;1", Length=range(900, 906), Description="a, long name")

SAVED = {
    "tabs": TSV,
    "decimal commas": TABLE.to_csv(sep=";", decimal=","),
    "tabs and decimal commas": TABLE.to_csv(sep="\t", decimal=","),
    "quoted decimal commas": TABLE.to_csv(decimal=","),
    "byte-order mark and CRLF": "\ufeff" + CSV.replace("\n", "\r\n"),
    "old Mac line ends": CSV.replace("\n", "\r"),
    "all quoted": TABLE.to_csv(quoting=1),
    "title rows": "Table S1, final\nExported,today,,,\n\n" + CSV,
    "group labels above": ",tumour,tumour,normal,normal\n" + CSV,
    "comments": "# Program:featureCounts\n" + TSV,
    "commented header": "#" + TSV,
    "commented header, trailing tabs": "#" + TSV.replace("\n", "\t\n"),
    "empty rows": CSV.replace("\nMYC", "\n,,,,\n  \nMYC") + ",,,,\n\n",
    "R's short header": TSV.removeprefix("gene\t"),
    "R's short header, padded": TSV.removeprefix("gene\t").replace("\n", "\t\n", 1),
    "R's defaults": TABLE.to_csv(sep=" ", quoting=2, index_label=False),
    "R's names": CSV.replace("t-", "t.").replace("n-", "n."),
    "row numbers": TABLE.reset_index().to_csv(),
    "annotation after": ANNOTATED.to_csv(),
    "annotation before": ANNOTATED.reset_index().iloc[:, ::-1].to_csv(index=False),
    "other order and case": TABLE.iloc[::-1, [2, 0, 3, 1]].rename(columns=str.upper).to_csv(),
    "BAM paths": TABLE.rename(columns="/data/{}.sorted.bam".format).to_csv(),
    "trailing delimiters": CSV.replace("\n", ",\n"),
    "a totals row": CSV + "Total,1,2,3,4\n",
    "typographic minus": TABLE.map(lambda value: str(value).replace("-", "\u2212")).to_csv(),
    "gzip under another name": gzip.compress(CSV.encode()),
    "bzip2": bz2.compress(CSV.encode()),
    "xz": lzma.compress(CSV.encode()),
    "GCT": "#1.2\n6\t4\nNAME\tDescription\t" + "\t".join(TABLE.columns) + "\n"
    + TABLE.assign(Description="na").iloc[:, [4, 0, 1, 2, 3]].to_csv(sep="\t", header=False),
}  # fmt: skip


def assert_clean(study):
    assert sorted(study.case) == ["t-1", "t-2"]
    pd.testing.assert_frame_equal(study.expression, TABLE, check_like=True, check_exact=True)


@pytest.fixture
def load_table(write, load):
    return lambda table, samples=SAMPLES: load(
        write("table.txt", table), samples=write("samples.csv", samples), group="group"
    )


@pytest.mark.parametrize("form", SAVED)
def test_expression_as_saved(form, load_table):
    assert_clean(load_table(SAVED[form]))


@pytest.mark.parametrize(
    "samples",
    [
        "\ufeffMy samples\r\n\r\n" + SAMPLES.replace(",", " ; ").replace("\n", "\r\n"),
        SAMPLES.replace("tumour", " Tumour.").replace("group", "GROUP"),
        SAMPLES.removeprefix("sample,"),
        '"","id","group"\n1,t-1,tumour\n2,t-2,tumour\n3,n-1,normal\n4,n-2,normal\n',
        "group,age,sample\ntumour,1,t-1\ntumour,5,t-2\nnormal,3,n-1\nnormal,7,n-2\n",
        SAMPLES.removeprefix("sample,group\n"),
        "Sample\n" + SAMPLES.replace("sample", "id"),
        SAMPLES + "t-1,tumour\nx,other\n",
    ],
)
def test_sample_table_as_saved(samples, load_table):
    assert_clean(load_table(CSV, samples))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (CSV + "X1,1,high,3,4\n", r"table.txt: line 8 \('X1'\), column 't-2' holds 'high'"),
        (CSV + "X1,1,2,-Inf,4\n", "gene 'X1', sample 'n-1' holds '-inf'"),
        (CSV + "X1,1,2", "line 8 .* has 3 cells, but the header has 5. The file may be cut"),
        (CSV + "X,1,1,2,3,4\n", "has 6 cells"),
        (TSV + "X1\t1,5\t2\t3\t4\n", "one kind of decimal mark"),
        ("g\tt-1\tt-2\tn-1\tn-2\nA\t1,234\t987\t5\t12,000\n", "decimals or thousands"),
        ("g;t-1;t-2;n-1;n-2\nA;1.234;987;5;12.000\n", "decimals or thousands"),
        ("g\tt-1\tt-2\tn-1\tn-2\nA\t1.234\t987\t5\t12.000\n", "decimals or thousands"),
        (TABLE.T.to_csv(), "Transpose"),
        (CSV.replace("t-2", "t-1"), "more than one column: 't-1'"),
        (CSV.replace("t-2", "x"), "not columns of the expression table: 't-2'"),
        (CSV.splitlines()[0], "no rows"),
        ("", "empty"),
        (bytes(range(1, 9)) + bytes(99), "not text"),
        ("<!DOCTYPE html><html>", "web page"),
        (gzip.compress(CSV.encode())[:-20], "cut short"),
        (SAVED["GCT"].replace("6\t4", "9\t4", 1), "declares 9 rows"),
        (b"PK\x03\x04broken", "not a whole spreadsheet"),
    ],
)
def test_bad_tables_name_the_cause(table, message, load_table):
    with pytest.raises(InputError, match=f"Study 'S': .*{message}"):
        load_table(table)


def test_workbook_with_a_cover_sheet_and_a_date(tmp_path, write, load):
    dated = TABLE.rename(index={"HPN": datetime.datetime(2021, 9, 2)})
    for name, table in (("clean.xlsx", TABLE), ("dated.xlsx", dated)):
        with pd.ExcelWriter(tmp_path / name, engine="openpyxl") as book:
            pd.DataFrame({"About": ["Notes"]}).to_excel(book, sheet_name="Cover", index=False)
            table.to_excel(book, sheet_name="Values", startrow=2, startcol=1)
    samples = write("samples.csv", SAMPLES)
    assert_clean(load("clean.xlsx", samples=samples))
    assert "SEPT2" in load("dated.xlsx", samples=samples).genes


@pytest.mark.parametrize("labels", ["0 0 1 1", "tumour tumour normal normal", "T T N N"])
def test_gct_with_cls(labels, write, load):
    write("a.cls", f"4 2 1\n# tumour normal\n{labels}\n")
    assert_clean(load(write("a.gct", SAVED["GCT"]), samples="a.cls"))


@pytest.mark.parametrize(("labels", "message"), [("1 1 0 0", "unclear"), ("0 0 1", "3 labels")])
def test_doubtful_cls(labels, message, write, load):
    write("a.cls", f"4 2 1\n# tumour normal\n{labels}\n")
    with pytest.raises(InputError, match=message):
        load(write("a.gct", SAVED["GCT"]), samples="a.cls")


def test_gct_with_sample_fields(write, load):
    header, rows = TSV.split("\n", 1)
    text = f"#1.3\n6\t4\t0\t1\n{header}\ntissue\ttumour\ttumour\tnormal\tnormal\n{rows}"
    assert_clean(load(write("a.gct", text), group="tissue"))


def test_shared_gct(data, load):
    path = data / "tables" / "Leukemia_hgu95av2.trim.gct"
    study = load(path, samples=data / "tables" / "Leukemia.cls", case="AML", control="ALL")
    assert sorted(study.case) == sorted(f"AML_{number}" for number in range(1, 25))
    assert (study.scale, study.values.shape) == ("linear", (48, 9020))
    assert not np.isnan(study.values).any()


@pytest.mark.parametrize("sparse", [False, True])
def test_anndata(sparse, tmp_path, load):
    import anndata
    from scipy.sparse import csr_matrix

    obs = pd.DataFrame({"tissue": ["tumour"] * 2 + ["normal"] * 2}, index=TABLE.columns)
    values = csr_matrix(TABLE.T) if sparse else TABLE.T.to_numpy()
    # pandas 3 stores text in a form that anndata writes only on request.
    with anndata.settings.override(allow_write_nullable_strings=True):
        anndata.AnnData(values, obs, TABLE[[]]).write_h5ad(tmp_path / "a.h5ad")
    assert_clean(load("a.h5ad", group="tissue"))


def test_groups_from_column_names(write, load):
    assert_clean(load(write("a.csv", CSV), case="t*", control="n*"))


@given(
    st.lists(st.floats(allow_nan=False), min_size=1), st.sampled_from(["{!r}", "{:.6f}", "{:E}"])
)
def test_numbers_are_correctly_rounded(numbers, style):
    texts = [style.format(number) for number in numbers]
    assert to_numbers(pd.Series(texts)).tolist() == list(map(float, texts))


def test_read_table_keeps_text(write):
    table = read_table(write("a.csv", "Results\nlogFC;P;P\nNA;-1,5;NA;007\nB;2;1e-3;x\n"))
    assert table.columns.tolist() == ["", "logFC", "P", "P_2"]
    assert table.iloc[0].tolist() == ["NA", "-1,5", "NA", "007"]
    np.testing.assert_array_equal(to_numbers(table["logFC"]), [-1.5, 2])
    np.testing.assert_array_equal(to_numbers(table["P"]), [np.nan, 0.001])
    with pytest.raises(InputError, match="column 'P_2' holds 'x'"):
        to_numbers(table["P_2"])


def test_numbered_samples_and_probes(write, load):
    write("a.csv", "ID,note,1,2,3,4\n1,x,1.5,2,3,4\n2,y,5,6,7,8\n")
    write("s.csv", "id,group,patient\n1,tumour,a\n2,tumour,b\n3,normal,a\n4,normal,b\n")
    study = load("a.csv", samples="s.csv", platform=write("p.csv", "1,TP53\n2,MYC\n"))
    assert study.expression["1"].to_dict() == {"TP53": 1.5, "MYC": 5}


def test_a_stray_far_cell_in_a_workbook(tmp_path):
    import openpyxl

    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="XFD1048576, past the limit"):
        read_table(tmp_path / "a.xlsx")


def test_limits(tmp_path, write):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(files.MOST_FILE_BYTES + 1)
    with pytest.raises(InputError, match="the limit is 4 GiB"):
        read_table(tmp_path / "huge.csv")
    endless = gzip.compress(b"1,2\n" * (1 << 22)) * 1000
    with pytest.raises(InputError, match="unpacks past the limit"):
        read_table(write("endless.csv", endless))


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(sorted(SAVED)), st.integers(0, 300), st.integers(0, 40), st.binary(max_size=3)
)
@pytest.mark.filterwarnings("ignore:.*into dates")
def test_damage_gives_a_study_or_an_input_error(load_table, form, start, length, inserted):
    content = SAVED[form].encode() if isinstance(SAVED[form], str) else SAVED[form]
    try:
        outcome = load_table(content[:start] + inserted + content[start + length :]).name
    except InputError as error:
        outcome = str(error)
    assert outcome.startswith("S")
