"""RNA-seq counts: a filter for low counts, TMM factors and log2 counts per million.

Robinson and Oshlack (2010), Genome Biology 11:R25.
"""

import math

import numpy as np

from cdep._arrays import Flags, Floats
from cdep.errors import InputError
from cdep.model.decision import Decision
from cdep.prepare.shape import take_rows

LEAST_READS = 10
PRIOR_READS = 2
_LEAST_SAMPLE_SHARE = 0.05
_RATIO_TRIM, _ABUNDANCE_TRIM = 0.3, 0.05


def expressed_log_cpm(counts: Floats, *, tmm: bool) -> tuple[Flags, Floats, Decision]:
    """Which genes have enough reads, and their log2 CPM."""
    if (counts < 0).any():
        raise InputError("counts cannot be negative. Set scale to log or linear.")
    kept, sizes, samples = expressed(counts, LEAST_READS, tmm=tmm)
    choice = f"{kept.sum():,} of {len(kept):,} genes kept"
    reason = (
        f"they have {LEAST_READS} reads, at the median library size, in {samples} samples or more"
    )
    logs = log_cpm(take_rows(counts, np.flatnonzero(kept)), sizes)
    return kept, logs, Decision("low counts", choice, reason)


def expressed(values: Floats, least: float, *, tmm: bool) -> tuple[Flags, Floats, int]:
    """The rows that reach `least` in enough samples; the library sizes; how many are enough."""
    gaps = np.isnan(values)
    reads = np.where(gaps, 0, values) if gaps.any() else values
    # Two samples are the smallest group, so a gene that is on in one group only stays.
    samples = max(2, math.ceil(_LEAST_SAMPLE_SHARE * values.shape[1]))
    sizes = _library_sizes(reads)
    kept = (reads >= least * sizes / np.median(sizes)).sum(axis=1) >= samples
    if kept.sum() < 2:
        raise InputError(
            f"hardly a gene has {least:.3g} reads in {samples} samples or more. "
            "If these are not counts, set scale."
        )
    reads = take_rows(reads, np.flatnonzero(kept))
    # A gap in a large gene would shrink its sample's total, but TMM's factor makes up for that.
    return kept, _library_sizes(reads) * (tmm_factors(reads) if tmm else 1), samples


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
    samples = take_rows(counts, np.flatnonzero(counts.any(axis=1))).T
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
    if not len(both := np.flatnonzero((sample > 0) & (reference > 0))):
        return 0.0
    own, other = sample[both], reference[both]
    own_share, other_share = own / sample.sum(), other / reference.sum()
    ratios = np.log2(own_share / other_share)
    variances = (1 - own_share) / own + (1 - other_share) / other
    abundances = np.log2(own_share) + np.log2(other_share)
    central = _central(ratios, _RATIO_TRIM) & _central(abundances, _ABUNDANCE_TRIM)
    kept = np.flatnonzero(central & (variances > 0))
    return float(np.average(ratios[kept], weights=1 / variances[kept])) if len(kept) else 0.0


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
