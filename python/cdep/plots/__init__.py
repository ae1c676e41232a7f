"""The papers' figures and the usual ones, as matplotlib figures for notebooks and print.

Where a function takes a `result`, a run's `Results` will do too. Where it takes a `source`,
that is a run's `Results` or a list of studies.

Example:
    >>> import cdep
    >>> from cdep import plots
    >>> result = cdep.meta.cdep(cdep.simulate(genes=500).studies)
    >>> plots.volcano(result).axes[0].get_ylabel()
    '-log10 p of the pooled effect'
"""

from cdep.model import chart
from cdep.plots.figures import (
    agreement,
    distributions,
    enrichment,
    expression,
    forest,
    heat_map,
    likelihood_by_kind,
    likelihood_null,
    overlap,
    p_values,
    pca,
    power,
    q_by_rank,
    q_curves,
    roc,
    running_score,
    save,
    volcano,
)
from cdep.plots.heat_maps import heat_map_table, write_cdt

__all__ = [
    "agreement",
    "chart",
    "distributions",
    "enrichment",
    "expression",
    "forest",
    "heat_map",
    "heat_map_table",
    "likelihood_by_kind",
    "likelihood_null",
    "overlap",
    "p_values",
    "pca",
    "power",
    "q_by_rank",
    "q_curves",
    "roc",
    "running_score",
    "save",
    "volcano",
    "write_cdt",
]
