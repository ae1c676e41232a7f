"""The small files that once gave wrong answers. In each, 20 genes are up and 20 down."""

import cdep
import pandas as pd
import pytest
from gene_tables import changes


@pytest.fixture
def cases(data):
    return data.parent / "cases"


@pytest.mark.parametrize(
    ("sheet", "genes"),
    [
        ("detection-pvalues-as-samples/studies.csv", 250),
        ("repeated-detection-columns/studies.csv", 200),
        ("entrez-column-as-sample/studies.csv", 200),
        ("stringtie-ids-not-joined/studies.csv", 197),
        ("symbol-entrez-ids/studies.csv", 197),
        ("run-local-ids-joined/studies.csv", 197),
        ("gene-sym-column/studies.csv", 200),
        ("gene-name-over-symbol/studies.csv", 200),
        ("clariom-spot-id/studies.csv", 150),
        ("utf16-cp1252/studies.csv", 150),
        ("utf16-cp1252/studies_1252.csv", 150),
    ],
)
def test_the_true_changes_are_found(sheet, genes, cases, data):
    gene_info = data / "annotation" / "Homo_sapiens.gene_info.gz" if "stringtie" in sheet else None
    studies = cdep.read_studies(cases / sheet, gene_info=gene_info)
    found = pd.concat(map(changes, studies), axis=1)
    assert {len(study.samples) for study in studies} == {8}
    assert ((found > 1.2).all(axis=1).sum(), (found < -1.2).all(axis=1).sum()) == (20, 20)
    assert len(found) == pytest.approx(genes, abs=10)


def test_cuffdiffs_bounds_are_not_replicates(cases):
    with pytest.raises(cdep.InputError, match="matches 1 sample"):
        cdep.read_studies(cases / "cuffdiff-bounds-as-samples" / "studies.csv")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("top_ten", "top"),
        ("large_changes_only", "holds only"),
        ("numbered_probes", "probe numbers"),
    ],
)
def test_unusable_result_tables(name, cause, cases):
    tables = [cases / "result-tables" / f"{stem}.tsv" for stem in ("a", "b", name)]
    with pytest.raises(cdep.InputError, match=rf"{name}\.tsv.*{cause}"):
        cdep.meta.combine_pvalues(tables)
