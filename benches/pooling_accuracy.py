"""Power, error rates and replication of moderated random effects, beside the NumPy sketch.

    python benches/pooling_accuracy.py planted | nulls COHORT.tsv [--runs N]
    python benches/pooling_accuracy.py collections SHEET... [--gene NAME]... [--gene-info FILE]
    python benches/pooling_accuracy.py subgroups COHORT.tsv SHEET... [--runs N]

COHORT is a log2 table, genes x samples, of at least 95 samples that form one group.
"""

from contextlib import suppress
from typing import NamedTuple

import cdep
import click
import moderated_random_effects as sketch
import numpy as np
import pandas as pd
from cdep.meta.method import assemble
from cdep.meta.subgroups import moderator_table
from scipy.stats import false_discovery_control, norm, t

FDR = 0.05
FIVE = [(4, 4), (6, 8), (10, 10), (13, 13), (9, 12)]


class Plan(NamedTuple):
    """`shared` of the genes shift in all studies, and `alone` of the rest in each by itself."""

    sizes: list
    shift: float = 0.0
    shared: float = 0.05
    alone: float = 0.05
    varying: float = 0.0
    reversed_study: int | None = None


PLANS = {
    "five studies, 0.5": Plan(FIVE, 0.5),
    "five studies, 0.25": Plan(FIVE, 0.25),
    "10% shared, varying": Plan(FIVE, 0.5, 0.1, varying=0.5),
    "20% shared, 30% alone": Plan(FIVE, 0.5, 0.2, 0.3),
    "six of 3 v 3, 0.5": Plan([(3, 3)] * 6, 0.5),
    "fifteen of 3 v 3, 0.3": Plan([(3, 3)] * 15, 0.3),
    "five studies, 2, varying": Plan(FIVE, 2, varying=0.5),
    "one of five reversed": Plan(FIVE, 0.5, reversed_study=2),
}
NULLS = {"two": [(10, 10)] * 2, "five": FIVE, "six tiny": [(3, 3)] * 6, "15 tiny": [(3, 3)] * 15}


def cut(frame, plan, seed):
    """Disjoint studies with random labels and planted shifts, and each gene's true mean."""
    rng, genes = np.random.default_rng(seed), len(frame)
    groups = np.split(rng.permutation(frame.columns), np.cumsum(plan.sizes))[:-1]

    def shifts(share):
        return plan.shift * rng.choice([-1, 1], genes) * (rng.random(genes) < share)

    truth, studies = shifts(plan.shared), []
    for number, (case, control) in enumerate(zip(groups[::2], groups[1::2], strict=True)):
        own = np.where(truth, truth * rng.normal(1, plan.varying, genes), shifts(plan.alone))
        values = pd.concat([frame[case].add(own, axis=0), frame[control]], axis=1)
        labels = (control, case) if number == plan.reversed_study else (case, control)
        studies.append(cdep.Study(values, *labels, f"study{number}"))
    return studies, pd.Series(truth, frame.index)


def signs(result):
    return result.significant(FDR)["direction"].map({"up": 1, "down": -1})


def sketch_signs(result):
    """The sketch's calls on the same studies, whose fold changes it centres."""
    own, genes = result.per_study, np.arange(len(result.per_study.genes))
    effect, error, df, information = (
        own.at(own.arrays[name], genes).astype(float)
        for name in ("effect", "standard_error", "df", "information")
    )
    centred = (effect - np.nanmedian(effect, axis=1, keepdims=True)) / error
    z = np.sign(centred) * norm.isf(t.sf(np.abs(centred), df).clip(1e-300))
    shared = np.isfinite(z).sum(axis=0) > 1
    _, up, down = sketch.pool((z / np.sqrt(information))[:, shared], 1 / information[:, shared])
    called = false_discovery_control((2 * np.minimum(up, down)).clip(0, 1)) <= FDR
    return pd.Series(np.sign(down - up), own.genes[shared])[called]


def power_and_fdr(calls, truth):
    right = (calls * truth[calls.index] > 0).sum()
    return right / (truth != 0).sum(), (len(calls) - right) / max(len(calls), 1)


def read(cohort):
    return pd.read_csv(cohort, sep="\t", index_col=0)


@click.group()
def main():
    """Each prints figures over seeded runs at FDR 0.05."""


@main.command()
@click.argument("cohort")
@click.option("--runs", default=40)
def planted(cohort, runs):
    """Power, the realised FDR, and how often an interval covers a changed gene's true mean."""
    frame = read(cohort)
    print(f"{'':26}power    FDR  worst cover | sketch: power, FDR, worst")
    for name, plan in PLANS.items():
        rows = []
        for seed in range(runs):
            studies, truth = cut(frame, plan, seed)
            result = cdep.meta.random_effects(studies)
            changed = truth[truth != 0]
            low, high = result.table.loc[changed.index, ["ci_low", "ci_high"]].T.to_numpy()
            ours, theirs = (power_and_fdr(of(result), truth) for of in (signs, sketch_signs))
            rows.append([*ours, changed.between(low, high).mean(), *theirs])
        mean, worst = np.mean(rows, axis=0), np.max(rows, axis=0)
        print(
            f"{name:26}{mean[0]:.3f}  {mean[1]:.3f}  {worst[1]:.2f}  {mean[2]:.3f} | "
            f"{mean[3]:.3f}  {mean[4]:.3f}  {worst[4]:.2f}",
            flush=True,
        )


@main.command()
@click.argument("cohort")
@click.option("--runs", default=100)
def nulls(cohort, runs):
    """Random labels, and nothing planted."""
    frame = read(cohort)
    for name, sizes in NULLS.items():
        made = (cut(frame, Plan(sizes), seed)[0] for seed in range(runs))
        report_calls(name, [len(signs(cdep.meta.random_effects(each))) for each in made])


def report_calls(name, calls):
    print(f"{name}: {np.count_nonzero(calls)} of {len(calls)} runs call; at most {max(calls)}")


@main.command()
@click.argument("sheets", nargs=-1, required=True)
@click.option("--gene", "genes", multiple=True, default=["CXCL13", "PRSS1", "HPN"])
@click.option("--gene-info")
def collections(sheets, genes, gene_info):
    """Each study left out in turn: the mean number of the others' calls that it confirms."""
    for sheet in sheets:
        studies = cdep.read_studies(sheet)
        whole = cdep.meta.random_effects(studies, gene_info=gene_info)
        effects, counts = whole.effects().set_index(["study", "gene"]), []
        for study in whole.studies:
            others = [other for other in studies if other.name != study]
            result = cdep.meta.random_effects(others, gene_info=gene_info)
            counts.append(
                [confirmed(of(result), effects.loc[study]) for of in (signs, sketch_signs)]
            )
        print(f"{sheet}: {len(signs(whole))} calls; the sketch has {len(sketch_signs(whole))}")
        for name, (good, called) in zip(("cdep", "sketch"), np.mean(counts, axis=0), strict=True):
            print(f"  {name}: {good:.0f} confirmed of {called:.0f}, {good / max(called, 1):.3f}")
        for gene in genes:
            with suppress(cdep.InputError):
                rank = whole.table.index.get_loc(whole.gene_id(gene))
                row = whole.table.iloc[rank]
                interval = f"{row.effect:.2f} ({row.ci_low:.2f} to {row.ci_high:.2f})"
                print(f"  {gene}: rank {rank + 1}, {interval}, FDR {row.fdr:.2g}", flush=True)


def confirmed(calls, left_out):
    """Of the calls that the study measured, those with a one-sided p below 0.05 the same way."""
    both = left_out.join(calls.rename("sign"), how="inner")
    return ((both["log2_fold_change"] * both["sign"] > 0) & (both["p"] < 0.1)).sum(), len(both)


@main.command()
@click.argument("cohort")
@click.argument("sheets", nargs=-1)
@click.option("--runs", default=40)
def subgroups(cohort, sheets, runs):
    """The moderator test, with studies dealt at random into two subgroups."""
    frame = read(cohort)
    for name in ("10% shared, varying", "six of 3 v 3, 0.5", "fifteen of 3 v 3, 0.3"):
        panels = (assemble(cut(frame, PLANS[name], seed)[0], [], None) for seed in range(runs))
        report_calls(name, [dealt(panel, seed) for seed, panel in enumerate(panels)])
    for sheet in sheets:
        panel = assemble(cdep.read_studies(sheet), [], None)
        report_calls(sheet, [dealt(panel, seed) for seed in range(runs)])


def dealt(panel, seed):
    halves = np.random.default_rng(seed).permutation(len(panel.names)) % 2
    table = moderator_table(panel, dict(zip(panel.names, halves, strict=True)))
    return int((table["fdr"] <= FDR).sum())


if __name__ == "__main__":
    main()
