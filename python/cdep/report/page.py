"""report.html: one file, with its data, style and script inside."""

import base64
import hashlib
from collections.abc import Iterator
from functools import cache
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from cdep.errors import as_path
from cdep.model.results import MetaResult
from cdep.model.run import Results
from cdep.plots.comparison import Comparison
from cdep.report import findings, methods, pathways, validation
from cdep.report.figures import figures_of
from cdep.report.gene_data import gene_data
from cdep.report.packing import pack
from cdep.report.sources import as_run
from cdep.report.studies import study_tables
from cdep.report.words import counted

if TYPE_CHECKING:
    from jinja2 import Environment

_ASSETS = Path(__file__).parent / "assets"
_SCRIPTS = ("dom.js", "axes.js", "chart.js", "gene_table.js", "gene_panel.js", "page.js")


def write_html(results: Results | MetaResult, path: str | PathLike[str]) -> None:
    """Write the report of what `cdep.run`, `cdep.load_results` or one method returned."""
    as_path(path, "path").write_text(render(results), encoding="utf-8", newline="")


def render(results: Results | MetaResult) -> str:
    """The report as text. The same results give the same text."""
    results = as_run(results)
    words = Comparison.of(results)
    figures = figures_of(results, words)
    views = {figure.name: figure.views for figure in figures}
    data, arrays = pack({"genes": gene_data(results, words), "figures": views})
    makers = validation.validation_tables, pathways.pathway_tables, study_tables
    script = "\n".join((_ASSETS / name).read_text(encoding="utf-8") for name in _SCRIPTS)
    return (
        _environment()
        .get_template("page.html")
        .render(
            _texts(results, words),
            tables=[table for maker in makers for table in maker(results)],
            figures=figures,
            data=data,
            arrays=arrays,
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            style=(_ASSETS / "page.css").read_text(encoding="utf-8"),
        )
    )


def _texts(results: Results, words: Comparison) -> dict[str, object]:
    record, main, rows = results.record, results.main, findings.method_rows(results)
    return {
        "record": record,
        "also": findings.second_opinion(rows),
        "title": record.get("title") or record.get("question") or words.title,
        "scope": f"across {len(main.studies):,} studies, by {rows[0]['title']} at {main.cutoffs}.",
        "up": words.up,
        "tiles": list(_tiles(results, words)),
        "fdr": main.cutoffs.fdr,
        "levels": sorted({0.01, 0.05, 0.1, main.cutoffs.fdr}),
        "methods": rows,
        "could_have_symbols": findings.could_have_symbols(main),
        "checked": "agreement" in results.studies,
        "attention": findings.attention(results, rows),
        "robustness": findings.robustness(results),
        "gene_sets": pathways.facts_of(results),
        "leading_sets": pathways.leading_sets(results),
        "paragraph": methods.methods_paragraph(results),
        "references": methods.references(results),
    }


def _tiles(results: Results, words: Comparison) -> Iterator[tuple[str, str]]:
    used, asked = len(results.main.studies), len(results.studies)
    yield f"{used:,}", f"of {asked:,} " * (used < asked) + "studies pooled"
    total, kinds = methods.sizes_in_words(results, words)
    if total:
        yield f"{total:,}", "samples" + f": {kinds}" * bool(kinds)
    yield f"{len(results.main.per_study.genes):,}", "genes measured"
    for name, found in validation.signatures(results).items():
        where = validation.SIGNATURES[name]
        yield validation.auc_in_words(found), f"{validation.measure(results)} in {where} studies"


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(_ASSETS),
        autoescape=True,
        optimized=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"shown": "{:,}".format, "counted": counted}
    return environment
