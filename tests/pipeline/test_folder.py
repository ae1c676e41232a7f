import itertools
import json
from pathlib import Path

import cdep
import numpy as np
import pandas as pd
import pytest
import sheets
from cdep import InputError
from cdep.pipeline.reporting import add_reports
from cdep.store import atomic, folder

RELEASED = Path(__file__).parents[1] / "fixtures" / "results"


def assert_same(loaded, results):
    assert list(loaded) == list(results)
    for name, result in results.items():
        assert type(loaded[name]) is type(result)
        pd.testing.assert_frame_equal(loaded[name].table, result.table, check_exact=True)
        np.testing.assert_equal(loaded[name].arrays, result.arrays)
        for part in ("hypothesis", "studies", "options", "summary", "notes"):
            assert getattr(loaded[name], part) == getattr(result, part)
    for part in ("studies", "samples", "expression"):
        pd.testing.assert_frame_equal(getattr(loaded, part), getattr(results, part))
    for name, table in results.tables.items():
        pd.testing.assert_frame_equal(loaded.tables[name], table)
    pd.testing.assert_frame_equal(loaded.effects(), results.effects())
    assert loaded.record == results.record


def test_a_folder_gives_back_the_whole_run_with_its_text_unchanged(tmp_path):
    odd = {
        "gene001": "=SUM(A1)",
        "gene002": "NA",
        "gene003": "'quoted",
        "gene004": "007",
        "gene005": '-a"b',
    }
    names = ["=cmd|' /C calc'!A0", "<b>é\tx", "@home", "1"]
    studies = [
        cdep.Study(study.expression.rename(index=odd), study.case, study.control, name)
        for study, name in zip(sheets.simulated(), names, strict=True)
    ]
    results = cdep.run(studies, tmp_path / "out", methods="all", leave_one_out=True)
    loaded = cdep.load_results(tmp_path / "out")
    assert_same(loaded, results)
    assert set(odd.values()) <= set(loaded["cdep"].table.index)
    pd.testing.assert_frame_equal(loaded["cdep"].explain("NA"), results["cdep"].explain("NA"))
    for path in (tmp_path / "out").glob("*.tsv"):
        cells = pd.read_csv(path, sep="\t", dtype=str, header=None, keep_default_na=False)
        assert not cells.stack().str.startswith(("=", "@")).any()


def test_effects_and_expression_are_the_studies_own(tmp_path):
    studies = sheets.simulated()
    results = cdep.run(studies, None)
    gene, study = results.main.table.index[0], studies[2]
    values = study.expression.loc[gene]
    change = values[study.case].mean() - values[study.control].mean()
    assert results.effects(gene).loc[study.name, "log2_fold_change"] == pytest.approx(change)
    kept = results.expression[study.name].droplevel("group", axis=1).loc[gene]
    # Kept in steps of a twentieth of the standard deviation.
    assert (kept - values).abs().max() < values.std() / 39


@pytest.mark.parametrize("version", sorted(path.name for path in RELEASED.glob("format_*")))
def test_folders_of_released_formats_open_whole(version):
    results = cdep.load_results(RELEASED / version)
    gene = results.main.table.index[0]
    assert len(results) == 7
    assert results["cdep"].explain(gene)["share_up"].sum() == pytest.approx(1)
    assert len(results.effects(gene)) == len(results.studies) == 3
    assert results.expression.shape[1] == len(results.samples)
    assert len(results.effects()) == 3 * len(results.main.table)


def test_a_second_run_replaces_its_own_files_and_keeps_the_users(sheet, tmp_path, undisturbed):
    out = tmp_path / "out"
    cdep.run(sheet, out, methods=["cdep", "rhodes"])
    (out / "notes.txt").write_text("mine")
    (out / "figures").mkdir()
    cdep.run(sheet, out)
    assert sheets.contents(out) == undisturbed | {"notes.txt": b"mine"}
    assert [path.name for path in out.iterdir() if path.is_dir()] == ["figures"]


@pytest.mark.parametrize("after_a_run", [False, True])
def test_a_users_file_is_never_replaced(sheet, tmp_path, loads, after_a_run):
    out = tmp_path / "out"
    out.mkdir()
    if after_a_run:
        cdep.run(sheet, out, cache=False)
    (out / "studies.tsv").write_text("mine")
    before = sheets.contents(out)
    loads.clear()
    with pytest.raises(InputError, match=r"studies\.tsv.*did not write"):
        cdep.run(sheet, out)
    assert (sheets.contents(out), loads) == (before, [])


def test_a_file_is_not_a_folder(sheet):
    for out in (sheet, sheet / "inner"):
        with pytest.raises(InputError, match="is a file"):
            cdep.run(sheet, out)


@pytest.mark.parametrize("failing", ["writing", "moving"])
def test_a_failed_write_leaves_the_earlier_folder_whole(
    sheet, tmp_path, undisturbed, monkeypatch, failing
):
    rename, calls = Path.rename, []

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    def rename_until_full(source, target):
        calls.append(source)
        return full_disk() if len(calls) == len(undisturbed) + 3 else rename(source, target)

    if failing == "writing":
        monkeypatch.setattr(folder, "_write_arrays", full_disk)
    else:
        monkeypatch.setattr(Path, "rename", rename_until_full)
    with pytest.raises(InputError, match="No space left"):
        cdep.run(sheet, tmp_path / "undisturbed", seed=1)
    assert sheets.contents(tmp_path / "undisturbed") == undisturbed
    assert not list(tmp_path.rglob(".cdep-*"))


def test_damaged_and_later_folders_are_named_as_such(tmp_path, undisturbed):
    out = tmp_path / "undisturbed"
    (out / "cdep.tsv").write_bytes(undisturbed["cdep.tsv"][:900])
    with pytest.raises(InputError, match=r"cdep\.tsv is not as cdep wrote it"):
        cdep.load_results(out)
    (out / "run.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="later cdep"):
        cdep.load_results(out)
    (out / "run.json").write_text("{")
    with pytest.raises(InputError, match="damaged"):
        cdep.load_results(out)


def test_the_advice_for_an_edited_table_works(sheet, tmp_path, undisturbed):
    out = tmp_path / "undisturbed"
    (out / "cdep.tsv").write_text("edited")
    with pytest.raises(InputError, match="move it out of the folder, and run the analysis again"):
        cdep.load_results(out)
    (out / "cdep.tsv").rename(tmp_path / "mine.tsv")
    cdep.run(sheet, out)
    assert sheets.contents(out) == undisturbed


def test_an_earlier_run_never_hides_a_later_one(tmp_path, rows, undisturbed):
    out = tmp_path / "undisturbed"
    (out / "notes.txt").write_text("mine")
    cdep.run(sheets.write_sheet(tmp_path, [row | {"question": "later"} for row in rows[:3]]), out)
    assert sheets.contents(out) == {"notes.txt": b"mine"}
    assert [path.parent.name for path in add_reports(out, ["rnk"], None)] == ["later"] * 2


class Killed(BaseException):
    pass


@pytest.mark.parametrize("is_new", [True, False])
def test_after_a_kill_between_any_two_renames_the_rerun_succeeds_and_tidies(
    tmp_path, monkeypatch, is_new
):
    def save(out, content, names):
        with atomic.staged(out) as stage:
            for name in names:
                (stage / name).write_text(content)
            files = {name: atomic.checksum(stage / name) for name in names}
            (stage / "run.json").write_text(json.dumps({"versions": {"cdep": "1"}, "files": files}))

    for fatal in range(1 if is_new else 6):
        out, renames, rename = tmp_path / str(fatal) / "out", itertools.count(), Path.rename
        if not is_new:
            save(out, "first", "ab")

        def rename_until_killed(*paths, renames=renames, fatal=fatal, rename=rename):
            if next(renames) >= fatal:
                raise Killed
            return rename(*paths)

        # A killed process neither undoes nor tidies anything.
        with monkeypatch.context() as patch:
            patch.setattr(Path, "rename", rename_until_killed)
            patch.setattr(atomic.shutil, "rmtree", lambda *_, **__: None)
            with pytest.raises(Killed):
                save(out, "second", "bc")
        save(out, "third", "cd")
        assert sorted(path.name for path in out.parent.rglob("*")) == ["c", "d", "out", "run.json"]
