"""NCBI's Gene Expression Omnibus: searching it, its files, and fetching them."""

from cdep.geo.draft import search
from cdep.geo.series import Series, fetch, read

__all__ = ["Series", "fetch", "read", "search"]
