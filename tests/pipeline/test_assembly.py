from collections import Counter
from dataclasses import replace

import cdep
import pandas as pd
import pytest
import sheets
from cdep import InputError, _core
from cdep.sheet import sources


@pytest.fixture
def kernels(monkeypatch):
    """How often each kernel ran."""
    calls = Counter()
    for name in ("rank_product", "permutation_t", "contrast"):

        def counted(*given, name=name, kernel=getattr(_core, name)):  # noqa: B008
            calls[name] += 1
            return kernel(*given)

        monkeypatch.setattr(_core, name, counted)
    return calls


@pytest.fixture
def mixed(tmp_path):
    """Three kinds of id, and one accession in two studies."""
    numbers = range(1, 401)
    kinds = [
        [f"{n * 977}" for n in numbers],
        [f"ENSG{n:011}" for n in numbers],
        [f"{'ABCDEFGHIJKLMNOPQRSTUVWXYZ'[n % 26]}X{n}" for n in numbers],
    ]
    lines = [f"9606\t{e}\t{s}\t-\t-\tEnsembl:{g}" for e, g, s in zip(*kinds, strict=True)]
    header = "#tax_id\tGeneID\tSymbol\tLocusTag\tSynonyms\tdbXrefs"
    (tmp_path / "gene_info").write_text("\n".join([header, *lines]) + "\n")
    rows = []
    for study, ids in zip(sheets.simulated(3), kinds, strict=True):
        shared = {study.control[0]: "GSM1"} if study.name != "study3" else {}
        frame = study.expression.set_axis(ids).rename(columns=shared)
        rows.append(sheets.write_study(tmp_path, study.name, frame, study.case))
    return sheets.write_sheet(tmp_path, rows)


def test_each_file_is_parsed_once_and_each_kernel_runs_once_a_study(
    mixed, tmp_path, kernels, monkeypatch
):
    parsed, read = [], sources.read_matrix
    monkeypatch.setattr(
        sources, "read_matrix", lambda p, *a, **k: parsed.append(p.name) or read(p, *a, **k)
    )
    options = {"methods": ["cdep", "rank_product", "rhodes"], "gene_info": tmp_path / "gene_info"}
    for _ in ("cold", "warm"):
        results = cdep.run(mixed, None, **options)
        assert sorted(parsed) == ["study1.tsv", "study2.tsv", "study3.tsv"]
        assert kernels == {"rank_product": 3, "permutation_t": 3, "contrast": 3}
    assert (results.main.table["studies_measured"] == 3).all()
    assert list(results.studies["flags"]) == ["", "shared_samples", ""]


def test_a_clash_of_ids_is_reported_before_any_kernel(mixed, kernels):
    with pytest.raises(InputError, match="name their genes in different ways"):
        cdep.run(mixed, None)
    assert not kernels


def test_studies_in_memory_are_joined_as_a_sheets_are(mixed, tmp_path):
    frames = {
        f"study{n}": pd.read_csv(tmp_path / f"study{n}.tsv", sep="\t", index_col=0)
        for n in (1, 2, 3)
    }
    studies = [cdep.Study(f, f.columns[:6], f.columns[6:], name) for name, f in frames.items()]
    with pytest.warns(UserWarning, match="shares 1 sample"):
        found = cdep.meta.random_effects(studies, gene_info=tmp_path / "gene_info")
    expected = cdep.run(mixed, None, gene_info=tmp_path / "gene_info")["random_effects"]
    pd.testing.assert_frame_equal(found.table, expected.table)
    assert found.gene_id("CX2") == "1954"


def test_a_fault_in_one_studys_kernel_is_that_studys_failure(sheet, monkeypatch):
    rank, second = _core.rank_product, cdep.read_studies(sheet)[1].key

    def faulty(samples, *given):
        return rank(
            replace(samples, blocks=samples.blocks[:1]) if samples.key == second else samples,
            *given,
        )

    monkeypatch.setattr(_core, "rank_product", faulty)
    statuses = cdep.run(sheet, None, keep_going=True).studies["status"]
    assert list(statuses) == ["ok", "failed", "ok", "ok"]


def spoil(path):
    lines = path.read_text().splitlines()
    gene, _, rest = lines[200].split("\t", 2)
    lines[200] = f"{gene}\toops\t{rest}"
    path.write_text("\n".join(lines) + "\n")


def test_every_bad_study_is_listed_before_any_kernel(sheet, tmp_path, kernels):
    for name in ("study1.tsv", "study3.tsv"):
        spoil(tmp_path / name)
    with pytest.raises(InputError, match=r"(?s)study1.*oops.*study3.*oops"):
        cdep.run(sheet, tmp_path / "out")
    assert not (tmp_path / "out").exists()
    assert not kernels


def test_keep_going_analyses_the_rest_and_records_each_cause(tmp_path, rows):
    alien = sheets.simulated(1, seed=9)[0]
    rows.append(
        sheets.write_study(
            tmp_path, "alien", alien.expression.rename(index="x{}".format), alien.case
        )
    )
    spoil(tmp_path / "study1.tsv")
    rows[1]["expression"] = "absent.tsv"
    results = cdep.run(sheets.write_sheet(tmp_path, rows), tmp_path / "out", keep_going=True)
    studies = cdep.load_results(tmp_path / "out").studies.set_index("study")
    assert list(studies.index[studies["status"] == "ok"]) == ["study3", "study4"]
    for name, cause in {
        "study1": "oops",
        "study2": "absent.tsv",
        "alien": "no genes in common",
    }.items():
        assert studies.loc[name, "status"] == "failed"
        assert cause in studies.loc[name, "note"]
        assert cause in repr(results)
        assert cause in (tmp_path / "out" / "report.html").read_text()
    assert not any(
        tmp_path.name.encode() in text for text in sheets.contents(tmp_path / "out").values()
    )
    rest = cdep.run(sheets.write_sheet(tmp_path, rows[2:4]), None)
    pd.testing.assert_frame_equal(results["cdep"].table, rest["cdep"].table)


def test_keep_going_needs_two_survivors(tmp_path, rows):
    for row in rows[1:]:
        row["expression"] = "absent.tsv"
    with pytest.raises(InputError, match=r"at least two studies.*absent\.tsv"):
        cdep.run(sheets.write_sheet(tmp_path, rows), None, keep_going=True)


def test_keep_going_sets_aside_a_study_of_another_species(tmp_path):
    rows = []
    for study, prefix in zip(sheets.simulated(3), ["ENSMUSG", "ENSG", "ENSG"], strict=True):
        frame = study.expression.set_axis([f"{prefix}{number:011}" for number in range(400)])
        rows.append(sheets.write_study(tmp_path, study.name, frame, study.case))
    sheet = sheets.write_sheet(tmp_path, rows)
    with pytest.raises(InputError, match="different species"):
        cdep.run(sheet, None)
    assert list(cdep.run(sheet, None, keep_going=True).studies["status"]) == ["failed", "ok", "ok"]


@pytest.mark.parametrize("name", ["a", "study2 again"])
def test_a_study_listed_twice_counts_once(tmp_path, rows, undisturbed, name):
    study = sheets.simulated()[1]
    renamed = study.expression.rename(columns="copy of {}".format)
    rows.append(sheets.write_study(tmp_path, name, renamed, renamed.columns[:6]))
    results = cdep.run(sheets.write_sheet(tmp_path, rows), tmp_path / "out")
    assert (tmp_path / "out" / "cdep.tsv").read_bytes() == undisturbed["cdep.tsv"]
    assert sorted(results.studies["status"]) == ["duplicate", "ok", "ok", "ok", "ok"]
    assert (results.samples["group"] == "left out").sum() == 11


def test_shared_samples_count_in_one_study_as_they_do_in_memory(tmp_path, rows):
    first, second = sheets.simulated()[:2]
    borrowed = second.expression.iloc[:, :8].join(first.expression[first.control[:2]])
    rows[1] = sheets.write_study(tmp_path, "study2", borrowed, second.case) | {"normalize": "none"}
    sheet = sheets.write_sheet(tmp_path, rows)
    results = cdep.run(sheet, None)
    row = results.studies.set_index("study").loc["study2"]
    assert (row["status"], row["controls"], row["flags"]) == ("ok", 2, "shared_samples")
    assert results.record["studies"]["study2"]["decisions"][-1]["step"] == "overlap"
    with pytest.warns(UserWarning, match="shares 2 sample"):
        in_memory = cdep.meta.cdep(cdep.read_studies(sheet))
    pd.testing.assert_frame_equal(results["cdep"].table, in_memory.table)


def test_a_sample_with_two_labels_is_an_error(tmp_path, rows):
    rows.append(rows[0] | {"study": "swapped", "case": "well", "control": "ill"})
    with pytest.raises(InputError, match=r"'swapped'.*same sample.*'study1'"):
        cdep.run(sheets.write_sheet(tmp_path, rows), None)
