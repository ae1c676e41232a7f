"""Leave one study out: which genes rest on a single study."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cdep._arrays import Floats
from cdep._runtime import progress
from cdep.errors import InputError
from cdep.formats.files import AnyPath
from cdep.meta.member import Studies
from cdep.meta.method import assemble
from cdep.meta.panel import Panel
from cdep.meta.registry import Options, one_method
from cdep.model.results import MetaResult


@dataclass(frozen=True, eq=False)
class LeaveOneOut:
    """`fdr` is genes x studies: the gene's FDR, in its direction in `result`, without the study."""

    result: MetaResult
    fdr: pd.DataFrame

    def survivors(self, fdr: float | None = None) -> pd.DataFrame:
        """The significant genes: in how many reruns each `survives`, and its worst rerun."""
        fdr = self.result.cutoffs.fdr if fdr is None else fdr
        called = self.result.significant(fdr).filter(["symbol", "direction", "fdr"])
        reruns = self.fdr.loc[called.index]
        return called.assign(
            survives=(reruns <= fdr).sum(axis=1),
            robust=(reruns <= fdr).all(axis=1),
            worst_fdr=reruns.max(axis=1),
            worst_without=reruns.columns[reruns.to_numpy().argmax(axis=1)],
        )


def leave_one_out(
    studies: Studies,
    *,
    method: str = "cdep",
    permutations: int | None = None,
    seed: int = 0,
    gene_info: AnyPath | None = None,
    threads: int | None = None,
) -> LeaveOneOut:
    """Combine the studies again without each in turn. The per-study work is done once.

    Example:
        >>> import cdep
        >>> found = cdep.leave_one_out(cdep.simulate(genes=1000).studies)
        >>> found.fdr.shape
        (1000, 6)
    """
    chosen = one_method(method, Options(permutations, seed))
    panel = assemble(studies, [chosen], threads, gene_info=gene_info)
    require_three(len(panel.studies))
    return leaving_out(panel, chosen.combine(panel), chosen.fdr_without(panel))


def leaving_out(panel: Panel, whole: MetaResult, fdrs: Iterable[Floats]) -> LeaveOneOut:
    """`fdrs` is the method's `fdr_without`."""
    table, joint = whole.table, whole.joint_fdr
    is_up = np.where(joint[0] == joint[1], table["direction"] != "down", joint[0] < joint[1])
    at, columns = ((~is_up).astype(np.intp), panel.genes.get_indexer(table.index)), {}
    with progress("Leaving each study out") as report:
        for name, fdr in zip(panel.names, fdrs, strict=True):
            columns[name] = fdr[at]
            report(len(columns) / len(panel.names))
    return LeaveOneOut(whole, pd.DataFrame(dict(sorted(columns.items())), table.index))


def require_three(studies: int) -> None:
    if studies < 3:
        raise InputError(f"Leaving one study out needs at least three studies, not {studies}.")
