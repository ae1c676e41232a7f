"""What the benchmarks share: clocks, peers, and the line that each target prints."""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from cdep._runtime import thread_count

SHARED = Path(__file__).resolve().parents[2] / "shared"
CDEP = [sys.executable, "-m", "cdep"]
_SLOW_BLAS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")

# These would slow the NumPy peers. OpenBLAS has already read them, so the script starts again.
if os.environ.keys() & _SLOW_BLAS:
    kept = {name: value for name, value in os.environ.items() if name not in _SLOW_BLAS}
    os.execve(sys.executable, sys.orig_argv, kept)


def processor():
    """Its name, its widest vectors, and the cores that this process may use."""
    info = Path("/proc/cpuinfo")
    lines = [line.partition(":") for line in info.read_text().splitlines()] if info.exists() else []
    facts = {name.strip(): value.strip() for name, _, value in lines}
    flags = facts.get("flags", facts.get("Features", "")).split()
    known = {"avx512bw": "AVX-512", "avx2": "AVX2", "asimd": "NEON"}
    vectors = [name for flag, name in known.items() if flag in flags]
    name = facts.get("model name") or platform.processor() or platform.machine()
    family = [f"family {facts['cpu family']}"] if "cpu family" in facts else []
    return ", ".join([name, *family, *vectors[:1], f"{thread_count(None)} cores"])


def side_by_side(*jobs, repeats=5, seconds=20):
    """Each job's least time. The jobs take turns, so a busy spell cannot favour one."""
    best, deadline = [float("inf")] * len(jobs), time.perf_counter() + seconds
    for _ in range(repeats):
        for number, job in enumerate(jobs):
            # BLAS threads spin for a while after a call, and would slow the next job.
            time.sleep(0.15 if len(jobs) > 1 else 0)
            taken = 0
            while taken < 0.1:
                started = time.perf_counter()
                job()
                once = time.perf_counter() - started
                best[number], taken = min(best[number], once), taken + once
        if time.perf_counter() > deadline:
            break
    return best


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


# A child starts with its parent's peak memory, so a small process stands in between.
_LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def command(arguments, *, cache=None, repeats=1):
    """The least wall time of a fresh process, and its peak memory. The cache is cold by default."""
    costs = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as cold:
            settings = {"CDEP_CACHE_DIR": str(cache or cold), "CDEP_OFFLINE": "1"}
            # An installed package has its bytecode; a checkout must be allowed to write it.
            environment = os.environ | settings | {"PYTHONDONTWRITEBYTECODE": ""}
            launch = [sys.executable, "-c", _LAUNCHER, *map(str, arguments)]
            seconds, kilobytes = subprocess.check_output(launch, env=environment).split()
        costs.append(Cost(float(seconds), int(kilobytes) / 1000))
    return min(costs, key=lambda cost: cost.seconds)


def python(code, *, repeats=1):
    """`code` in a fresh process, which can import these benchmarks' modules."""
    prelude = f"import sys; sys.path.insert(0, {str(Path(__file__).parent)!r}); "
    return command([sys.executable, "-c", prelude + code], repeats=repeats)


def r_seconds(package, values, cases, timed, *, setup=""):
    """The time of R's `timed` on the matrix `x` and the labels `y`; None without the package."""
    with tempfile.NamedTemporaryFile() as file:
        values.T.tofile(file.name)
        script = f"""
        if (!suppressMessages(require({package}, quietly = TRUE))) quit()
        x <- matrix(readBin("{file.name}", "double", {values.size}), {len(values)})
        y <- as.integer(seq_len(ncol(x)) <= {cases})
        {setup}
        invisible(capture.output(seconds <- system.time({{ {timed} }})[["elapsed"]]))
        cat(seconds)
        """
        run = ["Rscript", "-e", script]
        said = shutil.which("Rscript") and subprocess.check_output(run, stderr=subprocess.DEVNULL)
    if not said:
        print(f"  ----  R's {package} is not installed")
    return float(said) if said else None


def target(label, figure, *, least=None, most=None, detail=""):
    met = (least is None or figure >= least) and (most is None or figure <= most)
    wanted = f"at least {least:g}" if most is None else f"at most {most:g}"
    print(f"  {'pass' if met else 'MISS'}  {label}: {figure:,.2f} ({wanted}) {detail}", flush=True)


def faster(label, ours, theirs, *, least):
    if theirs is not None:
        detail = f"[{ours:.4g} s against {theirs:.4g} s]"
        target(f"{label}, times faster", theirs / ours, least=least, detail=detail)


def note(text):
    print(f"        {text}", flush=True)
