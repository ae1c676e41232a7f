"""Rhodes's 2002 meta-analysis: permutation t in each study, then S = -2 sum(ln p)."""

import functools
import itertools
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cdep._arrays import Arrays, Flags, Floats
from cdep._runtime import progress
from cdep.errors import InputError, listing, require_whole
from cdep.fdr import false_discovery
from cdep.meta.method import Method
from cdep.meta.nulls.shuffle import Shuffled, shuffle_test
from cdep.meta.nulls.strata import Strata, StrataStep, strata_of
from cdep.meta.panel import Panel
from cdep.model.results import MetaResult
from cdep.per_study.permutation_t import PermutationTStep
from cdep.per_study.step import by_side
from cdep.study import Study

MOST_SUBSET_STUDIES = 12
_DRAWS = 20_000_000
_PUBLISHED_DRAWS = 100_000
_MOST_SHUFFLES = 20_000


def rhodes(
    studies: Iterable[Study],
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
    threads: int | None = None,
) -> "RhodesResult":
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
    chosen = None if genes is None else tuple(sorted(set(map(str, genes))))
    options = (subsets, least_q, floor_p, least_of_probes, chosen, as_published)
    return Rhodes(permutations, seed, draws, *options).analyse(studies, threads)


@dataclass(frozen=True, eq=False, repr=False)
class RhodesResult(MetaResult):
    """A `MetaResult` with each study's p-values, and each subset's analysis if it was asked for."""

    @property
    def subsets(self) -> list[tuple[str, ...]]:
        members = self.arrays["subsets"]
        return [tuple(sorted(itertools.compress(self.studies, row))) for row in members]

    def subset(self, studies: Iterable[str]) -> pd.DataFrame:
        """The genes that all of `studies` measured. One study alone gives its own p and q."""
        names = (studies,) if isinstance(studies, str) else tuple(sorted(studies))
        if len(names) == 1 and names[0] in self.studies:
            p = self.arrays["study_p"][:, self.studies.index(names[0])].astype(float)
            s = -2 * np.log(p)
        elif names in self.subsets:
            s, p = self.arrays["subset_results"][self.subsets.index(names)].astype(float)
        else:
            raise InputError(f"no analysis of the subset {listing(names)}; pass subsets=True.")
        table = pd.DataFrame(by_side({"s": s, "p": p, "fdr": false_discovery(p, -s)}), self.genes)
        return table.iloc[np.argsort(-s.max(axis=0), kind="stable")].dropna()


@dataclass(frozen=True)
class Rhodes(Method[RhodesResult]):
    permutations: int = 10_000
    seed: int = 0
    draws: int | None = None
    subsets: bool = False
    least_q: bool = False
    floor_p: bool = False
    least_of_probes: bool = False
    genes: tuple[str, ...] | None = None
    as_published: bool = False

    name = "rhodes"
    title = "Rhodes's summary statistic"
    citation = "Rhodes et al. (2002), Cancer Research 62:4427"
    result_type = RhodesResult

    def __post_init__(self) -> None:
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

    def combine(self, panel: Panel, threads: int | None) -> RhodesResult:
        study_p = panel.matrix(self.steps()[0], "p")
        terms, wanted = -2 * np.log(study_p), self._wanted(panel)
        tested = (~np.isnan(terms[0])).sum(axis=0) >= 2
        strata = np.zeros(terms.shape[1:], np.uint8) if self.as_published else strata_of(panel)
        shuffled = self._shuffle(terms, strata, *_common_scale(terms, strata, tested), threads)
        s = np.where(tested & wanted, np.nansum(terms, axis=1), np.nan)
        strength = np.where(wanted, shuffled.scores, np.nan)
        fdr = false_discovery(shuffled.p, -strength)
        arrays = {"study_p": study_p.astype(np.float32), **self._subsets(terms, strata, threads)}
        arrays |= {name: arrays[name][..., wanted] for name in ("study_p", "subset_results")}
        if self.least_q:
            each = (false_discovery(p, -s) for s, p in arrays["subset_results"].astype(float))
            fdr[:, wanted] = functools.reduce(np.fmin, each)
        table = panel.tabulate(fdr, strength, {"s": s, "p": shuffled.p})
        return self.result(
            panel,
            "Tests whether a gene's one-sided p-values are smaller, taken together, "
            "than those of genes picked at random from each study.",
            table if wanted.all() else table[table.index.isin(panel.genes[wanted])],
            notes=["Each FDR is the least over all subsets of studies, so it is too small."]
            if self.least_q
            else [],
            arrays=arrays,
        )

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
        self,
        terms: Floats,
        strata: Strata,
        offsets: Floats | float,
        scales: Floats,
        threads: int | None,
    ) -> Shuffled:
        tested = max(int(np.isfinite(np.atleast_2d(scales)[0]).sum()), 1)
        shuffles = min(-(-(self.draws or 1) // tested), _MOST_SHUFFLES)
        return shuffle_test(
            terms,
            strata=strata,
            offsets=offsets,
            scales=scales,
            permutations=shuffles,
            seed=self.seed,
            threads=threads,
        )

    def _subsets(self, terms: Floats, strata: Strata, threads: int | None) -> Arrays:
        _, studies, genes = terms.shape
        every = itertools.product((True, False), repeat=studies) if self.subsets else ()
        members = np.array([row for row in every if sum(row) >= 2], bool).reshape(-1, studies)
        results = np.empty((len(members), 2, 2, genes), np.float32)
        with progress("Subsets") as report:
            for number, row in enumerate(members):
                in_all = np.where(np.isnan(terms[0, row]).any(axis=0), np.nan, 1.0)
                shuffled = self._shuffle(terms[:, row], strata[row], 0.0, in_all, threads)
                results[number] = shuffled.scores, shuffled.p
                report(number / len(members))
        return {"subsets": members, "subset_results": results}


def _common_scale(terms: Floats, strata: Strata, tested: Flags) -> tuple[Floats, Floats]:
    """An offset and a scale that put S on one footing, whichever studies measured the gene.

    Each gene's null is taken as the gamma distribution with its exact mean and variance, and that
    gamma's median and upper 0.1% point (by Wilson and Hilferty's cube) go to 0 and 1. Only the
    order among genes depends on this; the null is still the shuffle's.
    """
    mean, variance = np.zeros((2, 2, terms.shape[2]))
    for row, own in zip(terms.swapaxes(0, 1), strata, strict=True):
        measured = ~np.isnan(row[0])
        for stratum in np.unique(own[measured]):
            members = np.flatnonzero(measured & (own == stratum))
            mean[:, members] += row[:, members].mean(axis=1, keepdims=True)
            variance[:, members] += row[:, members].var(axis=1, keepdims=True)
    spread = np.clip(variance / np.maximum(9 * mean**2, 1e-12), 1e-6, 0.5)
    median, upper = (mean * (1 - spread + z * np.sqrt(spread)) ** 3 for z in (0, 3.09))
    # A gene that is constant everywhere has an S of zero, which must come last.
    return -np.maximum(median, 1e-3), np.where(tested, 1 / np.maximum(upper - median, 1e-3), np.nan)
