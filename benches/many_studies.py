"""`cdep run`, with its report, on up to 2,000 studies of 20,000 genes and 5 against 5."""

import tempfile
from pathlib import Path

import inputs
import numpy as np
import pandas as pd
from cdep.store.cache import usage
from measure import CDEP, command, note, target

MOST = 2000


def write_long_study(folder):
    """100,000 rows, of which the other studies have the first 20,000."""
    table = inputs.frame(20_000, 5, 5, seed=MOST)
    parts = (
        inputs.frame(20_000, 5, 5, seed=MOST + n).add_prefix(f"x{n}", axis=0) for n in range(1, 5)
    )
    (folder := folder / "long").mkdir()
    inputs.write_studies(folder, [(pd.concat([table, *parts]), np.arange(10) < 5)])
    return "long,long/study0.tsv,long/study0.samples.csv,group,ill,well"


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        lines = inputs.write_studies(folder, inputs.frames([(20_000, 5, 5)] * MOST))

        def run(rows, cache):
            sheet = inputs.write_sheet(folder / "sheet.csv", rows)
            cost = command([*CDEP, "run", sheet, "-o", folder / "out"], cache=folder / cache)
            note(f"{len(rows):,} studies: {cost}")
            return cost

        few, some, more = run(lines[:20], "few"), run(lines[:200], "some"), run(lines[:201], "some")
        target("200 studies over 20, time", some.seconds / few.seconds, most=12)
        target("a rerun with one more, over the first run", more.seconds / some.seconds, most=0.2)
        many = run(lines, "many")
        target("2,000 studies, peak MB", many.megabytes, most=2000)
        target("2,000 studies over 200, time", many.seconds / some.seconds, most=12)
        note(f"cache: {usage(folder / 'many')[1] / MOST / 1e6:.1f} MB a study")
        long = run([*lines, write_long_study(folder)], "many")
        target("one study of 100,000 rows more, MB", long.megabytes - many.megabytes, most=100)


if __name__ == "__main__":
    main()
