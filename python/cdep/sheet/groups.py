"""Which samples a row compares, what it asks of them, and why the others are left out."""

import fnmatch
import operator
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cdep._arrays import Flags
from cdep.errors import InputError, listing, naming
from cdep.formats.tables import folded, name_key, undecoded
from cdep.model.decision import Decision
from cdep.model.design import CASE, CONTROL, LEAST_GROUP, LEFT_OUT
from cdep.prepare.balance import Balance, balance
from cdep.prepare.cohort import Comparison
from cdep.prepare.covariates import read_numbers
from cdep.sheet.rows import SheetRow

ANALYSED = "analysed"
_CONDITION = re.compile(r"(.+?)\s*(!=|==?|[<>]=?(?![^=]*=))\s*(.*)", re.DOTALL)
_BETWEEN_CONDITIONS = re.compile(r"[;&]+(?=[^;&=]+[=<>])")
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_MOST_VALUES = 20


@dataclass(frozen=True)
class Selection:
    """`table` has a row for every sample: its `value` in `column`, its `role`, and a `reason`.

    `samples` has those samples' fields, of which `row` names some.
    """

    table: pd.DataFrame
    column: str
    samples: pd.DataFrame
    row: SheetRow

    def having(self, role: str) -> list[str]:
        return list(map(str, self.table.index[self.table["role"] == role]))

    @property
    def chosen(self) -> list[str]:
        return list(map(str, self.table.index[self.table["role"] != LEFT_OUT]))

    def field(self, name: str, option: str) -> "pd.Series[str]":
        """One column, for the chosen samples."""
        return find_column(self.samples, name, option)[(self.table["role"] != LEFT_OUT).to_numpy()]

    def without(self, samples: list[str], reason: str) -> "Selection":
        table = self.table.copy()
        table.loc[samples, ["role", "reason"]] = [LEFT_OUT, reason]
        return replace(self, table=table)

    def decisions(self) -> list[Decision]:
        left = self.table[self.table["role"] == LEFT_OUT]
        return [
            Decision("samples", f"{len(samples)} left out", f"{reason}: {listing(samples.index)}")
            for reason, samples in left.groupby("reason")
        ]

    def comparison(self) -> Comparison:
        row = self.row
        if row.trait:
            return Comparison.of_trait(self.field(row.trait, "trait"))
        if row.time and row.event:
            return Comparison.of_survival(
                self.field(row.time, "time"), self.field(row.event, "event")
            )
        if row.case is None:
            return Comparison.of_ratios(self.chosen)
        return Comparison.of_groups(self._group(CASE), self._group(CONTROL))

    def adjustments(self) -> dict[str, Any]:
        """The row's block, subject and covariates, as `Study` takes them."""
        found: dict[str, Any] = {}
        for option, name in (("block", self.row.block), ("subject", self.row.subject)):
            if name is not None:
                values = self.field(name, option)
                keys = values.map({value: _value_key(value) for value in values.unique()})
                if lacking := list(keys.index[keys.isin(["", "na"])]):
                    raise InputError(
                        f"these samples have no value for the {option}: {listing(lacking)}."
                    )
                # Subjects lend their names to the merged samples.
                found[option] = values.groupby(keys.to_numpy()).transform("min")
        if self.row.covariates is not None:
            columns = [self.field(name, "covariate") for name in self._covariate_names()]
            found["covariates"] = pd.DataFrame({column.name: column for column in columns})
        return found

    def balance(self, covariates: Iterable[str]) -> list[Balance]:
        """The other fields by group. There are none without groups."""
        if self.row.case is None:
            return []
        used = (self.table["role"] != LEFT_OUT).to_numpy()
        fields = self.samples[used].drop(columns=self.column, errors="ignore")
        adjusted = [*covariates, *filter(None, (self.row.block, self.row.subject))]
        return balance(fields, (self.table["role"][used] == CASE).to_numpy(), adjusted)

    def _covariate_names(self) -> list[str]:
        """A field's own name may hold a comma, as in "age (years, at biopsy)"."""
        known = set(map(name_key, self.samples.columns))
        parts = re.split(r"[;|]", self.row.covariates or "")
        names = [n for p in parts for n in ([p] if name_key(p) in known else re.split(r"[,+]", p))]
        return [name.strip() for name in names if name.strip()]

    def _group(self, role: str) -> list[str]:
        if len(members := self.having(role)) >= LEAST_GROUP:
            return members
        reasons = Counter(self.table["reason"][self.table["role"] == LEFT_OUT])
        others = "".join(
            f" Left out, as {reason}: {count}."
            for reason, count in reasons.items()
            if not reason.startswith(f"{self.column} is ")
        )
        raise InputError(
            f"{role} matches {len(members)} sample(s), and each group needs at least "
            f"{LEAST_GROUP}. {values_seen(self.table['value'], self.column)}{others} "
            "Join several values with |, or use * as a wildcard."
        )


def choose_samples(samples: pd.DataFrame, row: SheetRow) -> Selection:
    """Apply a row's where, and its group, case and control, to a sample table."""
    passing = select(samples, row.where, "where") if row.where else np.ones(len(samples), bool)
    if row.case is None or row.control is None:
        values = pd.Series(row.design, samples.index, name=row.design)
        roles = np.where(passing, ANALYSED, LEFT_OUT)
    else:
        values = find_column(samples, row.group or _only_column(samples), "group")
        case = matching(values, row.case, CASE) & passing
        control = matching(values, row.control, CONTROL) & passing
        if (both := case & control).any():
            raise InputError(
                f"these samples match both case and control: {listing(samples.index[both])}, "
                f"whose {values.name!r} is {listing(values[both].unique())}. "
                "Make the two patterns more specific."
            )
        roles = np.select([case, control], [CASE, CONTROL], LEFT_OUT)
    reasons = np.where(passing, [f"{values.name} is {value!r}" for value in values], "not `where`")
    reasons = np.where(roles == LEFT_OUT, reasons, "")
    table = pd.DataFrame(
        {"value": values.to_numpy(), "role": roles, "reason": reasons}, samples.index
    )
    if row.block:
        table["block"] = find_column(samples, row.block, "block").to_numpy()
    kept = _one_row_each(table)
    return Selection(table[kept], str(values.name), samples[kept], row)


def _one_row_each(table: pd.DataFrame) -> Flags:
    """The rows to keep, of a table that may list a sample more than once."""
    if table.index.is_unique:
        return np.ones(len(table), bool)
    kept = ~table.drop(columns=["value", "reason"]).reset_index().duplicated().to_numpy()
    chosen = kept & (table["role"] != LEFT_OUT).to_numpy()
    if len(repeated := table.index[chosen][table.index[chosen].duplicated()]):
        raise InputError(
            f"the sample table puts these samples in both groups, or in two blocks: "
            f"{listing(repeated)}. Give each sample one row."
        )
    return np.asarray(chosen | (kept & ~table.index.isin(table.index[chosen])))


def _only_column(samples: pd.DataFrame) -> str:
    """An empty `group` means the column of that name, or the only one there is."""
    if len(samples.columns) == 1:
        return str(samples.columns[0])
    if "group" in map(name_key, samples.columns):
        return "group"
    raise InputError(f"fill in `group` with one of {listing(samples.columns, _MOST_VALUES)}.")


def find_column(samples: pd.DataFrame, name: str, option: str) -> "pd.Series[str]":
    """Also by GEO's and GEOquery's spellings, such as "source_name_ch1" and "tissue:ch1"."""
    plain = re.sub(r"^!?sample_|[:_ .]ch1$", "", name, flags=re.IGNORECASE)
    for key in (folded, name_key):
        for wanted in (name, plain):
            for column in samples.columns:
                if key(column) == key(wanted):
                    return samples[column]
    if name_key(name) in ("sample", "geoaccession", name_key(str(samples.index.name))):
        return samples.index.to_series(name=name)
    raise InputError(
        f"{option} {name!r} is not a column of the samples. "
        f"They have {listing(samples.columns, 2 * _MOST_VALUES)}."
        + undecoded(name, *samples.columns)
    )


def _value_key(value: str) -> str:
    """People end a value with a full stop; spreadsheets write 1.0 for 1, and '-/- for -/-."""
    return re.sub(r"(?<=\d)\.0$|(?<=\w)\.$|^'(?=[-+=@])", "", folded(value))


def matching(values: "pd.Series[str]", patterns: str, option: str) -> Flags:
    """Whole values, without regard to case; | is "or", and * is any text."""
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    keys = [_value_key(str(value)) for value in distinct]
    literal = _value_key(patterns) in keys and "|" in patterns
    found = np.zeros(len(keys), bool)
    for pattern in [patterns] if literal else filter(str.strip, patterns.split("|")):
        wildcard = re.sub(r"([\[?])", r"[\1]", _value_key(pattern))
        matches = np.array([fnmatch.fnmatchcase(key, wildcard) for key in keys], bool)
        if not matches.any():
            raise InputError(
                f"{option} {pattern.strip()!r} matches no sample. "
                + values_seen(values, str(values.name))
                + undecoded(pattern, *keys)
            )
        found |= matches
    return np.asarray(found[codes])


def select(samples: pd.DataFrame, conditions: str, option: str) -> Flags:
    """The samples that pass every condition of "tissue=colon; sex!=male; age>40"."""
    passing = np.ones(len(samples), bool)
    for condition in _BETWEEN_CONDITIONS.split(conditions):
        parts = _CONDITION.fullmatch(condition.strip())
        if not parts or not parts[3]:
            raise InputError(
                f"{option} {condition!r} is not of the form column=value, column!=value or "
                "column>number."
            )
        name, relation, wanted = parts.groups()
        column = find_column(samples, name, option)
        if relation in _ORDERS:
            passing &= _in_order(column, relation, wanted, f"{option} {condition.strip()!r}")
        else:
            passing &= matching(column, wanted, option) != (relation == "!=")
    return passing


def _in_order(column: "pd.Series[str]", relation: str, bound: str, place: str) -> Flags:
    """The bound is read with the column, so "18 months" suits one in years. A gap never passes."""
    with naming(place):
        numbers = read_numbers(pd.Series([*column, bound], name=column.name)).values.to_numpy(float)
        if np.isnan(numbers[-1]):
            raise InputError(f"{bound!r} is not a number.")
    return np.asarray(_ORDERS[relation](numbers[:-1], numbers[-1]))


def values_seen(values: "pd.Series[str]", column: str) -> str:
    counts = Counter(values).most_common()
    shown = ", ".join(f"{value!r} ({count})" for value, count in counts[:_MOST_VALUES])
    more = f" and {len(counts) - _MOST_VALUES} more" if len(counts) > _MOST_VALUES else ""
    return f"The values of {column!r} are {shown}{more}."
