import cdep
import numpy as np
import pytest
from cdep.meta.method import assemble
from cdep.meta.methods.cdep import Cdep
from cdep.meta.methods.replicability import Replicability


def test_the_counts_are_those_of_an_analysis_without_the_study():
    first, *others = cdep.simulate(genes=500, sizes=[(6, 6)] * 4, coverage=0.8, effect=0.8).studies
    row = cdep.replication([first, *others], methods="replicability").iloc[0]
    called = cdep.meta.replicability(others).significant()["direction"]
    own = cdep.moderated_t(first).table.reindex(called.index).dropna()
    same = np.where(called[own.index] == "up", own["p_up"], own["p_down"])
    assert row["calls"] == len(own) > 5
    assert (row["confirmed"], row["opposed"]) == ((same <= 0.05).sum(), (same >= 0.95).sum())


def test_a_reversed_study_opposes_the_others_calls():
    first, *others = cdep.simulate(genes=500, sizes=[(6, 6)] * 4).studies
    row = cdep.replication([first.altered(is_case=~first.is_case), *others]).iloc[0]
    assert row["share_opposed"] > 0.7 > 0.1 > row["share_confirmed"]


@pytest.mark.parametrize("count", [3, 12])
@pytest.mark.parametrize("r", [None, 1, 2])
def test_replicability_by_subtraction_equals_a_rerun(count, r):
    studies = cdep.simulate(genes=200, sizes=[(4, 4)] * count, coverage=0.7).studies
    panel = assemble(studies, [method := Replicability(r)], None)
    for name, fdr in zip(panel.names, method.fdr_without(panel), strict=True):
        np.testing.assert_allclose(fdr, method.rerun_without(panel, name), rtol=1e-6)


def test_cdep_by_subtraction_calls_what_a_rerun_does():
    studies = cdep.simulate(
        genes=1000, sizes=[(5, 5)] * 14, effect=0.6, q=0.1, coverage=0.9
    ).studies
    panel = assemble(studies, [method := Cdep(200)], None)
    ours = np.array(list(method.fdr_without(panel))) <= 0.05
    theirs = np.array([method.rerun_without(panel, name) for name in panel.names]) <= 0.05
    assert ((ours != theirs).sum(axis=(1, 2)) <= 0.05 * theirs.sum(axis=(1, 2))).all()
    assert theirs.sum(axis=(1, 2)).min() > 40
