"""Real replication: what a study that took no part makes of the others' calls."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from cdep._arrays import Flags, Floats, Ints
from cdep._runtime import progress
from cdep.evaluation.robustness import require_three
from cdep.evaluation.signatures import GENES, Validation
from cdep.evaluation.signatures.left_out import can_be_scored, scored
from cdep.fdr import normal_tails
from cdep.formats.files import AnyPath
from cdep.meta.member import Studies
from cdep.meta.method import Method, assemble
from cdep.meta.panel import Panel
from cdep.meta.registry import METHODS, Options, choose_methods
from cdep.model.calls import USUAL_FDR, Cutoffs
from cdep.model.evidence import Evidence
from cdep.model.results import MetaResult
from cdep.per_study.effects import EffectStep

# A one-sided p of 0.05, so chance alone confirms 5% of calls and opposes 5%.
_CONFIRMING_Z = 1.6448536269514722


def replication(
    studies: Studies,
    *,
    methods: str | Iterable[str] | None = None,
    fdr: float = USUAL_FDR,
    permutations: int | None = None,
    as_published: bool = False,
    seed: int = 0,
    gene_info: AnyPath | None = None,
    threads: int | None = None,
) -> pd.DataFrame:
    """Leave each study out in turn, and count the others' calls that it confirms or opposes.

    A row is a method and a study: the `calls` that the study measured, and how many of them have
    a one-sided p of at most 0.05 there, in the same direction or in the other.

    Example:
        >>> import cdep
        >>> table = cdep.replication(cdep.simulate(genes=500).studies, methods="random_effects")
        >>> bool((table["share_confirmed"] > 0.5).all())
        True
    """
    choice = choose_methods(methods, Options(permutations, seed, as_published=as_published))
    level, panel = Cutoffs(fdr).fdr, assemble(studies, choice, threads, gene_info=gene_info)
    require_three(len(panel.studies))
    usable, _ = choice.fitting({study.name: study.roster.design for study in panel.studies})
    tables = [left_out(panel, m, m.fdr_without(panel), level) for m in usable]
    return pd.concat(tables, ignore_index=True)


def left_out(
    panel: Panel, method: Method[MetaResult], fdrs: Iterable[Floats], level: float
) -> pd.DataFrame:
    """`fdrs` is the method's `fdr_without`."""
    rows = []
    with progress("Leaving each study out") as report:
        for study, places, fdr in zip(panel.studies, panel.places, fdrs, strict=True):
            rows.append(_counts(method.name, study, places, fdr <= level))
            report(len(rows) / len(panel.studies))
    return pd.DataFrame(rows).sort_values("study", ignore_index=True)


def validation_tables(panel: Panel, found: Mapping[str, MetaResult]) -> dict[str, pd.DataFrame]:
    """What the studies that were set aside make of each method's calls, and of the signature."""
    if not panel.aside:
        return {}
    aside = sorted(panel.aside, key=lambda each: each[0].name)
    called = {name: _called(result, panel) for name, result in found.items()}
    rows = [_counts(name, *each, calls) for name, calls in called.items() for each in aside]
    anywhere = np.any(list(called.values()), axis=0)
    genes = pd.concat([_genes(panel, *each, anywhere) for each in aside], ignore_index=True)
    tables, main = (
        {"validation": pd.DataFrame(rows), "validation_genes": genes},
        next(iter(found.values())),
    )
    strength = np.full((2, len(panel.genes)), np.nan)
    for row, side in zip(strength, ("up", "down"), strict=True):
        row[panel.genes.get_indexer(main.table.index)] = METHODS[main.method].evidence(
            main.table, side
        )
    sampled = [each for each in aside if can_be_scored(each[0])]
    if parts := [scored(*each, strength, GENES, len(panel.studies)) for each in sampled]:
        signature = Validation.of(parts)
        tables |= {"validation_auc": signature.table, "validation_scores": signature.scores}
    return tables


def _called(result: MetaResult, panel: Panel) -> Flags:
    """Up and down x the panel's genes."""
    calls = result.significant()["direction"]
    return np.array([panel.genes.isin(calls.index[calls == side]) for side in ("up", "down")])


def _signs(study: Evidence, places: Ints, called: Flags) -> tuple[Floats, Floats]:
    """For each of the study's genes, its own z, and 1, -1 or 0 as the others call it."""
    z = study.results[EffectStep()]["z"].astype(float)
    return z, (called[0] * 1.0 - called[1])[places] * ((places >= 0) & ~np.isnan(z))


def _counts(method: str, study: Evidence, places: Ints, called: Flags) -> dict[str, Any]:
    z, signs = _signs(study, places, called)
    agreeing = (z * signs)[signs != 0]
    counts = {
        "confirmed": (agreeing >= _CONFIRMING_Z).sum(),
        "opposed": (agreeing <= -_CONFIRMING_Z).sum(),
    }
    shares = {
        f"share_{name}": n / len(agreeing) if len(agreeing) else np.nan
        for name, n in counts.items()
    }
    return {"method": method, "study": study.name, "calls": len(agreeing), **counts, **shares}


def _genes(panel: Panel, study: Evidence, places: Ints, called: Flags) -> pd.DataFrame:
    """The genes that any method calls, with the one-sided p of the same change in this study."""
    z, signs = _signs(study, places, called)
    rows = np.flatnonzero(signs)
    columns = {
        "study": study.name,
        "gene": panel.genes[places[rows]],
        **({} if panel.symbols is None else {"symbol": panel.symbols[places[rows]]}),
        "direction": np.where(signs[rows] > 0, "up", "down"),
        panel.effect: study.results[EffectStep()]["effect"][rows].astype(float),
        "p": normal_tails((z * signs)[rows])[0],
        "confirmed": (z * signs)[rows] >= _CONFIRMING_Z,
    }
    return pd.DataFrame(columns).sort_values("p", kind="stable")
