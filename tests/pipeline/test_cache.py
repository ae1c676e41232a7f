import os
import subprocess
import sys

import cdep
import numpy as np
import pytest
import sheets
from cdep import _workers
from cdep.meta import panel
from cdep.per_study.rank_product import RankProductStep
from cdep.pipeline import job
from cdep.store import cache as caching


def test_a_rerun_reads_only_what_is_new(tmp_path, rows, undisturbed, loads):
    cdep.run(sheets.write_sheet(tmp_path, rows[:3], "three.csv"), tmp_path / "out")
    loads.clear()
    cdep.run(tmp_path / "sheet.csv", tmp_path / "out")
    assert loads == ["study4"]
    assert sheets.contents(tmp_path / "out") == undisturbed


def test_another_method_does_only_its_own_steps(sheet, monkeypatch):
    cdep.run(sheet, None)
    monkeypatch.setattr(RankProductStep, "run", lambda *_: pytest.fail("ranked again"))
    assert len(cdep.run(sheet, None, methods=["cdep", "rhodes"])["rhodes"].table) == 400


@pytest.mark.parametrize("cached", [True, False])
def test_studies_and_evidence_that_wait_on_disk_give_the_same_bytes(
    sheet, tmp_path, monkeypatch, loads, cached
):
    options = {"methods": "all", "leave_one_out": True, "permutations": 50}
    cdep.run(sheet, tmp_path / "held", cache=False, **options)
    monkeypatch.setattr(job, "_MOST_IN_MEMORY", 0)
    monkeypatch.setattr(_workers, "_STASHED_BYTES", 0)
    monkeypatch.setattr(panel, "_CELLS_AT_ONCE", 500)
    loads.clear()
    cdep.run(sheet, tmp_path / "out", cache=cached, **options)
    assert len(loads) == 4
    assert sheets.contents(tmp_path / "out") == sheets.contents(tmp_path / "held")


def test_a_cache_is_held_to_its_size_and_keeps_what_was_used_last(
    tmp_path, rows, cache, loads, monkeypatch
):
    first, second = (sheets.write_sheet(tmp_path, rows[n : n + 2], f"{n}.csv") for n in (0, 2))
    cdep.run(first, None)
    size = int(1.2 * caching.usage(cache)[1])
    for shelf in cache.glob("studies/*"):
        os.utime(shelf, (0, 0))
    monkeypatch.setenv("CDEP_CACHE_SIZE", f"{size / 1000} kB")
    cdep.run(second, None)
    assert caching.usage(cache)[1] <= size
    loads.clear()
    cdep.run(second, None)
    assert loads == []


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


DIES_AT_THE_THIRD_STUDY = """
import itertools, os, sys, cdep
from concurrent.futures import ThreadPoolExecutor
from cdep.per_study.rank_product import RankProductStep as Step
run, numbers = Step.run, itertools.count()
Step.run = lambda *given: run(*given) if next(numbers) < 2 else os._exit(9)
cdep.run(*sys.argv[1:], executor=ThreadPoolExecutor(1))
"""


def test_a_killed_run_resumes(sheet, tmp_path, undisturbed, loads):
    killed = subprocess.run(
        [sys.executable, "-c", DIES_AT_THE_THIRD_STUDY, sheet, tmp_path / "out"]
    )
    assert killed.returncode == 9
    assert not (tmp_path / "out").exists()
    cdep.run(sheet, tmp_path / "out")
    assert sorted(loads) == ["study3", "study4"]
    assert sheets.contents(tmp_path / "out") == undisturbed
