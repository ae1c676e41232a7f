"""Rows are joined by their genes, or not at all."""

import datetime

import cdep
import numpy as np
import pandas as pd
import pytest
from gene_tables import (
    CASES,
    CONTROLS,
    ENSEMBL,
    ENTREZ,
    GENE_INFO,
    SAMPLES,
    SYMBOLS,
    assert_true,
    logs,
)

NUMBERS = range(1, 201)
LOCAL = {
    "Cufflinks": [f"XLOC_{n:06}" for n in NUMBERS],
    "StringTie": [f"MSTRG.{n}" for n in NUMBERS],
    "Trinity": [f"TRINITY_DN{n}_c0_g1" for n in NUMBERS],
    "row numbers": list(NUMBERS),
    "filtered row numbers": [2 * n + n // 7 for n in NUMBERS],
    "probe numbers": [7_892_500 + n for n in NUMBERS],
}


def study_of(frame, **options):
    return cdep.Study(frame, CASES, CONTROLS, **options)


def spelt(form):
    rows = zip(NUMBERS, SYMBOLS, ENTREZ, ENSEMBL, strict=True)
    return [form.format(n=n, symbol=s, entrez=e, ensembl=g) for n, s, e, g in rows]


@pytest.fixture
def sheet(write):
    def write_sheet(*tables):
        names = [write(f"{n}.csv", table.to_csv()).name for n, table in enumerate(tables)]
        return write("sheet.csv", "expression,case,control\n" + ",case*,ctrl*\n".join([*names, ""]))

    return write_sheet


@pytest.mark.parametrize("mark", ["|", "_", "__", ":", ";", ",", " ", "/", "-", ".", " | ", "~"])
@pytest.mark.parametrize("stable", ["{entrez}", "{ensembl}", "{ensembl}.12"])
@pytest.mark.parametrize("order", [1, -1])
def test_compound_ids_split_either_way_round(mark, stable, order):
    study = study_of(logs(ids=spelt(mark.join(["{symbol}", stable][::order]))))
    genes = ENTREZ if "entrez" in stable else ENSEMBL
    assert_true(study, genes)
    assert study.symbols[genes].tolist() == SYMBOLS


@pytest.mark.parametrize(
    ("form", "genes"),
    [
        ("{symbol} ({entrez})", ENTREZ),
        ("{symbol} [{ensembl}]", ENSEMBL),
        ("gene:{ensembl}", ENSEMBL),
        ("{ensembl}|{symbol}|protein_coding", ENSEMBL),
        ("ENST{n:011}.1|{ensembl}.2|OTTHUMG1|{symbol}-201|{symbol}|", ENSEMBL),
        ("gene-{symbol}|{symbol}", SYMBOLS),
        ("MSTRG.{n}|{symbol}", SYMBOLS),
        ("{symbol}_XLOC_{n:06}", SYMBOLS),
        ("{n}_{symbol}", SYMBOLS),
        ("{n}_s_at|{symbol}", SYMBOLS),
        ("{symbol}_NM_{n:06}", SYMBOLS),
    ],
)
def test_other_compound_ids(form, genes, sheet, load):
    sheet(logs(ids=spelt(form)))
    assert_true(load("0.csv", case="case*", control="ctrl*"), genes)


@pytest.mark.parametrize(
    "form",
    ["gene_{n}", "{symbol}-AS1", "RP{n}-34P13.7", "{symbol}_1", "chr1:{entrez}", "s{n}_fb{n}"],
)
def test_plain_ids_with_separators_stay_whole(form):
    assert_true(study_of(logs(ids=spelt(form))), spelt(form))


def test_stringtie_ids_join_through_their_symbols(sheet, write):
    mixed = spelt("MSTRG.{n}|{symbol}")[:90] + spelt("{ensembl}|{symbol}")[90:190] + ENSEMBL[190:]
    table = pd.concat([logs(0, mixed), logs(1, LOCAL["StringTie"])[100:]])
    path = sheet(table, logs(1, ENSEMBL))
    for study in cdep.read_studies(path, gene_info=write("gene_info", GENE_INFO)):
        assert_true(study, ENTREZ)


@pytest.mark.parametrize(
    "ids", [LOCAL["StringTie"][:60] + ENSEMBL[60:], spelt("spot_{n}"), spelt("P{n}U")]
)
def test_symbols_beside_outdo_ids_that_only_pass_for_genes(ids):
    assert_true(study_of(logs(ids=ids).assign(gene_name=SYMBOLS)))


def test_other_species_stable_ids_stay():
    ids = spelt("FBgn{n:07}")
    assert_true(study_of(logs(ids=ids).assign(symbol=SYMBOLS)), ids)


def test_symbols_with_entrez_ids_join_plain_symbols(sheet):
    for study in cdep.read_studies(sheet(logs(0, spelt("{symbol}|{entrez}")), logs(1))):
        assert_true(study)


@pytest.mark.parametrize("name", ["gene_short_name", "Gene Symbol", "annotation"])
@pytest.mark.parametrize("form", LOCAL)
def test_local_ids_give_way_to_the_genes_beside_them(form, name, sheet):
    ids = pd.Index(LOCAL[form], name="ID")
    tables = [logs(n).sample(frac=1, random_state=n).reset_index(names=name) for n in (0, 1)]
    tables = [table.set_axis(ids) for table in tables]
    for study in (*cdep.read_studies(sheet(*tables)), *map(study_of, tables)):
        assert_true(study)


@pytest.mark.parametrize("form", LOCAL)
def test_local_ids_alone_are_not_joined(form, sheet):
    tables = [logs(seed, LOCAL[form]) for seed in (0, 1)]
    with pytest.raises(cdep.InputError, match="not named by genes"):
        cdep.read_studies(sheet(*tables))
    studies = list(map(study_of, tables))
    assert len(cdep.moderated_t(studies[0]).table) == 200
    with pytest.raises(cdep.InputError, match="not named by genes"):
        cdep.meta.combine_pvalues(studies)


def test_one_chips_probe_numbers_join_on_request(write):
    for seed in (0, 1):
        write(f"{seed}.csv", logs(seed, LOCAL["probe numbers"]).to_csv())
    rows = "expression,platform,case,control\n0.csv,none,case*,ctrl*\n1.csv,none,case*,ctrl*"
    assert len(cdep.read_studies(write("sheet.csv", rows))[0].genes) == 200


@pytest.mark.parametrize(
    ("frame", "genes"),
    [
        (logs().reset_index(), SYMBOLS),
        (logs().reset_index(names="Unnamed: 0").iloc[::-1, ::-1], SYMBOLS),
        (logs(ids=list(map(int, ENTREZ))).reset_index(names="GeneID"), ENTREZ),
        (logs(ids=list(map(int, ENTREZ))).reset_index(names="Unnamed: 0"), ENTREZ),
        (logs(ids=ENSEMBL).assign(symbol=SYMBOLS).reset_index(), ENSEMBL),
        (logs(ids=spelt("{symbol}|{entrez}")).reset_index(), ENTREZ),
        (logs(ids=LOCAL["Cufflinks"]).assign(symbol=SYMBOLS).reset_index(), SYMBOLS),
        (logs(ids=ENSEMBL).assign(symbol=SYMBOLS).set_index("symbol", append=True), ENSEMBL),
        (logs().reset_index().set_axis([*range(100)] * 2), SYMBOLS),
    ],
)
def test_a_frame_with_its_ids_still_in_a_column(frame, genes):
    assert_true(study_of(frame), genes)


def test_probes_give_way_to_genes_and_are_still_no_counts():
    table = np.exp2(logs(ids=spelt("{n}_at"))).round().assign(Symbol=SYMBOLS)
    study = study_of(table)
    assert_true(study)
    assert study.scale == "linear"


def test_rows_that_are_no_single_gene_are_left_out():
    strays = [
        "ZNF1///SLC1",
        "A /// B",
        "C,D",
        "1007_s_at",
        "ILMN_12",
        "MSTRG.7",
        "Novel00012",
        "---",
    ]
    extra = pd.DataFrame(9.0, strays, SAMPLES)
    study = study_of(pd.concat([logs().rename(index={"KRT1": "KRT1 /// KRT1"}), extra]))
    assert_true(study)
    assert any("7 ids name several genes" in decision.reason for decision in study.decisions)


@pytest.mark.parametrize(
    ("dates", "symbols"),
    [
        (["2-Sep", "07-Mar", "1-Dec", "15-Sep"], ["SEPT2", "MARCH7", "DEC1", "SEP15"]),
        (["Sep-02", "6-SEP", "5. Mrz"], ["SEPT2", "SEPT6", "MARCH5"]),
        ([datetime.datetime(2019, 9, 2), "2019-03-08"], ["SEPT2", "MARCH8"]),
        (["2002-09-01", "2006-09-01"], ["SEPT2", "SEPT6"]),
        (["9/14/2021", "3/9/2021"], ["SEPT14", "MARCH9"]),
        (["14.09.2021", "03.09.2021"], ["SEPT14", "SEPT3"]),
        (["44441", "44260"], ["SEPT2", "MARCH5"]),
        (["1-Mar", "MTARC1"], ["MARCH1", "MTARC1"]),
    ],
)
def test_dates_become_the_one_gene_that_fits(dates, symbols):
    assert_true(study_of(logs(ids=dates + SYMBOLS[len(dates) :])), symbols + SYMBOLS[len(dates) :])


def test_a_mouses_dates_are_spelt_as_its_genes():
    others = [symbol.capitalize() for symbol in SYMBOLS[1:]]
    assert_true(study_of(logs(ids=["9-Sep", *others])), ["Sept9", *others])


@pytest.mark.parametrize("date", ["1-Mar", "2-Mar", "3/9/2021", "20-Jun"])
def test_dates_that_fit_no_single_gene_are_left_out(date):
    with pytest.warns(UserWarning, match=f"no single gene: '{date}'"):
        assert set(study_of(logs(ids=[date, *SYMBOLS[1:]])).genes) == set(SYMBOLS[1:])


def test_a_restored_symbol_finds_its_renamed_gene(sheet, write):
    more = "9606\t4735\tSEPTIN2\t-\tSEPT2\t-\n9606\t23157\tSEPTIN6\t-\tSEPT2|SEPT6\t-\n"
    path = sheet(logs(0, ["2-Sep", *SYMBOLS[1:]]), logs(1, ["4735", *ENTREZ[1:]]))
    for study in cdep.read_studies(path, gene_info=write("gene_info", GENE_INFO + more)):
        assert_true(study, ["4735", *ENTREZ[1:]])


def test_current_symbols_outrank_a_platforms_and_either_finds_the_gene(write):
    probes = spelt("{n}_at")
    platform = pd.DataFrame({"ID": probes, "entrez": ENTREZ, "symbol": spelt("OLD{symbol}")})
    write("platform.csv", platform.to_csv(index=False))
    rows = ["expression,platform,case,control"]
    for seed in (0, 1):
        rows.append(f"{write(f'{seed}.csv', logs(seed, probes).to_csv())},platform.csv,case*,ctrl*")
    path, gene_info = write("sheet.csv", "\n".join(rows)), write("gene_info", GENE_INFO)
    results = cdep.run(path, None, methods=["random_effects"], gene_info=gene_info)
    assert results["random_effects"].table["symbol"][ENTREZ].tolist() == SYMBOLS
    assert {results["random_effects"].gene_id(name) for name in ("OLDZNF1", "ZNF1")} == {ENTREZ[0]}
