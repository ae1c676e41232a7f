"""A whole sheet to its studies."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import pandas as pd

from cdep.errors import InputError, listing, naming, raise_together
from cdep.formats.files import AnyPath
from cdep.io import Sources
from cdep.ncbi.download import REQUESTS_A_SECOND
from cdep.sheet.joining import translations
from cdep.sheet.plan import plan_row, row_problems
from cdep.sheet.rows import DISCOVERY, SheetRow, read_sheet
from cdep.study import Study


def read_studies(
    path: AnyPath | pd.DataFrame,
    *,
    question: str | None = None,
    role: str = DISCOVERY,
    gene_info: AnyPath | None = None,
    species: str | None = None,
    orthologues: AnyPath | None = None,
    offline: bool | None = None,
    collapse: str | None = None,
    keep_multi_gene: bool | None = None,
    sources: Sources | None = None,
) -> list[Study]:
    """The studies of a sheet, in one gene namespace. All problems are reported together.

    A row of `results` gives a table, which the methods that need no samples take like a study.

    Args:
        path: A CSV, TSV or xlsx sheet or a DataFrame, a row a study.
        question: Which rows to read, where the sheet has a `question` column.
        role: "validation" gives the studies that the sheet keeps out of discovery.
        gene_info: NCBI's gene_info file, to join Entrez ids, Ensembl ids and symbols.
        species, orthologues: Join several species on this one's genes, through NCBI's pairs.
        offline: Use only downloads that are in the cache.
        collapse: "median" (the default), "mean" or "spread", over a gene's probes.
        keep_multi_gene: Count a probe that names several genes for each of them.
        sources: All the settings; the options above override it.
    """
    sources = with_options(
        sources,
        gene_info=gene_info,
        species=species,
        orthologues=orthologues,
        offline=offline,
        collapse=collapse,
        keep_multi_gene=keep_multi_gene,
    )
    rows = _asked(read_sheet(path), question)
    studies = _load_all(rows, sources)
    namespaces = {name: study.namespace for name, study in studies.items()}
    for name, translation in translations(namespaces, sources).items():
        with naming(f"Study {name!r}"):
            studies[name] = studies[name].translated(translation)
    return [studies[row.name] for row in rows if row.role == role]


def with_options(sources: Sources | None, **options: Any) -> Sources:
    """The settings, with those of `options` that were given."""
    if not isinstance(sources, Sources | None):
        raise InputError(f"sources must be a cdep.Sources, not {type(sources).__name__}.")
    return replace(sources or Sources(), **{k: v for k, v in options.items() if v is not None})


def _asked(rows: list[SheetRow], question: str | None) -> list[SheetRow]:
    questions = list(dict.fromkeys(row.question for row in rows))
    if question is None and len(questions) == 1:
        return rows
    if question is None or question not in questions:
        raise InputError(f"The sheet asks {listing(questions)}. Choose one with question=.")
    return [row for row in rows if row.question == question]


def _load_all(rows: list[SheetRow], sources: Sources) -> dict[str, Any]:
    """In threads, so that downloads, unpacking and parsing overlap."""
    faults = {row.name: row_problems(row) for row in rows}
    studies, problems = {}, [problem for found in faults.values() for problem in found]
    # A slip in one row is not worth another's download.
    sound = [row for row in rows if not faults[row.name] and not (problems and row.is_remote)]
    pool = ThreadPoolExecutor(REQUESTS_A_SECOND)
    try:
        for future in [pool.submit(lambda r: plan_row(r, sources).load()[0], row) for row in sound]:
            try:
                study = future.result()
                studies[study.name] = study
            except InputError as error:
                problems.append(str(error))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    raise_together(problems)
    return studies
