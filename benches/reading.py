"""Reading GEO's files: time against GEOquery, and time and memory at ten times the size.

    python benches/reading.py

Needs R with GEOquery. Files are generated; the real ones in ../shared/data are added if present.
Each measurement is the best of three reads in a fresh process, without start-up and imports.
"""

import gzip
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measure import faster, target

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "geo"
REAL = ("GSE7621_series_matrix.txt.gz", "GSE781_family.soft.gz")
PROBES, SAMPLES = 20_000, 30
LEAST_SPEED_UP = 3
# Ten times the size, and a fifth for noise and for caches that no longer hold the file.
MOST_GROWTH = 12

READ_R = """
suppressMessages(library(GEOquery))
read <- function() suppressMessages(getGEO(filename = commandArgs(TRUE)[1], getGPL = FALSE))
cat(min(replicate(3, system.time(read())[["elapsed"]])))
"""
READ_PYTHON = r"""
import re, sys, timeit
from pathlib import Path
from cdep.geo import read

def memory(field):
    return int(re.search(field + r":\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024

before = memory("VmRSS")
read(sys.argv[1])
peak = memory("VmHWM") - before
print(min(timeit.repeat(lambda: read(sys.argv[1]), number=1, repeat=3)), peak)
"""


def intensities(samples: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    # Drawn from a pool of texts, because Python formats numbers slowly.
    pool = (2 ** random.normal(8, 2, 200_000)).round(2).astype(str).astype(object)
    return pd.DataFrame(
        random.choice(pool, (PROBES, samples)),
        index=[f"{number}_at" for number in range(PROBES)],
        columns=[f"GSM{number + 1}" for number in range(samples)],
    )


def sample_fields(name: str) -> dict[str, str]:
    return {
        "title": f"array {name}",
        "geo_accession": name,
        "channel_count": "1",
        "characteristics_ch1": f"tissue: kind {int(name[3:]) % 2}",
        "platform_id": "GPL1",
        "data_row_count": str(PROBES),
    }


def series_matrix(table: pd.DataFrame) -> str:
    fields = pd.DataFrame({name: sample_fields(name) for name in table})
    lines = ['!Series_title\t"Generated"', '!Series_geo_accession\t"GSE1"', ""]
    lines += [f'!Sample_{key}\t"' + '"\t"'.join(cells) + '"' for key, cells in fields.iterrows()]
    lines += ["!series_matrix_table_begin", '"' + '"\t"'.join(["ID_REF", *table]) + '"']
    lines += [
        f'"{probe}"\t' + "\t".join(row)
        for probe, row in zip(table.index, table.to_numpy(), strict=True)
    ]
    return "\n".join([*lines, "!series_matrix_table_end\n"])


def family_soft(table: pd.DataFrame) -> str:
    lines = [
        "^DATABASE = GeoMiame",
        "^SERIES = GSE1",
        "!Series_title = Generated",
        "!Series_geo_accession = GSE1",
    ]
    lines += [f"!Series_sample_id = {name}" for name in table]
    lines += [
        "^PLATFORM = GPL1",
        "!Platform_title = Generated",
        "!Platform_geo_accession = GPL1",
        "#ID = probe",
        "#GENE = gene",
    ]
    lines += [
        "!platform_table_begin",
        "ID\tGENE",
        *(f"{probe}\t{probe[:-3]}" for probe in table.index),
    ]
    lines += ["!platform_table_end"]
    for name, values in table.items():
        lines += [f"^SAMPLE = {name}"]
        lines += [f"!Sample_{key} = {value}" for key, value in sample_fields(name).items()]
        lines += ["#ID_REF = probe", "#VALUE = signal", "!sample_table_begin", "ID_REF\tVALUE"]
        lines += [
            "\n".join(map("\t".join, zip(table.index, values, strict=True))),
            "!sample_table_end",
        ]
    return "\n".join([*lines, ""])


def measure(*command: object) -> list[float]:
    output = subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True)
    return list(map(float, output.stdout.split()))


def against_geoquery(label: str, path: Path, script: Path) -> None:
    [theirs] = measure("Rscript", script, path)
    ours, _ = measure(sys.executable, "-c", READ_PYTHON, path)
    faster(f"{label} against GEOquery", ours, theirs, least=LEAST_SPEED_UP)


def growth(label: str, small: Path, large: Path) -> None:
    before, after = (measure(sys.executable, "-c", READ_PYTHON, path) for path in (small, large))
    for what, unit, one, ten in zip(("time", "memory"), ("s", "MiB"), before, after, strict=True):
        detail = f"[{one:.3g} to {ten:.3g} {unit}]"
        target(f"{label}, {what} at ten times the size", ten / one, most=MOST_GROWTH, detail=detail)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "read.R")
        script.write_text(READ_R)
        for label, ending, text_of in (
            ("series matrix", "series_matrix.txt.gz", series_matrix),
            ("family SOFT", "family.soft.gz", family_soft),
        ):
            paths = [Path(folder, f"GSE{size}_{ending}") for size in (1, 10)]
            for path, size in zip(paths, (1, 10), strict=True):
                path.write_bytes(gzip.compress(text_of(intensities(size * SAMPLES)).encode(), 1))
            against_geoquery(f"{label} of {PROBES:,} x {SAMPLES}", paths[0], script)
            growth(label, *paths)
        for name in REAL:
            if (DATA / name).is_file():
                against_geoquery(name, DATA / name, script)


if __name__ == "__main__":
    main()
