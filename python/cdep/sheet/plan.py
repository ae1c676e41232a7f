"""One row of a sheet to one Study."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from cdep.errors import InputError, listing, naming, require_choice
from cdep.formats.files import require_file
from cdep.formats.gct import is_cls
from cdep.formats.geo.deposit import Deposit
from cdep.formats.geo.reader import is_geo_file, read_together
from cdep.genes import annotation
from cdep.genes.annotation import Naming
from cdep.genes.translation import named_from, translated
from cdep.io import Sources
from cdep.model.decision import Decision
from cdep.ncbi import remote
from cdep.prepare import COLLAPSES, NORMALIZATIONS, SCALES
from cdep.sheet.dye_swaps import swapped_samples
from cdep.sheet.groups import CASE, CONTROL, Groups, choose_groups
from cdep.sheet.matrices import Matrix, read_matrix
from cdep.sheet.raw import is_raw, names_genes, read_arrays, require_cdf
from cdep.sheet.rows import NO_PLATFORM, SheetRow
from cdep.sheet.samples import is_gsm, read_sample_table
from cdep.sheet.sources import (
    Design,
    check_design,
    geo_files,
    platform_file,
    read_design,
    values_file,
)
from cdep.study import Study


def check_row(row: SheetRow, sources: Sources) -> list[str]:
    """The problems that show without reading values or downloading, each naming the study."""
    problems: list[str] = []

    def passes(check: Callable[[], object], place: str = "") -> bool:
        try:
            check()
        except InputError as error:
            problems.append(f"Study {row.name!r}: {place}{error}")
            return False
        return True

    for option, choices in (
        ("scale", SCALES),
        ("normalize", NORMALIZATIONS),
        ("collapse", COLLAPSES),
    ):
        if (value := getattr(row, option)) is not None:
            passes(partial(require_choice, option, value, choices))
    if is_raw(row):
        passes(partial(require_cdf, row))
    readable = True
    for column in ("expression", "samples", "platform", "cdf"):
        source = getattr(row, column)
        if isinstance(source, Path) and not (
            column == "expression" and is_raw(row) and source.exists()
        ):
            readable &= (
                passes(partial(require_file, source), f"{column} {source}: ") or column == "cdf"
            )
    accessions = [source for source in (row.expression, row.samples) if isinstance(source, str)]
    local = sources.offline or all(remote.cached_series_files(name, sources) for name in accessions)
    if readable and local:
        passes(lambda: check_design(read_design(row, sources), row))
    elif isinstance(row.samples, Path) and row.samples.is_file() and not accessions:
        passes(lambda: _check_sample_table(row))
    return problems


def _check_sample_table(row: SheetRow) -> None:
    """The groups can be checked even though another of the row's files is missing."""
    if isinstance(row.samples, Path) and not is_geo_file(row.samples) and not is_cls(row.samples):
        choose_groups(read_sample_table(row.samples, row.group), row).check()


def sample_roles(row: SheetRow, sources: Sources) -> pd.DataFrame:
    """For every sample: its `value`, its `role` (case, control or left out), and a `reason`."""
    with naming(f"Study {row.name!r}"):
        return read_design(row, sources).groups.table


def load_study(
    row: SheetRow, sources: Sources, *, translate: bool = False, species: str | None = None
) -> Study:
    """The study in its own gene ids, or with `translate` in the shared ones.

    `species` is that of the other studies (`shared_species`), for one that states none.
    """
    with naming(f"Study {row.name!r}"):
        design = read_design(row, sources)
        check_design(design, row)
        if design.has_values and not row.raw:
            design = replace(design, series=read_together(geo_files(row.expression, sources)))
    fetched = isinstance(row.expression, str)
    return _study(row, design, sources, fetched=fetched, translate=translate, species=species)


def study_of_series(series: Deposit, row: SheetRow, sources: Sources, *, fetched: bool) -> Study:
    with naming(f"Study {row.name!r}"):
        design = read_design(row, sources, series)
        check_design(design, row)
    return _study(row, design, sources, fetched=fetched, translate=False, species=None)


def _study(
    row: SheetRow,
    design: Design,
    sources: Sources,
    *,
    fetched: bool,
    translate: bool,
    species: str | None,
) -> Study:
    own_species = min(design.species, default=None)
    with naming(f"Study {row.name!r}"):
        matrix = _matrix(row, design, sources)
        groups = _measured(design.groups, matrix.values)
        ids = matrix.values.index.tolist()
        genes = _naming(row, design, matrix, sources, fetched=fetched)
        if translate:
            genes = translated(genes, ids, sources, own_species or species)
        elif sources.gene_info:
            genes = named_from(sources.gene_info, genes, ids, own_species)
        values, swaps = _oriented(matrix.values[groups.chosen], design, groups, row)
    from_ncbi = design.series is not None and not design.has_values and not row.raw
    return Study(
        values,
        groups.having(CASE),
        groups.having(CONTROL),
        row.name,
        block=groups.blocks,
        scale=row.scale or ("log" if row.cdf else "counts" if from_ncbi else None),
        normalize=row.normalize or ("none" if row.cdf else None),
        collapse=row.collapse or sources.collapse,
        gene_of=genes.gene_of,
        symbols=genes.symbols,
        species=own_species,
        id_kind=genes.kind,
        from_array=design.has_values and not design.is_sequenced,
        stated=design.series.stated(groups.chosen)
        if design.has_values and design.series and not row.raw
        else matrix.stated,
        decisions=[*groups.decisions(), *matrix.decisions, *swaps, *genes.decisions],
    )


def _matrix(row: SheetRow, design: Design, sources: Sources) -> Matrix:
    chosen = design.groups.chosen
    path = values_file(row, design, sources)
    if path is not None and is_raw(row):
        return read_arrays(path, require_cdf(row), design.samples, chosen)
    if path is not None:
        matrix = read_matrix(path, design.samples, chosen, of_probes=row.platform is not None)
        if design.series is not None:
            matrix.decisions.append(Decision("values", path.name, "the series holds none"))
        return matrix
    assert design.series is not None
    values = design.series.expression[[name for name in chosen if name in design.series.valued]]
    if len(design.series.platforms) > 1:
        values = values.dropna(how="all")
    infinite = np.isinf(values.to_numpy())
    # Nobody can correct a deposit, and -Inf there is the logarithm of zero.
    notes = [Decision("infinities", "gaps", f"{infinite.sum():,} were deposited")]
    values = values.mask(infinite) if infinite.any() else values
    return Matrix(values.dropna(axis=1, how="all"), None, notes * bool(infinite.any()))


def _measured(groups: Groups, values: pd.DataFrame) -> Groups:
    """GEO samples often lack values or counts; any other absent sample is taken for a typo."""
    absent = [name for name in groups.chosen if name not in values.columns]
    if unknown := [name for name in absent if not is_gsm(name)]:
        raise InputError(
            f"these samples are not columns of the expression table: {listing(unknown)}. "
            "Correct their names, or leave them out with `where`."
        )
    if absent:
        groups = groups.without(absent, "there are no values")
        groups.check()
    return groups


def _naming(
    row: SheetRow, design: Design, matrix: Matrix, sources: Sources, *, fetched: bool
) -> Naming:
    ids, keep_multi = matrix.values.index.tolist(), sources.keep_multi_gene
    if path := platform_file(row, design, sources, fetched=fetched):
        return annotation.through_file(path, ids, design.platforms, keep_multi=keep_multi)
    if design.series is None or not (design.has_values or row.raw):
        return annotation.beside_values(matrix.symbols)
    platform = min(design.platforms, default="")
    if design.is_sequenced or names_genes(row.cdf):
        return Naming()
    if row.platform == NO_PLATFORM:
        return annotation.as_probes(platform, ids)
    return annotation.within_series(design.series, platform, ids, keep_multi=keep_multi)


def _oriented(
    values: pd.DataFrame, design: Design, groups: Groups, row: SheetRow
) -> tuple[pd.DataFrame, list[Decision]]:
    swapped, decisions = swapped_samples(values, design.samples, groups, row.swapped)
    if swapped:
        values = values.copy()
        are_logs = (values < 0).to_numpy().any()
        values[swapped] = -values[swapped] if are_logs else 1 / values[swapped].replace(0, np.nan)
    return values, decisions
