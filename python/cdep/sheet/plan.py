"""A row's plan: its files, its samples and its design, all settled before any value is read."""

from collections import Counter
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from cdep.errors import InputError, listing, naming, require_choice
from cdep.formats.files import head, reading, require_file
from cdep.formats.geo.deposit import Deposit, accession_in
from cdep.formats.geo.reader import read_together
from cdep.formats.tables import undecoded
from cdep.genes import annotation
from cdep.genes.annotation import Naming
from cdep.genes.ids import species_name
from cdep.io import Sources
from cdep.model.design import CASE, CONTROL, LEFT_OUT
from cdep.ncbi import remote
from cdep.prepare import COLLAPSES, NORMALIZATIONS, SCALES
from cdep.prepare.balance import age_and_sex
from cdep.sheet.dye_swaps import oriented
from cdep.sheet.groups import Selection, choose_samples
from cdep.sheet.reported import ResultTable
from cdep.sheet.rows import NO_PLATFORM, SheetRow
from cdep.sheet.samples import is_gsm
from cdep.sheet.sources import (
    SeriesValues,
    Source,
    Values,
    fetched_source,
    file_source,
    geo_files,
    is_raw,
    sample_table,
)
from cdep.study import Study

About = dict[str, Any]


@dataclass(frozen=True)
class TablePlan:
    """A row whose `results` are ready made."""

    row: SheetRow

    @property
    def files(self) -> dict[str, Path]:
        return {"results": self.row.results} if self.row.results else {}

    def load(self) -> tuple[ResultTable, About]:
        return ResultTable(self.files["results"], self.row.name), {}


@dataclass(frozen=True)
class Plan:
    """`files` has every local file that the study depends on, by role."""

    row: SheetRow
    sources: Sources
    selection: Selection
    source: Source
    files: dict[str, Path]
    platforms: set[str]
    species: str | None
    series: Deposit | None

    def load(self) -> tuple[Study, About]:
        """The study in its own gene ids, and what the record says about it."""
        row, samples = self.row, self.selection.samples
        with (
            naming(f"Study {row.name!r}"),
            self.source.opened(samples, self.selection.chosen) as values,
        ):
            selection, options = _measured(self.selection, values.samples), dict(values.options)
            genes = self._naming(values, options.pop("series", self.series))
            table, swaps = oriented(values.table, selection)
            given = {"scale": row.scale, "normalize": row.normalize, "gene_of": genes.gene_of}
            given |= {"symbols": genes.symbols, "species": self.species, "id_kind": genes.kind}
            options |= {option: value for option, value in given.items() if value is not None}
            options |= selection.adjustments() | {"collapse": row.collapse or self.sources.collapse}
            options["decisions"] = [
                *selection.decisions(),
                *values.decisions,
                *swaps,
                *genes.decisions,
            ]
            study = Study.of(table, selection.comparison(), row.name, **options)
        return study, self._about(selection, study)

    def _naming(self, values: Values, series: Deposit | None) -> Naming:
        ids, keep_multi = values.ids, self.sources.keep_multi_gene
        if path := self.files.get("platform"):
            return annotation.through_file(path, ids, self.platforms, keep_multi=keep_multi)
        if series is None and (self.source.has_probes or self.row.platform == NO_PLATFORM):
            return annotation.of_one_chip(ids)
        if series is None or not self.source.has_probes or not self.platforms:
            return Naming()
        platform = min(self.platforms, default="")
        if self.row.platform == NO_PLATFORM:
            return annotation.as_probes(platform, ids)
        return annotation.within_series(series, platform, ids, keep_multi=keep_multi)

    def _about(self, selection: Selection, study: Study) -> About:
        table, row = selection.table, self.row
        left = table["reason"][table["role"] == LEFT_OUT]
        used = table.index.isin(study.samples)
        # Samples that were merged have other names.
        used = used if used.sum() == len(study.samples) else table.index.isin(selection.chosen)
        about: About = {
            "title": self.series.title if self.series else "",
            "platform": min(self.platforms, default=""),
            "left_out": dict(Counter(left.tolist())),
            "groups": {},
            **age_and_sex(selection.samples[used]),
            "fields": list(map(asdict, selection.balance(study.design.adjusted_for))),
        }
        if row.case is not None:
            values = {role: table["value"][table["role"] == role] for role in (CASE, CONTROL)}
            about["groups"] = {
                role: list(dict.fromkeys(own.value_counts().index))[:4]
                for role, own in values.items()
            }
        return about


def plan_row(
    row: SheetRow, sources: Sources, series: Deposit | None = None, *, fetched: bool = False
) -> Plan | TablePlan:
    """Downloads what the row needs, but reads no values. `series` stands in for `expression`."""
    with naming(f"Study {row.name!r}"):
        if row.results is not None:
            return TablePlan(row)
        paths, outline = ([], series) if series else _outline(row, sources)
        described = geo_files(row.samples, sources)
        selection = select_samples(row, described, outline)
        selection.comparison().cohort(**selection.adjustments())
        fields = _fields(selection, outline)
        valued = outline is not None and not outline.valued.isdisjoint(selection.chosen)
        _require_one_kind(fields, valued)
        if outline is None:
            source = file_source(row)
        elif valued and not row.raw:
            source = SeriesValues(Path(), paths, series, "SRA" in fields["geo_type"])
        else:
            source = fetched_source(row, outline, fields, sources)
        fetched |= series is None and isinstance(row.expression, str)
        fetched |= is_raw(row) and isinstance(row.samples, str)
        platform = _platform_file(row, source, outline, fields, sources, fetched=fetched)
        files = _by_role("expression", paths or source.files())
        files |= _by_role("values", source.files() if paths and source.files() != paths else [])
        files |= _by_role("samples", described or [row.samples])
        files |= _by_role("platform", [platform]) | _by_role("cdf", [row.cdf])
        species = min(fields["species"], default=None)
        return Plan(row, sources, selection, source, files, fields["platform_id"], species, outline)


def selection_of(row: SheetRow, sources: Sources) -> Selection:
    """The samples that a row chooses, even if they are too few to analyse."""
    with naming(f"Study {row.name!r}"):
        return select_samples(row, geo_files(row.samples, sources), _outline(row, sources)[1])


def _outline(row: SheetRow, sources: Sources) -> tuple[list[Path], Deposit | None]:
    paths = geo_files(row.expression, sources)
    return paths, read_together(paths, values=False) if paths else None


def row_problems(row: SheetRow) -> list[str]:
    """What is wrong with a row's cells, as far as shows without opening anything."""
    choices = {"scale": SCALES, "normalize": NORMALIZATIONS, "collapse": COLLAPSES}
    checks = [
        ("", partial(require_choice, option, value, allowed))
        for option, allowed in choices.items()
        if (value := getattr(row, option)) is not None
    ]
    for column in ("expression", "results", "samples", "platform", "cdf"):
        path = getattr(row, column)
        if isinstance(path, Path) and not (
            column == "expression" and is_raw(row) and path.exists()
        ):
            checks.append((f"{column} {path}: ", partial(require_file, path)))
    problems = []
    for place, check in checks:
        try:
            check()
        except InputError as error:
            problems.append(f"{place}{error}")
    if is_raw(row) and row.cdf is None:
        problems.append(
            "`expression` is a folder or archive, or `raw` is set, so CEL files are expected. "
            "Name their chip's CDF file in the `cdf` column."
        )
    if row.cdf and not is_raw(row):
        problems.append("`cdf` is for CEL files. Set `raw` to yes, or leave `cdf` empty.")
    return [f"Study {row.name!r}: {problem}" for problem in problems]


def select_samples(row: SheetRow, described: list[Path], series: Deposit | None) -> Selection:
    if series is not None and series.samples.empty:
        raise InputError(
            f"{series.accession} has no samples. A platform's file goes in the `platform` column."
        )
    selection = choose_samples(sample_table(row, described, series), row)
    if series is None or len(series.platforms) < 2:
        return selection
    if (platform := _named_platform(row)) not in series.platforms:
        return selection
    elsewhere = series.samples.index[series.samples["platform_id"] != platform]
    return selection.without([s for s in selection.chosen if s in elsewhere], f"not on {platform}")


def _named_platform(row: SheetRow) -> str | None:
    """The platform that the row names, by accession or by a file's first lines or name."""
    if isinstance(row.platform, Path):
        with reading(row.platform):
            start = head(row.platform)[:400].decode(errors="replace")
        return accession_in(start) or accession_in(row.platform.name)
    return row.platform


def _fields(selection: Selection, series: Deposit | None) -> dict[str, set[str]]:
    """The platforms, species and assays of the chosen samples."""
    chosen = selection.chosen

    def values(name: str, samples: pd.DataFrame = selection.samples) -> set[str]:
        return (
            set(samples[name][samples.index.isin(chosen)]) - {"", "NA"}
            if name in samples
            else set()
        )

    # Of a sample with several organisms, such as a host and its virus, the first.
    species = {
        species_name(names.split(";")[0]) for names in values("organism") or values("species")
    }
    platforms = values("platform_id", selection.samples if series is None else series.samples)
    return {"platform_id": platforms, "species": species, "geo_type": values("geo_type")}


def _require_one_kind(fields: dict[str, set[str]], valued: bool) -> None:
    if valued and len(platforms := fields["platform_id"]) > 1:
        raise InputError(
            f"the samples are on several platforms ({listing(sorted(platforms))}), whose "
            "values cannot be compared. Give each its own row, and name it in `platform`."
        )
    if len(species := fields["species"]) > 1:
        raise InputError(
            f"the samples are of several species ({listing(sorted(species))}). "
            f"Choose one in `where`, such as organism={min(species)}."
        )


def _platform_file(
    row: SheetRow,
    source: Source,
    series: Deposit | None,
    fields: dict[str, set[str]],
    sources: Sources,
    *,
    fetched: bool,
) -> Path | None:
    """A platform is fetched when the row names its accession, or the series was fetched too."""
    if isinstance(row.platform, Path):
        return row.platform
    if row.platform == NO_PLATFORM or "SRA" in fields["geo_type"]:
        return None
    if series is not None:
        carried = series.accession[:3] == "GSE" and row.platform in series.tables
        if carried or not (source.has_probes or row.raw):
            return None
    if row.platform or (fetched and source.has_probes):
        return remote.platform_file(row.platform or min(fields["platform_id"], default=""), sources)
    return None


def _by_role(role: str, paths: list[Any]) -> dict[str, Path]:
    return {f"{role} {path.name}" if len(paths) > 1 else role: path for path in paths if path}


def _measured(selection: Selection, measured: list[str]) -> Selection:
    """GEO samples often lack values or counts; any other absent sample is taken for a typo."""
    absent = sorted(set(selection.chosen).difference(measured))
    # A clinical table often lists more people than were measured.
    lenient = selection.row.case is None and len(absent) < len(measured)
    if not lenient and (unknown := [name for name in absent if not is_gsm(name)]):
        raise InputError(
            f"these samples are not columns of the expression table: {listing(unknown)}. "
            "Correct their names, or leave them out with `where`." + undecoded(*unknown)
        )
    return selection.without(absent, "there are no values") if absent else selection
