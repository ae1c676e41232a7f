"""Each gene's fold change and residual variance, by least squares within blocks."""

from dataclasses import dataclass

import numpy as np

from cdep._arrays import Floats


@dataclass(frozen=True)
class Contrast:
    """One entry a gene. The fold change is NaN where no case can be compared with a control."""

    fold_change: Floats
    weight: Floats
    residual_squares: Floats
    residual_df: Floats
    mean: Floats
    size: Floats

    @property
    def variance(self) -> Floats:
        return ratio(self.residual_squares, self.residual_df)

    @property
    def standard_error(self) -> Floats:
        return np.sqrt(ratio(self.variance, self.weight))


def ratio(top: Floats, bottom: Floats) -> Floats:
    """NaN where `bottom` is zero, which gaps and constant genes make ordinary."""
    return np.asarray(top / np.where(bottom == 0, np.nan, bottom))


def t_statistic(difference: Floats, standard_error: Floats) -> Floats:
    """Zero for a constant gene; infinite for one that is constant only within each group."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where((difference == 0) & (standard_error == 0), 0, difference / standard_error)
