import shutil
from pathlib import Path

import cdep
import numpy as np
import pandas as pd
import pytest
from cdep.cli import main
from cdep.enrichment import by_rank, preranked
from cdep.pipeline.reporting import add_reports
from click.testing import CliRunner

GENES = [f"g{number:03}" for number in range(900)]
SETS = {f"set {n}": GENES[30 * n : 30 * n + 30] for n in range(20)}
CORRELATION = 0.3


def noise(rng, samples):
    """Each set's genes share a factor of their own."""
    values = rng.normal(size=(len(GENES), samples))
    factors = np.repeat(rng.normal(size=(len(SETS), samples)), 30, axis=0)
    values[:600] = (1 - CORRELATION) ** 0.5 * values[:600] + CORRELATION**0.5 * factors
    return pd.DataFrame(values, GENES, [f"s{number}" for number in range(samples)])


def study(design, rng, name, shift, samples=24):
    """The first set follows the outcome."""
    frame, signed = noise(rng, samples), np.resize([0.5, -0.5], samples)
    outcome = pd.Series(signed, frame.columns)
    frame.iloc[:30] += shift * (1 if design == "ratios" else signed)
    groups = frame.columns[::2], frame.columns[1::2]
    if design == "ratios":
        return cdep.Study.of_ratios(frame, name)
    if design == "trait":
        return cdep.Study.of_trait(frame, outcome + rng.normal(0, 0.1, samples), name)
    if design == "survival":
        time = np.exp(-4 * outcome) * rng.exponential(size=samples)
        return cdep.Study.of_survival(frame, time, outcome * 0 + 1, name)
    # What the fit takes out must not pass for correlation.
    nuisance = pd.Series(np.repeat(rng.normal(size=samples // 2), 2), frame.columns)
    frame.iloc[30:60] += 2 * nuisance * (design != "groups")
    options = {
        "paired": {"block": nuisance.astype(str)},
        "adjusted": {"covariates": nuisance.to_frame("age")},
    }
    return cdep.Study(frame + 8, *groups, name, **options.get(design, {}))


def run(given, out=None, **options):
    return cdep.run(given, out, methods="random_effects", report=False, **options)


def studies(design="groups", seed=0, shifts=(1.2,) * 4, **options):
    rng = np.random.default_rng(seed)
    return [study(design, rng, f"S{n}", shift, **options) for n, shift in enumerate(shifts)]


@pytest.mark.parametrize("design", ["groups", "paired", "adjusted", "ratios", "trait", "survival"])
def test_every_design_finds_the_planted_set_and_measures_correlation(design):
    table = run(studies(design), gene_sets=SETS).enrichment_ranked.set_index("gene_set")
    assert table.loc[table["fdr"] <= 0.01, "direction"].to_dict() == {"set 0": "up"}
    assert table["correlation"].mean() == pytest.approx(CORRELATION, abs=0.05)
    assert table.loc["set 1", "correlation"] == pytest.approx(CORRELATION, abs=0.15)


def test_correlated_noise_fools_random_sets_but_not_this_null():
    ours, theirs = [], []
    for seed in range(10):
        results = run(studies(seed=seed, shifts=(0, 0, 0)), gene_sets=SETS)
        ours.extend(results.enrichment_ranked["p"])
        theirs.extend(preranked(results, SETS, permutations=1000).table["p"])
    assert np.mean(np.array(theirs) < 0.05) > 0.3
    assert np.mean(np.array(ours) < 0.05) < 0.08
    assert 0.15 < np.mean(np.array(ours) < 0.3) < 0.38


def test_a_set_that_moves_in_one_study_is_not_called():
    assert run(studies(shifts=(4, 0, 0, 0)), gene_sets=SETS).enrichment_ranked["fdr"].min() > 0.05


def test_many_studies_fold_into_a_few_rows():
    results = run(studies(shifts=(0.6,) * 70, samples=6), gene_sets=SETS)
    table = results.enrichment_ranked
    assert list(table["gene_set"][table["fdr"] <= 0.01]) == ["set 0"]
    assert table["correlation"].mean() == pytest.approx(CORRELATION, abs=0.06)
    kept = [array for name, array in results.arrays.items() if name.startswith("set_null")]
    assert sum(array.nbytes for array in kept) < 170 * len(GENES)


def test_result_tables_say_what_they_assume(tmp_path):
    rows = []
    for each in studies(shifts=(2,) * 6):
        values = each.expression
        change = values[each.case].mean(axis=1) - values[each.control].mean(axis=1)
        table = pd.DataFrame({"log2FoldChange": change, "lfcSE": 6**-0.5}).rename_axis("gene")
        table.to_csv(path := tmp_path / f"{each.name}.csv")
        rows.append({"study": each.name, "results": str(path)})
    found = by_rank(run(pd.DataFrame(rows)), SETS)
    assert list(found.significant()["gene_set"]) == ["set 0"]
    assert found.table["correlation"].isna().all()
    assert "With no samples" in found.null


def test_a_saved_folder_is_tested_as_the_run_was(tmp_path, server):
    gmt = "".join("\t".join([name, "", *genes]) + "\n" for name, genes in SETS.items())
    server.add_at("/sets/h.gmt", gmt)
    fresh = run(studies(), tmp_path / "out", gene_sets=SETS)
    assert "Top up: set 0" in repr(fresh)
    with pytest.raises(cdep.InputError, match="no gene sets"):
        _ = run(studies()[::-1], tmp_path / "bare").enrichment_ranked
    done = CliRunner().invoke(main, ["report", str(tmp_path / "bare"), "--gene-sets", "hallmark"])
    assert done.exit_code == 0, done.output
    written = [(tmp_path / name / "enrichment_ranked.tsv").read_bytes() for name in ("out", "bare")]
    assert written[0] == written[1]
    later = cdep.load_results(tmp_path / "bare")
    assert "CC BY 4.0" in later.tables["enrichment_summary"]["credit"][0]
    assert later.record["inputs"]["gene_sets"]["file"] == "h.gmt"


def test_correlation_is_that_of_the_residuals_where_studies_lack_genes():
    whole = studies(shifts=(1, 1))
    # With two genes in three gone, no study's genes stand side by side.
    cut = [
        cdep.Study(s.expression[::3], s.case, s.control, f"{s.name} cut") for s in studies(seed=1)
    ]
    thirds = {name: genes[::3] for name, genes in SETS.items()}
    ours = by_rank(run([*whole, *cut]), thirds).table.set_index("gene_set")["correlation"]
    residuals = pd.concat(
        [
            (part := s.expression[group]).sub(part.mean(axis=1), axis=0)
            for s in [*whole, *cut]
            for group in (s.case, s.control)
        ],
        axis=1,
    )
    for name, genes in thirds.items():
        pairs = np.corrcoef(residuals.loc[genes])[np.triu_indices(len(genes), 1)]
        assert ours[name] == pytest.approx(pairs.mean(), abs=0.07)


def test_an_earlier_versions_folder_gets_over_representation_only(tmp_path):
    folder = shutil.copytree(
        Path(__file__).parents[1] / "fixtures/results/format_1", tmp_path / "a"
    )
    genes = cdep.load_results(folder).main.table.index[:20]
    (gmt := tmp_path / "a.gmt").write_text("\t".join(["best", "", *genes]))
    with pytest.warns(UserWarning, match="No pathways were tested by rank.*Run the sheet again"):
        list(add_reports(folder, [], gmt))
    assert (folder / "enrichment.tsv").exists()
    assert not (folder / "enrichment_ranked.tsv").exists()


def test_one_methods_result_is_refused(result):
    with pytest.raises(cdep.InputError, match="preranked"):
        by_rank(result, SETS)


def test_interferon_gamma_leads_in_tuberculosis(data):
    sets = data / "gene_sets" / "h.all.v7.0.symbols.gmt.gz"
    sheet = data / "studies" / "tuberculosis" / "studies.csv"
    info = data / "annotation" / "Homo_sapiens.gene_info.gz"
    top = run(sheet, gene_sets=sets, gene_info=info).enrichment_ranked.head(3)
    assert "HALLMARK_INTERFERON_GAMMA_RESPONSE" in set(top["gene_set"])
    assert (top["direction"] == "up").all()
    assert (top["fdr"] < 1e-3).all()
