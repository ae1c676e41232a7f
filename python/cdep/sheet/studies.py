"""A whole sheet to its studies."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from cdep.errors import InputError, listing
from cdep.formats.files import AnyPath
from cdep.genes.ids import require_one_namespace, shared_species
from cdep.genes.translation import needing_translation
from cdep.io import Sources
from cdep.ncbi.download import REQUESTS_A_SECOND
from cdep.sheet.plan import check_row, load_study
from cdep.sheet.rows import SheetRow, raise_together, read_sheet
from cdep.study import Study


def read_studies(
    path: AnyPath,
    *,
    question: str | None = None,
    gene_info: AnyPath | None = None,
    offline: bool | None = None,
    collapse: str | None = None,
    keep_multi_gene: bool | None = None,
    sources: Sources | None = None,
) -> list[Study]:
    """The studies of a sheet, in one gene namespace. All problems are reported together.

    Args:
        path: A CSV, TSV or xlsx sheet, a row a study.
        question: Which rows to read, where the sheet has a `question` column.
        gene_info: NCBI's gene_info file, to join Entrez ids, Ensembl ids and symbols.
        offline: Use only downloads that are in the cache.
        collapse: "median" (the default), "mean" or "spread", over a gene's probes.
        keep_multi_gene: Count a probe that names several genes for each of them.
        sources: All the settings; the options above override it.
    """
    sources = sources or Sources()
    sources = replace(
        sources,
        gene_info=Path(gene_info) if gene_info else sources.gene_info,
        offline=sources.offline if offline is None else offline,
        collapse=collapse or sources.collapse,
        keep_multi_gene=sources.keep_multi_gene if keep_multi_gene is None else keep_multi_gene,
    )
    rows = _asked(read_sheet(path), question)
    raise_together([problem for row in rows for problem in check_row(row, sources)])
    return load_together(rows, sources)


def load_together(rows: list[SheetRow], sources: Sources) -> list[Study]:
    studies = _load_all(rows, lambda row: load_study(row, sources))
    namespaces = {name: study.namespace for name, study in studies.items()}
    again, species = needing_translation(namespaces, sources), shared_species(namespaces)
    studies |= _load_all(
        [row for row in rows if row.name in again],
        lambda row: load_study(row, sources, translate=True, species=species),
    )
    require_one_namespace({name: study.namespace for name, study in studies.items()})
    return list(studies.values())


def _asked(rows: list[SheetRow], question: str | None) -> list[SheetRow]:
    questions = list(dict.fromkeys(row.question for row in rows))
    if question is None and len(questions) == 1:
        return rows
    if question is None or question not in questions:
        raise InputError(f"The sheet asks {listing(questions)}. Choose one with question=.")
    return [row for row in rows if row.question == question]


def _load_all(rows: list[SheetRow], load: Callable[[SheetRow], Study]) -> dict[str, Study]:
    """In threads, so that downloads, unpacking and parsing overlap."""
    studies, problems = {}, []
    pool = ThreadPoolExecutor(REQUESTS_A_SECOND)
    try:
        for row, future in [(row, pool.submit(load, row)) for row in rows]:
            try:
                studies[row.name] = future.result()
            except InputError as error:
                problems.append(str(error))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    raise_together(problems)
    return studies
