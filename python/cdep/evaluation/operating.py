"""The simulation study: each method's power and error rates, where the truth is known."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from cdep._arrays import SIDES
from cdep._runtime import progress
from cdep.errors import InputError, require_choice, require_share, require_whole
from cdep.evaluation.trials import NO_CHANGE, NOISES, Scenario, planted
from cdep.meta.member import require_studies
from cdep.meta.method import Method, assemble
from cdep.meta.overlap import counted_once
from cdep.meta.registry import Options, choose_methods
from cdep.model.calls import USUAL_FDR
from cdep.model.results import MetaResult
from cdep.simulation import Simulation, simulate
from cdep.study import Study

Values = float | Iterable[float]

_SIMULATED_GRID = {"p": (0.05, 0.2), "q": (0.05, 0.2), "effect": (0.25, 0.5, 1.0)}
_PLANTED_GRID = {"p": (0.05,), "q": (0.05,), "effect": (0.5, 1.0)}
_GENES = 2000
_KEYS = ["method", "p", "q", "effect", "fdr"]
_RATES = {
    "power": "Power: the share of consistent genes that are called, in their direction",
    "type_1_error": "Type I error: the share of the other genes that are called",
    "realised_fdr": "Realised FDR: the share of calls that are not consistent changes",
    "unchanged_fdr": "The share of calls that changed in no study",
}


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """`table` has a row for each method, p, q, effect and FDR: the mean `power`, `type_1_error`,
    `realised_fdr` and `unchanged_fdr`, each with a standard error (`power_se` and so on), and
    the mean and median number of `calls`. `runs` has the same for each `replicate`."""

    table: pd.DataFrame
    runs: pd.DataFrame

    def describe(self, fdr: float | None = None) -> list[str]:
        """Scenarios against methods, at the evaluated FDR nearest to `fdr` (by default 0.05)."""
        wanted = USUAL_FDR if fdr is None else fdr
        level = min(self.table["fdr"], key=lambda each: abs(each - wanted))
        rows = self.table[self.table["fdr"] == level]
        lines = [f"At FDR {level:g}: the mean of {rows['replicates'].max()} runs (standard error)."]
        for rate, title in _RATES.items():
            cells = zip(rows[rate], rows[f"{rate}_se"], strict=True)
            # Type I errors are small, and need the extra digit.
            digits = 4 if rate == "type_1_error" else 3
            lines += ["", title, _grid(rows, [_cell(*cell, digits) for cell in cells])]
        return [*lines, "", "Median calls", _grid(rows, [f"{n:g}" for n in rows["median_calls"]])]

    def __repr__(self) -> str:
        return "\n".join(self.describe())


def evaluate(
    studies: Iterable[Study] | None = None,
    *,
    methods: str | Iterable[str] = "all",
    p: Values | None = None,
    q: Values | None = None,
    effect: Values | None = None,
    fdr: Values = (0.01, 0.05, 0.1, 0.2),
    noise: str | None = None,
    genes: int | None = None,
    replicates: int = 5,
    permutations: int | None = None,
    as_published: bool = False,
    seed: int = 0,
    threads: int | None = None,
) -> Evaluation:
    """Measure power, Type I error and the realised FDR at every combination of p, q and effect.

    As in Tsoi 2011, a call is true only if the gene changes that way in every study.

    Args:
        studies: Your own, in place of simulated ones. Their labels are shuffled, which is the
            row with p, q and effect 0 (Rhodes's control), and then effects are planted.
        p: The shares of genes that change in one given study alone.
        q: The shares of genes that change the same way in every study.
        effect: The sizes of a change, in log2 units.
        fdr: The thresholds at which genes are called.
        noise: Of simulated studies: "paper" (the default), or "realistic" for genes that differ
            in variance, are correlated, and are missing from some platforms.
        genes: In each simulated study; 2,000 by default.
        replicates: Runs of each combination, from which the standard errors come.

    Example:
        >>> from cdep.evaluation.operating import evaluate
        >>> found = evaluate(methods="cdep", p=0.05, q=0.05, effect=1, fdr=0.05, replicates=2)
        >>> bool(found.table.loc[0, "power"] > 0.9)
        True
    """
    choice = choose_methods(methods, Options(permutations, seed, as_published=as_published))
    chosen = choice.methods
    grid = _SIMULATED_GRID if studies is None else _PLANTED_GRID
    given = {"p": p, "q": q, "effect": effect}
    axes = (_listed(name, grid[name] if each is None else each) for name, each in given.items())
    scenarios = [Scenario(*values) for values in itertools.product(*axes)]
    if studies is None:
        noise = "paper" if noise is None else noise
        require_choice("noise", noise, NOISES)
        make = partial(_simulated, _GENES if genes is None else genes, NOISES[noise])
    elif noise is None and genes is None:
        distinct = counted_once(require_studies(studies))
        chosen, _ = choice.fitting({study.name: study.design for study in distinct})
        make = partial(planted, distinct)
        scenarios = list(dict.fromkeys([NO_CHANGE, *scenarios]))
    else:
        raise InputError("noise and genes describe simulated studies; yours bring their own.")
    named = {method.name: method for method in chosen}
    return measure(make, scenarios, named, _listed("fdr", fdr), replicates, seed, threads)


def measure(
    make: Callable[[Scenario, int], Simulation],
    scenarios: Sequence[Scenario],
    methods: Mapping[str, Method[MetaResult]],
    levels: Sequence[float],
    replicates: int,
    seed: int,
    threads: int | None,
) -> Evaluation:
    """`make` takes a scenario and a seed. Scenarios share seeds, which steadies their contrasts."""
    require_whole("replicates", replicates, 1, 100_000)
    for level in levels:
        require_share("fdr", level)
    seeds = np.random.SeedSequence(seed).generate_state(replicates, np.uint64).tolist()
    trials, rows = list(itertools.product(scenarios, range(replicates))), []
    with progress("Evaluating") as report:
        for done, (scenario, replicate) in enumerate(trials, 1):
            trial = make(scenario, seeds[replicate])
            panel = assemble(trial.studies, list(methods.values()), threads)
            for name, method in methods.items():
                labels = {"method": name, **asdict(scenario), "replicate": replicate + 1}
                found = method.find(panel)
                fdr = pd.DataFrame(found.joint_fdr.T, panel.genes)
                rows += [labels | rates for rates in error_rates(fdr, trial.truth, levels)]
            report(done / len(trials))
    runs = pd.DataFrame(rows).astype(dict.fromkeys(_KEYS[1:], float))
    return Evaluation(_summarised(runs), runs)


def error_rates(
    table: pd.DataFrame, truth: pd.DataFrame, levels: Iterable[float]
) -> Iterator[dict[str, float]]:
    """Genes x (up, down) FDRs against the truth. A gene called both ways is a false call."""
    truth = truth.loc[table.index]
    fdr = table.to_numpy()
    right = np.column_stack([truth["direction"] == side for side in SIDES])
    consistent, unchanged = (
        truth["kind"].to_numpy() == kind for kind in ("consistent", "unchanged")
    )
    for level in levels:
        called = fdr.min(axis=1) <= level
        true = called & ((fdr <= level) == right).all(axis=1)
        calls = called.sum()
        yield {
            "fdr": level,
            "power": true[consistent].mean() if consistent.any() else np.nan,
            "type_1_error": np.nan if consistent.all() else called[~consistent].mean(),
            "realised_fdr": (calls - true.sum()) / max(calls, 1),
            "unchanged_fdr": called[unchanged].sum() / max(calls, 1),
            "calls": calls,
        }


def _simulated(genes: int, noise: Mapping[str, Any], scenario: Scenario, seed: int) -> Simulation:
    return simulate(genes=genes, seed=seed, **asdict(scenario), **noise)


def _listed(option: str, values: Values) -> list[float]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        return [values]
    if not (listed := list(dict.fromkeys(values))):
        raise InputError(f"{option} needs at least one value.")
    return listed


def _summarised(runs: pd.DataFrame) -> pd.DataFrame:
    groups = runs.groupby(_KEYS, sort=False)
    columns: dict[str, pd.Series[Any]] = {}
    for rate in _RATES:
        columns |= {rate: groups[rate].mean(), f"{rate}_se": groups[rate].sem()}
    calls = groups["calls"]
    columns |= {"calls": calls.mean(), "median_calls": calls.median(), "replicates": calls.size()}
    return pd.DataFrame(columns).reset_index()


def _cell(mean: float, error: float, digits: int) -> str:
    if np.isnan(mean):
        return "-"
    return f"{mean:.{digits}f}" + ("" if np.isnan(error) else f" ({error:.{digits}f})")


def _grid(rows: pd.DataFrame, cells: list[str]) -> str:
    wide = rows.assign(cell=cells).pivot(index=_KEYS[1:4], columns="method", values="cell")
    return wide.reindex(columns=rows["method"].unique()).reset_index().to_string(index=False)
