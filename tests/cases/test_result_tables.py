"""Other programs' tables give effects with standard errors, unless they were cut."""

from pathlib import Path

import cdep
import numpy as np
import pandas as pd
import pytest
from cdep.sheet.result_tables import read_columns
from gene_tables import ENTREZ, SYMBOLS, TRUTH
from numpy.testing import assert_allclose
from scipy import stats

FROM_R = Path(__file__).parents[1] / "fixtures" / "result_tables"
LIMMA = pd.read_csv(FROM_R / "limma.csv", index_col=0)
ERRORS = pd.read_csv(FROM_R / "errors.csv", index_col=0)["error"]


def table(seed=0, ids=SYMBOLS):
    change = TRUTH + np.random.default_rng(seed).normal(0, 0.3, 200)
    return pd.DataFrame({"logFC": change, "P.Value": 2 * stats.norm.sf(abs(change) / 0.3)}, ids)


def errors_of(source):
    columns = read_columns(source)
    return pd.Series(columns.error, columns.ids["symbols"])[ERRORS.index]


@pytest.mark.parametrize(
    "source",
    [
        FROM_R / "limma.csv",
        LIMMA.reset_index(names="Gene.symbol").assign(ID=range(1, 151)),
        LIMMA[["logFC", "P.Value"]].assign(lfcSE=ERRORS, stat=9.0),
        pd.DataFrame({"effect": LIMMA["logFC"], "standard error": ERRORS}),
    ],
)
def test_errors_are_limmas_own(source):
    assert_allclose(errors_of(source), ERRORS, rtol=2e-4)


@pytest.mark.parametrize("test", ["ql", "lrt", "exact"])
def test_errors_from_edgers_p_values_are_near_limmas(test):
    ratios = errors_of(FROM_R / f"edger_{test}.csv") / ERRORS
    assert ratios.median() == pytest.approx(1, abs=0.05)
    assert ratios.between(0.65, 1.5).all()


def test_a_chi_square_is_not_taken_for_a_t():
    assert_allclose(read_columns(table().assign(stat=5.0)).error, 0.3, rtol=0.01)


def test_a_change_of_zero_has_the_usual_error():
    flat = table().assign(t=table()["logFC"] / 0.3)
    flat.iloc[-1] = [0, 1, 0]
    assert_allclose(read_columns(flat).error, 0.3)


def test_effects_and_errors_alone_give_p_values():
    plain = pd.DataFrame({"log2_fold_change": table()["logFC"], "SE": 0.3})
    assert_allclose(read_columns(plain).p, read_columns(table()).p, atol=1e-12)


def test_the_table_says_which_effect_it_holds():
    assert read_columns(table()).effect == "log2_fold_change"
    hazards = table().rename(columns={"logFC": "log_hazard_ratio"})
    assert read_columns(hazards).effect == "log_hazard_ratio"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (FROM_R / "limma_top_ten.csv", "only the top genes"),
        (table().nsmallest(120, "P.Value"), "holds only"),
        (FROM_R / "limma_large_changes.csv", "only (large changes|the top genes)"),
        (
            table().assign(**{"P.Value": np.linspace(0, 1, 200) ** 3}).query("abs(logFC) > 0.2"),
            "large",
        ),
        (table().query("logFC > 0"), "one sign"),
        (table().assign(logFC=table()["logFC"] * 500), "not logarithms"),
        (table(ids=None).assign(ID=range(1, 201), GB_ACC="AA400000"), "probe numbers"),
        (table(ids=None).assign(ID=range(7_892_501, 7_892_701)), "probe numbers"),
        (table(ids=None).assign(gene=[f"XLOC_{n:06}" for n in range(200)]), "run-local"),
        (table().assign(SE=-1.0), "not a standard error"),
    ],
)
def test_refusals(source, cause):
    with pytest.raises(cdep.InputError, match=cause):
        cdep.meta.combine_pvalues([source, table(1)])


@pytest.mark.parametrize("rows", [3, 10, 30, 200, 2000])
@pytest.mark.parametrize("changed", [0, 0.6])
def test_whole_tables_are_not_refused(rows, changed):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        z = rng.normal(size=rows) * np.where(rng.random(rows) < changed, 4, 1)
        whole = pd.DataFrame({"logFC": z / 3, "se": 1 / 3}, [f"g{n}" for n in range(rows)])
        assert len(read_columns(whole).change) == rows


def test_ids_are_read_as_those_of_a_study():
    compound = [f"{symbol}|{entrez}" for symbol, entrez in zip(SYMBOLS, ENTREZ, strict=True)]
    assert read_columns(table(ids=compound)).ids == {"symbols": SYMBOLS, "Entrez ids": ENTREZ}
    spoilt = table(ids=["2-Sep", "A///B", "1007_s_at", *SYMBOLS[3:]])
    assert read_columns(spoilt).ids == {"symbols": ["SEPT2", "", "", *SYMBOLS[3:]]}
