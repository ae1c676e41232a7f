"""Two-colour arrays whose log ratios have the opposite sign."""

import re
from typing import Any

import numpy as np
import pandas as pd

from cdep.errors import InputError, listing
from cdep.formats.tables import folded
from cdep.model.decision import GIVEN, Decision
from cdep.model.design import CASE, CONTROL, Ratios
from cdep.sheet.groups import ANALYSED, Selection, select

_MARKED = re.compile(r"dye.?(?:swap|flip|revers)|swap|fl[uo]+r.?(?:flip|revers)", re.IGNORECASE)
_OPPOSED = -0.1


def oriented(values: Any, selection: Selection) -> tuple[Any, list[Decision]]:
    """The values with dye swaps turned round, which would cancel their own group's signal."""
    if not isinstance(values, pd.DataFrame):
        return values, []
    swapped, decisions = _swapped_samples(values, selection)
    if swapped:
        values = values.copy()
        are_logs = (values < 0).to_numpy().any()
        values[swapped] = -values[swapped] if are_logs else 1 / values[swapped].replace(0, np.nan)
    return values, decisions


def _swapped_samples(values: pd.DataFrame, groups: Selection) -> tuple[list[str], list[Decision]]:
    samples, swapped = groups.samples, groups.row.swapped
    if swapped:
        named = folded(swapped) != "none" and select(samples, swapped, "swapped")
        names = list(samples.index[samples.index.isin(values.columns) & named])
        return names, [Decision("dye swaps", f"{len(names)} negated", GIVEN)]
    found = _stated_swaps(values, samples, groups)
    if groups.row.design == Ratios.name and not found[0]:
        _require_one_way_round(values)
    return found


def _require_one_way_round(ratios: pd.DataFrame) -> None:
    """Arrays of one comparison do not oppose each other, unless some are dye swaps."""
    logs = ratios if (ratios <= 0).to_numpy().any() else ratios.apply(np.log)
    correlations = np.nan_to_num(logs.corr().to_numpy())
    _, axes = np.linalg.eigh(correlations)
    against = axes[:, -1] * np.sign(axes[:, -1].sum() or 1) < 0
    if against.any() and correlations[against][:, ~against].mean() < _OPPOSED:
        raise InputError(
            f"the arrays {listing(ratios.columns[against])} run against the others, as dye swaps "
            "do. In the sheet's `swapped` column, name the arrays that hold control over case, "
            "with a filter such as title=*swap*; or write none."
        )


def _stated_swaps(
    values: pd.DataFrame, samples: pd.DataFrame, groups: Selection
) -> tuple[list[str], list[Decision]]:
    if "source_name_ch2" not in samples:
        return [], []
    samples = samples.loc[values.columns]
    marked = samples.index[
        [bool(_MARKED.search(title)) for title in samples.get("title", samples.index)]
    ]
    suspects = (
        list(marked) if 0 < len(marked) < len(samples) else _reference_on_first_channel(samples)
    )
    mixed = any(
        0 < len(set(suspects) & set(members)) < len(members)
        for members in map(groups.having, (CASE, CONTROL, ANALYSED))
    )
    if not mixed:
        return [], []
    finite = values.where(np.isfinite(values))
    agreement = finite[suspects].mean(axis=1).corr(finite.drop(columns=suspects).mean(axis=1))
    reason = f"{listing(suspects)} correlate with the other arrays at {agreement:.2f}"
    if not agreement < 0:
        return [], [Decision("dye swaps", "already oriented", reason)]
    if not len(marked):
        raise InputError(
            f"the channels are swapped in some arrays ({reason}), and GEO does not say which way "
            "is right. In the sheet's `swapped` column, name the arrays to negate, such as "
            f"source_name={samples['source_name'][suspects[0]]}, or write none."
        )
    return suspects, [Decision("dye swaps", f"{len(suspects)} negated", reason)]


def _reference_on_first_channel(samples: pd.DataFrame) -> list[str]:
    if "source_name" not in samples:
        return []
    first, second = samples["source_name"].map(folded), samples["source_name_ch2"].map(folded)
    shared = set.intersection(*({one, two} for one, two in zip(first, second, strict=True)))
    return list(samples.index[first == min(shared)]) if shared else []
