"""How each study's changes compare with the other studies'."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cdep._arrays import Flags, Floats, Singles
from cdep.meta.panel import Panel
from cdep.per_study.effects import EffectStep

REVERSED = "its changes run against the other studies'; are case and control swapped?"
_LEAST_CONSENSUS = 0.1
_CHANCE_DEVIATIONS = 3
_DISAGREEING = 0.3
_REVERSED = -0.4


@dataclass(frozen=True)
class Agreement:
    """One entry a study. `correlation` is with the sum of the other studies' changes."""

    correlation: Floats
    disagrees: Flags
    reversed: Flags


def reversed_tables(panel: Panel) -> list[str]:
    """A note for each result table whose sign opposes the other studies'."""
    if all(study.roster.samples for study in panel.studies):
        return []
    opposed = zip(panel.studies, agreement(panel).reversed, strict=True)
    tables = [study.name for study, flagged in opposed if flagged and not study.roster.samples]
    return [f"Table {name!r} is flagged reversed: {REVERSED}" for name in sorted(tables)]


def agreement(panel: Panel) -> Agreement:
    """A reversed study is turned round in the others' consensus, so that it cannot spoil it."""
    signs = np.ones(len(panel.studies))
    correlation = _with_others(panel, signs)
    while (against := np.flatnonzero(correlation * signs < -_LEAST_CONSENSUS)).size:
        # Among many studies no one of them sways the consensus, so several can be turned at once.
        allowed = min((len(signs) - 1) // 2 - int((signs < 0).sum()), 1 + len(signs) // 10)
        against = against[signs[against] > 0]
        if not (turned := against[np.argsort(correlation[against])][:allowed]).size:
            break
        signs[turned] = -1
        correlation = _with_others(panel, signs)
    typical = _median_of_others(np.abs(correlation))
    by_chance = _CHANCE_DEVIATIONS / np.sqrt([has.sum() for has in panel.has()])
    judged = typical >= np.maximum(_LEAST_CONSENSUS, by_chance)
    opposed = judged & (correlation < np.minimum(_REVERSED * typical, -_LEAST_CONSENSUS))
    return Agreement(
        correlation, judged & ~opposed & (correlation < _DISAGREEING * typical), opposed
    )


def _steady_changes(panel: Panel) -> Iterator[Singles]:
    """Each study's effects in units of their noise, standardised."""
    for study in panel.studies:
        change, error = (study.results[EffectStep()][n] for n in ("effect", "standard_error"))
        known = error[np.isfinite(error)]
        # Adding the typical error keeps genes that barely vary from dominating.
        typical = max(float(np.median(known)), 1e-6) if len(known) else 1.0
        scores = change / (np.where(np.isnan(error), typical, error) + typical)
        scores -= np.nanmean(scores)
        yield (scores / (np.nanstd(scores) or 1)).clip(-6, 6)


def _with_others(panel: Panel, signs: Floats) -> Floats:
    count = panel.tally["studies_measured"]
    signed = zip(signs, _steady_changes(panel), strict=True)
    total = panel.total(sign * np.nan_to_num(own) for sign, own in signed)
    # Dividing by the root of their number gives every gene's consensus the same noise.
    scale = np.where(count > 1, 1 / np.sqrt(np.maximum(count - 1, 1)), 0)
    correlation = np.zeros(len(signs))
    for index, (own, places) in enumerate(zip(_steady_changes(panel), panel.places, strict=True)):
        others = np.nan_to_num((total[places] - signs[index] * own) * scale[places])
        own = np.nan_to_num(own) * (count[places] > 1)
        size = np.sqrt((others * others).sum() * (own * own).sum())
        correlation[index] = (own * others).sum() / size if size else 0
    return correlation


def _median_of_others(values: Floats) -> Floats:
    ordered, ranks = np.sort(values), np.argsort(np.argsort(values))
    middles = ((len(values) - 2) // 2, (len(values) - 1) // 2)
    return np.asarray(np.mean([ordered[middle + (ranks <= middle)] for middle in middles], axis=0))
