"""NCBI's Gene Expression Omnibus: its files, and fetching them."""

from cdep.geo.series import Series, fetch, read

__all__ = ["Series", "fetch", "read"]
