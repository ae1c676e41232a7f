import subprocess
import time

import cdep
import numpy as np
import pytest
import sheets
from cdep.per_study.rank_product import RankProductStep
from cdep.store import cache as caching


def test_a_rerun_reads_only_what_is_new(tmp_path, rows, undisturbed, loads):
    cdep.run(sheets.write_sheet(tmp_path, rows[:3], "three.csv"), tmp_path / "out")
    loads.clear()
    cdep.run(tmp_path / "sheet.csv", tmp_path / "out")
    assert loads == ["study4"]
    assert sheets.contents(tmp_path / "out") == undisturbed


def test_another_method_reuses_the_ranks(sheet, monkeypatch):
    cdep.run(sheet, None)
    monkeypatch.setattr(RankProductStep, "run", lambda *_: pytest.fail("ranked again"))
    assert len(cdep.run(sheet, None, methods="rank_product").main.table) == 400


def test_content_options_seed_and_version_are_in_the_key(tmp_path, rows, sheet, loads, monkeypatch):
    def read_again(**options):
        loads.clear()
        cdep.run(sheet, None, **options)
        return sorted(loads)

    everything = read_again()
    assert read_again() == []
    assert read_again(seed=1) == read_again(permutations=99) == everything
    other = sheets.simulated(seed=1)[0]
    sheets.write_study(tmp_path, "study1", other.expression, other.case)
    assert read_again() == ["study1"]
    rows[1] |= {"case": "well", "control": "ill"}
    rows[2] |= {"study": "renamed"}
    sheets.write_sheet(tmp_path, rows)
    assert read_again() == ["study2"]
    monkeypatch.setattr(caching, "algorithm_version", lambda: "next")
    assert len(read_again()) == 4


def test_no_cache_writes_nothing(sheet, cache):
    cdep.run(sheet, None, cache=False)
    assert not cache.exists()


@pytest.mark.parametrize("damage", ["cut", "flip", "empty", "swap"])
def test_damaged_entries_are_computed_again(sheet, tmp_path, cache, undisturbed, damage):
    cdep.run(sheet, None)
    entries, rng = sorted(cache.rglob("*.entry")), np.random.default_rng(0)
    assert len(entries) > 20
    originals = [path.read_bytes() for path in entries]
    for number, path in enumerate(entries):
        data = bytearray(originals[number])
        data[rng.integers(len(data))] ^= 4
        damaged = {"cut": data[:-30], "flip": data, "swap": originals[number - 9]}
        path.write_bytes(damaged.get(damage, b""))
    cdep.run(sheet, tmp_path / "out")
    assert sheets.contents(tmp_path / "out") == undisturbed


def test_a_cache_that_cannot_be_written_does_not_stop_a_run(sheet, tmp_path, cache, undisturbed):
    cache.write_text("a file, not a folder")
    with pytest.warns(UserWarning, match="cannot be cached"):
        cdep.run(sheet, tmp_path / "out")
    assert sheets.contents(tmp_path / "out") == undisturbed


def test_two_runs_can_share_a_cache(sheet, tmp_path, undisturbed):
    runs = [subprocess.Popen([*sheets.CDEP, "run", sheet, "-o", tmp_path / out]) for out in "ab"]
    assert [run.wait(120) for run in runs] == [0, 0]
    assert sheets.contents(tmp_path / "a") == sheets.contents(tmp_path / "b") == undisturbed


def test_a_killed_run_resumes(tmp_path, cache, loads):
    rows = sheets.write_studies(tmp_path, sheets.simulated(16, genes=3000))
    sheet = sheets.write_sheet(tmp_path, rows)
    run = subprocess.Popen([*sheets.CDEP, "run", sheet, "-o", tmp_path / "out"])
    while len(list(cache.glob("studies/*"))) < 3 and run.poll() is None:
        time.sleep(0.002)
    run.kill()
    assert run.wait() != 0
    assert not (tmp_path / "out").exists()
    cdep.run(sheet, tmp_path / "out")
    assert len(loads) < len(rows)
    cdep.run(sheet, tmp_path / "undisturbed", cache=False)
    assert sheets.contents(tmp_path / "out") == sheets.contents(tmp_path / "undisturbed")
