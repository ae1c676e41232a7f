"""Tables laid out as limma, DESeq2, edgeR and GEO2R save them."""

import csv

import cdep
import numpy as np
import pandas as pd
import pytest
from made_studies import sides
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import stats

GENES = 120
SYMBOLS = np.array([f"{'ABCDEFGH'[n % 8]}XY{n}" for n in range(GENES)])
ENSEMBL = np.array([f"ENSG{n:011}" for n in range(GENES)])
ENTREZ = 100 + 37 * np.arange(GENES) ** 2
PROBES = np.array([f"{200000 + n}_at" for n in range(GENES)])
AS_R_DOES = {"quoting": csv.QUOTE_NONNUMERIC, "na_rep": "NA"}


def numbers(seed):
    rng = np.random.default_rng(seed)
    change = rng.normal(size=GENES) + 4 * (np.arange(GENES) < 10)
    return change, 2 * stats.norm.sf(np.abs(change))


def plain(seed, genes=SYMBOLS):
    return pd.DataFrame(dict(zip(("logFC", "pvalue"), numbers(seed), strict=True)), genes)


def top_table(seed, index=SYMBOLS, **annotation):
    change, p = numbers(seed)
    columns = {"logFC": change, "AveExpr": 7.0, "t": change, "P.Value": p, "adj.P.Val": 1.0, "B": 0}
    return pd.DataFrame({**annotation, **columns}, index).sort_values("P.Value")


def deseq2(seed, index=SYMBOLS):
    change, p = numbers(seed)
    columns = {"baseMean": 9.0, "log2FoldChange": change, "lfcSE": 1.0, "stat": change, "pvalue": p}
    return pd.DataFrame({**columns, "padj": np.nan}, index)


def geo2r_array(seed):
    annotation = {"ID": PROBES, "Gene.symbol": SYMBOLS, "Gene.title": "a protein, 5' end"}
    order = ["ID", "adj.P.Val", "P.Value", "t", "B", "logFC", "Gene.symbol", "Gene.title"]
    return top_table(seed, None, **annotation)[order]


def geo2r_rnaseq(seed):
    table = deseq2(seed, pd.Index(ENTREZ, name="GeneID")).reset_index()
    return table.assign(Symbol=SYMBOLS, Description="a protein")


SAVED = {
    "write.csv.csv": lambda path: top_table(0).to_csv(path, **AS_R_DOES),
    "write.table.txt": lambda path: top_table(0).to_csv(
        path, sep=" ", index_label=False, **AS_R_DOES
    ),
    "tabs.tsv.gz": lambda path: top_table(0).to_csv(path, sep="\t", index_label=False),
    "write.csv2.csv": lambda path: top_table(0).to_csv(path, sep=";", decimal=","),
    "numbered_rows.csv": lambda path: top_table(0, range(1, 121), ID=SYMBOLS).to_csv(path),
    "deseq2.csv": lambda path: deseq2(0).to_csv(path, **AS_R_DOES),
    "deseq2_tidy.csv": lambda path: deseq2(0).to_csv(path, index_label="row"),
    "edger.tsv": lambda path: plain(0).rename(columns={"pvalue": "PValue"}).to_csv(path, sep="\t"),
    "geo2r_array.tsv": lambda path: geo2r_array(0).to_csv(path, sep="\t", index=False, **AS_R_DOES),
    "geo2r_rnaseq.tsv": lambda path: geo2r_rnaseq(0).to_csv(
        path, sep="\t", index=False, na_rep="NA"
    ),
    "limma.xlsx": lambda path: top_table(0).to_excel(path),
}


def assert_as_plain(tables, genes=SYMBOLS):
    found = cdep.meta.combine_pvalues(tables, method="fisher").table
    expected = cdep.meta.combine_pvalues([plain(0, genes), plain(1, genes)], method="fisher").table
    # The numbers went through text, and only some tables have symbols.
    assert_frame_equal(found[expected.columns], expected, rtol=1e-6)


def test_two_sided_p_values_are_halved_by_the_sign_of_the_change():
    found = cdep.meta.combine_pvalues([plain(0), plain(1)]).table.loc[SYMBOLS]
    z = (numbers(0)[0] + numbers(1)[0]) / np.sqrt(2)
    assert_allclose(sides(found, "p"), [stats.norm.sf(z), stats.norm.cdf(z)], rtol=1e-6)


@pytest.mark.parametrize("name", SAVED)
def test_files_are_read_as_they_are_saved(tmp_path, name):
    SAVED[name](tmp_path / name)
    assert_as_plain([tmp_path / name, plain(1)])
    assert_as_plain({"first": str(tmp_path / name), "second": plain(1)})


@pytest.mark.parametrize(
    "frame",
    [
        top_table(0, None, ID=SYMBOLS),
        top_table(0, np.arange(GENES) * 50, ID=SYMBOLS),
        top_table(0).reset_index(),
        top_table(0).rename_axis("hgnc"),
        top_table(0).astype(str),
        top_table(0).convert_dtypes(),
        top_table(0, PROBES, SYMBOL=SYMBOLS),
        geo2r_array(0),
    ],
)
def test_frames_are_read_wherever_their_genes_are(frame):
    assert_as_plain([frame, plain(1)])


def test_the_kind_of_id_that_all_tables_have_is_used():
    versioned = np.char.add(ENSEMBL, ".7")
    assert_as_plain([deseq2(0, versioned).assign(symbol=SYMBOLS), plain(1, ENSEMBL)], ENSEMBL)
    assert_as_plain([geo2r_rnaseq(0), plain(1, ENTREZ)], ENTREZ)
    assert_as_plain([deseq2(0, ENTREZ).assign(symbol=SYMBOLS), plain(1, ENTREZ)], ENTREZ)


def test_rows_without_one_gene_or_a_p_value_are_left_out():
    table = geo2r_array(0).sort_index()
    table.loc[:3, "Gene.symbol"] = ["", "A///B", "---", None]
    table.loc[4, "P.Value"] = np.nan
    found = cdep.meta.replicability([table, plain(1)]).table
    assert set(found.index) == set(SYMBOLS)
    assert set(found.index[found["studies_measured"] == 1]) == set(SYMBOLS[:5])


@pytest.mark.parametrize("method", ["stouffer", "fisher", "cauchy"])
def test_many_probes_for_a_gene_are_no_evidence(method):
    rng, genes = np.random.default_rng(0), np.repeat([f"g{n}" for n in range(2000)], 4)
    z = rng.normal(size=(3, len(genes)))
    tables = [pd.DataFrame({"logFC": x, "pvalue": 2 * stats.norm.sf(abs(x))}, genes) for x in z]
    table = cdep.meta.combine_pvalues(tables, method=method).table
    assert stats.kstest(table["p_up"], "uniform").pvalue > 0.001


@pytest.mark.parametrize("method", [cdep.meta.replicability, cdep.meta.combine_pvalues])
def test_studies_and_their_own_tables_give_one_answer(method):
    studies = cdep.simulate(genes=200, sizes=[(4, 4)] * 3, coverage=0.9).studies
    mixed = [studies[0], cdep.moderated_t(studies[1]), cdep.moderated_t(studies[2]).table]
    ours, theirs = (method(given).table.sort_index() for given in (mixed, studies))
    assert_frame_equal(*(table.filter(regex="fdr|^p_|studies") for table in (ours, theirs)))
    # A table's standard errors are derived, and its size is guessed.
    assert_allclose(ours["log2_fold_change"], theirs["log2_fold_change"], atol=0.1)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (top_table(0).drop(columns="P.Value"), "no column of raw p-values.*'adj.P.Val'"),
        (top_table(0).drop(columns="logFC"), "no column of log2 fold changes"),
        (top_table(0).assign(logFC=np.inf), "infinity"),
        (top_table(0).assign(logFC="high"), "high"),
        (plain(0).assign(pvalue=3.0), "3 is not a p-value"),
        (plain(0).assign(pvalue=np.nan), "no row has"),
        (plain(0).assign(pvalue=numbers(0)[1] / 20), "only the top genes"),
        (top_table(0, None), "no genes"),
        (top_table(0, range(1, GENES + 1)), "no genes"),
        (plain(0, ENSEMBL), "different ways"),
        (plain(1), "are the same"),
        ("missing.csv", "missing.csv"),
    ],
)
def test_a_table_that_cannot_be_used_is_refused(table, cause):
    with pytest.raises(cdep.InputError, match=cause):
        cdep.meta.replicability([table, plain(1)])
