"""Rhodes's 2002 meta-analysis: permutation t in each study, then S = -2 sum(ln p)."""

import functools
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from cdep._arrays import Arrays, Flags, Floats
from cdep._runtime import progress
from cdep.errors import InputError, listing, require_whole
from cdep.fdr import false_discovery, joint_false_discovery
from cdep.formats.files import AnyPath
from cdep.meta.member import Studies
from cdep.meta.method import Findings, Method
from cdep.meta.methods.rhodes_result import RhodesResult, figure
from cdep.meta.nulls.shuffle import Shuffled, StudyTerms, shuffle_test
from cdep.meta.nulls.strata import strata_of, stratified
from cdep.meta.panel import Panel
from cdep.model.calls import Cutoffs
from cdep.model.chart import Figure
from cdep.model.results import MetaResult
from cdep.per_study.permutation_t import PermutationTStep
from cdep.per_study.strata import StrataStep

__all__ = ["Rhodes", "RhodesResult", "rhodes"]

MOST_SUBSET_STUDIES = 12
_DRAWS = 20_000_000
_PUBLISHED_DRAWS = 100_000
_MOST_SHUFFLES = 20_000


def rhodes(
    studies: Studies,
    *,
    permutations: int = 10_000,
    seed: int = 0,
    draws: int | None = None,
    subsets: bool = False,
    least_q: bool = False,
    floor_p: bool = False,
    least_of_probes: bool = False,
    genes: Iterable[str] | None = None,
    as_published: bool = False,
    gene_info: AnyPath | None = None,
    threads: int | None = None,
) -> RhodesResult:
    """Test whether the studies' small p-values fall on the same genes (Rhodes 2002).

    Each gene that two or more studies measured is tested once, on those studies. The null of S
    takes one p at random from each of them, and q = p x genes / rank.

    Args:
        permutations: For each study's permutation t.
        draws: Random summary statistics: 20 million, or the paper's 100,000 as published.
        subsets: Also analyse every subset of two or more studies; see `RhodesResult.subset`.
        least_q: Give each gene its least q over those subsets. That is not corrected for the
            number of subsets, so it overstates significance.
        floor_p: Take a study's p as the plain fraction, and 1 / permutations where that is zero.
        least_of_probes: Test each probe, and give a gene the least p among its probes.
        genes: Estimate q within these genes (ids or symbols) only, as the paper does for KEGG.
        as_published: The paper's draws, `least_q`, `floor_p` and `least_of_probes`.

    Example:
        >>> import cdep
        >>> result = cdep.meta.rhodes(cdep.simulate(genes=500).studies[:3], subsets=True)
        >>> len(result.subsets)
        4
    """
    if isinstance(genes, str):
        raise InputError("genes is a list of ids or symbols, not a single string.")
    options = (subsets, least_q, floor_p, least_of_probes, genes, as_published)
    return Rhodes(permutations, seed, draws, *options).analyse(studies, gene_info, threads)


@dataclass(frozen=True)
class Rhodes(Method[RhodesResult]):
    permutations: int = 10_000
    seed: int = 0
    draws: int | None = None
    subsets: bool = False
    least_q: bool = False
    floor_p: bool = False
    least_of_probes: bool = False
    genes: Any = None
    as_published: bool = False

    name = "rhodes"
    title = "Rhodes's summary statistic"
    result_type = RhodesResult

    def __post_init__(self) -> None:
        if self.genes is not None:
            several = isinstance(self.genes, Iterable) and not isinstance(self.genes, str)
            genes = set(map(str, self.genes if several else [self.genes]))
            object.__setattr__(self, "genes", tuple(sorted(genes)))
        if self.draws is None:
            object.__setattr__(self, "draws", _PUBLISHED_DRAWS if self.as_published else _DRAWS)
        require_whole("draws", self.draws, 1, 10**11)
        for option in ("least_q", "floor_p", "least_of_probes"):
            object.__setattr__(self, option, getattr(self, option) or self.as_published)
        object.__setattr__(self, "subsets", self.subsets or self.least_q)
        super().__post_init__()

    def steps(self) -> tuple[PermutationTStep, StrataStep]:
        options = ("pooled", self.floor_p, self.least_of_probes)
        return PermutationTStep(self.permutations, self.seed, *options), StrataStep()

    def require_count(self, studies: int) -> None:
        if self.subsets and studies > MOST_SUBSET_STUDIES:
            raise InputError(
                f"Rhodes's analysis of every subset doubles with each study, and is refused past "
                f"{MOST_SUBSET_STUDIES}; there are {studies}. Use the method's defaults."
            )

    def find(self, panel: Panel) -> Findings:
        wanted = self._wanted(panel)
        tested = panel.total(~np.isnan(terms[0]) for terms in self._terms(panel)) >= 2
        offsets, scales = _common_scale(panel, self._studies(panel), tested)
        shuffled = self._shuffle(self._studies(panel), offsets, scales, panel)
        s = np.where(tested & wanted, panel.total(map(np.nan_to_num, self._terms(panel))), np.nan)
        strength, p = (np.where(wanted, each, np.nan) for each in (shuffled.scores, shuffled.p))
        fdr, joint = false_discovery(shuffled.p, -strength), joint_false_discovery(p)
        arrays, notes = self._subsets(panel), []
        arrays["subset_results"] = arrays["subset_results"][..., wanted]
        if self.least_q:
            subsets = arrays["subset_results"].astype(float)
            fdr[:, wanted] = functools.reduce(np.fmin, (false_discovery(p, -s) for s, p in subsets))
            joint[:, wanted] = functools.reduce(np.fmin, map(joint_false_discovery, subsets[:, 1]))
            notes = ["Each FDR is the least over all subsets of studies, so it is too small."]
        return Findings(
            "Tests whether a gene's one-sided p-values are smaller, taken together, "
            "than those of genes picked at random from each study.",
            p,
            fdr,
            strength,
            {"s": s, "p": shuffled.p},
            notes=tuple(notes),
            arrays=arrays,
            joint=joint,
            listed=wanted,
        )

    def explained(self, found: Findings, panel: Panel, cutoffs: Cutoffs) -> Findings:
        return replace(
            found, arrays={**found.arrays, "study_p": panel.joined(self.steps()[0], "p")}
        )

    def for_ranking(self, panel: Panel) -> Self | None:
        return None if self.subsets else replace(self, draws=1)

    @classmethod
    def citation(cls, result: MetaResult) -> str:
        return "Rhodes et al. (2002), Cancer Research 62:4427"

    @classmethod
    def sentence(cls, result: MetaResult, cited: str) -> str:
        options = result.options
        return (
            f"One-sided permutation t tests (up to {options['permutations']:,} permutations) were "
            f"combined by Rhodes's summary statistic {cited}, against {options['draws']:,} "
            "random draws"
        ) + ", taking the least q over all subsets of studies" * bool(options["least_q"])

    @classmethod
    def figures(cls, result: RhodesResult) -> list[Figure]:
        return [figure(result)]

    def _terms(self, panel: Panel) -> Iterator[Floats]:
        return (-2 * np.log(p) for p in panel.each(self.steps()[0], "p"))

    def _studies(self, panel: Panel) -> Iterator[StudyTerms]:
        strata = [0] * len(panel.studies) if self.as_published else strata_of(panel)
        return stratified(panel, self._terms(panel), strata)

    def _wanted(self, panel: Panel) -> Flags:
        if self.genes is None:
            return np.ones(len(panel.genes), bool)
        wanted = panel.genes.isin(self.genes)
        if panel.symbols is not None:
            wanted |= pd.Index(panel.symbols).isin(self.genes)
        if not wanted.any():
            raise InputError(f"no study measured any of the genes {listing(self.genes)}.")
        return wanted

    def _shuffle(
        self, studies: Iterable[StudyTerms], offsets: Floats | float, scales: Floats, panel: Panel
    ) -> Shuffled:
        tested = max(int(np.isfinite(np.atleast_2d(scales)[0]).sum()), 1)
        shuffles = min(-(-(self.draws or 1) // tested), _MOST_SHUFFLES)
        return shuffle_test(
            studies,
            genes=len(panel.genes),
            offsets=offsets,
            scales=scales,
            permutations=shuffles,
            seed=self.seed,
            threads=panel.threads,
        )

    def _subsets(self, panel: Panel) -> Arrays:
        studies, genes = len(panel.studies), len(panel.genes)
        each = list(self._studies(panel)) if self.subsets else []
        every = itertools.product((True, False), repeat=studies) if self.subsets else ()
        members = np.array([row for row in every if sum(row) >= 2], bool).reshape(-1, studies)
        results = np.empty((len(members), 2, 2, genes), np.float32)
        with progress("Subsets") as report:
            for number, row in enumerate(members):
                chosen, counts = list(itertools.compress(each, row)), np.zeros(genes)
                for study in chosen:
                    counts[study.places] += ~np.isnan(study.terms[0])
                shuffled = self._shuffle(
                    chosen, 0.0, np.where(counts == len(chosen), 1, np.nan), panel
                )
                results[number] = shuffled.scores, shuffled.p
                report(number / len(members))
        return {"subsets": members, "subset_results": results}


def _common_scale(
    panel: Panel, studies: Iterable[StudyTerms], tested: Flags
) -> tuple[Floats, Floats]:
    """An offset and a scale that put S on one footing, whichever studies measured the gene.

    Each gene's null is taken as the gamma distribution with its exact mean and variance, and that
    gamma's median and upper 0.1% point (by Wilson and Hilferty's cube) go to 0 and 1. Only the
    order among genes depends on this; the null is still the shuffle's.
    """
    mean, variance = np.zeros((2, 2, len(panel.genes)))
    for study in studies:
        measured = ~np.isnan(study.terms[0])
        strata = np.broadcast_to(study.strata, measured.shape)
        for stratum in np.unique(strata[measured]):
            members = np.flatnonzero(measured & (strata == stratum))
            mean[:, study.places[members]] += study.terms[:, members].mean(axis=1, keepdims=True)
            variance[:, study.places[members]] += study.terms[:, members].var(axis=1, keepdims=True)
    spread = np.clip(variance / np.maximum(9 * mean**2, 1e-12), 1e-6, 0.5)
    median, upper = (mean * (1 - spread + z * np.sqrt(spread)) ** 3 for z in (0, 3.09))
    # A gene that is constant everywhere has an S of zero, which must come last.
    return -np.maximum(median, 1e-3), np.where(tested, 1 / np.maximum(upper - median, 1e-3), np.nan)
