"""What a run keeps of how its genes vary together, so that any set can be tested later.

Two small matrices have a column a gene. Averaged over a set's genes, the sum of squares down each
estimates the variance of the set's mean pooled score: one from how samples vary within their
studies, the other from how the studies depart from each other. Studies are read one at a time,
and neither matrix grows with their number.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from cdep._arrays import Arrays, Floats, Singles
from cdep._core import enrichment as kernels
from cdep.meta.panel import Panel
from cdep.model.design import Design
from cdep.per_study.effects import EffectStep
from cdep.per_study.sketch import SketchStep

WITHIN, BETWEEN, DF = "set_null_within", "set_null_between", "set_null_df"
STEPS_PER_UNIT = 100
_WITHIN_ROWS, _BETWEEN_ROWS = 128, 32
# The weight of all genes' spread between studies beside a gene's own.
_PRIOR_DF = 4
_FARTHEST_SCORE = 40


def null_arrays(panel: Panel, seed: int) -> Arrays:
    """The two matrices, at a byte a value, and their degrees of freedom."""
    rng = np.random.default_rng(seed)
    between, shares = _between(panel, rng)
    within, within_df = _within(panel, shares, rng)
    between_df = _folded(max(1 / float(shares @ shares) - 1, 1), len(shares), _BETWEEN_ROWS)
    return {
        WITHIN: _in_steps(within),
        BETWEEN: _in_steps(between),
        DF: np.array([within_df, between_df]).round(1),
    }


def _weighted_scores(panel: Panel) -> Iterator[Singles]:
    """For each study: its genes' weights, and their normal scores times the weights' roots."""
    pairs = zip(panel.each(EffectStep(), "z"), panel.each(EffectStep(), "information"), strict=True)
    for z, information in pairs:
        both = np.array([information, z], np.float32)
        both[:, np.isnan(both).any(axis=0)] = 0
        both[1] = both[1].clip(-_FARTHEST_SCORE, _FARTHEST_SCORE) * np.sqrt(both[0])
        yield both


def _between(panel: Panel, rng: np.random.Generator) -> tuple[Singles, Floats]:
    """The studies' departures, folded into rows, and each study's share of the weight.

    A departure is scaled so that a gene's squares sum to the variance of its pooled score.
    """
    weight, total = panel.total(_weighted_scores(panel)).astype(np.float32)
    weight = weight.clip(1e-30)
    rows = np.zeros((min(len(panel.studies), _BETWEEN_ROWS), len(weight)), np.float32)
    shares = np.zeros(len(panel.studies))
    for index, (own, places) in enumerate(zip(_weighted_scores(panel), panel.places, strict=True)):
        at = slice(None) if len(places) == len(weight) else places
        departure = own[1] - own[0] / weight[at] * total[at]
        departure /= np.sqrt((weight[at] - own[0]).clip(1e-4))
        rows[index % len(rows), at] += departure if rng.random() < 0.5 else -departure
        shares[index] = (own[0] / weight[at]).sum(dtype=float)
    # Where studies disagree, pooling has shrunk the gene's score. Its departures shrink alike.
    df = panel.tally["studies_measured"].clip(1, len(rows)) - 1
    squares = np.square(rows).sum(axis=0) * df
    usual = squares.sum() / max(df.sum(), 1)
    rows *= (df > 0) / np.sqrt(np.maximum((squares + _PRIOR_DF * usual) / (df + _PRIOR_DF), 1))
    return rows, shares / shares.sum()


def _within(panel: Panel, shares: Floats, rng: np.random.Generator) -> tuple[Singles, float]:
    """The samples' residuals, folded into columns of length 1, and their degrees of freedom."""
    samples = sum(len(study.roster.samples) for study in panel.studies)
    rows = np.zeros((min(samples, _WITHIN_ROWS), len(panel.genes)), np.float32)
    dealt, total, spread = 0, 0.0, 0.0
    for study, places, share in zip(panel.studies, panel.places, shares, strict=True):
        if (sketch := study.results.get(SketchStep())) is None:
            continue
        design = study.roster.design
        size, basis = len(design.blocks), _basis(design)
        if (df := size - len(basis) - (design.blocks.max() + 1)) > 0:
            targets = (dealt + np.arange(size)) % len(rows)
            factors = np.sqrt(share) * rng.choice([-1, 1], size)
            folding = design.blocks.tolist(), basis, targets.tolist(), factors.tolist()
            kernels.fold_residuals(sketch["steps"], *folding, places.astype(np.uintp), rows)
            dealt, total, spread = dealt + size, total + share, spread + share**2 / df
    rows /= np.sqrt(np.square(rows).sum(axis=0)).clip(1e-30)
    return rows, _folded(total**2 / spread, samples, _WITHIN_ROWS) if spread else 0.0


def _basis(design: Design) -> Singles:
    """Orthonormal rows that span what the outcome and the covariates add to the blocks."""
    columns = np.column_stack([design.outcome, design.covariates])
    lengths = np.linalg.norm(columns, axis=0).clip(1e-300)
    directions, sizes, _ = np.linalg.svd(design.within_blocks(columns) / lengths, False)
    return np.asarray(directions.T[sizes > 1e-9], np.float32)


def _folded(df: float, terms: int, rows: int) -> float:
    """The degrees of freedom left once terms have to share rows."""
    return df if terms <= rows else 1 / (1 / df + (1 - rows / terms) / rows)


def _in_steps(rows: Singles) -> NDArray[np.int8]:
    return (rows * STEPS_PER_UNIT).round().clip(-127, 127).astype(np.int8)
