"""Which samples are cases, which are controls, and which are left out."""

import fnmatch
import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cdep._arrays import Flags
from cdep.errors import InputError, listing
from cdep.formats.tables import folded, name_key
from cdep.model.decision import Decision
from cdep.sheet.rows import SheetRow
from cdep.study import LEAST_GROUP, check_design

CASE, CONTROL, LEFT_OUT = "case", "control", "left out"
_CONDITION = re.compile(r"(.+?)\s*(!=|==?)\s*(.*)", re.DOTALL)
_BETWEEN_CONDITIONS = re.compile(r"[;&]+(?=[^;&=]+=)")
_MOST_VALUES = 20


@dataclass(frozen=True)
class Groups:
    """`table` has a row for every sample: its `value`, its `role`, a `reason`, and its `block`."""

    table: pd.DataFrame
    column: str

    def having(self, *roles: str) -> list[str]:
        return [str(name) for name, role in self.table["role"].items() if role in roles]

    @property
    def chosen(self) -> list[str]:
        return self.having(CASE, CONTROL)

    @property
    def blocks(self) -> "pd.Series[str] | None":
        return self.table["block"].map(_value_key) if "block" in self.table else None

    def without(self, samples: list[str], reason: str) -> "Groups":
        table = self.table.copy()
        table.loc[samples, ["role", "reason"]] = [LEFT_OUT, reason]
        return Groups(table, self.column)

    def decisions(self) -> list[Decision]:
        left = self.table[self.table["role"] == LEFT_OUT]
        return [
            Decision("samples", f"{len(samples)} left out", f"{reason}: {listing(samples.index)}")
            for reason, samples in left.groupby("reason")
        ]

    def check(self) -> None:
        for role in (CASE, CONTROL):
            members = self.having(role)
            if len(members) < LEAST_GROUP:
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
        if (blocks := self.blocks) is not None:
            blocks = blocks[self.chosen]
            if lacking := list(blocks.index[blocks.isin(["", "na"])]):
                raise InputError(f"these samples have no value for the block: {listing(lacking)}.")
            check_design(blocks.index.isin(self.having(CASE)), pd.factorize(blocks)[0])


def choose_groups(samples: pd.DataFrame, row: SheetRow) -> Groups:
    """Apply a row's group, case, control, where and block to a sample table."""
    values = find_column(samples, row.group or _only_column(samples), "group")
    passing = select(samples, row.where, "where") if row.where else np.ones(len(samples), bool)
    case, control = (
        matching(values, patterns, role) & passing
        for role, patterns in ((CASE, row.case), (CONTROL, row.control))
    )
    if (case & control).any():
        raise InputError(
            f"these samples match both case and control: {listing(samples.index[case & control])}, "
            f"whose {values.name!r} is {listing(values[case & control].unique())}. "
            "Make the two patterns more specific."
        )
    chosen = case | control
    reasons = np.where(passing, [f"{values.name} is {value!r}" for value in values], "not `where`")
    columns = {
        "value": values.to_numpy(),
        "role": np.select([case, control], [CASE, CONTROL], LEFT_OUT),
        "reason": np.where(chosen, "", reasons),
    }
    if row.block:
        columns["block"] = find_column(samples, row.block, "block").to_numpy()
    return Groups(_one_row_each(pd.DataFrame(columns, index=samples.index)), str(values.name))


def _one_row_each(table: pd.DataFrame) -> pd.DataFrame:
    if table.index.is_unique:
        return table
    table = table[~table.drop(columns=["value", "reason"]).reset_index().duplicated().to_numpy()]
    chosen = table["role"] != LEFT_OUT
    repeated = table.index[chosen][table.index[chosen].duplicated()]
    if len(repeated):
        raise InputError(
            f"the sample table puts these samples in both groups, or in two blocks: "
            f"{listing(repeated)}. Give each sample one row."
        )
    return table[chosen | ~table.index.isin(table.index[chosen])]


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
    )


def _value_key(value: str) -> str:
    """People end a value with a full stop; spreadsheets write 1.0 for 1, and '-/- for -/-."""
    return re.sub(r"(?<=\d)\.0$|(?<=\w)\.$|^'(?=[-+=@])", "", folded(value))


def matching(values: "pd.Series[str]", patterns: str, option: str) -> Flags:
    """Whole values, without regard to case; | is "or", and * is any text."""
    keys = [_value_key(value) for value in values]
    literal = _value_key(patterns) in keys and "|" in patterns
    found = np.zeros(len(keys), bool)
    for pattern in [patterns] if literal else filter(str.strip, patterns.split("|")):
        wildcard = re.sub(r"([\[?])", r"[\1]", _value_key(pattern))
        matches = np.array([fnmatch.fnmatchcase(key, wildcard) for key in keys], bool)
        if not matches.any():
            raise InputError(
                f"{option} {pattern.strip()!r} matches no sample. "
                + values_seen(values, str(values.name))
            )
        found |= matches
    return found


def select(samples: pd.DataFrame, conditions: str, option: str) -> Flags:
    """The samples that pass every condition of "tissue=colon; sex!=male"."""
    passing = np.ones(len(samples), bool)
    for condition in _BETWEEN_CONDITIONS.split(conditions):
        parts = _CONDITION.fullmatch(condition.strip())
        if not parts or not parts[3]:
            raise InputError(
                f"{option} {condition!r} is not of the form column=value or column!=value."
            )
        found = matching(find_column(samples, parts[1], option), parts[3], option)
        passing &= ~found if parts[2] == "!=" else found
    return passing


def values_seen(values: "pd.Series[str]", column: str) -> str:
    counts = Counter(values).most_common()
    shown = ", ".join(f"{value!r} ({count})" for value, count in counts[:_MOST_VALUES])
    more = f" and {len(counts) - _MOST_VALUES} more" if len(counts) > _MOST_VALUES else ""
    return f"The values of {column!r} are {shown}{more}."
