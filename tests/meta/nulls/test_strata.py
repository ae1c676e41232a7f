import cdep
import numpy as np
import pytest
from cdep.meta.method import assemble
from cdep.meta.nulls.shuffle import StudyTerms, shuffle_test
from cdep.meta.registry import Options, choose_methods
from cdep.per_study.step import Work
from cdep.per_study.strata import CONSTANT, ORDINARY, SPARSE, VERY_SPARSE, StrataStep
from made_studies import study_of
from numpy.testing import assert_array_equal


def strata(values, design):
    return Work(study_of(values, design)).result(StrataStep())["stratum"].tolist()


@pytest.mark.parametrize("floor", [0.0, np.linspace(-1, 0, 20), np.nan], ids=["one", "own", "gaps"])
def test_genes_are_sorted_by_how_many_samples_are_above_the_floor(floor):
    values = np.random.default_rng(0).uniform(1, 2, (8, 20))
    for gene, above in enumerate([2, 3, 7, 8, 2, 2]):
        kept = np.isin(np.arange(20), [10, *range(above - 1)])
        values[gene] = np.where(kept, values[gene], floor)
    values[6] = 1.5
    expected = [VERY_SPARSE, SPARSE, SPARSE, ORDINARY, VERY_SPARSE, VERY_SPARSE, CONSTANT, ORDINARY]
    assert strata(values, [(10, 10)]) == expected


def test_a_gene_that_is_off_in_one_whole_group_is_ordinary():
    values = np.random.default_rng(0).uniform(1, 2, (20, 9))
    values[:5, 3:] = 0
    assert strata(values, [(3, 6)]) == [ORDINARY] * 20


def test_terms_move_only_within_their_stratum():
    calls = np.broadcast_to(np.arange(100) < 10, (2, 100)).astype(float)
    options = {"genes": 100, "permutations": 50, "seed": 0, "threads": None}
    apart = shuffle_test([StudyTerms(np.arange(100), calls, calls[0])] * 3, **options)
    assert_array_equal(apart.fdr, 1)
    assert shuffle_test([StudyTerms(np.arange(100), calls)] * 3, **options).fdr[0, 0] < 0.05


def test_noisy_genes_do_not_agree_over_many_small_studies():
    options = {"genes": 2000, "sizes": [(3, 3)] * 100, "p": 0, "q": 0, "variance_spread": 0.5}
    calls = [
        len(cdep.meta.cdep(cdep.simulate(seed=seed, **options).studies).significant())
        for seed in range(3)
    ]
    assert sum(calls) <= 1


def floored(seed, q):
    """Genes keep their level from study to study, and those in the lower half lie at a floor."""
    rng = np.random.default_rng(seed)
    levels = np.linspace(2, -2, 1000)[:, None]
    matrices = [levels + rng.normal(0, 0.4, (1000, 8)) for _ in range(10)]
    for values in matrices:
        values[: int(1000 * q), :4] += 1.5
        values[300:400] = 3
    return [study_of(m.clip(0), [(4, 4)], f"study{n}") for n, m in enumerate(matrices)]


def calls_by_method(studies):
    methods = choose_methods("all", Options()).methods
    panel = assemble(studies, methods, None)
    return {method.name: method.combine(panel).significant().index for method in methods}


def test_floored_and_constant_genes_do_not_fake_agreement():
    runs = [calls_by_method(floored(seed, q=0)) for seed in range(5)]
    means = {name: np.mean([len(run[name]) for run in runs]) for name in runs[0]}
    assert max(means.values()) <= 1, means


def test_changes_are_still_found_beside_floored_genes_and_constant_ones_are_not():
    for name, called in calls_by_method(floored(0, q=0.05)).items():
        assert (called < "g00050").sum() >= 48, name
        assert not ((called >= "g00300") & (called < "g00400")).any(), name


def test_the_papers_plain_shuffle_is_misled_by_a_floor():
    studies = floored(0, q=0)[:5]
    plain, stratified = (
        cdep.meta.rhodes(studies, as_published=flag, draws=100_000).table["p_up"]
        for flag in (True, False)
    )
    assert (plain < 0.01).mean() > 0.02 > (stratified < 0.01).mean()
