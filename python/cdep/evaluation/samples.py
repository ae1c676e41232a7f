"""Samples that look wrong within their own study."""

from dataclasses import dataclass

import numpy as np

from cdep._arrays import Arrays, Flags, Floats
from cdep.fdr import false_discovery
from cdep.model.calls import USUAL_FDR
from cdep.per_study.p_values import PValueStep
from cdep.per_study.sketch import SketchStep, standardised
from cdep.per_study.step import Step, Work

_MOST_GENES = 2000
_LEAST_GROUP = 3
_OUTLYING_DEVIATIONS = 5
_OUTLYING_RATIO = 2.5
_MARKERS = 100
_CLEAR_SEPARATION = 3


@dataclass(frozen=True)
class SampleCheckStep(Step):
    """The share of genes that change, the outlying samples, and those like the other group."""

    def run(self, work: Work) -> Arrays:
        study = work.study
        fdr = false_discovery(work.result(PValueStep())["p"])
        some_genes = slice(None, None, -(-len(study.genes) // _MOST_GENES))
        scores = np.nan_to_num(standardised(work.result(SketchStep()), some_genes))
        if study.blocks.any():
            within = scores.copy()
            for block in np.unique(study.blocks):
                within[study.blocks == block] -= scores[study.blocks == block].mean(axis=0)
        else:
            within = scores
        return {
            "share_changed": np.array((fdr <= USUAL_FDR).any(axis=0).mean()),
            "outlying": _outlying(scores, study.is_case),
            "like_other_group": _like_other_group(within, study.is_case),
        }


def _outlying(scores: Floats, is_case: Flags) -> Flags:
    """Far further from their group's mean than the group's other samples are."""
    flags = np.zeros(len(scores), bool)
    for group in (is_case, ~is_case):
        if group.sum() > _LEAST_GROUP:
            distances = np.square(scores[group] - scores[group].mean(axis=0)).mean(axis=1)
            typical = np.median(distances)
            spread = 1.4826 * np.median(np.abs(distances - typical))
            limit = max(typical + _OUTLYING_DEVIATIONS * spread, _OUTLYING_RATIO * typical)
            flags[group] = distances > limit
    return flags


def _like_other_group(scores: Floats, is_case: Flags) -> Flags:
    """Nearer the other group on markers chosen without them, where the groups are well apart."""
    sizes = np.array([is_case.sum(), (~is_case).sum()])
    if sizes.min() < _LEAST_GROUP:
        return np.zeros(len(scores), bool)
    totals = np.array([scores[is_case].sum(axis=0), scores[~is_case].sum(axis=0)])
    places = np.zeros(len(scores))
    for index, (sample, case) in enumerate(zip(scores, is_case, strict=True)):
        own = np.array([case, not case])
        cases, controls = (totals - own[:, None] * sample) / (sizes - own)[:, None]
        sizes_of_change = np.abs(cases - controls)
        markers = sizes_of_change >= np.sort(sizes_of_change)[-_MARKERS:][0]
        gap = (cases - controls)[markers]
        places[index] = ((sample - controls)[markers] * gap).sum() / max((gap * gap).sum(), 1e-12)
    high, low = np.median(places[is_case]), np.median(places[~is_case])
    spread = 1.4826 * np.median(np.abs(places - np.where(is_case, high, low)))
    if high - low < max(_CLEAR_SEPARATION * spread, 0.25):
        return np.zeros(len(scores), bool)
    return np.asarray(np.where(is_case, places - low, high - places) < (high - low) / 3)
