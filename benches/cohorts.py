"""Large studies: the time that sparse pairs take, and what they cost in accuracy."""

import cdep
import inputs
import numpy as np
import pandas as pd
from measure import SHARED, note, processor, python, side_by_side, target

NOISE = SHARED / "data/noise/b_cell_leukaemia.tsv.gz"
GENES = 2000
RANDOM_LABELS = 20


def growth(genes, **options):
    small, large = (inputs.study_of(inputs.frame(genes, size, size), size) for size in (50, 500))
    few, many = side_by_side(
        lambda: cdep.rank_product(small, **options), lambda: cdep.rank_product(large, **options)
    )
    label = f"500 against 500 over 50 against 50, {genes:,} genes {options or ''}"
    target(label, many / few, most=15, detail=f"[{many:.3g} s against {few:.3g} s]")
    return large


def speed():
    growth(10_000)
    growth(GENES, null="genes", permutations=9)
    study = growth(200)
    single, double = side_by_side(
        lambda: cdep.rank_product(study, threads=1), lambda: cdep.rank_product(study, threads=2)
    )
    target("two threads against one, 200 genes", single / double, least=1.6)


def whole_process(genes, size):
    study = f"inputs.study_of(inputs.frame({genes}, {size}, {size}), {size})"
    return python(f"import cdep, inputs; cdep.rank_product({study})")


def memory():
    cost = whole_process(20_000, 250)
    target("250 against 250, peak MB", cost.megabytes, most=1000, detail=f"[{cost}]")
    for genes, size in ((60_000, 60), (5000, 2500)):
        note(f"{genes:,} genes, {size} against {size}: {whole_process(genes, size)}")


def cohort(noise, size, rng):
    """Each sample blends three real arrays, which keeps the genes' spreads and correlations."""
    genes = noise.sample(GENES, random_state=rng)
    level = genes.to_numpy().mean(axis=1, keepdims=True)
    parts = (genes.to_numpy() - level)[:, rng.integers(genes.shape[1], size=(3, size))]
    return pd.DataFrame(level + parts.sum(axis=1) / np.sqrt(3), genes.index).add_prefix("s")


def accuracy(noise, cases, controls, rng):
    """A tenth of the genes rise, by up to six standard errors."""
    table, changed = cohort(noise, cases + controls, rng), slice(GENES // 10)
    errors = table[changed].std(axis=1) * np.sqrt(1 / cases + 1 / controls)
    table.iloc[changed, :cases] += (errors * np.linspace(0, 6, len(errors))).to_numpy()[:, None]
    study = inputs.study_of(table, cases)
    sparse, whole = (cdep.rank_product(study, pairs=pairs).table for pairs in ("auto", "all"))
    ratios = (sparse / whole).filter(like="rank_product").to_numpy()
    shape = f"{cases} against {controls}"
    target(f"{shape}, % from all pairs", 100 * np.sqrt(np.mean((ratios - 1) ** 2)), most=2)
    ours, theirs = ((t.loc[errors.index, "fdr_up"] <= 0.05).mean() for t in (sparse, whole))
    detail = f"[{ours:.3f} against {theirs:.3f}]"
    target(f"{shape}, change in power", abs(ours - theirs), most=0.02, detail=detail)


def random_labels(noise, rng):
    studies = (inputs.study_of(cohort(noise, 1000, rng), 500) for _ in range(RANDOM_LABELS))
    calls = [len(cdep.rank_product(study).significant()) for study in studies]
    label = f"500 against 500 on random labels, median calls of {GENES:,}"
    target(label, np.median(calls), most=0, detail=str(calls))


def main():
    note(processor())
    speed()
    memory()
    if not NOISE.exists():
        note(f"{NOISE} is absent, so accuracy is not measured")
        return
    noise, rng = pd.read_csv(NOISE, sep="\t", index_col=0), np.random.default_rng(0)
    for cases, controls in ((500, 500), (65, 65), (15, 600)):
        accuracy(noise, cases, controls, rng)
    random_labels(noise, rng)


if __name__ == "__main__":
    main()
