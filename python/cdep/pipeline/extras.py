"""What a run adds for its readers."""

from collections.abc import Iterable
from dataclasses import dataclass

from cdep.enrichment import GeneSets, write_kegg_colours, write_rnk
from cdep.errors import InputError
from cdep.model.run import Results
from cdep.pipeline.pathways import untested, with_pathways
from cdep.plots import write_cdt
from cdep.report import write_effects, write_html, write_study_table, write_xlsx
from cdep.store.folder import Exports

FILES = {
    "report": "report.html",
    "xlsx": "results.xlsx",
    "effects": "effects.tsv",
    "study_table": "study_table.tsv",
    "rnk": "ranking.rnk",
    "kegg": "kegg_colours.txt",
    "cdt": "heat_map.cdt",
}
_WRITERS: Exports = {
    "report": write_html,
    "xlsx": write_xlsx,
    "effects": write_effects,
    "study_table": write_study_table,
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
    gene_sets: GeneSets | None

    def add_pathways(self, results: Results) -> Results:
        if self.gene_sets is None:
            return results
        try:
            return with_pathways(results, self.gene_sets)
        except InputError as error:
            # The analysis is done, and is worth keeping without its pathways.
            return untested(results, self.gene_sets, error)

    def exports(self) -> Exports:
        lists = self.gene_sets is not None
        wanted = {"report": self.report, "xlsx": self.xlsx, "rnk": lists, "kegg": lists}
        return exports_of(kind for kind in wanted if wanted[kind])
