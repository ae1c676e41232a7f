"""A cohort's values as they were deposited: checked, and hashed so that copies can be found."""

from collections import Counter
from collections.abc import Hashable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cdep._arrays import Floats
from cdep.errors import InputError, listing


def require_columns(present: pd.Index, wanted: list[Hashable]) -> None:
    columns: Counter[Hashable] = Counter(present)
    for fault, samples in (
        ("are not columns of the table", [sample for sample in wanted if not columns[sample]]),
        ("name more than one column", [sample for sample in wanted if columns[sample] > 1]),
    ):
        if samples:
            raise InputError(f"these samples {fault}: {listing(samples)}.")


def checked_numbers(frame: pd.DataFrame) -> Floats:
    if frame.empty:
        raise InputError("the table has no rows.")
    numeric = all(pd.api.types.is_any_real_numeric_dtype(kind) for kind in set(frame.dtypes))
    parsed = frame if numeric else frame.astype(object).apply(pd.to_numeric, errors="coerce")
    values = parsed.to_numpy(np.float64, na_value=np.nan)
    bad = np.isinf(values)
    if not numeric:
        bad |= np.isnan(values) & frame.notna().to_numpy()
    if bad.any():
        row, column = np.argwhere(bad)[0]
        raise InputError(
            f"gene {str(frame.index[row])!r}, sample {str(frame.columns[column])!r} holds "
            f"{str(frame.iat[row, column])!r}, which is not a finite number. "
            "Correct it, or leave the cell empty."
        )
    empty = np.isnan(values).all(axis=0)
    if empty.any():
        raise InputError(f"these samples have no values: {listing(frame.columns[empty])}.")
    return values


def fingerprints(values: Floats, row_hashes: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """A sum over rows, so their order does not matter; single precision, so a format's does not."""
    weights = row_hashes | np.uint64(1)
    with np.errstate(over="ignore"):
        singles = values.astype(np.float32) + np.float32(0)
    bits = (singles if np.isfinite(singles).all() else np.nan_to_num(singles)).view(np.uint32)
    return np.asarray(np.einsum("g,gs->s", weights, bits), np.uint64)
