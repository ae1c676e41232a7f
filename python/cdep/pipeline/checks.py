"""The tables that say how far a run's answer can be trusted."""

from collections.abc import Iterable, Mapping

import pandas as pd

from cdep._arrays import Floats
from cdep.evaluation import replication
from cdep.evaluation.robustness import leaving_out
from cdep.evaluation.signatures.left_out import can_be_scored, held_out
from cdep.meta.method import Method
from cdep.meta.methods.random_effects import RandomEffects
from cdep.meta.panel import Panel
from cdep.model.results import MetaResult


def check_tables(
    panel: Panel,
    methods: list[Method[MetaResult]],
    found: Mapping[str, MetaResult],
    *,
    leave_one_out: bool,
) -> dict[str, pd.DataFrame]:
    """Replication is of the pooled test, which is quick; with `leave_one_out`, of each method."""
    tables, main = replication.validation_tables(panel, found), found[methods[0].name]
    if len(panel.studies) < 3:
        return tables
    if any(map(can_be_scored, panel.studies)) and methods[0].for_ranking(panel):
        signature = held_out(panel, methods[0], main)
        tables |= {"signature_auc": signature.table, "signature_scores": signature.scores}
    replicated = []
    for method in methods if leave_one_out else [RandomEffects()]:
        fdrs: Iterable[Floats] = method.fdr_without(panel)
        if leave_one_out:
            fdrs = list(fdrs)
            reruns = leaving_out(panel, found[method.name], fdrs)
            each = reruns.fdr.add_prefix("fdr_without_")
            tables[f"leave_one_out_{method.name}"] = reruns.survivors().join(each).reset_index()
        replicated.append(replication.left_out(panel, method, fdrs, main.cutoffs.fdr))
    return tables | {"replication": pd.concat(replicated, ignore_index=True)}
