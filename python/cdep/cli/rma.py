"""`cdep rma`: CEL files to a table of expression."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from cdep.errors import InputError

_PATH = click.Path(path_type=Path)


@click.command(short_help="Turn raw Affymetrix CEL files into a table of expression.")
@click.argument("cel_paths", metavar="CEL...", nargs=-1, required=True, type=_PATH)
@click.option("--cdf", type=_PATH, help="The chip's CDF, or a custom one; may be gzipped.")
@click.option("-o", "--out", "--output", type=_PATH, required=True, help="The TSV file to write.")
@click.option("--background/--no-background", default=True, help="Correct the background.")
@click.option("--normalize/--no-normalize", default=True, help="Normalise the quantiles.")
@click.option("--threads", type=int, help="Defaults to every core.")
def rma(
    cel_paths: tuple[Path, ...],
    cdf: Path | None,
    out: Path,
    background: bool,
    normalize: bool,
    threads: int | None,
) -> None:
    """Write the RMA expression (log2, probe sets x arrays) of one chip's CEL files.

    Each CEL is a file (text, binary or Command Console; gzipped or not), a folder of them, or a
    tar such as GSE3325_RAW.tar. Without --cdf, the command says which CDF the files need.
    """
    from cdep import affymetrix
    from cdep.formats.tsv import write_tsv

    inputs = [file for path in cel_paths for file in affymetrix.cel_files(path)]
    _check_output(out, [*inputs, cdf] if cdf else inputs)
    with _replacing(out) as draft:
        table = affymetrix.rma(
            cel_paths, cdf=cdf, background=background, normalize=normalize, threads=threads
        )
        write_tsv(table, draft)
    click.echo(f"Wrote {len(table):,} probe sets x {table.shape[1]:,} arrays to {out}", err=True)


def _check_output(out: Path, inputs: Iterable[Path]) -> None:
    if out.is_dir():
        raise InputError(f"{out} is a folder. Name a file for the table, such as rma.tsv.")
    # `-o *.CEL` makes the first array the output, and so not one of the inputs.
    is_raw = out.name.lower().removesuffix(".gz").endswith((".cel", ".cdf", ".tar"))
    if is_raw or (out.exists() and any(file.exists() and file.samefile(out) for file in inputs)):
        raise InputError(
            f"{out} is an input, or is named like one. Name another file for the table, "
            "such as rma.tsv."
        )


@contextmanager
def _replacing(out: Path) -> Iterator[Path]:
    """A path to write to, which becomes `out` only if all goes well."""
    try:
        if out.exists() and not out.is_file():
            yield out  # a pipe or a device, such as /dev/stdout
            return
        target = out.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".cdep-", dir=target.parent) as folder:
            yield Path(folder, target.name)
            Path(folder, target.name).replace(target)
    except OSError as error:
        raise InputError(
            f"{out} cannot be written ({error.strerror or error}). Name another place for it."
        ) from None
