"""The `cdep` command. Each subcommand imports the heavy parts only when it runs."""

import atexit
import gc
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from typing import Any

import click

from cdep import __version__
from cdep.cli.cache import cache
from cdep.cli.evaluate import evaluate
from cdep.cli.inspect import inspect
from cdep.cli.report import report
from cdep.cli.rma import rma
from cdep.cli.run import demo, run
from cdep.cli.search import search
from cdep.errors import InputError, printable


class _Commands(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        # Redirected output on Windows is in a code page, which lacks most of GEO's characters.
        if isinstance(sys.stdout, TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        return super().main(*arguments, **options)

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings(), _ending_as_by_ctrl_c():
            warnings.showwarning = _show_warning
            try:
                return super().invoke(ctx)
            except InputError as error:
                raise click.ClickException(printable(str(error))) from None
            except MemoryError:
                raise click.ClickException(
                    "There is not enough memory. Use fewer threads or samples, or a larger machine."
                ) from None


@contextmanager
def _ending_as_by_ctrl_c() -> Iterator[None]:
    """Schedulers end a job with SIGTERM, which would otherwise leave no time to tidy up."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _show_warning(message: Warning | str, *_where: object, **_more: object) -> None:
    click.echo(f"Warning: {printable(str(message))}", err=True)


@click.group(
    "cdep",
    cls=_Commands,
    commands=[cache, demo, evaluate, inspect, report, rma, run, search],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="cdep")
def main() -> None:
    """Find the genes that change the same way across many expression studies."""
    # BLAS does nothing large here, and its idle threads spin on the cores that the kernels need.
    if "numpy" not in sys.modules:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        # Imports make many objects and no garbage.
        gc.set_threshold(500_000)
        # The process is about to end, so its last collections would be wasted.
        atexit.register(gc.freeze)
        # A thread that is back from native code should soon be able to start more.
        sys.setswitchinterval(0.001)
