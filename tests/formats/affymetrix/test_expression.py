from pathlib import Path

import affymetrix_files as files
import numpy as np
import pandas as pd
import pytest
from cdep import InputError
from cdep.affymetrix import read_cdf, rma
from scipy.stats import rankdata

FIXTURES = Path(__file__).parents[2] / "fixtures" / "rma"


def assert_matches(table, reference):
    # The references have 12 significant digits.
    expected = pd.read_csv(reference, sep="\t", index_col=0)
    pd.testing.assert_frame_equal(table, expected, rtol=0, atol=1e-9)


def quantile_normalised(probes):
    target = np.sort(probes, axis=0).mean(axis=1)
    return np.interp(rankdata(probes, axis=0) - 1, np.arange(len(target)), target)


def polished(logs):
    overall, rows, columns, last = 0.0, np.zeros(len(logs)), np.zeros(logs.shape[1]), 0.0
    for _ in range(10):
        step = np.median(logs, axis=1)
        logs, rows = logs - step[:, None], rows + step
        overall, columns = overall + np.median(columns), columns - np.median(columns)
        step = np.median(logs, axis=0)
        logs, columns = logs - step, columns + step
        overall, rows = overall + np.median(rows), rows - np.median(rows)
        error = np.abs(logs).sum()
        if error == 0 or abs(error - last) < 0.01 * error:
            break
        last = error
    return overall + columns


@pytest.mark.parametrize("cdf_form", ["cdf_text", "cdf_xda"])
@pytest.mark.parametrize("case", ["v3", "calvin", "v4", "v4_nobg", "v4_nobg_nonorm"])
def test_equals_affy_on_real_arrays(data, case, cdf_form):
    folder = data / "affymetrix" / "Test3"
    table = rma(
        sorted((folder / f"cel_{case.partition('_')[0]}").iterdir()),
        cdf=folder / cdf_form / "Test3.CDF",
        background="nobg" not in case,
        normalize="nonorm" not in case,
    )
    assert_matches(table, folder / "reference" / f"rma_{case}.tsv")


@pytest.mark.parametrize("case", files.REFERENCE_CASES)
def test_equals_affy_on_made_up_arrays(tmp_path, case):
    files.write_reference_case(tmp_path / case, case)
    table = rma(
        tmp_path / case,
        cdf=tmp_path / case / "layout.CDF",
        background="no_background" not in case,
        normalize="no_normalize" not in case,
    )
    assert_matches(table, FIXTURES / f"{case}.tsv")


@pytest.mark.parametrize("normalize", [True, False])
@pytest.mark.parametrize("arrays", [2, 7, 34])
def test_equals_the_plain_algorithm(tmp_path, arrays, normalize):
    design = files.make_design(columns=80, rows=70, sizes=(1, 2, 3, 11, 20), sets=300)
    scans = np.array(list(files.make_scans(design, arrays, decimals=0)))
    for number, scan in enumerate(scans):
        files.save(tmp_path / f"{number:02}.CEL", files.binary_cel(design.name, scan))
    cdf = files.save(tmp_path / "Toy-1A.CDF", files.binary_cdf(design))
    groups = list(design.perfect_matches().values())
    probes = scans.reshape(arrays, -1).T[np.concatenate(groups)]
    logs = np.log2(quantile_normalised(probes) if normalize else probes)
    expected = list(map(polished, np.split(logs, np.cumsum(list(map(len, groups)))[:-1])))
    table = rma(tmp_path, cdf=cdf, background=False, normalize=normalize)
    np.testing.assert_allclose(table, expected, rtol=0, atol=1e-12)


def test_threads_order_and_formats_change_no_byte(tmp_path, design):
    cdf = read_cdf(files.save(tmp_path / "Toy-1A.CDF", files.binary_cdf(design)))
    scans = list(files.make_scans(design, 12, decimals=0))
    random, writers, results = np.random.default_rng(0), list(files.CEL_WRITERS.values()), set()
    for threads in (1, 2, 5):
        paths = [
            files.save(tmp_path / f"{number}.gz", random.choice(writers)(design.name, scan))
            for number, scan in enumerate(scans)
        ]
        table = rma(random.permutation(paths), cdf=cdf, threads=threads)
        results.add(table.sort_index(axis="columns").to_numpy().tobytes())
    assert len(results) == 1


def test_columns_follow_the_files(cels, cdf):
    assert list(rma(map(str, cels[::-1]), cdf=cdf)) == [path.name for path in cels[::-1]]


def test_zeros_need_background_correction(cels, cdf, design, scans):
    scan = scans[0].copy()
    scan.flat[design.perfect_matches()["1000_at"]] = 0
    files.save(cels[0], files.binary_cel(design.name, scan))
    assert np.isfinite(rma(cels, cdf=cdf, normalize=False)).all(axis=None)
    for normalize in (True, False):
        with pytest.raises(InputError, match="no logarithm"):
            rma(cels[:1], cdf=cdf, background=False, normalize=normalize)


@pytest.mark.parametrize(
    ("value", "message"),
    [(0, "too alike"), (46_000, "too alike"), (np.nan, "NaN"), (np.inf, "inf"), (-3, "-3")],
)
def test_a_useless_array_is_named(cels, cdf, design, value, message):
    files.save(cels[3], files.binary_cel(design.name, np.full((40, 48), value)))
    with pytest.raises(InputError, match=rf"array3\.CEL: .*{message}"):
        rma(cels, cdf=cdf)


def test_leaves_no_temporary_file(cels, cdf, tmp_path_factory, monkeypatch):
    scratch = tmp_path_factory.mktemp("scratch")
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    rma(cels, cdf=cdf)
    assert not list(scratch.iterdir())
