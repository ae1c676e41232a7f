"""`cdep run` and `cdep demo`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import cdep
from cdep.errors import InputError, printable

if TYPE_CHECKING:
    from cdep.model.run import Results

_PATH = click.Path(path_type=Path)
_CONNECT_SECONDS = 20


class WithMethods(click.Command):
    """Its help lists the methods, which are imported only then."""

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from cdep.meta.registry import described

        with formatter.section("Methods"):
            formatter.write_dl(list(described()))


@click.command(cls=WithMethods)
@click.argument("sheet", type=_PATH)
@click.option(
    "-o", "--out", type=_PATH, default="results", show_default=True, help="Results folder."
)
@click.option(
    "-m",
    "--method",
    "methods",
    multiple=True,
    metavar="NAME[:key=value,...]",
    help="May be repeated, or be all. [default: cdep, random_effects and replicability]",
)
@click.option("--fdr", type=float, default=0.05, show_default=True, help="What counts as a call.")
@click.option(
    "--min-fold-change", type=float, default=1, help="Least ratio of a call, such as 1.5."
)
@click.option(
    "--moderator", metavar="COLUMN", help="Test whether effects follow this sheet column."
)
@click.option("--permutations", type=int, help="[default: 1000, and 10000 for rhodes]")
@click.option("--seed", type=int, default=0, show_default=True)
@click.option("--threads", type=int, help="For each study. [default: all cores; 1 on a worker]")
@click.option("--mixture", type=click.Choice(["map", "mcmc"]), default="map", show_default=True)
@click.option("--as-published", is_flag=True, help="Make each paper's own choices.")
@click.option(
    "--keep-going", is_flag=True, help="Analyse the other studies and questions when some fail."
)
@click.option("--leave-one-out", is_flag=True, help="Also combine without each study in turn.")
@click.option(
    "--gene-sets",
    type=_PATH,
    metavar="FILE|hallmark|reactome",
    help="Gene sets to test: a GMT file, or a collection to download.",
)
@click.option("--gene-info", type=_PATH, help="NCBI's gene_info, to join kinds of gene id.")
@click.option("--species", metavar="NAME", help="Join several species on this one's genes.")
@click.option("--orthologues", type=_PATH, help="NCBI's gene_orthologs, for --species.")
@click.option("--title", help="The report's title.")
@click.option("--offline", is_flag=True, default=None, help="Use only cached downloads.")
@click.option("--report/--no-report", default=True, help="Write report.html. [default]")
@click.option("--xlsx", is_flag=True, help="Also write all the tables as results.xlsx.")
@click.option(
    "--cache/--no-cache", default=True, help="Keep and reuse per-study results. [default]"
)
@click.option("--scheduler", metavar="ADDRESS", help="A Dask scheduler to spread the studies over.")
def run(
    sheet: Path, out: Path, methods: tuple[str, ...], scheduler: str | None, **options: Any
) -> None:
    """Analyse the studies of SHEET (CSV, TSV or xlsx; a row a study)."""
    with _connected(scheduler) as client:
        answer = cdep.run(sheet, out, executor=client, methods=methods or None, **options)
    for question, results in answer.items() if isinstance(answer, dict) else [(None, answer)]:
        if question is not None:
            click.secho(f"\n{printable(question)}", bold=True)
        _summarise(results)
    click.echo(f"Results are in {printable(str(out))}")


@click.command()
@click.option(
    "-o", "--out", type=_PATH, default="cdep-demo", show_default=True, help="Results folder."
)
def demo(out: Path) -> None:
    """Do the whole job on six simulated studies, offline."""
    simulation = cdep.simulate(variance_spread=0.5, correlation=0.2, coverage=0.9)
    results = cdep.run(simulation.studies, out)
    assert not isinstance(results, dict)
    _summarise(results)
    called = results.main.significant()["direction"]
    right = (called == simulation.truth["direction"][called.index]).sum()
    planted = (simulation.truth["kind"] == "consistent").sum()
    click.echo(
        f"The simulation changed {planted} genes in every study. CDEP found {right} of them,"
    )
    click.echo(
        f"and called {len(called) - right} others. Open {printable(str(out / 'report.html'))}"
    )


def _summarise(results: "Results") -> None:
    click.echo(printable("\n".join(results.describe())))


@contextmanager
def _connected(address: str | None) -> Iterator[Any]:
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install distributed.") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        yield client
