"""The CDEP paper's figures: p-value mixtures, Q, and the expected likelihood."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from cdep._arrays import SIDES, Flags
from cdep.errors import InputError
from cdep.meta import likelihood
from cdep.meta.methods.cdep_result import CdepResult
from cdep.model.chart import (
    DIRECTIONS,
    GREY,
    INK,
    PALE,
    Axis,
    Chart,
    Figure,
    Mark,
    both_sides,
    shortened,
)

GENES_A_CURVE = 200
_SCORE = "CDEP score (expected minus log likelihood)"
_HISTOGRAMS_AT_ONCE, _MOST_HISTOGRAMS = 12, 48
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
    at, level, studies = SIDES.index(side), result.cutoffs.fdr, result.per_study
    consistent, somewhere = result.arrays["joint_fdr"][at] <= level, np.zeros(len(table), bool)
    for f, places in zip(studies.split(result.arrays["f"][at]), studies.places, strict=True):
        somewhere[places[f <= level]] = True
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
        f = result.filled_f(places[:: -(-len(places) // GENES_A_CURVE)])[at]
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
    scored = {name: members & ~np.isnan(scores) for name, members in kinds.items()}
    for x, (name, members, colour) in enumerate(_coloured(scored, side)):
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
    return Chart(x_axis, Axis("CDEP score", (0, 1.1 * float(np.nanmax(scores)) or 1)), marks)


def null_chart(result: CdepResult, side: str) -> Chart:
    """How many genes reach each score, and how many would after shuffling."""
    at, table = SIDES.index(side), result.table
    grid, scores = result.arrays["null_scores"][at], np.sort(table[f"score_{side}"].dropna())
    observed = len(scores) - np.searchsorted(scores, grid)
    expected = result.arrays["null_p"][at] * len(scores)
    # Past the last shuffled score, the estimate is only its floor.
    seen, drawn = observed > 0, np.append(True, expected[:-1] > expected[-1])
    marks = [
        Mark("line", grid[seen], observed[seen], colour=DIRECTIONS[side], label="Observed", size=2),
        Mark("line", grid[drawn], expected[drawn], label="By chance", dashed=True),
    ]
    limits = (0.01, 1.5 * len(scores))
    level = result.cutoffs.fdr
    if len(called := table.loc[result.joint_fdr[at] <= level, f"score_{side}"]):
        cut = called.min()
        marks.append(Mark("line", cut, limits, colour=GREY, label=f"Cut at FDR {level:g}", size=1))
    return Chart(Axis(_SCORE), Axis("Genes at or above the score", limits, log=True), marks)


def figures(result: CdepResult) -> Iterator[Figure]:
    table = result.table.sort_index()
    kinds = {side: gene_kinds(result, table, side, None) for side in SIDES}
    yield Figure(
        "null",
        "diagnostics",
        "CDEP's scores against chance",
        "How many genes reach each score, and how many would if the studies' genes were paired "
        "at random. The FDR is the ratio of the two lines.",
        both_sides(lambda side: null_chart(result, side)),
    )
    yield Figure(
        "kinds",
        "diagnostics",
        "CDEP's score by kind of gene",
        "Ranges and quartiles of the expected likelihood, for the genes that CDEP calls, other "
        f"genes that some study calls at FDR {result.cutoffs.fdr:g}, and the rest.",
        both_sides(lambda side: kinds_chart(table, kinds[side], side)),
    )
    yield Figure(
        "q",
        "diagnostics",
        "Evidence at each threshold",
        "Q says how unlikely it is that a gene's calls are all false; the score averages it over "
        f"thresholds. Lines are means of up to {GENES_A_CURVE} genes of each kind, "
        "and bars one standard deviation.",
        both_sides(lambda side: q_chart(result, kinds[side], side)),
    )
    yield Figure(
        "p-values",
        "diagnostics",
        "Each study's p-values, and the mixture fitted to them",
        "Peaks at 0 and 1 are genes that change in the two directions; a flat histogram means "
        "that the study finds little. The fit estimates how many genes do not change. Where its "
        "middle component takes up the peaks too, it counts nearly all genes as unchanged.",
        list(_histograms(result)),
        wide=True,
    )


def _histograms(result: CdepResult) -> Iterator[tuple[str, list[Chart]]]:
    names = sorted(result.studies)[:_MOST_HISTOGRAMS]
    for side in SIDES:
        for start in range(0, len(names), _HISTOGRAMS_AT_ONCE):
            shown = names[start : start + _HISTOGRAMS_AT_ONCE]
            part = f", studies {start + 1} to {start + len(shown)} of {len(result.studies):,}"
            part *= len(shown) < len(names)
            charts = [p_value_chart(result, name, side) for name in shown]
            yield f"{side.title()} genes{part}", charts
