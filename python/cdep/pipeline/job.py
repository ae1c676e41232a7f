"""One run's settings, and the steps from a question's rows to its results."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from cdep._workers import Workers
from cdep.enrichment import null_arrays
from cdep.errors import InputError, listing, naming
from cdep.evaluation import quality
from cdep.evaluation.robustness import require_three
from cdep.io import Sources
from cdep.meta import subgroups
from cdep.meta.assembly import Assembly, require_comparable
from cdep.meta.member import Member
from cdep.meta.method import Choice, Method, steps_of
from cdep.meta.panel import Panel
from cdep.meta.registry import Options
from cdep.model.calls import Cutoffs
from cdep.model.results import MetaResult
from cdep.model.run import Results
from cdep.pipeline import record
from cdep.pipeline.checks import check_tables
from cdep.pipeline.extras import Extras
from cdep.pipeline.row import RowMember, describe_file
from cdep.sheet.plan import row_problems
from cdep.sheet.rows import VALIDATION, SheetRow, ignored_columns
from cdep.store import cache
from cdep.store.atomic import require_room
from cdep.store.folder import file_names, save_results

Rows = Sequence[SheetRow] | Sequence[Member]
_MOST_IN_MEMORY = 64


@dataclass(frozen=True, kw_only=True)
class Job:
    choice: Choice
    options: Options
    cutoffs: Cutoffs
    extras: Extras
    sources: Sources
    workers: Workers
    sheet: Path | None
    title: str | None
    moderator: str | None
    keep_going: bool
    leave_one_out: bool
    cache: bool

    def check(self, rows: Rows, folder: Path | None) -> dict[str, list[str]]:
        """Refuse what cannot work, and list each study's problems, before the long work."""
        if folder is not None:
            names = file_names(method.name for method in self.choice.methods)
            require_room(folder, [*names, *self.extras.exports()])
        found = {row.name: row_problems(row) for row in rows if isinstance(row, SheetRow)}
        problems = {name: faults for name, faults in found.items() if faults}
        require_comparable(
            [row.name for row in rows], [f for each in problems.values() for f in each]
        )
        for method in self.choice.methods:
            method.require_count(len(rows))
        if self.leave_one_out:
            require_three(len(rows))
        if self.moderator is not None:
            with naming(f"Column {self.moderator!r}"):
                subgroups.coded(self._moderator_values(rows))
        return problems

    def answer(
        self, question: str | None, rows: Rows, problems: dict[str, list[str]], folder: Path | None
    ) -> Results:
        failures = {name: " ".join(faults) for name, faults in problems.items()}
        assembly = Assembly(self.sources, self.workers, self.keep_going, failures)
        with closing(assembly.stash):
            assembly.settle(
                self._members(rows, assembly), needs_symbols=bool(self.extras.gene_sets)
            )
            methods, notes = self.choice.fitting(assembly.designs)
            self.cutoffs.require_fitting(next(iter(assembly.designs.values())).effect)
            panel = assembly.panel(steps_of(methods), (*quality.STEPS, *record.STEPS))
            found = {method.name: method.combine(panel, self.cutoffs) for method in methods}
            assessed = quality.assess(panel)
            results = Results(
                found,
                record.studies_table(assembly, panel, assessed),
                record.samples_table(assembly, assessed),
                self._tables(panel, methods, found, rows),
                self._record(question, rows, methods, notes) | record.of_studies(assembly, panel),
                record.arrays_of(panel, found) | null_arrays(panel, self.options.seed),
            )
        results = self.extras.add_pathways(results)
        if folder is not None:
            save_results(results, folder, self.extras.exports())
        return results

    def _members(self, rows: Rows, assembly: Assembly) -> list[Member]:
        """The evidence of many studies stays on disk: in the cache, or a temporary folder."""
        many = len(rows) > _MOST_IN_MEMORY
        shelves = self.sources.cache / cache.FOLDER if self.cache else None
        if many and not self.cache and self.workers.executor is None:
            shelves = assembly.stash.folder
        shared: dict[str, Any] = {"sources": self.sources, "shelves": shelves, "lazy": many}
        return [
            RowMember(name=row.name, row=row, aside=row.role == VALIDATION, **shared)
            if isinstance(row, SheetRow)
            else row
            for row in rows
        ]

    def _tables(
        self,
        panel: Panel,
        methods: list[Method[MetaResult]],
        found: dict[str, MetaResult],
        rows: Rows,
    ) -> dict[str, pd.DataFrame]:
        tables = check_tables(panel, methods, found, leave_one_out=self.leave_one_out)
        if self.moderator is not None:
            with naming(f"Column {self.moderator!r}"):
                table = subgroups.moderator_table(panel, self._moderator_values(rows))
            tables["moderator"] = table.reset_index()
        return tables

    def _moderator_values(self, rows: Rows) -> dict[str, str | None]:
        if not (sheet := [row for row in rows if isinstance(row, SheetRow)]):
            raise InputError(
                "a moderator is a sheet's column. For studies, use cdep.meta.moderator."
            )
        values = {
            row.name: row.cell(str(self.moderator)) for row in sheet if row.role != VALIDATION
        }
        if not any(values.values()):
            raise InputError("the moderator is not a column of the sheet, or is empty.")
        return values

    def _record(
        self, question: str | None, rows: Rows, methods: list[Method[MetaResult]], notes: list[str]
    ) -> dict[str, Any]:
        if ignored := ignored_columns((r for r in rows if isinstance(r, SheetRow)), self.moderator):
            notes = [f"These columns of the sheet were ignored: {listing(ignored, 20)}.", *notes]
        options = {
            "methods": [method.name for method in methods],
            **vars(self.options),
            **vars(self.cutoffs),
            "moderator": self.moderator,
            "species": self.sources.species,
            "keep_going": self.keep_going,
            "collapse": self.sources.collapse,
            "keep_multi_gene": self.sources.keep_multi_gene,
        }
        return {
            "question": question,
            "title": self.title,
            "versions": record.versions(),
            "seed": self.options.seed,
            "options": options,
            "notes": notes,
            "inputs": {"sheet": describe_file(self.sheet)} if self.sheet else {},
        }
