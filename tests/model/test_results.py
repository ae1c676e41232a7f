import cdep
import numpy as np
import pandas as pd
import pytest
from cdep.model.effects import StudyEffects

TABLE = pd.DataFrame(
    {
        "direction": ["up", "down", "up"],
        "fdr": [0.001, 0.05, 0.3],
        "fdr_up": [0.001, 1, 0.3],
        "fdr_down": [0.08, 0.05, 1],
        "log2_fold_change": [2, -0.3, 0.1],
        "symbol": ["<b>HPN", "KRT5", ""],
    },
    pd.Index(["3249", "3852", "17"], name="gene"),
)
EFFECTS = StudyEffects(("a", "b"), TABLE.index, (), {}, "log2_fold_change", np.zeros((2, 2)))
RESULT = cdep.MetaResult(
    "cdep",
    "Tests a thing.",
    TABLE,
    EFFECTS,
    {},
    notes=("Mind <this>.",),
    arrays={"joint_fdr": TABLE.sort_index()[["fdr_up", "fdr_down"]].to_numpy().T},
    former_symbols={"CK5": "3852"},
)


def test_a_least_fold_change_is_a_ratio():
    assert list(RESULT.significant(min_fold_change=1.5).index) == ["3249"]
    with pytest.raises(cdep.InputError, match="ratio of 1 or more"):
        RESULT.significant(min_fold_change=0.5)


@pytest.mark.parametrize(
    ("fdr", "called"),
    [(0, {}), (0.05, {"3249": "up", "3852": "down"}), (0.1, {"3249": "both", "3852": "down"})],
)
def test_the_direction_is_that_at_the_chosen_fdr(fdr, called):
    assert RESULT.significant(fdr)["direction"].to_dict() == called


@pytest.mark.parametrize("fdr", [5, -0.1, np.nan, "0.05"])
def test_an_fdr_is_a_share(fdr):
    with pytest.raises(cdep.InputError, match="fdr must be"):
        RESULT.significant(fdr)


def test_a_gene_is_found_by_id_or_symbol():
    assert [RESULT.gene_id(gene) for gene in ("3852", 3852, "KRT5", "CK5")] == ["3852"] * 4
    assert RESULT.genes.tolist() == ["17", "3249", "3852"]
    with pytest.raises(cdep.InputError, match="'TP53' is neither"):
        RESULT.gene_id("TP53")


def test_the_description_has_the_calls_the_hypothesis_and_the_notes():
    heading = "cdep, 2 studies: 1 genes up and 1 down at FDR 0.05, of 3"
    assert RESULT.describe() == [
        heading,
        "Tests a thing.",
        "Top up: <b>HPN",
        "Top down: KRT5",
        "Mind <this>.",
    ]
    assert repr(RESULT).startswith(heading)


def test_a_notebook_gets_escaped_text():
    html = RESULT._repr_html_()
    assert "&lt;b&gt;HPN" in html
    assert "&lt;this&gt;" in html


def test_a_studys_calls_come_most_significant_first():
    p = {"p_up": [0.002, np.nan, 1, 0.4], "p_down": [1, np.nan, 0.001, 0.6]}
    table = pd.DataFrame(p, list("abcd")).assign(fdr_up=p["p_up"], fdr_down=p["p_down"])
    assert cdep.StudyResult("t", "one", table).significant().index.tolist() == ["c", "a"]
