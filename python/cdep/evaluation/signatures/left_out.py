"""Signatures that are tested on each study in turn, with genes that the others chose."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cdep._arrays import Flags, Floats, Ints
from cdep._runtime import progress
from cdep.errors import InputError, require_share, require_whole
from cdep.evaluation.robustness import require_three
from cdep.evaluation.signatures.accuracy import Scored, Validation, concordance
from cdep.evaluation.signatures.signature import GENES, Signature, leaders, mean_signed
from cdep.formats.files import AnyPath
from cdep.meta.member import Studies
from cdep.meta.method import MOST_RERUNS, Method, assemble
from cdep.meta.methods.random_effects import RandomEffects
from cdep.meta.panel import Panel
from cdep.meta.registry import Options, one_method
from cdep.model.design import Ratios
from cdep.model.evidence import Evidence
from cdep.model.results import MetaResult
from cdep.per_study.effects import EffectStep
from cdep.per_study.sketch import SketchStep, standardised


@dataclass(frozen=True, eq=False)
class Smallest:
    """A `signature` from all the studies, and how that way of choosing does on unseen ones.

    In `validation`, neither a study's genes nor their number owe anything to it. `sizes` has the
    mean left-out AUC for each number of genes a direction, from which the signature's was chosen.
    """

    signature: Signature
    validation: Validation
    sizes: "pd.Series[float]"


def leave_one_study_out(
    studies: Studies,
    *,
    method: str = "cdep",
    genes: int = GENES,
    permutations: int | None = None,
    seed: int = 0,
    gene_info: AnyPath | None = None,
    threads: int | None = None,
) -> Validation:
    """Score each study with the leading genes of the others, among those that it measured.

    Example:
        >>> import cdep
        >>> cdep.signatures.leave_one_study_out(cdep.simulate(genes=1000).studies).auc > 0.95
        True
    """
    require_whole("genes", genes, 1, 10**6)
    chosen = one_method(method, Options(permutations, seed))
    panel = assemble(studies, [chosen], threads, checks=[SketchStep()], gene_info=gene_info)
    return held_out(panel, chosen, chosen.combine(panel), genes)


def smallest_signature(
    studies: Studies,
    *,
    genes: int = GENES,
    tolerance: float = 0.01,
    gene_info: AnyPath | None = None,
    threads: int | None = None,
) -> Smallest:
    """The fewest leading genes of the pooled ranking that do as well as up to `genes` a direction.

    Args:
        tolerance: How far the mean left-out AUC may fall below that of the best size.

    Example:
        >>> import cdep
        >>> found = cdep.signatures.smallest_signature(cdep.simulate(genes=500).studies)
        >>> len(found.signature.genes) < 20 and found.validation.auc > 0.9
        True
    """
    require_whole("genes", genes, 1, 10**6)
    require_share("tolerance", tolerance)
    panel = assemble(studies, [], threads, checks=[SketchStep()], gene_info=gene_info)
    require_three(len(panel.studies))
    if sum(map(can_be_scored, panel.studies)) < 2:
        raise InputError("Choosing a signature's size needs the samples of at least two studies.")
    sizes = np.unique(np.geomspace(1, genes, 16).round().astype(int))

    def enough(curve: Floats) -> int:
        return int(sizes[np.argmax(~(curve < np.max(curve) - tolerance))])

    parts = []
    with progress("Choosing the size") as report:
        for others, left_out in _folds(panel):
            size, strength = enough(_curve(others, sizes)), _pooled_strength(others, panel)
            parts += [scored(*each, strength, size, len(others.studies)) for each in left_out]
            report(len(parts) / len(panel.studies))
    curve, table = _curve(panel, sizes), RandomEffects().combine(panel).table
    chosen = Signature(leaders(table, enough(curve)), panel.names)
    return Smallest(
        chosen, Validation.of(parts), pd.Series(curve, pd.Index(sizes, name="genes"), name="auc")
    )


def held_out(
    panel: Panel, method: Method[MetaResult], whole: MetaResult, genes: int = GENES
) -> Validation:
    """`leave_one_study_out` on a panel whose studies have a `SketchStep` result."""
    require_three(len(panel.studies))
    shared, parts = panel.tally["studies_measured"] > 1, []
    with progress("Testing the signature") as report:
        for index, strength, chosen_from in method.rankings_without(panel, whole):
            if can_be_scored(study := panel.studies[index]):
                known = np.where(shared, strength, np.nan)
                parts.append(scored(study, panel.places[index], known, genes, chosen_from))
            report(len(parts) / len(panel.studies))
    return Validation.of(parts)


def can_be_scored(study: Evidence) -> bool:
    return bool(study.roster.samples) and not isinstance(study.roster.design, Ratios)


def scored(study: Evidence, places: Ints, strength: Floats, genes: int, chosen_from: int) -> Scored:
    """With those of its own genes that are strongest. A gene at place -1 has no strength."""
    usable = (places >= 0) & ~np.isnan(study.results[EffectStep()]["effect"])
    up, down = strength[:, places]
    best = [_greatest(a, usable & (a > b), genes) for a, b in ((up, down), (down, up))]
    signs = np.repeat([1.0, -1.0], list(map(len, best)))
    scores = mean_signed(standardised(study.results[SketchStep()], np.concatenate(best)), signs)
    return Scored(
        study.name, study.roster.samples, study.roster.design, scores, len(signs), chosen_from
    )


def _greatest(scores: Floats, usable: Flags, count: int) -> Ints:
    rows = np.flatnonzero(usable)
    if len(rows) > count:
        rows = rows[scores[rows] >= np.partition(scores[rows], -count)[-count]]
    return rows[np.argsort(-scores[rows], kind="stable")[:count]]


def _folds(panel: Panel) -> Iterator[tuple[Panel, list[tuple[Evidence, Ints]]]]:
    """The other studies, and those that are left out: by name, so that no label has a say."""
    pairs = sorted(zip(panel.studies, panel.places, strict=True), key=lambda each: each[0].name)
    for number in range(folds := min(len(pairs), MOST_RERUNS)):
        if left_out := [each for each in pairs[number::folds] if can_be_scored(each[0])]:
            yield panel.without([study.name for study, _ in left_out]), left_out


def _curve(panel: Panel, sizes: Ints) -> Floats:
    """The mean left-out AUC at each size."""
    areas = []
    for others, left_out in _folds(panel):
        strength = _pooled_strength(others, panel)
        for each in left_out:
            parts = (scored(*each, strength, size, 0) for size in sizes)
            areas.append([concordance(part.scores, part.design)[0] for part in parts])
    return np.asarray(np.nan_to_num(areas, nan=0.5).mean(axis=0))


def _pooled_strength(some: Panel, panel: Panel) -> Floats:
    z = np.full(len(panel.genes), np.nan)
    own = some.pooled.z if len(some.studies) > 1 else next(some.each(EffectStep(), "z"))
    z[panel.genes.isin(some.genes)] = own
    return np.array([z, -z])
