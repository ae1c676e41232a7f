"""What files say of their values."""

import numpy as np
import pandas as pd
import pytest
from cdep.formats.geo.reader import read_together
from cdep.prepare.stated import claims_of

LOGS = np.random.default_rng(0).normal(8, 2, (200, 1)) + np.repeat([[0.0, 0.1]], 2, axis=1)
LOGS[:10, :2] += 2


@pytest.mark.parametrize(
    ("text", "bases", "logged"),
    [
        ("MAS5, scaled to 500", set(), None),
        ("see the catalog of homologs", set(), None),
        ("Log2-transformed RMA signal", {"log"}, True),
        ("we provide log2 values", {"log"}, True),
        ("log (base 10) ratio", {"log10"}, True),
        ("ln(x + 1)", {"ln"}, True),
        ("log10 ratios were converted to log2", {"log"}, True),
        ("log2 signal; genes were ranked by -log10(p-value)", {"log"}, True),
        ("log2 RMA values were anti-logged", {"log"}, False),
        ("Feature Extraction gives log10 ratios\nVALUE = log2 (test/reference)", {"log"}, True),
    ],
)
def test_claims(text, bases, logged):
    claims = claims_of(text)
    assert (claims.bases, claims.logged) == (bases, logged)


def test_a_soft_files_value_line_is_heeded(write):
    lines = ["^SERIES = GSE1", "!Series_title = A"]
    for sample in ("GSM1", "GSM2"):
        lines += [f"^SAMPLE = {sample}", "!Sample_platform_id = GPL1", "#ID_REF = "]
        lines += ["#VALUE = log10 ratio", "!sample_table_begin", "ID_REF\tVALUE", "a\t0.1"]
        lines += ["!sample_table_end"]
    series = read_together([write("GSE1_family.soft", "\n".join([*lines, ""]))])
    assert claims_of(series.stated(["GSM1"])).bases == {"log10"}


@pytest.mark.parametrize(
    ("values", "parts", "scale"),
    [
        (LOGS * np.log(2), {"uns": {"log1p": {"base": None}}}, "ln"),
        (LOGS * np.log10(2), {"uns": {"log1p": {"base": 10}}}, "log10"),
        (LOGS / np.log2(3), {"uns": {"log1p": {"base": 3}}}, "log"),
        (LOGS * 0.1 - 1, {"layers": {"counts": (2 ** (LOGS.T + 2)).round()}}, "counts"),
    ],
)
def test_what_an_anndata_states_is_heeded(load, tmp_path, values, parts, scale):
    anndata = pytest.importorskip("anndata")
    obs = pd.DataFrame({"state": ["tumour"] * 2 + ["normal"] * 2}, index=list("abcd"))
    var = pd.DataFrame(index=[f"GENE{n}X" for n in range(len(values))])
    anndata.AnnData(values.T, obs=obs, var=var, **parts).write_h5ad(tmp_path / "a.h5ad")
    study = load(tmp_path / "a.h5ad", group="state")
    changes = study.expression["a"] - study.expression["c"]
    assert study.scale == scale
    assert changes[var.index[:10]].mean() - changes.median() == pytest.approx(2, abs=0.05)
