"""Two-colour arrays whose log ratios have the opposite sign."""

import re

import numpy as np
import pandas as pd

from cdep.errors import InputError, listing
from cdep.formats.tables import folded
from cdep.model.decision import GIVEN, Decision
from cdep.sheet.groups import CASE, CONTROL, Groups, select

_MARKED = re.compile(r"dye.?(?:swap|flip|revers)|swap|fl[uo]+r.?(?:flip|revers)", re.IGNORECASE)


def swapped_samples(
    values: pd.DataFrame, samples: pd.DataFrame, groups: Groups, swapped: str | None
) -> tuple[list[str], list[Decision]]:
    """The samples to negate. Left as they are, dye swaps would cancel their own group's signal."""
    if swapped:
        named = folded(swapped) != "none" and select(samples, swapped, "swapped")
        names = list(samples.index[samples.index.isin(values.columns) & named])
        return names, [Decision("dye swaps", f"{len(names)} negated", GIVEN)]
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
        for members in map(groups.having, (CASE, CONTROL))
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
