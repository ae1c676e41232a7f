"""A study's arguments, in whichever form they are given: for a DataFrame or for an AnnData."""

from typing import Any

import numpy as np
import pandas as pd

from cdep.errors import InputError, listing
from cdep.formats.frames import row_ids
from cdep.prepare.cells import is_anndata
from cdep.prepare.cohort import by_sample


def columns_of(frame: Any) -> pd.Index:
    if not isinstance(frame, pd.DataFrame) and not is_anndata(frame):
        raise InputError(
            f"expression must be a DataFrame or an AnnData, not {type(frame).__name__}."
        )
    return frame.columns if isinstance(frame, pd.DataFrame) else pd.Index(frame.obs_names)


def from_obs(frame: Any, given: Any, option: str) -> Any:
    """With an AnnData, a name or a list of names stands for those columns of `obs`."""
    if not is_anndata(frame) or not isinstance(given, str | list):
        return given
    if absent := [name for name in np.atleast_1d(given).tolist() if name not in frame.obs]:
        raise InputError(
            f"{option} {listing(absent)} is not among {listing(frame.obs.columns, 40)}."
        )
    return frame.obs[given]


def of_measured(frame: Any, given: Any, option: str) -> "pd.Series[Any]":
    """Clinical tables often list more people than were measured."""
    columns, values = columns_of(frame), by_sample(from_obs(frame, given, option), option)
    measured = values[values.index.isin(columns)]
    return measured if 2 * len(measured) >= min(len(values), len(columns)) else values


def as_mapping(given: Any, option: str) -> "pd.Series[str] | None":
    if given is not None and not isinstance(given, dict | pd.Series):
        raise InputError(f"{option} must be a Series or a dict, not {type(given).__name__}.")
    return pd.Series(given, dtype=object) if isinstance(given, dict) else given


def symbols_of(genes: "pd.Index[str]", symbols: "pd.Series[str]") -> "pd.Series[str]":
    named = symbols.set_axis(row_ids(symbols.index)).dropna()
    return named[~named.index.duplicated()].reindex(genes)
