"""One-sided permutation t tests, as in Rhodes 2002."""

from dataclasses import dataclass, replace

import numpy as np

from cdep import _core
from cdep._arrays import Arrays, Floats
from cdep._runtime import runtime
from cdep.errors import require_choice, require_sampling
from cdep.fdr import false_discovery
from cdep.model.design import TWO_GROUPS, Samples
from cdep.model.results import StudyResult
from cdep.per_study.contrast import ratio, t_statistic
from cdep.per_study.step import Step, Work
from cdep.study import Study


def permutation_t(
    study: Study,
    *,
    permutations: int = 10_000,
    variance: str = "pooled",
    seed: int = 0,
    threads: int | None = None,
) -> StudyResult:
    """Each gene's t against its own values under permuted labels, within blocks.

    p is (count + 1) / (permutations + 1), or exact where there are no more labellings than
    `permutations`. `fdr_up` and `fdr_down` are Rhodes's q-values, made monotone.

    Args:
        variance: "pooled", or "welch" for groups that differ in spread (without blocks).

    Example:
        >>> import cdep
        >>> table = cdep.permutation_t(cdep.simulate(genes=500).studies[3]).table
        >>> float(table["p_up"].min())  # 3 against 3 has 20 labellings
        0.05
    """
    work = Work(study, threads)
    p = work.named_result(PermutationTStep(permutations, seed, variance))["p"]
    error = _welch_error(work.permutable) if variance == "welch" else work.contrast.standard_error
    t = t_statistic(work.contrast.fold_change, error)
    return work.tabulate("permutation_t", {"t": t, "p": p, "fdr": false_discovery(p)})


@dataclass(frozen=True)
class PermutationTStep(Step):
    permutations: int
    seed: int
    variance: str = "pooled"
    floored: bool = False
    """The paper's p: the plain fraction, and 1 / permutations where that is zero."""
    least_of_probes: bool = False

    designs = TWO_GROUPS

    def __post_init__(self) -> None:
        require_sampling(self.permutations, self.seed)
        require_choice("variance", self.variance, ("pooled", "welch"))

    def run(self, work: Work) -> Arrays:
        probes = work.study.probes if self.least_of_probes else None
        with runtime(f"Permutation t of {work.study.name}", work.threads) as machine:
            samples = work.permutable
            if probes is not None:
                each = work.study.design.permutable(probes.values, machine)
                samples = replace(samples, values=each.values)
            counts, enumerated = _core.permutation_t(
                samples, self.variance == "welch", self.permutations, self.seed, machine
            )
        reached, total = counts.T[:2].astype(float), np.where(counts[:, 2], counts[:, 2], np.nan)
        plain = enumerated or self.floored
        p = np.maximum(reached, 1) / total if plain else (reached + 1) / (total + 1)
        if probes is not None:
            p = np.fmin.reduceat(p, probes.starts, axis=1)
        return {"p": np.where(np.isnan(work.contrast.fold_change), np.nan, p)}


def _welch_error(samples: Samples) -> Floats:
    squared = np.zeros(samples.values.shape[1])
    for group in (samples.values[samples.is_case], samples.values[~samples.is_case]):
        size = np.isfinite(group).sum(axis=0).astype(float)
        # Measured from one of its own values, a constant gene has exactly no variance.
        offsets = group - np.fmin.reduce(group, axis=0)
        squares = np.nansum((offsets - ratio(np.nansum(offsets, axis=0), size)) ** 2, axis=0)
        squared += ratio(squares, size * (size - 1))
    return np.sqrt(squared)
