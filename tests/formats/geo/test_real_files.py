import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cdep import InputError, geo

DIGESTS = Path(__file__).parents[2] / "fixtures" / "geoquery" / "digests.tsv"


@pytest.mark.parametrize(
    "digest",
    list(pd.read_csv(DIGESTS, sep="\t", keep_default_na=False).itertuples()),
    ids=lambda digest: Path(digest.file).name + digest.platform,
)
def test_values_and_samples_are_geoquerys(digest, data):
    series = geo.read(data / digest.file, platform=digest.platform)
    values = series.expression.to_numpy()
    assert series.expression.columns.tolist() == series.samples.index.tolist()
    assert ",".join(series.samples.index) == digest.samples
    assert (len(values), np.isnan(values).sum(), (values < 0).sum()) == (
        digest.rows,
        digest.gaps,
        digest.negatives,
    )
    rows, columns = np.arange(1, len(values) + 1) % 97 + 1, np.arange(1, values.shape[1] + 1)
    # The fixture has 15 digits, and the two sums add in different orders.
    assert rows @ np.nan_to_num(abs(values)) @ columns == pytest.approx(digest.values, rel=1e-12)
    assert rows @ [sum(map(ord, id_)) for id_ in series.expression.index] == digest.ids


def test_the_obsolete_data_set_dialect(data):
    path = data / "geo" / "GDS472.soft.gz"
    header = gzip.decompress(path.read_bytes()).split(b"\nID_REF")[0].count(b"\n") + 1
    expected = pd.read_csv(path, sep="\t", skiprows=header, index_col=0)
    assert geo.read(path).expression.equals(expected.drop(columns="IDENTIFIER").astype(float))


def test_tables_shorter_than_declared(data):
    with pytest.raises(InputError, match="declares 41,472 rows, but has 500"):
        geo.read(data / "geo" / "GSE2221_family.TRUNCATED.soft.gz")


def test_data_set_with_annotation(data):
    series = geo.read(data / "geo" / "GDS507.soft.gz")
    groups = {"group": "disease state", "case": "RCC", "control": "normal"}
    study = series.study(**groups, platform=data / "geo" / "GPL97.annot.gz")
    assert (len(study.case), len(study.control), study.symbols["10594"]) == (9, 8, "PRPF8")
    assert "PRPF8" in series.study(**groups).genes


def test_real_dye_swaps_agree_once_oriented(data):
    series = geo.read(data / "geo" / "GSE12059_series_matrix.txt")
    study = series.study(group="title", case="wild type*", control="*mut*")
    assert study.expression[study.case].corr().min(axis=None) > 0


@pytest.mark.parametrize(
    ("counts", "samples", "cells", "sizes"),
    [
        ("GSE136569_raw_counts.tsv", "GSE136569_series_matrix.txt.gz",
         {"group": "tissue", "case": "*cancer", "control": "normal*"}, (5, 5)),
        ("GSE164073_raw_counts_GRCh38.p13_NCBI.tsv.gz", "GSE164073_family.soft.gz",
         {"group": "infection", "case": "SARS*", "control": "mock", "block": "tissue"}, (9, 9)),
    ],
)  # fmt: skip
def test_counts_with_geo_labels(counts, samples, cells, sizes, data, load):
    study = load(data / "geo" / counts, samples=data / "geo" / samples, **cells)
    assert (study.scale, len(study.case), len(study.control)) == ("counts", *sizes)


def test_a_group_spelt_two_ways(data, load):
    path = data / "studies" / "arthritis_geo" / "GSE55235_series_matrix.txt.gz"
    with pytest.raises(InputError, match=r"control matches 1 .*osteoarthritic joint' \(9\)"):
        load(path, group="disease state", case="rheumatoid arthritis", control="osteoarthritis")
