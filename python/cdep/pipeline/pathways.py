"""The gene-set tables of a run, made alike for fresh results and for a saved folder."""

import warnings
from dataclasses import replace

import pandas as pd

from cdep.enrichment import GeneSets, by_rank, over_representation
from cdep.errors import InputError
from cdep.model.run import Results
from cdep.pipeline.row import describe_file


def with_pathways(results: Results, sets: GeneSets) -> Results:
    """Both tests' tables, in place of any from other sets."""
    found = over_representation(results, sets)
    tables, facts = {"enrichment": found.table}, {**found.summary}
    try:
        ranked = by_rank(results, sets)
    except InputError as error:
        facts["ranked_note"] = _warn(f"No pathways were tested by rank. {error}")
    else:
        tables["enrichment_ranked"] = ranked.table
        facts |= {"ranked_sets_tested": len(ranked.table), "ranked_null": ranked.null}
    return _with(results, sets, tables, facts | {"note": ""})


def untested(results: Results, sets: GeneSets, error: InputError) -> Results:
    return _with(results, sets, {}, {"note": _warn(f"No pathways were tested. {error}")})


def _warn(note: str) -> str:
    warnings.warn(note, stacklevel=6)
    return note


def _with(
    results: Results, sets: GeneSets, tables: dict[str, pd.DataFrame], facts: dict[str, object]
) -> Results:
    summary = pd.DataFrame([{"file": sets.name, "credit": sets.credit, **facts}])
    others = {name: t for name, t in results.tables.items() if not name.startswith("enrichment")}
    inputs = {role: file for role, file in results.record["inputs"].items() if role != "gene_sets"}
    if sets.path is not None:
        inputs["gene_sets"] = describe_file(sets.path)
    return replace(
        results,
        tables=others | tables | {"enrichment_summary": summary},
        record={**results.record, "inputs": inputs},
    )
