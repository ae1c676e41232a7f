"""Whether a series that a search found can be analysed as it is, and with which groups."""

import re
from collections import Counter
from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path

import pandas as pd

from cdep.errors import InputError, listing
from cdep.formats.files import reading, remembered
from cdep.formats.geo.family import read_platform_tables
from cdep.genes.ids import HUMAN, species_name
from cdep.genes.platforms import platform_of
from cdep.io import Sources
from cdep.ncbi import remote
from cdep.ncbi.download import UnreachableError
from cdep.ncbi.eutils import Summary
from cdep.ncbi.outline import Outline, counted_samples, outlines
from cdep.sheet.groups import choose_samples
from cdep.sheet.rows import make_row
from cdep.sheet.suggest import suggest
from cdep.sheet.suggest.question import Question, Reading
from cdep.sheet.suggest.terms import terms_of

ASSAYS = {
    "array": "expression profiling by array",
    "rnaseq": "expression profiling by high throughput sequencing",
}
# Bulk studies too speak of single-cell suspensions, so protocols are not read.
_SINGLE_CELL = re.compile(
    r"single[- ](?:cell|nucle)|\bs[cn]-?rna|cell ?ranger|10x genomics|drop-?seq|cite-?seq", re.I
)
UNCHECKED = "could not be checked"
# How a suggestion's reason describes cases that answer the question, and those that may.
_NAMED, _ILL = re.compile(r"\d samples (?:name|may be) "), re.compile("called patients|a letter")
_OWN_TABLE = "put a table from its supplementary files in `expression`, and the series in `samples`"


@dataclass(frozen=True, eq=False)
class Candidate:
    """A row of the draft: one platform of one series.

    Attributes:
        cells: The suggested groups, as sheet cells.
        case: The cases that can be analysed; `control` likewise.
        reason: Why those groups were suggested.
        obstacle: Why the row cannot run as it is, if it cannot.
    """

    series: Summary
    name: str
    platform: str = ""
    organism: str = ""
    assay: str = ""
    cells: Mapping[str, object] = field(default_factory=dict)
    case: tuple[str, ...] = ()
    control: tuple[str, ...] = ()
    reason: str = ""
    obstacle: str = ""

    def within(self, samples: Container[str]) -> "Candidate":
        case = tuple(name for name in self.case if name in samples)
        control = tuple(name for name in self.control if name in samples)
        return replace(self, case=case, control=control)

    def stopped(self, obstacle: str) -> "Candidate":
        """The first obstacle is the one to tell."""
        return replace(self, obstacle=self.obstacle or obstacle)


def screen(series: Summary, question: str, sources: Sources) -> list[Candidate]:
    """A row for each platform. Only a lost connection is an error."""
    whole = Candidate(series, series.accession, organism=series.organism, assay=series.kind)
    if series.error:
        return [whole.stopped(f"NCBI gave no summary of it: {series.error}")]
    if series.kind and not any(kind in series.kind.lower() for kind in ASSAYS.values()):
        return [whole.stopped("it does not measure gene expression")]
    try:
        parts = outlines(series, sources)
        names = [f"{series.accession}-{part.platform}" for part in parts]
        return [
            _screen(replace(whole, name=name) if len(parts) > 1 else whole, part, question, sources)
            for name, part in zip(names, parts, strict=True)
        ]
    except UnreachableError:
        raise
    except InputError as error:
        return [whole.stopped(f"it {UNCHECKED}: {error}")]


def _screen(row: Candidate, part: Outline, question: str, sources: Sources) -> Candidate:
    samples = part.samples
    if suggestion := suggest(samples, question):
        case, control = tuple(suggestion.case), tuple(suggestion.control)
        row = replace(
            row, cells=suggestion.row, case=case, control=control, reason=suggestion.reason
        )
        samples = samples.loc[[*case, *control]]
    # Of a host and its virus, the host is named first.
    organisms = {species_name(names.split(";")[0]) for names in _values(samples, "organism")}
    row = replace(
        row,
        platform=part.platform,
        organism="; ".join(sorted(organisms)) or row.organism,
        assay="rnaseq" if "sra" in _values(samples, "geo_type") else "array",
    )
    if obstacle := _in_the_samples(row, samples):
        return row.stopped(obstacle)
    if suggestion is None:
        return row.stopped(f"its cases and controls are unclear; see `cdep inspect {row.name}`")
    if not _answers(question, row):
        return row.stopped("nothing says that its cases are what was asked; if so, uncomment it")
    if len(organisms) > 1:
        return row.stopped("its samples are of several species; choose one in `where`")
    if row.assay == "rnaseq":
        return _with_counts(row, part, sources)
    if part.valued.isdisjoint(samples.index):
        return row.stopped(
            f"it holds no values; set `raw` and `cdf` for CEL files, or {_OWN_TABLE}"
        )
    row = _measured(row, part, part.valued)
    return row if row.obstacle else _with_genes(row, sources)


def _answers(question: str, row: Candidate) -> bool:
    """Most hits only mention the disease, and compare something else, such as a treatment."""
    asked = Question.of(question)
    in_title = any(asked.relation(term) is Reading.ASKED for term in terms_of(row.series.title))
    return bool(_NAMED.search(row.reason) or (in_title and _ILL.search(row.reason)))


def _values(samples: pd.DataFrame, column: str) -> set[str]:
    return {value.lower() for value in samples.get(column, ()) if value}


def _in_the_samples(row: Candidate, samples: pd.DataFrame) -> str:
    """What the samples' own fields say against them, if anything."""
    strategies = _values(samples, "library_strategy")
    if strategies and not strategies & {"rna-seq", "ssrna-seq"}:
        return f"it is {listing(sorted(strategies))}, not RNA-seq"
    if (molecules := _values(samples, "molecule")) and molecules <= {"genomic dna", "protein"}:
        return f"it measures {listing(sorted(molecules))}, not gene expression"
    if row.assay == "rnaseq" and _is_single_cell(row.series.title, samples):
        return f"it is single-cell data; {_OWN_TABLE}"
    if all(len(_values(samples, column)) > 1 for column in ("source_name", "source_name_ch2")):
        return "its two-colour arrays have no common reference; see `design` and `swapped`"
    return ""


def _is_single_cell(title: str, samples: pd.DataFrame) -> bool:
    columns = ("title", "library_source", "data_processing")
    texts = [text for column in columns for text in _values(samples, column)]
    if "bulk" not in title.lower():
        texts.append(title)
    return any(map(_SINGLE_CELL.search, texts))


def _with_counts(row: Candidate, part: Outline, sources: Sources) -> Candidate:
    if part.valued:
        return _measured(row, part, part.valued)
    if row.organism != HUMAN:
        return row.stopped(f"NCBI computes counts for human series only; {_OWN_TABLE}")
    if counted := counted_samples(row.series.accession, sources):
        return _measured(row, part, counted)
    return row.stopped(f"NCBI has no counts for it; {_OWN_TABLE}")


def _measured(row: Candidate, part: Outline, valued: frozenset[str]) -> Candidate:
    """The row with only the samples that a run would use, by the run's own rules."""
    cells = {"study": row.name, "expression": row.name, **row.cells}
    try:
        selection = choose_samples(part.samples, make_row(cells, Path()))
        absent = [name for name in selection.chosen if name not in valued]
        selection = selection.without(absent, "there are no values")
        cohort = selection.comparison().cohort(**selection.adjustments())
    except InputError as error:
        return row.within(valued).stopped(str(error))
    return row.within(set(compress(cohort.samples, cohort.design.compared)))


def _with_genes(row: Candidate, sources: Sources) -> Candidate:
    """The platform's table is fetched now, since only it shows whether probes have genes."""
    try:
        path = remote.platform_file(row.platform, sources)
    except UnreachableError:
        raise
    except InputError as error:
        return row.stopped(f"its platform {UNCHECKED}: {error}")
    if _names_genes(path):
        return row
    return row.stopped(
        f"{row.platform} names no genes; put a table of probes and genes in `platform`"
    )


@remembered(256)
def _names_genes(path: Path) -> bool:
    with reading(path):
        return any(platform_of(grid, name) for name, grid in read_platform_tables(path).items())


def compatible(rows: list[Candidate], species: str | None) -> list[Candidate]:
    """The rows, with an obstacle in each that could not run beside the others."""
    usable = Counter(row.organism for row in rows if not row.obstacle)
    species = species or max(sorted(usable), key=usable.__getitem__, default="")
    other = f"it is not of {species}; to join species, uncomment it and run with --species"
    return _each_sample_once([r if r.organism == species else r.stopped(other) for r in rows])


def _each_sample_once(rows: list[Candidate]) -> list[Candidate]:
    """SubSeries are preferred, since a SuperSeries mixes experiments. Then the larger are."""
    usable = {row.series.accession: row.series for row in rows if not row.obstacle}
    samples = {accession: set(series.samples) for accession, series in usable.items()}
    for row in rows:
        samples.get(row.series.accession, set()).update(row.case, row.control)

    def rank(accession: str) -> tuple[bool, int, int]:
        own = samples[accession]
        declared = "this superseries" in usable[accession].abstract.lower()
        holds_another = any(theirs < own for theirs in samples.values())
        return declared or holds_another, -len(own), int(accession[3:])

    owners: dict[str, str] = {}
    obstacles = {}
    for accession in sorted(usable, key=rank):
        if others := sorted({owners[name] for name in samples[accession] if name in owners}):
            relation = "is a SuperSeries of" if rank(accession)[0] else "shares samples with"
            obstacles[accession] = f"it {relation} {listing(others)}"
        else:
            owners |= dict.fromkeys(samples[accession], accession)
    return [row.stopped(obstacles.get(row.series.accession, "")) for row in rows]
