"""Replicability: changed in at least r studies, by AdaFilter."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from cdep._arrays import Arrays, Floats
from cdep._core import special
from cdep.errors import require_whole
from cdep.fdr import false_discovery
from cdep.formats.files import AnyPath
from cdep.meta.member import Studies
from cdep.meta.method import Findings, Method
from cdep.meta.panel import Block, Panel
from cdep.model.effects import spread
from cdep.model.results import MetaResult
from cdep.per_study.p_values import PValueStep, tests_in_words

_MANY_STUDIES = 10


def replicability(
    studies: Studies,
    *,
    r: int | None = None,
    test: str = "moderated_t",
    seed: int = 0,
    gene_info: AnyPath | None = None,
    threads: int | None = None,
) -> MetaResult:
    """Test whether each gene changes, in one direction, in at least `r` studies.

    With a gene's n sorted one-sided p-values, F = (n - r + 1) p(r-1) and S = (n - r + 1) p(r).
    Its adjusted value is the monotone envelope of S x #{F <= S} / rank(S) (Wang, Gui, Su, Sabatti
    and Owen 2022). A gene that fewer than `r` studies measured is not tested.

    That rests on one study's p, so it fades as studies are added. Past ten of them, a gene may
    also pass by Fisher's test of its n - r + 1 weakest studies, and each test gets half the FDR.

    Args:
        studies: Studies, or tables from limma, DESeq2, edgeR or GEO2R (frames or paths), as a
            list or by name.
        r: A majority of the studies by default.
        test: The per-study test: "moderated_t", "permutation_t" or "rank_product".

    Example:
        >>> import cdep
        >>> cdep.meta.replicability(cdep.simulate(genes=500).studies).summary["r"]
        4
    """
    return Replicability(r, test, seed).analyse(studies, gene_info, threads)


@dataclass(frozen=True)
class Replicability(Method[MetaResult]):
    r: int | None = None
    test: str = "moderated_t"
    seed: int = 0

    name = "replicability"
    title = "Replicability (AdaFilter)"

    def steps(self) -> tuple[PValueStep]:
        return (PValueStep(self.test, self.seed),)

    def require_count(self, studies: int) -> None:
        if self.r is not None:
            require_whole("r", self.r, 1, studies)

    def find(self, panel: Panel) -> Findings:
        count, r = len(panel.studies), self._least(len(panel.studies))
        middles = panel.by_blocks(partial(_middles, self.steps()[0], r))
        found = _conjunctions(middles, r, count, np.full((2, len(panel.genes)), np.nan))
        fdr, joint = (_adjusted(found, rows) for rows in (2, 1))
        p = found["selection"]
        if "fisher" in found:
            p = 2 * np.fmin(p, found["fisher"])
        return Findings(
            f"Tests whether a gene changes the same way in at least {r} of the {count} studies.",
            p,
            fdr,
            -p,
            {"p": np.minimum(p, 1)},
            {"r": int(r)},
            joint=joint,
        )

    def fdr_without(self, panel: Panel) -> Iterator[Floats]:
        """Taking a study away moves each gene's sorted p-values by at most one place."""
        (step,), count = self.steps(), len(panel.studies) - 1
        middles = panel.by_blocks(partial(_middles, step, r := self._least(count)))
        for p, places in zip(panel.each(step, "p"), panel.places, strict=True):
            own = spread([p], [places], len(panel.genes))[:, 0]
            yield np.nan_to_num(_adjusted(_conjunctions(middles, r, count, own), 1), nan=1.0)

    def _least(self, studies: int) -> int:
        return min(self.r or studies // 2 + 1, studies)

    @classmethod
    def citation(cls, result: MetaResult) -> str:
        return "Wang, Gui, Su, Sabatti and Owen (2022), Annals of Statistics 50:1890"

    @classmethod
    def sentence(cls, result: MetaResult, cited: str) -> str:
        count, also = (
            len(result.studies),
            " and Fisher's partial conjunction test, each at half the FDR",
        )
        return (
            f"Change in at least {result.summary['r']} of the {count} studies was tested with "
            f"AdaFilter {cited}{also * (count > _MANY_STUDIES)}, on {tests_in_words(result)}"
        )


def _middles(step: PValueStep, r: int, block: Block) -> Arrays:
    """Each gene's sorted p-values at r - 1, r and r + 1, their number, and their logs from r on."""
    ordered = block.matrix(step, "p")
    ordered.sort(axis=1)
    ends = {-1: 0.0, len(block.studies): np.nan}
    rows = [
        np.full_like(ordered[:, 0], ends[n]) if n in ends else ordered[:, n]
        for n in (r - 2, r - 1, r)
    ]
    logs = np.zeros_like(rows[0])
    for row in ordered[:, r - 1 :].swapaxes(0, 1) if len(block.studies) > _MANY_STUDIES else ():
        logs += _logs(row)
    return {"around": np.array(rows), "count": (~np.isnan(ordered)).sum(axis=1), "logs": logs}


def _conjunctions(middles: Arrays, r: int, studies: int, removed: Floats) -> Arrays:
    """The tests without the p-values in `removed`, which is NaN where there is none to remove."""
    before, at, after = middles["around"]
    others = middles["count"] - ~np.isnan(removed) - r + 1
    others = np.where(others > 0, others, np.nan)
    found = {
        "selection": others * np.where(removed <= at, after, at),
        "filtering": others * np.where((removed <= before) & (r > 1), at, before),
    }
    if studies > _MANY_STUDIES:
        logs = middles["logs"] - _logs(np.where(removed <= at, at, removed))
        tails = special.chi_square_tails(2 * np.maximum(-logs, 0).ravel(), 2 * others.ravel())
        found["fisher"] = np.where(others > 0, tails.reshape(others.shape), np.nan)
    return found


def _logs(p: Floats) -> Floats:
    return np.asarray(np.nan_to_num(np.log(p.clip(1e-300))))


def _adjusted(found: Arrays, families: int) -> Floats:
    """Each direction is a family of tests, or the two are one."""
    selection, filtering = (found[n].reshape(families, -1) for n in ("selection", "filtering"))
    p = np.array([_filtered(*each) for each in zip(selection, filtering, strict=True)])
    fdr = false_discovery(p, selection)
    if "fisher" in found:
        fdr = np.minimum(
            2 * np.fmin(fdr, false_discovery(found["fisher"].reshape(families, -1))), 1
        )
    return fdr.reshape(2, -1)


def _filtered(selection: Floats, filtering: Floats) -> Floats:
    """S times the share of genes that pass the filter at S, which the usual step-up completes."""
    passed = np.sort(filtering[~np.isnan(selection)])
    shares = np.searchsorted(passed, selection, "right") / max(len(passed), 1)
    return np.asarray(selection * shares)
