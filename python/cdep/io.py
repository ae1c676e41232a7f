"""The settings for reading studies."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urljoin

from cdep._runtime import cache_directory
from cdep.errors import InputError, as_path, listing, require_choice
from cdep.genes.gene_info import SPECIES
from cdep.genes.ids import species_name
from cdep.prepare import COLLAPSES

_ADDRESSES = {
    "CDEP_GEO_URL": "https://ftp.ncbi.nlm.nih.gov/geo/",
    "CDEP_GEO_QUERY_URL": "https://www.ncbi.nlm.nih.gov/geo/",
    "CDEP_GENE_INFO_URL": "https://ftp.ncbi.nlm.nih.gov/gene/DATA/GENE_INFO/",
    "CDEP_EUTILS_URL": "https://eutils.ncbi.nlm.nih.gov/entrez/eutils/",
}


def _address(variable: str) -> str:
    return os.environ.get(variable) or _ADDRESSES[variable]


def _offline() -> bool:
    return os.environ.get("CDEP_OFFLINE", "").lower() not in ("", "0", "false", "no")


def _orthologues_address() -> str:
    """NCBI keeps the file beside the gene_info folder, and so will a mirror."""
    beside = urljoin(_address("CDEP_GENE_INFO_URL").rstrip("/"), "gene_orthologs.gz")
    return os.environ.get("CDEP_ORTHOLOGUES_URL") or beside


def _file(variable: str) -> Path | None:
    path = os.environ.get(variable)
    return Path(path) if path else None


def in_bytes(size: int | str) -> int:
    if not (parts := re.fullmatch(r"(\d+\.?\d*) *([KMGT]?)B?", str(size).strip().upper())):
        raise InputError(f"a size is a number of bytes, or such as 500MB or 10GB, not {size!r}.")
    return int(float(parts[1]) * 1000 ** " KMGT".index(parts[2] or " "))


def _known_species(name: str) -> str:
    if (species := species_name(str(name))) not in SPECIES:
        raise InputError(
            f"species must be human, mouse, rat or one of {listing(SPECIES, 20)}, not {name!r}."
        )
    return species


@dataclass(frozen=True, kw_only=True)
class Sources:
    """Where files come from, and how probes become genes. Defaults come from the environment.

    Attributes:
        offline: Use only what is in the cache (CDEP_OFFLINE).
        gene_info: NCBI's gene_info file; otherwise downloaded when needed (CDEP_GENE_INFO).
        species: Join studies of several species on this one's genes, such as "human".
        orthologues: NCBI's gene_orthologs file; otherwise downloaded (CDEP_ORTHOLOGUES).
        geo_url: GEO's file server (CDEP_GEO_URL).
        geo_query_url: GEO's web site, for counts and platform tables (CDEP_GEO_QUERY_URL).
        gene_info_url: The folder of gene_info files (CDEP_GENE_INFO_URL).
        orthologues_url: The gene_orthologs file, by default beside it (CDEP_ORTHOLOGUES_URL).
        eutils_url: NCBI's search service (CDEP_EUTILS_URL).
        cache: Downloads go in its `downloads` folder (CDEP_CACHE_DIR).
        cache_size: Hold the per-study results to so many bytes, or to "10GB" (CDEP_CACHE_SIZE).
        timeout: Seconds to wait for a silent server.
        backoff: Seconds before the first retry; each later wait doubles.
        collapse: "median", "mean" or "spread", for studies whose row does not say.
        keep_multi_gene: Count a probe that names several genes for each, and do not drop it.
    """

    offline: bool = field(default_factory=_offline)
    gene_info: Path | None = field(default_factory=lambda: _file("CDEP_GENE_INFO"))
    species: str | None = None
    orthologues: Path | None = field(default_factory=lambda: _file("CDEP_ORTHOLOGUES"))
    geo_url: str = field(default_factory=lambda: _address("CDEP_GEO_URL"))
    geo_query_url: str = field(default_factory=lambda: _address("CDEP_GEO_QUERY_URL"))
    gene_info_url: str = field(default_factory=lambda: _address("CDEP_GENE_INFO_URL"))
    orthologues_url: str = field(default_factory=_orthologues_address)
    eutils_url: str = field(default_factory=lambda: _address("CDEP_EUTILS_URL"))
    cache: Path = field(default_factory=cache_directory)
    cache_size: int | str | None = field(
        default_factory=lambda: os.environ.get("CDEP_CACHE_SIZE") or None
    )
    timeout: float = 60
    backoff: float = 1
    collapse: str = "median"
    keep_multi_gene: bool = False

    def __post_init__(self) -> None:
        require_choice("collapse", self.collapse, COLLAPSES)
        if self.species is not None:
            object.__setattr__(self, "species", _known_species(self.species))
        if self.cache_size is not None:
            object.__setattr__(self, "cache_size", in_bytes(self.cache_size))
        # Absolute, because a worker on a cluster has another working directory.
        for name in ("cache", "gene_info", "orthologues"):
            if (path := getattr(self, name)) is not None:
                object.__setattr__(self, name, as_path(path, name).expanduser().absolute())

    @property
    def downloads(self) -> Path:
        return self.cache / "downloads"
