"""From a sheet's row to its samples, its groups and the local files that hold the rest."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from cdep.errors import InputError, listing, naming
from cdep.formats import affymetrix, gct
from cdep.formats.files import head, reading
from cdep.formats.geo.deposit import Deposit, accession_in
from cdep.formats.geo.reader import is_geo_file, read_together
from cdep.genes.ids import HUMAN, species_name
from cdep.io import Sources
from cdep.ncbi import remote
from cdep.ncbi.download import NotFoundError
from cdep.ncbi.gene_files import locate_gene_info
from cdep.sheet.groups import Groups, choose_groups
from cdep.sheet.matrices import own_samples
from cdep.sheet.raw import is_raw, names_genes
from cdep.sheet.rows import NO_PLATFORM, SheetRow
from cdep.sheet.samples import read_sample_table


@dataclass(frozen=True)
class Design:
    """A row's samples and groups. `series` is the one in `expression`, perhaps without values."""

    samples: pd.DataFrame
    groups: Groups
    series: Deposit | None

    def field(self, name: str) -> set[str]:
        """The values that the compared samples have in a column, if there is one."""
        return _field(self.samples, self.groups, name)

    @property
    def platforms(self) -> set[str]:
        described = self.samples if self.series is None else self.series.samples
        return _field(described, self.groups, "platform_id")

    @property
    def species(self) -> set[str]:
        """Of a sample with several organisms, such as a host and its virus, the first."""
        stated = (self.field("organism") or self.field("species")) - {"NA"}
        return {species_name(organisms.split(";")[0]) for organisms in stated}

    @property
    def is_sequenced(self) -> bool:
        return "SRA" in self.field("geo_type")

    @property
    def has_values(self) -> bool:
        return self.series is not None and not self.series.valued.isdisjoint(self.groups.chosen)


def _field(samples: pd.DataFrame, groups: Groups, name: str) -> set[str]:
    if name not in samples:
        return set()
    return set(samples[name][samples.index.isin(groups.chosen)]) - {""}


def geo_files(source: Path | str | None, sources: Sources) -> list[Path]:
    """The GEO files that a cell names; none if it names another kind of file."""
    if isinstance(source, str):
        return remote.series_files(source, sources)
    return [source] if source and is_geo_file(source) else []


def read_design(row: SheetRow, sources: Sources, series: Deposit | None = None) -> Design:
    """Reads no values. `series` stands in for the row's `expression`."""
    if series is None and (files := geo_files(row.expression, sources)):
        series = read_together(files, values=False)
    if series is not None and series.samples.empty:
        raise InputError(
            f"{series.accession} has no samples. A platform's file goes in the `platform` column."
        )
    samples = _samples(row, sources, series)
    groups = choose_groups(samples, row)
    if series is not None and len(series.platforms) > 1:
        platform = _named_platform(row)
        if platform in series.platforms:
            elsewhere = series.samples.index[series.samples["platform_id"] != platform]
            groups = groups.without(
                [name for name in groups.chosen if name in elsewhere], f"not on {platform}"
            )
    return Design(samples, groups, series)


def _samples(row: SheetRow, sources: Sources, series: Deposit | None) -> pd.DataFrame:
    if files := geo_files(row.samples, sources):
        return read_together(files, values=False).samples
    if isinstance(row.samples, Path):
        if not gct.is_cls(row.samples):
            return _with_geo_names(read_sample_table(row.samples, row.group), series)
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
    if is_raw(row) and affymetrix.is_cel_source(row.expression):
        names = affymetrix.sample_names(row.expression)
        return pd.DataFrame({"sample": names}, index=names)
    return own_samples(Path(row.expression))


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


def _named_platform(row: SheetRow) -> str | None:
    """The platform that the row names, by accession or by a file's first lines or name."""
    if isinstance(row.platform, Path):
        with reading(row.platform):
            start = head(row.platform)[:400].decode(errors="replace")
        return accession_in(start) or accession_in(row.platform.name)
    return row.platform


def check_design(design: Design, row: SheetRow) -> None:
    design.groups.check()
    if design.has_values and len(design.platforms) > 1:
        raise InputError(
            f"the samples are on several platforms ({listing(sorted(design.platforms))}), whose "
            "values cannot be compared. Give each its own row, and name it in `platform`."
        )
    if len(design.species) > 1:
        raise InputError(
            f"the samples are of several species ({listing(sorted(design.species))}). "
            f"Choose one in `where`, such as organism={min(design.species)}."
        )
    if row.cdf and not is_raw(row):
        raise InputError("`cdf` is for CEL files. Set `raw` to yes, or leave `cdf` empty.")
    if row.raw and design.series is None and not affymetrix.is_cel_source(row.expression):
        raise InputError("`raw` is for a GEO series. Name your own CEL files in `expression`.")


def values_file(row: SheetRow, design: Design, sources: Sources) -> Path | None:
    """The table or CEL files with the values; None where the series itself has them."""
    if design.series is None:
        return Path(row.expression)
    accession = design.series.accession
    if (row.raw or not design.has_values) and accession != accession_in(accession):
        raise InputError(f"{accession!r} is not a series' accession, so nothing can be fetched.")
    if row.raw:
        return remote.raw_archive(accession, sources)
    if design.has_values:
        return None
    remedy = (
        f"Name a table of counts (see the supplementary files of {accession}) in `expression`, "
        "and the series in `samples`."
    )
    if design.species - {HUMAN}:
        raise InputError(
            f"{accession} holds no values, and NCBI computes counts for human series only. {remedy}"
        )
    try:
        return remote.counts_file(accession, sources)
    except NotFoundError:
        raise InputError(
            f"{accession} holds no values, and NCBI has no counts for it. {remedy}"
        ) from None
    except InputError as error:
        raise InputError(
            f"{accession} holds no values, so NCBI's counts are needed: {error} Or: {remedy}"
        ) from None


def platform_file(row: SheetRow, design: Design, sources: Sources, *, fetched: bool) -> Path | None:
    """A platform is fetched when the row names its accession, or the series was fetched too."""
    if isinstance(row.platform, Path):
        return row.platform
    series = design.series
    if row.platform == NO_PLATFORM or design.is_sequenced:
        return None
    if series is not None and not (design.has_values or row.raw):
        return None
    if series is not None and series.accession[:3] == "GSE" and row.platform in series.tables:
        return None
    fetched = fetched or (is_raw(row) and isinstance(row.samples, str))
    if row.platform or (fetched and not names_genes(row.cdf)):
        return remote.platform_file(row.platform or min(design.platforms, default=""), sources)
    return None


def input_files(
    row: SheetRow, sources: Sources, *, translate: bool = False, species: str | None = None
) -> dict[str, Path]:
    """Every local file that the study depends on, by role; downloaded first where need be."""
    with naming(f"Study {row.name!r}"):
        files: dict[str, Path | None] = {}
        for role, source in (("expression", row.expression), ("samples", row.samples)):
            paths = (
                affymetrix.cel_files(source)
                if isinstance(source, Path)
                else geo_files(source, sources)
            )
            files |= {f"{role} {path.name}" if len(paths) > 1 else role: path for path in paths}
        files["platform"] = row.platform if isinstance(row.platform, Path) else None
        if geo_files(row.expression, sources) or isinstance(row.platform, str) or is_raw(row):
            design = read_design(row, sources)
            check_design(design, row)
            files["values"] = values_file(row, design, sources) if design.series else None
            fetched = isinstance(row.expression, str)
            files["platform"] = platform_file(row, design, sources, fetched=fetched)
        files["cdf"], files["gene_info"] = row.cdf, sources.gene_info
        if translate:
            try:
                files["gene_info"] = locate_gene_info(species or HUMAN, sources)
            except InputError:
                files["gene_info"] = None
        return {role: path for role, path in files.items() if path}
