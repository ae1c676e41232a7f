"""Rows whose id is no gene's, among rows whose ids are."""

import re
import warnings
from collections import Counter
from itertools import filterfalse

from cdep.errors import listing
from cdep.genes.columns import BETWEEN_GENES, EMPTY
from cdep.genes.dates import is_date, is_serial_date, restored
from cdep.genes.ids import ENTREZ, GENES, LOCAL_ID, PROBE_ID, SYMBOL, UNKNOWN, casing_of, sample_of
from cdep.model.decision import Decision

# What HTSeq, STAR and spreadsheets add below the genes. Newer HTSeq starts them with "__".
_TALLIES = frozenset(
    (
        *("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"),
        *("no_feature", "ambiguous", "too_low_aQual", "not_aligned", "alignment_not_unique"),
        *("Total", "total", "TOTAL", "Totals", "Grand Total", "Sum"),
    )
)
_NO_GENE = re.compile(rf"{LOCAL_ID}|{PROBE_ID}|AFFX-.*")
_UNMARKED_LOCAL = ("BambuGene", "Novel", "Unigene")
_LISTED = _TALLIES | EMPTY

Corrections = dict[str, str]


def corrections(ids: list[str], kind: str, place: str | None) -> tuple[Corrections, list[Decision]]:
    """The ids that must change: to a gene's, or to "" for a row that is left out.

    A warning about `place` names the genes that are lost.
    """
    joined = "".join(ids)
    if kind == ENTREZ and joined.isdigit() and all(ids):
        return {}, []
    # Most ids are letters and digits alone, and few of those need a closer look.
    marked, listed = set(filterfalse(str.isalnum, ids)), _LISTED.intersection(ids)
    tallies = sorted({*(listed & _TALLIES), *(id_ for id_ in marked if id_[:2] == "__")})
    changes, decisions = _dates(ids, marked, kind, place) if kind in (SYMBOL, UNKNOWN) else ({}, [])
    changes |= dict.fromkeys(tallies, "")
    if tallies:
        decisions.append(Decision("tallies", "left out", f"not genes: {listing(tallies)}"))
    if kind in GENES:
        has_unmarked = any(start in joined for start in _UNMARKED_LOCAL)
        strays = _strays((set(ids) if has_unmarked else marked) - EMPTY)
        changes |= strays
        if left := sorted(id_ for id_, gene in strays.items() if not gene):
            reason = f"{len(left):,} ids name several genes, a probe or a locus of one assembly"
            decisions.append(Decision("not genes", "left out", f"{reason}: {listing(left, 4)}"))
    # One NA is a gene (in the fruit fly); several are R's missing values.
    blanks = {id_ for id_ in listed & EMPTY if not id_.isalpha() or ids.count(id_) > 1}
    if blanks:
        reason = f"{sum(map(ids.count, blanks)):,} rows have no gene id"
        decisions.append(Decision("unnamed rows", "left out", reason))
    return changes | dict.fromkeys(blanks, ""), decisions


def _strays(suspects: set[str]) -> Corrections:
    found = dict.fromkeys(filter(_NO_GENE.fullmatch, suspects), "")
    for id_ in filter(BETWEEN_GENES.search, suspects):
        genes = set(BETWEEN_GENES.split(id_)) - EMPTY
        found[id_] = genes.pop() if len(genes) == 1 else ""
    return found


def _dates(
    ids: list[str], marked: set[str], kind: str, place: str | None
) -> tuple[Corrections, list[Decision]]:
    dates = set(filter(is_date, marked))
    if kind == SYMBOL:
        dates.update(filter(is_serial_date, filter(str.isdigit, ids)))
    if not dates:
        return {}, []
    symbols = restored(dates, set(map(str.upper, ids)))
    counts = Counter(ids)
    if 10 * len(counts) > 9 * len(ids):
        # With a row a gene, 1-Mar twice is both MARC1 and MARCH1.
        symbols = {d: s for d, s in symbols.items() if counts[d] == 1 or s[:4] != "MARC"}
    if casing_of(sample_of(ids)) == "title":
        symbols = {date: symbol.capitalize() for date, symbol in symbols.items()}
    decisions = []
    if symbols:
        pairs = listing((f"{date} was {symbols[date]}" for date in sorted(symbols)), 40)
        decisions.append(Decision("dates", "restored", f"a spreadsheet made them: {pairs}"))
    if lost := sorted(dates - set(symbols)):
        reason = (
            f"a spreadsheet turned {len(lost)} gene symbols into dates that fit no single gene: "
            f"{listing(lost, 40)}. They are left out until you restore them"
        )
        decisions.append(Decision("dates", "left out", reason))
        if place is not None:
            warnings.warn(f"{place}: {reason}.", stacklevel=5)
    return dict.fromkeys(lost, "") | symbols, decisions
