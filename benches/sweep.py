"""The rank product over many shapes, beside the NumPy baseline."""

import cdep
import inputs
import numpy as np
import numpy_cdep
from measure import faster, note, processor, side_by_side, target

SHAPES = [
    (500, 3, 3),
    (500, 20, 20),
    (500, 100, 100),
    (1000, 3, 3),
    (1000, 8, 8),
    (1358, 47, 47),
    (2000, 56, 56),
    (3000, 4, 5),
    (5000, 3, 60),
    (7000, 50, 50),
    (12_000, 6, 6),
    (20_000, 3, 3),
    (20_000, 10, 10),
    (20_000, 8, 45),
    (60_000, 3, 3),
    (60_000, 15, 12),
]
AWKWARD = {
    "one decimal": ({"decimals": 1}, None),
    "two decimals": ({"decimals": 2}, None),
    "three decimals": ({"decimals": 3}, None),
    "15% gaps": ({"gaps": 0.15}, None),
    "paired": ({}, 20),
    "four batches, 15% gaps": ({"gaps": 0.15}, 4),
}


def shape(genes, cases, controls):
    table = inputs.frame(genes, cases, controls, seed=1)
    study, values = inputs.study_of(table, cases), table.to_numpy()
    is_case = np.arange(cases + controls) < cases
    ours, theirs = side_by_side(
        lambda: cdep.rank_product(study),
        lambda: numpy_cdep.rank_product(values, is_case, 1000, np.random.default_rng(0)),
        seconds=4,
    )
    least = 6 if genes >= 1000 else 5
    faster(f"{genes:,} genes, {cases} against {controls}", ours, theirs, least=least)


def awkward(label, size, options, blocks):
    clean = inputs.study_of(inputs.frame(20_000, size, size, seed=1), size)
    study = inputs.study_of(
        inputs.frame(20_000, size, size, seed=1, **options), size, blocks=blocks
    )
    ours, usual = side_by_side(
        lambda: cdep.rank_product(study), lambda: cdep.rank_product(clean), repeats=3
    )
    target(f"{label}, {size} against {size}, over clean input", ours / usual, most=2)


def main():
    note(processor())
    for genes, cases, controls in SHAPES:
        shape(genes, cases, controls)
    for size in (20, 4):
        for label, (options, blocks) in AWKWARD.items():
            awkward(label, size, options, blocks)


if __name__ == "__main__":
    main()
