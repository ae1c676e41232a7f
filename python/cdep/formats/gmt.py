"""Gene sets, and the GMT files that hold them."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from cdep.errors import InputError
from cdep.formats.files import UNPACKING_ERRORS, check_expansion, head, read_text_bytes, reading

_LAYOUT = "A GMT file has a line a set: its name, a description, then its genes, separated by tabs."
# Enrichr writes a weight after each gene, as in "TP53,1.0".
_WEIGHT = re.compile(r",[01](\.\d+)?$")
_MEMBER = re.compile(r"(^|/)[^./][^/]*\.gmt$", re.IGNORECASE)
_SEPARATOR = re.compile(r"[,;\s]")


@dataclass(frozen=True, repr=False)
class GeneSets:
    """Each set's `genes` and description, by its name.

    Attributes:
        name: What a report calls the collection.
        credit: Its authors and licence, where they are known.
        path: The file that it was read from, if any.
    """

    genes: Mapping[str, tuple[str, ...]]
    descriptions: Mapping[str, str] = field(default_factory=dict)
    name: str = "gene sets"
    credit: str = ""
    path: Path | None = None

    def __repr__(self) -> str:
        return f"GeneSets({len(self.genes):,} sets)"


def read_gmt(path: str | PathLike[str]) -> GeneSets:
    """Read a GMT file, packed or not. Comments and lines without genes are skipped."""
    path = Path(path)
    genes: dict[str, tuple[str, ...]] = {}
    descriptions = {}
    if not path.exists():
        raise InputError(f"{path}: there is no such file of gene sets.")
    with reading(path):
        if ".gmx" in path.name.lower():
            raise InputError(f"a GMX file has a column a set. {_LAYOUT}")
        content = _zipped(path) if _is_zip(path) else read_text_bytes(path)
        text = content.decode("utf-8-sig", errors="replace")
        for line, name, description, members in _sets(text):
            # Collections do give two sets one name.
            if set(genes.get(name, members)) != set(members):
                name = f"{name} (line {line})"
            genes[name], descriptions[name] = members, description
        if not genes:
            raise InputError(f"no line holds a gene set. {_LAYOUT}")
    return GeneSets(genes, descriptions, path.name, path=path)


def _is_zip(path: Path) -> bool:
    return head(path).startswith(b"PK\x03\x04")


def _zipped(path: Path) -> bytes:
    """Reactome serves its file in a zip archive. A Mac adds hidden copies to those it makes."""
    try:
        with zipfile.ZipFile(path) as archive:
            found = [each for each in archive.infolist() if _MEMBER.search(each.filename)]
            if len(found) != 1:
                raise InputError(f"the archive holds {len(found)} .gmt files, not one. {_LAYOUT}")
            check_expansion(found[0].file_size, found[0].compress_size)
            return archive.read(found[0])
    except (zipfile.BadZipFile, RuntimeError, *UNPACKING_ERRORS):
        raise InputError(
            "the archive is cut short, damaged or encrypted. Download it again, or unpack it."
        ) from None


def _sets(text: str) -> Iterator[tuple[int, str, str, tuple[str, ...]]]:
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        # A line at a time, so that a stray quote cannot swallow the sets below it.
        try:
            cells = next(csv.reader([line], delimiter="\t", strict=True))
        except csv.Error:
            cells = line.split("\t")
        cells = list(map(str.strip, cells))
        members = list(filter(None, cells[2:]))
        if not members or cells[0].startswith("#"):
            continue
        if not cells[0]:
            raise InputError(f"line {number:,} has genes but no name. {_LAYOUT}")
        if "," in line:
            members = [_WEIGHT.sub("", gene) for gene in members]
        if len(members) == 1 and len(_SEPARATOR.findall(members[0])) > 3:
            raise InputError(f"line {number:,} has all its genes in one cell. {_LAYOUT}")
        yield number, cells[0], cells[1], tuple(dict.fromkeys(members))
