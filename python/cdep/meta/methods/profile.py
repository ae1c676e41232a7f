"""Meta-Profile (Rhodes 2004): count the studies that call each gene."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from cdep._arrays import SIDES, Floats
from cdep.errors import require_sampling, require_share
from cdep.fdr import false_discovery
from cdep.formats.files import AnyPath
from cdep.meta.member import Studies
from cdep.meta.method import Findings, Method
from cdep.meta.nulls.shuffle import shuffle_test
from cdep.meta.nulls.strata import strata_of, stratified
from cdep.meta.panel import Panel
from cdep.model.results import MetaResult
from cdep.per_study.contrast import ratio
from cdep.per_study.p_values import PValueStep, tests_in_words
from cdep.per_study.strata import StrataStep


def profile(
    studies: Studies,
    *,
    threshold: float = 0.1,
    test: str = "moderated_t",
    permutations: int = 1000,
    seed: int = 0,
    gene_info: AnyPath | None = None,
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
    return Profile(threshold, test, permutations, seed).analyse(studies, gene_info, threads)


@dataclass(frozen=True)
class Profile(Method[MetaResult]):
    threshold: float = 0.1
    test: str = "moderated_t"
    permutations: int = 1000
    seed: int = 0

    name = "profile"
    title = "Meta-Profile"

    def steps(self) -> tuple[PValueStep, StrataStep]:
        require_share("threshold", self.threshold)
        require_sampling(self.permutations, self.seed)
        return PValueStep(self.test, self.seed), StrataStep()

    def find(self, panel: Panel) -> Findings:
        fdrs = map(false_discovery, panel.each(self.steps()[0], "p"))
        votes = (np.where(np.isnan(q), q, q <= self.threshold) for q in fdrs)
        counts = np.arange(1.0, len(panel.studies) + 1)
        shuffled = shuffle_test(
            stratified(panel, votes, strata_of(panel)),
            genes=len(panel.genes),
            probes=np.array([counts, counts]),
            permutations=self.permutations,
            seed=self.seed,
            threads=panel.threads,
        )
        expected = shuffled.probe_p * len(panel.genes)
        observed = len(panel.genes) - np.array(
            [np.sort(s).searchsorted(counts) for s in shuffled.scores]
        )
        summary: dict[str, float | None] = {}
        for side, rates in zip(SIDES, ratio(expected + 1, observed), strict=True):
            best = None if np.isnan(rates).all() else int(np.nanargmin(rates))
            summary[f"best_count_{side}"] = None if best is None else best + 1
            summary[f"best_rate_{side}"] = None if best is None else float(rates[best])
        return Findings(
            f"Tests whether more studies call a gene at FDR {self.threshold:g}, in one "
            "direction, than would by chance.",
            shuffled.p,
            shuffled.fdr,
            shuffled.scores,
            {"count": shuffled.scores.astype(int)},
            summary,
            arrays={"expected": expected, "observed": observed},
        )

    def for_ranking(self, panel: Panel) -> Self:
        return replace(self, permutations=1)

    @classmethod
    def citation(cls, result: MetaResult) -> str:
        return "Rhodes et al. (2004), PNAS 101:9309"

    @classmethod
    def sentence(cls, result: MetaResult, cited: str) -> str:
        return (
            f"Meta-Profile {cited} counted the studies in which a gene reached FDR "
            f"{result.options['threshold']:g} in {tests_in_words(result)}, against "
            f"{result.options['permutations']:,} shuffles"
        )

    @classmethod
    def evidence(cls, table: pd.DataFrame, side: str) -> Floats:
        return table[f"count_{side}"].to_numpy(float)
