"""One-to-one orthologues, from NCBI's gene_orthologs."""

import re
from array import array
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cdep.errors import InputError, listing
from cdep.formats.files import reading, remembered, text_chunks
from cdep.formats.tables import name_key
from cdep.genes.gene_info import SPECIES
from cdep.genes.ids import HUMAN, species_name

_COLUMNS = ("taxid", "geneid", "relationship", "othertaxid", "othergeneid")
_LONGEST_LINE = 1 << 16
_NOT_THE_FILE = (
    "this is not NCBI's gene_orthologs, whose tab-separated columns are #tax_id, GeneID, "
    "relationship, Other_tax_id and Other_GeneID. Give that file as it was downloaded."
)
_TAXA = "|".join(taxon for taxon, _ in SPECIES.values()).encode()
# Starting at a fixed word, the search passes over the hundreds of other species quickly.
_SECOND_HALF = re.compile(rb"\tOrtholog\t(%b)\t(\d{1,18})\s*?$" % _TAXA, re.MULTILINE)
_FIRST_HALF = re.compile(rb"(%b)\t(\d{1,18})" % _TAXA)
_WHOLE_ROW = re.compile(rb"\d+\t\d+\t[^\t]+\t\d+\t\d+\s*")


def read_orthologues(path: Path, species: str, target: str) -> "pd.Series[str]":
    """The Entrez id in `target` of each gene of `species` that has just one, and is its only one.

    The index holds the Entrez ids of `species`. The file is read once a process.
    """
    species, target = species_name(species), species_name(target)
    if unknown := {species, target} - set(SPECIES):
        raise InputError(f"cdep has no orthologues of {listing(unknown)}, only {listing(SPECIES)}.")
    links = _read(path)
    # NCBI lists most vertebrates' genes only against the human ones.
    through_human = _between(links, species, HUMAN).merge(
        _between(links, HUMAN, target), left_on="other", right_on="gene", suffixes=("", "_far")
    )
    through_human["other"] = through_human["other_far"]
    pairs = pd.concat([_between(links, species, target), through_human[["gene", "other"]]])
    pairs = pairs.drop_duplicates()
    pairs = pairs[~pairs["gene"].duplicated(keep=False) & ~pairs["other"].duplicated(keep=False)]
    if pairs.empty:
        raise InputError(
            f"{path} has no one-to-one orthologues of {species} and {target}. "
            "Give NCBI's whole gene_orthologs, or analyse each species on its own."
        )
    genes, others = (list(map(str, pairs[column])) for column in ("gene", "other"))
    return pd.Series(others, pd.Index(genes, dtype=object), dtype=object).sort_index()


def _between(links: NDArray[np.int64], species: str, target: str) -> pd.DataFrame:
    """The file lists a pair one way round, which may be either."""
    own, other = (int(SPECIES[name][0]) for name in (species, target))
    forward = links[(links[:, 0] == own) & (links[:, 2] == other), 1::2]
    backward = links[(links[:, 0] == other) & (links[:, 2] == own), 3::-2]
    return pd.DataFrame(np.vstack([forward, backward]), columns=["gene", "other"])


@remembered(1)
def _read(path: Path) -> NDArray[np.int64]:
    """A row a link between species that cdep knows: taxon, gene, other taxon, other gene."""
    links = array("q")
    with reading(path):
        for lines in _whole_lines(path):
            for second in _SECOND_HALF.finditer(lines):
                start = lines.rfind(b"\n", 0, second.start()) + 1
                if first := _FIRST_HALF.fullmatch(lines, start, second.start()):
                    links.extend(map(int, first.groups() + second.groups()))
    return np.frombuffer(links, np.int64).reshape(-1, 4)


def _whole_lines(path: Path) -> Iterator[bytes]:
    """The text a few megabytes at a time, once its header has been checked."""
    rest = None
    for chunk in text_chunks(path):
        if rest is None:
            header = chunk.lstrip().partition(b"\n")[0].decode(errors="replace")
            if tuple(map(name_key, header.split("\t"))) != _COLUMNS:
                raise InputError(_NOT_THE_FILE)
        lines, _, rest = ((rest or b"") + chunk).rpartition(b"\n")
        if len(rest) > _LONGEST_LINE:
            raise InputError(_NOT_THE_FILE)
        yield lines
    if rest is None:
        raise InputError("the file is empty.")
    if rest.strip() and not _WHOLE_ROW.fullmatch(rest):
        raise InputError("the file is cut short. Download or copy it again.")
    yield rest
