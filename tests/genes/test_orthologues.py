import cdep
import pandas as pd
import pytest
from cdep import InputError
from cdep.genes.ids import HUMAN, MOUSE, RAT
from cdep.genes.orthologues import read_orthologues
from cdep.io import Sources
from cdep.ncbi.gene_files import locate_orthologues

HEADER = "#tax_id\tGeneID\trelationship\tOther_tax_id\tOther_GeneID\n"
TABLE = HEADER + "".join(
    "\t".join(row.split(",")) + "\n"
    for row in (
        "9606,1,Ortholog,10090,101",
        "9606,1,Ortholog,10090,101",
        "9606,1,Ortholog,10116,201",
        "9606,1,Ortholog,100901,999",
        "10090,102,Ortholog,9606,2",
        "9606,3,Ortholog,10090,103",
        "9606,3,Ortholog,10090,104",
        "9606,3,Ortholog,10116,203",
        "9606,5,Ortholog,10090,105",
        "9606,6,Ortholog,10090,105",
        "9606,7,Related pseudogene,10090,107",
        "19606,8,Ortholog,10090,108",
        "10090,109,Ortholog,10116,209",
    )
)


@pytest.mark.parametrize(
    ("species", "target", "pairs"),
    [
        (MOUSE, HUMAN, {"101": "1", "102": "2"}),
        ("human", "mouse", {"1": "101", "2": "102"}),
        (RAT, HUMAN, {"201": "1", "203": "3"}),
        (RAT, MOUSE, {"201": "101", "209": "109"}),
    ],
)
def test_only_one_to_one_pairs_either_way_round(species, target, pairs, write):
    assert read_orthologues(write("links.gz", TABLE), species, target).to_dict() == pairs


@pytest.mark.parametrize(
    "content", [TABLE.replace("\n", "\r\n"), TABLE.encode("utf-16"), TABLE.rstrip()]
)
def test_as_saved(content, write):
    pairs = read_orthologues(write("links.tsv", content), RAT, MOUSE)
    assert pairs.to_dict() == {"201": "101", "209": "109"}


def test_rows_that_straddle_chunks(write):
    rows = "".join(f"9606\t{gene}\tOrtholog\t10090\t{gene}0\n" for gene in range(1, 5001))
    pairs = read_orthologues(write("links.gz", HEADER + rows), HUMAN, MOUSE)
    assert pairs.to_dict() == {str(gene): f"{gene}0" for gene in range(1, 5001)}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("#tax_id\tGeneID\tSymbol\n9606\t1\tA1BG\n", "not NCBI's gene_orthologs"),
        (TABLE[:-12], "cut short"),
        (HEADER, "no one-to-one orthologues of Mus musculus and Homo sapiens"),
    ],
)
def test_bad_files(content, message, write):
    with pytest.raises(InputError, match=message):
        read_orthologues(write("links.tsv", content), MOUSE, HUMAN)


def test_the_file_is_given_or_fetched(server, write, monkeypatch):
    server.add_at("/gene_orthologs.gz", TABLE)
    assert len(read_orthologues(locate_orthologues(Sources()), MOUSE, HUMAN)) == 2
    monkeypatch.setenv("CDEP_ORTHOLOGUES", str(own := write("own.tsv", TABLE)))
    assert locate_orthologues(Sources()) == own


def test_species_are_named_in_full():
    assert Sources(species="Mouse").species == MOUSE
    with pytest.raises(InputError, match="species must be human, mouse, rat"):
        Sources(species="hunam")


def test_a_real_excerpt(data):
    pairs = read_orthologues(data / "annotation" / "gene_orthologs.EXCERPT.tsv", HUMAN, MOUSE)
    assert (len(pairs), pairs["5982"]) == (2, "19718")


@pytest.mark.parametrize("gene_info", ["", "Mus_musculus.gene_info.gz"])
def test_human_and_mouse_studies_join_in_one_run(data, gene_info):
    sheets = []
    for name in ("lcl_sex_rnaseq", "mouse_sex_rnaseq"):
        folder = data / "studies" / name
        sheet = pd.read_csv(folder / "studies.csv", comment="#")
        files = sheet.columns.intersection(["expression", "samples", "platform"])
        sheet[files] = sheet[files].map(lambda file, at=folder: at / file, na_action="ignore")
        sheets.append(sheet)
    sheet, annotation = pd.concat(sheets), data / "annotation"
    with pytest.raises(InputError, match="--species"):
        cdep.run(sheet, None)
    options = {
        "gene_info": annotation / gene_info,
        "orthologues": annotation / "gene_orthologs.from_homologene.gz",
    }
    results = cdep.run(sheet, None, methods="random_effects", species="human", **options)
    assert (results.main.table["studies_measured"] == len(sheet)).sum() > 1000
