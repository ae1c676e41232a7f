"""The one way in for gene sets: a file, a dict, or a public collection by its name."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

import pandas as pd

from cdep.errors import InputError, listing
from cdep.formats.frames import row_ids
from cdep.formats.gmt import GeneSets, read_gmt
from cdep.io import Sources
from cdep.ncbi.download import Download, download

AnyGeneSets = GeneSets | Mapping[str, Iterable[str]] | str | os.PathLike[str]
_FILE_NAME = re.compile(r"/(\w[\w.-]*)(?:\?.*)?$")


@dataclass(frozen=True)
class Collection:
    title: str
    url: str
    credit: str


COLLECTIONS = {
    "hallmark": Collection(
        "MSigDB Hallmark",
        "https://data.broadinstitute.org/gsea-msigdb/msigdb/release/2024.1.Hs/"
        "h.all.v2024.1.Hs.symbols.gmt",
        "The Hallmark gene sets of the Molecular Signatures Database (Liberzon et al. 2015), from "
        "the Broad Institute and UC San Diego, under CC BY 4.0.",
    ),
    "reactome": Collection(
        "Reactome",
        "https://reactome.org/download/current/ReactomePathways.gmt.zip",
        "The pathways of the Reactome Knowledgebase (Milacic et al. 2024), under CC0.",
    ),
}


def load_gene_sets(given: AnyGeneSets, sources: Sources | None = None) -> GeneSets:
    """Gene sets from a GMT file, a dict of lists, or "hallmark" or "reactome".

    Those two are downloaded once, into the cache of `sources`. CDEP_HALLMARK_URL and
    CDEP_REACTOME_URL give other addresses, such as a later release's.

    Example:
        >>> from cdep.enrichment import load_gene_sets
        >>> load_gene_sets({"interferon": ["STAT1", "IRF1", "GBP1"]}).genes
        {'interferon': ('STAT1', 'IRF1', 'GBP1')}
    """
    if isinstance(given, GeneSets):
        return given
    if isinstance(given, Mapping) and given and all(map(_is_list, given.values())):
        return _of_lists({str(name): list(genes) for name, genes in given.items()})
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"Gene sets are {_CHOICES}, or a dict of each set's list of genes.")
    path = Path(given)
    if not path.is_file() and (name := str(path).lower()) in COLLECTIONS:
        return _fetch(name, sources or Sources())
    if not path.exists():
        raise InputError(f"{path}: there is no such file of gene sets. Give {_CHOICES}.")
    return read_gmt(path)


_CHOICES = f"a GMT file or one of {listing(COLLECTIONS)}"


def _is_list(genes: object) -> bool:
    return isinstance(genes, Iterable) and not isinstance(genes, str)


def _of_lists(lists: Mapping[str, list[object]]) -> GeneSets:
    ids = iter(row_ids(pd.Index(list(chain.from_iterable(lists.values())), dtype=object)))
    return GeneSets({name: tuple(filter(None, islice(ids, len(lists[name])))) for name in lists})


def _fetch(name: str, sources: Sources) -> GeneSets:
    collection = COLLECTIONS[name]
    url = os.environ.get(f"CDEP_{name.upper()}_URL") or collection.url
    # The cache goes by the file's own name, so that another release is another file.
    named = _FILE_NAME.search(url)
    path = download(Download(url, named[1] if named else f"{name}.gmt"), sources)
    try:
        return replace(read_gmt(path), name=collection.title, credit=collection.credit)
    except InputError:
        # Or the cache would serve the bad file for ever.
        path.unlink(missing_ok=True)
        raise
