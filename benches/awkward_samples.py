"""False calls and false flags on real noise with random labels, where the samples are awkward.

python benches/awkward_samples.py [RUNS]
"""

import sys
import warnings

import cdep
import numpy as np
import pandas as pd
from measure import SHARED, note, target

NOISE = SHARED / "data" / "noise" / "b_cell_leukaemia.tsv.gz"
METHODS = (cdep.meta.cdep, cdep.meta.random_effects, cdep.meta.replicability)
STUDIES, SIZE, PLANTED, SHIFT = 4, 6, 0.05, 1.0


def cut(noise, rng, size=SIZE):
    """Each study's cases and controls, as genes x samples."""
    columns = rng.permutation(noise.shape[1])[: STUDIES * 2 * size].reshape(STUDIES, 2, size)
    return [[noise.to_numpy()[:, group] for group in study] for study in columns]


def jittered(values, deviation, rng):
    return values + rng.normal(0, deviation, values.shape)


def ordinary(groups, rng):
    return groups


def brighter(groups, rng):
    return [(cases + 0.3, controls) for cases, controls in groups]


def replicated(times, deviation):
    def make(groups, rng):
        return [[jittered(g.repeat(times, axis=1), deviation, rng) for g in own] for own in groups]

    return make


def copied(shared, deviation):
    """Later studies repeat some of the first one's controls, and give each gene another level."""

    def make(groups, rng):
        first, *others = groups
        for _, controls in others:
            controls[:, :shared] = jittered(first[1][:, :shared], deviation, rng)
        levels = rng.normal(0, 0.5, (len(others), len(first[0]), 1))
        moved = [[g + level for g in own] for own, level in zip(others, levels, strict=True)]
        # One study has controls of its own, so that two are left in any case.
        return [first, *moved[:-1], (others[-1][0][:, :3], others[-1][0][:, 3:])]

    return make


AWKWARD = {
    "ordinary samples": ordinary,
    "cases brighter by 0.3": brighter,
    "every sample twice, exactly": replicated(2, 0),
    "every sample three times, noise 0.2": replicated(3, 0.2),
    "a third of the samples three times, noise 0.1": replicated([3, 3, 1, 1, 1, 1], 0.1),
    "the same controls in three studies, noise 0.2": copied(SIZE, 0.2),
    "half of the controls in three studies, noise 0.2": copied(SIZE // 2, 0.2),
}


def studies_of(groups, genes, changes):
    for number, (cases, controls) in enumerate(groups):
        frame = pd.DataFrame(np.hstack([cases + changes[:, None], controls]), genes)
        yield cdep.Study(frame, *np.split(frame.columns, [cases.shape[1]]), f"study{number}")


def random_changes(genes, rng):
    return SHIFT * rng.choice([-1, 1], genes) * (rng.random(genes) < PLANTED)


def calls(noise, runs, rng):
    for name, make in AWKWARD.items():
        false = []
        for _ in range(runs):
            groups = make(cut(noise, rng), rng)
            studies = list(studies_of(groups, noise.index, np.zeros(len(noise))))
            false.append([len(method(studies).significant()) for method in METHODS])
        changes = random_changes(len(noise), rng)
        studies, planted = list(studies_of(groups, noise.index, changes)), noise.index[changes != 0]
        found = [planted.isin(method(studies).significant().index).mean() for method in METHODS]
        detail = f"[runs of {runs} that call any: {np.count_nonzero(false, axis=0)}]"
        target(f"{name}: median genes called", np.median(false, 0).max(), most=1, detail=detail)
        note(f"planted genes found by each method, in one run: {np.round(found, 2)}")


def flags_of(studies):
    return cdep.study_quality(studies).studies["flags"].tolist()


def flags(noise, runs, rng):
    for size in (3, 10):
        false, found = [], []
        for _ in range(runs):
            groups = cut(noise, rng, size)
            false.append(any(flags_of(list(studies_of(groups, noise.index, np.zeros(len(noise)))))))
            first, *others = studies_of(groups, noise.index, random_changes(len(noise), rng))
            found.append(
                flags_of([first.altered(is_case=~first.is_case), *others])[0] == "reversed"
            )
        target(f"{size} against {size}: share of runs with a flag", np.mean(false), most=0.1)
        target("share in which a reversed study is flagged", np.mean(found), least=0.9)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Study .* shares")
    if NOISE.is_file():
        table, count = pd.read_csv(NOISE, sep="\t", index_col=0), int([*sys.argv, 20][1])
        calls(table, count, np.random.default_rng(0))
        flags(table, 5 * count, np.random.default_rng(1))
    else:
        note("the real noise (../shared/data/noise) is not here")
