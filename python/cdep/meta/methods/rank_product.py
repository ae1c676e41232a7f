"""Meta-RankProd (Hong 2006): one rank product over the pairs of all studies."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from cdep._arrays import Arrays, Floats
from cdep.fdr import false_discovery
from cdep.meta.method import Method
from cdep.meta.methods.cdep import default_null
from cdep.meta.nulls.strata import constant_genes
from cdep.meta.panel import Panel
from cdep.model.results import MetaResult
from cdep.per_study.rank_product import RankProductStep
from cdep.per_study.step import Step, Work
from cdep.study import Study

_GRID = 1 << 16


def rank_product(
    studies: Iterable[Study],
    *,
    permutations: int = 1000,
    seed: int = 0,
    null: str | None = None,
    as_published: bool = False,
    threads: int | None = None,
) -> MetaResult:
    """The geometric mean of a gene's rank over every case-control pair of every study.

    A study that lacks the gene gives it the median rank. Studies are permuted independently, so
    the null is the convolution of their own nulls, each weighted by its number of pairs.

    Args:
        null: "labels", or "genes" (the default as published); see `cdep.rank_product`.

    Example:
        >>> import cdep
        >>> table = cdep.meta.rank_product(cdep.simulate(genes=500).studies).table
        >>> bool(table["rank_product_up"].between(1, 500).all())
        True
    """
    null = default_null(as_published) if null is None else null
    return PooledRankProduct(permutations, seed, null, as_published).analyse(studies, threads)


@dataclass(frozen=True)
class PairedRanksStep(Step):
    """A study's rank product as its share of the pooled one. An absent gene would score zero."""

    rank_product: RankProductStep

    def run(self, work: Work) -> Arrays:
        found, study = work.result(self.rank_product), work.study
        pairs = np.zeros(len(study.genes))
        for block in np.unique(study.blocks):
            groups = (
                study.is_case & (study.blocks == block),
                ~study.is_case & (study.blocks == block),
            )
            pairs += np.prod([np.isfinite(study.values[group]).sum(axis=0) for group in groups], 0)
        log_median = np.log((len(study.genes) + 1) / 2)
        origin = log_median if self.rank_product.null == "genes" else 0.0
        weight = found["unit"] * pairs.max()
        # A constant gene is no more evidence than an absent one. But it is in the label null,
        # which it may narrow by this much.
        constant = constant_genes(work)
        narrowing = np.sqrt(1 - constant.mean()) if self.rank_product.null == "labels" else 1.0
        return {
            "log_rank_product": found["log_rank_product"],
            "pairs": pairs,
            "log_median": np.array(log_median),
            "term": np.where(constant, 0, found["score"] - origin) * weight * narrowing,
            "null_range": (found["null_range"] - origin) * weight,
            "null_shares": found["null_shares"],
        }


@dataclass(frozen=True)
class PooledRankProduct(Method[MetaResult]):
    permutations: int = 1000
    seed: int = 0
    null: str = "labels"
    as_published: bool = False

    name = "rank_product"
    title = "Meta-RankProd"
    citation = "Hong et al. (2006), Bioinformatics 22:2825"

    def steps(self) -> tuple[PairedRanksStep]:
        return (PairedRanksStep(RankProductStep(self.permutations, self.null, self.seed)),)

    def combine(self, panel: Panel, threads: int | None) -> MetaResult:
        (step,) = self.steps()
        studies = [study.results[step] for study in panel.studies]
        pairs = panel.matrix(step, "pairs")
        pairs = np.where(panel.measured, pairs, np.nanmax(pairs, axis=1, keepdims=True))
        medians = np.array([study["log_median"] for study in studies])[:, None]
        logs = np.where(panel.measured, panel.matrix(step, "log_rank_product"), medians)
        products = np.exp((logs * pairs).sum(axis=1) / pairs.sum(axis=0))
        scores = np.nansum(panel.matrix(step, "term"), axis=1)
        scores[:, ~panel.measured.any(axis=0)] = np.nan
        shares = np.array([_null_share(scores[side], studies, side) for side in (0, 1)])
        size = len(panel.genes) * self.permutations
        p = (shares * size + 1) / (size + 1)
        return self.result(
            panel,
            "Tests whether a gene changes in at least one study; large studies weigh most.",
            panel.tabulate(false_discovery(p, scores), -scores, {"rank_product": products, "p": p}),
        )


def _null_share(scores: Floats, studies: list[Arrays], side: int) -> Floats:
    """The share of the null of a gene in every study that lies at or below each score."""
    if np.nanmin(scores) == np.nanmax(scores):
        # The whole null ties with them, which a smooth curve cannot show.
        return np.where(np.isnan(scores), np.nan, 1.0)
    ranges = np.array([study["null_range"][side] for study in studies])
    # Rounding each study to the grid may lengthen it by a step.
    step = max(np.ptp(ranges, axis=1).sum(), 1e-9) / (_GRID - 2 * len(studies))
    spectrum = np.ones(_GRID // 2 + 1, complex)
    for study, (least, most) in zip(studies, ranges, strict=True):
        shares = study["null_shares"][side]
        edges = least + step * (np.arange((most - least) // step + 2) + 0.5)
        cumulative = np.interp(edges, np.linspace(least, most, len(shares)), shares, right=1)
        spectrum *= np.fft.rfft(np.diff(cumulative, prepend=0), _GRID)
    cumulative = np.maximum.accumulate(np.fft.irfft(spectrum).cumsum().clip(0, 1))
    return np.interp(scores, ranges[:, 0].sum() + step * (np.arange(_GRID) + 0.5), cumulative)
