"""A gene set's running score along a ranking: the classic enrichment plot."""

import numpy as np

from cdep.enrichment.ranked import RankedEnrichment
from cdep.model.chart import DIRECTIONS, GREY, PALE, Axis, Chart, Mark, shortened


def running_score_chart(found: RankedEnrichment, gene_set: str) -> Chart:
    """Under the curve, a tick for each of the set's genes."""
    walk = found.running_score(gene_set)
    row = found.table[found.table["gene_set"] == gene_set].iloc[0]
    colour, last = DIRECTIONS[row["direction"]], len(walk)
    # The curve is straight but at a hit and at the gene before it.
    corners = walk["score"][walk["hit"] | walk["hit"].shift(-1, fill_value=True)]
    low, high = min(corners.min(), 0), max(corners.max(), 0)
    top, bottom, floor = low - (high - low) * np.array([0.05, 0.17, 0.2])
    marks = [
        Mark("line", (0, last), 0, colour=PALE, size=1),
        Mark("line", [0, *corners.index], [0, *corners], colour=colour, size=2),
    ]
    hits = walk[walk["hit"]]
    for label, shade, ticks in (
        ("Leading edge", colour, hits[hits["leading_edge"]]),
        ("The set's other genes", GREY, hits[~hits["leading_edge"]]),
    ):
        if len(ticks):
            x, names = ticks.index.to_numpy(), ticks["gene"].tolist()
            marks.append(Mark("segments", x, bottom, x, top, shade, label, size=1, texts=names))
    return Chart(
        Axis("Rank, from the most up to the most down", (-0.01 * last, 1.01 * last)),
        Axis("Running score", (floor, high + 0.05 * (high - low))),
        marks,
        f"{shortened(gene_set, 56)}: {row['direction']}, FDR {row['fdr']:.2g}",
    )
