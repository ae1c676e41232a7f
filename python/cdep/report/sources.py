"""One method's result, in the shape of a run."""

import pandas as pd

from cdep._core import VERSION
from cdep.errors import InputError
from cdep.model.results import MetaResult
from cdep.model.run import Results


def as_run(source: Results | MetaResult) -> Results:
    """Such a run knows its studies' sizes, and nothing of their samples."""
    if isinstance(source, Results):
        return source
    if not isinstance(source, MetaResult):
        raise InputError(
            "A report needs what cdep.run, cdep.load_results or a method of cdep.meta returns."
        )
    found = source.per_study
    sizes = pd.DataFrame(found.sizes, columns=["cases", "controls"], dtype="Int64")
    studies = pd.DataFrame({"study": found.studies, "status": "ok", "flags": "", "note": ""})
    studies = studies.join(sizes[found.sizes.any(axis=1)])
    studies["genes"] = [pd.notna(own).sum() for own in found.split(found.arrays["effect"])]
    record: dict[str, object] = {
        "versions": {"cdep": VERSION},
        "seed": source.options.get("seed"),
        "options": {"as_published": source.options.get("as_published", False)},
        "inputs": {},
        "studies": {name: {"sheet": {}, "decisions": []} for name in found.studies},
    }
    samples = pd.DataFrame(columns=["study", "sample", "group", "flags", "note"])
    ordered = studies.sort_values("study", ignore_index=True)
    return Results({source.method: source}, ordered, samples, {}, record, {})
