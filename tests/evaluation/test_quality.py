import cdep
import made_studies
import numpy as np
import pandas as pd
import pytest
import sheets
from cdep.meta.overlap import find_overlaps


def flagged(studies):
    flags = cdep.study_quality(studies).studies.set_index("study")["flags"]
    return flags[flags != ""].to_dict()


def swapped(study):
    return study.altered(is_case=~study.is_case)


@pytest.mark.parametrize("changed", [0.0, 0.1])
def test_sound_studies_have_no_flags(changed):
    quality = cdep.study_quality(
        cdep.simulate(genes=2000, p=changed, q=changed, coverage=0.8).studies
    )
    assert set(quality.studies["flags"]) == set(quality.samples["flags"]) == {""}


@pytest.mark.parametrize(("count", "wrong"), [(3, 1), (4, 1), (7, 2)])
def test_swapped_groups_are_reversed_and_spoil_no_other_study(count, wrong):
    studies = sheets.simulated(count, genes=2000)
    studies[:wrong] = map(swapped, studies[:wrong])
    assert flagged(studies) == {study.name: "reversed" for study in studies[:wrong]}


def test_a_study_of_something_else_disagrees():
    studies = [*sheets.simulated(3, genes=2000), sheets.simulated(4, genes=2000, seed=1)[3]]
    assert flagged(studies) == {"study4": "disagrees"}


def test_one_column_in_both_groups_is_flagged():
    first, *others = sheets.simulated(3)
    frame = first.expression.assign(again=first.expression[first.case[0]])
    study = cdep.Study(frame, first.case, [*first.control, "again"], "study1")
    assert flagged([study, *others]) == {"study1": "repeated_sample"}


def test_odd_samples_are_named():
    studies = sheets.simulated(3, genes=2000)
    frame, (noisy, *cases), (moved, *controls) = (
        studies[0].expression.copy(),
        studies[0].case,
        studies[0].control,
    )
    frame[noisy] += np.random.default_rng(0).normal(0, 2, 2000)
    studies[0] = cdep.Study(frame, [noisy, moved, *cases], controls, "study1", normalize="none")
    flags = cdep.study_quality(studies).samples.set_index("sample")["flags"]
    assert flags[flags != ""].to_dict() == {noisy: "outlying", moved: "like_other_group"}


@pytest.mark.filterwarnings("ignore:.*into dates")
@pytest.mark.parametrize(
    ("question", "doubtful"),
    [
        ("prostate_tumour_normal", ["Nanni"]),
        ("pancreas_rnaseq", ["GSE171485"]),
        ("arthritis_geo", []),
        ("lcl_sex_rnaseq", []),
    ],
)
def test_real_studies(data, question, doubtful):
    studies = cdep.read_studies(data / "studies" / question / "studies.csv")
    assert flagged(studies) == dict.fromkeys(doubtful, "disagrees")
    assert "replicates" not in {decision.step for study in studies for decision in study.decisions}
    assert find_overlaps({study.name: study.outline for study in studies}) == ({}, {})


@pytest.mark.parametrize("question", ["arthritis_geo", "lcl_sex_rnaseq"])
def test_a_real_study_with_its_groups_swapped(data, question):
    first, *others = cdep.read_studies(data / "studies" / question / "studies.csv")
    assert flagged([swapped(first), *others]) == {first.name: "reversed"}


def test_genes_that_vary_together_raise_no_flags():
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(500, 4)) @ rng.normal(size=(4, 80))
    noise = pd.DataFrame(factors / 2 + rng.normal(size=(500, 80))).add_prefix("g", axis=0)
    runs = (made_studies.cut_from_noise(noise, rng, [(10, 10)] * 4)[0] for _ in range(20))
    assert sum(bool(flagged(studies)) for studies in runs) <= 2


def test_random_labels_on_real_noise_raise_no_flags(data):
    noise = pd.read_csv(data / "noise" / "b_cell_leukaemia.tsv.gz", sep="\t", index_col=0)[::8]
    rng = np.random.default_rng(0)
    runs = (made_studies.cut_from_noise(noise, rng, [(10, 10)] * 4)[0] for _ in range(20))
    assert sum(bool(flagged(studies)) for studies in runs) <= 2
