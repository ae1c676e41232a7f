"""Raw Affymetrix arrays as a study's values."""

from pathlib import Path

import pandas as pd

from cdep import affymetrix
from cdep.errors import InputError, naming
from cdep.model.decision import Decision
from cdep.sheet.matrices import Matrix, no_samples
from cdep.sheet.rows import SheetRow
from cdep.sheet.samples import find_samples, one_column_each


def is_raw(row: SheetRow) -> bool:
    return row.raw or (
        isinstance(row.expression, Path) and affymetrix.is_cel_source(row.expression)
    )


def require_cdf(row: SheetRow) -> Path:
    if row.cdf is None:
        raise InputError(
            "`expression` is a folder or archive, or `raw` is set, so CEL files are expected. "
            "Name their chip's CDF file in the `cdf` column."
        )
    return row.cdf


def read_arrays(source: Path, cdf: Path, samples: pd.DataFrame, wanted: list[str]) -> Matrix:
    """RMA over those `wanted` samples that have a CEL file."""
    arrays = affymetrix.sample_names(source)
    with naming(str(source)):
        places = one_column_each(find_samples(samples, arrays), wanted)
        if not places:
            raise no_samples(wanted, arrays, [])
    chosen = [arrays[place] for place in places.values()]
    values = affymetrix.expression_from(source, cdf, samples=chosen)[chosen]
    if names_genes(cdf):
        values.index = values.index.str.removesuffix("_at")
        values = values[~values.index.str.startswith("AFFX")]
    decision = Decision("values", "RMA", f"of {len(chosen)} CEL files, with {cdf.name}")
    return Matrix(values.set_axis(list(places), axis=1), None, [decision])


def names_genes(cdf: Path | None) -> bool:
    """Brainarray names a probe set after its gene, as in 780_at, which only its file name tells."""
    return cdf is not None and any(kind in cdf.name.upper() for kind in ("ENTREZG", "ENSG"))
