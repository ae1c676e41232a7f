"""Folders of an earlier format, brought up to date as they are read. Their tables do not change."""

import json
from typing import Any

import numpy as np
import pandas as pd

from cdep._arrays import Arrays
from cdep._core import text
from cdep.fdr import normal_scores
from cdep.model.design import FOLD_CHANGE
from cdep.model.effects import EFFECT_ARRAYS
from cdep.per_study.contrast import t_statistic
from cdep.per_study.moderated_t import one_sided


def from_format_1(
    record: dict[str, Any], tables: dict[str, pd.DataFrame], arrays: dict[str, Arrays]
) -> None:
    """It had studies x genes throughout, ordinary standard errors, and an FDR a direction."""
    for name, described in record["methods"].items():
        studies, table = described.pop("studies"), tables[name]
        table = table.iloc[text.order(table["gene"].tolist())[0].astype(np.intp)]
        own = arrays[name]
        own.pop("fold_change", None)
        own |= {key: own[key].reshape(2, -1) for key in ("f", "study_p") if key in own}
        own["joint_fdr"] = table[["fdr_up", "fdr_down"]].to_numpy().T
        own["tested"] = np.ones(len(table), bool)
    effect, error, df = (
        arrays["run"].pop(n).ravel() for n in ("fold_change", "standard_error", "df")
    )
    z = normal_scores(one_sided(t_statistic(effect, error).astype(float), df.astype(float)))
    sizes = tables["studies"].set_index("study").loc[studies, ["cases", "controls"]].to_numpy(int)
    information = np.repeat(sizes.prod(axis=1) / sizes.sum(axis=1), len(table))
    given = {
        "effect": effect,
        "standard_error": error,
        "z": z,
        "df": df,
        "information": information,
    }
    names = json.dumps([studies, table["gene"].tolist(), FOLD_CHANGE, {}])
    arrays["effects"] = {name: given[name].astype(kind) for name, kind in EFFECT_ARRAYS.items()} | {
        "names": np.frombuffer(names.encode(), np.uint8),
        "sizes": sizes,
        "lists": np.arange(len(table), dtype=np.int32),
        "list_sizes": np.array([len(table)]),
        "list_of": np.zeros(len(studies), int),
    }
    record["cutoffs"] = {}
