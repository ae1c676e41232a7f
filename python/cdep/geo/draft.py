"""From a question to a draft study sheet."""

import os
import re
from collections.abc import Sequence
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path

import pandas as pd

from cdep._runtime import progress
from cdep.errors import InputError, require_choice, require_whole
from cdep.formats.files import AnyPath
from cdep.formats.tsv import as_text
from cdep.genes.ids import species_name
from cdep.geo.screening import ASSAYS, Candidate, compatible, screen
from cdep.io import Sources
from cdep.ncbi import eutils
from cdep.ncbi.download import UnreachableError

MOST_SERIES, MOST_SAMPLES = 10_000, 1_000_000
ANY = "any"
_SIDE_BY_SIDE = 3
_SHEET_COLUMNS = ("study", "expression", "platform", "group", "case", "control", "where", "block")
_DESCRIPTIONS = ("cases", "controls", "note", "reason", "title", "organism", "assay")
# A query's field tags and exclusions are no part of the question, nor is "versus" of the query.
_SEARCH_SYNTAX = re.compile(r"\[[^]]*\]|\bNOT\b.*")
_VERSUS = re.compile(r"(?<!graft)\s+(?:vs\.?|versus)\s+", re.IGNORECASE)
_QUOTED = re.compile('[",;]')


def search(
    terms: str,
    out: AnyPath | None = None,
    *,
    question: str | None = None,
    species: str | None = "human",
    assay: str | None = None,
    min_samples: int = 4,
    max_samples: int = 1000,
    limit: int = 500,
    sources: Sources | None = None,
) -> pd.DataFrame:
    """Find GEO series, and draft a study sheet with a row for each platform of each.

    A row that cannot run as it is has a `study` that starts with #, and says why in `note`.
    The groups are suggestions: check them. The frame's `attrs` hold the `query` as NCBI read it,
    the number of `hits`, and the number of them that were `examined`.

    Args:
        terms: Words, or any query that GEO's search takes.
        out: A new CSV file to save the draft in.
        question: What the cases have, if the terms say more than that.
        species: A common or Latin name; None or "any" for all.
        assay: "array" or "rnaseq"; None for both.
        min_samples: The size of the smallest series; `max_samples` likewise.
        limit: The most series to examine, in NCBI's order.

    Example:
        draft = cdep.geo.search("rheumatoid arthritis synovium", "studies.csv")
    """
    sources = sources or Sources()
    species = None if species is None or str(species).lower() == ANY else species_name(str(species))
    query = _query(terms, species, assay, min_samples, max_samples)
    require_whole("limit", limit, 1, MOST_SERIES)
    if out is not None:
        _require_free(Path(out))
    try:
        hits = eutils.find(query, limit, sources)
        found = eutils.summaries(hits.ids, sources)
        rows = _screened(found, question or _SEARCH_SYNTAX.sub(" ", terms), sources)
    except UnreachableError as error:
        raise InputError(f"{error} The same search will resume where this one stopped.") from None
    if assay:
        other = set(ASSAYS) - {assay}
        rows = [row.stopped(f"it is not {assay}") if row.assay in other else row for row in rows]
    draft = _sheet(compatible(rows, species))
    draft.attrs = {"query": hits.translation, "hits": hits.count, "examined": len(found)}
    if out is not None and found:
        _save(draft, Path(out))
    return draft


def _query(terms: str, species: str | None, assay: str | None, least: int, most: int) -> str:
    if not isinstance(terms, str) or not terms.strip():
        raise InputError('give some words to search for, such as "rheumatoid arthritis".')
    if assay is not None:
        require_choice("assay", assay, ASSAYS)
    require_whole("min_samples", least, 1, MOST_SAMPLES)
    require_whole("max_samples", most, least, MOST_SAMPLES)
    kinds = " OR ".join(f'"{ASSAYS[name]}"[GTYP]' for name in ([assay] if assay else ASSAYS))
    parts = [
        f"({_VERSUS.sub(' ', terms.strip())})",
        "gse[ETYP]",
        f"({kinds})",
        f"{least}:{most}[NSAM]",
    ]
    return " AND ".join([*parts, f'"{species}"[ORGN]'] if species else parts)


def _screened(found: Sequence[eutils.Summary], question: str, sources: Sources) -> list[Candidate]:
    rows: list[Candidate] = []
    work = partial(screen, question=question, sources=sources)
    # Its threads are daemons, so an interrupted search does not wait for a download.
    with progress("Series") as report, ThreadPool(_SIDE_BY_SIDE) as pool:
        for done, platforms in enumerate(pool.imap(work, found), 1):
            rows += platforms
            report(done / len(found))
    return rows


def _sheet(rows: Sequence[Candidate]) -> pd.DataFrame:
    """The rows that run come first."""
    records = [_record(row) for row in sorted(rows, key=lambda row: bool(row.obstacle))]
    suggested = dict.fromkeys(column for row in rows for column in row.cells)
    columns = dict.fromkeys([*_SHEET_COLUMNS, *suggested, *_DESCRIPTIONS])
    cells = [[_one_line(record.get(column, "")) for column in columns] for record in records]
    sizes = dict.fromkeys(("cases", "controls"), "Int64")
    sheet = pd.DataFrame(cells, columns=list(columns), dtype=object)
    return sheet.assign(**{name: pd.to_numeric(sheet[name]) for name in sizes}).astype(sizes)


def _record(row: Candidate) -> dict[str, object]:
    sizes = {"cases": len(row.case), "controls": len(row.control)} if row.cells else {}
    return {
        **row.cells,
        **sizes,
        "study": f"# {row.name}" if row.obstacle else row.name,
        "expression": row.name,
        "platform": row.platform or "; ".join(row.series.platforms),
        "note": row.obstacle,
        "reason": row.reason,
        "title": re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", row.series.title),
        "organism": row.organism,
        "assay": row.assay,
    }


def _one_line(cell: object) -> str:
    """So that no text from GEO can start a row of its own. The groups match as before."""
    return " ".join(str(cell).split())


def _require_free(out: Path) -> None:
    if os.path.lexists(out):
        raise InputError(f"{out} is already there, and is never overwritten. Choose another name.")
    if out.suffix.lower() not in (".csv", ".tsv"):
        raise InputError(f"{out} must end in .csv or .tsv, which spreadsheet programs open.")
    if not out.parent.is_dir() or not os.access(out.parent, os.W_OK):
        raise InputError(f"{out.parent} is not a folder that can be written in. Choose another.")


def _field(cell: str) -> str:
    """Never a formula, even in a spreadsheet program that also splits at semicolons."""
    # The sheet's reader would keep a second apostrophe, and one is guard enough.
    cell = cell if cell.startswith("'") else as_text(cell)
    return '"' + cell.replace('"', '""') + '"' if _QUOTED.search(cell) else cell


def _save(draft: pd.DataFrame, out: Path) -> None:
    delimiter = "\t" if out.suffix.lower() == ".tsv" else ","
    rows = [draft.columns, *draft.astype("string").fillna("").to_numpy()]
    text = "".join(delimiter.join(map(_field, row)) + "\n" for row in rows)
    try:
        with out.open("xb") as file:
            file.write(text.encode(errors="replace"))
    except OSError as error:
        raise InputError(f"{out} cannot be written ({error.strerror}).") from None
