"""Which gene each probe measures, from a platform's table or a user's own."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from cdep.errors import InputError, listing
from cdep.formats.grid import Grid
from cdep.formats.tables import name_key
from cdep.genes.ids import ENSEMBL, ENTREZ, SYMBOL, kind_of
from cdep.model.decision import Decision

# The best column of each kind comes first.
_NAMES = {
    ENTREZ: "entrezgeneid entrezid entrez entrezgene ncbigeneid geneid locuslinkid locuslink",
    SYMBOL: "genesymbol symbol hgncsymbol mgisymbol genesymbols officialsymbol ilmngene "
    "externalgenename genename featurename identifiersymbol",
    ENSEMBL: "ensemblgeneid ensemblid ensembl ensemblgene",
}
_OF_ANY_KIND = ("gene", "geneid", "orf", "genes")
_PROBE_NAMES = ("id", "idref", "probe", "probeid", "probeset", "probesetid", "probename")
_ASSIGNMENT_FIELDS = {SYMBOL: 1, ENTREZ: 4}
_EMPTY = {"", "-", "--", "---", "NA", "N/A", "#N/A", "null", "NULL", "nan", "NaN"}
_BETWEEN_GENES = re.compile(r"\s*(?://+|[|,;])\s*")
_SHAPES = {ENTREZ: re.compile(r"([1-9]\d*)(?:\.0)?"), ENSEMBL: re.compile(r"(ENS[A-Z]*G\d+).*")}
_SPOILT_NUMBER = re.compile(r"\d(?:\.\d+)?[eE]\+\d\d?|[1-9]\d{0,2}(?:[,.\s]\d{3})+")
_LEAST_SHARE_FOUND = 0.25


@dataclass(frozen=True)
class Platform:
    """`genes` has each probe once for each of its genes; `probes` lists those with none too."""

    name: str
    probes: frozenset[str]
    genes: "pd.Series[str]"
    symbols: "pd.Series[str] | None"
    source: str

    def genes_of(self, ids: list[str], *, keep_multi: bool) -> tuple["pd.Series[str]", Decision]:
        """The genes of a study's rows, indexed by the rows' own spelling of their ids."""
        rows = pd.DataFrame({"id": list(dict.fromkeys(ids))}, dtype=object)
        rows["probe"] = [id_.lower() for id_ in rows["id"]]
        known = len(self.probes.intersection(rows["probe"]))
        several = self.genes.index.duplicated(keep=False)
        genes = self.genes if keep_multi else self.genes[~several]
        found = rows.join(genes.rename("gene"), on="probe", how="inner")
        if known < _LEAST_SHARE_FOUND * min(len(rows), len(self.probes)) or found.empty:
            raise InputError(
                f"only {known:,} of {len(rows):,} row ids (such as {listing(ids[:3])}) are probes "
                f"of {self.name} (such as {listing(self.genes.index[:3])}). "
                "Give the right platform, or none if the rows are genes already."
            )
        mapped = found["id"].nunique()
        ambiguous = rows["probe"].isin(self.genes.index[several]).sum()
        reason = (
            f"{mapped:,} of {len(rows):,} probes ({mapped / len(rows):.0%}) map to "
            f"{found['gene'].nunique():,} genes through {self.source!r}; {ambiguous:,} probes name "
            f"several genes and {'count for each' if keep_multi else 'are left out'}"
        )
        return found.set_index("id")["gene"], Decision("platform", self.name, reason)


def gene_columns(header: Sequence[str], cells: Mapping[int, Sequence[str]]) -> dict[str, int]:
    """For each kind of id, which of the columns in `cells` holds it."""
    places: dict[str, int] = {}
    for place in cells:
        if any(cell not in _EMPTY for cell in cells[place]):
            places.setdefault(name_key(header[place]), place)
    found: dict[str, int] = {}
    for kind, names in _NAMES.items():
        for name in (*names.split(), *_OF_ANY_KIND):
            if name in places and _holds(cells[places[name]], kind, sure=name not in _OF_ANY_KIND):
                found.setdefault(kind, places[name])
    return found


def symbols_among(genes: pd.DataFrame) -> "pd.Series[str] | None":
    """The column of symbols in a table of text that describes genes."""
    cells = {place: genes[name].tolist() for place, name in enumerate(genes.columns)}
    place = gene_columns(list(genes.columns), cells).get(SYMBOL)
    return None if place is None else genes.iloc[:, place]


def _holds(cells: Sequence[str], kind: str, *, sure: bool) -> bool:
    ids = [_BETWEEN_GENES.split(cell)[0] for cell in cells[:: 1 + len(cells) // 2000]]
    ids = [id_ for id_ in ids if id_ not in _EMPTY] or [
        cell for cell in cells if cell not in _EMPTY
    ]
    if kind == SYMBOL and sure:
        return 2 * sum(" " in id_ for id_ in ids) < len(ids)
    return kind_of(ids) == kind


def platform_of(grid: Grid, name: str) -> Platform | None:
    """None if no column names genes."""
    keys = [name_key(column) for column in grid.header]
    probe = next((keys.index(key) for key in _PROBE_NAMES if key in keys), 0)
    useful = {"geneassignment", "controltype", *_OF_ANY_KIND, *" ".join(_NAMES.values()).split()}
    if len(keys) == 2 and keys[0] in useful and keys[1] not in useful:
        probe = 1
    places = [
        at for at, key in enumerate(keys) if at != probe and (key in useful or len(keys) == 2)
    ]
    if not places or not grid.first_rows(1):
        return None
    (probes, *columns), _ = grid.read([probe, *places], ragged=True)
    cells = dict(zip(places, map(_with_plain_numbers, columns), strict=True))
    lists, sources = _gene_lists(grid.header, cells)
    if not lists and len(keys) == 2 and keys[0] != "id":
        # A user's own two columns may have no header, so the first row counts too.
        probes.append(grid.header[probe])
        lists[""] = _split([*columns[0], grid.header[places[0]]], "")
        sources[""] = grid.header[places[0]]
    if not lists:
        return None
    if "controltype" in keys and keys.index("controltype") in cells:
        flags = cells[keys.index("controltype")]
        probes = [
            probe if flag.lower() in ("", "false", "0") else ""
            for probe, flag in zip(probes, flags, strict=True)
        ]
    return _assembled(name, [probe.lower() for probe in probes], lists, sources)


def _with_plain_numbers(cells: list[str]) -> list[str]:
    """Entrez ids as R (1e+05) and spreadsheets (7,157) spoil them."""
    distinct = set(cells)
    spoilt = set(filter(_SPOILT_NUMBER.fullmatch, distinct))
    if not spoilt:
        return cells
    # Beside a plain 7157, "7,157" is a list of two genes.
    grouping = not any(len(cell) > 3 and cell.isdigit() for cell in distinct)
    plain = {
        cell: f"{float(cell):.0f}" if "e" in cell.lower() else re.sub(r"\D", "", cell)
        for cell in spoilt
        if grouping or "e" in cell.lower()
    }
    return [plain.get(cell, cell) for cell in cells]


def _gene_lists(
    header: Sequence[str], cells: Mapping[int, list[str]]
) -> tuple[dict[str, list[list[str]]], dict[str, str]]:
    """For each kind of id on offer, every row's genes, and the column they come from."""
    found = gene_columns(header, cells)
    lists = {kind: _split(cells[place], kind) for kind, place in found.items()}
    sources = {kind: header[place] for kind, place in found.items()}
    for place, column in cells.items():
        if name_key(header[place]) == "geneassignment" and ENTREZ not in found:
            records = [[record.split("//") for record in cell.split("///")] for cell in column]
            for kind, at in _ASSIGNMENT_FIELDS.items():
                joined = [
                    "|".join(record[at] for record in row if len(record) > at) for row in records
                ]
                lists[kind], sources[kind] = _split(joined, kind), header[place]
    return lists, sources


def _split(cells: Sequence[str], kind: str) -> list[list[str]]:
    def genes(cell: str) -> list[str]:
        parts = [part for part in _BETWEEN_GENES.split(cell.strip()) if part not in _EMPTY]
        if kind in _SHAPES:
            parts = [match[1] for match in map(_SHAPES[kind].fullmatch, parts) if match]
        return list(dict.fromkeys(parts))

    distinct = {cell: genes(cell) for cell in set(cells)}
    return [distinct[cell] for cell in cells]


def _assembled(
    name: str, probes: list[str], lists: dict[str, list[list[str]]], sources: dict[str, str]
) -> Platform:
    # Entrez ids outlast symbols, so they are taken unless they cover clearly fewer probes.
    coverage = {kind: sum(map(bool, genes)) for kind, genes in lists.items()}
    kind = max(coverage, key=lambda kind: coverage[kind] * {ENTREZ: 1.5, SYMBOL: 1.2}.get(kind, 1))
    pairs = dict.fromkeys(
        (probe, gene)
        for probe, genes in zip(probes, lists[kind], strict=True)
        if probe
        for gene in genes
    )
    symbols = None
    if SYMBOL in lists:
        # Symbols of a probe with several genes may be in another order, so they come last.
        rows = sorted(
            zip(lists[kind], lists[SYMBOL], strict=True),
            key=lambda row: (len(row[0]), row[1]),
            reverse=True,
        )
        named = {
            gene: symbol
            for genes, names in rows
            if len(genes) == len(names)
            for gene, symbol in zip(genes, names, strict=True)
        }
        symbols = pd.Series(named, dtype=object)
    genes = pd.Series(
        [gene for _, gene in pairs],
        pd.Index([probe for probe, _ in pairs], dtype=object),
        dtype=object,
    )
    return Platform(name, frozenset(probes), genes, symbols, sources[kind])
