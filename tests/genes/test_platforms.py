import pytest
from cdep import InputError
from cdep.io import Sources
from geo_server import platform_soft, series_matrix

IDS = ["a_at", "b_at", "c_at", "d_at", "e_at", "f_at"]
VALUES = [[level, level + 1, level, level] for level in (1, 2, 6, 4, 5, 9)]


def assignment(*genes):
    return " /// ".join(f"NM_1 // {symbol} // name, long // 1p2 // {id_}" for symbol, id_ in genes)


# In each layout a, b and c measure TP53, d measures MYC, e names two genes and f none.
LAYOUTS = {
    "annot": {
        "Gene symbol": ["TP53"] * 3 + ["MYC", "DDR1///MIR4640", ""],
        "Gene ID": ["7157"] * 3 + ["4609", "780///100616237", ""],
    },
    "Affymetrix 3'": {
        "Gene Title": ['"5 inch'] * 6,
        "Gene Symbol": ["TP53"] * 3 + ["MYC", "MIR4640 /// DDR1", "---"],
        "ENTREZ_GENE_ID": ["7157"] * 3 + ["4609", "780 /// 100616237", "---"],
    },
    "Affymetrix ST": {
        "gene_assignment": [assignment(("TP53", 7157), ("TP53", 7157))] * 3
        + [assignment(("MYC", 4609), ("---", "---")), assignment(("A", 780), ("B", 11)), "---"],
    },
    "Illumina": {
        "ILMN_Gene": ["P53"] * 3 + ["MYC", "HS.1", "HS.2"],
        "Entrez_Gene_ID": ["7157"] * 3 + ["4609", "", ""],
        "Symbol": ["TP53"] * 3 + ["MYC", "", ""],
    },
    "Agilent": {
        "CONTROL_TYPE": ["FALSE"] * 4 + ["pos", "neg"],
        "GENE": ["7157"] * 3 + ["4609", "4609", ""],
        "GENE_SYMBOL": ["TP53"] * 3 + ["MYC", "MYC", ""],
    },
}


@pytest.fixture
def through(write, load):
    def study(platform, **options):
        series = write("series.txt", series_matrix(ids=IDS, values=VALUES))
        return load(series, group="tissue", platform=write("platform.txt", platform), **options)

    return study


def levels(study):
    return study.expression["GSM1"].to_dict()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_geo_layouts(layout, through):
    study = through(platform_soft(columns={"ID": IDS} | LAYOUTS[layout]))
    assert levels(study) == {"7157": 2, "4609": 4}
    assert study.symbols.to_dict() == {"7157": "TP53", "4609": "MYC"}
    assert "4 of 6 probes (67%) map to 2 genes" in study.decisions[0].reason


def test_brainarray_and_a_column_named_twice(through):
    genes = ["ENSG00000141510"] * 3 + ["ENSG00000136997", "", ""]
    text = platform_soft(columns={"ID": IDS, "ORF": genes, "X": IDS}).replace("\tX\n", "\tORF\n")
    assert levels(through(text)) == {"ENSG00000141510": 2, "ENSG00000136997": 4}


@pytest.mark.parametrize(
    "table",
    [
        "probe,gene\na_at,7157\nb_at,7157\nc_at,7157\nd_at,4609\ne_at,1\ne_at,2\nf_at,NA\n",
        "A_AT\t7157\nB_AT\t7157\nC_AT\t7157\nD_AT\t4609\nE_AT\t1|2\n",
        "entrez;probe\n7157.0;a_at\n7.157e+03;b_at\n7157;c_at\n4609;d_at\n",
        "probe\tentrez\na_at\t7,157\nb_at\t7,157\nc_at\t7,157\nd_at\t4,609\n",
        "#ID = probe\n#GENE = id\nID\tSEQ\tGENE\na_at\t\t7157\nb_at\t\t7157\n"
        "c_at\t\t7157\nd_at\t\t4609\nf_at\n",
    ],
)
def test_users_own_tables(table, through):
    assert levels(through(table)) == {"7157": 2, "4609": 4}


def test_collapse_and_multi_gene_options(through):
    platform = platform_soft(columns={"ID": IDS} | LAYOUTS["annot"])
    assert levels(through(platform, collapse="mean"))["7157"] == 3
    kept = through(platform, sources=Sources(keep_multi_gene=True))
    assert levels(kept) == {"7157": 2, "4609": 4, "780": 5, "100616237": 5}


@pytest.mark.parametrize(
    ("platform", "message"),
    [
        (platform_soft(), "only 0 of 6 row ids"),
        (platform_soft(columns={"ID": IDS, "GB_ACC": ["U48705"] * 6}), "no gene symbols.*GB_ACC"),
        ("^PLATFORM = GPL17021\n!Platform_data_row_count = 0\n", "no probe table"),
        (platform_soft().replace("!platform_table_end", ""), "cut short"),
        (platform_soft().replace("count = 8", "count = 500"), "declares 500 rows"),
    ],
)
def test_unusable_platforms(platform, message, through):
    with pytest.raises(InputError, match=message):
        through(platform)


def test_probe_numbers_of_another_platform(write, load):
    numbers = list("123456")
    write("other.txt", platform_soft("GPL2", {"ID": numbers} | LAYOUTS["annot"]))
    with pytest.raises(InputError, match=r"on 'GPL1', but .* is of 'GPL2'"):
        load(write("s.txt", series_matrix(ids=numbers)), group="tissue", platform="other.txt")
