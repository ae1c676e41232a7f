"""CDEP: the consistent differential expression pattern (Tsoi 2011)."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cdep._arrays import SIDES, Arrays, Floats
from cdep.fdr import joint_false_discovery
from cdep.formats.files import AnyPath
from cdep.meta.likelihood import FalsePositiveStep
from cdep.meta.member import Studies
from cdep.meta.method import MOST_RERUNS, Findings, Method
from cdep.meta.methods import cdep_figures
from cdep.meta.methods.cdep_result import CdepResult
from cdep.meta.methods.cdep_terms import Tail, Terms
from cdep.meta.methods.rank_product import RankProductOptions
from cdep.meta.nulls.shuffle import Shuffled, shuffle_test
from cdep.meta.nulls.strata import strata_with_noise, stratified
from cdep.meta.panel import Panel
from cdep.model.calls import Cutoffs
from cdep.model.chart import Figure
from cdep.model.design import FOLD_CHANGE, HAZARD
from cdep.model.results import MetaResult
from cdep.per_study.strata import StrataStep

__all__ = ["Cdep", "CdepResult", "cdep"]

_NULL_GRID = 121
_WORST_R_HAT = 1.05
_FITS = {"map": "at its posterior mode", "mcmc": "by Markov chain Monte Carlo"}
# CDEP is starved where the pooled test calls this many genes, and this many times as many.
_PLENTY, _STARVED_RATIO = 20, 20


def cdep(
    studies: Studies,
    *,
    permutations: int = 1000,
    seed: int = 0,
    null: str | None = None,
    mixture: str = "map",
    pairs: str | None = None,
    as_published: bool = False,
    gene_info: AnyPath | None = None,
    threads: int | None = None,
) -> CdepResult:
    """Find the genes that the studies call, in one direction, more consistently than chance.

    Each study's rank product gives each gene an FDR, F. At a threshold l, the likelihood that a
    gene's calls are all false is the product over studies of r where F < l and 1 - r elsewhere,
    r being the study's false positive rate. The score is minus its log, averaged over l with
    density 2 - 2l. Its FDR comes from shuffling F among the genes within each study.

    Args:
        null: The rank product's null: "labels", or "genes" (the default as published).
        mixture: How the Beta mixture is fitted: "map", or "mcmc" with PyMC.
        pairs: "auto", or "all" (the default as published); see `cdep.rank_product`.
        as_published: Use the paper's null and every pair, and shuffle filled-in values too.
        gene_info: NCBI's gene_info file, to join Entrez ids, Ensembl ids and symbols.

    Example:
        >>> import cdep
        >>> simulation = cdep.simulate(genes=2000)
        >>> called = cdep.meta.cdep(simulation.studies).significant(fdr=0.05)
        >>> bool((simulation.truth.loc[called.index, "kind"] == "consistent").mean() > 0.9)
        True
    """
    method = Cdep(permutations, seed, null, pairs, as_published, mixture)
    return method.analyse(studies, gene_info, threads)


@dataclass(frozen=True)
class Cdep(RankProductOptions, Method[CdepResult]):
    mixture: str = "map"

    name = "cdep"
    title = "CDEP"
    list_name = "strict list"
    result_type = CdepResult

    def steps(self) -> tuple[FalsePositiveStep, StrataStep]:
        return FalsePositiveStep(self.ranks(), self.mixture), StrataStep()

    def find(self, panel: Panel) -> Findings:
        step, _ = self.steps()
        kept = ("median_f", "rates", "weights", "shapes", "diagnostics", "histogram")
        arrays: Arrays = {name: panel.stack(step, name) for name in kept}
        terms = Terms(panel, step, arrays)
        shuffled, arrays["null_scores"] = self._shuffle(terms, panel)
        arrays["null_p"] = shuffled.probe_p
        fdr = shuffled.fdr
        lowest = np.minimum(shuffled.probe_p[:, -1] * len(panel.genes), np.nanmin(fdr, axis=1))
        return Findings(
            "Tests whether the studies agree on a gene's change, in one direction, "
            "more than they would by chance.",
            shuffled.p,
            fdr,
            shuffled.scores,
            {"score": shuffled.scores},
            {f"lowest_fdr_{side}": float(v) for side, v in zip(SIDES, lowest, strict=True)},
            arrays=arrays,
        )

    def _shuffle(self, terms: Terms, panel: Panel) -> tuple[Shuffled, Floats]:
        """The shuffle, and the scores that it was probed at, up to the best that a gene can get."""
        probes = np.linspace(0, terms.best.sum(axis=1, dtype=float), _NULL_GRID, axis=1)
        if self.as_published:
            everywhere = replace(panel, places=(np.arange(len(panel.genes)),) * len(panel.studies))
            shuffled = stratified(everywhere, terms.filled(), [0] * len(panel.studies))
        else:
            shuffled = stratified(panel, terms.measured(), strata_with_noise(panel))
        found = shuffle_test(
            shuffled,
            genes=len(panel.genes),
            # A platform's gaps are no accident, so the filled-in values stay where they are.
            offsets=0.0 if self.as_published else terms.total(np.zeros_like(terms.fills)),
            scales=np.where(panel.tally["studies_measured"] == 0, np.nan, 1.0),
            probes=probes,
            permutations=self.permutations,
            seed=self.seed,
            threads=panel.threads,
        )
        return found, probes

    def explained(self, found: Findings, panel: Panel, cutoffs: Cutoffs) -> Findings:
        step, called = self.steps()[0], found.joint_fdr <= cutoffs.fdr
        terms = Terms(panel, step, found.arrays)
        cut = np.where(called, found.strength, np.inf).min(axis=1, keepdims=True)
        reachable = terms.total(terms.best) >= cut * (1 - 1e-5)
        tested = ~np.isnan(found.p[0]) & (reachable.any(axis=0) | ~called.any())
        notes = [*_starvation(found, called, tested, panel, cutoffs.fdr), *_caveats(found, panel)]
        arrays = {**found.arrays, "f": panel.joined(step, "f")}
        summary = {**found.summary, **self.pairs_used(panel, step)}
        return replace(found, notes=tuple(notes), arrays=arrays, tested=tested, summary=summary)

    def rankings_without(self, panel: Panel, whole: Any) -> Iterator[tuple[int, Floats, int]]:
        """The score is a sum over studies, so that without one study needs no rerun."""
        terms = Terms(panel, self.steps()[0], whole.arrays)
        total = np.zeros((2, len(panel.genes)))
        for own in terms.filled():
            total += own
        for index, own in enumerate(terms.filled()):
            # Rounded, so that the subtraction leaves no trace of this study in the order of ties.
            yield index, (total - own).astype(np.float32).astype(float), len(panel.studies) - 1

    def fdr_without(self, panel: Panel) -> Iterator[Floats]:
        """The studies that weigh most are shuffled again. Any other is subtracted.

        Where the null's tail falls as exp(-slope x score), taking away a study's terms T moves it
        by log(mean(exp(slope x T))) / slope.
        """
        if len(panel.studies) <= MOST_RERUNS:
            yield from super().fdr_without(panel)
            return
        found = self.find(panel)
        terms, tails = (
            Terms(panel, self.steps()[0], found.arrays),
            list(map(Tail, found.strength, found.p)),
        )
        weighty = np.argsort([-own.var(axis=1).sum() for own in terms.filled()])[:MOST_RERUNS]
        for index, own in enumerate(terms.filled()):
            if index in weighty:
                yield self.rerun_without(panel, panel.names[index])
            else:
                p = [
                    tail.without(t, s)
                    for tail, t, s in zip(tails, own, found.strength, strict=True)
                ]
                yield np.nan_to_num(joint_false_discovery(np.array(p)), nan=1.0)

    @classmethod
    def citation(cls, result: MetaResult) -> str:
        return "Tsoi et al. (2011), BMC Bioinformatics 12:438"

    @classmethod
    def sentence(cls, result: MetaResult, cited: str) -> str:
        test = _own_test(result.effect) or f"rank product ({cls.null_in_words(result)})"
        return (
            f"Genes that change consistently were identified with CDEP {cited}: each study was "
            f"tested by {test}, its false positive rate was estimated from a Beta mixture fitted "
            f"{_FITS[result.options['mixture']]}, and the expected likelihood across studies was "
            f"compared with {result.options['permutations']:,} shuffles of the genes within studies"
        )

    @classmethod
    def figures(cls, result: CdepResult) -> Iterable[Figure]:
        return cdep_figures.figures(result)

    @classmethod
    def evidence(cls, table: pd.DataFrame, side: str) -> Floats:
        return table[f"score_{side}"].to_numpy(float)


def _starvation(
    found: Findings, called: NDArray[Any], tested: NDArray[Any], panel: Panel, level: float
) -> Iterator[str]:
    pooled = joint_false_discovery(panel.pooled.p) <= level
    for side, own, others in zip(SIDES, called.sum(axis=1), pooled.sum(axis=1), strict=True):
        if not own and (lowest := found.summary[f"lowest_fdr_{side}"]) > level:
            why = f"even one called {side} in every study could not get below FDR {lowest:.2g}"
        elif others >= max(_PLENTY, _STARVED_RATIO * own):
            why = "it needs studies that each call a gene on their own, and few here do"
        else:
            continue
        yield (
            f"CDEP is starved for genes that go {side}: {why}. It calls {own:,}, and the pooled "
            f"test (random_effects) calls {others:,}."
        )
    if missed := int((pooled.any(axis=0) & ~tested).sum()):
        yield (
            "CDEP is starved for genes that few platforms have: it could not call "
            f"{int((~tested).sum()):,} of them however much they changed, and the pooled test "
            f"(random_effects) calls {missed:,} of those."
        )


def _caveats(found: Findings, panel: Panel) -> Iterator[str]:
    if test := _own_test(panel.effect):
        yield f"The rank product does not apply to this design, so each study's F is from {test}."
    for name, worst in zip(
        panel.names, found.arrays["diagnostics"][..., 0].max(axis=0), strict=True
    ):
        if worst > _WORST_R_HAT:
            yield f"The mixture's chains for study {name!r} disagree (R-hat {worst:.2f})."


def _own_test(effect: str) -> str | None:
    return (
        None if effect == FOLD_CHANGE else "Cox's model" if effect == HAZARD else "the moderated t"
    )
