"""The report's size and the time to write it, for the paper-sized job and for 200 studies."""

import tempfile
from pathlib import Path

import cdep
import inputs
from cdep.report import write_html
from measure import CDEP, command, note, side_by_side, target


def written(shapes, path, *, methods=None, permutations=None):
    """Seconds and megabytes."""
    studies = inputs.studies_of(inputs.frames(shapes))
    results = cdep.run(studies, None, methods=methods, permutations=permutations, cache=False)
    (seconds,) = side_by_side(lambda: write_html(results, path), repeats=3)
    return seconds, path.stat().st_size / 1e6


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        page = folder / "report.html"
        for label, methods in (("default methods", None), ("all", "all")):
            seconds, megabytes = written(inputs.PAPER_SIZED, page, methods=methods)
            target(f"paper-sized report, {label}, seconds", seconds, most=0.5)
            target(f"paper-sized report, {label}, MB", megabytes, most=3)

        lines = inputs.write_studies(folder, inputs.frames(inputs.PAPER_SIZED))
        run = [*CDEP, "run", inputs.write_sheet(folder / "sheet.csv", lines), "-o", folder / "out"]
        whole, bare = (command([*run, flag], repeats=3) for flag in ("--report", "--no-report"))
        detail = f"[{whole.seconds:.2f} s against {bare.seconds:.2f} s]"
        added = whole.seconds - bare.seconds
        target("seconds that the report adds to cdep run", added, most=0.5, detail=detail)

        # The page does not depend on the number of permutations.
        seconds, megabytes = written([(20_000, 10, 10)] * 200, page, permutations=50)
        target("report of 200 studies, MB", megabytes, most=5)
        note(f"written in {seconds:.2f} s")


if __name__ == "__main__":
    main()
