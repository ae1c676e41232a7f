"""Which gene each probe measures, from a platform's table or a user's own."""

import re
from collections.abc import KeysView, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, filterfalse
from operator import itemgetter

import pandas as pd

from cdep.errors import InputError, listing
from cdep.formats.grid import Grid
from cdep.formats.tables import name_key
from cdep.genes.columns import BETWEEN_GENES, EMPTY, PROBE_NAMES, gene_columns, may_name_genes
from cdep.genes.ids import ACCESSIONS, ENSEMBL, ENTREZ, SYMBOL, kind_of, sample_of
from cdep.genes.strays import corrections
from cdep.model.decision import Decision

_SHAPES = {ENTREZ: re.compile(r"([1-9]\d*)(?:\.0)?"), ENSEMBL: re.compile(r"(ENS[A-Z]*G\d+).*")}
_SPOILT_NUMBER = re.compile(r"\d(?:\.\d+)?[eE]\+\d\d?|[1-9]\d{0,2}(?:[,.\s]\d{3})+")
# On Clariom chips: "NM_000546 // RefSeq // Homo sapiens tumor protein p53 (TP53), mRNA. // ..."
_DESCRIPTION = re.compile(r"// RefSeq // (?:(?! //).)*\(([^\s()]+)\),")
_ALSO_READ = ("geneassignment", "controltype")
_LEAST_SHARE_FOUND = 0.25

Genes = list[tuple[str, ...]]


@dataclass(frozen=True, eq=False)
class Platform:
    """`measured` has each probe, in lower case, with its genes, which are ids of `kind`."""

    name: str
    measured: Mapping[str, tuple[str, ...]]
    kind: str | None
    symbols: "pd.Series[str] | None"
    source: str

    @property
    def probes(self) -> KeysView[str]:
        return self.measured.keys()

    @cached_property
    def genes(self) -> "pd.Series[str]":
        """Each probe once for each of its genes."""
        return _pairs(list(self.measured), list(self.measured.values()))

    def genes_of(
        self, ids: Sequence[str], *, keep_multi: bool
    ) -> tuple["pd.Series[str]", Decision]:
        """The genes of a study's rows, indexed by the rows' own spelling of their ids."""
        rows = list(dict.fromkeys(ids))
        listed = list(map(self.measured.get, map(str.lower, rows)))
        genes = [each if each and (keep_multi or len(each) == 1) else () for each in listed]
        known, mapped = len(rows) - listed.count(None), len(rows) - genes.count(())
        if known < _LEAST_SHARE_FOUND * min(len(rows), len(self.measured)) or not mapped:
            raise InputError(
                f"only {known:,} of {len(rows):,} row ids (such as {listing(ids[:3])}) are probes "
                f"of {self.name} (such as {listing(self.genes.index[:3])}). "
                "Give the right platform, or none if the rows are genes already."
            )
        found = _pairs(rows, genes)
        ambiguous = sum(len(each) > 1 for each in filter(None, listed))
        reason = (
            f"{mapped:,} of {len(rows):,} probes ({mapped / len(rows):.0%}) map to "
            f"{found.nunique():,} genes through {self.source!r}; {ambiguous:,} probes name "
            f"several genes and {'count for each' if keep_multi else 'are left out'}"
        )
        return found, Decision("platform", self.name, reason)


def _pairs(probes: list[str], genes: Genes) -> "pd.Series[str]":
    index = pd.Index(probes, dtype=object).repeat(list(map(len, genes)))
    return pd.Series(list(chain.from_iterable(genes)), index, dtype=object)


def platform_of(grid: Grid, name: str) -> Platform | None:
    """None if no column names genes."""
    keys = [name_key(column) for column in grid.header]
    if len(keys) < 2 or not grid.first_rows(1):
        return None
    probe = next((keys.index(key) for key in PROBE_NAMES if key in keys), 0)
    if len(keys) == 2 and may_name_genes(keys[0]) and not may_name_genes(keys[1]):
        probe = 1
    others = [at for at in range(len(keys)) if at != probe]
    named = [at for at in others if may_name_genes(keys[at]) or keys[at] in _ALSO_READ]
    # Other columns can be most of a large file, so they are read only if they must be.
    for places in filter(None, dict.fromkeys(map(tuple, (named, others)))):
        (probes, *columns), _ = grid.read([probe, *places], ragged=True)
        cells = dict(zip(places, map(_with_plain_numbers, columns), strict=True))
        lists, sources = _gene_lists(grid.header, probes, cells)
        if len(keys) == 2 and keys[0] != "id" and not (lists and may_name_genes(keys[places[0]])):
            # A user's own two columns may have no header, so the first row counts too.
            probes.append(grid.header[probe])
            lists = {"": _split([*cells[places[0]], grid.header[places[0]]], "")}
            sources = {"": grid.header[places[0]]}
        if lists:
            flags = cells.get(keys.index("controltype")) if "controltype" in keys else None
            return _assembled(name, _without_controls(probes, flags), lists, sources)
    return None


def accession_column(grid: Grid) -> str | None:
    """The column of a platform that names no genes, but does name transcripts."""
    columns, _ = grid.read(range(1, len(grid.header)), ragged=True)
    held = (kind_of([BETWEEN_GENES.split(c)[0] for c in sample_of(cells)]) for cells in columns)
    return next(
        (n for n, kind in zip(grid.header[1:], held, strict=True) if kind in ACCESSIONS), None
    )


def _without_controls(probes: list[str], flags: list[str] | None) -> list[str]:
    probes = list(map(str.lower, probes))
    if flags is None:
        return probes
    pairs = zip(probes, flags, strict=False)
    return [probe if flag.lower() in ("", "false", "0") else "" for probe, flag in pairs]


def _with_plain_numbers(cells: list[str]) -> list[str]:
    """Entrez ids as R (1e+05) and spreadsheets (7,157) spoil them."""
    spoilt = set(filter(_SPOILT_NUMBER.fullmatch, filterfalse(str.isalnum, cells)))
    if not spoilt:
        return cells
    # Beside a plain 7157, "7,157" is a list of two genes.
    grouping = not any(len(cell) > 3 and cell.isdigit() for cell in cells)
    plain = {
        cell: f"{float(cell):.0f}" if "e" in cell.lower() else re.sub(r"\D", "", cell)
        for cell in spoilt
        if grouping or "e" in cell.lower()
    }
    return [plain.get(cell, cell) for cell in cells]


def _gene_lists(
    header: Sequence[str], probes: list[str], cells: Mapping[int, list[str]]
) -> tuple[dict[str, Genes], dict[str, str]]:
    """For each kind of id on offer, every row's genes, and the column they come from."""
    found = gene_columns(header, cells)
    lists = {kind: _split(cells[place], kind) for kind, place in found.items()}
    sources = {kind: header[place] for kind, place in found.items()}
    for place, column in cells.items():
        if ENTREZ in lists:
            break
        for kind, genes in _embedded(probes, column).items():
            if kind not in lists or ENTREZ in lists:
                lists[kind], sources[kind] = _split(genes, kind), header[place]
    return lists, sources


def _embedded(probes: list[str], column: list[str]) -> dict[str, list[str]]:
    """The genes within a column of Affymetrix's records, or in one that spells Brainarray's ids."""
    sample = sample_of(column)
    if 10 * len(list(filter(_DESCRIPTION.search, sample))) > len(sample):
        return {SYMBOL: ["|".join(_DESCRIPTION.findall(cell)) for cell in column]}
    if 4 * sum(map(bool, map(_assigned, sample))) > len(sample):
        records = list(map(_assigned, column))
        return {
            kind: ["|".join(record[at] for record in row) for row in records]
            for kind, at in ((ENTREZ, 4), (SYMBOL, 1))
        }
    spelt = sum(map(str.__eq__, probes, map("{}_at".format, column))) if sample else 0
    return {ENTREZ: column} if 2 * spelt > len(probes) and kind_of(sample) == ENTREZ else {}


def _assigned(cell: str) -> list[list[str]]:
    """The records of the form "NM_1 // TP53 // name // 17p13 // 7157"."""
    records = (record.split("//") for record in cell.split("///"))
    return [record for record in records if len(record) == 5]


def _split(cells: Sequence[str], kind: str) -> Genes:
    def genes(cell: str) -> tuple[str, ...]:
        parts = [part for part in BETWEEN_GENES.split(cell.strip()) if part not in EMPTY]
        if kind in _SHAPES:
            parts = [match[1] for match in map(_SHAPES[kind].fullmatch, parts) if match]
        return tuple(dict.fromkeys(parts))

    is_plain = {ENTREZ: _is_plain_number, SYMBOL: _is_plain_name}.get(kind)
    distinct = {
        cell: (cell,) if is_plain and is_plain(cell) else genes(cell) for cell in set(cells)
    }
    return list(map(distinct.__getitem__, cells))


def _is_plain_number(cell: str) -> bool:
    return cell.isdigit() and cell[0] != "0"


def _is_plain_name(cell: str) -> bool:
    return cell.isalnum() and cell not in EMPTY


def _assembled(
    name: str, probes: list[str], lists: dict[str, Genes], sources: dict[str, str]
) -> Platform:
    # Entrez ids outlast symbols, so they are taken unless they cover clearly fewer probes.
    coverage = {kind: len(genes) - genes.count(()) for kind, genes in lists.items()}
    kind = max(coverage, key=lambda kind: coverage[kind] * {ENTREZ: 1.5, SYMBOL: 1.2}.get(kind, 1))
    measured = dict(zip(probes, lists[kind], strict=True))
    if len(measured) < len(probes):
        for probe, genes in zip(probes, lists[kind], strict=True):
            if genes != measured[probe]:
                measured[probe] = tuple(sorted({*measured[probe], *genes}))
    measured.pop("", None)
    symbols = _symbols(lists[kind], lists[SYMBOL]) if SYMBOL in lists and kind != SYMBOL else None
    return Platform(name, measured, kind if kind == ENTREZ else None, symbols, sources[kind])


def _symbols(genes: Genes, symbols: Genes) -> "pd.Series[str]":
    # Symbols of a probe with several genes may be in another order, so the others outrank them.
    pairs = [
        pair
        for pair in dict.fromkeys(zip(symbols, genes, strict=True))
        if len(pair[0]) == len(pair[1])
    ]
    several = sorted(((len(ids), names, ids) for names, ids in pairs if len(ids) > 1), reverse=True)
    named = {id_: name for _, names, ids in several for id_, name in zip(ids, names, strict=True)}
    alone = [(ids[0], names[0]) for names, ids in pairs if len(ids) == 1]
    named.update(sorted(alone, key=itemgetter(1), reverse=True))
    changes, _ = corrections(list(named.values()), SYMBOL, None)
    series = pd.Series(named, dtype=object)
    return series.map(lambda name: changes.get(name, name) or None).dropna() if changes else series
