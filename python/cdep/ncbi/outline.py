"""A series' samples and their fields, fetched without their values."""

import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from cdep.errors import InputError
from cdep.formats.files import head, read_text_bytes, reading
from cdep.formats.geo.fields import Lines, sample_table
from cdep.formats.geo.reader import read_together
from cdep.formats.geo.soft import Entity, entities
from cdep.io import Sources
from cdep.ncbi import remote
from cdep.ncbi.download import NotFoundError, UnreachableError
from cdep.ncbi.eutils import Summary


@dataclass(frozen=True, eq=False)
class Outline:
    """The samples on one platform, as in its matrix. The `valued` ones have values there."""

    platform: str
    samples: pd.DataFrame
    valued: frozenset[str]


def outlines(series: Summary, sources: Sources) -> list[Outline]:
    """From GEO's brief view, or where that fails, from the start of each series matrix."""
    lost = None
    if not remote.cached_series_headers(series.accession, sources):
        try:
            return _of_brief_view(remote.sample_fields_file(series.accession, sources), series)
        except InputError as error:
            lost = error if isinstance(error, UnreachableError) else None
    try:
        return [_of_matrix(path) for path in remote.series_headers(series.accession, sources)]
    except InputError as error:
        raise lost or error from None


def _of_brief_view(path: Path, series: Summary) -> list[Outline]:
    with reading(path):
        samples = [entity for entity in entities(read_text_bytes(path)) if entity.kind == "sample"]
    # The view has no end marker, but a sample's last line is its number of rows.
    ended = {bool(sample.values("data_row_count")) for sample in samples}
    if len(ended) != 1 or not series.samples <= {sample.name for sample in samples}:
        path.unlink(missing_ok=True)
        raise InputError(f"the samples of {series.accession} arrived cut short.")
    valued = frozenset(sample.name for sample in samples if _has_values(sample))
    platforms: dict[str, dict[str, Lines]] = {}
    for sample in samples:
        platform = "".join(sample.values("platform_id")[:1])
        platforms.setdefault(platform, {})[sample.name] = sample.lines
    return [
        Outline(platform, sample_table(lines), valued.intersection(lines))
        for platform, lines in sorted(platforms.items())
    ]


def _has_values(sample: Entity) -> bool:
    rows = sample.values("data_row_count")
    return rows != ["0"] if rows else sample.values("type") != ["SRA"]


def _of_matrix(path: Path) -> Outline:
    series = read_together([path], values=False)
    return Outline(min(series.platforms, default=""), series.samples, series.valued)


def counted_samples(series: str, sources: Sources) -> frozenset[str]:
    """The samples whose reads NCBI has counted, which may be some or none."""
    try:
        path = remote.counts_header(series, sources)
    except NotFoundError:
        return frozenset()
    with reading(path):
        names = head(path).partition(b"\n")[0].decode(errors="replace")
    return frozenset(re.findall(r"GSM\d+", names))
