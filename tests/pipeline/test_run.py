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
    assert list(results) == list(METHODS)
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
    assert (record["format_version"], record["seed"]) == (1, 5)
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
