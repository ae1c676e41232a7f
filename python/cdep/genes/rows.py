"""Which gene each row of a table measures."""

import re
import warnings
from bisect import bisect_left, bisect_right
from collections import Counter
from dataclasses import dataclass
from itertools import compress, filterfalse

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cdep._arrays import Flags, Ints
from cdep._core import text
from cdep.errors import listing
from cdep.formats.frames import row_ids
from cdep.genes.ids import ENSEMBL, ENTREZ, kind_of
from cdep.model.decision import Decision

_MONTH = "(?:jan|feb|m[aä]r|mrz|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]?"
_DATE = re.compile(
    rf"\d\d?[-/. ]+{_MONTH}\.?(?:[-/ ]\d+)?|(?:Mar|Sep|Oct|Dec|Feb|Nov|Apr)-\d\d"
    r"|\d{4}-\d\d-\d\d(?:[ T][\d:]+)?|\d\d?[/.]\d\d?[/.]\d{2,4}",
    re.IGNORECASE,
)
_MONTHS_FIRST = ("Mar-", "Sep-", "Oct-", "Dec-", "Feb-", "Nov-", "Apr-")
# What HTSeq, STAR and spreadsheets add below the genes. Newer HTSeq starts them with "__".
_TALLIES = (
    *("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"),
    *("no_feature", "ambiguous", "too_low_aQual", "not_aligned", "alignment_not_unique"),
    *("Total", "total", "TOTAL", "Totals", "Grand Total", "Sum"),
)
_VERSION = re.compile(r"^(ENS[A-Z]*G\d+)(?:\.\d+)?(?:_PAR_Y|_\d+|_at|[|_:].*)?$")


@dataclass(frozen=True)
class Rows:
    """Row `positions[i]` measures `genes[codes[i]]`. `codes` ascends, and `genes` is sorted."""

    genes: "pd.Index[str]"
    positions: Ints
    codes: Ints
    hashes: NDArray[np.uint64]
    kind: str
    decisions: tuple[Decision, ...]


def plain_ids(ids: list[str], kind: str) -> list[str]:
    """Gene ids as other studies spell them: without Ensembl's version, or a trailing ".0"."""
    if kind == ENSEMBL:
        return [
            match[1] if len(id_) > 15 and (match := _VERSION.match(id_)) else id_ for id_ in ids
        ]
    if kind == ENTREZ:
        return [id_.removesuffix(".0") for id_ in ids]
    return ids


def assign_rows(ids: list[str], gene_of: "pd.Series[str] | None", study: str) -> Rows:
    """Rows without a gene are left out. A row that `gene_of` lists twice counts for both genes."""
    positions, genes = (np.arange(len(ids)), ids) if gene_of is None else _mapped(ids, gene_of)
    positions, genes, starts = _sorted(positions, genes)
    kind = kind_of(genes)
    unusable, decisions = _not_genes(genes, study)
    if unusable:
        usable = np.array([gene not in unusable for gene in genes])
        positions, genes, starts = positions[usable], list(compress(genes, usable)), starts[usable]
    plain = plain_ids(genes, kind)
    if plain != genes:
        decisions.append(Decision("id suffixes", "removed", "they differ between annotations"))
        positions, genes, starts = _sorted(positions, plain)
    return Rows(
        genes=pd.Index(np.array(genes, object)[starts], dtype=str),
        positions=positions,
        codes=np.cumsum(starts) - 1,
        hashes=text.hashes(ids),
        kind=kind if gene_of is None else kind_of(ids),
        decisions=tuple(decisions),
    )


def _mapped(ids: list[str], gene_of: "pd.Series[str]") -> tuple[Ints, list[str]]:
    pairs = {"id": row_ids(gene_of.index), "gene": row_ids(pd.Index(gene_of))}
    known = pd.DataFrame(pairs, dtype=object).drop_duplicates()
    found = pd.DataFrame({"id": ids}, dtype=object).reset_index().merge(known[known["gene"] != ""])
    return found["index"].to_numpy(), found["gene"].tolist()


def _sorted(positions: Ints, genes: list[str]) -> tuple[Ints, list[str], Flags]:
    order, starts = text.order(genes)
    return positions[order], np.array(genes, object)[order].tolist(), starts


def _between(ordered: list[str], low: str, high: str) -> list[str]:
    return ordered[bisect_left(ordered, low) : bisect_right(ordered, high)]


def _not_genes(ordered: list[str], study: str) -> tuple[set[str], list[Decision]]:
    """The ids to leave out, of sorted ids, which spares a look at every one."""
    suspects = list(filterfalse(str.isdigit, _between(ordered, "0", ":")))
    suspects += [id_ for month in _MONTHS_FIRST for id_ in _between(ordered, month, f"{month}:")]
    dates = Counter(filter(is_date, suspects))
    tallies = [id_ for name in _TALLIES for id_ in _between(ordered, name, name)]
    tallies += _between(ordered, "__", "__~")
    # 1-Mar twice is MARC1 and MARCH1, which must not be merged.
    twice = [date for date, count in dates.items() if count > 1]
    decisions = []
    if dates:
        reason = (
            f"a spreadsheet turned {len(dates)} gene symbols into dates: {listing(dates, 40)}. "
            "They match no other study's genes until you restore them (2-Sep was SEPT2)"
        )
        decisions.append(
            Decision("dates", f"{len(twice)} repeated ones left out" if twice else "kept", reason)
        )
        warnings.warn(f"{study}: {reason}.", stacklevel=4)
    if tallies:
        decisions.append(Decision("tallies", "left out", f"not genes: {listing(tallies)}"))
    # One NA is a gene (in the fruit fly); several are R's missing values.
    named_na = _between(ordered, "NA", "NA")
    blanks = _between(ordered, "", "") + (named_na if len(named_na) > 1 else [])
    if blanks:
        reason = f"{len(blanks):,} rows have no gene id"
        decisions.append(Decision("unnamed rows", "left out", reason))
    return {*twice, *tallies, *blanks}, decisions


def is_date(id_: str) -> bool:
    return _DATE.fullmatch(id_) is not None
