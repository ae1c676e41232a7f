"""Over-representation of the up and the down genes in gene sets."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cdep._arrays import SIDES, Flags, Floats, Ints
from cdep._core import special
from cdep.enrichment.gene_lists import leading
from cdep.enrichment.gene_sets import AnyGeneSets, load_gene_sets
from cdep.enrichment.members import LARGEST, SMALLEST, Members, find_members
from cdep.errors import require_share
from cdep.fdr import false_discovery
from cdep.model.calls import USUAL_FDR
from cdep.model.results import MetaResult, labels
from cdep.model.run import Results


@dataclass(frozen=True, eq=False, repr=False)
class Enrichment:
    """`table` has a row for each set and direction, most significant first.

    Of the `background` genes, `set_size` are in the set, `list_size` were called, and `overlap`
    both. `summary` says how many sets were tested and how their genes were matched.
    """

    table: pd.DataFrame
    summary: Mapping[str, Any]

    def significant(self, fdr: float = USUAL_FDR) -> pd.DataFrame:
        require_share("fdr", fdr)
        return self.table[self.table["fdr"] <= fdr]

    def __repr__(self) -> str:
        up, down = ((self.significant()["direction"] == side).sum() for side in SIDES)
        top = self.table.head(10)[["direction", "gene_set", "overlap", "set_size", "fdr"]]
        return (
            f"{up:,} gene sets up and {down:,} down at FDR {USUAL_FDR}, of "
            f"{self.summary['sets_tested']:,}\n{top.to_string(index=False, max_colwidth=60)}"
        )


def over_representation(
    result: MetaResult | Results,
    gene_sets: AnyGeneSets,
    *,
    fdr: float | None = None,
    smallest: int = SMALLEST,
    largest: int = LARGEST,
) -> Enrichment:
    """Test the up and the down genes against each set.

    The background is the genes that the method could have called. p is the hypergeometric upper
    tail. The FDR is Benjamini and Hochberg's, in each direction.

    Args:
        gene_sets: Whatever `load_gene_sets` takes.
        fdr: Genes at or below this make the two lists. By default, the result's own calls.
        smallest, largest: Test the sets that have this many background genes.

    Example:
        >>> import cdep
        >>> from cdep.enrichment import over_representation
        >>> simulation = cdep.simulate(genes=1000)
        >>> sets = simulation.truth.groupby("direction").groups
        >>> found = over_representation(cdep.meta.cdep(simulation.studies), sets)
        >>> sorted(found.significant()[["direction", "gene_set"]].to_numpy().tolist())
        [['down', 'down'], ['up', 'up']]
    """
    result = leading(result)
    table = result.table[result.tested]
    directions = result.significant(fdr)["direction"].reindex(table.index)
    names = labels(table)
    members = find_members(load_gene_sets(gene_sets), table.index, names, smallest, largest)
    parts = []
    for side in SIDES:
        part = _test(members, directions.isin([side, "both"]).to_numpy(), names)
        part.insert(0, "direction", side)
        part.insert(part.shape[1] - 1, "fdr", false_discovery(part["p"].to_numpy()[None].copy())[0])
        parts.append(part)
    return Enrichment(
        pd.concat(parts).sort_values(["fdr", "p", "gene_set", "direction"], ignore_index=True),
        {
            **members.summary,
            "background": len(table),
            "gene_fdr": result.cutoffs.fdr if fdr is None else fdr,
        },
    )


def _test(members: Members, called: Flags, names: NDArray[np.object_]) -> pd.DataFrame:
    hits, sizes = called[members.rows], members.sizes
    overlap = members.count(called)
    expected = sizes * called.mean()
    found, ends = names[members.rows[hits]].tolist(), overlap.cumsum()
    return members.described.assign(
        set_size=sizes,
        list_size=called.sum(),
        background=len(called),
        overlap=overlap,
        expected=expected,
        fold_enrichment=overlap / np.where(expected > 0, expected, np.nan),
        p=upper_tail(overlap, sizes, int(called.sum()), len(called)),
        genes=[
            ", ".join(found[end - count : end]) for count, end in zip(overlap, ends, strict=True)
        ],
    )


def upper_tail(overlap: Ints, sizes: Ints, drawn: int, total: int) -> Floats:
    """P(X >= overlap). scipy.stats would take longer to import than the whole report to write."""
    log_factorial = special.log_gamma(np.arange(1, total + 2, dtype=np.float64))

    def log_choose(n: Ints | int, k: Ints | int) -> Any:
        return log_factorial[n] - log_factorial[k] - log_factorial[n - k]

    terms = np.minimum(sizes, drawn) - overlap + 1
    starts = terms.cumsum() - terms
    counts = np.arange(terms.sum()) + np.repeat(overlap - starts, terms)
    size = np.repeat(sizes, terms)
    logs = log_choose(size, counts) + log_choose(total - size, drawn - counts)
    tails = np.add.reduceat(np.exp(logs - log_choose(total, drawn)), starts)
    return np.where(overlap == 0, 1.0, np.minimum(tails, 1))
