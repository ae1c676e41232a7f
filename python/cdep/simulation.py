"""Simulated studies: equation 5 of Tsoi 2011, and what real data adds to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd

from cdep._arrays import Floats, Ints
from cdep.errors import InputError, require_share, require_whole
from cdep.model.design import LEAST_GROUP
from cdep.study import Study

PAPER_SIZES = ((12, 21), (25, 65), (7, 15), (3, 3), (19, 8), (10, 22))
"""Cases and controls of six studies with as many arrays as the paper's."""

# The paper does not give its variances. These are typical of RMA values, in log2 units.
_BACKGROUND = 7.0
_LABORATORY_SD = 0.5
_GENE_SD = 1.5
_EFFECT_SD = 0.2
_NOISE_SD = (0.4, 0.7)
_MODULE_SIZE = 50
_LARGEST = 20


@dataclass(frozen=True, eq=False)
class Simulation:
    """`truth` has a row a gene: its `kind` ("consistent", "specific" or "unchanged"), its shared
    `direction` ("up", "down" or "none"), and the number of studies that it `changed_in`."""

    studies: list[Study]
    truth: pd.DataFrame


def simulate(
    *,
    genes: int = 5000,
    sizes: Sequence[tuple[int, int]] = PAPER_SIZES,
    p: float = 0.05,
    q: float = 0.05,
    effect: float = 1.0,
    variance_spread: float = 0.0,
    correlation: float = 0.0,
    coverage: float = 1.0,
    seed: int = 0,
) -> Simulation:
    """Studies from y = mu + laboratory + gene + specific effect + shared effect + noise.

    Args:
        sizes: Cases and controls of each study.
        p: The chance that a gene changes in one given study alone, either way.
        q: The chance that a gene changes the same way in every study.
        effect: The mean size of a change, in log2 units.
        variance_spread: The standard deviation of the log of each gene's noise level, which it
            keeps in every study. The paper has 0; real arrays have about 0.5.
        correlation: Between the noise of genes in the same module of 50. The paper has 0.
        coverage: The chance that a study's platform has a given gene. The paper has 1.

    Example:
        >>> import cdep
        >>> simulation = cdep.simulate(genes=100, sizes=[(3, 3), (4, 5)])
        >>> simulation.studies[1]
        Study('study2': 100 genes, 4 cases, 5 controls)
    """
    require_whole("genes", genes, 2, 1_000_000)
    require_whole("seed", seed, 0, 2**64 - 1)
    require_changes(p, q, effect)
    require_share("correlation", correlation)
    require_share("coverage", coverage)
    _require_size("variance_spread", variance_spread)
    _require_groups(sizes)
    rng, *streams = np.random.default_rng(seed).spawn(len(sizes) + 1)
    ids = pd.Index(
        [f"gene{number:0{len(str(genes))}}" for number in range(1, genes + 1)], name="gene"
    )
    shared = random_changes(rng, genes, q)
    noise_level = rng.lognormal(0, variance_spread, genes)[:, None]
    modules = rng.permutation(genes) // _MODULE_SIZE
    studies, changed_in = [], np.zeros(genes, int)
    for number, ((cases, controls), rng) in enumerate(zip(sizes, streams, strict=True), 1):
        changes = with_specific_changes(rng, shared, p, q)
        noise = np.sqrt(1 - correlation) * rng.normal(size=(genes, cases + controls))
        noise += (
            np.sqrt(correlation) * rng.normal(size=(modules.max() + 1, cases + controls))[modules]
        )
        values = rng.normal(_BACKGROUND, _LABORATORY_SD) + rng.normal(0, _GENE_SD, (genes, 1))
        values = values + rng.uniform(*_NOISE_SD) * noise_level * noise
        values[:, :cases] += changes[:, None] * rng.normal(effect, _EFFECT_SD, (genes, cases))
        covered = rng.random(genes) < coverage
        if covered.sum() < 2:
            raise InputError(f"a coverage of {coverage:g} leaves a study fewer than 2 genes.")
        changed_in += (changes != 0) & covered
        studies.append(_study(f"study{number}", values[covered], ids[covered], cases))
    return Simulation(studies, truth_table(ids, shared, changed_in))


def random_changes(rng: np.random.Generator, genes: int, share: float) -> Floats:
    """1 or -1 for about `share` of the genes, and 0 for the rest."""
    return np.asarray(rng.choice([-1.0, 1.0], genes) * (rng.random(genes) < share))


def with_specific_changes(rng: np.random.Generator, shared: Floats, p: float, q: float) -> Floats:
    """One study's changes: the shared ones, and its own in a further `p` of all genes."""
    return np.where(shared != 0, shared, random_changes(rng, len(shared), p / max(1 - q, 1e-12)))


def require_changes(p: float, q: float, effect: float) -> None:
    require_share("p", p)
    require_share("q", q)
    _require_size("effect", effect)
    if p + q > 1:
        raise InputError(f"p + q may not exceed 1, and p is {p:g} and q is {q:g}.")


def _require_size(option: str, value: object) -> None:
    if not isinstance(value, Real) or not 0 <= float(value) <= _LARGEST:
        raise InputError(f"{option} must be a number from 0 to {_LARGEST}, not {value!r}.")


def _require_groups(sizes: Sequence[tuple[int, int]]) -> None:
    shape = np.shape(np.array(sizes, object))
    if len(shape) != 2 or shape[1] != 2:
        raise InputError(f"sizes must be a list of (cases, controls) pairs, not {sizes!r}.")
    for size in (size for pair in sizes for size in pair):
        require_whole("each group in sizes", size, LEAST_GROUP, 4096)


def truth_table(genes: "pd.Index[str]", shared: Floats, changed_in: Ints) -> pd.DataFrame:
    kind = np.select([shared != 0, changed_in > 0], ["consistent", "specific"], "unchanged")
    direction = np.select([shared > 0, shared < 0], ["up", "down"], "none")
    return pd.DataFrame({"kind": kind, "direction": direction, "changed_in": changed_in}, genes)


def _study(name: str, values: Floats, genes: "pd.Index[str]", cases: int) -> Study:
    samples = [f"{name}_{number}" for number in range(1, values.shape[1] + 1)]
    frame = pd.DataFrame(values, genes, samples)
    groups = samples[:cases], samples[cases:]
    return Study(frame, *groups, name, scale="log", normalize="none", distinct=True)
