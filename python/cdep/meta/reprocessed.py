"""Samples that two studies share under other names, and with other values.

Shared biology makes samples of two studies alike too. But the other samples can explain that, and
they cannot explain what is peculiar to one sample. So the measure is the partial correlation of
two samples across genes, given all the others in both studies.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cdep._arrays import Flags, Floats, Ints
from cdep.model.evidence import Excerpt

Place = tuple[str, int]
"""A study's name, and the number of one of its samples."""

_FEW_STUDIES = 16
_MARKS, _NEIGHBOURS, _LEAST_VOTES, _PAIRS_A_STUDY = 16, 3, 3, 4
_SAMPLE_BITS = 24
# Votes are counted in parts, to need little memory.
_PARTS = 16
_LEAST_GENES, _ENOUGH_GENES, _MOST_GENES, _GENES_A_SAMPLE = 100, 400, 500, 8
_RIDGE = 0.005
_ALIKE, _SAME = 0.65, 0.75


class Match(NamedTuple):
    """One that is not `certain` may be another sample from the same donor."""

    one: Place
    other: Place
    certain: bool


def matches(excerpts: Mapping[str, Excerpt]) -> Iterator[Match]:
    names = sorted(name for name, excerpt in excerpts.items() if len(excerpt.genes) >= _LEAST_GENES)
    ordered = [excerpts[name] for name in names]
    for first, second in _worth_comparing(ordered):
        for one, other, certain in _shared(ordered[first], ordered[second]):
            yield Match((names[first], one), (names[second], other), certain)


def _worth_comparing(excerpts: list[Excerpt]) -> Iterable[tuple[int, int]]:
    """Among many studies, those whose samples stand out in the same genes; a few for each study."""
    if len(excerpts) <= _FEW_STUDIES:
        return combinations(range(len(excerpts)), 2)
    owners = np.repeat(np.arange(len(excerpts)), [len(excerpt.steps) for excerpt in excerpts])
    ones, others, votes = _votes(np.concatenate([_marks(excerpt) for excerpt in excerpts]))
    apart = owners[ones] != owners[others]
    pairs, which = np.unique((owners[ones] * len(excerpts) + owners[others])[apart], False, True)
    scores = np.bincount(which, votes[apart] ** 2)
    best = pairs[np.argsort(-scores, kind="stable")[: _PAIRS_A_STUDY * len(excerpts)]]
    return [divmod(pair, len(excerpts)) for pair in best.tolist()]


def _marks(excerpt: Excerpt) -> NDArray[np.uint64]:
    """For each sample, the genes in which the others explain it least, with their directions."""
    steps = excerpt.steps.astype(float)
    products = steps @ steps.T
    steps = (
        np.linalg.inv(products / (products.trace() or 1) + np.eye(len(steps)) / 3 / len(steps))
        @ steps
    )
    spread = np.sqrt(np.einsum("sg,sg->g", steps, steps))
    scores = np.abs(steps) / (spread + np.median(spread) / 2 + 1)
    top = np.argpartition(scores, -_MARKS, axis=1)[:, -_MARKS:]
    marks = excerpt.genes[top].astype(np.int64) * 2 + (np.take_along_axis(steps, top, 1) > 0)
    return np.sort(marks, axis=1).astype(np.uint64)


def _votes(marks: NDArray[np.uint64]) -> Ints:
    """Pairs of samples, and how many pairs of marks they share. Sorting brings those together."""
    first, second = np.triu_indices(_MARKS, 1)
    keys = (marks * np.uint64(0x9E3779B97F4A7C15)).take(first, axis=1)
    keys += (marks * np.uint64(0xC2B2AE3D27D4EB4F)).take(second, axis=1)
    keys >>= _SAMPLE_BITS
    keys <<= _SAMPLE_BITS
    keys |= np.arange(len(marks), dtype=np.uint64)[:, None]
    keys = keys.ravel()
    keys.sort()
    samples = keys.astype(np.uint32) % np.uint32(1 << _SAMPLE_BITS)
    keys >>= _SAMPLE_BITS
    equal = {step: keys[step:] == keys[:-step] for step in range(1, _NEIGHBOURS + 1)}
    found = []
    for part in range(_PARTS):
        wanted = samples % _PARTS == part
        places = {step: np.flatnonzero(same & wanted[:-step]) for step, same in equal.items()}
        met = [samples[at] * np.int64(len(marks)) + samples[at + n] for n, at in places.items()]
        pairs, votes = np.unique(np.concatenate(met), return_counts=True)
        found.append(np.array([*np.divmod(pairs, len(marks)), votes])[:, votes >= _LEAST_VOTES])
    return np.hstack(found)


def _shared(first: Excerpt, second: Excerpt) -> Iterator[tuple[int, int, bool]]:
    """Large studies are taken in parts, the most alike samples first, since genes are few."""
    _, here, there = np.intersect1d(first.genes, second.genes, True, True)
    if len(here) < _LEAST_GENES:
        return
    x, y = first.steps[:, here].astype(float), second.steps[:, there].astype(float)
    spread = np.einsum("sg,sg->g", x, x) * np.einsum("sg,sg->g", y, y)
    genes = np.argsort(-spread, kind="stable")[
        : np.clip(len(here) // 2, _ENOUGH_GENES, _MOST_GENES)
    ]
    x, y = _standardised(x[:, genes]), _standardised(y[:, genes])
    alike = _unit(x) @ _unit(y).T
    best, most = alike.max(axis=1), len(genes) // _GENES_A_SAMPLE
    order = np.argsort(-best, kind="stable")
    for start in range(0, len(order), most):
        if best[order[start]] < _ALIKE:
            return
        rows = order[start : start + most] if start + most <= len(order) else order[-most:]
        columns = np.argsort(-alike[rows].max(axis=0), kind="stable")[:most]
        found = list(_judged(x[rows], y[columns], alike[np.ix_(rows, columns)]))
        yield from ((int(rows[a]), int(columns[b]), certain) for a, b, certain in found)
        if not found:
            return


def _standardised(values: Floats) -> Floats:
    """Clipped, so that a few genes, such as those of sex, cannot make a match."""
    values = values - values.mean(axis=1, keepdims=True)
    return np.asarray((values / (values.std() or 1)).clip(-4, 4))


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-9))


def _judged(x: Floats, y: Floats, alike: Floats) -> Iterator[tuple[int, int, bool]]:
    joint = _precision(x, y)
    own = np.diag(joint)
    partial = -joint[: len(x), len(x) :] / np.sqrt(np.outer(own[: len(x)], own[len(x) :]))
    partners = partial.argmax(axis=1)
    ones = np.flatnonzero(partial.argmax(axis=0)[partners] == np.arange(len(x)))
    others = partners[ones]
    usual = np.median(np.diag(_precision(x))) * np.median(np.diag(_precision(y)))
    unexplained = np.sqrt(usual / (own[ones] * own[len(x) + others]))
    same, certain = _verdicts(partial[ones, others], alike[ones, others], unexplained)
    return zip(ones[same], others[same], certain[same].tolist(), strict=True)


def _precision(*studies: Floats) -> Floats:
    """The inverse of the samples' covariance. A gene may have any level in each study."""
    values = np.concatenate([study - study.mean(axis=0) for study in studies])
    inverse = np.linalg.inv(values @ values.T / values.shape[1] + _RIDGE * np.eye(len(values)))
    owners = np.repeat(np.arange(len(studies)), [len(study) for study in studies])
    together = owners[:, None] == owners
    return np.asarray(inverse - together / together.sum(axis=0) / _RIDGE)


def _verdicts(partial: Floats, alike: Floats, unexplained: Floats) -> tuple[Flags, Flags]:
    """Which pairs are one sample, and which of those certainly are.

    `unexplained` is what is left of the two, as a share of what is peculiar to a usual sample.
    Two outliers of one kind correlate, but leave much. Weaker matches count where there are
    several, which no one factor can cause. One process made all of two studies' copies, so the
    rest are those that are about as good as these.
    """
    certain = (partial >= 0.75) & (alike >= _SAME) & (unexplained <= 0.35)
    likely = partial >= 0.55
    likely &= likely.sum() >= 3 and np.median(alike[likely]) >= _SAME
    leading = certain if certain.any() else likely
    if not leading.any():
        return leading, certain
    near = partial >= max(0.65 * np.median(partial[leading]), 0.4)
    return certain | near & (unexplained <= 1.6 * np.median(unexplained[leading])), certain
