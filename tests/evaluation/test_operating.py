import cdep
import numpy as np
import pandas as pd
import pytest
from cdep.evaluation.operating import error_rates, evaluate
from cdep.evaluation.trials import NO_CHANGE, Scenario, planted
from cdep.meta.registry import METHODS
from made_studies import study_of
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

QUICK = {"methods": ["cdep", "replicability"], "p": 0.05, "q": 0.1, "permutations": 100}


@pytest.fixture(scope="module")
def own():
    sizes = [(8, 8), (10, 7), (9, 9)]
    return cdep.simulate(genes=400, sizes=sizes, q=0.1, effect=2, coverage=0.9).studies


def test_calls_are_judged_by_kind_and_direction():
    genes = [
        # kind, direction, fdr_up, fdr_down
        ("consistent", "up", 0.05, 1),
        ("consistent", "down", 1, 0.01),
        ("consistent", "up", 1, 0.01),
        ("consistent", "up", 0.01, 0.01),
        ("consistent", "down", 1, 0.2),
        ("specific", "none", 0.01, 1),
        ("unchanged", "none", 1, 0.01),
        ("unchanged", "none", 1, 1),
    ]
    table = pd.DataFrame(genes, columns=["kind", "direction", "fdr_up", "fdr_down"])
    usual, strict = error_rates(table.iloc[::-1, 2:], table, [0.05, 0.001])
    rates = {"power": 2 / 5, "type_1_error": 2 / 3, "realised_fdr": 4 / 6, "unchanged_fdr": 1 / 6}
    assert usual == {"fdr": 0.05, **rates, "calls": 6}
    assert strict == {"fdr": 0.001, **dict.fromkeys(rates, 0), "calls": 0}


def test_the_table_has_every_combination_with_its_standard_errors():
    found = evaluate(p=0.1, q=0.1, effect=[0.25, 1], genes=300, replicates=3, permutations=200)
    table = found.table.set_index(["method", "effect", "fdr"]).sort_index()
    assert len(table) == len(METHODS) * 2 * 4
    runs = found.runs.query("method == 'cdep' and effect == 0.25 and fdr == 0.2")
    for rate in ("power", "type_1_error", "realised_fdr"):
        row = table.loc["cdep", 0.25, 0.2]
        assert row[rate] == pytest.approx(np.mean(runs[rate]))
        assert row[f"{rate}_se"] == pytest.approx(np.std(runs[rate], ddof=1) / np.sqrt(3))
    power = table["power"].unstack("effect")
    assert (power[1] > power[0.25]).all()
    assert power[0.25].groupby("method").is_monotonic_increasing.all()


def test_a_row_depends_on_the_seed_but_not_on_threads_or_the_other_rows():
    def table(**options):
        return evaluate(**QUICK, genes=200, replicates=2, **options).table

    alone, among = table(effect=0.3, threads=1), table(effect=[0.3, 1], threads=2)
    assert_frame_equal(among[: len(alone)], alone, check_exact=True)
    assert not table(effect=0.3, seed=1).equals(alone)


def test_realistic_noise_misleads_the_published_null_only():
    options = {"methods": "rank_product", "p": 0, "q": 0, "effect": 0, "fdr": 0.05, "genes": 400}

    def calls(noise, as_published):
        found = evaluate(**options, noise=noise, as_published=as_published, permutations=20)
        return found.table.loc[0, "median_calls"]

    assert calls("realistic", True) > 10
    assert calls("realistic", False) == calls("paper", True) == 0


def test_own_studies_lose_their_changes_and_gain_the_planted_ones(own):
    table = evaluate(own, **QUICK, effect=2, fdr=0.05).table
    shuffled, with_effects = table[table["effect"] == 0], table[table["effect"] == 2]
    assert shuffled["power"].isna().all()
    assert (shuffled["median_calls"] == 0).all()
    assert (with_effects["power"] > 0.6).all()
    assert_frame_equal(evaluate(own[::-1], **QUICK, effect=2, fdr=0.05).table, table)


def test_planting_adds_the_effect_to_the_new_cases_only(own):
    trial = planted(own, Scenario(0.1, 0.2, 0.5), seed=0)
    before, counted = {study.name: study for study in own}, pd.Series(0, trial.truth.index)
    for study in trial.studies:
        added = study.expression - before[study.name].expression
        assert (added[study.control] == 0).all(axis=None)
        assert set(study.case) != set(before[study.name].case)
        shared = trial.truth["direction"][study.genes].map({"up": 0.5, "down": -0.5}).dropna()
        assert_allclose(added.loc[shared.index, study.case].mean(axis=1), shared)
        counted[study.genes] += (added != 0).any(axis=1)
    assert_array_equal(counted, trial.truth["changed_in"])


def test_labels_move_only_within_blocks():
    study = study_of(np.random.default_rng(0).normal(size=(10, 24)), [(1, 1)] * 12)
    (shuffled,) = planted([study], NO_CHANGE, seed=0).studies
    assert set(shuffled.case) != set(study.case)
    assert sorted(shuffled.blocks[shuffled.is_case]) == list(range(12))


def test_shared_samples_are_counted_once_before_their_labels_move(own):
    copy = cdep.Study(own[0].expression, own[0].case, own[0].control, "the copy", scale="log")
    with pytest.warns(UserWarning, match="'the copy' shares"):
        found = evaluate([*own, copy], **QUICK, effect=1, replicates=1)
    assert_frame_equal(found.table, evaluate(own, **QUICK, effect=1, replicates=1).table)


@pytest.mark.parametrize(
    "options",
    [
        {"p": [0.1, 0.95]},
        {"q": []},
        {"effect": "1"},
        {"fdr": 5},
        {"noise": "loud"},
        {"genes": 1},
        {"replicates": 0},
        {"seed": -1},
    ],
)
def test_bad_options_are_named(options):
    with pytest.raises(cdep.InputError, match=rf"\b{next(iter(options))}\b"):
        evaluate(**options)


def test_simulation_options_are_refused_for_own_studies(own):
    with pytest.raises(cdep.InputError, match="simulated studies"):
        evaluate(own, noise="realistic")
