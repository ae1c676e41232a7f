"""Technical replicates: one biological sample that a study measured more than once.

Counted apart, they pass for independent evidence. They are known by being far nearer each other
than any other sample, of either group. So a batch or a patient that both groups share makes none.
"""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cdep._arrays import Flags, Floats, Ints
from cdep.errors import InputError, listing
from cdep.model.decision import Decision
from cdep.model.design import Design, Groups, Ratios
from cdep.prepare.cohort import Cohort, means_of

_GENES, _LEAST_GENES = 768, 100
_GAP = 2
# Standard deviations of well expressed genes, in log2 units.
_MOST_TECHNICAL, _LEAST_BIOLOGICAL = 0.35, 0.2
_MANY_BLOCKS = 4


@dataclass(frozen=True)
class Measured:
    """`values` is samples x genes, log2. With counts, `depths` has each sample's total."""

    values: Floats
    fingerprints: NDArray[np.uint64]
    depths: Floats | None


def with_replicates_merged(cohort: Cohort, measured: Measured) -> Cohort | None:
    """The cohort in which each sample's replicates are one, or None if it has no replicates."""
    design = cohort.design
    if measured.values.shape[1] < _LEAST_GENES:
        return None
    outcomes = _outcomes(design)
    sets = _numbered(outcomes, measured.fingerprints)
    distinct = np.unique(sets, return_index=True)[1]
    for members in _close_sets(measured, distinct, design, outcomes):
        sets[np.isin(sets, sets[members])] = sets[members].min()
    if len(np.unique(sets)) == len(sets):
        return None
    # Replicates in different blocks are merged too, unless that leaves samples nothing to face.
    for tried in (sets, _numbered(sets, design.blocks)):
        merged = _merged(cohort, tried, measured.fingerprints)
        if len(merged.samples) < len(sets) and _can_replace(merged.design, design):
            return merged
    return None


def _numbered(first: NDArray[np.generic], second: NDArray[np.generic]) -> Ints:
    """A number for each combination of two labels."""
    return pd.factorize(pd.factorize(first)[0] * len(second) + pd.factorize(second)[0])[0]


def _outcomes(design: Design) -> Ints:
    return _numbered(design.outcome, design.is_case)


def _close_sets(measured: Measured, among: Ints, design: Design, outcomes: Ints) -> list[Ints]:
    values = measured.values[:, :: max(measured.values.shape[1] // _GENES, 1)][among]
    gaps = np.isnan(values)
    level = np.where(gaps, 0, values).sum(axis=0) / (~gaps).sum(axis=0).clip(1)
    values, high = np.where(gaps, level, values), level >= np.median(level)
    depths = None if measured.depths is None else measured.depths[among]
    distances = _distances(values[:, high], depths)
    apart = [s for s in _sets_apart(distances) if _may_be_one(among[s], design, outcomes)]
    if not apart:
        return []
    overall = _distances(values, depths)
    believed = _believed(apart, distances, overall, only_tight=isinstance(design, Ratios))
    return [among[members] for members in compress(apart, believed)]


def _believed(sets: list[Ints], high: Floats, overall: Floats, *, only_tight: bool) -> Flags:
    """One loose pair may be two tumours of a patient. The looser the sets, the more are needed.

    Cultures and inbred animals differ so little that only the tightest of their sets count.
    `high` has the distances in well expressed genes. Ratios do not say which those are.
    """
    within, beyond = np.transpose([_extent(high, members) for members in sets])
    shares = np.array([np.divide(*_extent(overall, members)) for members in sets])
    varied = beyond > _LEAST_BIOLOGICAL**2
    believed = (shares < 0.15) & (varied | (within < 0.06 * beyond))
    close = varied & (within < 0.3 * beyond) & (shares < 0.45)
    for looser, needed in () if only_tight else ((close, 2), (varied, max(3, len(high) / 4))):
        surplus = {
            sample for members in compress(sets, believed | looser) for sample in members[1:]
        }
        believed |= looser & (len(surplus) >= needed)
    return np.asarray(believed)


def _distances(values: Floats, depths: Floats | None) -> Floats:
    """Half the variance of two samples' differences, less most of what counting alone gives."""
    centred = values - values.mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    products = centred @ centred.T / values.shape[1]
    lengths = np.diag(products)
    distances = (lengths[:, None] + lengths) / 2 - products
    if depths is not None:
        counts = np.exp2(values.mean(axis=0)) * depths[:, None] / 1e6
        counting = (counts / (counts + 1) ** 2).mean(axis=1) / np.log(2) ** 2
        counting = (counting[:, None] + counting) / 2
        distances = np.maximum(distances - counting, counting / 10)
    np.fill_diagonal(distances, 0)
    return np.asarray(distances)


def _sets_apart(distances: Floats) -> list[Ints]:
    """The sets whose every member has the others nearest, and then a gap."""
    ordered = np.sort(distances, axis=1)
    within, beyond = ordered[:, 1:-1], ordered[:, 2:]
    gaps = np.argwhere((_GAP * within < beyond) & (within < _MOST_TECHNICAL**2))
    seen = Counter(tuple(np.flatnonzero(distances[at] <= within[at, gap])) for at, gap in gaps)
    return [np.array(members) for members, count in seen.items() if count == len(members)]


def _extent(distances: Floats, members: Ints) -> tuple[float, float]:
    """The greatest distance within a set, and the least to a sample outside it."""
    rows = distances[members]
    return rows[:, members].max(), max(np.delete(rows, members, axis=1).min(), 1e-12)


def _may_be_one(members: Ints, design: Design, outcomes: Ints) -> bool:
    """Not a cell line in triplicate: a whole group, bar one odd array, or all of it in a batch."""
    alike: Flags = outcomes == outcomes[members[0]]
    if not alike[members].all():
        return False
    if not isinstance(design, Groups | Ratios):
        return True
    in_block = alike & (design.blocks == design.blocks[members[0]])
    fills_block = in_block.sum() == in_block[members].sum() == len(members)
    has_few_blocks = design.blocks.max() + 1 < _MANY_BLOCKS
    return bool(alike.sum() - len(members) >= 2 and not (fills_block and has_few_blocks))


def _can_replace(merged: Design, design: Design) -> bool:
    try:
        merged.check()
    except InputError:
        return False
    return bool((~merged.compared).sum() <= (~design.compared).sum())


def _merged(cohort: Cohort, sets: Ints, fingerprints: NDArray[np.uint64]) -> Cohort:
    """A set takes the first of its names. An exact repeat holds no new reads, so it is dropped."""
    names = np.array(cohort.samples)
    order = np.lexsort((names, fingerprints))
    kept = order[np.unique(_numbered(sets[order], fingerprints[order]), return_index=True)[1]]
    members, numbers = pd.factorize(sets[kept])
    design = cohort.design.take(kept[np.unique(members, return_index=True)[1]])
    design = replace(design, covariates=means_of(cohort.design.covariates[kept], members))
    named = [sorted(names[sets == number].tolist()) for number in numbers]
    repeated = sorted(" = ".join(each) for each in named if len(each) > 1)
    reason = (
        f"technical replicates were merged, so {len(sets):,} columns are {len(named):,} samples "
        f"(name a `subject` to decide this yourself): {listing(repeated, len(repeated))}"
    )
    noted = Decision("replicates", f"merged into {len(named):,} samples", reason)
    columns, samples = [cohort.columns[at] for at in kept], tuple(each[0] for each in named)
    return Cohort(columns, members, samples, design, (*cohort.decisions, noted))
