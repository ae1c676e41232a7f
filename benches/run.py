"""Every speed and memory benchmark, each beside its peers in the same run.

python benches/run.py [NAME ...]
"""

import subprocess
import sys
from pathlib import Path

from measure import processor

NAMES = (
    "kernels",
    "sweep",
    "cohorts",
    "methods",
    "pooling",
    "awkward_samples",
    "designs",
    "design_errors",
    "awkward_samples",
    "commands",
    "features",
    "many_studies",
    "reading",
    "rma",
    "report",
    "pathways",
    "pathways_noise",
)


def main():
    if unknown := set(sys.argv[1:]) - set(NAMES):
        sys.exit(f"No benchmark is called {unknown.pop()!r}. There are: {', '.join(NAMES)}.")
    print(f"On {processor()}")
    failed = []
    for name in sys.argv[1:] or NAMES:
        print(f"\n{name}", flush=True)
        if subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")]).returncode:
            failed.append(name)
    sys.exit(f"These did not finish: {', '.join(failed)}." if failed else 0)


if __name__ == "__main__":
    main()
