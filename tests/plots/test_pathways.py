import cdep
import pytest
from cdep.enrichment import preranked
from cdep.plots.pathways import running_score_chart

RANKS = {f"g{number}": 500 - number for number in range(1000)}


@pytest.mark.parametrize("step", [1, -1])
def test_the_curve_peaks_at_the_score_over_the_leading_edge(step):
    genes = list(RANKS)[::step]
    found = preranked(RANKS, {"set": genes[:200:5] + genes[600::100]})
    _, curve, edge, rest = running_score_chart(found, "set").marks
    x, y, *_ = curve.coordinates()
    assert (x[0], y[0], x[-1], y[-1]) == pytest.approx((0, 0, 1000, 0))
    assert max(y, key=abs) == pytest.approx(found.table["es"][0])
    assert set(edge.texts) == set(genes[:200:5])
    assert set(rest.texts) == set(genes[600::100])
    with pytest.raises(cdep.InputError, match="not among the sets tested"):
        running_score_chart(found, "other")
    assert cdep.plots.running_score(found, "set").axes[0].get_title().startswith("set: ")
