"""What the page's gene table and gene panel need."""

import numpy as np
import pandas as pd

from cdep.model.design import EFFECTS
from cdep.model.results import MetaResult, labels
from cdep.model.run import Results
from cdep.plots.calls import title_of
from cdep.plots.comparison import Comparison
from cdep.plots.genes import SHORT_EFFECTS, expression_chart, forest_chart
from cdep.plots.measurements import Expression, pooled_result

MOST_EFFECTS = 600_000
"""Studies x genes. Past this, only the most significant genes have forest plots."""
MOST_VALUES = 500_000
"""Samples x genes, likewise for the plots of every sample."""
MOST_SAMPLES = 2500
_COUNTS = ("studies_up", "studies_down", "studies_measured")


def gene_data(results: Results, words: Comparison) -> dict[str, object]:
    """Every gene axis follows one method's table."""
    result = pooled_result(results)
    table, change = result.table, result.table[result.effect].to_numpy()
    ranks = [_ranks(each, table.index) for each in results.values()]
    kept = np.argsort(np.min(ranks, axis=0), kind="stable")
    kept = kept[: max(MOST_EFFECTS // len(result.studies), 1)]
    return {
        "ids": table.index.tolist(),
        "names": labels(table).tolist() if "symbol" in table else None,
        "effect": {
            "name": result.effect,
            "short": SHORT_EFFECTS[result.effect],
            "help": f"The pooled {EFFECTS[result.effect]}",
        },
        "change": change.astype(np.float32),
        "large": result.cutoffs.passed(np.zeros((1, len(change))), change).astype(np.uint8),
        **{name: table[name].to_numpy(np.uint16) for name in _COUNTS},
        "methods": [_calls(*each) for each in zip(results.values(), ranks, strict=True)],
        "forest": {
            "genes": kept.astype(np.uint32),
            "chart": forest_chart(result, table.index[kept].tolist()),
        },
        "expression": _expression(results, table.index, words),
    }


def _ranks(result: MetaResult, genes: "pd.Index[str]") -> np.ndarray:
    """A gene that the method does not list comes after those that it does."""
    ranks = result.table.index.get_indexer(genes)
    return np.where(ranks < 0, len(result.table), ranks).astype(np.uint32)


def _calls(result: MetaResult, ranks: np.ndarray) -> dict[str, object]:
    fdr = np.pad(result.joint_fdr, ((0, 0), (0, 1)), constant_values=1)[:, ranks]
    # Half the bytes give six digits. Cutting them off never lifts an FDR over a threshold.
    up, down = (fdr.view(np.uint64) >> 32 << 32).view(float)
    is_up = np.append(result.table["direction"] == "up", False).astype(np.uint8)[ranks]
    calls = {"rank": ranks, "fdr_up": up, "fdr_down": down, "is_up": is_up}
    return {"name": result.method, "title": title_of(result.method), **calls}


def _expression(
    results: Results, genes: "pd.Index[str]", words: Comparison
) -> dict[str, object] | None:
    if results.samples.empty or len(results.samples) > MOST_SAMPLES:
        return None
    kept = results.main.per_study.genes[results.arrays["leading_genes"]]
    kept = kept[: MOST_VALUES // len(results.samples)]
    chart = expression_chart(Expression.of(results, kept.tolist()), words, relative=True)
    return {"genes": genes.get_indexer(kept).astype(np.uint32), "chart": chart}
