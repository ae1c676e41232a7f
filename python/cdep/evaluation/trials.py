"""Studies whose truth is known: simulated ones, or a user's own with shuffled labels."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cdep._arrays import Floats
from cdep.model.design import TWO_GROUPS
from cdep.simulation import (
    Simulation,
    random_changes,
    require_changes,
    truth_table,
    with_specific_changes,
)
from cdep.study import Study

NOISES: dict[str, dict[str, float]] = {
    "paper": {"variance_spread": 0, "correlation": 0, "coverage": 1},
    "realistic": {"variance_spread": 0.5, "correlation": 0.2, "coverage": 0.9},
}


@dataclass(frozen=True)
class Scenario:
    """The shares of genes that change in one study alone (p) and in all (q), and by how much."""

    p: float
    q: float
    effect: float

    def __post_init__(self) -> None:
        require_changes(self.p, self.q, self.effect)


NO_CHANGE = Scenario(0, 0, 0)


def planted(studies: list[Study], scenario: Scenario, seed: int) -> Simulation:
    """The studies with labels shuffled within blocks, and the scenario's changes added to the
    new cases. The shuffle turns whatever really differs between the groups into noise."""
    studies = sorted(studies, key=lambda study: (study.key, study.name))
    ids = pd.Index(sorted(set().union(*(study.genes for study in studies))), name="gene")
    rng, *streams = np.random.default_rng(seed).spawn(len(studies) + 1)
    shared = random_changes(rng, len(ids), scenario.q)
    altered, changed_in = [], np.zeros(len(ids), int)
    for study, rng in zip(studies, streams, strict=True):
        places = ids.get_indexer(study.genes)
        changes = with_specific_changes(rng, shared, scenario.p, scenario.q)[places]
        changed_in[places] += changes != 0
        altered.append(_shifted(study, changes * scenario.effect, rng))
    return Simulation(altered, truth_table(ids, shared, changed_in))


def _shifted(study: Study, changes: Floats, rng: np.random.Generator) -> Study:
    design = study.design.permuted(rng)
    # Without new values a study keeps its probes, which Rhodes's own control needs.
    followed = design.outcome if isinstance(design, TWO_GROUPS) else design.is_case
    values = study.values + np.outer(followed, changes) if changes.any() else None
    return study.altered(design=design, values=values)
