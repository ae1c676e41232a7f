"""Meta-Profile (Rhodes 2004): count the studies that call each gene."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from cdep._arrays import SIDES
from cdep.errors import require_sampling, require_share
from cdep.fdr import false_discovery
from cdep.meta.method import Method
from cdep.meta.nulls.shuffle import shuffle_test
from cdep.meta.nulls.strata import StrataStep, strata_of
from cdep.meta.panel import Panel
from cdep.model.results import MetaResult
from cdep.per_study.contrast import ratio
from cdep.per_study.p_values import p_value_step
from cdep.per_study.step import Step
from cdep.study import Study


def profile(
    studies: Iterable[Study],
    *,
    threshold: float = 0.1,
    test: str = "moderated_t",
    permutations: int = 1000,
    seed: int = 0,
    threads: int | None = None,
) -> MetaResult:
    """Count the studies in which each gene has an FDR of at most `threshold`.

    The FDR of a count comes from shuffling each study's calls among its genes. The summary's
    `best_count_up` and `best_count_down` have the least (expected + 1) / observed.

    Args:
        test: The per-study test: "moderated_t", "permutation_t" or "rank_product".

    Example:
        >>> import cdep
        >>> result = cdep.meta.profile(cdep.simulate(genes=2000).studies)
        >>> result.summary["best_count_up"] >= 2
        True
    """
    return Profile(threshold, test, permutations, seed).analyse(studies, threads)


@dataclass(frozen=True)
class Profile(Method[MetaResult]):
    threshold: float = 0.1
    test: str = "moderated_t"
    permutations: int = 1000
    seed: int = 0

    name = "profile"
    title = "Meta-Profile"
    citation = "Rhodes et al. (2004), PNAS 101:9309"

    def steps(self) -> tuple[Step, StrataStep]:
        require_share("threshold", self.threshold)
        require_sampling(self.permutations, self.seed)
        return p_value_step(self.test, self.seed), StrataStep()

    def combine(self, panel: Panel, threads: int | None) -> MetaResult:
        step, _ = self.steps()
        fdrs = (false_discovery(study.results[step]["p"]) for study in panel.studies)
        votes = panel.spread(
            (np.where(np.isnan(q), q, q <= self.threshold) for q in fdrs), np.float32
        )
        counts = np.arange(1.0, len(panel.studies) + 1)
        shuffled = shuffle_test(
            votes,
            strata=strata_of(panel),
            probes=np.array([counts, counts]),
            permutations=self.permutations,
            seed=self.seed,
            threads=threads,
        )
        expected = shuffled.probe_p * len(panel.genes)
        observed = (shuffled.scores[:, None] >= counts[:, None]).sum(axis=2)
        summary: dict[str, float | None] = {}
        for side, rates in zip(SIDES, ratio(expected + 1, observed), strict=True):
            best = None if np.isnan(rates).all() else int(np.nanargmin(rates))
            summary[f"best_count_{side}"] = None if best is None else best + 1
            summary[f"best_rate_{side}"] = None if best is None else float(rates[best])
        return self.result(
            panel,
            f"Tests whether more studies call a gene at FDR {self.threshold:g}, in one "
            "direction, than would by chance.",
            panel.tabulate(shuffled.fdr, shuffled.scores, {"count": shuffled.scores.astype(int)}),
            summary=summary,
            arrays={"expected": expected, "observed": observed},
        )
