"""Raw Affymetrix arrays: from CEL files and a CDF to RMA expression."""

from cdep.formats.affymetrix import (
    Cdf,
    Cel,
    cel_files,
    is_cel_source,
    read_cdf,
    read_cel,
    sample_names,
)
from cdep.prepare.rma import expression_from, rma

__all__ = [
    "Cdf",
    "Cel",
    "cel_files",
    "expression_from",
    "is_cel_source",
    "read_cdf",
    "read_cel",
    "rma",
    "sample_names",
]
