"""The classic enrichment score, for any ranking."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from cdep._core import enrichment as kernels
from cdep._runtime import runtime
from cdep.enrichment.gene_lists import leading, ranking
from cdep.enrichment.gene_sets import AnyGeneSets
from cdep.enrichment.members import Names
from cdep.enrichment.ranked import Ranked, RankedEnrichment
from cdep.errors import InputError, listing, require_whole
from cdep.formats.frames import row_ids
from cdep.formats.rnk import read_rnk
from cdep.model.results import MetaResult, labels
from cdep.model.run import Results

_NULL = (
    "Each set is compared with random sets of its size, which assumes that genes are independent. "
    "Genes that vary together make p too small, so read it as an order, not as an error rate."
)


def preranked(
    ranks: "pd.Series[Any] | Mapping[Any, float] | str | PathLike[str] | MetaResult | Results",
    sets: AnyGeneSets,
    smallest: int = 15,
    largest: int = 500,
    *,
    permutations: int = 10_000,
    seed: int = 0,
    threads: int | None = None,
) -> RankedEnrichment:
    """Gene set enrichment analysis of a ranking (Subramanian et al. 2005).

    Down the ranking, a running score rises at each of a set's genes, in proportion to the size of
    its value, and falls at every other gene. `es` is its farthest point from zero. Among random
    sets of the same size and sign, `nes` is `es` over their mean, and `p` the share that go as
    far, resolved down to 1e-50. That null takes genes for independent; `by_rank` does not.

    Args:
        ranks: Each gene's value, greatest for the most up: a Series, a dict or a .rnk file.
            Or a result, which gives its `ranking`. Genes with no value are left out.
        sets: Whatever `load_gene_sets` takes.
        smallest, largest: Test the sets that have this many ranked genes.
        permutations: How many random sets of each size. More make every p more precise.

    Example:
        >>> from cdep.enrichment import preranked
        >>> ranks = {f"g{number}": 500 - number for number in range(1000)}
        >>> sets = {"top": list(ranks)[:200:5], "spread": list(ranks)[::25]}
        >>> preranked(ranks, sets).significant()[["gene_set", "direction", "size"]]
          gene_set direction  size
        0      top        up    40
    """
    require_whole("permutations", permutations, 1000, 1_000_000)
    require_whole("seed", seed, 0, 2**64 - 1)
    ranked = Ranked.of(*_values_and_names(ranks), sets, (smallest, largest))
    es = ranked.scores[0]
    observed = list(zip(ranked.members.sizes.tolist(), es.tolist(), strict=True))
    with runtime("Gene sets", threads) as machine:
        p, typical = kernels.chances(ranked.values, observed, permutations, seed, machine)
    nes = es / typical
    return ranked.result(es > 0, {"es": es, "nes": nes}, p, np.abs(nes), _NULL)


def _values_and_names(ranks: object) -> tuple["pd.Series[float]", Names]:
    if isinstance(ranks, MetaResult | Results):
        values = ranking(ranks, symbols=False)
        return values, labels(leading(ranks).table.loc[values.index])
    if isinstance(ranks, str | PathLike):
        ranks = read_rnk(ranks)
    if not isinstance(ranks, pd.Series | Mapping):
        raise InputError(
            f"ranks must be a Series or a dict of each gene's value, a .rnk file or a result, not "
            f"{type(ranks).__name__}. Of a table, give one column, with the genes as its index."
        )
    values = _checked(pd.Series(ranks))
    return values, values.index.to_numpy(object)


def _checked(given: "pd.Series[Any]") -> "pd.Series[float]":
    ids = pd.Index(row_ids(given.index), dtype=object)
    numbers = pd.to_numeric(given, errors="coerce").to_numpy(float, na_value=np.nan)
    kept = given.notna().to_numpy() & (ids != "")
    if (bad := kept & ~np.isfinite(numbers)).any():
        raise InputError(
            f"The ranking gives {listing(ids[bad], 3)} the value {listing(given[bad], 3)}. Each "
            "needs a finite number; where a p-value is 0, rank by the test statistic."
        )
    values = pd.Series(numbers[kept], ids[kept])
    if values.index.has_duplicates:
        raise InputError(
            f"The ranking repeats {listing(values.index[values.index.duplicated()].unique(), 3)}. "
            "Give each gene one value, as with ranks.groupby(level=0).median()."
        )
    if len(values) > 1 and values.nunique() == 1:
        raise InputError("Every gene has the same value, so there is no ranking to test.")
    return values
