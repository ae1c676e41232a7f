"""From what is known of each sample to a design, naming the samples that cannot take part."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from cdep._arrays import Floats, Ints
from cdep.errors import InputError, listing, naming
from cdep.model.decision import Decision
from cdep.model.design import Design, Groups, Ratios, Survival, Trait
from cdep.prepare.covariates import Field, model_columns, read_events, read_field, read_numbers

BySample: TypeAlias = "Mapping[Any, Any] | pd.Series[Any]"


@dataclass(frozen=True, eq=False)
class Cohort:
    """Column `columns[i]` of a table belongs to `samples[members[i]]`, which `design` follows."""

    columns: list[Hashable]
    members: Ints
    samples: tuple[str, ...]
    design: Design
    decisions: tuple[Decision, ...]


@dataclass(frozen=True, eq=False)
class Comparison:
    """Some columns of a table, and what is asked of them. A gap in `outcome` or `event` is NaN."""

    kind: type[Design]
    columns: list[Hashable]
    outcome: Floats
    event: Floats | None = None
    decisions: list[Decision] = field(default_factory=list)

    @classmethod
    def of_groups(cls, case: Iterable[Hashable], control: Iterable[Hashable]) -> "Comparison":
        cases, controls = _names(case, "case"), _names(control, "control")
        if both := set(cases).intersection(controls):
            raise InputError(
                f"these samples are both case and control: {listing(sorted(map(str, both)))}."
            )
        return cls(Groups, cases + controls, np.repeat([1.0, 0.0], [len(cases), len(controls)]))

    @classmethod
    def of_ratios(cls, columns: Iterable[Hashable]) -> "Comparison":
        return cls(Ratios, names := list(columns), np.ones(len(names)))

    @classmethod
    def of_trait(cls, trait: BySample) -> "Comparison":
        given = by_sample(trait, "trait")
        with naming("trait"):
            read = read_numbers(given)
        noted = [Decision("trait", str(given.name or "trait"), read.how)]
        return cls(Trait, list(given.index), read.values.to_numpy(float), None, noted)

    @classmethod
    def of_survival(cls, time: BySample, event: BySample) -> "Comparison":
        times, events = by_sample(time, "time"), by_sample(event, "event")
        with naming("time"):
            spans = read_numbers(times)
        with naming("event"):
            ends = read_events(events.reindex(times.index))
        noted = [Decision("survival", "time", spans.how), Decision("survival", "event", ends.how)]
        until, ended = (read.values.to_numpy(float) for read in (spans, ends))
        return cls(Survival, list(times.index), until, ended, noted)

    def cohort(
        self,
        *,
        block: "BySample | None" = None,
        covariates: pd.DataFrame | None = None,
        subject: "BySample | None" = None,
    ) -> Cohort:
        """The checked design, without the samples that lack a value that it needs."""
        if twice := [name for name, count in Counter(self.columns).items() if count > 1]:
            raise InputError(f"these samples are listed twice: {listing(twice)}.")
        fields, decisions = _read_covariates(covariates, self.columns), list(self.decisions)
        decisions += [Decision("covariate", name, read.how) for name, read in fields.items()]
        gaps = {"outcome": np.isnan(self.outcome + (0 if self.event is None else self.event))}
        gaps |= {repr(name): read.values.isna().to_numpy() for name, read in fields.items()}
        for what, lacking in gaps.items():
            if lost := [self.columns[at] for at in np.flatnonzero(lacking)]:
                reason = f"they have no {what}: {listing(lost, len(lost))}"
                decisions.append(Decision("incomplete", f"{len(lost)} left out", reason))
        kept = np.flatnonzero(~np.any(list(gaps.values()), axis=0))
        if 2 * len(kept) < len(self.columns) and fields:
            emptiest = max(gaps, key=lambda what: gaps[what].sum())
            raise InputError(
                f"only {len(kept)} of {len(self.columns)} samples have every value that is "
                f"needed; most often {emptiest} is lacking. Leave it out of `covariates`."
            )
        columns = [self.columns[at] for at in kept]
        matrix, names = model_columns(fields, columns) if fields else (np.zeros((len(kept), 0)), [])
        event = {} if self.event is None else {"event": self.event[kept]}
        blocks = np.zeros(len(kept), np.intp) if block is None else _codes(block, columns, "block")
        design = self.kind(self.outcome[kept], blocks, matrix, tuple(names), **event)
        samples = tuple(map(str, columns))
        cohort = Cohort(columns, np.arange(len(kept)), samples, design, tuple(decisions))
        cohort = cohort if subject is None else _by_subject(cohort, subject)
        cohort.design.check()
        if lone := [cohort.samples[at] for at in np.flatnonzero(~cohort.design.compared)]:
            reason = f"their block lacks the other group: {listing(lone, len(lone))}"
            noted = Decision("incomplete", f"{len(lone)} left out", reason)
            return replace(cohort, decisions=(*cohort.decisions, noted))
        return cohort


def by_sample(given: BySample, option: str) -> "pd.Series[Any]":
    if not isinstance(given, Mapping | pd.Series):
        raise InputError(
            f"{option} must give each sample's {option} by its name (a dict or a Series), "
            f"not be a {type(given).__name__}."
        )
    series = given if isinstance(given, pd.Series) else pd.Series(dict(given), dtype=object)
    if series.index.has_duplicates:
        repeated = listing(series.index[series.index.duplicated()].unique())
        raise InputError(f"{option} lists these samples more than once: {repeated}.")
    return series


def _names(samples: Iterable[Hashable], option: str) -> list[Hashable]:
    if isinstance(samples, str) or not isinstance(samples, Iterable):
        raise InputError(f"{option} is a list of sample names, not single strings or numbers.")
    names = list(samples)
    if any(isinstance(name, bool | np.bool_) for name in names):
        raise InputError(
            f"{option} is a list of sample names, not a mask of True and False. "
            "Pass frame.columns[mask]."
        )
    if not all(isinstance(name, Hashable) for name in names):
        raise InputError(f"{option} must be a flat list of sample names.")
    return names


def _read_covariates(table: pd.DataFrame | None, columns: list[Hashable]) -> dict[str, Field]:
    if table is None:
        return {}
    table = table.to_frame() if isinstance(table, pd.Series) else table
    if not isinstance(table, pd.DataFrame):
        raise InputError(
            f"covariates is a DataFrame indexed by sample, not a {type(table).__name__}."
        )
    if absent := [column for column in columns if column not in table.index]:
        raise InputError(f"covariates is indexed by sample, and lacks {listing(absent)}.")
    fields = {}
    for name, column in table.items():
        with naming(f"covariate {name!r}"):
            fields[str(name)] = read_field(by_sample(column, "covariates").loc[pd.Index(columns)])
    return fields


def _codes(given: BySample, columns: Sequence[Hashable], option: str) -> Ints:
    codes = pd.factorize(by_sample(given, option).reindex(pd.Index(columns)))[0]
    if lacking := [column for column, code in zip(columns, codes, strict=True) if code < 0]:
        raise InputError(f"these samples have no {option}: {listing(lacking)}.")
    return codes


def _by_subject(cohort: Cohort, subject: BySample) -> Cohort:
    """A subject's samples in one group become one. Subjects in both groups make pairs."""
    design, subjects = cohort.design, _codes(subject, cohort.columns, "subject")
    grouped = isinstance(design, Groups)
    members = pd.factorize(2 * subjects + (design.is_case if grouped else 0))[0]
    sizes, first = np.bincount(members), np.unique(members, return_index=True)[1]
    merged = merged_design(design, members)
    labels = by_sample(subject, "subject")
    names = [
        cohort.samples[at]
        if size == 1
        else str(labels[cohort.columns[at]]) + f" ({group})" * grouped
        for at, size, group in zip(
            first, sizes, np.where(merged.is_case, *merged.labels), strict=True
        )
    ]
    decisions = list(cohort.decisions)
    if len(names) < len(members):
        reason = f"{len(members):,} columns come from {subjects.max() + 1:,} subjects"
        decisions.append(Decision("subject", f"merged into {len(names):,} samples", reason))
    paired = np.bincount(subjects[first])[subjects[first]] > 1
    blocks = np.where(paired, merged.blocks.max() + 1 + subjects[first], merged.blocks)
    with_pairs = replace(merged, blocks=pd.factorize(blocks)[0])
    # A few pairs are not worth the samples that they would leave with nothing to compare.
    if paired.any() and with_pairs.compared.sum() >= 0.75 * merged.compared.sum():
        merged, reason = with_pairs, f"{paired.sum() // 2} subjects are in both groups"
        decisions.append(Decision("subject", "paired", reason))
    return Cohort(cohort.columns, members, tuple(names), merged, tuple(decisions))


def merged_design(design: Design, members: Ints) -> Design:
    """An entry for each set of `members`: their mean, in the block that is first in number."""
    order = np.lexsort((design.blocks, members))
    first = design.take(order[np.unique(members[order], return_index=True)[1]])
    outcome = means_of(design.outcome, members) if isinstance(design, Trait) else first.outcome
    return replace(first, outcome=outcome, covariates=means_of(design.covariates, members))


def sums_of(rows: Floats, members: Ints) -> Floats:
    """The sum of each set of rows, skipping gaps; a gap where a set has nothing else."""
    order = np.argsort(members, kind="stable")
    starts, ordered = np.flatnonzero(np.diff(members[order], prepend=-1)), rows[order]
    empty = np.logical_and.reduceat(np.isnan(ordered), starts)
    return np.where(empty, np.nan, np.add.reduceat(np.nan_to_num(ordered), starts))


def means_of(rows: Floats, members: Ints) -> Floats:
    sizes = sums_of(np.isfinite(rows).astype(float), members)
    return np.asarray(sums_of(rows, members) / sizes.clip(1))
