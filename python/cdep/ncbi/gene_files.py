"""Where NCBI keeps its files about genes."""

from pathlib import Path

from cdep.errors import InputError
from cdep.genes.gene_info import SPECIES
from cdep.io import Sources
from cdep.ncbi.download import Download, download


def locate_gene_info(species: str, sources: Sources) -> Path:
    """Across species, one species' file stands for its folder, where the others' may lie."""
    name, given = _file_name(species), sources.gene_info
    if given and sources.species and given.name in map(_file_name, SPECIES):
        given = given if given.name == name else given.parent
    if given and not given.is_dir():
        return given
    if given and (given / name).is_file():
        return given / name
    if species not in SPECIES:
        raise InputError(f"cdep does not know where NCBI keeps the gene_info of {species}.")
    url = f"{sources.gene_info_url.rstrip('/')}/{SPECIES[species][1]}/{name}"
    return download(Download(url, name, starts=(b"#tax_id",)), sources)


def locate_orthologues(sources: Sources) -> Path:
    wanted = Download(sources.orthologues_url, "gene_orthologs.gz", starts=(b"#tax_id",))
    return sources.orthologues or download(wanted, sources)


def _file_name(species: str) -> str:
    return f"{species.replace(' ', '_')}.gene_info.gz"
