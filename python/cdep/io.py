"""The settings for reading studies."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from cdep._runtime import cache_directory
from cdep.errors import require_choice
from cdep.prepare import COLLAPSES

_ADDRESSES = {
    "CDEP_GEO_URL": "https://ftp.ncbi.nlm.nih.gov/geo/",
    "CDEP_GEO_QUERY_URL": "https://www.ncbi.nlm.nih.gov/geo/",
    "CDEP_GENE_INFO_URL": "https://ftp.ncbi.nlm.nih.gov/gene/DATA/GENE_INFO/",
}


def _address(variable: str) -> str:
    return os.environ.get(variable) or _ADDRESSES[variable]


def _offline() -> bool:
    return os.environ.get("CDEP_OFFLINE", "").lower() not in ("", "0", "false", "no")


def _gene_info() -> Path | None:
    path = os.environ.get("CDEP_GENE_INFO")
    return Path(path) if path else None


@dataclass(frozen=True, kw_only=True)
class Sources:
    """Where files come from, and how probes become genes. Defaults come from the environment.

    Attributes:
        offline: Use only what is in the cache (CDEP_OFFLINE).
        gene_info: NCBI's gene_info file; otherwise downloaded when needed (CDEP_GENE_INFO).
        geo_url: GEO's file server (CDEP_GEO_URL).
        geo_query_url: GEO's web site, for counts and platform tables (CDEP_GEO_QUERY_URL).
        gene_info_url: The folder of gene_info files (CDEP_GENE_INFO_URL).
        cache: Downloads go in its `downloads` folder (CDEP_CACHE_DIR).
        timeout: Seconds to wait for a silent server.
        backoff: Seconds before the first retry; each later wait doubles.
        collapse: "median", "mean" or "spread", for studies whose row does not say.
        keep_multi_gene: Count a probe that names several genes for each, and do not drop it.
    """

    offline: bool = field(default_factory=_offline)
    gene_info: Path | None = field(default_factory=_gene_info)
    geo_url: str = field(default_factory=lambda: _address("CDEP_GEO_URL"))
    geo_query_url: str = field(default_factory=lambda: _address("CDEP_GEO_QUERY_URL"))
    gene_info_url: str = field(default_factory=lambda: _address("CDEP_GENE_INFO_URL"))
    cache: Path = field(default_factory=cache_directory)
    timeout: float = 60
    backoff: float = 1
    collapse: str = "median"
    keep_multi_gene: bool = False

    def __post_init__(self) -> None:
        require_choice("collapse", self.collapse, COLLAPSES)
        # Absolute, because a worker on a cluster has another working directory.
        for name in ("cache", "gene_info"):
            if (path := getattr(self, name)) is not None:
                object.__setattr__(self, name, Path(path).expanduser().absolute())

    @property
    def downloads(self) -> Path:
        return self.cache / "downloads"
