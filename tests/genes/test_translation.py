import numpy as np
import pandas as pd
import pytest
from cdep import InputError
from cdep.sheet.studies import read_studies
from geo_server import ENTREZ, PROBES, SYMBOLS, platform_soft, series_matrix

ENSEMBL = [f"ENSG{int(id_):011}" for id_ in ENTREZ]
ALIASES = ["P53|SHARED", "SHARED|EGFR", *"------"]
GENE_INFO = "#tax_id\tGeneID\tSymbol\tLocusTag\tSynonyms\tdbXrefs\n" + "".join(
    f"9606\t{id_}\t{symbol}\t-\t{aliases}\tMIM:1|Ensembl:{ensembl}\n"
    for id_, symbol, aliases, ensembl in zip(ENTREZ, SYMBOLS, ALIASES, ENSEMBL, strict=True)
)


@pytest.fixture
def sheet(write):
    """A sheet of studies that hold the same numbers under different ids."""

    def write_sheet(*id_lists, more=""):
        rows = ["study,expression,case,control,group,platform"]
        for number, ids in enumerate(id_lists):
            values = np.arange(len(ids) * 4).reshape(-1, 4) / 4
            table = pd.DataFrame(values, ids, ["t1", "t2", "n1", "n2"])
            rows.append(f"S{number},{write(f'{number}.csv', table.to_csv()).name},t*,n*")
        return write("sheet.csv", "\n".join([*rows, more]))

    return write_sheet


def test_kinds_join_through_gene_info(sheet, write):
    versioned = [f"{id_}.12" for id_ in ENSEMBL]
    path = sheet(ENTREZ, versioned, ["P53", *SYMBOLS[1:], "SHARED", "UNHEARD"])
    studies = read_studies(path, gene_info=write("gene_info.gz", GENE_INFO))
    for study in studies:
        pd.testing.assert_frame_equal(study.expression, studies[0].expression)
        assert study.symbols.to_dict() == dict(zip(ENTREZ, SYMBOLS, strict=True))
    assert "8 of 10 symbols (80%) map" in studies[2].decisions[-1].reason


def test_gene_info_is_downloaded_once(sheet, server, sources):
    address = server.add_at("/gene_info/Mammalia/Homo_sapiens.gene_info.gz", GENE_INFO)
    studies = read_studies(sheet(ENSEMBL, SYMBOLS), sources=sources)
    assert [set(study.genes) for study in studies] == [set(ENTREZ)] * 2
    assert server.paths == [address]


def test_one_kind_needs_nothing(sheet, server, sources):
    assert set(read_studies(sheet(SYMBOLS, SYMBOLS[2:]), sources=sources)[0].genes) == set(SYMBOLS)
    assert server.paths == []


def test_a_platforms_symbols_serve_without_gene_info(sheet, write):
    write("series.txt", series_matrix())
    write("gpl.txt", platform_soft())
    studies = read_studies(sheet(SYMBOLS, more="G,series.txt,tumour,normal,tissue,gpl.txt"))
    assert [set(study.genes) for study in studies] == [set(SYMBOLS)] * 2


def test_a_symbol_column_serves_without_gene_info(sheet, write):
    table = pd.DataFrame(np.eye(8, 4) + 0.5, ENSEMBL, ["t1", "t2", "n1", "n2"])
    write("beside.csv", table.assign(gene_name=SYMBOLS).to_csv())
    studies = read_studies(sheet(SYMBOLS, more="B,beside.csv,t*,n*"))
    assert [set(study.genes) for study in studies] == [set(SYMBOLS)] * 2


@pytest.mark.parametrize(
    ("id_lists", "message"),
    [
        ((ENTREZ, SYMBOLS, SYMBOLS), "Entrez ids .* in 'S0'; symbols .* in 'S1', 'S2'.*gene_info"),
        ((PROBES, SYMBOLS), "probe ids .*`platform` column of 'S0'"),
        ((SYMBOLS, [symbol.title() for symbol in SYMBOLS]), "different species"),
        ((ENSEMBL, [id_.replace("ENS", "ENSMUS") for id_ in ENSEMBL]), "Mus musculus in 'S1'"),
    ],
)
def test_what_cannot_be_joined_is_named(id_lists, message, sheet):
    with pytest.raises(InputError, match=message):
        read_studies(sheet(*id_lists))


def test_probe_numbers_are_not_taken_for_entrez_ids(sheet, write):
    write("series.txt", series_matrix(ids=ENTREZ))
    with pytest.raises(InputError, match="probe ids of GPL1"):
        read_studies(sheet(ENTREZ, more="G,series.txt,tumour,normal,tissue"))


def test_another_species_gene_info(sheet, write):
    mouse = write("gene_info", GENE_INFO.replace("9606", "10090"))
    with pytest.raises(InputError, match="describes Mus musculus"):
        read_studies(sheet(ENTREZ, SYMBOLS), gene_info=mouse)


def test_real_arrays_and_counts_join(data, write):
    rows = ["study,expression,samples,group,case,control"]
    for stem, groups in (
        ("prostate_tumour_normal/Welsh", "tumour,normal"),
        ("pancreas_rnaseq/GSE136569", "tumour,normal"),
        ("lcl_sex_rnaseq/cheung", "male,female"),
    ):
        path = data / "studies" / stem
        rows.append(f"{path.name},{path}.expr.tsv.gz,{path}.samples.tsv,group,{groups}")
    gene_info = data / "annotation" / "Homo_sapiens.gene_info.gz"
    studies = read_studies(write("sheet.csv", "\n".join(rows)), gene_info=gene_info)
    assert [study.scale for study in studies] == ["log", "counts", "counts"]
    assert len(set.intersection(*(set(study.genes) for study in studies))) > 3000
    assert {study.symbols["7157"] for study in studies if "7157" in study.genes} == {"TP53"}
