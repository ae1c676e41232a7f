import cdep
import numpy as np
import oracles
import pytest
from cdep.meta.nulls.shuffle import StudyTerms, shuffle_test
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal


def shuffle_matrix(terms, **options):
    """`terms` is directions x studies x genes."""
    genes = terms.shape[-1]
    studies = [StudyTerms(np.arange(genes), own) for own in terms.swapaxes(0, 1)]
    return shuffle_test(studies, genes=genes, **options)


@settings(max_examples=30)
@given(
    seed=st.integers(0, 2**32),
    studies=st.integers(2, 3),
    genes=st.integers(2, 9),
    gaps=st.sampled_from([0, 0.3]),
    permutations=st.sampled_from([7000, 40_000]),
)
def test_p_matches_enumeration(seed, studies, genes, gaps, permutations):
    rng = np.random.default_rng(seed)
    # Tenths tie in exact arithmetic, but not in floating point.
    terms = rng.integers(0, 6, (2, studies, genes)) / 10
    terms[:, rng.random((studies, genes)) < gaps] = np.nan
    offsets, scales = rng.integers(-3, 3, (2, genes)) / 10, rng.choice([1.0, 2.0], (2, genes))
    scales[:, 1:][:, rng.random(genes - 1) < gaps] = np.nan
    found = shuffle_matrix(
        terms, offsets=offsets, scales=scales, permutations=permutations, seed=seed, threads=2
    )
    for side in range(2):
        scores, p = oracles.exact_shuffle_p(terms[side], offsets[side], scales[side])
        assert_allclose(found.scores[side], scores, atol=1e-6)  # single precision
        # Four standard errors, were each permutation worth only one draw.
        assert_allclose(found.p[side], p, atol=4 * 0.5 / np.sqrt(permutations))


def test_rotations_leave_the_far_tail_unbiased():
    """Hits sit side by side, as the genes of a family do, which a bare rotation would keep."""
    genes, hits, permutations = 2000, 100, 4000
    terms = np.broadcast_to(np.arange(genes) < hits, (2, 3, genes)).astype(float)
    found = shuffle_matrix(terms, permutations=permutations, seed=0, threads=None)
    expected = (hits / genes) ** 3 * genes * permutations
    counted = found.p[0, 0] * genes * permutations
    assert counted == pytest.approx(expected, abs=4 * np.sqrt(expected))  # a Poisson count


def test_fdr_is_equation_4_made_monotone():
    terms = np.random.default_rng(0).exponential(size=(2, 3, 200)).round(1)
    terms[..., :20] += 2
    found = shuffle_matrix(terms, permutations=200, seed=0, threads=None)
    for scores, p, fdr in zip(found.scores, found.p, found.fdr, strict=True):
        assert_allclose(fdr, oracles.envelope(oracles.pfp(p, -scores), -scores))


def test_equal_scores_get_one_fdr_whatever_the_order_of_their_terms():
    terms = np.zeros((2, 3, 300))
    terms[:, :, :3] = [[0.1, 0.7, 2.3], [0.7, 2.3, 0.1], [2.3, 0.1, 0.7]]
    fdr = shuffle_matrix(terms, permutations=500, seed=0, threads=None).fdr
    assert_array_equal(fdr[0, :3], fdr[0, 0])


def test_nothing_to_test_gives_no_p_values():
    found = shuffle_matrix(np.ones((2, 2, 5)), scales=np.nan, permutations=20, seed=0, threads=None)
    assert np.isnan(found.p).all()


def scattered_studies(genes, sizes):
    rng = np.random.default_rng(0)
    return [
        StudyTerms(rng.permutation(genes)[:n], rng.exponential(size=(2, n)), rng.poisson(0.3, n))
        for n in sizes
    ]


def test_neither_threads_nor_the_order_of_a_studys_genes_change_anything():
    studies = scattered_studies(9000, [8000, 300, 20])
    backward = (StudyTerms(s.places[::-1], s.terms[:, ::-1], s.strata[::-1]) for s in studies)
    one, other = (
        shuffle_test(terms, genes=9000, permutations=70, seed=0, threads=threads)
        for terms, threads in ((studies, 1), (backward, 3))
    )
    assert_array_equal(one.p, other.p)
    sums = sum(np.bincount(study.places, study.terms[0], 9000) for study in studies)
    assert_allclose(one.scores[0], sums, rtol=1e-6)


def test_every_permutation_deals_each_term_once():
    (study,) = scattered_studies(9000, [8000])
    calls = StudyTerms(study.places, study.terms > 1, study.strata)
    found = shuffle_test(
        [calls], genes=9000, probes=np.ones((2, 1)), permutations=70, seed=0, threads=None
    )
    assert_allclose(found.probe_p[:, 0] * (9000 * 70 + 1) - 1, 70 * calls.terms.sum(axis=1))


@pytest.mark.parametrize("places", [[0, 5], [0, -1], [0]])
def test_places_that_do_not_fit_are_refused(places):
    study = StudyTerms(np.array(places), np.ones((2, 2)))
    with pytest.raises(cdep.InputError, match="do not fit"):
        shuffle_test([study], genes=5, permutations=1, seed=0, threads=1)
