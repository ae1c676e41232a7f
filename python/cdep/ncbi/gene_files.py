"""Where NCBI keeps its files about genes."""

from pathlib import Path

from cdep.errors import InputError
from cdep.genes.gene_info import SPECIES
from cdep.io import Sources
from cdep.ncbi.download import Download, download


def locate_gene_info(species: str, sources: Sources) -> Path:
    if sources.gene_info:
        return sources.gene_info
    if species not in SPECIES:
        raise InputError(f"cdep does not know where NCBI keeps the gene_info of {species}.")
    name = f"{species.replace(' ', '_')}.gene_info.gz"
    url = f"{sources.gene_info_url.rstrip('/')}/{SPECIES[species][1]}/{name}"
    return download(Download(url, name, starts=(b"#tax_id",)), sources)


def locate_orthologues(sources: Sources) -> Path:
    wanted = Download(sources.orthologues_url, "gene_orthologs.gz", starts=(b"#tax_id",))
    return sources.orthologues or download(wanted, sources)
