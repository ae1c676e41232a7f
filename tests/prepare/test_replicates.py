"""Technical replicates become one sample, and nothing else does."""

import cdep
import numpy as np
import pandas as pd
import pytest
from cdep import Study

GENES = 1500


def people(count, seed=0, spread=0.5):
    rng = np.random.default_rng(seed)
    return rng.normal(8, 1.5, (GENES, 1)) + rng.normal(0, spread, (GENES, count))


def noisy(values, noise, seed=1):
    return values + np.random.default_rng(seed).normal(0, noise, values.shape)


def frame_of(values):
    names = [f"s{number:02}" for number in range(values.shape[1])]
    return pd.DataFrame(values, columns=names).add_prefix("g", axis=0)


def study_of(values, cases, **options):
    frame = frame_of(values)
    return Study(frame, frame.columns[:cases], frame.columns[cases:], **options)


def merges(study):
    return [decision.reason for decision in study.decisions if decision.step == "replicates"]


@pytest.mark.parametrize("noise", [0, 0.1, 0.25])
@pytest.mark.parametrize("times", [[2] * 8, [3] * 8, [1, 3, 1, 1, 2, 1, 1, 2], [3] * 4])
def test_replicates_are_averaged(times, noise):
    owners = np.repeat(np.arange(len(times)), times)
    values = noisy(people(len(times))[:, owners], noise)
    study = study_of(values, sum(times[: len(times) // 2]), normalize="none")
    means = frame_of(values).T.groupby(owners).transform("mean").T
    assert study.design.sizes == (len(times) // 2,) * 2
    assert np.allclose(study.expression, means.loc[study.genes, list(study.samples)])
    assert f"{sum(times)} columns are {len(times)} samples" in merges(study)[0]


def test_the_order_of_the_columns_changes_nothing():
    frame = frame_of(noisy(people(6).repeat(3, axis=1), 0.1))
    case, control = list(frame.columns[:9]), list(frame.columns[9:])
    one, other = Study(frame, case, control), Study(frame[::-1], case[::-1], control[::-1])
    pd.testing.assert_frame_equal(one.expression, other.expression, check_exact=True)
    assert merges(one) == merges(other)


@pytest.mark.parametrize("spread", [0.15, 0.5])
def test_lanes_are_summed_but_a_repeated_column_is_not(spread):
    lanes = np.random.default_rng(2).poisson(2 ** people(8, spread=spread).repeat(2, axis=1))
    whole = lanes[:, ::2] + lanes[:, 1::2]
    expected = study_of(whole, 4, scale="counts").values
    assert np.allclose(study_of(lanes, 8, scale="counts").values, expected)
    assert np.allclose(study_of(whole[:, [0, 0, 0, *range(8)]], 7, scale="counts").values, expected)


@pytest.mark.parametrize("odd", [0, 1])
def test_a_cell_line_in_replicate_stays(odd):
    values = noisy(people(2).repeat(4, axis=1), 0.05)
    values[:, :odd] = noisy(values[:, :odd], 0.4, seed=2)
    assert not merges(study_of(values, 4))


def test_cell_lines_named_as_blocks_stay():
    values = noisy(people(4).repeat(3, axis=1), 0.05)
    lines = dict(zip(frame_of(values), [0, 0, 0, 1, 1, 1] * 2, strict=True))
    assert not merges(study_of(values, 6, block=lines))


@pytest.mark.parametrize("shared", [[0, 1, 2, 3, 4, 5] * 2, [0, 0, 1, 1, 2, 2] * 2])
def test_patients_and_batches_in_both_groups_stay(shared):
    assert not merges(study_of(noisy(people(6)[:, shared], 0.1), 6))


def test_batches_of_different_people_within_a_group_stay():
    assert not merges(study_of(noisy(people(4, spread=2).repeat(3, axis=1), 0.45), 6))


def test_replicates_of_paired_samples_leave_the_pairs():
    patients = np.tile(np.arange(5), 2)
    values = noisy(noisy(people(5)[:, patients], 0.4).repeat(2, axis=1), 0.1, seed=2)
    block = dict(zip(frame_of(values), patients.repeat(2), strict=True))
    assert np.bincount(study_of(values, 10, block=block).blocks).tolist() == [2] * 5


def test_a_trait_is_followed_once_for_each_sample():
    frame = frame_of(noisy(people(6).repeat(2, axis=1), 0.1))
    study = Study.of_trait(frame, pd.Series(np.arange(6.0).repeat(2), frame.columns))
    assert sorted(study.design.outcome) == list(range(6))


def test_a_group_that_is_one_column_repeated_stays_and_is_flagged():
    study = study_of(people(4)[:, [0, 1, 2, 3, 3, 3]], 3, name="repeats")
    quality = cdep.study_quality([study, study_of(people(6, seed=3), 3)])
    assert quality.studies.set_index("study")["flags"]["repeats"] == "repeated_sample"


def test_the_user_can_decide():
    values = people(6).repeat(2, axis=1)
    for options in ({"distinct": True}, {"subject": {name: name for name in frame_of(values)}}):
        assert study_of(values, 6, **options).design.sizes == (6, 6)


def test_replicates_in_real_noise_give_no_calls(data):
    noise = pd.read_csv(data / "noise" / "b_cell_leukaemia.tsv.gz", sep="\t", index_col=0)
    arrays = noise.to_numpy()[::4, :32].repeat(3, axis=1)
    studies = [study_of(part, 12) for part in np.hsplit(noisy(arrays, 0.2), 4)]
    assert {study.design.sizes for study in studies} == {(4, 4)}
    assert len(cdep.meta.cdep(studies).significant()) <= 1


def test_real_cultures_in_triplicate_stay(data):
    counts = data / "geo" / "GSE164073_raw_counts_GRCh38.p13_NCBI.tsv.gz"
    frame = pd.read_csv(counts, sep="\t", index_col=0)
    infected = np.arange(18) % 6 >= 3
    assert not merges(Study(frame, frame.columns[infected], frame.columns[~infected]))
