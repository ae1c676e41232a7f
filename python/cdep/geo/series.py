"""A GEO series, from a file or by accession."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from cdep.errors import InputError, as_path
from cdep.formats.files import AnyPath
from cdep.formats.geo.deposit import Deposit
from cdep.formats.geo.reader import read_together
from cdep.io import Sources
from cdep.ncbi import remote
from cdep.sheet.plan import plan_row
from cdep.sheet.rows import is_accession, make_row
from cdep.sheet.suggest import Suggestion, suggest
from cdep.study import Study


@dataclass(frozen=True, eq=False, repr=False)
class Series(Deposit):
    """What a GEO file holds (see `Deposit`), and the settings that fetched it, if any did."""

    fetched_with: Sources | None = None

    def study(
        self, *, name: str | None = None, sources: Sources | None = None, **columns: object
    ) -> Study:
        """One comparison. The options are the sheet's columns; `name` is a synonym of `study`.

        `case`, `control` and `covariates` may be lists.
        """
        cells = {"study": name or self.accession, "expression": self.accession} | columns
        row = make_row(cells, Path.cwd())
        sources = sources or self.fetched_with or Sources()
        study, _ = plan_row(row, sources, self, fetched=self.fetched_with is not None).load()
        if not isinstance(study, Study):
            raise InputError("`results` is for a sheet; a series' study is made from its samples.")
        return study

    def suggest(self, question: str | None = None) -> Suggestion | None:
        """Likely cases and controls, or None where the samples' fields do not make them clear.

        `series.study(**suggestion.row)` is that comparison. Of several platforms, the one with
        the largest groups is taken; `series.on(platform).suggest()` asks about another.

        Args:
            question: Such as "rheumatoid arthritis synovium".
        """
        cells = {"study": self.accession, "expression": self.accession}
        found = []
        for platform in self.platforms if len(self.platforms) > 1 else [None]:
            samples = self.samples
            if platform and not samples.empty:
                samples = samples[samples["platform_id"] == platform]
            if suggestion := suggest(samples, question):
                row = cells | ({"platform": platform} if platform else {}) | suggestion.row
                found.append(replace(suggestion, row=row))
        return max(found, key=lambda one: sorted(map(len, (one.case, one.control))), default=None)


def read(path: AnyPath, *, platform: str | None = None) -> Series:
    """Read a series matrix, family SOFT, GDS, platform or .annot file, gzipped or not.

    Args:
        platform: Keep only the samples on this GPL accession.
    """
    series = Series(**vars(read_together([as_path(path, "path")])))
    return series.on(platform) if platform else series


def fetch(
    accession: str,
    *,
    platform: str | None = None,
    offline: bool | None = None,
    sources: Sources | None = None,
) -> Series:
    """Read a GSE, GDS or GPL accession, which is downloaded unless it is in the cache.

    Args:
        platform: Keep only the samples on this GPL accession.
        offline: Use only the cache.
        sources: Other addresses, or another cache.
    """
    sources = sources or Sources()
    sources = sources if offline is None else replace(sources, offline=offline)
    accession = str(accession).strip().upper()
    if re.fullmatch(r"GPL\d+", accession):
        return read(remote.platform_file(accession, sources))
    if not is_accession(accession):
        raise InputError(f"{accession!r} is not an accession such as GSE3325, GDS507 or GPL96.")
    deposit = read_together(remote.series_files(accession, sources))
    series = Series(**vars(deposit), fetched_with=sources)
    platform = platform or accession.partition("-")[2]
    return series.on(platform) if platform else series
