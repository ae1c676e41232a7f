import numpy as np
import pandas as pd
import pytest
from cdep import InputError
from cdep.prepare.covariates import (
    kind_of_field,
    model_columns,
    read_events,
    read_field,
    read_numbers,
)
from numpy.testing import assert_allclose, assert_array_equal

NAN = np.nan


def column(name, cells):
    return pd.Series(cells.split("|") if isinstance(cells, str) else cells, name=name)


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("age", [54, 61], [54, 61]),
        ("age", pd.array([54, None], "Int64"), [54, NAN]),
        ("age", [54, "61 y", None, NAN], [54, 61, NAN, NAN]),
        ("age", "54 yrs|54y| 54  Years old|54-year-old|54 y.o.|54", [54] * 6),
        ("characteristics", "age: 54|Age:61|age: unknown|age:", [54, 61, NAN, NAN]),
        ("age", "6 months|2 years|2y 6m|3", [0.5, 2, 2.5, 3]),
        ("age (weeks)", "14 days|3", [2, 3]),
        ("age", "54,5|61|>89|90+|≥ 90", [54.5, 61, 89, 90, 90]),
        ("age", "54|NA|n/a|--|?||[Not Available]|#N/A|ND|None|.", [54] + [NAN] * 10),
        ("days", "1,234|987", [1234, 987]),
        ("ratio", "1,234|0,5", [1.234, 0.5]),
        ("dose", "5 mg|0|1e1mg", [5, 0, 10]),
        ("time", "0|6h|24 h", [0, 6, 24]),
        ("bmi", "21.5 kg/m2|30", [21.5, 30]),
        ("score", "\N{MINUS SIGN}1.5|+2|.5", [-1.5, 2, 0.5]),
        ("donor age", [54, 61], [54, 61]),
        ("patient_weight", [54, 61], [54, 61]),
        ("stage", [1, 2, 3], [1, 2, 3]),
        ("age", pd.Categorical([f"{age} yrs" for age in range(20)]), range(20)),
    ],
)
def test_numbers(name, cells, expected):
    field = read_field(column(name, cells))
    assert field.is_numeric
    assert_allclose(field.values, expected)


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("sex", "F|female|Female |M|unknown|U", ["female"] * 3 + ["male", None, None]),
        (None, "F|male", ["female", "male"]),
        ("smoker", "none|no|Ex smoker|ex-smoker|NA", ["none", "no", *["Ex smoker"] * 2, None]),
        ("smoker", "Y|yes|n", ["yes", "yes", "no"]),
        ("smoker", [True, False], ["yes", "no"]),
        ("diet", "ND|HFD", ["ND", "HFD"]),
        ("x", "batch1|Batch 1|batch1|batch2", ["batch1"] * 3 + ["batch2"]),
        ("x", "stage 2|P12", ["stage 2", "P12"]),
        ("x", "1_11|11_1|ER+|ER-|ER", ["1_11", "11_1", "ER+", "ER-", "ER"]),
        ("x", "1a|1b|2a", ["1a", "1b", "2a"]),
        ("tumour stage", "1|2|3|3a", ["1", "2", "3", "3a"]),
        ("age", "young|old", ["young", "old"]),
        ("Batch", [1.0, 2.0, NAN], ["1", "2", None]),
        ("plateNumber", [1, 2], ["1", "2"]),
        ("donor_id", "7|12", ["7", "12"]),
        ("dose", pd.Categorical([1, 2, None]), ["1", "2", None]),
    ],
)
def test_categories(name, cells, expected):
    field = read_field(column(name, cells))
    assert not field.is_numeric
    assert field.values.tolist() == expected


@pytest.mark.parametrize(
    ("name", "cells", "message"),
    [
        ("age", "54|61|fifty", "column 'age': 'fifty' cannot be read as a number"),
        ("age", "54|61|5o", "'5o' cannot be read"),
        ("age", "54 yrs|61 yrs|60-50", "'60-50' cannot be read"),
        ("age", [f"{age} (at biopsy) or so" for age in range(40)], "cannot be read"),
        ("weight", [f"{mass} kg" for mass in range(40)] + ["150 lb"], "'150 lb' cannot be read"),
        ("weight", [1.0, 2.0, np.inf], "'inf' cannot be read"),
        ("age", "54|61|6 months", "'54', '61' have no unit"),
        ("x", "1,234,567|2,5", "both decimals and thousands"),
    ],
)
def test_a_cell_that_is_unclear_among_numbers_is_named(name, cells, message):
    with pytest.raises(InputError, match=message):
        read_field(column(name, cells))


def test_the_record_says_how():
    assert read_field(column("age", "6 months|2,5 y|>89 y|unknown")).how == (
        "numbers, in years; months converted; commas mark decimals; '>89 y' taken at the bound; "
        "'unknown' taken as missing"
    )
    assert (
        read_field(column("sex", "F|male")).how == "categories 'female', 'male', also written 'F'"
    )


def test_a_trait_is_numbers_whatever_its_name_or_type():
    assert read_numbers(column("plate", pd.Categorical([3, 1]))).values.tolist() == [3, 1]
    with pytest.raises(InputError, match="'high', 'low' cannot be read"):
        read_numbers(column("crp", "high|low"))


@pytest.mark.parametrize(
    "cells",
    [
        [1, 0, None],
        [True, False, None],
        [2, 1, NAN],
        "1.0|0.0|",
        "Dead|ALIVE|unknown",
        "deceased|living|NA",
        "yes|No|?",
        "event|censored|--",
        "1:DECEASED|0:LIVING|",
        "1:Recurred/Progressed|0:DiseaseFree|",
        "status: relapse|status: no relapse|status: n/a",
        "dead of disease|alive with disease|",
    ],
)
def test_events(cells):
    assert_array_equal(read_events(column("status", cells)).values, [1, 0, NAN])


@pytest.mark.parametrize(
    ("name", "cells"),
    [("status", [0, 1, 2]), ("status", "dead|lost"), ("censored", [0, 1]), ("alive", "yes|no")],
)
def test_unclear_events_are_refused(name, cells):
    with pytest.raises(InputError, match=f"column '{name}': it is unclear whether"):
        read_events(column(name, cells))


def test_model_columns():
    table = pd.DataFrame(
        {"age": [3, 1, 2, None], "site": ["c", "B", "a", "d"], "sex": ["F", "f", "F", "M"]}
    )
    fields = {name: read_field(table[name]) for name in table}
    matrix, names = model_columns(fields, [0, 1, 2])
    assert names == ["age", "site", "site"]
    assert_array_equal(matrix, [[3, 0, 1], [1, 0, 0], [2, 1, 0]])
    assert_array_equal(model_columns(fields, [2, 1, 0])[0], matrix[::-1])
    assert model_columns({}, [0, 1])[0].shape == (2, 0)
    with pytest.raises(InputError, match="'3' have no age"):
        model_columns(fields, [0, 3])


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        ("age", "Age|age at diagnosis|donorAge|age (yrs)"),
        ("sex", "Sex|gender|donor_sex"),
        ("batch", "batch_id|Plate|scan date"),
        ("tissue", "tissue|tissue type|cell type|brain region"),
        ("", "stage|passage|tissue weight|sex hormone level"),
    ],
)
def test_kinds_of_field(kind, names):
    assert set(map(kind_of_field, names.split("|"))) == {kind}


def test_a_band_of_ages_is_taken_at_its_middle():
    ages = ["50-55", "61", "1 year and 6 months", "6 to 12 months", "missing value"]
    read = read_field(pd.Series(ages, name="age"))
    assert read.values.tolist()[:4] == pytest.approx([52.5, 61, 1.5, 0.75])
    assert "'50-55', '6 to 12 months' taken at the middle" in read.how
    assert not read_field(pd.Series(["1-2", "1-3", "2-3"], name="cage")).is_numeric
