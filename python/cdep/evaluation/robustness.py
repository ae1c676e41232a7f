"""Leave one study out: which genes rest on a single study."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cdep._runtime import progress
from cdep.errors import InputError, require_share
from cdep.meta.method import Method, assemble
from cdep.meta.panel import Panel
from cdep.meta.registry import Options, choose_methods
from cdep.model.results import USUAL_FDR, MetaResult
from cdep.study import Study


@dataclass(frozen=True, eq=False)
class LeaveOneOut:
    """`fdr` is genes x studies: the gene's FDR, in its direction in `result`, without the study."""

    result: MetaResult
    fdr: pd.DataFrame

    def survivors(self, fdr: float = USUAL_FDR) -> pd.DataFrame:
        """The significant genes: in how many reruns each `survives`, and its worst rerun."""
        require_share("fdr", fdr)
        called = self.result.significant(fdr).filter(["symbol", "direction", "fdr"])
        reruns = self.fdr.loc[called.index]
        return called.assign(
            survives=(reruns <= fdr).sum(axis=1),
            robust=(reruns <= fdr).all(axis=1),
            worst_fdr=reruns.max(axis=1),
            worst_without=reruns.columns[reruns.to_numpy().argmax(axis=1)],
        )


def leave_one_out(
    studies: Iterable[Study],
    *,
    method: str = "cdep",
    permutations: int | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> LeaveOneOut:
    """Combine the studies again without each in turn. The per-study work is done once.

    Example:
        >>> import cdep
        >>> found = cdep.leave_one_out(cdep.simulate(genes=1000).studies)
        >>> found.fdr.shape
        (1000, 6)
    """
    chosen, *others = choose_methods(method, Options(permutations, seed))
    if others:
        raise InputError("leave_one_out takes one method at a time.")
    panel = assemble(studies, [chosen], threads)
    return leaving_out(panel, chosen, chosen.combine(panel, threads), threads)


def leaving_out(
    panel: Panel, method: Method[MetaResult], whole: MetaResult, threads: int | None
) -> LeaveOneOut:
    table = whole.table
    is_up = (table["direction"] == "up") | (table["fdr_up"] < table["fdr_down"])
    columns = {}
    for name, result in without_each(panel, method, threads):
        sides = result.table[["fdr_up", "fdr_down"]].reindex(table.index, fill_value=1.0)
        columns[name] = np.where(is_up, sides["fdr_up"], sides["fdr_down"])
    return LeaveOneOut(whole, pd.DataFrame(columns, table.index))


def without_each(
    panel: Panel, method: Method[MetaResult], threads: int | None
) -> Iterator[tuple[str, MetaResult]]:
    """Each study's name, and the result of the others."""
    require_three(len(panel.studies))
    with progress("Leaving each study out") as report:
        for number, name in enumerate(sorted(panel.names)):
            report(number / len(panel.names))
            yield name, method.combine(panel.without(name), threads)


def require_three(studies: int) -> None:
    if studies < 3:
        raise InputError(f"Leaving one study out needs at least three studies, not {studies}.")
