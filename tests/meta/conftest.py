import contextlib
import warnings

import cdep
import pandas as pd
import pytest


@pytest.fixture(autouse=True)
def no_runtime_warnings():
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        yield


@pytest.fixture(scope="session")
def patchy():
    """Four studies whose platforms overlap in part."""
    sizes = [(5, 6), (8, 4), (3, 3), (7, 7)]
    return cdep.simulate(genes=400, sizes=sizes, q=0.1, effect=1.5, coverage=0.8).studies


@pytest.fixture(scope="session")
def noise(data):
    return pd.read_csv(data / "noise/b_cell_leukaemia.tsv.gz", sep="\t", index_col=0)


@pytest.fixture(scope="session")
def tumour_normal(data):
    return cdep.read_studies(data / "studies/prostate_tumour_normal/studies.csv")


@pytest.fixture(scope="session")
def metastasis(data):
    """As deposited, which is how RankProd was given them."""
    folder = data / "studies/prostate_metastasis"
    sheet = pd.read_csv(folder / "studies.csv", comment="#").assign(normalize="none")
    with contextlib.chdir(folder):
        return cdep.read_studies(sheet)
