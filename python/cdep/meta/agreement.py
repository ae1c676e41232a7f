"""How each study's changes compare with the other studies'."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from cdep._arrays import Flags, Floats, Singles
from cdep._runtime import Runtime
from cdep.fdr import normal_scores, normal_tails
from cdep.meta.panel import Panel
from cdep.model.design import Survival
from cdep.model.evidence import Evidence
from cdep.per_study.contrast import Contrast, t_statistic
from cdep.per_study.effects import EffectStep
from cdep.per_study.moderated_t import one_sided
from cdep.per_study.sketch import SketchStep, standardised

REVERSED = "its changes run against the other studies'; are case and control swapped?"
_LEAST_CONSENSUS, _LEAST_OPPOSITION = 0.1, -0.05
_DISAGREEING = 0.3
_REVERSED = -0.4
_LEADING_GENES = 1000
# Genes vary together, so on real noise a study agrees with a consensus by up to about this much.
_CHANCE_CORRELATION = 0.3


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
    while (against := np.flatnonzero(correlation * signs < _LEAST_OPPOSITION)).size:
        # Among many studies no one of them sways the consensus, so several can be turned at once.
        allowed = min((len(signs) - 1) // 2 - int((signs < 0).sum()), 1 + len(signs) // 10)
        against = against[signs[against] > 0]
        if not (turned := against[np.argsort(correlation[against])][:allowed]).size:
            break
        signs[turned] = -1
        correlation = _with_others(panel, signs)
    typical = _median_of_others(np.abs(correlation))
    opposed = correlation < np.minimum(_REVERSED * typical, _LEAST_OPPOSITION)
    odd = opposed | (typical >= _LEAST_CONSENSUS) & (correlation < _DISAGREEING * typical)
    if odd.any():
        odd &= _others_agree(panel, signs, correlation)
    return Agreement(correlation, odd & ~opposed, odd & opposed)


def _others_agree(panel: Panel, signs: Floats, correlation: Floats) -> Flags:
    """For each study, whether the others agree more than permuted labels would make them."""
    studies = zip(panel.studies, _beside_others(panel, signs), correlation, strict=True)
    scores = [
        _separation(study, others) if SketchStep() in study.results else _strength(study, own)
        for study, (_, others), own in studies
    ]
    squares, count = np.square(scores), len(scores) - 1
    # Chance gives a root mean square of about 1, and among few studies it can give far more.
    return np.asarray((squares.sum() - squares) / count >= (1.2 + 1.5 / np.sqrt(count)) ** 2)


def _separation(study: Evidence, others: Floats) -> float:
    """How well the others' largest changes order this study's samples, as a normal score.

    The samples are scored without their labels, so a t test stands for permuting those.
    """
    sketch, design = dict(study.results[SketchStep()]), study.roster.design
    sizes = np.abs(others)
    genes = np.flatnonzero(sizes >= np.sort(sizes)[-_LEADING_GENES:][0])
    deviation = sketch["deviation"][genes]
    values = standardised(sketch, genes) * deviation
    weights = others[genes] ** 3 / (deviation + np.median(deviation)).clip(1e-6)
    scores = np.nansum(values * weights, axis=1) + np.nansum(sketch["mean"][genes] * weights)
    if isinstance(design, Survival):
        design = replace(design, outcome=design.event)
    fit = Contrast(**design.fit(scores[:, None], Runtime(1, lambda _: None)))
    t = t_statistic(fit.fold_change, fit.standard_error)
    return float(np.nan_to_num(normal_scores(one_sided(t, fit.residual_df))).item())


def _strength(study: Evidence, correlation: float) -> float:
    """Without samples: its agreement beyond real noise's, or Simes's test that any gene changes."""
    z = study.results[EffectStep()]["z"]
    p = np.sort(2 * normal_tails(z[~np.isnan(z)]).min(axis=0))
    least = (p * len(p) / np.arange(1, len(p) + 1)).min(initial=1)
    changed = normal_scores(np.array([[least], [1 - least]])).item()
    return max(float(changed), abs(correlation) / _CHANCE_CORRELATION)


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


def _beside_others(panel: Panel, signs: Floats) -> Iterator[tuple[Singles, Floats]]:
    """Each study's changes and the others' consensus, which is the total less its own."""
    count = panel.tally["studies_measured"]
    signed = zip(signs, _steady_changes(panel), strict=True)
    total = panel.total(sign * np.nan_to_num(own) for sign, own in signed)
    # Dividing by the root of their number gives every gene's consensus the same noise.
    scale = np.where(count > 1, 1 / np.sqrt(np.maximum(count - 1, 1)), 0)
    for sign, own, places in zip(signs, _steady_changes(panel), panel.places, strict=True):
        others = np.nan_to_num((total[places] - sign * own) * scale[places])
        yield np.nan_to_num(own) * (count[places] > 1), others


def _with_others(panel: Panel, signs: Floats) -> Floats:
    return np.array(
        [
            (own * others).sum() / (np.sqrt((others * others).sum() * (own * own).sum()) or 1)
            for own, others in _beside_others(panel, signs)
        ]
    )


def _median_of_others(values: Floats) -> Floats:
    ordered, ranks = np.sort(values), np.argsort(np.argsort(values))
    middles = ((len(values) - 2) // 2, (len(values) - 1) // 2)
    return np.asarray(np.mean([ordered[middle + (ranks <= middle)] for middle in middles], axis=0))
