"""`cdep report`."""

from pathlib import Path

import click

from cdep.errors import printable

_PATH = click.Path(path_type=Path)


@click.command()
@click.argument("folder", metavar="DIR", type=_PATH)
@click.option(
    "--gene-sets",
    type=_PATH,
    metavar="FILE|hallmark|reactome",
    help="Gene sets to test: a GMT file, or a collection to download.",
)
@click.option("--xlsx", is_flag=True, help="Also write all the tables as results.xlsx.")
@click.option("--effects", is_flag=True, help="Also write effects.tsv: each gene in each study.")
@click.option("--study-table", is_flag=True, help="Also write study_table.tsv, for a manuscript.")
@click.option("--rnk", is_flag=True, help="Also write ranking.rnk, for GSEA.")
@click.option("--kegg", is_flag=True, help="Also write kegg_colours.txt, for KEGG's mapper.")
@click.option("--cdt", is_flag=True, help="Also write heat_map.cdt, for TreeView.")
def report(folder: Path, gene_sets: Path | None, **wanted: bool) -> None:
    """Write report.html in the results folder DIR, without analysing anything again."""
    from cdep.pipeline.reporting import add_reports

    for path in add_reports(folder, sorted(filter(wanted.get, wanted)), gene_sets):
        click.echo(f"Wrote {printable(str(path))}")
