"""`cdep evaluate`."""

import os
from pathlib import Path
from typing import Any

import click

import cdep
from cdep.cli.run import WithMethods
from cdep.errors import InputError, printable

_PATH = click.Path(path_type=Path)
_FIRST_COLUMNS = b"method\tp\tq\teffect\t"


@click.command(cls=WithMethods)
@click.argument("sheet", type=_PATH, required=False)
@click.option("-o", "--out", type=_PATH, metavar="FILE", help="Write every figure to this TSV.")
@click.option("-m", "--method", "methods", multiple=True, metavar="NAME", help="[default: all]")
@click.option("--p", type=float, multiple=True, help="Share of genes changed in one study alone.")
@click.option("--q", type=float, multiple=True, help="Share of genes changed in every study.")
@click.option("--effect", type=float, multiple=True, help="Size of a change, in log2 units.")
@click.option("--fdr", type=float, multiple=True, help="[default: 0.01, 0.05, 0.1 and 0.2]")
@click.option("--noise", type=click.Choice(["paper", "realistic"]), help="[default: paper]")
@click.option("--genes", type=int, help="In each simulated study. [default: 2000]")
@click.option("--replicates", type=int, help="Runs of each combination. [default: 5]")
@click.option("--permutations", type=int, help="[default: 1000, and 10000 for rhodes]")
@click.option("--as-published", is_flag=True, help="Make each paper's own choices.")
@click.option("--seed", type=int, default=0, show_default=True)
@click.option("--threads", type=int, help="[default: all cores]")
def evaluate(sheet: Path | None, out: Path | None, **options: Any) -> None:
    """Measure each method's power and error rates.

    The studies are simulated, or are those of SHEET with shuffled labels and planted effects.
    With SHEET, each study is also left out in turn, to see how many real calls it confirms.
    --method, --p, --q, --effect and --fdr may be repeated; every combination is run.
    """
    from cdep.evaluation import operating
    from cdep.formats.tsv import write_tsv

    if out is not None:
        _require_writable(out)
    given = {name: value for name, value in options.items() if value not in (None, ())}
    studies = None if sheet is None else cdep.read_studies(sheet)
    if studies is not None and len(studies) > 2:
        _show_replication(studies, given)
    found = operating.evaluate(studies, **given)
    click.echo("\n\n".join("\n".join(found.describe(fdr)) for fdr in options["fdr"] or [None]))
    if out is not None:
        write_tsv(found.table, out, index=False)
        click.echo(f"\nEvery figure is in {printable(str(out))}")


def _show_replication(studies: list[Any], given: dict[str, Any]) -> None:
    shared = {
        n: given[n] for n in ("permutations", "as_published", "seed", "threads") if n in given
    }
    level = min(given.get("fdr", [0.05]), key=lambda each: abs(each - 0.05))
    table = cdep.replication(studies, methods=given.get("methods", "all"), fdr=level, **shared)
    click.echo(
        f"Real replication at FDR {level:g}: each study is left out, and confirms or opposes the "
        "others' calls\n(one-sided p of 0.05, so chance gives 5% of each)."
    )
    click.echo(
        printable(table.to_string(index=False, float_format="{:.2f}".format, na_rep="-")) + "\n"
    )


def _require_writable(out: Path) -> None:
    """Before the long work. Only an earlier evaluation may be replaced."""
    if out.is_dir() or not out.parent.is_dir():
        raise InputError(f"{out}: --out names a file, in a folder that exists.")
    if not os.access(out if out.exists() else out.parent, os.W_OK):
        raise InputError(f"{out}: no permission to write it.")
    if out.is_file():
        with out.open("rb") as file:
            if file.read(len(_FIRST_COLUMNS)) not in (b"", _FIRST_COLUMNS):
                raise InputError(f"{out} holds something else. Choose another name, or remove it.")
