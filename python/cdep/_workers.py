"""Where work is done: in this process or on an executor, with only a few matrices in memory."""

import pickle
import tempfile
import threading
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar, runtime_checkable

from cdep._runtime import abandoned, stop_if_abandoned, thread_count
from cdep.errors import InputError

Item = TypeVar("Item")
Ready = TypeVar("Ready")
Done = TypeVar("Done")
_MOST_LOADERS = 4
_MOST_SUBMITTED = 256
_STASHED_BYTES = 200_000_000


@runtime_checkable
class DaskClient(Protocol):
    def get_executor(self, *, pure: bool) -> Any: ...
    def nthreads(self) -> Any: ...


@dataclass(frozen=True)
class Workers:
    """With `reads_ahead`, threads get the next items ready while the last is being finished."""

    threads: int | None = None
    executor: Executor | None = None
    reads_ahead: bool = False

    def __post_init__(self) -> None:
        thread_count(self.threads)

    @classmethod
    def of(cls, threads: int | None, executor: Executor | DaskClient | None) -> "Workers":
        if isinstance(executor, DaskClient):
            if not executor.nthreads():
                warnings.warn("The Dask cluster has no workers. Waiting for one.", stacklevel=3)
            # Not pure: a task names its files, whose content may have changed since.
            executor = executor.get_executor(pure=False)
        if executor is not None and not hasattr(executor, "submit"):
            raise InputError(
                "executor must be a concurrent.futures executor or a Dask client, "
                f"not {type(executor).__name__}."
            )
        return cls(threads, executor, reads_ahead=True)

    @property
    def each(self) -> int | None:
        """The threads of one item's work."""
        return self.threads or (1 if self.executor else None)

    def spread(
        self, items: Iterable[Item], ready: Callable[[Item], Ready], finish: Callable[[Ready], Done]
    ) -> Generator[Callable[[], Done]]:
        """For each item in turn, a call that gives `finish(ready(item))` or raises its error."""
        if self.executor is not None:
            return _elsewhere(items, partial(_both, ready, finish), self.executor)
        if self.reads_ahead:
            return _here(items, ready, finish, self.threads)
        return (partial(_both, ready, finish, item) for item in items)


def as_it_is(item: Item) -> Item:
    return item


def _both(ready: Callable[[Item], Ready], finish: Callable[[Ready], Done], item: Item) -> Done:
    return finish(ready(item))


def _here(
    items: Iterable[Item],
    ready: Callable[[Item], Ready],
    finish: Callable[[Ready], Done],
    threads: int | None,
) -> Generator[Callable[[], Done]]:
    """Unless `threads` is a limit, two items finish at once: one's Python, the other's kernel."""
    turn = threading.Semaphore(1 if threads else 2)

    def work(item: Item) -> Done:
        loaded = ready(item)
        with turn:
            stop_if_abandoned()
            return finish(loaded)

    return side_by_side(work, items, 1 + min(thread_count(threads), _MOST_LOADERS))


def side_by_side(
    work: Callable[[Item], Done], items: Iterable[Item], threads: int
) -> Generator[Callable[[], Done]]:
    """As `Workers.spread`. The threads are daemons, so Ctrl-C does not wait for a download."""
    stop = threading.Event()

    def fulfil(future: Future[Done], item: Item) -> None:
        abandoned.set(stop)
        try:
            future.set_result(work(item))
        except BaseException as error:
            future.set_exception(error)

    def start(item: Item) -> Future[Done]:
        future: Future[Done] = Future()
        threading.Thread(target=fulfil, args=(future, item), daemon=True).start()
        return future

    try:
        for future in _ahead(map(start, items), threads - 1, deque()):
            yield future.result
    finally:
        stop.set()


def _elsewhere(
    items: Iterable[Item], work: Callable[[Item], Done], executor: Executor
) -> Generator[Callable[[], Done]]:
    waiting: deque[Any] = deque()
    try:
        for future in _ahead((executor.submit(work, i) for i in items), _MOST_SUBMITTED, waiting):
            yield future.result
    finally:
        for future in waiting:
            future.cancel()


def _ahead(started: Iterator[Item], lead: int, waiting: deque[Item]) -> Iterator[Item]:
    for each in started:
        waiting.append(each)
        if len(waiting) > lead:
            yield waiting.popleft()
    while waiting:
        yield waiting.popleft()


class Stash(Generic[Item]):
    """Holds things by name: in memory while they are few, then in a private temporary folder."""

    def __init__(self) -> None:
        self._held: dict[str, tuple[Item, int] | Path] = {}
        self._bytes, self._numbers = 0, count()
        self._folder: tempfile.TemporaryDirectory[str] | None = None

    @property
    def folder(self) -> Path:
        self._folder = self._folder or tempfile.TemporaryDirectory(prefix="cdep-")
        return Path(self._folder.name)

    def put(self, name: str, item: Item, size: int) -> None:
        if not size or self._bytes + size <= _STASHED_BYTES:
            self._held[name], self._bytes = (item, size), self._bytes + size
            return
        try:
            self._held[name] = path = self.folder / f"{next(self._numbers)}.pickle"
            with path.open("wb") as file:
                pickle.dump(item, file, pickle.HIGHEST_PROTOCOL)
        except OSError as error:
            raise InputError(
                f"Studies wait for their turn in {tempfile.gettempdir()}, which failed "
                f"({error.strerror}). Name a folder with more room in TMPDIR."
            ) from None

    def take(self, name: str) -> Item:
        if not isinstance(held := self._held.pop(name), Path):
            self._bytes -= held[1]
            return held[0]
        with held.open("rb") as file:
            item: Item = pickle.load(file)
        held.unlink()
        return item

    def close(self) -> None:
        if self._folder is not None:
            self._folder.cleanup()
