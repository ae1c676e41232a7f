"""Over-representation of the up and the down genes in gene sets."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cdep._arrays import SIDES, Flags, Floats, Ints
from cdep.enrichment.gene_lists import labels, leading
from cdep.errors import InputError, listing, require_share, require_whole
from cdep.fdr import false_discovery
from cdep.formats.gmt import GeneSets, read_gmt
from cdep.model.results import USUAL_FDR, MetaResult
from cdep.model.run import Results

SMALLEST, LARGEST = 5, 2000
_LEAST_MATCHING = 0.05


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
    gene_sets: GeneSets | Mapping[str, Iterable[str]] | str | PathLike[str],
    *,
    fdr: float = USUAL_FDR,
    smallest: int = SMALLEST,
    largest: int = LARGEST,
) -> Enrichment:
    """Test the up and the down genes against each set, with the measured genes as background.

    p is the hypergeometric upper tail. The FDR is Benjamini and Hochberg's, in each direction.

    Args:
        gene_sets: A GMT file, or each set's genes by its name; as ids or as symbols.
        fdr: Genes at or below this make the two lists.
        smallest, largest: Test the sets that have this many measured genes.

    Example:
        >>> import cdep
        >>> from cdep.enrichment import over_representation
        >>> simulation = cdep.simulate(genes=1000)
        >>> sets = simulation.truth.groupby("direction").groups
        >>> found = over_representation(cdep.meta.cdep(simulation.studies), sets)
        >>> sorted(found.significant()[["direction", "gene_set"]].to_numpy().tolist())
        [['down', 'down'], ['up', 'up']]
    """
    require_share("fdr", fdr)
    require_whole("smallest", smallest, 1, 10**9)
    require_whole("largest", largest, smallest, 10**9)
    table, sets = leading(result).table, _as_gene_sets(gene_sets)
    owners, rows, matching = _match(table, sets)
    sizes = np.bincount(owners, minlength=len(sets.genes))
    tested = (sizes >= smallest) & (sizes <= largest)
    if not tested.any():
        raise InputError(f"No gene set has from {smallest:,} to {largest:,} measured genes.")
    described = pd.DataFrame({"gene_set": list(sets.genes), "set_size": sizes})
    described.insert(1, "description", [sets.descriptions.get(name, "") for name in sets.genes])
    names, parts = labels(table), []
    for side in SIDES:
        called = (table[f"fdr_{side}"] <= fdr).to_numpy()
        part = _test(described, owners, rows, called, names)[tested]
        part.insert(0, "direction", side)
        part.insert(part.shape[1] - 1, "fdr", false_discovery(part["p"].to_numpy()[None].copy())[0])
        parts.append(part)
    limits = {"gene_fdr": fdr, "smallest": smallest, "largest": largest}
    return Enrichment(
        pd.concat(parts).sort_values(["fdr", "p", "gene_set", "direction"], ignore_index=True),
        {"sets": len(sizes), "sets_tested": int(tested.sum()), **matching, **limits},
    )


def _as_gene_sets(given: GeneSets | Mapping[str, Iterable[str]] | str | PathLike[str]) -> GeneSets:
    if isinstance(given, GeneSets):
        return given
    if isinstance(given, str | PathLike):
        return read_gmt(given)
    if not isinstance(given, Mapping) or any(isinstance(genes, str) for genes in given.values()):
        raise InputError("gene_sets must be a GMT file, or map each set's name to a list of genes.")
    return GeneSets({str(name): tuple(map(str, genes)) for name, genes in given.items()})


def _match(table: pd.DataFrame, sets: GeneSets) -> tuple[Ints, Ints, dict[str, Any]]:
    """Each membership's set and row of `table`, by the spelling that matches most genes."""
    codes, members = pd.factorize(np.array(list(chain.from_iterable(sets.genes.values())), object))
    ids, names = table.index.to_numpy(object), labels(table)
    upper = np.frompyfunc(str.upper, 1, 1)
    ways = {
        "id": (ids, members),
        "symbol": (names, members),
        "name, ignoring case": (upper(names), upper(members)),
    }
    found = {way: len(set(ours).intersection(theirs)) for way, (ours, theirs) in ways.items()}
    # Case is ignored only where it is the obstacle, as with mouse genes against human sets.
    way = max(found, key=lambda way: found[way] / (2 if "case" in way else 1))
    if found[way] < max(_LEAST_MATCHING * min(len(members), len(table)), 1):
        raise InputError(
            f"The results hold {found[way]:,} of the gene sets' {len(members):,} genes. The sets "
            f"name genes like {listing(members[:3])}, and the results like {listing(names[:3])}. "
            "Use gene sets for this species and kind of id, or give the studies symbols: for "
            "Entrez or Ensembl ids, run with --gene-info and NCBI's gene_info file."
        )
    ours, theirs = ways[way]
    rows = pd.DataFrame({"name": ours, "row": np.arange(len(table))})
    known = pd.DataFrame({"name": theirs, "code": np.arange(len(members))}).merge(rows)
    owners = np.repeat(np.arange(len(sets.genes)), [len(genes) for genes in sets.genes.values()])
    pairs = pd.DataFrame({"owner": owners, "code": codes}).merge(known[["code", "row"]])
    distinct = np.unique(pairs["owner"].to_numpy() * len(table) + pairs["row"].to_numpy())
    matching = {"genes_in_sets": len(members), "genes_matched": found[way], "matched_by": way}
    return distinct // len(table), distinct % len(table), matching


def _test(
    sets: pd.DataFrame, owners: Ints, rows: Ints, called: Flags, names: NDArray[np.object_]
) -> pd.DataFrame:
    hits, sizes = called[rows], sets["set_size"].to_numpy()
    overlap = np.bincount(owners[hits], minlength=len(sets))
    expected = sizes * called.mean()
    found, ends = names[rows[hits]].tolist(), overlap.cumsum()
    return sets.assign(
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
    from scipy.special import gammaln

    log_factorial = gammaln(np.arange(total + 1) + 1)

    def log_choose(n: Ints | int, k: Ints | int) -> Any:
        return log_factorial[n] - log_factorial[k] - log_factorial[n - k]

    terms = np.minimum(sizes, drawn) - overlap + 1
    starts = terms.cumsum() - terms
    counts = np.arange(terms.sum()) + np.repeat(overlap - starts, terms)
    size = np.repeat(sizes, terms)
    logs = log_choose(size, counts) + log_choose(total - size, drawn - counts)
    tails = np.add.reduceat(np.exp(logs - log_choose(total, drawn)), starts)
    return np.where(overlap == 0, 1.0, np.minimum(tails, 1))
