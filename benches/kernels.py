"""The rank product and CDEP, beside the NumPy baseline."""

import cdep
import inputs
import numpy as np
import numpy_cdep
from cdep.meta.nulls.shuffle import StudyTerms, shuffle_test
from measure import faster, note, processor, r_seconds, side_by_side, target


def one_study():
    table = inputs.frame(20_000, 20, 20)
    study, values, is_case = inputs.study_of(table, 20), table.to_numpy(), np.arange(40) < 20
    ours, single, double, theirs = side_by_side(
        lambda: cdep.rank_product(study),
        lambda: cdep.rank_product(study, threads=1),
        lambda: cdep.rank_product(study, threads=2),
        lambda: numpy_cdep.rank_product(values, is_case, 1000, np.random.default_rng(0)),
        repeats=7,
    )
    faster("one study, 20,000 genes, 20 against 20", ours, theirs, least=12)
    target("two threads against one", single / double, least=1.8)
    faster("the same against RankProd", ours, rankprod_seconds(values), least=1000)


def rankprod_seconds(values):
    """Scaled from 3 permutations to RankProd's usual 100."""
    seconds = r_seconds("RankProd", values, 20, "RP(x, y, num.perm = 3)")
    return seconds and seconds * 100 / 3


def paper_sized():
    tables = list(inputs.frames(inputs.PAPER_SIZED))
    studies = inputs.studies_of(tables)
    ours, whole, theirs = side_by_side(
        lambda: cdep.meta.cdep(studies),
        lambda: cdep.meta.cdep(inputs.studies_of(tables)),
        lambda: numpy_cdep.cdep(tables),
    )
    faster("the paper-sized job", ours, theirs, least=20)
    faster("the same, from the data frames", whole, theirs, least=10)


def ranking():
    table = inputs.frame(20_000, 20, 20)
    study, samples = inputs.study_of(table, 20), np.ascontiguousarray(table.to_numpy().T)
    differences = samples[:20] - samples[20:]
    ours, theirs = side_by_side(
        lambda: cdep.rank_product(study, null="genes", permutations=9, threads=1),
        lambda: np.argsort(differences),
    )
    pair, sort = ours / (10 * 400), theirs / 20
    detail = f"[{pair * 1e6:.0f} us against {sort * 1e6:.0f} us]"
    target("a pair under the gene null, over numpy.argsort", pair / sort, most=1 / 3, detail=detail)


def additions():
    """More permutations cost only additions and counting, so the difference gives their rate."""
    study = inputs.study_of(inputs.frame(20_000, 20, 20), 20)
    few, many = side_by_side(
        lambda: cdep.rank_product(study, permutations=1000, threads=1),
        lambda: cdep.rank_product(study, permutations=3000, threads=1),
    )
    note(f"rank product: {(many - few) / (20_000 * 2000) * 1e9:.1f} ns a gene and labelling")
    (seconds,) = side_by_side(lambda: cdep.permutation_t(study, threads=1))
    note(f"permutation t: {20_000 * 10_000 * 20 / seconds / 1e9:.1f} G additions a second a core")
    terms = np.random.default_rng(0).random((2, 50, 20_000), np.float32)
    studies = [StudyTerms(np.arange(20_000), own) for own in terms.swapaxes(0, 1)]
    options = {"genes": 20_000, "permutations": 1000, "seed": 0, "threads": 1}
    (seconds,) = side_by_side(lambda: shuffle_test(studies, **options))
    note(f"shuffle: {terms.size * 1000 / seconds / 1e9:.1f} G additions a second a core")


def main():
    note(processor())
    for benchmark in (one_study, paper_sized, ranking, additions):
        benchmark()


if __name__ == "__main__":
    main()
