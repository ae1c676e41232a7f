"""Whether a gene's effect follows something that differs between studies, such as their tissue."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from cdep._arrays import Arrays, Floats, Ints
from cdep.errors import InputError, listing
from cdep.fdr import false_discovery
from cdep.formats.files import AnyPath
from cdep.formats.tables import folded
from cdep.meta import pooling
from cdep.meta.member import Studies
from cdep.meta.method import assemble
from cdep.meta.panel import Block, Panel

_MOST_SUBGROUPS = 50


def moderator(
    studies: Studies,
    values: Mapping[str, Any],
    *,
    gene_info: AnyPath | None = None,
    threads: int | None = None,
) -> pd.DataFrame:
    """A meta-regression for each gene, with its variance between studies moderated across genes.

    The table has `p` and `fdr`, and each subgroup's pooled effect with its 95% interval.

    Args:
        values: Each study's subgroup, by the study's name. Three or more numbers give a slope.

    Example:
        >>> import cdep
        >>> studies = cdep.simulate(genes=500).studies
        >>> tissues = {study.name: "blood" if n < 3 else "skin" for n, study in enumerate(studies)}
        >>> "log2_fold_change_skin" in cdep.meta.moderator(studies, tissues)
        True
    """
    if not isinstance(values, Mapping | pd.Series):
        raise InputError("values must give each study's subgroup by its name (a dict or a Series).")
    return moderator_table(assemble(studies, [], threads, gene_info=gene_info), dict(values))


def coded(values: Mapping[str, Any]) -> tuple[Ints | Floats, list[str]]:
    """Each study's subgroup and the subgroups' names; or its number, and no names."""
    if lacking := [name for name, value in values.items() if pd.isna(value) or value in ("", "NA")]:
        raise InputError(f"the moderator has no value for {listing(lacking)}.")
    texts = [str(value).strip() for value in values.values()]
    numbers = pd.to_numeric(pd.Series(texts), errors="coerce").to_numpy(float)
    if np.isfinite(numbers).all() and len(set(numbers)) > 2:
        return numbers, []
    spelt = {folded(text): text for text in sorted(texts, reverse=True)}
    keys, counts = sorted(spelt), Counter(map(folded, texts))
    if len(keys) < 2:
        raise InputError(
            f"the moderator is {texts[0]!r} for every study, so there is nothing to test."
        )
    if max(counts.values()) < 2 or len(keys) > _MOST_SUBGROUPS:
        raise InputError(
            f"the moderator makes {len(keys)} subgroups of {len(texts)} studies. It needs at most "
            f"{_MOST_SUBGROUPS}, and one with two studies or more."
        )
    return np.array([keys.index(folded(text)) for text in texts]), [spelt[key] for key in keys]


def moderator_table(panel: Panel, values: Mapping[str, Any]) -> pd.DataFrame:
    codes, subgroups = coded({name: values.get(name) for name in panel.names})
    prior = pooling.fit_moderator_prior(panel.sample(), codes, panel.threads)
    found = panel.by_blocks(partial(_moderated, codes, prior, panel.workers.each))
    columns: dict[str, Any] = {} if panel.symbols is None else {"symbol": panel.symbols}
    columns |= {"p": found["p"], "fdr": np.nan_to_num(false_discovery(found["p"][None])[0], nan=1)}
    for row, name in enumerate([f"{panel.effect}_{each}" for each in subgroups] or ["slope"]):
        ends = {"": "effect", "_low": "low", "_high": "high"}
        columns |= {name + ending: found[part][row] for ending, part in ends.items()}
    table = pd.DataFrame(
        columns | {"studies_measured": panel.tally["studies_measured"]}, panel.genes
    )
    return table.sort_values("p", kind="stable")


def _moderated(codes: Ints | Floats, prior: Any, threads: int | None, block: Block) -> Arrays:
    found = pooling.moderate(block.estimates(), codes, prior, threads)
    return {name: getattr(found, name) for name in ("p", "effect", "low", "high")}
