"""The kinds of place that a row's values come from, and the samples that each one describes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cdep import affymetrix
from cdep.errors import InputError, naming
from cdep.formats import gct, h5ad
from cdep.formats.files import reading
from cdep.formats.geo.deposit import Deposit, accession_in
from cdep.formats.geo.reader import is_geo_file, read_together
from cdep.genes.ids import HUMAN
from cdep.io import Sources
from cdep.model.decision import Decision
from cdep.ncbi import remote
from cdep.ncbi.download import NotFoundError
from cdep.sheet.matrices import Matrix, no_samples, own_samples, read_matrix
from cdep.sheet.rows import SheetRow
from cdep.sheet.samples import find_samples, one_column_each, read_sample_table


@dataclass(frozen=True)
class Values:
    """Rows x samples, or an AnnData, with what its source knows of it, as `Study`'s options."""

    table: Any
    samples: list[str]
    ids: list[str]
    options: dict[str, Any] = field(default_factory=dict)
    decisions: list[Decision] = field(default_factory=list)

    @classmethod
    def of(cls, matrix: Matrix, **options: Any) -> "Values":
        frame, known = matrix.values, {"stated": matrix.stated} | options
        return cls(matrix.table, list(frame.columns), frame.index.tolist(), known, matrix.decisions)


@dataclass(frozen=True)
class Source:
    """`has_probes` says that the rows are a GEO platform's, whose table may then be fetched."""

    path: Path

    has_probes = False

    def files(self) -> list[Path]:
        return [self.path]

    @contextmanager
    def opened(self, samples: pd.DataFrame, wanted: list[str]) -> Iterator[Values]:
        """The values of those `wanted` samples that have any."""
        yield self.read(samples, wanted)

    def read(self, samples: pd.DataFrame, wanted: list[str]) -> Values:
        raise NotImplementedError


@dataclass(frozen=True)
class TableFile(Source):
    of_probes: bool

    def read(self, samples: pd.DataFrame, wanted: list[str]) -> Values:
        return Values.of(read_matrix(self.path, samples, wanted, of_probes=self.of_probes))


@dataclass(frozen=True)
class AnnDataFile(Source):
    """It stays on disk while it is read, since single cells may not fit in memory."""

    @contextmanager
    def opened(self, samples: pd.DataFrame, wanted: list[str]) -> Iterator[Values]:
        with reading(self.path), h5ad.opened(self.path) as data:
            names = list(map(str, data.obs_names))
            if not (places := one_column_each(find_samples(samples, names), wanted)):
                raise no_samples(wanted, names, list(data.var_names[:50]))
            matched = {place: name for name, place in places.items()}
            data.obs_names = [matched.get(place, f"\0{place}") for place in range(len(names))]
            yield Values(data, list(places), list(data.var_names))


@dataclass(frozen=True)
class NcbiCounts(Source):
    def read(self, samples: pd.DataFrame, wanted: list[str]) -> Values:
        values = Values.of(read_matrix(self.path, samples, wanted), scale="counts")
        values.decisions.append(Decision("values", self.path.name, "the series holds none"))
        return values


@dataclass(frozen=True)
class CelFiles(Source):
    cdf: Path

    @property
    def has_probes(self) -> bool:  # type: ignore[override]
        """Brainarray names a probe set after its gene, as in 780_at; only its file name tells."""
        return not any(kind in self.cdf.name.upper() for kind in ("ENTREZG", "ENSG"))

    def files(self) -> list[Path]:
        return affymetrix.cel_files(self.path)

    def read(self, samples: pd.DataFrame, wanted: list[str]) -> Values:
        arrays = affymetrix.sample_names(self.path)
        with naming(str(self.path)):
            if not (places := one_column_each(find_samples(samples, arrays), wanted)):
                raise no_samples(wanted, arrays, [])
        chosen = [arrays[place] for place in places.values()]
        values = affymetrix.expression_from(self.path, self.cdf, samples=chosen)[chosen]
        if not self.has_probes:
            values.index = values.index.str.removesuffix("_at")
            values = values[~values.index.str.startswith("AFFX")]
        decision = Decision("values", "RMA", f"of {len(chosen)} CEL files, with {self.cdf.name}")
        matrix = Matrix(values.set_axis(list(places), axis=1), None, [decision])
        return Values.of(matrix, scale="log", normalize="none")


@dataclass(frozen=True)
class SeriesValues(Source):
    """A series' own values: in its `paths`, or in `series` where that is in memory already."""

    paths: list[Path]
    series: Deposit | None
    is_sequenced: bool

    @property
    def has_probes(self) -> bool:  # type: ignore[override]
        return not self.is_sequenced

    def files(self) -> list[Path]:
        return self.paths

    def read(self, samples: pd.DataFrame, wanted: list[str]) -> Values:
        series = self.series or read_together(self.paths)
        values = series.expression[[name for name in wanted if name in series.valued]]
        if len(series.platforms) > 1:
            values = values.dropna(how="all")
        notes = []
        # Nobody can correct a deposit, and -Inf there is the logarithm of zero.
        if (infinite := np.isinf(values.to_numpy())).any():
            notes = [Decision("infinities", "gaps", f"{infinite.sum():,} were deposited")]
            values = values.mask(infinite)
        if (empty := np.isnan(values.to_numpy()).all(axis=0)).any():
            values = values.loc[:, ~empty]
        matrix = Matrix(values, None, notes, series.stated(wanted))
        return Values.of(matrix, from_array=not self.is_sequenced, series=series)


def geo_files(source: Path | str | None, sources: Sources) -> list[Path]:
    """The GEO files that a cell names; none if it names another kind of file."""
    if isinstance(source, str):
        return remote.series_files(source, sources)
    return [source] if source and is_geo_file(source) else []


def is_raw(row: SheetRow) -> bool:
    return row.raw or (
        isinstance(row.expression, Path) and affymetrix.is_cel_source(row.expression)
    )


def cel_source(path: Path, row: SheetRow) -> CelFiles:
    assert row.cdf is not None
    return CelFiles(path, row.cdf)


def file_source(row: SheetRow) -> Source:
    """The source of a row whose `expression` is not a GEO series."""
    path = Path(row.expression or "")
    if affymetrix.is_cel_source(path):
        return cel_source(path, row)
    if row.raw:
        raise InputError("`raw` is for a GEO series. Name your own CEL files in `expression`.")
    return AnnDataFile(path) if h5ad.is_h5ad(path) else TableFile(path, row.platform is not None)


def fetched_source(
    row: SheetRow, series: Deposit, fields: dict[str, set[str]], sources: Sources
) -> Source:
    """A series' CEL files, or where it holds no values, the counts that NCBI computes."""
    accession = series.accession
    if accession != accession_in(accession):
        raise InputError(f"{accession!r} is not a series' accession, so nothing can be fetched.")
    if row.raw:
        return cel_source(remote.raw_archive(accession, sources), row)
    lacking = f"{accession} holds no values"
    if fields["geo_type"] and "SRA" not in fields["geo_type"]:
        raise InputError(
            f"{lacking} for these arrays. If they are Affymetrix's, set `raw` to yes and name "
            "their `cdf`, to use their CEL files. Otherwise name a table of values in "
            "`expression`, and the series in `samples`."
        )
    remedy = (
        f"Name a table of counts (see the supplementary files of {accession}) in `expression`, "
        "and the series in `samples`."
    )
    if fields["species"] - {HUMAN}:
        raise InputError(f"{lacking}, and NCBI computes counts for human series only. {remedy}")
    try:
        return NcbiCounts(remote.counts_file(accession, sources))
    except NotFoundError:
        raise InputError(f"{lacking}, and NCBI has no counts for it. {remedy}") from None
    except InputError as error:
        raise InputError(f"{lacking}, so NCBI's counts are needed: {error} Or: {remedy}") from None


def sample_table(row: SheetRow, described: list[Path], series: Deposit | None) -> pd.DataFrame:
    """From the row's `samples`, whose GEO files are `described`, or else from its `expression`."""
    if described:
        return read_together(described, values=False).samples
    if isinstance(row.samples, Path):
        if not gct.is_cls(row.samples):
            return _with_geo_names(
                read_sample_table(row.samples, row.group or row.trait or row.time), series
            )
        table = gct.read_cls(row.samples, list(_own_samples(row, series).index))
        return table.set_axis([row.group or "class"], axis=1)
    samples = _own_samples(row, series)
    if list(samples.columns) == ["sample"] and row.group and row.group.lower() != "sample":
        raise InputError(
            f"the group {row.group!r} needs a sample table. Name one in `samples`, or leave "
            "`group` empty to match case and control against the samples' names."
        )
    return samples


def _own_samples(row: SheetRow, series: Deposit | None) -> pd.DataFrame:
    if series is not None:
        return series.samples
    if affymetrix.is_cel_source(path := Path(row.expression or "")):
        names = affymetrix.sample_names(path)
        return pd.DataFrame({"sample": names}, index=names)
    return own_samples(path, row.case or "")


def _with_geo_names(samples: pd.DataFrame, series: Deposit | None) -> pd.DataFrame:
    """A user's own labels for a series, with GEO's fields beside them."""
    if series is None:
        return samples
    known = {title.casefold(): name for name, title in series.samples.get("title", {}).items()}
    known |= {name.casefold(): name for name in series.samples.index}
    samples = samples.rename(index=lambda name: known.get(name.casefold(), name))
    if len(samples.columns) == 1:
        samples = samples.assign(group=samples.iloc[:, 0])
    fields = series.samples.drop(columns=samples.columns, errors="ignore")
    return samples.join(fields).fillna("")
