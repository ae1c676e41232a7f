import json

import cdep
import pandas as pd
import pytest
import sheets
from cdep import InputError
from cdep.meta.registry import METHODS
from cdep.per_study.rank_product import RankProductStep


def test_a_run_gives_the_tables_of_the_functions(sheet, tmp_path):
    results = cdep.run(sheet, tmp_path / "out", methods="all", seed=3)
    studies = cdep.read_studies(sheet)
    assert set(results) == set(METHODS)
    for name, result in results.items():
        options = {} if name == "random_effects" else {"seed": 3}
        pd.testing.assert_frame_equal(
            result.table, getattr(cdep.meta, name)(studies, **options).table
        )
    assert len(results["cdep"].significant()) > 20


def test_all_methods_rank_each_study_once(sheet, monkeypatch):
    ranked, rank = [], RankProductStep.run
    monkeypatch.setattr(RankProductStep, "run", lambda s, work: ranked.append(1) or rank(s, work))
    cdep.run(sheet, None, methods="all", cache=False)
    assert len(ranked) == 4


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_threads_and_the_order_of_rows_change_no_table(tmp_path, rows, undisturbed, threads):
    reordered = sheets.write_sheet(tmp_path, rows[::-1], "reordered.csv")
    cdep.run(reordered, tmp_path / "out", threads=threads)
    tables = sheets.contents(tmp_path / "out", "*.tsv")
    assert {"cdep.tsv", "replicability.tsv", "studies.tsv", "samples.tsv"} <= set(tables)
    assert tables == {name: undisturbed[name] for name in tables}


def test_the_record_has_options_hashes_and_decisions_but_no_paths(sheet, tmp_path):
    cdep.run(sheet, tmp_path / "out", seed=5, permutations=50, as_published=True)
    text = (tmp_path / "out" / "run.json").read_text()
    record = json.loads(text)
    assert (record["format_version"], record["seed"]) == (2, 5)
    assert record["methods"]["cdep"]["options"]["null"] == "genes"
    study = record["studies"]["study1"]
    assert len(study["inputs"]["expression"]["sha256"]) == 64
    assert {"scale", "normalize"} <= {decision["step"] for decision in study["decisions"]}
    assert tmp_path.name not in text


def test_a_sheets_problems_come_together_before_any_study_is_read(tmp_path, rows, loads):
    rows[0]["expression"], rows[2]["case"] = "absent.tsv", "sick"
    with pytest.raises(InputError, match=r"(?s)2 problems.*absent\.tsv.*'sick'.*'ill'"):
        cdep.run(sheets.write_sheet(tmp_path, rows), tmp_path / "out")
    assert loads == []
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": "magic"}, "method must be one of"),
        ({"permutations": 0}, "permutations must be"),
        ({"seed": -1}, "seed must be"),
        ({"threads": 0}, "threads must be"),
        ({"mixture": "em"}, "mixture must be"),
        ({"executor": "dask"}, "executor must be"),
    ],
)
def test_bad_options_are_refused_first(sheet, loads, options, message):
    with pytest.raises(InputError, match=message):
        cdep.run(sheet, None, **options)
    assert loads == []


def test_one_study_is_not_a_meta_analysis(tmp_path, rows):
    with pytest.raises(InputError, match="at least two studies"):
        cdep.run(sheets.write_sheet(tmp_path, rows[:1]), None)


def test_each_question_gets_a_folder_and_shares_the_work(tmp_path, rows, loads):
    asked = [row | {"question": "ill / well"} for row in rows]
    asked += [row | {"question": "../two"} for row in rows[:2]]
    answers = cdep.run(sheets.write_sheet(tmp_path, asked), tmp_path / "out")
    assert {question: len(results.studies) for question, results in answers.items()} == {
        "ill / well": 4,
        "../two": 2,
    }
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["ill_well", "two"]
    assert cdep.load_results(tmp_path / "out" / "two").record["question"] == "../two"
    assert len(loads) == 4
    with pytest.raises(InputError, match="ill_well, two"):
        cdep.load_results(tmp_path / "out")


def test_questions_that_would_share_a_folder_are_refused(tmp_path, rows):
    asked = [
        row | {"question": question}
        for row, question in zip(rows, ["a b", "a b", "A/b", "A/b"], strict=True)
    ]
    with pytest.raises(InputError, match="would share a folder"):
        cdep.run(sheets.write_sheet(tmp_path, asked), tmp_path / "out")


def test_leaving_one_out_is_saved_for_each_method(sheet, tmp_path):
    results = cdep.run(sheet, tmp_path / "out", leave_one_out=True)
    table = cdep.load_results(tmp_path / "out").tables["leave_one_out_cdep"]
    assert list(table["gene"]) == list(results["cdep"].significant().index)
    assert table["robust"].equals(table.filter(like="fdr_without_").le(0.05).all(axis=1))
    assert "leave_one_out_replicability" in results.tables


def test_gene_sets_fetch_the_symbols_that_ids_lack(tmp_path, server):
    numbers = range(1001, 1401)
    lines = "".join(f"9606\t{number}\tS{number}X\t-\t-\n" for number in numbers)
    header = "#tax_id\tGeneID\tSymbol\tSynonyms\tdbXrefs\n"
    server.add_at("/gene_info/Mammalia/Homo_sapiens.gene_info.gz", header + lines)
    studies = [
        cdep.Study(s.expression.set_axis(numbers), s.case, s.control, s.name)
        for s in sheets.simulated()
    ]
    up = cdep.meta.cdep(studies).significant().query("direction == 'up'").index
    (tmp_path / "sets.gmt").write_text("\t".join(["up", "", *(f"S{gene}X" for gene in up)]))
    results = cdep.run(studies, None, gene_sets=tmp_path / "sets.gmt")
    assert results.main.table.loc["1001", "symbol"] == "S1001X"
    assert results.tables["enrichment"]["overlap"].max() == len(up)


@pytest.fixture
def tables(tmp_path):
    """Rows for the same studies, as limma would have given their results."""
    rows = []
    for study in sheets.simulated():
        found = cdep.moderated_t(study).table
        p = 2 * found[["p_up", "p_down"]].min(axis=1)
        table = pd.DataFrame({"logFC": found["log2_fold_change"], "t": found["t"], "P.Value": p})
        table.to_csv(path := tmp_path / f"{study.name}_limma.csv")
        rows.append({"study": study.name, "results": str(path)})
    return rows


@pytest.mark.parametrize("with_samples", [0, 2])
def test_result_tables_are_rows_and_the_default_runs_what_can_use_them(
    tmp_path, rows, tables, sheet, with_samples
):
    mixed = sheets.write_sheet(tmp_path, rows[:with_samples] + tables[with_samples:], "mixed.csv")
    results = cdep.run(mixed, tmp_path / "out", xlsx=True, leave_one_out=True)
    assert list(results) == ["random_effects", "replicability"]
    assert "cdep needs samples" in repr(results)
    whole = cdep.run(sheet, None)["random_effects"].table
    ours = results.main.table.loc[whole.index]
    for column in ("log2_fold_change", "log2_fold_change_low"):
        assert (ours[column] - whole[column]).abs().median() < 0.01
    assert len(cdep.load_results(tmp_path / "out").effects()) == 4 * 400
    with pytest.raises(InputError, match=r"cdep needs samples.*'study4'"):
        cdep.run(mixed, None, methods="cdep")


def test_a_sheet_may_be_a_frame_and_its_ignored_columns_are_named(tmp_path, rows, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = cdep.run(pd.DataFrame(rows).assign(adjust="age", note="mine"), None)
    assert results.attention == ["These columns of the sheet were ignored: 'adjust'."]


def test_a_methods_options_and_the_cutoffs_reach_every_table(sheet, tmp_path):
    method = "random_effects:estimator=dl,knapp_hartung=false"
    options = {"fdr": 0.2, "min_fold_change": 2.8, "leave_one_out": True}
    cdep.run(sheet, tmp_path / "out", methods=method, **options)
    results = cdep.load_results(tmp_path / "out")
    table = results.main.table
    alone = cdep.meta.random_effects(cdep.read_studies(sheet), estimator="dl", knapp_hartung=False)
    assert table["fdr"].equals(alone.table["fdr"])
    called = table.index[(table["fdr"] <= 0.2) & (2 ** table["log2_fold_change"].abs() >= 2.8)]
    assert 0 < len(called) < (table["fdr"] <= 0.2).sum()
    assert list(results.tables["leave_one_out_random_effects"]["gene"]) == list(called)
    assert "FDR 0.2 and 2.8-fold or more" in repr(results)


def test_a_validation_study_takes_no_part_in_discovery(tmp_path, rows):
    three = cdep.run(sheets.write_sheet(tmp_path, rows[:3]), None)
    rows[3]["role"] = "validation"
    results = cdep.run(sheets.write_sheet(tmp_path, rows), tmp_path / "out")
    assert list(results.studies["status"]) == ["ok", "ok", "ok", "validation"]
    for name, result in three.items():
        pd.testing.assert_frame_equal(results[name].table, result.table)
    tables = cdep.load_results(tmp_path / "out").tables
    assert list(tables["validation"]["calls"]) == [len(r.significant()) for r in three.values()]
    assert (tables["validation"]["share_confirmed"] > 0.8).all()
    assert tables["validation_genes"]["confirmed"].mean() > 0.8
    assert tables["validation_auc"]["auc"].item() == 1
    assert "Validation confirms" in repr(results)


def test_a_moderator_finds_the_genes_that_change_in_one_subgroup(tmp_path):
    rows = []
    for number, study in enumerate(sheets.simulated(6)):
        frame, tissue = study.expression.copy(), ["skin", "Blood"][number % 2]
        frame.loc[frame.index[:10], study.case] += 3 * (tissue == "skin")
        rows.append(
            sheets.write_study(tmp_path, study.name, frame, study.case) | {"tissue": tissue}
        )
    results = cdep.run(sheets.write_sheet(tmp_path, rows), None, moderator="Tissue")
    table = results.tables["moderator"].set_index("gene")
    found = table[table["fdr"] <= 0.05]
    assert len(found.index.intersection(frame.index[:10])) >= max(9, len(found) - 2)
    gap = found["log2_fold_change_skin"] - found["log2_fold_change_Blood"]
    assert gap.median() == pytest.approx(3, abs=0.3)
    with pytest.raises(InputError, match="not a column of the sheet"):
        cdep.run(tmp_path / "sheet.csv", None, moderator="organ")


def test_a_question_that_fails_leaves_the_others_to_finish(tmp_path, rows):
    asked = [row | {"question": "sound"} for row in rows[:3]] + [rows[3] | {"question": "lone"}]
    sheet = sheets.write_sheet(tmp_path, asked)
    with pytest.warns(UserWarning, match="'lone'.*at least two studies"):
        assert list(cdep.run(sheet, tmp_path / "out", keep_going=True)) == ["sound"]
    assert (tmp_path / "out" / "sound" / "cdep.tsv").exists()


def test_designs_that_ask_different_questions_are_refused():
    first, second, third = sheets.simulated(3)
    trait = pd.Series(range(11), third.expression.columns)
    with pytest.raises(InputError, match="different questions"):
        cdep.run([first, second, cdep.Study.of_trait(third.expression, trait)], None)
