"""Genes that hardly vary in a study, because they lie at its floor or are mostly gaps.

Such a gene cannot get a small p-value, and is the same in other studies. Shuffled with the rest,
it would make the null too weak for the genes that do vary. So a study's terms are shuffled within
strata of genes that vary alike. The strata depend on the groups' sizes but not on their members.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cdep._arrays import Arrays, Flags
from cdep.meta.panel import Panel
from cdep.per_study.evidence import FoldChangeStep
from cdep.per_study.step import Step, Work

Strata = NDArray[np.uint8]
ORDINARY, SPARSE, VERY_SPARSE, CONSTANT = range(4)

# A sample's least value is a floor if more than this share of its genes have it.
_FLOOR_SHARE = 0.01
# Samples above the floor. With as many as the smaller group, a gene is ordinary in any case.
_ORDINARY_FROM, _SPARSE_FROM = 8, 3
_MANY_STUDIES = 10
_NOISE_QUANTILES = (0.5, 0.8, 0.95)


@dataclass(frozen=True)
class StrataStep(Step):
    def run(self, work: Work) -> Arrays:
        study, contrast = work.study, work.contrast
        varying = contrast.cases + contrast.controls
        for sample in study.values:
            at_floor = sample == np.fmin.reduce(sample)
            if np.count_nonzero(at_floor) > max(_FLOOR_SHARE * len(sample), 1):
                varying -= at_floor
        smaller = min(len(study.case), len(study.control))
        strata = np.where(varying >= _SPARSE_FROM, SPARSE, VERY_SPARSE).astype(np.uint8)
        strata[varying >= min(smaller, _ORDINARY_FROM)] = ORDINARY
        flat = (contrast.fold_change == 0) & (contrast.residual_squares == 0)
        strata[flat | (varying <= 0)] = CONSTANT
        return {"stratum": strata}


def constant_genes(work: Work) -> Flags:
    return np.asarray(work.result(StrataStep())["stratum"] == CONSTANT)


def strata_of(panel: Panel) -> Strata:
    """Studies x genes. A gene that a study lacks is ordinary there."""
    strata: Strata = np.fmax(panel.matrix(StrataStep(), "stratum", np.float32), ORDINARY).astype(
        np.uint8
    )
    return strata


def strata_with_noise(panel: Panel) -> Strata:
    """The strata, divided further by each gene's noise where the studies are many.

    A rank product's null is pooled over genes, so a noisy gene reaches its tails a little too
    often, in every study. Over many small studies that adds up to false agreement.
    """
    if len(panel.studies) < _MANY_STUDIES:
        return strata_of(panel)
    total, count = np.zeros((2, len(panel.genes)))
    for study, places in zip(panel.studies, panel.places, strict=True):
        error = study.results[FoldChangeStep()]["standard_error"]
        if len(known := np.flatnonzero(error > 0)):
            logs = np.log(error[known])
            total[places[known]] += logs - np.median(logs)
            count[places[known]] += 1
    noise = total / count.clip(1)
    levels = np.searchsorted(np.quantile(noise, _NOISE_QUANTILES), noise).astype(np.uint8)
    return np.asarray(strata_of(panel) + np.uint8(CONSTANT + 1) * levels)
