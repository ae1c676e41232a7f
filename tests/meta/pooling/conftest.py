import numpy as np
import pytest
from cdep.meta.pooling import Estimates


@pytest.fixture(scope="session")
def make():
    """Estimates around `truth`, which is in units of each gene's spread, and those spreads."""

    def estimates(truth, seed=0, gaps=0.0):
        rng = np.random.default_rng(seed)
        information = rng.uniform(2, 8, (len(truth), 1)) * np.ones_like(truth)
        spread = np.exp(rng.normal(-1, 0.5, truth.shape[1]))
        error = spread / np.sqrt(information)
        effect = truth * spread + error * rng.normal(size=truth.shape)
        present = np.where(rng.random(truth.shape) < gaps, np.nan, 1)
        arrays = (effect, error, effect / error, information)
        return Estimates(*(array * present for array in arrays)), spread

    return estimates
