import numpy as np
import pandas as pd
import pytest
from cdep import InputError, Study

CASE, CONTROL = ["a", "b", "c"], ["d", "e", "f"]


def frame(rows=400, seed=0):
    values = np.random.default_rng(seed).normal(8, 1, (rows, 6))
    return pd.DataFrame(values, [f"g{row}" for row in range(rows)], CASE + CONTROL)


@pytest.mark.parametrize("collapse", ["median", "mean", "spread"])
@pytest.mark.parametrize(
    "table",
    [frame().round(1), 2 ** (frame() + np.arange(6)), (2 ** frame() - 150).clip(0).round()],
    ids=["logs", "unnormalised", "counts"],
)
def test_order_of_rows_and_columns_changes_nothing(table, collapse):
    genes = pd.Series([f"G{row % 130}" for row in range(400)], table.index)
    options = {"gene_of": genes, "collapse": collapse}
    study = Study(table, CASE, CONTROL, **options)
    other = Study(
        table.sample(frac=1, random_state=1).iloc[:, ::-1], CASE[::-1], CONTROL[::-1], **options
    )
    assert (other.key, other.samples, other.decisions) == (
        study.key,
        study.samples,
        study.decisions,
    )
    assert other.values.tobytes() == study.values.tobytes()
    assert (other.fingerprints == study.fingerprints).all()


@pytest.mark.parametrize("collapse", ["median", "mean"])
def test_collapse_skips_gaps_as_pandas_does(collapse):
    table = frame().mask(frame(seed=1) > 8.7)
    table.index = np.random.default_rng(2).integers(0, 150, 400).astype(str)
    expected = table.groupby(level=0).agg(collapse).dropna(how="all")
    found = Study(table, CASE, CONTROL, collapse=collapse).expression
    pd.testing.assert_frame_equal(found, expected, check_like=True, check_names=False)


def test_spread_takes_the_row_that_varies_most():
    table = frame(4).set_axis(["A", "A", "A", "B"])
    widest = table[:3].iloc[table[:3].var(axis=1).argmax()]
    assert (
        Study(table, CASE, CONTROL, collapse="spread").expression.loc["A"].to_dict()
        == widest.to_dict()
    )


def test_probes_follow_the_samples():
    table = frame(4).set_axis(["B", "A", "B", "C"])
    table.loc["A"] = np.nan
    study = Study(table, CASE, CONTROL).without(["b"])
    assert (study.genes.tolist(), study.probes.starts.tolist()) == (["B", "C"], [0, 2])
    np.testing.assert_array_equal(study.probes.values.T, table.iloc[[0, 2, 3]][list(study.samples)])
    assert Study(frame(), CASE, CONTROL).probes is None


def test_constant_empty_and_unnamed_rows_are_ordinary():
    table = frame(5).set_axis([7157.0, np.nan, 1.0, 2.0, 3.0])
    table.iloc[2], table.iloc[3] = np.nan, 5.0
    assert Study(table, CASE, CONTROL).genes.tolist() == ["2", "3", "7157"]


def test_dates_are_named_and_never_merged():
    table = frame(5).set_axis(["1-Mar", "1-Mar", "2-Sep", "SEPT7", "DEC1"])
    with pytest.warns(UserWarning, match="dates that fit no single gene: '1-Mar'"):
        study = Study(table, CASE, CONTROL)
    assert study.genes.tolist() == ["DEC1", "SEPT2", "SEPT7"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"case": ["a"]}, "case group has 1 sample"),
        ({"case": ["a", "d"]}, "both case and control: 'd'"),
        ({"case": ["a", "z"]}, "not columns of the table: 'z'"),
        ({"frame": frame().assign(b="x")}, "gene 'g0', sample 'b' holds 'x'"),
        ({"frame": frame().assign(b=np.inf)}, "not a finite number"),
        ({"frame": frame().assign(b=np.nan)}, "no values: 'b'"),
        ({"frame": frame(0)}, "no rows"),
        ({"frame": frame(1)}, "at least 2"),
        ({"gene_of": pd.Series({"other": "A"})}, "0 genes"),
        ({"frame": -frame(), "scale": "linear"}, "no value is above zero"),
        ({"scale": "log3"}, "scale must be one of"),
        ({"normalize": "loess"}, "normalize must be one of"),
        ({"collapse": "max"}, "collapse must be one of"),
        ({"block": {"a": 1}}, "no block"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(InputError, match=f"Study 'S': .*{message}"):
        Study(**{"frame": frame(), "case": CASE, "control": CONTROL, "name": "S"} | change)


def test_a_mask_and_a_repeated_sample_get_plain_messages():
    table = frame()
    case, control = table.columns[:3], table.columns[3:]
    with pytest.raises(InputError, match="not a mask"):
        Study(table, table.columns.isin(case), control)
    twice = pd.Series(1, [*table.columns, case[0]])
    with pytest.raises(InputError, match="more than once"):
        Study(table, case, control, block=twice)


def test_a_sample_whose_block_lacks_the_other_group_is_not_counted():
    table = pd.DataFrame(
        np.random.default_rng(0).normal(8, 1, (30, 10)), columns=list("abcdefghij")
    )
    table.index = [f"g{number}" for number in range(30)]
    pairs = dict(zip("abcdefghij", [1, 2, 3, 4, 5, 1, 2, 3, 4, 6], strict=True))
    study = Study(table, list("abcde"), list("fghij"), block=pairs)
    assert (sorted(study.case), sorted(study.control)) == (list("abcd"), list("fghi"))
    with pytest.raises(InputError, match="only 4 of 10 samples"):
        Study(table, list("abcde"), list("fghij"), block=pairs | {"h": 7, "i": 8})
