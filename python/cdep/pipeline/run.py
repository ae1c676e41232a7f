"""`cdep.run`: the whole job."""

import re
import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

import pandas as pd

from cdep._workers import DaskClient, Workers
from cdep.enrichment.gene_sets import AnyGeneSets, load_gene_sets
from cdep.errors import InputError, as_path, listing, naming, raise_together
from cdep.formats.files import AnyPath
from cdep.io import Sources
from cdep.meta.member import Studies, members_of
from cdep.meta.registry import Options, choose_methods
from cdep.model.calls import USUAL_FDR, Cutoffs
from cdep.model.run import Results
from cdep.pipeline.extras import Extras
from cdep.pipeline.job import Job, Rows
from cdep.sheet.rows import SheetRow, read_sheet
from cdep.sheet.studies import with_options
from cdep.store.atomic import retire
from cdep.store.cache import trim

Sheet = AnyPath | pd.DataFrame


def run(
    sheet: Sheet | Studies,
    out: AnyPath | None = "results",
    *,
    methods: str | Iterable[str] | None = None,
    fdr: float = USUAL_FDR,
    min_fold_change: float = 1,
    moderator: str | None = None,
    permutations: int | None = None,
    seed: int = 0,
    mixture: str = "map",
    as_published: bool = False,
    keep_going: bool = False,
    leave_one_out: bool = False,
    gene_sets: AnyGeneSets | None = None,
    title: str | None = None,
    report: bool = True,
    xlsx: bool = False,
    gene_info: AnyPath | None = None,
    species: str | None = None,
    orthologues: AnyPath | None = None,
    offline: bool | None = None,
    sources: Sources | None = None,
    cache: bool = True,
    threads: int | None = None,
    executor: Executor | DaskClient | None = None,
) -> Results | dict[str, Results]:
    """Analyse the studies of a sheet, one at a time, and write a results folder.

    Args:
        sheet: The study sheet, as a file or a DataFrame; or studies that are already in memory.
        out: The results folder; None writes nothing.
        methods: Names from `cdep.meta`, each with any options, as in "random_effects:estimator=dl";
            or "all". The first leads the report. By default, those of cdep, random_effects and
            replicability that can use every study.
        fdr, min_fold_change: What counts as a call. The fold change is a ratio, such as 1.5.
        moderator: A column of the sheet, to test whether each gene's effect follows it.
        permutations: For every method; by default each has its own number.
        mixture: How CDEP's Beta mixture is fitted: "map" or "mcmc".
        as_published: Make each paper's own choices, and not this package's.
        keep_going: Analyse the other studies and questions when some fail.
        leave_one_out: Also combine the studies without each in turn.
        gene_sets: A GMT file, a dict of lists, "hallmark" or "reactome". Each set is tested on the
            pooled ranking, and for over-representation among the calls.
        title: The report's.
        report, xlsx: Write report.html, and all the tables as results.xlsx.
        gene_info, species, orthologues, offline, sources: As for `read_studies`.
        cache: Keep each study's results, and use those that are there.
        threads: For each study. By default all cores, or one on an executor's worker.
        executor: A `concurrent.futures` executor or a Dask client, to spread the studies over.

    Returns:
        The results. For a sheet with a `question` column, a dict of each question's results,
        which are written to folders within `out`.

    Example:
        >>> import cdep
        >>> list(cdep.run(cdep.simulate(genes=500).studies, out=None))
        ['cdep', 'random_effects', 'replicability']
    """
    options = Options(permutations, seed, mixture, as_published)
    joining = {"gene_info": gene_info, "species": species, "orthologues": orthologues}
    sources = with_options(sources, offline=offline, **joining)
    job = Job(
        choice=choose_methods(methods, options),
        options=options,
        cutoffs=Cutoffs(fdr, min_fold_change),
        extras=Extras(
            report, xlsx, None if gene_sets is None else load_gene_sets(gene_sets, sources)
        ),
        sources=sources,
        workers=Workers.of(threads, executor),
        sheet=Path(sheet) if isinstance(sheet, str | PathLike) else None,
        title=None if title is None else str(title),
        moderator=None if moderator is None else str(moderator),
        keep_going=keep_going,
        leave_one_out=leave_one_out,
        cache=cache,
    )
    questions, folder = _questions(sheet), None if out is None else as_path(out, "out")
    try:
        if None not in questions:
            return _answer_each(job, questions, folder)
        problems = job.check(questions[None], folder)
        # A slip in one row is not worth another's download.
        if not keep_going and any(getattr(row, "is_remote", False) for row in questions[None]):
            raise_together([fault for faults in problems.values() for fault in faults])
        return job.answer(None, questions[None], problems, folder)
    finally:
        if cache and job.sources.cache_size is not None:
            trim(job.sources.cache, int(job.sources.cache_size))


def _answer_each(
    job: Job, questions: dict[str | None, Rows], out: Path | None
) -> dict[str, Results]:
    """A question that fails does not keep the others from their folders."""
    folders, checked, answers = _folders(list(questions), out), {}, {}
    failures: list[str] = []
    for question, rows in questions.items():
        with _noted(question, failures):
            checked[question] = job.check(rows, folders[question])
    if not job.keep_going:
        raise_together(
            failures + [f for each in checked.values() for row in each.values() for f in row]
        )
    for question, problems in checked.items():
        with _noted(question, failures):
            answers[str(question)] = job.answer(
                question, questions[question], problems, folders[question]
            )
            if out is not None:
                retire(out)
    if not job.keep_going or not answers:
        raise_together(failures)
    for failure in failures:
        warnings.warn(f"{failure} It was left unanswered.", stacklevel=3)
    return answers


@contextmanager
def _noted(question: str | None, failures: list[str]) -> Iterator[None]:
    try:
        with naming(f"Question {question!r}"):
            yield
    except InputError as error:
        failures.append(str(error))


def _questions(sheet: Sheet | Studies) -> dict[str | None, Rows]:
    if not isinstance(sheet, str | PathLike | pd.DataFrame):
        return {None: members_of(sheet)}
    questions: dict[str | None, list[SheetRow]] = {}
    for row in read_sheet(sheet):
        questions.setdefault(row.question, []).append(row)
    if len(questions) > 1 and None in questions:
        unasked = listing(row.name for row in questions[None])
        raise InputError(f"In the sheet, fill in the `question` of {unasked}.")
    return dict(questions)


def _folders(questions: list[str | None], out: Path | None) -> dict[str | None, Path | None]:
    if out is None:
        return dict.fromkeys(questions, out)
    names = {q: re.sub(r"[^\w-]+", "_", str(q))[:60].strip("_") or "question" for q in questions}
    folded = [name.casefold() for name in names.values()]
    if alike := [q for q, name in names.items() if folded.count(name.casefold()) > 1]:
        raise InputError(f"The questions {listing(alike)} would share a folder. Rename one.")
    return {question: out / name for question, name in names.items()}
