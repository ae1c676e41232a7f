"""A shift that all genes share is removed, and true changes are not."""

import numpy as np
import pandas as pd
import pytest
from cdep import Study, meta
from cdep.sheet.studies import read_studies

RANDOM = np.random.default_rng(0)
LOGS = RANDOM.normal(8, 2, (3000, 1)) + RANDOM.normal(0, 0.4, (3000, 10))
BRIGHTER = np.repeat([0.3, 0], 5)


def study_of(values, **options):
    frame = pd.DataFrame(values).add_prefix("g", axis=0)
    return Study(frame, frame.columns[:5], frame.columns[5:], **options)


def fold_changes(study):
    values = study.expression
    return values[study.case].mean(axis=1) - values[study.control].mean(axis=1)


@pytest.mark.parametrize("written", [np.asarray, np.exp2])
@pytest.mark.parametrize("changed", [0, 300, 1200])
def test_the_shift_goes_and_changes_in_one_direction_stay(written, changed):
    logs = LOGS + BRIGHTER
    logs[:changed, :5] += 2
    unchanged = [f"g{n}" for n in range(changed, len(logs))]
    study, kept = study_of(written(logs)), study_of(written(logs), normalize="none")
    assert study.decisions[-1].choice == "shift"
    assert fold_changes(study)[unchanged].median() == pytest.approx(0, abs=0.04)
    assert fold_changes(kept)[unchanged].median() == pytest.approx(0.3, abs=0.02)


def test_neither_the_labels_nor_any_order_changes_the_values():
    frame = pd.DataFrame(LOGS + BRIGHTER).add_prefix("g", axis=0).add_prefix("s")
    mixed = frame.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=0)
    one, other = (Study(f, f.columns[:5], f.columns[5:]).expression for f in (frame, mixed))
    pd.testing.assert_frame_equal(one, other[one.columns], check_exact=True)


def test_genes_that_are_never_seen_do_not_take_up_the_shift():
    linear = 2 ** (LOGS + 3 * BRIGHTER - 4)
    linear[:600, 1:] = 0
    changes = fold_changes(study_of(np.log2(linear + 1)).without(["0"]))
    assert changes[[f"g{n}" for n in range(600)]].abs().max() < 1e-9
    assert changes[[f"g{n}" for n in range(600, 3000)]].median() == pytest.approx(0, abs=0.04)


def test_a_sample_that_is_mostly_on_the_floor_keeps_its_level():
    logs = LOGS + BRIGHTER
    logs[:100], logs[:1800, 0] = -10, -10
    values = study_of(logs).expression.loc[[f"g{n}" for n in range(1800, 3000)]]
    assert (values["0"] - values["9"]).median() == pytest.approx(0, abs=0.1)


def test_brighter_cases_in_real_noise_give_no_calls(data):
    noise = pd.read_csv(data / "noise" / "b_cell_leukaemia.tsv.gz", sep="\t", index_col=0)
    frames = [
        noise[columns] + np.repeat([0.3, 0], 10)
        for columns in np.random.default_rng(0).permutation(noise.columns)[:80].reshape(4, 20)
    ]

    def calls(**options):
        studies = [Study(f, f.columns[:10], f.columns[10:], **options) for f in frames]
        return (meta.replicability(studies).table["fdr"] <= 0.05).sum()

    assert calls() <= 1
    assert calls(normalize="none") > 1000


@pytest.mark.filterwarnings("ignore:.*into dates")
def test_prostate_metastases_are_not_dimmer_in_every_gene(data):
    studies = read_studies(data / "studies" / "prostate_metastasis" / "studies.csv")
    assert max(abs(fold_changes(study).median()) for study in studies) < 0.1


def test_a_table_of_variable_genes_keeps_changes_in_both_directions():
    random = np.random.default_rng(1)
    changes = np.concatenate([random.gamma(4, 0.4, 1500), -random.gamma(3, 0.6, 1500)]) * 0.8
    changes[::4] = random.normal(0, 0.8, 750)
    study = study_of(LOGS + BRIGHTER + np.outer(changes, BRIGHTER > 0))
    assert fold_changes(study).mean() == pytest.approx(changes.mean(), abs=0.15)
