"""The measurements behind the defaults, where `cdep evaluate` cannot make them.

    python benches/accuracy.py nulls | any-call | floor COHORT.tsv
    python benches/accuracy.py noisy | fading | platforms | rhodes | knapp-hartung
    python benches/accuracy.py collections [--mixtures] SHEET...

COHORT is a log2 table, genes x samples, of at least 95 samples that form one group.
"""

from functools import partial

import cdep
import click
import numpy as np
import pandas as pd
from cdep.evaluation.operating import measure
from cdep.evaluation.trials import NO_CHANGE, NOISES, Scenario, planted
from cdep.meta.method import assemble
from cdep.meta.methods.cdep import Cdep
from cdep.meta.methods.random_effects import RandomEffects
from cdep.meta.methods.rank_product import PooledRankProduct
from cdep.meta.methods.rhodes import Rhodes
from cdep.meta.registry import DEFAULT_METHODS, Options, choose_methods
from cdep.simulation import Simulation

MIXED = [(4, 4), (6, 9), (10, 10), (12, 14), (13, 13)]
TINY = [(3, 3)] * 6
SHOWN = ["method", "p", "q", "effect", "power", "power_se", "realised_fdr", "realised_fdr_se"]
DEFAULTS = {method.name: method for method in choose_methods("all", Options()).methods}
ESTIMATORS = {
    "moderated": RandomEffects(),
    "knapp_hartung": RandomEffects("reml"),
    "normal": RandomEffects("reml", knapp_hartung=False),
}


@click.group()
def main():
    """Each prints means over seeded runs at FDR 0.05."""


def show(title, make, scenarios, methods, replicates):
    table = measure(make, scenarios, methods, [0.05], replicates, 0, None).table
    table = table[[*SHOWN, "unchanged_fdr", "calls", "median_calls"]]
    print(f"\n{title}; {replicates} runs", table.round(3).to_string(index=False), sep="\n")


def remade(study, frame):
    return cdep.Study(frame, study.case, study.control, study.name, scale="log", normalize="none")


def simulated(scenario, seed, **options):
    return cdep.simulate(seed=seed, **vars(scenario), **options)


def cut(frame, sizes, scenario, seed):
    samples = np.random.default_rng(seed).permutation(frame.columns)
    groups = np.split(samples, np.cumsum(sizes))[:-1]
    pairs = zip(groups[::2], groups[1::2], strict=True)
    studies = [cdep.Study(frame, *pair, scale="log", normalize="none") for pair in pairs]
    return planted(studies, scenario, seed)


@main.command()
@click.argument("cohort")
def nulls(cohort):
    """Disjoint studies cut from one cohort, with random labels and with planted effects."""
    frame = pd.read_csv(cohort, sep="\t", index_col=0)

    # The gene null ranks every pair again for each shuffle, and 50 give 600,000 null scores.
    methods = DEFAULTS | {
        "cdep, gene null": Cdep(50, null="genes"),
        "rank_product, gene null": PooledRankProduct(50, null="genes"),
    }
    scenarios = [NO_CHANGE, Scenario(0.05, 600 / len(frame), 0.5)]
    for sizes in (MIXED, TINY):
        show(f"Studies of {sizes}", partial(cut, frame, sizes), scenarios, methods, 10)


@main.command()
@click.argument("cohort")
def any_call(cohort):
    """The share of 100 runs with random labels in which a default method calls anything."""
    frame = pd.read_csv(cohort, sep="\t", index_col=0)
    methods = {name: DEFAULTS[name] for name in DEFAULT_METHODS}
    for sizes in (MIXED, TINY):
        runs = measure(partial(cut, frame, sizes), [NO_CHANGE], methods, [0.05], 100, 1, None).runs
        print(sizes, (runs["calls"] > 0).groupby(runs["method"]).mean().to_dict())


@main.command()
def fading():
    """Replicability's power as studies are added, with 120 genes changed in every one."""
    for count in (10, 100, 1000):
        make = partial(simulated, genes=1200, sizes=[(5, 5)] * count)
        methods = {"replicability": DEFAULTS["replicability"]}
        show(f"{count} studies", make, [Scenario(0.05, 0.1, 0.7)], methods, 1)


@main.command()
@click.argument("cohort")
def floor(cohort):
    """Random labels, after the lower 60% of the cohort's values are raised to one floor."""
    frame = pd.read_csv(cohort, sep="\t", index_col=0)
    make = partial(cut, frame.clip(lower=np.quantile(frame, 0.6)), [(4, 4)] * 8)
    plain = {
        "cdep, plain shuffle": Cdep(null="labels", as_published=True),
        "rhodes, as published": Rhodes(as_published=True),
    }
    show("Eight studies of 4 against 4", make, [NO_CHANGE], DEFAULTS | plain, 5)


@main.command()
def noisy():
    """A hundred studies of 3 against 3, whose genes differ in noise."""
    make = partial(simulated, genes=3000, sizes=[(3, 3)] * 100, variance_spread=0.5)
    methods = {"by noise": Cdep(), "plain shuffle": Cdep(null="labels", as_published=True)}
    show("What is shuffled", make, [NO_CHANGE, Scenario(0.05, 0.03, 0.7)], methods, 10)


@main.command()
def platforms():
    """A fifth of the genes are on every platform, and each of the others is on one."""

    def make(scenario, seed):
        whole, studies = simulated(scenario, seed, genes=5000, sizes=[(10, 10)] * 4), []
        for number, study in enumerate(whole.studies):
            kept = np.isin(np.arange(5000) % 5, [number, 4])
            studies.append(remade(study, study.expression[kept]))
        return Simulation(studies, whole.truth)

    methods = {
        "measured genes": Cdep(),
        "filled values too": Cdep(null="labels", as_published=True),
    }
    show("What is shuffled", make, [Scenario(0.2, 0.02, 1)], methods, 20)


@main.command()
def rhodes():
    """The paper's choices one at a time, where a gene has from one to four probes."""

    def make(scenario, seed):
        whole = simulated(scenario, seed, genes=2000, sizes=[(10, 10)] * 5)
        rng, studies = np.random.default_rng(seed), []
        probes = rng.integers(1, 5, 2000)
        for study in whole.studies:
            rows = study.expression.loc[study.genes.repeat(probes)]
            studies.append(remade(study, rows + rng.normal(0, 0.4, rows.shape)))
        return Simulation(studies, whole.truth)

    methods = {
        "default": Rhodes(),
        "100,000 draws": Rhodes(draws=100_000),
        "floor_p": Rhodes(floor_p=True),
        "least_of_probes": Rhodes(least_of_probes=True),
        "least_q": Rhodes(draws=2_000_000, least_q=True),
        "as published": Rhodes(as_published=True),
    }
    show("Rhodes's options", make, [NO_CHANGE, Scenario(0.05, 0.05, 0.5)], methods, 10)


@main.command()
def knapp_hartung():
    """Every gene's effect varies between studies, about a mean that is zero unless it is shared."""

    def make(count, scenario, seed):
        whole = simulated(scenario, seed, sizes=[(15, 15)] * count, **NOISES["realistic"])
        rng, studies = np.random.default_rng(seed), []
        for study in whole.studies:
            own = np.outer(study.is_case, rng.normal(0, 0.3, len(study.genes)))
            studies.append(study.altered(values=study.values + own))
        return Simulation(studies, whole.truth)

    for count in (3, 5, 10):
        show(f"{count} studies", partial(make, count), [Scenario(0, 0.05, 1)], ESTIMATORS, 20)


@main.command()
@click.argument("sheets", nargs=-1, required=True)
@click.option("--mixtures", is_flag=True)
def collections(sheets, mixtures):
    """Each method's calls on real studies, and how far the mixture's two fits are apart."""
    for sheet in sheets:
        studies = cdep.read_studies(sheet)
        panel = assemble(studies, list(DEFAULTS.values()), None)
        print(f"\n{sheet}: {len(studies)} studies, {len(panel.genes):,} genes")
        for name, method in DEFAULTS.items():
            print(f"  {name}: {len(method.combine(panel).significant()):,}")
        for study in studies if mixtures else ():
            p = cdep.rank_product(study).table["p_up"]
            fast, sampled = (cdep.fit_mixture(p, method=method) for method in ("map", "mcmc"))
            gap = np.abs(fast.weights - sampled.weights).max()
            print(f"  {study.name}: weights within {gap:.4f}, R-hat {sampled.r_hat:.3f}")


if __name__ == "__main__":
    main()
