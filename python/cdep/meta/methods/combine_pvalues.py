"""The classic ways to combine one-sided p-values."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from numbers import Real

import numpy as np
import pandas as pd

from cdep._arrays import Arrays, Floats
from cdep.errors import InputError, listing, require_choice, require_whole
from cdep.fdr import false_discovery
from cdep.formats.files import AnyPath
from cdep.meta.member import Studies
from cdep.meta.method import Findings, Method
from cdep.meta.panel import Block, Panel
from cdep.model.results import MetaResult
from cdep.per_study.contrast import ratio
from cdep.per_study.p_values import PValueStep, tests_in_words

COMBINERS = ("fisher", "stouffer", "minimum", "maximum", "ordered", "cauchy")
_TINY = 1e-300


def combine_pvalues(
    studies: Studies,
    *,
    method: str = "stouffer",
    weights: Mapping[str, float] | None = None,
    r: int | None = None,
    test: str = "moderated_t",
    seed: int = 0,
    gene_info: AnyPath | None = None,
    threads: int | None = None,
) -> MetaResult:
    """Combine each gene's one-sided p-values over the studies that measured it.

    Each direction is combined alone, so opposite changes never add up. `log10_p_up` and
    `log10_p_down` keep their precision where p itself underflows.

    Args:
        studies: Studies, or tables from limma, DESeq2, edgeR or GEO2R (frames or paths), as a
            list or by name.
        method: "fisher", "stouffer", "minimum", "maximum", "ordered" or "cauchy".
        weights: Stouffer's, by study name. By default the root of each study's size, and equal
            where a study is a table, whose size is not known.
        r: Which ordered p-value "ordered" takes; a majority of the studies by default.
        test: The per-study test: "moderated_t", "permutation_t" or "rank_product".

    Example:
        >>> import cdep
        >>> studies = cdep.simulate(genes=500).studies
        >>> cdep.meta.combine_pvalues(studies, method="fisher").options["method"]
        'fisher'
    """
    combiner = CombinedPValues(method, weights, r, test, seed)
    return combiner.analyse(studies, gene_info, threads)


@dataclass(frozen=True)
class CombinedPValues(Method[MetaResult]):
    method: str = "stouffer"
    weights: Mapping[str, float] | None = None
    r: int | None = None
    test: str = "moderated_t"
    seed: int = 0

    name = "combine_pvalues"
    title = "Combined p-values"

    def __post_init__(self) -> None:
        if self.weights is not None:
            if not isinstance(self.weights, Mapping | pd.Series):
                raise InputError(
                    "weights must map each study's name to a number (a dict or a Series)."
                )
            object.__setattr__(self, "weights", dict(self.weights))
        super().__post_init__()

    def steps(self) -> tuple[PValueStep]:
        require_choice("method", self.method, COMBINERS)
        for option, owner in (("weights", "stouffer"), ("r", "ordered")):
            if getattr(self, option) is not None and self.method != owner:
                raise InputError(f"{option} applies only to method={owner!r}.")
        return (PValueStep(self.test, self.seed),)

    def require_count(self, studies: int) -> None:
        if self.r is not None:
            require_whole("r", self.r, 1, studies)

    def find(self, panel: Panel) -> Findings:
        found = panel.by_blocks(partial(self._combined, self._weights(panel)))
        log_p, evidence = found["log_p"], found["evidence"]
        return Findings(
            f"Tests whether a gene changes in at least one study (the {self.method} combination).",
            np.exp(evidence),
            false_discovery(np.exp(evidence), evidence),
            -log_p,
            {"p": np.exp(log_p), "log10_p": log_p / np.log(10)},
        )

    @classmethod
    def citation(cls, result: MetaResult) -> str:
        return "Whitlock (2005), Journal of Evolutionary Biology 18:1368"

    @classmethod
    def sentence(cls, result: MetaResult, cited: str) -> str:
        way = result.options["method"].title()
        return f"The p-values of {tests_in_words(result)} were combined by the {way} method {cited}"

    @classmethod
    def evidence(cls, table: pd.DataFrame, side: str) -> Floats:
        return -table[f"log10_p_{side}"].to_numpy(float)

    def _combined(self, weights: Floats, block: Block) -> Arrays:
        p = block.matrix(self.steps()[0], "p").clip(_TINY)
        counts = (~np.isnan(p[0])).sum(axis=0).astype(float)
        counts[counts == 0] = np.nan
        quiet = np.zeros(len(counts), bool)
        if self.method == "stouffer":
            log_p = _stouffer(p, weights)
        elif self.method in ("fisher", "cauchy"):
            log_p = (_fisher if self.method == "fisher" else _cauchy)(p, counts)
        else:
            ranks = {"minimum": 1, "maximum": counts, "ordered": self.r or p.shape[1] // 2 + 1}
            log_p, chosen = _ordered(p, counts, np.broadcast_to(ranks[self.method], counts.shape))
            # A quiet gene has p near a half everywhere, and a half to the n-th power is small.
            quiet = (chosen >= 0.5) & ~np.isnan(log_p) & (self.method != "minimum")
        return {"log_p": log_p, "evidence": np.where(quiet, 0, log_p)}

    def _weights(self, panel: Panel) -> Floats:
        if self.weights is None:
            sizes = np.array([sum(study.roster.design.sizes) for study in panel.studies], float)
            return np.sqrt(sizes) if sizes.all() else np.ones_like(sizes)
        given = (self.weights.get(name) for name in panel.names)
        weights = np.array([each if isinstance(each, Real) else np.nan for each in given], float)
        if not (usable := (weights > 0) & (weights < np.inf)).all():
            lacking = np.array(panel.names)[~usable]
            raise InputError(f"weights needs a positive number for {listing(lacking)}.")
        return np.asarray(weights / weights.max())


def _signed_tails(p: Floats) -> tuple[Floats, Floats]:
    """A p-value next to 1 would score minus infinity, so it mirrors the other direction's.

    That keeps the digits of a strong change the other way. A constant gene has a permutation p of
    1 both ways, and comes out as no evidence.
    """
    mirrored = p > 1 - 1e-9
    return np.where(mirrored, -1.0, 1.0), np.where(mirrored, np.minimum(p[::-1], 0.5), p)


def _stouffer(p: Floats, weights: Floats) -> Floats:
    from scipy.special import log_ndtr, ndtri

    sign, tail = _signed_tails(p)
    z = sign * ndtri(tail) * weights[:, None]
    spread = np.sqrt((~np.isnan(p[0]) * weights[:, None] ** 2).sum(axis=0))
    return log_ndtr(ratio(np.nansum(z, axis=1), spread))


def _fisher(p: Floats, counts: Floats) -> Floats:
    """With 2n degrees of freedom, the chi-squared tail is a Poisson sum of n terms."""
    half = np.maximum(-np.nansum(np.log(p), axis=1), _TINY)
    term, total = np.zeros_like(half), np.where(np.isnan(counts), np.nan, np.zeros_like(half))
    for order in range(1, p.shape[1]):
        term += np.log(half / order)
        np.logaddexp(total, term, out=total, where=order < counts)
    return np.asarray(np.minimum(total - half, 0))


def _cauchy(p: Floats, counts: Floats) -> Floats:
    sign, tail = _signed_tails(p)
    statistic = np.nansum(sign / np.tan(np.pi * tail), axis=1) / counts
    return np.asarray(np.log(np.arctan2(1, statistic) / np.pi))


def _ordered(p: Floats, counts: Floats, ranks: Floats) -> tuple[Floats, Floats]:
    """The log p, and the r-th least p itself, which for n uniform ones is Beta(r, n - r + 1)."""
    from scipy.special import betainc, betaln

    ranks = np.where(ranks <= counts, ranks, np.nan)
    places = np.nan_to_num(ranks - 1).astype(np.intp)[None, None]
    chosen = np.take_along_axis(np.sort(p, axis=1), places, axis=1)[:, 0]
    rest = counts - ranks + 1
    tail = betainc(ranks, rest, chosen)
    leading_term = ranks * np.log(chosen) - np.log(ranks) - betaln(ranks, rest)
    return np.where(tail > _TINY, np.log(np.maximum(tail, _TINY)), leading_term), chosen
