"""AnnData files: samples in `obs`, genes in `var`, values in a layer of counts or in `X`."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cdep.errors import InputError
from cdep.formats.files import GIB, MOST_UNPACKED_BYTES
from cdep.formats.frames import as_text, row_ids

COUNTS_LAYER = "the AnnData's layer of counts"
_COUNT_LAYERS = ("counts", "raw_counts")
_LOGS = {2: "log2", 10: "log10", math.e: "natural log"}


def is_h5ad(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"\x89HDF"


def read_samples(path: Path) -> pd.DataFrame:
    with opened(path) as data:
        return as_text(data.obs)


def read_values(path: Path) -> tuple[pd.DataFrame, pd.DataFrame, str]:
    with opened(path) as data:
        return values_of(data)


def counts_layer(data: Any) -> str | None:
    return next((name for name in data.layers if str(name).lower() in _COUNT_LAYERS), None)


def values_of(data: Any) -> tuple[pd.DataFrame, pd.DataFrame, str]:
    """Genes x samples; `var` as text; and in words, what the file states of the scale.

    A layer of counts is taken before `X`, which may have been logged, scaled or corrected.
    """
    if 8 * data.n_obs * data.n_vars > MOST_UNPACKED_BYTES:
        raise InputError(
            f"{data.n_obs:,} x {data.n_vars:,} values pass the limit of "
            f"{MOST_UNPACKED_BYTES // GIB} GiB. Sum single cells into samples first."
        )
    layer = counts_layer(data)
    stored = data.X[:] if layer is None else data.layers[layer][:]
    values = np.asarray(stored.toarray() if hasattr(stored, "toarray") else stored, np.float64)
    genes = as_text(data.var)
    stated = "" if layer is None else COUNTS_LAYER
    if layer is None and "log1p" in data.uns:
        base = data.uns["log1p"].get("base") or math.e
        if base not in _LOGS:
            values, base = values * math.log2(base), 2
        stated = f"VALUE = {_LOGS[base]}"
    frame = pd.DataFrame(values.T, index=genes.index, columns=row_ids(data.obs_names))
    return frame, genes, stated


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    try:
        import anndata
    except ImportError:
        raise InputError("reading AnnData needs another package: pip install anndata.") from None
    data = None
    try:
        data = anndata.read_h5ad(path, backed="r")
        yield data
    except (KeyError, TypeError) as error:
        raise InputError(f"this is not an AnnData file with values in X ({error}).") from None
    finally:
        if data is not None:
            data.file.close()
