"""`cdep search`."""

from pathlib import Path
from typing import Any

import click

import cdep
from cdep.errors import InputError, printable

_SHOWN_ROWS = 20


@click.command(context_settings={"show_default": True})
@click.argument("terms", nargs=-1, required=True)
@click.option(
    "-o", "--out", type=click.Path(path_type=Path), default="studies.csv", help="A new sheet."
)
@click.option("--question", help="What the cases have, if TERMS say more than that.")
@click.option("--species", default="human", help="A common or Latin name, or any.")
@click.option("--assay", type=click.Choice(["array", "rnaseq"]), help="[default: both]")
@click.option("--min-samples", default=4, help="The smallest series.")
@click.option("--max-samples", default=1000, help="The largest series.")
@click.option("--limit", default=500, help="The most series to examine.")
@click.option("--offline", is_flag=True, help="Use only what is in the cache.")
def search(terms: tuple[str, ...], out: Path, offline: bool, **options: Any) -> None:
    """Find GEO series for TERMS, and draft a study sheet with suggested groups."""
    from cdep.geo.screening import UNCHECKED

    sources = cdep.Sources(offline=True) if offline else cdep.Sources()
    draft = cdep.geo.search(" ".join(terms), out, sources=sources, **options)
    hits, examined = draft.attrs["hits"], draft.attrs["examined"]
    click.echo(printable(f"NCBI read the search as: {draft.attrs['query']}"))
    if draft.empty:
        raise InputError(
            "No series match, so no sheet was written. Check the spelling, use fewer words, or "
            "widen --species, --assay or the sizes."
        )
    rest = f"; the first {examined:,} were examined (see --limit)" if hits > examined else ""
    click.echo(f"{hits:,} series match{rest}.")
    ready = draft[~draft["study"].str.startswith("#")]
    for row in ready.head(_SHOWN_ROWS).to_dict("records"):
        groups = "{study}: {case} ({cases}) against {control} ({controls})".format_map(row)
        click.echo(printable(f"  {groups[:200]}"))
    if len(ready) > _SHOWN_ROWS:
        click.echo(f"  and {len(ready) - _SHOWN_ROWS:,} more")
    click.echo(
        printable(f"{out} has {len(ready):,} row(s) to run, and {len(draft) - len(ready):,} ")
        + "commented out with the reason in `note`."
    )
    if unchecked := draft["note"].str.contains(UNCHECKED).sum():
        click.echo(f"Downloads failed for {unchecked:,} row(s). Another search tries them again.")
    if len(ready) < 2:
        click.echo("A run needs at least two studies. Complete some rows, or widen the search.")
    click.echo(printable(f"The groups are guesses. Check them: cdep inspect {out}"))
