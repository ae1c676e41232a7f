"""`cdep inspect`."""

import click

from cdep.errors import printable


@click.command("inspect")
@click.argument("target", metavar="ACCESSION|FILE|SHEET")
@click.option(
    "--question",
    metavar="TEXT",
    help='What the suggested groups should compare, such as "rheumatoid arthritis synovium".',
)
@click.option("--offline", is_flag=True, help="Use only downloads that are in the cache.")
@click.option("--all", "everything", is_flag=True, help="Show every field and every value.")
def inspect(target: str, question: str | None, offline: bool, everything: bool) -> None:
    """Show a series' fields and likely groups, or the groups that a sheet makes."""
    from cdep.cli.overview import overview
    from cdep.io import Sources

    sources = Sources(offline=True) if offline else Sources()
    for line in overview(target, sources, everything=everything, question=question):
        click.echo(printable(line))
