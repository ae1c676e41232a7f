"""`preranked` on fgsea's example, beside fgsea, blitzgsea and GSEApy. In processor time.

The peers are timed where they are installed. PEER_PYTHON names another Python that has them.
"""

import gzip
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import SHARED, faster, note

FOLDER = SHARED / "data" / "gene_sets"
FILES = {"ranks.rnk": "fgsea_naive.vs.th1.rnk.gz", "sets.gmt": "fgsea_mouse.reactome.gmt.gz"}
ONE_CORE = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "RAYON_NUM_THREADS": "1"}

# Reading and imports are not timed. Each program has its default precision.
PYTHON = """
import importlib.util, os, sys, time
if not importlib.util.find_spec("{package}"):
    sys.exit()
import pandas as pd, {package}
table = pd.read_csv("ranks.rnk", sep="\\t", dtype={{"ID": str}})
ranks = table.set_index("ID")["t"]
sets = {{row[0]: row[2:] for row in (line.rstrip().split("\\t") for line in open("sets.gmt"))}}
# blitzgsea 1.3 fails with one process, so children's time is counted.
clock = lambda: time.process_time() + sum(os.times()[2:4])
times = []
while len(times) < 2 or sum(times) < 3:
    started = clock()
    {call}
    times.append(clock() - started)
print(min(times))
"""
CALLS = {
    "cdep": "cdep.enrichment.preranked(ranks, sets, threads=1)",
    "blitzgsea": "blitzgsea.gsea(table.set_axis([0, 1], axis=1), sets, min_size=15, max_size=500, "
    "processes=2, signature_cache=False)",
    "gseapy": "gseapy.prerank(ranks, sets, min_size=15, max_size=500, threads=1, outdir=None)",
}
R = """
if (!suppressMessages(require(fgsea, quietly = TRUE))) quit()
table <- read.delim("ranks.rnk")
ranks <- setNames(table$t, table$ID)
sets <- gmtPathways("sets.gmt")
once <- function() system.time(fgsea(sets, ranks, minSize = 15, maxSize = 500, nproc = 1))
cat("\\n", min(replicate(2, sum(once()[1:2]))))
"""


def seconds(program, folder):
    """The processor time that a program prints last; None if it or its package is absent."""
    if not shutil.which(program[0]):
        return None
    said = subprocess.check_output(program, cwd=folder, env=os.environ | ONE_CORE).split()
    return float(said[-1]) if said else None


def main():
    if not FOLDER.is_dir():
        return note("the example (../shared/data/gene_sets) is not here")
    with tempfile.TemporaryDirectory() as folder:
        for name, source in FILES.items():
            Path(folder, name).write_bytes(gzip.decompress((FOLDER / source).read_bytes()))
        times = {"fgsea": seconds(["Rscript", "-e", R], folder)}
        for package, call in CALLS.items():
            python = package != "cdep" and os.environ.get("PEER_PYTHON")
            code = PYTHON.format(package=package, call=call)
            times[package] = seconds([python or sys.executable, "-c", code], folder)
    ours = times.pop("cdep")
    for peer, theirs in times.items():
        if theirs is None:
            print(f"  ----  {peer} is not installed")
        faster(f"preranked against {peer}", ours, theirs, least=10)
    return note(f"preranked, 586 sets on 12,000 genes: {ours:.3f} s")


if __name__ == "__main__":
    main()
