from dataclasses import replace

import cdep
import numpy as np
import pandas as pd
import pytest
from cdep.enrichment import over_representation, read_gmt
from cdep.enrichment.hypergeometric import upper_tail
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats


def check_against_scipy(found, result, sets):
    """Counts the sets again from the symbols, and tests them with scipy."""
    genes, calls = result.table[result.tested], result.significant()["direction"]
    for side, rows in found.groupby("direction"):
        called = genes.index.isin(calls.index[calls.isin([side, "both"])])
        symbols = genes["symbol"]
        places = symbols.groupby(symbols.to_numpy()).indices
        members = [[at for g in set(sets[n]) for at in places.get(g, ())] for n in rows["gene_set"]]
        overlap = np.array([called[each].sum() for each in members])
        p = stats.hypergeom.sf(overlap - 1, len(genes), list(map(len, members)), called.sum())
        np.testing.assert_array_equal(rows["overlap"], overlap)
        np.testing.assert_allclose(rows["p"], p, rtol=1e-9)
        np.testing.assert_allclose(rows["fdr"], stats.false_discovery_control(p), rtol=1e-9)


@pytest.fixture
def sets(result):
    symbols, rng = result.table["symbol"].replace("", "none").to_numpy(), np.random.default_rng(0)
    drawn = {f"set {n}": [*rng.choice(symbols, 10 + 9 * n), "unmeasured"] for n in range(20)}
    return drawn | {"best": list(symbols[:25])}


@given(st.data())
def test_the_tail_is_scipys(data):
    total = data.draw(st.integers(1, 3000))
    size, drawn = (data.draw(st.integers(0, total)) for _ in range(2))
    overlap = data.draw(st.integers(max(size + drawn - total, 0), min(size, drawn)))
    ours = upper_tail(np.array([overlap]), np.array([size]), drawn, total)
    expected = stats.hypergeom.sf(overlap - 1, total, size, drawn)
    assert ours == pytest.approx(expected, rel=1e-9, abs=1e-290)


def test_the_background_is_the_tested_genes(result, sets):
    found = over_representation(result, sets)
    check_against_scipy(found.table, result, sets)
    assert set(found.significant()["gene_set"]) == {"best"}
    assert found.summary["matched_by"] == "symbol"


def test_genes_that_could_not_be_called_enrich_nothing():
    # One study alone has 600 of the genes, so any calls fall among the other 400.
    first, *rest = cdep.simulate(genes=1000).studies
    shared = first.expression.index[:400]
    cut = [cdep.Study(s.expression.loc[shared], s.case, s.control, s.name) for s in rest]
    result = cdep.meta.random_effects([first, *cut])
    found = over_representation(result, {"widely measured": shared[:300]}).table
    assert (found["background"] == 400).all()
    assert (found["list_size"] > 5).all()
    assert (found["p"] > 0.01).all()


def test_ids_symbols_and_another_case_agree(result):
    genes = result.table.query("symbol != ''").head(60)
    spellings = (genes.index, genes["symbol"], genes["symbol"].str.title())
    found = [over_representation(result, {"set": list(names)}) for names in spellings]
    assert [each.summary["matched_by"] for each in found] == ["id", "symbol", "name, ignoring case"]
    for other in found[1:]:
        pd.testing.assert_frame_equal(other.table, found[0].table)


def test_no_calls_give_no_significant_set(result, sets):
    found = over_representation(result, sets, fdr=0).table
    assert len(found) == 2 * len(sets)
    assert (found[["p", "fdr"]] == 1).all(axis=None)


def test_what_cannot_be_tested_is_refused(result, sets):
    with pytest.raises(cdep.InputError, match=r"hold 0 of .* give the studies symbols"):
        over_representation(replace(result, table=result.table.drop(columns="symbol")), sets)
    with pytest.raises(cdep.InputError, match="No gene set has from 500"):
        over_representation(result, sets, smallest=500)
    with pytest.raises(cdep.InputError, match="list of genes"):
        over_representation(result, {"set": "TP53"})


def test_immune_pathways_lead_in_rheumatoid_arthritis(data):
    gmt = data / "annotation" / "ReactomePathways.gmt"
    results = cdep.run(data / "studies" / "arthritis_geo" / "studies.csv", None, gene_sets=gmt)
    found = results.tables["enrichment"]
    leading = found[found["direction"] == "up"].head(4)
    assert leading["gene_set"].str.contains("Immun").all()
    assert (leading["fdr"] < 1e-6).all()
    check_against_scipy(found, results.main, read_gmt(gmt).genes)
    assert (results.tables["signature_auc"]["auc"] > 0.9).all()
