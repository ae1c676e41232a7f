"""How often the ranked test calls a gene set on real noise, and finds a planted one.

python benches/pathways_noise.py [RUNS]
"""

import sys
import tempfile
from pathlib import Path

import cdep
import numpy as np
import pandas as pd
from cdep.enrichment import by_rank, load_gene_sets, preranked
from measure import SHARED, note, target

NOISE = SHARED / "data" / "noise" / "b_cell_leukaemia.tsv.gz"
LAYOUTS = {
    "five studies": [(4, 4), (6, 8), (10, 10), (13, 13), (9, 12)],
    "two of 5 + 5": [(5, 5)] * 2,
    "six of 3 + 3": [(3, 3)] * 6,
}
SETS, PLANTED_DEVIATIONS = 200, 1


def correlated_sets(noise, rng):
    """Each is a random probe set and the 5 to 300 that follow it most closely."""
    z = noise.sub(noise.mean(axis=1), axis=0).div(noise.std(axis=1), axis=0).to_numpy()
    sizes = np.geomspace(5, 300, SETS).astype(int)
    nearest = (np.argsort(-z @ z[centre]) for centre in rng.choice(len(z), SETS))
    return load_gene_sets({n: noise.index[at[: sizes[n]]] for n, at in enumerate(nearest)})


def cut(noise, layout, rng, planted=()):
    columns, studies = iter(rng.permutation(noise.columns)), []
    shift = PLANTED_DEVIATIONS * noise.std(axis=1) * noise.index.isin(planted)
    for number, sizes in enumerate(layout):
        case, control = ([next(columns) for _ in range(size)] for size in sizes)
        frame = noise[case].add(shift, axis=0).join(noise[control])
        studies.append(cdep.Study(frame, case, control, f"S{number}"))
    return studies


def run(studies):
    return cdep.run(studies, None, methods="random_effects", cache=False, threads=1)


def from_tables(results):
    """The same studies, known only by their result tables."""
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, own in results.effects().groupby("study"):
            table = own.rename(columns={"log2_fold_change": "logFC", "p": "P.Value"})
            table[["gene", "logFC", "P.Value"]].to_csv(path := Path(folder, name), index=False)
            rows.append({"study": name, "results": str(path)})
        return run(pd.DataFrame(rows))


def main(runs):
    noise, rng = pd.read_csv(NOISE, sep="\t", index_col=0), np.random.default_rng(0)
    noise.index = [f"gene{number}" for number in range(len(noise))]
    sets = correlated_sets(noise, rng)
    for name, layout in LAYOUTS.items():
        calls, found = [], []
        for _ in range(runs):
            results = run(cut(noise, layout, rng))
            tests = [by_rank(given, sets) for given in (results, from_tables(results))]
            tests.append(preranked(results, sets, 5, permutations=1000))
            calls.append([len(test.significant()) for test in tests])
            planted = rng.choice(list(sets.genes))
            results = run(cut(noise, layout, rng, sets.genes[planted]))
            found.append(planted in set(by_rank(results, sets).significant()["gene_set"]))
        medians, any_call = np.median(calls, axis=0), np.count_nonzero(calls, axis=0)
        for at, given in enumerate(("samples", "result tables")):
            detail = f"[{any_call[at]} of {runs} runs call any]"
            target(f"{name}, {given}: median sets called", medians[at], most=0, detail=detail)
        note(f"preranked's median is {medians[2]:g}; {sum(found)} of {runs} planted sets are found")


if __name__ == "__main__":
    if NOISE.is_file():
        main(int(sys.argv[1]) if sys.argv[1:] else 20)
    else:
        note("the real noise (../shared/data/noise) is not here")
