"""RNA-seq counts: a filter for low counts, TMM factors and log2 counts per million.

Robinson and Oshlack (2010), Genome Biology 11:R25.
"""

import math

import numpy as np

from cdep._arrays import Flags, Floats
from cdep.errors import InputError
from cdep.model.decision import Decision

LEAST_READS = 10
PRIOR_READS = 2
_LEAST_SAMPLE_SHARE = 0.05
_RATIO_TRIM, _ABUNDANCE_TRIM = 0.3, 0.05


def expressed_log_cpm(counts: Floats, *, tmm: bool) -> tuple[Flags, Floats, Decision]:
    """Which genes have enough reads, and their log2 CPM."""
    if (counts < 0).any():
        raise InputError("counts cannot be negative. Set scale to log or linear.")
    reads = np.nan_to_num(counts)
    # Two samples are the smallest group, so a gene that is on in one group only stays.
    samples = max(2, math.ceil(_LEAST_SAMPLE_SHARE * counts.shape[1]))
    sizes = _library_sizes(reads)
    kept = (reads >= LEAST_READS * sizes / np.median(sizes)).sum(axis=1) >= samples
    rule = f"{LEAST_READS} reads, at the median library size, in {samples} samples or more"
    if kept.sum() < 2:
        raise InputError(f"hardly a gene has {rule}. If these are not counts, set scale.")
    reads = reads[kept]
    sizes = _library_sizes(reads) * (tmm_factors(reads) if tmm else 1)
    choice = f"{kept.sum():,} of {len(kept):,} genes kept"
    return kept, log_cpm(counts[kept], sizes), Decision("low counts", choice, f"they have {rule}")


def _library_sizes(reads: Floats) -> Floats:
    sizes: Floats = reads.sum(axis=0)
    if not sizes.all():
        raise InputError(
            f"{np.count_nonzero(sizes == 0)} sample(s) have no reads in any expressed gene. "
            "Leave them out of the groups."
        )
    return sizes


def log_cpm(counts: Floats, sizes: Floats) -> Floats:
    """The prior count grows with the library, so a zero gets the same value in every sample."""
    prior = PRIOR_READS * len(sizes) / math.fsum(sizes)
    return np.asarray(np.log2((counts / sizes + prior) * (1e6 / (1 + 2 * prior))))


def tmm_factors(counts: Floats) -> Floats:
    """Trimmed means of M values against one typical sample, scaled to multiply to one."""
    samples = np.ascontiguousarray(counts[counts.any(axis=1)].T)
    sizes = samples.sum(axis=1)
    quartiles = np.quantile(samples, 0.75, axis=1) / sizes
    if np.median(quartiles) > 0:
        oddness = np.abs(quartiles - math.fsum(quartiles) / len(sizes))
    else:
        oddness = -np.sqrt(samples).sum(axis=1)
    reference = samples[np.lexsort((sizes, oddness))[0]]
    logs = np.array([_trimmed_log_ratio(sample, reference) for sample in samples])
    return np.asarray(np.exp2(logs - math.fsum(logs) / len(logs)))


def _trimmed_log_ratio(sample: Floats, reference: Floats) -> float:
    both = (sample > 0) & (reference > 0)
    if not both.any():
        return 0.0
    pair = np.stack([sample[both], reference[both]])
    sizes = np.array([[sample.sum()], [reference.sum()]])
    shares = pair / sizes
    ratios = np.log2(shares[0] / shares[1])
    variances = ((1 - shares) / pair).sum(axis=0)
    kept = _central(ratios, _RATIO_TRIM) & _central(np.log2(shares).sum(axis=0), _ABUNDANCE_TRIM)
    kept &= variances > 0
    return float(np.average(ratios[kept], weights=1 / variances[kept])) if kept.any() else 0.0


def _central(values: Floats, trim: float) -> Flags:
    """The values whose rank (the mean rank, for ties) is outside both trimmed ends."""
    cut = math.floor(len(values) * trim)
    ordered = np.sort(values)
    low, high = ordered[cut], ordered[-1 - cut]
    kept: Flags = (values >= low) & (values <= high)
    for edge in (low, high):
        rank = (ordered.searchsorted(edge, "left") + 1 + ordered.searchsorted(edge, "right")) / 2
        if not cut + 1 <= rank <= len(values) - cut:
            kept &= values != edge
    return kept
