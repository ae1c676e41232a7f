"""Gene sets on a run's pooled ranking, under a null that lets genes be correlated."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cdep._arrays import Arrays, Floats
from cdep._core import special
from cdep.enrichment.correlation import BETWEEN, DF, STEPS_PER_UNIT, WITHIN
from cdep.enrichment.gene_sets import AnyGeneSets
from cdep.enrichment.members import LARGEST, SMALLEST, Members
from cdep.enrichment.ranked import Ranked, RankedEnrichment
from cdep.errors import InputError
from cdep.model.results import labels
from cdep.model.run import Results

# Without samples: the least correlation that a set is given, and that guess's degrees of freedom.
_LEAST_ASSUMED, _ASSUMED_DF = 0.02, 6
_LEAST_SAMPLED_GENES = 5
_FARTHEST_DEVIATIONS = 5
_NULLS = {
    True: "Each set's mean pooled score is compared with the other genes', allowing for the "
    "correlation of its genes among the samples, and for the set's variation between studies.",
    False: "Each set's mean pooled score is compared with the other genes', allowing for the set's "
    "variation between studies. With no samples to measure it on, its genes are assumed to be as "
    f"correlated as that variation suggests of the median set, and at least {_LEAST_ASSUMED}.",
}


def by_rank(
    results: Results, sets: AnyGeneSets, smallest: int = SMALLEST, largest: int = LARGEST
) -> RankedEnrichment:
    """Test whether each set's genes have moved further up, or down, than the other genes.

    `shift` is the set's mean pooled normal score less the other genes'. For m genes with a mean
    `correlation` r, noise gives it a variance of about (1 + (m - 1) r) / m (Wu and Smyth 2012),
    and r is measured on the studies' residuals. p is two-sided, from Student's `t`.

    Args:
        results: From `cdep.run` or `cdep.load_results`. No study is read.
        sets: Whatever `load_gene_sets` takes.
        smallest, largest: Test the sets that have this many ranked genes.

    Example:
        >>> import cdep
        >>> simulation = cdep.simulate(genes=1000)
        >>> sets = simulation.truth.query("direction != 'none'").groupby("direction").groups
        >>> found = cdep.enrichment.by_rank(cdep.run(simulation.studies, None), sets)
        >>> sorted(found.significant()[["gene_set", "direction"]].to_numpy().tolist())
        [['down', 'down'], ['up', 'up']]
    """
    if not isinstance(results, Results) or WITHIN not in results.arrays:
        raise InputError(
            "Testing by rank needs the correlations between genes that cdep.run keeps, and neither "
            "one method's result nor an earlier version's folder has them. Run the sheet again, "
            "or use cdep.enrichment.preranked, which takes genes for independent."
        )
    table = results.main.table
    scores = pd.Series(results.arrays["pooled_z"], results.main.per_study.genes, float)
    names = labels(table.reindex(scores.index))
    ranked = Ranked.of(scores, names, sets, (smallest, largest))
    return _test(ranked, results.arrays)


def _test(ranked: Ranked, arrays: Arrays) -> RankedEnrichment:
    members, scores = ranked.members, _tamed(ranked.values)
    sizes, others = members.sizes, 1 - members.sizes / len(scores)
    shift = (np.add.reduceat(scores[members.rows], members.starts) / sizes - scores.mean()) / others
    within, between = (arrays[name].T[ranked.order] for name in (WITHIN, BETWEEN))
    correlation = _correlation(members, within)
    independent = 1 / (sizes * others)
    varying, pairs = _variance(members, between)[0], 1 - 1 / sizes
    # Few studies say little of one set's correlation, but enough of the median set's.
    implied = (varying * _mean_over_median(arrays[DF][1]) - independent) / pairs.clip(0.5)
    assumed = np.nan_to_num(correlation, nan=max(np.median(implied), _LEAST_ASSUMED)).clip(0, 1)
    noise = np.maximum(independent + assumed * pairs, varying)
    # Where genes have real effects, even a random set gets more or less than its share of them.
    t = shift / np.sqrt(noise + max(scores.var() - 1, 0) * independent)
    df = np.where(np.isnan(correlation), _ASSUMED_DF, arrays[DF][0]) + arrays[DF][1]
    own = {"shift": shift, "correlation": correlation, "t": t}
    p = 2 * special.student_tails(t, df)
    return ranked.result(shift > 0, own, p, np.abs(t), _NULLS[bool(arrays[DF][0])])


def _mean_over_median(df: float) -> float:
    """Of a chi-squared variable, by Wilson and Hilferty's approximation."""
    return (1 - 2 / (9 * df)) ** -3


def _tamed(scores: Floats) -> Floats:
    """Drawn in, so that one or two extreme genes cannot carry a set."""
    lower, middle, upper = np.quantile(scores, [0.16, 0.5, 0.84])
    reach = _FARTHEST_DEVIATIONS * max((upper - lower) / 2, 1)
    return scores.clip(middle - reach, middle + reach)


def _correlation(members: Members, within: NDArray[np.int8]) -> Floats:
    """The mean over a set's pairs of genes, beyond what all genes share. NaN if it is unknown."""
    variance, count = _variance(members, within)
    enough = (count >= np.minimum(members.sizes, _LEAST_SAMPLED_GENES)) & (count > 1)
    count = np.where(enough, count, np.nan)
    others = 1 - count / within.any(axis=1).sum().clip(count + 1)
    return np.asarray((variance - 1 / (count * others)) / (1 - 1 / count))


def _variance(members: Members, steps: NDArray[np.int8]) -> tuple[Floats, Floats]:
    """Of each set's mean less the other genes', and the set's count of genes that bear on it."""
    from scipy.sparse import csr_array

    known = np.asarray(steps.any(axis=1))
    count, total = members.count(known), known.sum()
    layout = np.ones(len(members.rows), np.int32), members.rows, np.r_[0, members.sizes.cumsum()]
    sums = csr_array(layout, (len(count), len(steps))) @ steps.astype(np.int32)
    rest = (steps.sum(axis=0, dtype=np.int64) - sums) / (total - count).clip(1)[:, None]
    differences = np.where(count[:, None] > 0, sums / count.clip(1)[:, None] - rest, 0)
    return np.square(differences / STEPS_PER_UNIT).sum(axis=1), count.astype(float)
