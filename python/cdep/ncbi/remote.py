"""Where GEO keeps its files."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from cdep._workers import side_by_side
from cdep.errors import InputError, listing
from cdep.io import Sources
from cdep.ncbi.download import REQUESTS_A_SECOND, Download, NotFoundError, download

_FOLDERS = {"GSE": "series", "GPL": "platforms", "GDS": "datasets"}
_TABLE_END = re.compile(rb"\n!platform_table_end|\n(?=\^S(?:AMPLE|ERIES))", re.IGNORECASE)
# The line after the column names shows whether there are values.
_FIRST_VALUES = re.compile(rb"!series_matrix_table_begin(?:[^\n]*\n){3}", re.IGNORECASE)


def _address(accession: str, rest: str, sources: Sources) -> str:
    bucket = re.sub(r"\d{1,3}$", "nnn", accession)
    return f"{sources.geo_url.rstrip('/')}/{_FOLDERS[accession[:3]]}/{bucket}/{accession}/{rest}"


def _query(rest: str, sources: Sources) -> str:
    return f"{sources.geo_query_url.rstrip('/')}/{rest}"


def cached_series_files(accession: str, sources: Sources) -> list[Path]:
    """The files of a series or data set, if all of them are in the cache; otherwise none."""
    return _cached(accession, str, sources)


def cached_series_headers(series: str, sources: Sources) -> list[Path]:
    """The same, where each matrix's start will do."""
    return cached_series_files(series, sources) or _cached(series, _header_name, sources)


def _cached(accession: str, saved_as: Callable[[str], str], sources: Sources) -> list[Path]:
    single = sources.downloads / saved_as(_file_name(accession))
    if single.is_file():
        return [single]
    index = sources.downloads / f"{accession}_matrices.html"
    names = _listed(index, accession) if index.is_file() else []
    paths = [sources.downloads / saved_as(name) for name in names]
    return paths if all(path.is_file() for path in paths) else []


def series_files(accession: str, sources: Sources) -> list[Path]:
    """The matrix of each platform of GSE#, the one matrix of GSE#-GPL#, or the file of GDS#."""
    if cached := cached_series_files(accession, sources):
        return cached
    name = _file_name(accession)
    if accession.startswith("GDS"):
        url = _address(accession, f"soft/{name}", sources)
        return [download(Download(url, name, starts=(b"^",)), sources)]
    return _matrices(accession, _whole_matrix, sources)


def series_headers(series: str, sources: Sources) -> list[Path]:
    """The matrix of each platform of GSE#, as far as its first values."""
    return cached_series_headers(series, sources) or _matrices(series, _matrix_header, sources)


def sample_fields_file(series: str, sources: Sources) -> Path:
    """The samples of a series in SOFT, without their values."""
    url = _query(f"query/acc.cgi?acc={series}&targ=gsm&form=text&view=brief", sources)
    wanted = Download(url, f"{series}_samples.soft", starts=(b"^",), tries_if_absent=1)
    return download(wanted, sources)


def _matrices(
    accession: str, wanted: Callable[[str, str], Download], sources: Sources
) -> list[Path]:
    series, _, platform = accession.partition("-")

    def fetch(name: str, tries: int = 3) -> Path:
        url = _address(series, f"matrix/{name}", sources)
        return download(replace(wanted(url, name), tries_if_absent=tries), sources)

    name = _file_name(accession)
    try:
        return [fetch(name, tries=1)]
    except NotFoundError:
        names = _matrix_names(series, sources) or [name]
    if platform and name not in names:
        raise InputError(f"{series} has no matrix for {platform}, only {listing(names)}.")
    names = [name] if platform else names
    try:
        return [path() for path in side_by_side(fetch, names, REQUESTS_A_SECOND)]
    except NotFoundError as error:
        raise InputError(f"{error} Check that {accession} is right, and public.") from None


def _file_name(accession: str) -> str:
    return f"{accession}.soft.gz" if accession[:3] == "GDS" else f"{accession}_series_matrix.txt.gz"


def _whole_matrix(url: str, name: str) -> Download:
    return Download(url, name, starts=(b"!",), ends=b"!series_matrix_table_end")


def _matrix_header(url: str, name: str) -> Download:
    return Download(url, _header_name(name), starts=(b"!",), until=_FIRST_VALUES)


def _header_name(matrix: str) -> str:
    return matrix.replace("_series_matrix.txt.gz", "_header.txt")


def _matrix_names(series: str, sources: Sources) -> list[str]:
    url = _address(series, "matrix/", sources)
    try:
        index = download(Download(url, f"{series}_matrices.html", is_listing=True), sources)
    except NotFoundError:
        return []
    names = _listed(index, series)
    if not names:
        index.unlink(missing_ok=True)
    return names


def _listed(index: Path, series: str) -> list[str]:
    page = index.read_text(errors="replace")
    return sorted(set(re.findall(rf"\b{series}(?:-GPL\d+)?_series_matrix\.txt\.gz", page)))


def platform_file(platform: str, sources: Sources) -> Path:
    """GEO's own annotation if there is one, or else the submitter's table."""
    if not re.fullmatch(r"GPL\d+", platform):
        raise InputError(f"{platform!r} is not a platform accession. Fill in `platform`.")
    annotation, table = f"{platform}.annot.gz", f"{platform}.soft"
    for name in (annotation, table):
        if (sources.downloads / name).is_file():
            return sources.downloads / name
    family = _address(platform, f"soft/{platform}_family.soft.gz", sources)
    query = _query(f"query/acc.cgi?targ=self&acc={platform}&form=text&view=data", sources)
    on_file_server = (
        Download(
            _address(platform, f"annot/{annotation}", sources),
            annotation,
            starts=(b"^",),
            ends=b"_table_end",
            tries_if_absent=2,
        ),
        Download(family, table, starts=(b"^",), until=_TABLE_END, tries_if_absent=1),
    )
    # The web site may put a challenge in the way, so it comes last.
    for wanted in () if sources.offline else on_file_server:
        try:
            return download(wanted, sources)
        except NotFoundError:
            continue
    return download(Download(query, table, starts=(b"^",), ends=b"!platform_table_end"), sources)


def counts_file(series: str, sources: Sources) -> Path:
    """The raw counts that NCBI computes for human RNA-seq series."""
    return download(_counts(series, sources), sources)


def counts_header(series: str, sources: Sources) -> Path:
    """Their first line, which names the samples that have counts."""
    whole = _counts(series, sources)
    first_line = replace(whole, name=f"{series}_counts_header.txt", until=re.compile(rb"\n"))
    return download(whole if (sources.downloads / whole.name).is_file() else first_line, sources)


def _counts(series: str, sources: Sources) -> Download:
    name = f"{series}_raw_counts_GRCh38.p13_NCBI.tsv.gz"
    url = _query(f"download/?type=rnaseq_counts&acc={series}&format=file&file={name}", sources)
    return Download(url, name, starts=(b"geneid",), tries_if_absent=2)


def raw_archive(series: str, sources: Sources) -> Path:
    name = f"{series}_RAW.tar"
    return download(Download(_address(series, f"suppl/{name}", sources), name), sources)
