"""Which of a table's genes each set holds."""

from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cdep._arrays import Flags, Ints
from cdep.errors import InputError, listing, require_whole
from cdep.formats.gmt import GeneSets

Names = NDArray[np.object_]
SMALLEST, LARGEST = 5, 2000
_LEAST_MATCHING = 0.05


@dataclass(frozen=True, eq=False)
class Members:
    """The sets that are tested, in the order of their names.

    Attributes:
        described: Each one's `gene_set` and `description`.
        rows: The rows of their genes: one set after another, each ascending.
        summary: How many sets were tested, and how their genes were matched.
    """

    described: pd.DataFrame
    sizes: Ints
    rows: Ints
    summary: dict[str, Any]

    @property
    def starts(self) -> Ints:
        return np.asarray(self.sizes.cumsum() - self.sizes)

    def count(self, flags: Flags) -> Ints:
        """How many flagged genes each set holds."""
        return np.add.reduceat(flags[self.rows], self.starts, dtype=np.intp)


def find_members(
    sets: GeneSets, ids: "pd.Index[str]", symbols: Names, smallest: int, largest: int
) -> Members:
    """The sets that hold from `smallest` to `largest` of the genes, and not all of them."""
    require_whole("smallest", smallest, 1, 10**9)
    require_whole("largest", largest, smallest, 10**9)
    names = sorted(sets.genes)
    lists = [sets.genes[name] for name in names]
    codes, members = pd.factorize(np.array(list(chain.from_iterable(lists)), object))
    known, matching = _match(ids.to_numpy(object), symbols, members)
    owners = np.repeat(np.arange(len(lists)), list(map(len, lists)))
    pairs = pd.DataFrame({"owner": owners, "code": codes}).merge(known)
    ordered = np.sort(pairs["owner"].to_numpy() * len(ids) + pairs["row"].to_numpy())
    owners, rows = np.divmod(ordered[np.diff(ordered, prepend=-1) > 0], len(ids))
    sizes = np.bincount(owners, minlength=len(names))
    tested = (sizes >= smallest) & (sizes <= min(largest, len(ids) - 1))
    if not tested.any():
        raise InputError(
            f"No gene set has from {smallest:,} to {largest:,} of the {len(ids):,} genes: they "
            f"have from {sizes.min():,} to {sizes.max():,}. Change `smallest` or `largest`."
        )
    kept = [names[at] for at in np.flatnonzero(tested)]
    described = {"gene_set": kept, "description": [sets.descriptions.get(n, "") for n in kept]}
    summary = {"sets": len(names), "sets_tested": len(kept), **matching}
    summary |= {"smallest": smallest, "largest": largest}
    return Members(pd.DataFrame(described), sizes[tested], rows[tested[owners]], summary)


def _match(ids: Names, symbols: Names, members: Names) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Each member's `code` with its `row`, by the spelling that matches most genes."""
    upper = np.frompyfunc(str.upper, 1, 1)
    ways = {
        "id": (ids, members),
        "symbol": (symbols, members),
        "name, ignoring case": (upper(symbols), upper(members)),
    }
    found = {way: len(set(ours).intersection(theirs)) for way, (ours, theirs) in ways.items()}
    # Case is ignored only where it is the obstacle, as with mouse genes against human sets.
    way = max(found, key=lambda way: found[way] / (2 if "case" in way else 1))
    if found[way] < max(_LEAST_MATCHING * min(len(members), len(ids)), 1):
        raise InputError(
            f"The results hold {found[way]:,} of the gene sets' {len(members):,} genes. The sets "
            f"name genes like {listing(members[:3])}, and the results like {listing(symbols[:3])}. "
            "Use gene sets for this species and kind of id, or give the studies symbols: for "
            "Entrez or Ensembl ids, run with --gene-info and NCBI's gene_info file."
        )
    ours, theirs = ways[way]
    rows = pd.DataFrame({"name": ours, "row": np.arange(len(ids))})
    known = pd.DataFrame({"name": theirs, "code": np.arange(len(members))}).merge(rows)
    matching = {"genes_in_sets": len(members), "genes_matched": found[way], "matched_by": way}
    return known[["code", "row"]], matching
