"""The machine: threads, progress bars and the cache's place."""

import math
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from cdep.errors import printable, require_whole

MOST_THREADS = 1024
_QUIET_SECONDS = 0.5
_bars: dict[int, "_Bar"] = {}
abandoned: ContextVar[threading.Event] = ContextVar("abandoned")
"""Only the main thread hears Ctrl-C. It sets this, to stop the work that it gave to another."""


@dataclass(frozen=True)
class Runtime:
    """What every Rust kernel takes: a thread count, and a callback for the fraction done."""

    threads: int
    progress: Callable[[float], None]


def thread_count(threads: int | None) -> int:
    """`threads`, or else the number of cores that this process may use."""
    if threads is None:
        return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    require_whole("threads", threads, 1, MOST_THREADS)
    return int(threads)


def cache_directory() -> Path:
    import platformdirs

    return Path(os.environ.get("CDEP_CACHE_DIR") or platformdirs.user_cache_dir("cdep"))


@contextmanager
def runtime(label: str, threads: int | None) -> Iterator[Runtime]:
    with progress(label) as report:

        def poll(fraction: float) -> None:
            stop_if_abandoned()
            report(fraction)

        yield Runtime(thread_count(threads), poll)


def stop_if_abandoned() -> None:
    if (event := abandoned.get(None)) and event.is_set():
        raise CancelledError


@contextmanager
def progress(label: str) -> Iterator[Callable[[float], None]]:
    """A callback for the fraction done. The outermost one has a bar; inner ones only wake it."""
    kind = _notebook_bar if _in_notebook() else _terminal_bar if _in_terminal() else None
    if kind is None:
        yield lambda fraction: None
        return
    bar = _Bar(kind(label))
    outermost = _bars.setdefault(os.getpid(), bar)
    if outermost is not bar:
        yield lambda fraction: outermost.show(None)
        return
    try:
        yield bar.show
    finally:
        del _bars[os.getpid()]
        bar.close()


class _Bar:
    """It appears once the work has proved slow, whichever thread then reports."""

    def __init__(self, display: AbstractContextManager[Callable[[float], object]]) -> None:
        self._display, self._shown, self._lock = display, ExitStack(), threading.Lock()
        self._due, self._fraction = time.monotonic() + _QUIET_SECONDS, 0.0
        self._draw: Callable[[float], object] | None = None

    def show(self, fraction: float | None) -> None:
        with self._lock:
            self._fraction = self._fraction if fraction is None else fraction
            if time.monotonic() > self._due:
                self._draw = self._draw or self._shown.enter_context(self._display)
                self._draw(self._fraction)

    def close(self) -> None:
        with self._lock:
            self._due = math.inf
            self._shown.close()


def _in_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


@contextmanager
def _terminal_bar(label: str) -> Iterator[Callable[[float], object]]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(printable(label)), total=1.0)
        yield lambda fraction: bar.update(task, completed=fraction)


@contextmanager
def _notebook_bar(label: str) -> Iterator[Callable[[float], object]]:
    """rich's bar would need ipywidgets here."""
    from html import escape

    from IPython.display import display

    handle = display({"text/html": ""}, raw=True, display_id=True)
    page = '<progress value="{:.2f}"></progress> {}'
    try:
        yield lambda done: handle.update({"text/html": page.format(done, escape(label))}, raw=True)
    finally:
        handle.update({"text/html": ""}, raw=True)
