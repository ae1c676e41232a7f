"""Replicability: changed in at least r studies, by AdaFilter."""

from dataclasses import dataclass

import numpy as np

from cdep._arrays import Floats
from cdep.errors import require_whole
from cdep.fdr import false_discovery
from cdep.meta.method import Method
from cdep.meta.panel import Panel
from cdep.meta.ready_made import StudiesOrTables, p_value_panel
from cdep.model.results import MetaResult
from cdep.per_study.p_values import p_value_step
from cdep.per_study.step import Step


def replicability(
    studies: StudiesOrTables,
    *,
    r: int | None = None,
    test: str = "moderated_t",
    seed: int = 0,
    threads: int | None = None,
) -> MetaResult:
    """Test whether each gene changes, in one direction, in at least `r` studies.

    With a gene's n sorted one-sided p-values, F = (n - r + 1) p(r-1) and S = (n - r + 1) p(r).
    Its adjusted value is the monotone envelope of S x #{F <= S} / rank(S) (Wang, Gui, Su, Sabatti
    and Owen 2022). A gene that fewer than `r` studies measured is not tested.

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
    method = Replicability(r, test, seed)
    return method.combine(p_value_panel(studies, method, threads), threads)


@dataclass(frozen=True)
class Replicability(Method[MetaResult]):
    r: int | None = None
    test: str = "moderated_t"
    seed: int = 0

    name = "replicability"
    title = "Replicability (AdaFilter)"
    citation = "Wang, Gui, Su, Sabatti and Owen (2022), Annals of Statistics 50:1890"

    def steps(self) -> tuple[Step]:
        return (p_value_step(self.test, self.seed),)

    def require_count(self, studies: int) -> None:
        if self.r is not None:
            require_whole("r", self.r, 1, studies)

    def combine(self, panel: Panel, threads: int | None) -> MetaResult:
        count = len(panel.studies)
        self.require_count(count)
        r = self.r or count // 2 + 1
        ordered = panel.matrix(self.steps()[0], "p")
        ordered.sort(axis=1)
        others = (~np.isnan(ordered)).sum(axis=1) - r + 1
        selection = others * ordered[:, r - 1]
        filtering = others * ordered[:, r - 2] if r > 1 else np.zeros_like(selection)
        p = np.array([_filtered(*side) for side in zip(selection, filtering, strict=True)])
        fdr = false_discovery(p, selection)
        return self.result(
            panel,
            f"Tests whether a gene changes the same way in at least {r} of the {count} studies.",
            panel.tabulate(fdr, -selection, {"p": np.minimum(selection, 1)}),
            summary={"r": int(r)},
        )


def _filtered(selection: Floats, filtering: Floats) -> Floats:
    """S times the share of genes that pass the filter at S, which the usual step-up completes."""
    passed = np.sort(filtering[~np.isnan(selection)])
    shares = np.searchsorted(passed, selection, "right") / max(len(passed), 1)
    return np.asarray(selection * shares)
