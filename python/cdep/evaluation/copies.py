"""Samples that are near copies of another study's."""

from collections.abc import Iterator

import numpy as np

from cdep._arrays import Singles
from cdep.meta.panel import Panel
from cdep.model.effects import rows_in
from cdep.per_study.sketch import SketchStep, standardised

_COMPARED_GENES = 400
_LEAST_COMPARED_GENES = 50
_NEAR_IDENTICAL = 0.85
_SAMPLES_AT_ONCE = 1024


def near_copies(panel: Panel) -> Iterator[tuple[int, str, int, str]]:
    """Pairs of samples from two studies, as (study, sample, other study, other sample), that
    depart from their groups' means in the same way. Each pair comes in both orders."""
    counts = panel.tally["studies_measured"]
    widest = np.flatnonzero(counts >= np.sort(counts)[-min(_COMPARED_GENES, len(counts))])
    genes = widest[:: max(len(widest) // _COMPARED_GENES, 1)][:_COMPARED_GENES]
    if len(genes) < _LEAST_COMPARED_GENES:
        return
    profiles = np.concatenate(
        [_residuals(panel, index, genes) for index in range(len(panel.studies))]
    )
    members = [
        (at, name) for at, study in enumerate(panel.studies) for name in study.roster.samples
    ]
    owners = np.array([at for at, _ in members])
    for start in range(0, len(profiles), _SAMPLES_AT_ONCE):
        alike = profiles[start : start + _SAMPLES_AT_ONCE] @ profiles[start:].T > _NEAR_IDENTICAL
        for first, second in np.argwhere(alike) + start:
            if owners[first] < owners[second]:
                yield (*members[first], *members[second])
                yield (*members[second], *members[first])


def _residuals(panel: Panel, index: int, genes: np.ndarray) -> Singles:
    study, (rows, present) = panel.studies[index], rows_in(panel.places[index], genes)
    if not study.roster.samples:
        return np.zeros((0, len(genes)), np.float32)
    scores = np.nan_to_num(standardised(study.results[SketchStep()], rows)) * present
    is_case = study.roster.design.is_case
    for group in filter(np.any, (is_case, ~is_case)):
        scores[group] -= scores[group].mean(axis=0)
    scores -= scores.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(scores, axis=1, keepdims=True)
    return np.asarray(scores / lengths.clip(1e-12), np.float32)
