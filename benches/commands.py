"""The command line, each time in a fresh process: start-up, whole runs, and each table format."""

import gzip
import sys
import tempfile
from pathlib import Path

import inputs
import numpy_cdep
from measure import CDEP, SHARED, command, faster, note, python, side_by_side, target


def write_gzip(table, path):
    inputs.write_tsv(table, path)
    path.write_bytes(gzip.compress(path.read_bytes(), 6))


def write_gct(table, path):
    table = table.rename_axis("NAME")
    table.insert(0, "Description", "na")
    path.write_text(f"#1.2\n{len(table)}\t{table.shape[1] - 1}\n" + table.to_csv(sep="\t"))


def write_h5ad(table, path):
    import anndata

    anndata.AnnData(table.T).write_h5ad(path)


FORMATS = {
    ".tsv": inputs.write_tsv,
    ".tsv.gz": write_gzip,
    ".csv": lambda table, path: table.to_csv(path, sep=";", decimal=","),
    ".gct": write_gct,
    ".xlsx": lambda table, path: table.to_excel(path),
    ".h5ad": write_h5ad,
}


def start_up():
    pandas = python("import pandas", repeats=5).seconds
    costs = {
        "import cdep": python("import cdep", repeats=5),
        "import cdep and its API": python(
            "import cdep; cdep.Study, cdep.meta, cdep.run", repeats=5
        ),
        "cdep --help": command([*CDEP, "--help"], repeats=5),
    }
    for label, cost in costs.items():
        target(f"{label}, seconds over pandas", cost.seconds - pandas, most=0.2, detail=f"[{cost}]")


def against_pandas(folder):
    """The two take turns. The first round, which may write bytecode, is never the quickest."""
    if not (sheet := SHARED / "data/studies/arthritis_geo/studies.csv").exists():
        return
    run = [*CDEP, "run", sheet, "-o"]
    rounds = [
        (
            command([*run, folder / f"arthritis{n}"]),
            command([sys.executable, "-c", "import pandas"]),
        )
        for n in range(7)
    ]
    ours, pandas = (min(cost.seconds for cost in costs) for costs in zip(*rounds, strict=True))
    detail = f"[{ours:.2f} s against {pandas:.2f} s]"
    target("cdep run on arthritis_geo, over importing pandas", ours / pandas, most=3, detail=detail)


def paper_sized(folder):
    tables = list(inputs.frames(inputs.PAPER_SIZED, decimals=4))
    sheet = inputs.write_sheet(folder / "paper.csv", inputs.write_studies(folder, tables))
    run = [*CDEP, "run", sheet, "-o", folder / "paper"]
    cold = command(run, repeats=3)
    (theirs,) = side_by_side(lambda: numpy_cdep.cdep(tables), repeats=1)
    faster(
        "cdep run, paper-sized, against the baseline's computation", cold.seconds, theirs, least=3
    )
    note(f"cold cache: {cold}")
    note(f"warm cache: {command(run, cache=folder / 'cache', repeats=3)}")
    note(f"cdep report: {command([*CDEP, 'report', folder / 'paper'])}")
    for options in (["--no-report"], ["--method", "all"], ["--leave-one-out"], ["--xlsx"]):
        note(f"{' '.join(options)}: {command([*run, *options])}")
    note(f"cdep inspect: {command([*CDEP, 'inspect', sheet])}")
    note(f"cdep demo: {command([*CDEP, 'demo', '-o', folder / 'demo'], repeats=2)}")


def formats(folder):
    tables = list(inputs.frames([(20_000, 10, 10)] * 3, decimals=4))
    for suffix, write in FORMATS.items():
        lines = inputs.write_studies(folder, tables, suffix=suffix, write=write)
        sheet = inputs.write_sheet(folder / "format.csv", lines)
        cost = command([*CDEP, "run", sheet, "-o", folder / "format"])
        note(f"three studies of 20,000 x 20 as {suffix}: {cost}")


def real_questions(folder):
    for sheet in sorted(SHARED.glob("data/studies/*/studies.csv")):
        run = [*CDEP, "run", sheet, "-o", folder / sheet.parent.name]
        cold, warm = command(run, repeats=2), command(run, cache=folder / "cache", repeats=3)
        note(f"{sheet.parent.name}: {cold}; with a warm cache, {warm}")


def main():
    start_up()
    with tempfile.TemporaryDirectory() as scratch:
        for benchmark in (against_pandas, paper_sized, formats, real_questions):
            benchmark(Path(scratch))


if __name__ == "__main__":
    main()
