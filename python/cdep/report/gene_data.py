"""What the page's gene table and gene panel need."""

import numpy as np
import pandas as pd

from cdep.model.chart import DIRECTIONS, GREY, INK, shortened
from cdep.model.results import MetaResult, labels
from cdep.model.run import Results
from cdep.plots.calls import title_of
from cdep.plots.measurements import Effects, against_controls, expression_of
from cdep.report.packing import in_steps

MOST_EFFECTS = 5_000_000
"""Studies x genes. Past this, only the most significant genes have forest plots."""
MOST_EXPRESSION_SAMPLES = 2000
_COUNTS = ("studies_up", "studies_down", "studies_measured")


def gene_data(results: Results, effects: Effects) -> dict[str, object]:
    """Every gene axis follows the first method's table."""
    table = results.main.table
    return {
        "ids": table.index.tolist(),
        "names": labels(table).tolist() if "symbol" in table else None,
        "change": table[results.main.effect].to_numpy(np.float32),
        **{name: table[name].to_numpy(np.uint16) for name in _COUNTS},
        "methods": [_calls(name, result, table.index) for name, result in results.items()],
        "studies": effects.studies,
        "short_studies": [shortened(name, 26) for name in effects.studies],
        "colours": {**DIRECTIONS, "grey": GREY, "ink": INK},
        "forests": _forests(results, effects),
        "expression": _expression(results),
    }


def _calls(method: str, result: MetaResult, genes: "pd.Index[str]") -> dict[str, object]:
    table = result.table
    ranks = table.index.get_indexer(genes)
    return {
        "name": method,
        "title": title_of(method),
        "rank": ranks.astype(np.uint32),
        "fdr_up": result.joint_fdr[0, ranks],
        "fdr_down": result.joint_fdr[1, ranks],
        "is_up": (table["direction"] == "up").to_numpy(np.uint8)[ranks],
    }


def _forests(results: Results, effects: Effects) -> dict[str, object]:
    genes = results.main.table.index
    best = np.min([result.table.index.get_indexer(genes) for result in results.values()], axis=0)
    kept = np.argsort(best, kind="stable")[: MOST_EFFECTS // len(effects.studies)]
    places = effects.genes.get_indexer(genes[kept])
    return {
        "genes": kept.astype(np.uint32),
        "change": in_steps(effects.change.T[places], 0.001),
        "margin": in_steps(effects.margin.T[places], 0.001),
    }


def _expression(results: Results) -> dict[str, object] | None:
    if not 0 < results.arrays["leading_expression"].shape[1] <= MOST_EXPRESSION_SAMPLES:
        return None
    genes = results.expression.index.tolist()
    values = against_controls(expression_of(results, genes), scaled=False)
    return {
        "genes": genes,
        "study": pd.factorize(values.columns.get_level_values("study"))[0].astype(np.uint16),
        "is_case": (values.columns.get_level_values("group") == "case").astype(np.uint8),
        "samples": values.columns.get_level_values("sample").tolist(),
        "values": in_steps(values.to_numpy(), 0.01),
    }
