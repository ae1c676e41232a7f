from pathlib import Path

import cdep
import numpy as np
import odd_runs
import pandas as pd
import pytest
from cdep.evaluation.signatures import (
    auc,
    auc_interval,
    leave_one_study_out,
    roc,
    signature,
    smallest_signature,
)
from cdep.evaluation.signatures.accuracy import concordance
from cdep.model.design import Survival
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats


def relabelled(studies, seed):
    rng = np.random.default_rng(seed)
    return [study.altered(is_case=rng.permutation(study.is_case)) for study in studies]


@given(*[st.lists(st.integers(0, 5), min_size=1, max_size=12)] * 2)
def test_auc_is_mann_and_whitneys_u(cases, controls):
    is_case = np.arange(len(cases + controls)) < len(cases)
    u = stats.mannwhitneyu(cases, controls, method="exact").statistic
    assert auc(cases + controls, is_case) == pytest.approx(u / len(cases) / len(controls))


def test_roc_steps_through_ties_and_skips_gaps():
    curve = roc([3, 2, 2, 1, np.nan], [True, True, False, False, True])
    assert curve.iloc[:, :3].to_numpy().tolist() == [
        [np.inf, 0, 0],
        [3, 0, 0.5],
        [2, 0.5, 1],
        [1, 1, 1],
    ]
    assert curve[["sensitivity", "specificity"]].to_numpy()[2].tolist() == [1, 0.5]


def test_a_score_is_the_mean_signed_z_by_id_or_symbol():
    *others, new = odd_runs.studies()
    chosen = signature(cdep.meta.cdep(others, permutations=50), genes=10)
    genes = chosen.genes[chosen.genes.index.isin(new.genes)]
    z = stats.zscore(new.expression.loc[genes.index].to_numpy(), axis=1)
    expected = (z * genes[["sign"]].to_numpy()).mean(axis=0)
    np.testing.assert_allclose(chosen.score(new), expected)
    np.testing.assert_allclose(chosen.score(new.expression.set_axis(new.symbols)), expected)
    assert chosen.validate(new).table.loc[0, ["auc", "genes"]].tolist() == [1, 19]


def test_what_would_mislead_is_refused():
    studies = odd_runs.studies()
    result = cdep.meta.cdep(studies, permutations=50)
    with pytest.raises(cdep.InputError, match="helped to choose"):
        signature(result).validate(studies[0])
    with pytest.raises(cdep.InputError, match="none of the signature's genes"):
        signature(result).score(pd.DataFrame(np.eye(2), ["x", "y"]))
    with pytest.raises(cdep.InputError, match="No gene is significant"):
        signature(result, fdr=0)
    with pytest.raises(cdep.InputError, match="at least three"):
        leave_one_study_out(studies[:2])


@pytest.mark.parametrize("method", ["cdep", "replicability", "rhodes"])
def test_leaving_out_equals_choosing_from_the_others(method):
    studies = cdep.simulate(genes=400, sizes=[(8, 8)] * 4, effect=0.8, q=0.15).studies
    found = leave_one_study_out(studies, method=method, genes=10).scores.set_index("sample")
    for study in studies[:2]:
        result = getattr(cdep.meta, method)([other for other in studies if other is not study])
        expected = signature(result, genes=10).score(study)
        # The left-out study's values are kept to a twentieth of a standard deviation.
        np.testing.assert_allclose(found.loc[expected.index, "score"], expected, atol=0.025)


def test_a_studys_labels_do_not_touch_its_scores():
    studies = cdep.simulate(genes=400, sizes=[(8, 8)] * 4, coverage=0.8).studies
    scores = [
        leave_one_study_out([first, *studies[1:]], permutations=100)
        .scores.query("study == 'study1'")
        .set_index("sample")["score"]
        for first in (studies[0], *relabelled(studies[:1], 0))
    ]
    pd.testing.assert_series_equal(*(each.sort_index() for each in scores))


def test_many_studies_are_left_out_in_groups():
    studies = cdep.simulate(genes=200, sizes=[(4, 4)] * 12, q=0.2).studies
    table = leave_one_study_out(studies, method="combine_pvalues", genes=10).table
    assert table["chosen_from"].value_counts().to_dict() == {11: 8, 10: 4}
    assert (table["auc"] == 1).all()


def test_random_labels_give_an_auc_near_a_half(data):
    studies = cdep.read_studies(data / "studies" / "arthritis_geo" / "studies.csv")
    studies = [cdep.Study(s.expression.iloc[::8], s.case, s.control, s.name) for s in studies]
    found = [leave_one_study_out(relabelled(studies, s), permutations=20).auc for s in range(12)]
    # One draw has a standard deviation of about 0.1, so this is over three standard errors.
    assert np.mean(found) == pytest.approx(0.5, abs=0.1)


def test_intervals_match_proc_and_survival():
    folder = Path(__file__).parents[1] / "fixtures" / "proc"
    samples, theirs = (pd.read_csv(folder / f"{n}.tsv", sep="\t") for n in ("samples", "reference"))
    np.testing.assert_allclose(auc_interval(samples["score"], samples["case"]), theirs["auc"])
    time, event, score = (samples[name].to_numpy(float) for name in ("time", "event", "score"))
    design = Survival(time, np.zeros(60, int), np.zeros((60, 0)), (), event)
    np.testing.assert_allclose(concordance(score, design), theirs["c"])


def test_a_perfect_split_of_few_samples_is_not_certain():
    few, many = (auc_interval(np.arange(2 * n), np.arange(2 * n) >= n) for n in (3, 30))
    assert few[0] == few[2] == 1
    assert 0.4 < few[1] < 0.7 < 0.9 < many[1] < 1


def test_the_interval_of_the_left_out_auc_holds_a_half_on_noise():
    noise = {"genes": 300, "sizes": [(8, 8)] * 4, "p": 0, "q": 0, "correlation": 0.3}
    runs = (cdep.simulate(seed=seed, **noise).studies for seed in range(30))
    found = [leave_one_study_out(studies, method="random_effects").interval for studies in runs]
    assert sum(low <= 0.5 <= high for low, high in found) >= 27


def test_the_smallest_signature_owes_nothing_to_the_study_that_scores_it():
    studies = cdep.simulate(genes=400, sizes=[(10, 10)] * 3, q=0.1, effect=0.8).studies
    found = smallest_signature(studies)
    size = found.signature.genes["sign"].gt(0).sum()
    assert size < 20
    assert (
        found.sizes[size] >= found.sizes.max() - 0.01 > found.sizes[found.sizes.index < size].max()
    )
    assert found.validation.auc > 0.9
    again = smallest_signature([*relabelled(studies[:1], 0), *studies[1:]])
    scores = (each.validation.scores.query("study == 'study1'") for each in (found, again))
    pd.testing.assert_series_equal(*(s.set_index("sample")["score"].sort_index() for s in scores))


def test_a_cohort_with_another_kind_of_id_is_scored_through_gene_info(write):
    *others, new = cdep.simulate(genes=300, sizes=[(6, 6)] * 3, q=0.1).studies
    entrez, ensembl = [str(n * 977) for n in range(1, 301)], [f"ENSG{n:011}" for n in range(300)]
    lines = [f"9606\t{e}\tS{e}\t-\t-\tEnsembl:{g}" for e, g in zip(entrez, ensembl, strict=True)]
    path = write(
        "gene_info", "\n".join(["#tax_id\tGeneID\tSymbol\tLocusTag\tSynonyms\tdbXrefs", *lines, ""])
    )

    def named(study, ids):
        return cdep.Study(study.expression.set_axis(ids), study.case, study.control, study.name)

    chosen = signature(cdep.meta.random_effects([named(study, entrez) for study in others]))
    found = chosen.validate(named(new, ensembl), gene_info=path)
    pd.testing.assert_frame_equal(found.scores, chosen.validate(named(new, entrez)).scores)
