"""False calls and power on real noise: an age that follows the groups, noisy cases, survival."""

import cdep
import numpy as np
import pandas as pd
from measure import SHARED, note, target

RUNS = 15
METHODS = (cdep.meta.cdep, cdep.meta.random_effects, cdep.meta.replicability)
NOISE = SHARED / "data/noise/b_cell_leukaemia.tsv.gz"


def some_genes(rng, noise, share):
    """1 or -1 for that share of the genes, and 0 for the rest."""
    return rng.choice([-1, 0, 1], len(noise), p=[share / 2, 1 - share, share / 2])


def older_cases(rng, noise, changes, *, adjust=True):
    """Four studies of 11 against 12. One gene in twenty follows age, by 0.5 log2 in ten years."""
    slopes, is_case = 0.05 * some_genes(rng, noise, 0.05), np.arange(23) < 11
    for samples in rng.permutation(noise.columns)[:92].reshape(4, 23):
        age = pd.DataFrame({"age": rng.normal(50 + 15 * is_case, 10)}, samples)
        frame = noise[samples] + np.outer(slopes, age["age"] - 57) + np.outer(changes, is_case)
        covariates = age if adjust else None
        yield cdep.Study(frame, samples[is_case], samples[~is_case], covariates=covariates)


def noisier_cases(rng, noise, changes):
    """Four studies of 5 against 50. They must share arrays, so each deals the genes anew."""
    spread = 1 + 2 * np.abs(some_genes(rng, noise, 0.1))[:, None]
    for _ in range(4):
        values = rng.permutation(noise.to_numpy())[:, rng.permutation(noise.shape[1])[:55]]
        level = values.mean(axis=1, keepdims=True)
        values[:, :5] = level + spread * (values[:, :5] - level) + changes[:, None]
        yield cdep.Study(pd.DataFrame(values, noise.index), range(5), range(5, 55))


def calls(studies):
    return [method(studies).significant().index for method in METHODS]


def null_calls(label, make, *, most=1):
    runs = [[*map(len, calls(list(make(np.random.default_rng(seed)))))] for seed in range(RUNS)]
    for method, counts in zip(METHODS, np.transpose(runs), strict=True):
        name, detail = f"{label}, {method.__name__}, median calls", f"[most {counts.max()}]"
        if most is None:
            note(f"{name}: {np.median(counts):g} {detail}")
        else:
            target(name, np.median(counts), most=most, detail=detail)


def power(label, make, noise):
    """One gene in twenty changes by 0.5 log2."""
    found = []
    for rng in map(np.random.default_rng, range(RUNS // 3)):
        changes = 0.5 * some_genes(rng, noise, 0.05)
        planted = noise.index[changes != 0]
        found.append([planted.isin(c).mean() for c in calls(list(make(rng, noise, changes)))])
    for method, share in zip(METHODS, np.mean(found, axis=0), strict=True):
        note(f"{label}, {method.__name__}, power: {share:.2f}")


def main():
    noise = pd.read_csv(NOISE, sep="\t", index_col=0)
    none = np.zeros(len(noise))
    null_calls("age ignored", lambda rng: older_cases(rng, noise, none, adjust=False), most=None)
    for label, make in (("age adjusted for", older_cases), ("noisier cases", noisier_cases)):
        null_calls(label, lambda rng, make=make: make(rng, noise, none))
        power(label, make, noise)
    cohorts = cdep.read_studies(SHARED / "data/studies/melanoma_survival/studies.csv")
    null_calls(
        "permuted survival",
        lambda rng: (study.altered(design=study.design.permuted(rng)) for study in cohorts),
        most=0,
    )


if __name__ == "__main__":
    main()
