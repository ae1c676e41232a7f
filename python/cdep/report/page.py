"""report.html: one file, with its data, style and script inside."""

import base64
import hashlib
from functools import cache
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from cdep.errors import InputError
from cdep.model.calls import USUAL_FDR
from cdep.model.run import Results
from cdep.plots.measurements import Effects
from cdep.report import findings, methods
from cdep.report.figures import figures_of
from cdep.report.gene_data import gene_data
from cdep.report.packing import pack

if TYPE_CHECKING:
    from jinja2 import Environment

_ASSETS = Path(__file__).parent / "assets"
_SCRIPTS = ("dom.js", "axes.js", "chart.js", "gene_table.js", "gene_panel.js", "page.js")


def write_html(results: Results, path: str | PathLike[str]) -> None:
    """Write the report of what `cdep.run` or `cdep.load_results` returned."""
    Path(path).write_text(render(results), encoding="utf-8", newline="")


def render(results: Results) -> str:
    """The report as text. The same results give the same text."""
    if not isinstance(results, Results):
        raise InputError("A report needs what cdep.run or cdep.load_results returns.")
    effects = Effects.of(results)
    figures = figures_of(results, effects)
    views = {figure.name: figure.views for figure in figures}
    data, arrays = pack({"genes": gene_data(results, effects), "figures": views})
    script = "\n".join((_ASSETS / name).read_text(encoding="utf-8") for name in _SCRIPTS)
    return (
        _environment()
        .get_template("page.html")
        .render(
            _words(results),
            figures=figures,
            data=data,
            arrays=arrays,
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            style=(_ASSETS / "page.css").read_text(encoding="utf-8"),
        )
    )


def _words(results: Results) -> dict[str, object]:
    return {
        "record": results.record,
        "fdr": USUAL_FDR,
        "gene_count": len(results.main.table),
        "used": results.studies[results.studies["status"] == "ok"],
        "methods": findings.method_rows(results),
        "top_genes": findings.top_genes(results.main),
        "could_have_symbols": findings.could_have_symbols(results.main),
        "attention": findings.attention(results),
        "group_words": findings.group_words(results),
        "auc": findings.mean_auc(results),
        "robustness": findings.robustness(results),
        "studies": findings.study_rows(results),
        "samples": findings.flagged_samples(results).to_dict("records"),
        "gene_sets": findings.enrichment_facts(results),
        "pathways": findings.pathways(results),
        "paragraph": methods.paragraph(results),
        "references": methods.references(results),
    }


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(_ASSETS),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"shown": _shown, "counted": methods.counted}
    return environment


def _shown(value: object, spec: str = ",") -> str:
    return "\N{EN DASH}" if value is None else format(value, spec)
