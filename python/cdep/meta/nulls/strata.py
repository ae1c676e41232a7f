"""The strata within which each study's terms are shuffled; see `StrataStep`."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cdep.meta.nulls.shuffle import StudyTerms
from cdep.meta.panel import Panel
from cdep.per_study.strata import CONSTANT, StrataStep

Strata = NDArray[np.uint8]

_MANY_STUDIES, _TINY_STUDY = 10, 6
_NOISE_QUANTILES = (0.5, 0.8, 0.95)


def strata_of(panel: Panel) -> Iterator[Strata]:
    return panel.each(StrataStep(), "stratum")


def strata_with_noise(panel: Panel) -> Iterator[Strata]:
    """The strata, divided further by each gene's noise where the studies are many or tiny.

    A rank product's null is pooled over genes, so a noisy gene reaches its tails a little too
    often, in every study. Over many small studies that adds up to false agreement.
    """
    sizes = [sum(study.roster.design.sizes) for study in panel.studies]
    if len(sizes) < _MANY_STUDIES and np.median(sizes) > _TINY_STUDY:
        return strata_of(panel)
    sums = panel.total(
        np.array([np.nan_to_num(logs), ~np.isnan(logs)])
        for logs in panel.each(StrataStep(), "noise")
    )
    noise = sums[0] / sums[1].clip(1)
    levels = np.searchsorted(np.quantile(noise, _NOISE_QUANTILES), noise).astype(np.uint8)
    pairs = zip(strata_of(panel), panel.places, strict=True)
    return (own + np.uint8(CONSTANT + 1) * levels[places] for own, places in pairs)


def stratified(
    panel: Panel, terms: Iterable[NDArray[Any]], strata: Iterable[Strata | int]
) -> Iterator[StudyTerms]:
    return map(StudyTerms, panel.places, terms, strata)
