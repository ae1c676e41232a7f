"""The rank product of one study."""

from dataclasses import dataclass, replace

import numpy as np

from cdep import _core
from cdep._arrays import Arrays
from cdep._runtime import runtime
from cdep.errors import require_choice, require_sampling
from cdep.model.design import TWO_GROUPS
from cdep.model.results import StudyResult
from cdep.per_study.contrast import Contrast, t_statistic
from cdep.per_study.step import Step, Work
from cdep.per_study.variance_prior import fit_variance_prior
from cdep.study import Study

NULLS = ("labels", "genes")
PAIRS = ("auto", "all")
_COMPLETE_SHRINKAGE = 1e6


def rank_product(
    study: Study,
    *,
    permutations: int = 1000,
    null: str = "labels",
    pairs: str = "auto",
    seed: int = 0,
    threads: int | None = None,
) -> StudyResult:
    """The geometric mean of each gene's rank over case-control pairs (Breitling 2004).

    Args:
        null: "labels" permutes the samples' labels within blocks, and pools each gene's
            standardised log rank product. "genes" shuffles the genes within each array, as
            RankProd 2 does; it takes all genes to be equally noisy, and real ones are not.
        pairs: "all" compares every case with every control, in time quadratic in samples.
            "auto" does so up to 112 samples a block. Past that it compares a fixed set of pairs
            that ignores the labels, in linear time. The result's `pairs` says which was done.

    Example:
        >>> import cdep
        >>> study = cdep.simulate(genes=500).studies[0]
        >>> list(cdep.rank_product(study).table.columns[:3])
        ['log2_fold_change', 'rank_product_up', 'rank_product_down']
    """
    work = Work(study, threads)
    found = work.named_result(RankProductStep(permutations, null, seed, pairs))
    columns = {name: found[name] for name in ("p", "pfp", "fdr")}
    products = np.exp(found["log_rank_product"])
    result = work.tabulate("rank_product", {"rank_product": products, **columns})
    return replace(result, pairs="all" if found["all_pairs"] else "sparse")


@dataclass(frozen=True)
class RankProductStep(Step):
    """Among its arrays, `all_pairs` says whether every pair was compared.

    `guarded` allows for a small group that is the noisier, as the methods across studies do.
    """

    permutations: int
    null: str
    seed: int
    pairs: str = "auto"
    guarded: bool = False

    designs = TWO_GROUPS

    def __post_init__(self) -> None:
        require_sampling(self.permutations, self.seed)
        require_choice("null", self.null, NULLS)
        require_choice("pairs", self.pairs, PAIRS)

    def run(self, work: Work) -> Arrays:
        prior_df = _prior_df(work.contrast) if self.null == "labels" else None
        samples = work.permutable
        if self.guarded and (unequal := work.unequal_variance):
            t = t_statistic(work.contrast.fold_change, work.contrast.standard_error)
            samples = unequal.evened(samples, t)
        with runtime(f"Rank product of {work.study.name}", work.threads) as machine:
            return _core.rank_product(
                samples,
                self.permutations,
                prior_df,
                self.pairs == "all",
                self.seed,
                machine,
            )


def _prior_df(contrast: Contrast) -> float:
    variance = contrast.variance
    varying = (variance > 0) & (variance < np.inf)
    prior_df, _ = fit_variance_prior(variance[varying], contrast.residual_df[varying])
    return min(prior_df, _COMPLETE_SHRINKAGE)
