"""Reprocessed copies of a sample count once, and samples that are only alike all count."""

import cdep
import numpy as np
import pandas as pd
import pytest
from cdep.meta.overlap import find_overlaps
from cdep.store import cache
from cdep.store.shelf import Shelf

GENES = 3000


def people(count, genes=GENES):
    rng = np.random.default_rng(0)
    spread = rng.lognormal(-1, 0.5, (genes, 1))
    values = rng.normal(8, 1.5, (genes, 1)) + spread * rng.standard_t(8, (genes, count))
    return pd.DataFrame(values).add_prefix("g", axis=0)


def processed(frame, name, case, control, *, noise=0.2, share=1.0):
    """Some columns under new names, with each gene at a level of its own, and more noise."""
    rng = np.random.default_rng(list(name.encode()))
    table = frame.iloc[:, [*case, *control]].sample(frac=share, random_state=rng)
    table = 1.2 * (table + rng.normal(0, noise, table.shape)) + rng.normal(0, 1, (len(table), 1))
    table.columns = [f"{name}{number}" for number in (*case, *control)]
    return cdep.Study(table, table.columns[: len(case)], table.columns[len(case) :], name)


def given_up(*studies):
    overlaps, conflicts = find_overlaps({study.name: study.outline for study in studies})
    assert not conflicts
    return {sample: to for o in overlaps.values() for sample, to in o.counted_in.items()}


@pytest.mark.parametrize("share", [1, 0.4])
@pytest.mark.parametrize("shared", [1, 2, 6])
def test_copies_count_in_the_larger_study(shared, share):
    frame = people(40)
    large = processed(frame, "a", range(20, 28), range(6), noise=0)
    small = processed(frame, "b", range(30, 35), range(6 - shared, 12 - shared), share=share)
    expected = {f"b{number}": "a" for number in range(6 - shared, 6)}
    assert given_up(large, small) == given_up(small, large) == expected


def test_every_copy_is_found_in_large_studies():
    frame = people(330)
    large = processed(frame, "a", range(150, 250), range(150), noise=0)
    assert set(given_up(large, processed(frame, "b", range(250, 330), range(150)))) == {
        f"b{number}" for number in range(150)
    }


def test_copies_are_found_among_many_studies():
    frame = people(500, genes=1500)
    columns = np.arange(480).reshape(60, 2, 4)
    columns[[20, 40, 59], 1] = columns[3, 1]
    studies = [processed(frame, f"s{at:02}_", *own, noise=0.1) for at, own in enumerate(columns)]
    copies = {f"s{at}_{column}": "s03_" for at in (20, 40, 59) for column in columns[3, 1]}
    assert given_up(*studies) == given_up(*studies[::-1]) == copies


def test_a_copy_in_the_other_group_is_a_conflict():
    frame = people(30)
    studies = processed(frame, "a", range(6), range(6, 12)), processed(frame, "b", [12, 13], [0, 1])
    with pytest.raises(cdep.InputError, match=r"control 'b.' is the same sample as the case 'a.'"):
        cdep.meta.cdep(studies)


@pytest.mark.parametrize("genes", [40, GENES], ids=["sex", "tissue"])
def test_shared_biology_is_no_copy_in_studies_of_two_against_two(genes):
    frame, rng = people(8), np.random.default_rng(1)
    frame.iloc[:genes] += np.outer(rng.normal(0, 3, genes), [1, 0] * 4)
    frame += np.outer(rng.normal(0, 1, GENES), [1, 1, 0, 0] * 2)
    studies = processed(frame, "a", [0, 1], [2, 3]), processed(frame, "b", [4, 5], [6, 7])
    assert given_up(*studies) == {}


def test_the_cache_keeps_what_finds_them(tmp_path):
    outline = processed(people(6), "a", range(3), range(3, 6)).outline
    cache.store_outline(Shelf(tmp_path), outline)
    np.testing.assert_equal(
        vars(cache.load_outline(Shelf(tmp_path)).excerpt), vars(outline.excerpt)
    )


def test_real_noise(data):
    noise = pd.read_csv(data / "noise" / "b_cell_leukaemia.tsv.gz", sep="\t", index_col=0)
    pairs = np.arange(92).reshape(-1, 2, 2)[:16]
    assert given_up(*(processed(noise, f"s{at}_", *own) for at, own in enumerate(pairs))) == {}
    studies = [processed(noise, n, range(at, at + 5), range(5)) for n, at in (("a", 5), ("b", 10))]
    assert given_up(*studies) == {f"b{number}": "a" for number in range(5)}


def test_the_same_patients_in_two_tuberculosis_series(data):
    folder = data / "studies" / "tuberculosis"
    sheet = pd.read_csv(folder / "studies.csv").replace("^#", "", regex=True)
    sheet = sheet[sheet["study"].isin(["GSE19435", "GSE19439", "GSE29536", "GSE42825"])]
    sheet[["expression", "samples"]] = f"{folder}/" + sheet[["expression", "samples"]]
    outlines = {study.name: study.outline for study in cdep.read_studies(sheet)}
    overlaps, conflicts = find_overlaps(outlines)
    assert (set(overlaps), conflicts) == ({"GSE19435", "GSE29536"}, {})
