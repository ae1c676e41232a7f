"""`cdep.run`: the whole job."""

import re
from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import replace
from os import PathLike
from pathlib import Path

from cdep._runtime import thread_count
from cdep.errors import InputError, listing
from cdep.formats.files import AnyPath
from cdep.io import Sources
from cdep.meta.method import require_studies
from cdep.meta.registry import DEFAULT_METHODS, Options, choose_methods
from cdep.model.run import Results
from cdep.pipeline.execution import DaskClient, as_executor
from cdep.pipeline.extras import Extras
from cdep.pipeline.job import Job, Rows
from cdep.sheet.rows import SheetRow, raise_together, read_sheet
from cdep.study import Study


def run(
    sheet: AnyPath | Iterable[Study],
    out: AnyPath | None = "results",
    *,
    methods: str | Iterable[str] = DEFAULT_METHODS,
    permutations: int | None = None,
    seed: int = 0,
    mixture: str = "map",
    as_published: bool = False,
    keep_going: bool = False,
    leave_one_out: bool = False,
    gene_sets: AnyPath | None = None,
    report: bool = True,
    xlsx: bool = False,
    gene_info: AnyPath | None = None,
    offline: bool | None = None,
    sources: Sources | None = None,
    cache: bool = True,
    threads: int | None = None,
    executor: Executor | DaskClient | None = None,
) -> Results | dict[str, Results]:
    """Analyse the studies of a sheet, one at a time, and write a results folder.

    Args:
        sheet: The study sheet, or studies that are already in memory.
        out: The results folder; None writes nothing.
        methods: Names from `cdep.meta`, or "all". The first leads the report.
        permutations: For every method; by default each has its own number.
        mixture: How CDEP's Beta mixture is fitted: "map" or "mcmc".
        as_published: Make each paper's own choices, and not this package's.
        keep_going: Analyse the other studies when some fail; by default a failure stops the run.
        leave_one_out: Also combine the studies without each in turn.
        gene_sets: A GMT file, to test the up and the down genes for over-representation.
        report, xlsx: Write report.html, and all the tables as results.xlsx.
        gene_info, offline, sources: As for `read_studies`.
        cache: Keep each study's results, and use those that are there.
        threads: For each study. By default all cores, or one on an executor's worker.
        executor: A `concurrent.futures` executor or a Dask client, to spread the studies over.

    Returns:
        The results. For a sheet with a `question` column, a dict of each question's results,
        which are written to folders within `out`.

    Example:
        >>> import cdep
        >>> list(cdep.run(cdep.simulate(genes=500).studies, out=None))
        ['cdep', 'replicability']
    """
    thread_count(threads)
    options = Options(permutations, seed, mixture, as_published)
    sources = sources or Sources()
    sources = replace(sources, gene_info=Path(gene_info)) if gene_info else sources
    sources = sources if offline is None else replace(sources, offline=offline)
    job = Job(
        methods=choose_methods(methods, options),
        options=options,
        extras=Extras(report, xlsx, None if gene_sets is None else Path(gene_sets)),
        sources=sources,
        sheet=Path(sheet) if isinstance(sheet, str | PathLike) else None,
        keep_going=keep_going,
        leave_one_out=leave_one_out,
        cache=cache,
        threads=threads,
        executor=as_executor(executor),
    )
    questions = _questions(sheet)
    folders = _folders(list(questions), None if out is None else Path(out))
    problems = {
        question: job.check(rows, folders[question]) for question, rows in questions.items()
    }
    if not keep_going:
        raise_together(
            [fault for found in problems.values() for f in found.values() for fault in f]
        )
    return job.answer_all(questions, problems, folders)


def _questions(sheet: AnyPath | Iterable[Study]) -> dict[str | None, Rows]:
    if not isinstance(sheet, str | PathLike):
        return {None: require_studies(sheet)}
    questions: dict[str | None, list[SheetRow]] = {}
    for row in read_sheet(sheet):
        questions.setdefault(row.question, []).append(row)
    if len(questions) > 1 and None in questions:
        unasked = listing(row.name for row in questions[None])
        raise InputError(f"{sheet}: fill in the `question` of {unasked}.")
    return dict(questions)


def _folders(questions: list[str | None], out: Path | None) -> dict[str | None, Path | None]:
    if out is None or questions == [None]:
        return dict.fromkeys(questions, out)
    names = {q: re.sub(r"[^\w-]+", "_", str(q))[:60].strip("_") or "question" for q in questions}
    folded = [name.casefold() for name in names.values()]
    if alike := [q for q, name in names.items() if folded.count(name.casefold()) > 1]:
        raise InputError(f"The questions {listing(alike)} would share a folder. Rename one.")
    return {question: out / name for question, name in names.items()}
