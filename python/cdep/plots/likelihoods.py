"""The CDEP paper's figures: p-value mixtures, Q, and the expected likelihood."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from cdep._arrays import SIDES, Flags
from cdep.errors import InputError
from cdep.meta import likelihood
from cdep.meta.methods.cdep import CdepResult
from cdep.model.chart import DIRECTIONS, GREY, INK, PALE, Axis, Chart, Mark, shortened
from cdep.model.results import USUAL_FDR

GENES_A_CURVE = 200
_SCORE = "CDEP score (expected minus log likelihood)"
_P_GRID = np.linspace(0.005, 0.995, 100)

Kinds = Mapping[str, Flags]
"""Three kinds of gene by name: the consistent, those of some studies, and the rest."""


def p_value_chart(result: CdepResult, study: str, side: str) -> Chart:
    parts = result.mixture(study, side=side).densities(_P_GRID)
    counts = result.arrays["histogram"][SIDES.index(side), result.studies.index(study)]
    density, edges = counts / counts.mean(), np.linspace(0, 1, len(counts) + 1)
    other = SIDES[1 - SIDES.index(side)]
    marks = [
        Mark("boxes", edges[:-1], 0, edges[1:], density, PALE, "Genes"),
        Mark("line", _P_GRID, parts[0], colour=DIRECTIONS[side], label=side.title()),
        Mark("line", _P_GRID, parts[2], colour=DIRECTIONS[other], label=other.title()),
        Mark("line", _P_GRID, parts[1], label="Middle", dashed=True, size=1),
        Mark("line", _P_GRID, parts.sum(axis=0), label="Fitted mixture"),
    ]
    x, y = Axis(f"p-value for {side}", (0, 1)), Axis("Density", (0, 1.15 * float(density.max())))
    return Chart(x, y, marks, shortened(study), height=130)


def gene_kinds(
    result: CdepResult, table: pd.DataFrame, side: str, truth: pd.DataFrame | None
) -> Kinds:
    """By a simulation's truth, or else by the calls. `table` is the result's, sorted by gene."""
    if truth is not None:
        if not table.index.isin(truth.index).all():
            raise InputError("truth lacks some of the result's genes. Is it of this simulation?")
        known = truth.loc[table.index]
        return {
            f"Truly {side} in all": (known["direction"] == side).to_numpy(),
            "Changed in some": (known["kind"] == "specific").to_numpy(),
            "Unchanged": (known["kind"] == "unchanged").to_numpy(),
        }
    consistent = (table[f"fdr_{side}"] <= USUAL_FDR).to_numpy()
    somewhere = (result.arrays["f"][SIDES.index(side)] <= USUAL_FDR).any(axis=0)
    return {
        f"Consistently {side}": consistent,
        "In some studies": somewhere & ~consistent,
        "In none": ~somewhere & ~consistent,
    }


def _coloured(kinds: Kinds, side: str) -> list[tuple[str, Flags, str]]:
    colours = (DIRECTIONS[side], INK, GREY)
    return [(*kind, c) for kind, c in zip(kinds.items(), colours, strict=True) if kind[1].any()]


def q_chart(result: CdepResult, kinds: Kinds, side: str) -> Chart:
    """Each kind's mean Q, with a bar one standard deviation high."""
    at, marks = SIDES.index(side), []
    for number, (name, members, colour) in enumerate(_coloured(kinds, side)):
        places = np.flatnonzero(members)
        f = result.arrays["f"][at][:, places[:: -(-len(places) // GENES_A_CURVE)]]
        f = np.where(np.isnan(f), result.arrays["median_f"][at, :, None], f)
        q = likelihood.minus_log_likelihood(f, result.arrays["rates"][at])
        mean, top = q.mean(axis=0), q.mean(axis=0) + q.std(axis=0)
        bars = slice(3 + number, None, 10)
        x = likelihood.THRESHOLDS
        marks.append(Mark("segments", x[bars], mean[bars], x[bars], top[bars], colour, size=1))
        marks.append(
            Mark("line", x, mean, colour=colour, label=name, size=2, dashed=colour == GREY)
        )
    return Chart(
        Axis("FDR threshold in each study", (0, 1)), Axis("Q (minus log likelihood)"), marks
    )


def kinds_chart(table: pd.DataFrame, kinds: Kinds, side: str) -> Chart:
    """Ranges and quartiles. As in the paper, a box's width goes with the root of its count."""
    scores, marks, names = table[f"score_{side}"].to_numpy(), [], []
    largest = max(members.sum() for members in kinds.values())
    for x, (name, members, colour) in enumerate(_coloured(kinds, side)):
        least, low, median, high, most = np.quantile(scores[members], [0, 0.25, 0.5, 0.75, 1])
        half = max(0.4 * np.sqrt(members.sum() / largest), 0.05)
        marks += [
            Mark("segments", x, least, x, most, colour, size=1),
            Mark("boxes", x - half, low, x + half, high, colour + "88"),
            Mark("segments", x - half, median, x + half, median, colour, size=2),
            Mark("text", x, most, texts=[f"{members.sum():,} genes"]),
        ]
        names.append(name)
    x_axis = Axis(limits=(-0.5, len(names) - 0.5), ticks=range(len(names)), names=names)
    return Chart(x_axis, Axis("CDEP score", (0, 1.1 * float(scores.max()) or 1)), marks)


def null_chart(result: CdepResult, side: str) -> Chart:
    """How many genes reach each score, and how many would after shuffling."""
    at, table = SIDES.index(side), result.table
    grid, scores = result.arrays["null_scores"][at], np.sort(table[f"score_{side}"])
    observed = len(scores) - np.searchsorted(scores, grid)
    expected = result.arrays["null_p"][at] * len(scores)
    # Past the last shuffled score, the estimate is only its floor.
    seen, drawn = observed > 0, np.append(True, expected[:-1] > expected[-1])
    marks = [
        Mark("line", grid[seen], observed[seen], colour=DIRECTIONS[side], label="Observed", size=2),
        Mark("line", grid[drawn], expected[drawn], label="By chance", dashed=True),
    ]
    limits = (0.01, 1.5 * len(scores))
    if len(called := table.loc[table[f"fdr_{side}"] <= USUAL_FDR, f"score_{side}"]):
        cut = called.min()
        marks.append(
            Mark("line", cut, limits, colour=GREY, label=f"Cut at FDR {USUAL_FDR}", size=1)
        )
    return Chart(Axis(_SCORE), Axis("Genes at or above the score", limits, log=True), marks)
