"""Raw Affymetrix arrays: CEL files and CDFs."""

from cdep.formats.affymetrix.cdf import Cdf, read_cdf
from cdep.formats.affymetrix.cel import Cel, read_cel
from cdep.formats.affymetrix.sources import cel_files, is_cel_source, sample_names

__all__ = [
    "Cdf",
    "Cel",
    "cel_files",
    "is_cel_source",
    "read_cdf",
    "read_cel",
    "sample_names",
]
