"""Meta-RankProd (Hong 2006): one rank product over the pairs of all studies."""

from dataclasses import dataclass

import numpy as np

from cdep._arrays import Arrays, Flags, Floats
from cdep.fdr import false_discovery
from cdep.formats.files import AnyPath
from cdep.meta.member import Studies
from cdep.meta.method import Findings, Method
from cdep.meta.panel import Panel
from cdep.model.design import TWO_GROUPS
from cdep.model.results import MetaResult
from cdep.per_study.rank_product import RankProductStep
from cdep.per_study.step import Step, Work
from cdep.per_study.strata import constant_genes

_NULLS = {"labels": "the sample labels", "genes": "the genes within each sample"}
_GRID = 1 << 16


def rank_product(
    studies: Studies,
    *,
    permutations: int = 1000,
    seed: int = 0,
    null: str | None = None,
    pairs: str | None = None,
    as_published: bool = False,
    gene_info: AnyPath | None = None,
    threads: int | None = None,
) -> MetaResult:
    """The geometric mean of a gene's rank over every case-control pair of every study.

    A study that lacks the gene gives it the median rank. Studies are permuted independently, so
    the null is the convolution of their own nulls, each weighted by its number of pairs.

    Args:
        null: "labels", or "genes" (the default as published); see `cdep.rank_product`.
        pairs: "auto", or "all" (the default as published).

    Example:
        >>> import cdep
        >>> table = cdep.meta.rank_product(cdep.simulate(genes=500).studies).table
        >>> bool(table["rank_product_up"].between(1, 500).all())
        True
    """
    method = PooledRankProduct(permutations, seed, null, pairs, as_published)
    return method.analyse(studies, gene_info, threads)


@dataclass(frozen=True)
class RankProductOptions:
    """What the methods that rest on each study's rank product have in common."""

    permutations: int = 1000
    seed: int = 0
    null: str | None = None
    pairs: str | None = None
    as_published: bool = False

    def ranks(self) -> RankProductStep:
        """It also fills in the options whose default depends on `as_published`."""
        defaults = {"null": ("labels", "genes"), "pairs": ("auto", "all")}
        for option, (ours, theirs) in defaults.items():
            if getattr(self, option) is None:
                object.__setattr__(self, option, theirs if self.as_published else ours)
        null, guarded = str(self.null), self.null == "labels" and not self.as_published
        return RankProductStep(self.permutations, null, self.seed, str(self.pairs), guarded)

    @staticmethod
    def pairs_used(panel: Panel, step: Step) -> dict[str, list[str]]:
        sparse = [s.name for s in panel.studies if not s.results[step].get("all_pairs", True)]
        return {"studies_with_sparse_pairs": sorted(sparse)} if sparse else {}

    @staticmethod
    def null_in_words(result: MetaResult) -> str:
        options, sparse = result.options, len(result.summary.get("studies_with_sparse_pairs", ()))
        null = f"up to {options['permutations']:,} permutations of {_NULLS[options['null']]}"
        return null + f"; a fixed sparse set of pairs in the {sparse:,} largest" * bool(sparse)


@dataclass(frozen=True)
class PairedRanksStep(Step):
    """A study's rank product as its share of the pooled one. An absent gene would score zero."""

    rank_product: RankProductStep

    designs = TWO_GROUPS

    def run(self, work: Work) -> Arrays:
        found, study, genes = work.result(self.rank_product), work.permutable, len(work.study.genes)
        pairs = np.zeros(genes)
        for block in np.unique(study.blocks):
            groups = (
                study.is_case & (study.blocks == block),
                ~study.is_case & (study.blocks == block),
            )
            pairs += np.prod([np.isfinite(study.values[group]).sum(axis=0) for group in groups], 0)
        log_median = np.log((genes + 1) / 2)
        origin = log_median if self.rank_product.null == "genes" else 0.0
        weight = found["unit"] * pairs.max()
        # A constant gene is no more evidence than an absent one. But it is in the label null,
        # which it may narrow by this much.
        constant = constant_genes(work)
        narrowing = np.sqrt(1 - constant.mean()) if self.rank_product.null == "labels" else 1.0
        return {
            # Sparse pairs may miss a gene that few samples have.
            "log_rank_product": np.nan_to_num(found["log_rank_product"], nan=log_median),
            "pairs": pairs,
            "log_median": np.array(log_median),
            "term": np.where(constant, 0, found["score"] - origin) * weight * narrowing,
            "null_range": (found["null_range"] - origin) * weight,
            **{name: found[name] for name in ("null_shares", "all_pairs") if name in found},
        }


@dataclass(frozen=True)
class PooledRankProduct(RankProductOptions, Method[MetaResult]):
    name = "rank_product"
    title = "Meta-RankProd"

    def steps(self) -> tuple[PairedRanksStep]:
        return (PairedRanksStep(self.ranks()),)

    def find(self, panel: Panel) -> Findings:
        (step,) = self.steps()
        scores = panel.total(map(np.nan_to_num, panel.each(step, "term")))
        scores[:, panel.tally["studies_measured"] == 0] = np.nan
        shares = np.array([_null_share(scores[side], panel, step, side) for side in (0, 1)])
        size = len(panel.genes) * self.permutations
        p = (shares * size + 1) / (size + 1)
        return Findings(
            "Tests whether a gene changes in at least one study; large studies weigh most.",
            p,
            false_discovery(p, scores),
            -scores,
            {"rank_product": _products(panel, step), "p": p},
            self.pairs_used(panel, step),
        )

    @classmethod
    def citation(cls, result: MetaResult) -> str:
        return "Hong et al. (2006), Bioinformatics 22:2825"

    @classmethod
    def sentence(cls, result: MetaResult, cited: str) -> str:
        null = cls.null_in_words(result)
        return f"Meta-RankProd {cited} pooled the case-control pairs of all studies ({null})"


def _products(panel: Panel, step: Step) -> Floats:
    """Every study gives every gene the median rank, and then makes good the genes that it has."""
    absent = np.zeros((3, 1))

    def gains(index: int, has: Flags) -> Floats:
        own = panel.studies[index].results[step]
        pairs = own["pairs"]
        filler = pairs.max() * np.array([own["log_median"], own["log_median"], 1])[:, None]
        absent[...] += filler
        return np.where(has, np.vstack([own["log_rank_product"] * pairs, pairs]) - filler, 0)

    sums = panel.total(gains(*each) for each in enumerate(panel.has())) + absent
    return np.asarray(np.exp(sums[:2] / sums[2]))


def _null_share(scores: Floats, panel: Panel, step: Step, side: int) -> Floats:
    """The share of the null of a gene in every study that lies at or below each score."""
    if np.nanmin(scores) == np.nanmax(scores):
        # The whole null ties with them, which a smooth curve cannot show.
        return np.where(np.isnan(scores), np.nan, 1.0)
    ranges = panel.stack(step, "null_range")[side]
    # Rounding each study to the grid may lengthen it by a step.
    width = max(np.ptp(ranges, axis=1).sum(), 1e-9) / (_GRID - 2 * len(ranges))
    spectrum = np.ones(_GRID // 2 + 1, complex)
    for sides, (least, most) in zip(panel.each(step, "null_shares"), ranges, strict=True):
        shares = sides[side]
        edges = least + width * (np.arange((most - least) // width + 2) + 0.5)
        cumulative = np.interp(edges, np.linspace(least, most, len(shares)), shares, right=1)
        spectrum *= np.fft.rfft(np.diff(cumulative, prepend=0), _GRID)
    cumulative = np.maximum.accumulate(np.fft.irfft(spectrum).cumsum().clip(0, 1))
    return np.interp(scores, ranges[:, 0].sum() + width * (np.arange(_GRID) + 0.5), cumulative)
