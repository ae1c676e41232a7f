"""What must hold for every method."""

import json
from functools import partial

import cdep
import numpy as np
import pandas as pd
import pytest
from cdep.meta.method import assemble
from cdep.meta.methods.combine_pvalues import COMBINERS
from cdep.meta.registry import METHODS, Options, choose_methods
from cdep.per_study.rank_product import RankProductStep
from hypothesis import given, settings
from hypothesis import strategies as st
from made_studies import DESIGNS, awkward_values, cut_from_noise, sides, study_of
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import stats

SHARED_COLUMNS = [
    *("direction", "fdr", "fdr_up", "fdr_down", "log2_fold_change"),
    *("log2_fold_change_low", "log2_fold_change_high", "i2"),
    *("studies_measured", "studies_up", "studies_down"),
]
VARIANTS = {
    "cdep": partial(cdep.meta.cdep, permutations=50),
    "cdep as published": partial(cdep.meta.cdep, permutations=20, as_published=True),
    "rhodes": partial(cdep.meta.rhodes, permutations=200, draws=20_000),
    "rhodes as published": partial(cdep.meta.rhodes, draws=5000, as_published=True),
    "profile": partial(cdep.meta.profile, permutations=50),
    "rank_product": partial(cdep.meta.rank_product, permutations=50),
    "rank_product as published": partial(
        cdep.meta.rank_product, permutations=20, as_published=True
    ),
    "replicability": cdep.meta.replicability,
    **{
        e: partial(cdep.meta.random_effects, estimator=e)
        for e in ("moderated", "reml", "dl", "fixed")
    },
    **{
        f"{method} of {test}": partial(cdep.meta.combine_pvalues, method=method, test=test)
        for method in COMBINERS
        for test in ("moderated_t", "permutation_t")
    },
}


def run_all(studies, threads=None, as_published=False):
    methods = choose_methods("all", Options(as_published=as_published)).methods
    panel = assemble(studies, methods, threads)
    return {method.name: method.combine(panel) for method in methods}


@st.composite
def awkward_collections(draw):
    rng, genes = np.random.default_rng(draw(st.integers(0, 2**32))), draw(st.integers(6, 40))
    ties, gaps = draw(st.booleans()), draw(st.sampled_from([0, 0.1, 0.5]))
    unit, studies = draw(st.sampled_from([1, 1e-30, 1e30])), []
    for number, design in enumerate(
        draw(st.lists(st.sampled_from(DESIGNS), min_size=2, max_size=4))
    ):
        values = awkward_values(rng, genes, design, ties=ties, gaps=gaps) * unit
        values[4:][rng.random(genes - 4) < gaps] = np.nan
        studies.append(study_of(values, design, f"study{number}"))
    return studies


@settings(max_examples=15)
@given(awkward_collections())
def test_awkward_studies_give_a_sound_table(studies):
    for name, method in VARIANTS.items():
        result = method(studies)
        table = result.table
        assert list(table.columns[:11]) == SHARED_COLUMNS, name
        assert set(table.index) == {gene for study in studies for gene in study.genes}, name
        assert ((sides(table, "fdr") >= 0) & (sides(table, "fdr") <= 1)).all(), name
        assert table["fdr"].is_monotonic_increasing, name
        assert (table.loc[table["studies_measured"] == 0, "fdr"] == 1).all(), name
        # A constant gene's rank does move, when the others do.
        if result.method not in ("cdep", "rank_product"):
            assert table.loc["g00001", "fdr"] > 0.05, f"{name} calls a constant gene"
        json.dumps([result.options, result.summary], allow_nan=False)


@pytest.mark.parametrize("name", VARIANTS)
def test_studies_without_any_variation_call_nothing(name):
    studies = [study_of(np.full((30, 6), float(n)), [(3, 3)], f"study{n}") for n in range(3)]
    assert VARIANTS[name](studies).significant(0.4).empty


@pytest.mark.parametrize("as_published", [False, True])
def test_one_seed_gives_one_table_at_any_thread_count_and_in_any_order(as_published):
    rng, designs = np.random.default_rng(0), [[(6, 8)], [(1, 1)] * 11, [(3, 3)], [(4, 3), (3, 5)]]
    genes = np.array([f"g{number}" for number in range(150)])
    matrices = [awkward_values(rng, len(genes), d, ties=True, gaps=0.1) for d in designs]

    def tables(threads, study_order=range(4), rows=slice(None)):
        studies = [
            study_of(matrices[n][rows], designs[n], f"s{n}", genes[rows]) for n in study_order
        ]
        return run_all(studies, threads, as_published)

    first = tables(1)
    for again in (tables(2), tables(7), tables(2, [2, 0, 3, 1], rng.permutation(len(genes)))):
        for name, result in again.items():
            assert_frame_equal(result.table, first[name].table, check_exact=True)


def test_another_seed_gives_other_permutations(patchy):
    assert not cdep.meta.cdep(patchy, seed=1).table.equals(cdep.meta.cdep(patchy).table)


def test_the_shared_columns_describe_the_studies(patchy):
    changes = pd.DataFrame({s.name: cdep.moderated_t(s).table["log2_fold_change"] for s in patchy})
    table = cdep.meta.replicability(patchy).table.loc[changes.index]
    pooled = cdep.meta.random_effects(patchy).table["effect"].dropna()
    assert_allclose(table.loc[pooled.index, "log2_fold_change"], pooled)
    assert (
        table["log2_fold_change"]
        .between(changes.min(axis=1) - 1e-6, changes.max(axis=1) + 1e-6)
        .all()
    )
    assert table["studies_measured"].tolist() == changes.count(axis=1).tolist()
    assert table["studies_up"].tolist() == (changes > 0).sum(axis=1).tolist()
    assert table["studies_down"].tolist() == (changes < 0).sum(axis=1).tolist()


def test_every_method_finds_strong_shared_changes_in_their_direction():
    simulation = cdep.simulate(genes=600, sizes=[(8, 8)] * 8, p=0, effect=2)
    truth = simulation.truth.query("kind == 'consistent'")["direction"]
    for name, result in run_all(simulation.studies).items():
        called = result.significant()["direction"]
        assert (called.reindex(truth.index) == truth).mean() > 0.95, name
        assert result.hypothesis.startswith("Tests whether")


def test_all_methods_together_rank_each_study_once(patchy, monkeypatch):
    ranked, run = [], RankProductStep.run
    monkeypatch.setattr(
        RankProductStep, "run", lambda step, work: ranked.append(work.study.name) or run(step, work)
    )
    together = run_all(patchy)
    assert sorted(ranked) == [study.name for study in patchy]
    for name in METHODS:
        assert_frame_equal(together[name].table, getattr(cdep.meta, name)(patchy).table)


def test_a_copy_of_a_study_counts_once(patchy):
    first = patchy[0]
    copy = cdep.Study(first.expression, first.case, first.control, "the copy", scale="log")
    with pytest.warns(UserWarning, match="'the copy' shares 11"):
        result = cdep.meta.cdep([*patchy, copy])
    assert_frame_equal(result.table, cdep.meta.cdep(patchy).table)


@pytest.mark.parametrize("name", METHODS)
def test_what_cannot_be_combined_is_refused(patchy, name):
    method = getattr(cdep.meta, name)
    stranger = study_of(np.eye(6), [(3, 3)], "stranger")
    for studies, cause in (
        ([], "two studies"),
        (patchy[:1], "only one study"),
        (patchy[0], "two studies"),
        (None, "list of"),
        ([patchy[0], patchy[0]], "different names"),
        ([patchy[0], stranger], "no genes in common"),
        ([patchy[0], 7], "not (of )?int"),
    ):
        with pytest.raises(cdep.InputError, match=cause):
            method(studies)


def test_methods_are_chosen_by_name():
    chosen = choose_methods(["Random-Effects", "cdep", "cdep"], Options(permutations=7)).methods
    assert [method.name for method in chosen] == ["random_effects", "cdep"]
    assert chosen[1].permutations == 7
    with pytest.raises(cdep.InputError, match="'rhodes'"):
        choose_methods("roads", Options())


def test_a_methods_own_options_outrank_the_runs():
    texts = ["random_effects:estimator=dl, knapp-hartung=False", "rhodes:permutations=9,genes=A|B"]
    pooled, rhodes = choose_methods(texts, Options(permutations=7)).methods
    assert (pooled.estimator, pooled.knapp_hartung) == ("dl", False)
    assert (rhodes.permutations, rhodes.genes) == (9, ("A", "B"))
    (weighted,) = choose_methods("combine_pvalues:weights=a=1|b=2.5", Options()).methods
    assert weighted.weights == {"a": 1, "b": 2.5}


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        (["cdep:colour=red"], "its keys are 'permutations'"),
        (["cdep:seed"], "key=value"),
        (["cdep:permutations=many"], "whole number"),
        (["random_effects:knapp_hartung=maybe"], "true or false"),
        (["cdep", "cdep:seed=1"], "named twice"),
    ],
)
def test_bad_options_are_refused(texts, cause):
    with pytest.raises(cdep.InputError, match=cause):
        choose_methods(texts, Options())


def test_the_fdr_is_over_both_directions_and_directions_follow_the_pooled_sign(patchy):
    for name, result in run_all(patchy).items():
        table = result.table
        against = (table["direction"] == "up") != (table["log2_fold_change"] > 0)
        assert (table.loc[against, "fdr"] <= 0.05).all(), name
        assert (table.loc[against, "note"] != "").all(), name
    table = cdep.meta.combine_pvalues(patchy).table
    both = stats.false_discovery_control(sides(table, "p").ravel()).reshape(2, -1)
    assert_allclose(table["fdr"], both.min(axis=0))


def test_every_method_calls_a_median_of_no_genes_on_simulated_noise():
    noise = {"genes": 600, "p": 0, "q": 0, "variance_spread": 0.5, "correlation": 0.2}
    runs = [run_all(cdep.simulate(seed=seed, **noise).studies) for seed in range(5)]
    medians = {name: np.median([len(run[name].significant()) for run in runs]) for name in METHODS}
    assert medians == dict.fromkeys(METHODS, 0)


def test_every_method_calls_a_median_of_no_genes_on_real_noise(noise):
    runs = [run_all(cut_from_noise(noise, np.random.default_rng(seed))[0]) for seed in range(7)]
    medians = {name: np.median([len(run[name].significant()) for run in runs]) for name in METHODS}
    assert medians == dict.fromkeys(METHODS, 0)
