"""What a run adds for its readers."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from cdep.enrichment import GeneSets, over_representation, read_gmt, write_kegg_colours, write_rnk
from cdep.errors import InputError
from cdep.evaluation.signatures import held_out
from cdep.meta.method import Method
from cdep.meta.panel import Panel
from cdep.model.results import MetaResult
from cdep.plots import write_cdt
from cdep.report import write_html, write_xlsx
from cdep.store.folder import Exports

FILES = {
    "report": "report.html",
    "xlsx": "results.xlsx",
    "rnk": "ranking.rnk",
    "kegg": "kegg_colours.txt",
    "cdt": "heat_map.cdt",
}
_WRITERS: Exports = {
    "report": write_html,
    "xlsx": write_xlsx,
    "rnk": write_rnk,
    "kegg": write_kegg_colours,
    "cdt": write_cdt,
}


def exports_of(kinds: Iterable[str]) -> Exports:
    return {FILES[kind]: _WRITERS[kind] for kind in kinds}


@dataclass(frozen=True)
class Extras:
    report: bool
    xlsx: bool
    gene_sets: Path | None

    def __post_init__(self) -> None:
        # Read now, so that a bad file is refused before the long work.
        _ = self._sets

    @cached_property
    def _sets(self) -> GeneSets | None:
        return None if self.gene_sets is None else read_gmt(self.gene_sets)

    def tables(
        self, panel: Panel, methods: list[Method[MetaResult]], found: dict[str, MetaResult]
    ) -> dict[str, pd.DataFrame]:
        tables, method, main = {}, methods[0], found[methods[0].name]
        sampled = any(study.roster.samples for study in panel.studies)
        if sampled and len(panel.studies) > 2 and method.for_ranking(panel):
            validation = held_out(panel, method, main)
            tables = {"signature_auc": validation.table, "signature_scores": validation.scores}
        try:
            return tables | self.enrichment(main)
        except InputError as error:
            # The analysis is done, and is worth keeping without its pathways.
            note = f"No pathways were tested. {error}"
            warnings.warn(note, stacklevel=5)
            return tables | {"enrichment_summary": self._summary({}, note)}

    def enrichment(self, main: MetaResult) -> dict[str, pd.DataFrame]:
        if self._sets is None:
            return {}
        found = over_representation(main, self._sets)
        return {"enrichment": found.table, "enrichment_summary": self._summary({**found.summary})}

    def _summary(self, facts: dict[str, object], note: str = "") -> pd.DataFrame:
        return pd.DataFrame(
            [{"file": self.gene_sets and self.gene_sets.name, **facts, "note": note}]
        )

    def exports(self) -> Exports:
        lists = self.gene_sets is not None
        wanted = {"report": self.report, "xlsx": self.xlsx, "rnk": lists, "kegg": lists}
        return exports_of(kind for kind in wanted if wanted[kind])
