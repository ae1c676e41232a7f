"""RMA from files to expression, against affy::justRMA: time, peak memory and equal values.

    python benches/rma.py [--cdf FILE] [--arrays N] [--formats NAME ...] [--plus2]

Needs R with affy and makecdfenv. Each side runs in a fresh process, whose peak resident memory
is taken. Times leave out start-up and imports. They also leave out R's parse of the CDF, which
R users get ready-made in a package; cdep's time includes its own parse.
"""

import argparse
import gzip
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from cdep.affymetrix import read_cdf
from measure import faster, target

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))
import affymetrix_files as files  # noqa: E402

HU6800 = ROOT.parent / "shared" / "data" / "affymetrix" / "Hu6800.CDF.gz"
FORMATS = {
    "binary": (files.binary_cel, ".CEL"),
    "binary.gz": (files.binary_cel, ".CEL.gz"),
    "text": (files.text_cel, ".CEL"),
    "text.gz": (files.text_cel, ".CEL.gz"),
    "console": (files.command_console_cel, ".CEL"),
    "console.gz": (files.command_console_cel, ".CEL.gz"),
}
# Python writes text slowly, so text arrays repeat after this many. Neither side can tell.
DISTINCT_TEXT_ARRAYS = 10

PREPARE_R = """
layout <- makecdfenv::make.cdf.env("for_r.CDF", cdf.path = ".", verbose = FALSE)
saveRDS(layout, "layout.rds", compress = FALSE)
"""
RUN_R = """
suppressMessages(library(affy))
layout <- readRDS("layout.rds")
seconds <- system.time(result <- justRMA(celfile.path = "arrays", cdfname = "layout"))[["elapsed"]]
cat(seconds, grep("VmHWM", readLines("/proc/self/status"), value = TRUE), "\\n")
writeBin(as.vector(t(exprs(result))), "affy.bin")
writeLines(rownames(result), "affy.rows")
writeLines(colnames(result), "affy.columns")
"""
RUN_CDEP = """
import sys, time
from cdep.affymetrix import rma
started = time.perf_counter()
table = rma("arrays", cdf=sys.argv[1])
seconds = time.perf_counter() - started
print(seconds, *(line for line in open("/proc/self/status") if line.startswith("VmHWM")))
table.to_pickle("cdep.pickle")
"""


def prepare_chip(folder, cdf_path):
    """The design, and the CDF for cdep. With no path, a chip the size of HG-U133 Plus 2."""
    if cdf_path is None:
        design = files.make_design("Large", columns=1164, rows=1164, sizes=(11,), sets=54_675)
        cdf_path = files.save(folder / "Large.CDF", files.text_cdf(design))
        # makecdfenv reads the binary form of so large a chip much faster.
        files.save(folder / "for_r.CDF", files.binary_cdf(design))
    else:
        cdf = read_cdf(cdf_path)
        groups = np.split(cdf.y * cdf.chip.columns + cdf.x, np.cumsum(cdf.sizes)[:-1])
        pairs = ([(cell, None) for cell in group.tolist()] for group in groups)
        probe_sets = dict(zip(cdf.probe_sets, pairs, strict=True))
        name = cdf_path.name.partition(".")[0]
        design = files.Design(name, cdf.chip.columns, cdf.chip.rows, probe_sets)
        stored = cdf_path.read_bytes()
        plain = gzip.decompress(stored) if cdf_path.suffix == ".gz" else stored
        files.save(folder / "for_r.CDF", plain)
    subprocess.run(["Rscript", "-e", PREPARE_R], cwd=folder, check=True)
    return design, cdf_path.resolve()


def write_arrays(folder, design, arrays, form):
    write, suffix = FORMATS[form]
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    paths = [folder / f"array{number:03}{suffix}" for number in range(arrays)]
    distinct = min(arrays, DISTINCT_TEXT_ARRAYS) if write is files.text_cel else arrays
    for path, scan in zip(paths, files.make_scans(design, distinct), strict=False):
        files.save(path, write(design.name, scan))
    for number in range(distinct, arrays):
        paths[number].hardlink_to(paths[number % distinct])


def measure(command, folder):
    """Seconds, and peak megabytes."""
    output = subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True)
    seconds, _label, kilobytes, _unit = output.stdout.split()[-4:]
    return float(seconds), int(kilobytes) / 1024


def largest_difference(folder):
    ours = pd.read_pickle(folder / "cdep.pickle")
    rows, columns = ((folder / f"affy.{axis}").read_text().split() for axis in ("rows", "columns"))
    theirs = pd.DataFrame(np.fromfile(folder / "affy.bin").reshape(len(rows), -1), rows, columns)
    return float(np.abs((ours - theirs).to_numpy()).max())


def compare(folder, cdf_path, label):
    r_seconds, r_memory = measure(["Rscript", "-e", RUN_R], folder)
    seconds, memory = measure([sys.executable, "-c", RUN_CDEP, cdf_path], folder)
    faster(f"{label} against justRMA", seconds, r_seconds, least=3)
    target(
        f"{label}, memory over justRMA's", memory / r_memory, most=0.5, detail=f"[{memory:.0f} MB]"
    )
    difference = largest_difference(folder)
    target(f"{label}, largest difference", difference, most=1e-6, detail=f"[{difference:.1e}]")


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--cdf", type=Path, default=HU6800, help="a CDF named for its chip")
    parser.add_argument("--plus2", action="store_true", help="a made-up 1164 x 1164 chip instead")
    parser.add_argument("--arrays", type=int, default=100)
    parser.add_argument(
        "--formats", nargs="+", choices=FORMATS, default=["binary", "binary.gz", "text"]
    )
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        design, cdf_path = prepare_chip(folder, None if options.plus2 else options.cdf)
        for form in options.formats:
            write_arrays(folder / "arrays", design, options.arrays, form)
            compare(folder, cdf_path, f"RMA, {options.arrays} {design.name} {form}")


if __name__ == "__main__":
    main(sys.argv[1:])
