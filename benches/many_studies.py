"""`cdep run` on 3, 20 and 200 studies of 20,000 genes and 10 against 10, and on one more."""

import tempfile
import time
from pathlib import Path

import cdep
import inputs
from cdep.evaluation import quality
from cdep.meta.method import steps_of
from cdep.meta.registry import DEFAULT_METHODS, Options, choose_methods
from cdep.pipeline.task import Task, perform
from cdep.sheet.rows import read_sheet
from cdep.store.cache import usage
from measure import CDEP, command, note, target


def worker_seconds(sheet):
    """One study on one thread, from its file to its evidence: what a cluster's worker does."""
    steps = (*steps_of(choose_methods(DEFAULT_METHODS, Options())), *quality.STEPS)
    seconds = []
    for row in read_sheet(sheet):
        started = time.perf_counter()
        perform(Task(row, cdep.Sources(), steps, cache=False, threads=1))
        seconds.append(time.perf_counter() - started)
    return sorted(seconds)[len(seconds) // 2]


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        lines = inputs.write_studies(folder, inputs.frames([(20_000, 10, 10)] * 201))

        def run(count, cache=None):
            sheet = inputs.write_sheet(folder / f"{count}.csv", lines[:count])
            cost = command([*CDEP, "run", sheet, "-o", folder / str(count)], cache=cache)
            note(f"{count} studies: {cost}")
            return cost

        run(3)
        few, many, again = run(20), run(200, folder / "cache"), run(201, folder / "cache")
        target("200 studies, peak MB", many.megabytes, most=1500)
        target("200 studies over 20, time", many.seconds / few.seconds, most=12)
        target("a rerun with one more, over the first run", again.seconds / many.seconds, most=0.2)
        note(f"a study on one thread: {worker_seconds(folder / '20.csv'):.3f} s")
        note(f"cache: {usage(folder / 'cache')[1] / 201e6:.1f} MB a study")


if __name__ == "__main__":
    main()
