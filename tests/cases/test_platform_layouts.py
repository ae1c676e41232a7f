"""A platform's genes are found by what its columns hold."""

import cdep
import pytest
from gene_tables import ENSEMBL, ENTREZ, SYMBOLS, assert_true, logs
from geo_server import platform_soft

PROBES = [f"P{n}U" for n in range(200)]
ACCESSIONS = [f"NM_{100_000 + n}" for n in range(200)]
INFORMAL = [f"Il2-protein{n}" for n in range(200)]
CLARIOM = (
    "NM_1 // RefSeq // Homo sapiens a protein (putative), member 2 ({}), transcript variant 1, "
    "mRNA. // chr1 // 100 // 0 // --- // 0 /// ENST1 // ENSEMBL // a (b), c // chr1 // 100"
)
LAYOUTS = {
    "GENE_SYM": ({"GENE_SYM": SYMBOLS, "GENE_NAME": ["some protein"] * 200}, SYMBOLS),
    "an informal name first": ({"Gene_Name": INFORMAL, "Gene_Sym": SYMBOLS}, SYMBOLS),
    "a misnamed column": ({"Symbol": INFORMAL, "Gene_Name": SYMBOLS}, SYMBOLS),
    "accessions for names": ({"GeneName": ACCESSIONS, "Reporter": SYMBOLS}, SYMBOLS),
    "an unheard-of name": ({"Clone": INFORMAL, "GI": ENTREZ, "Annot": SYMBOLS}, SYMBOLS),
    "aliases first": ({"Alias": SYMBOLS[::-1], "ORF": SYMBOLS}, SYMBOLS),
    "Clariom": ({"SPOT_ID": ["Coding"] * 200, "X": list(map(CLARIOM.format, SYMBOLS))}, SYMBOLS),
    "records under another name": (
        {
            "assignment": [
                f"NM_1 // {s} // a // 1p // {e}" for s, e in zip(SYMBOLS, ENTREZ, strict=True)
            ]
        },
        ENTREZ,
    ),
    "Ensembl ids": ({"SPOT_ID": ENSEMBL, "GB_ACC": ACCESSIONS}, ENSEMBL),
    "Brainarray": ({"ID": [f"{id_}_at" for id_ in ENTREZ], "SPOT_ID": ENTREZ}, ENTREZ),
}


@pytest.fixture
def through(write, load):
    def study(columns):
        columns = {"ID": PROBES} | columns
        text = platform_soft(columns=columns).replace("\tX\n", "\tSPOT_ID\n")
        table = write("a.csv", logs(ids=columns["ID"]).to_csv())
        return load(table, platform=write("gpl.soft", text), case="case*", control="ctrl*")

    return study


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout, through):
    columns, genes = LAYOUTS[layout]
    assert_true(through(columns), genes)


@pytest.mark.parametrize("accessions", [ACCESSIONS, [f"AA{400_000 + n}" for n in range(200)]])
def test_accessions_alone_say_what_to_supply(accessions, through):
    with pytest.raises(cdep.InputError, match=r"only RefSeq .* 'GB_ACC'.*two-column table"):
        through({"RANGE_START": ENTREZ, "Clone": INFORMAL, "GB_ACC": accessions})
