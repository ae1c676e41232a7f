"""What counts as a call, and which way it goes."""

from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from cdep._arrays import Flags, Floats
from cdep.errors import InputError, require_share
from cdep.model.design import EFFECTS, FOLD_CHANGE

USUAL_FDR = 0.05
_BOTH = "some studies call it up, and others down"
_OUTWEIGHED = "studies that change the other way outweigh these in the pooled effect"


@dataclass(frozen=True)
class Cutoffs:
    """`min_fold_change` is a ratio, such as 1.5, and holds in either direction."""

    fdr: float = USUAL_FDR
    min_fold_change: float = 1

    def __post_init__(self) -> None:
        require_share("fdr", self.fdr)
        if (
            not isinstance(self.min_fold_change, Real)
            or not 1 <= float(self.min_fold_change) < np.inf
        ):
            raise InputError(
                "min_fold_change is a ratio of 1 or more, such as 2 for a log2 fold change of 1, "
                f"not {self.min_fold_change!r}."
            )
        for name, number in vars(self).items():
            object.__setattr__(self, name, float(number))

    def require_fitting(self, effect: str) -> None:
        if self.min_fold_change > 1 and effect != FOLD_CHANGE:
            raise InputError(f"min_fold_change does not apply to a {EFFECTS[effect]}.")

    def passed(self, joint_fdr: Floats, effect: Floats) -> Flags:
        too_small = np.abs(effect) < np.log2(self.min_fold_change)
        return np.asarray((joint_fdr <= self.fdr).any(axis=0) & ~too_small)

    def __str__(self) -> str:
        size = f" and {self.min_fold_change:g}-fold or more" * (self.min_fold_change > 1)
        return f"FDR {self.fdr:g}{size}"


def directions(
    joint_fdr: Floats, effect: Floats, level: float
) -> tuple[NDArray[np.object_], NDArray[np.object_]]:
    """The side on which each gene is significant, or else its effect's; and why the two differ."""
    up, down = joint_fdr <= level
    # An FDR of 1 is no evidence, even where every gene is asked for.
    up, down = up & (joint_fdr[0] < 1), down & (joint_fdr[1] < 1)
    side = np.select([up & down, up, down], [2, 1, 0], effect > 0)
    why = np.select([up & down, up & (effect < 0), down & (effect > 0)], [1, 2, 2], 0)
    return np.array(["down", "up", "both"], object)[side], np.array(
        ["", _BOTH, _OUTWEIGHED], object
    )[why]
