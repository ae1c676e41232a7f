"""Score samples with a result's genes, and test the score on studies that did not choose them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cdep._arrays import SIDES, Flags, Floats, Ints
from cdep._runtime import progress
from cdep.enrichment.gene_lists import leading
from cdep.errors import InputError, listing, naming, require_share, require_whole
from cdep.evaluation.robustness import require_three
from cdep.meta.member import require_studies
from cdep.meta.method import Method, assemble
from cdep.meta.panel import Panel
from cdep.meta.registry import Options, one_method
from cdep.model.results import MetaResult, labels
from cdep.model.run import Results
from cdep.per_study.contrast import ratio
from cdep.per_study.effects import EffectStep
from cdep.per_study.sketch import SketchStep, standardised
from cdep.study import Study

GENES = 50
"""A signature's size in each direction."""


@dataclass(frozen=True, eq=False, repr=False)
class Validation:
    """`scores` has a row a sample. `table` has a row a study, with its `auc`, the signature
    `genes` that it measured, and the number of studies that they were `chosen_from`."""

    scores: pd.DataFrame
    table: pd.DataFrame

    @property
    def auc(self) -> float:
        """The mean over the studies."""
        return float(self.table["auc"].mean())

    def roc(self, study: str) -> pd.DataFrame:
        """A study's ROC curve."""
        own = self.scores[self.scores["study"] == study]
        if own.empty:
            raise InputError(f"{study!r} is not one of {listing(self.table['study'])}.")
        return roc(own["score"], own["group"] == "case")

    def __repr__(self) -> str:
        return f"Mean AUC {self.auc:.2f}\n{self.table.to_string(index=False, max_rows=20)}"


@dataclass(frozen=True, eq=False, repr=False)
class Signature:
    """`genes` has a row a gene, with its `name` and `sign`. `studies` chose them."""

    genes: pd.DataFrame
    studies: tuple[str, ...]

    def score(self, samples: Study | pd.DataFrame) -> "pd.Series[float]":
        """Each sample's mean z-score over the genes, with the down genes' negated.

        `samples` is a study, or genes x samples in log units, by id or by symbol. Genes are
        standardised over these samples, without their labels; absent genes are left out.
        """
        values, signs = self._measured(samples)
        centred = values.sub(values.mean(axis=1), axis=0)
        z = ratio(centred.to_numpy(float), values.std(axis=1, ddof=0).to_numpy(float)[:, None])
        return pd.Series(_mean_signed(z.T, signs), values.columns, name="score")

    def validate(self, studies: Study | Iterable[Study]) -> Validation:
        """ROC and AUC on new studies. One that helped to choose the genes is refused."""
        parts = []
        for study in require_studies([studies] if isinstance(studies, Study) else studies):
            with naming(f"Study {study.name!r}"):
                if study.name in self.studies:
                    raise InputError(
                        "it helped to choose these genes, so its AUC would be too high. "
                        "Use leave_one_study_out, or a new study."
                    )
                scores, genes = np.asarray(self.score(study)), len(self._measured(study)[1])
            scored = (study.name, study.samples, study.is_case, scores, genes, len(self.studies))
            parts.append(_Scored(*scored))
        return _validation(parts)

    def _measured(self, samples: Study | pd.DataFrame) -> tuple[pd.DataFrame, Floats]:
        frame = samples.expression if isinstance(samples, Study) else samples
        ids = frame.index.astype(str)
        keys = max(self.genes.index, pd.Index(self.genes["name"]), key=lambda k: ids.isin(k).sum())
        if not ids.isin(keys).any():
            raise InputError(
                f"none of the signature's genes ({listing(self.genes.index, 3)}) is among "
                f"these ({listing(ids[:3])})."
            )
        if frame.shape[1] < 2:
            raise InputError("a score compares samples, so it needs at least two.")
        values = frame.set_axis(ids)[ids.isin(keys)].groupby(level=0).mean()
        signs = self.genes["sign"].groupby(keys).mean()[values.index]
        return values, signs.to_numpy(float)

    def __repr__(self) -> str:
        up = (self.genes["sign"] > 0).sum()
        return f"Signature({up} genes up, {len(self.genes) - up} down)"


def signature(
    result: MetaResult | Results, *, genes: int = GENES, fdr: float | None = None
) -> Signature:
    """A result's leading `genes` in each direction; with `fdr`, only those at or below it.

    Example:
        >>> import cdep
        >>> from cdep.evaluation.signatures import signature
        >>> new, *others = cdep.simulate(genes=1000).studies
        >>> signature(cdep.meta.cdep(others), genes=20).validate(new).auc
        1.0
    """
    require_whole("genes", genes, 1, 10**6)
    result = leading(result)
    table = result.table
    if fdr is not None:
        require_share("fdr", fdr)
        table = result.significant(fdr)
    chosen = _leaders(table, genes)
    if chosen.empty:
        raise InputError(f"No gene is significant at FDR {fdr}. Leave `fdr` out to take the best.")
    return Signature(chosen, result.studies)


def _leaders(table: pd.DataFrame, genes: int) -> pd.DataFrame:
    top = table[table["direction"].isin(SIDES)].groupby("direction").head(genes)
    signs = np.where(top["direction"] == "up", 1, -1)
    return pd.DataFrame({"name": labels(top), "sign": signs}, top.index)


def roc(scores: ArrayLike, is_case: ArrayLike) -> pd.DataFrame:
    """The rates of false and true positives as the `threshold` falls through the scores."""
    values, cases = np.asarray(scores, float), np.asarray(is_case, bool)
    values, cases = values[~np.isnan(values)], cases[~np.isnan(values)]
    thresholds = np.append(np.inf, np.unique(values)[::-1])
    columns = {"threshold": thresholds}
    for name, group in (("false_positive_rate", ~cases), ("true_positive_rate", cases)):
        reached = group.sum() - np.searchsorted(np.sort(values[group]), thresholds)
        columns[name] = ratio(reached.astype(float), group.sum())
    return pd.DataFrame(columns)


def auc(scores: ArrayLike, is_case: ArrayLike) -> float:
    """The chance that a case scores above a control; a tie counts half."""
    curve = roc(scores, is_case)
    area = np.trapezoid(curve["true_positive_rate"], curve["false_positive_rate"])
    return round(float(area), 12) if len(curve) > 1 else np.nan


def leave_one_study_out(
    studies: Iterable[Study],
    *,
    method: str = "cdep",
    genes: int = GENES,
    permutations: int | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Validation:
    """Score each study with the leading genes of the others, among those that it measured.

    Example:
        >>> import cdep
        >>> from cdep.evaluation.signatures import leave_one_study_out
        >>> leave_one_study_out(cdep.simulate(genes=1000).studies).auc > 0.95
        True
    """
    require_whole("genes", genes, 1, 10**6)
    chosen = one_method(method, Options(permutations, seed))
    panel = assemble(studies, [chosen], threads, checks=[SketchStep()])
    return held_out(panel, chosen, chosen.combine(panel), genes)


def held_out(
    panel: Panel, method: Method[MetaResult], whole: MetaResult, genes: int = GENES
) -> Validation:
    """`leave_one_study_out` on a panel whose studies have a `SketchStep` result."""
    require_three(len(panel.studies))
    shared, parts = panel.tally["studies_measured"] > 1, []
    with progress("Testing the signature") as report:
        for index, strength, chosen_from in method.rankings_without(panel, whole):
            study, places = panel.studies[index], panel.places[index]
            if (sketch := study.results.get(SketchStep())) is None:
                continue
            usable = shared[places] & ~np.isnan(study.results[EffectStep()]["effect"])
            up, down = strength[:, places]
            best = [_greatest(a, usable & (a > b), genes) for a, b in ((up, down), (down, up))]
            signs = np.repeat([1.0, -1.0], list(map(len, best)))
            scores = _mean_signed(standardised(sketch, np.concatenate(best)), signs)
            samples, is_case = study.roster.samples, study.roster.design.is_case
            parts.append(_Scored(study.name, samples, is_case, scores, len(signs), chosen_from))
            report(len(parts) / len(panel.studies))
    return _validation(parts)


def _greatest(scores: Floats, usable: Flags, count: int) -> Ints:
    rows = np.flatnonzero(usable)
    if len(rows) > count:
        rows = rows[scores[rows] >= np.partition(scores[rows], -count)[-count]]
    return rows[np.argsort(-scores[rows], kind="stable")[:count]]


def _mean_signed(z: Floats, signs: Floats) -> Floats:
    return ratio(np.nansum(z * signs, axis=1), np.isfinite(z).sum(axis=1))


@dataclass(frozen=True)
class _Scored:
    study: str
    samples: tuple[str, ...]
    is_case: Flags
    scores: Floats
    genes: int
    chosen_from: int


def _validation(parts: list[_Scored]) -> Validation:
    samples, studies = [], []
    for part in sorted(parts, key=lambda part: part.study):
        groups = np.where(part.is_case, "case", "control").tolist()
        rows = sorted(zip(groups, part.samples, part.scores, strict=True))
        samples += [(part.study, sample, group, score) for group, sample, score in rows]
        sizes = (groups.count("case"), groups.count("control"), part.genes, part.chosen_from)
        studies.append((part.study, auc(part.scores, part.is_case), *sizes))
    return Validation(
        pd.DataFrame(samples, columns=["study", "sample", "group", "score"]),
        pd.DataFrame(
            studies, columns=["study", "auc", "cases", "controls", "genes", "chosen_from"]
        ),
    )
