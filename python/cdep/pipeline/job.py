"""One run's settings, and the steps from a question's rows to its results."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from pathlib import Path

from cdep.errors import InputError, naming
from cdep.evaluation import quality
from cdep.evaluation.robustness import leaving_out, require_three
from cdep.genes.translation import fetched_symbols
from cdep.io import Sources
from cdep.meta.method import Method, steps_of
from cdep.meta.panel import Panel, require_comparable
from cdep.meta.registry import Options
from cdep.model.results import MetaResult
from cdep.model.run import Results
from cdep.pipeline import record as accounting
from cdep.pipeline.collection import Collection
from cdep.pipeline.extras import Extras
from cdep.pipeline.task import Task, describe_file
from cdep.sheet.plan import check_row
from cdep.sheet.rows import SheetRow, raise_together
from cdep.store.atomic import require_room
from cdep.store.folder import file_names, save_results
from cdep.study import Study

Rows = Sequence[SheetRow | Study]


@dataclass(frozen=True, kw_only=True)
class Job:
    methods: list[Method[MetaResult]]
    options: Options
    extras: Extras
    sources: Sources
    sheet: Path | None
    keep_going: bool
    leave_one_out: bool
    cache: bool
    threads: int | None
    executor: Executor | None

    def check(self, rows: Rows, folder: Path | None) -> dict[str, list[str]]:
        """Refuse what cannot work, and list each study's problems, before the long work."""
        if folder is not None:
            names = file_names(method.name for method in self.methods)
            require_room(folder, [*names, *self.extras.exports()])
        found = {
            row.name: check_row(row, self.sources) for row in rows if isinstance(row, SheetRow)
        }
        problems = {name: faults for name, faults in found.items() if faults}
        require_comparable(
            [row.name for row in rows], [f for each in problems.values() for f in each]
        )
        for method in self.methods:
            method.require_count(len(rows))
        if self.leave_one_out:
            require_three(len(rows))
        return problems

    def answer_all(
        self,
        questions: dict[str | None, Rows],
        problems: dict[str | None, dict[str, list[str]]],
        folders: dict[str | None, Path | None],
    ) -> Results | dict[str, Results]:
        """A question that fails does not keep the others from their folders."""
        if None in questions:
            return self.answer(None, questions[None], problems[None], folders[None])
        answers, failures = {}, []
        for question, rows in questions.items():
            try:
                with naming(f"Question {question!r}"):
                    answers[str(question)] = self.answer(
                        question, rows, problems[question], folders[question]
                    )
            except InputError as error:
                failures.append(str(error))
        raise_together(failures)
        return answers

    def answer(
        self, question: str | None, rows: Rows, problems: dict[str, list[str]], folder: Path | None
    ) -> Results:
        steps = tuple(dict.fromkeys((*steps_of(self.methods), *quality.STEPS)))
        threads = self.threads or (1 if self.executor else None)
        tasks = {row.name: Task(row, self.sources, steps, self.cache, threads) for row in rows}
        failures = {name: " ".join(faults) for name, faults in problems.items()}
        collection = Collection(tasks, failures, self.sources, self.executor, self.keep_going)
        panel = collection.panel()
        if self.extras.gene_sets and panel.symbols is None:
            panel = _with_symbols(panel, self.sources)
        found = {method.name: method.combine(panel, self.threads) for method in self.methods}
        main, assessed = found[self.methods[0].name], quality.assess(panel)
        tables = self.extras.tables(panel, self.methods[0], main, self.threads)
        for method in self.methods if self.leave_one_out and len(panel.studies) > 2 else ():
            reruns = leaving_out(panel, method, found[method.name], self.threads)
            each = reruns.fdr.add_prefix("fdr_without_")
            tables[f"leave_one_out_{method.name}"] = reruns.survivors().join(each).reset_index()
        results = Results(
            found,
            accounting.studies_table(collection, assessed),
            accounting.samples_table(collection, assessed),
            tables,
            accounting.record_of(collection, self._settings()),
            accounting.per_study_arrays(panel, main),
        )
        files = {"sheet": self.sheet, "gene_sets": self.extras.gene_sets}
        inputs = {role: describe_file(path) for role, path in files.items() if path}
        results = replace(
            results, record={"question": question, **results.record, "inputs": inputs}
        )
        if folder is not None:
            save_results(results, folder, self.extras.exports())
        return results

    def _settings(self) -> dict[str, object]:
        return {
            "methods": [method.name for method in self.methods],
            **vars(self.options),
            "keep_going": self.keep_going,
            "collapse": self.sources.collapse,
            "keep_multi_gene": self.sources.keep_multi_gene,
        }


def _with_symbols(panel: Panel, sources: Sources) -> Panel:
    """Gene sets are nearly always in symbols, which count tables do not have."""
    space = max((study.namespace for study in panel.studies), key=lambda space: bool(space.species))
    symbols = fetched_symbols(panel.genes.tolist(), space, sources)
    if symbols is None:
        return panel
    named = zip(panel.studies, panel.places, strict=True)
    return replace(panel, studies=tuple(replace(s, symbols=symbols.iloc[at]) for s, at in named))
