import io
import zipfile

import cdep
import numpy as np
import pytest
from cdep.enrichment import load_gene_sets
from cdep.io import Sources

GMT = "first\tabout\tTP53\tMYC\nsecond\t\tEGFR\n"
GENES = {"first": ("TP53", "MYC"), "second": ("EGFR",)}


def zipped(**members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(f"{name}.gmt", text)
    return content.getvalue()


def test_a_file_and_a_dict_give_the_same_sets(write):
    assert load_gene_sets(write("a.gmt.gz", GMT)).genes == GENES
    assert load_gene_sets(write("a.zip", zipped(a=GMT, **{"__MACOSX/._a": "x"}))).genes == GENES
    assert load_gene_sets({"first": ["TP53", " MYC"], "second": {"EGFR"}}).genes == GENES
    assert load_gene_sets({1: np.array([7157.0, np.nan])}).genes == {"1": ("7157",)}


@pytest.mark.parametrize(
    ("name", "file", "content", "licence"),
    [("Hallmark", "h.gmt", GMT, "CC BY 4.0"), ("reactome", "R.gmt.zip", zipped(R=GMT), "CC0")],
    ids=["hallmark", "reactome"],
)
def test_a_collection_is_fetched_once_and_credited(server, name, file, content, licence):
    server.add_at(f"/sets/{file}", content)
    fetched = load_gene_sets(name)
    assert fetched.genes == load_gene_sets(name, Sources(offline=True)).genes == GENES
    assert licence in fetched.credit
    assert server.paths == [f"/sets/{file}"]


def test_a_bad_download_is_not_kept(server):
    server.add_at("/sets/R.gmt.zip", zipped(R=GMT)[:-30])
    with pytest.raises(cdep.InputError, match="cut short"):
        load_gene_sets("reactome")
    server.add_at("/sets/R.gmt.zip", zipped(R=GMT))
    assert load_gene_sets("reactome").genes == GENES


def test_offline_the_message_says_what_to_download(server):
    with pytest.raises(cdep.InputError, match=r"Download http.*/sets/h\.gmt in a browser"):
        load_gene_sets("hallmark", Sources(offline=True))


def test_what_holds_no_sets_is_refused(write):
    for given, message in [
        ("halmark", "no such file.*'hallmark'"),
        ({}, "list of genes"),
        ({"set": "TP53"}, "list of genes"),
        (["TP53"], "list of genes"),
        (write("two.zip", zipped(a=GMT, b=GMT)), "holds 2 .gmt files"),
    ]:
        with pytest.raises(cdep.InputError, match=message):
            load_gene_sets(given)
