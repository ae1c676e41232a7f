"""Random-effects meta-analysis: moderated across genes, or gene by gene."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from cdep._arrays import Arrays, Floats, Ints, Singles
from cdep._core import special
from cdep.errors import InputError, require_choice
from cdep.fdr import false_discovery, joint_false_discovery, normal_tails
from cdep.formats.files import AnyPath
from cdep.meta import heterogeneity, pooling
from cdep.meta.member import Studies
from cdep.meta.method import Findings, Method
from cdep.meta.panel import Block, Panel
from cdep.model.calls import USUAL_FDR
from cdep.model.design import ANY, EFFECTS, Groups, Samples, plain_fit
from cdep.model.results import MetaResult
from cdep.per_study.contrast import Contrast, ratio, t_statistic
from cdep.per_study.effects import EffectStep
from cdep.per_study.moderated_t import one_sided
from cdep.per_study.step import Step, Work
from cdep.sheet.reported import ResultTable

MODERATED = "moderated"
_ESTIMATORS = {"reml": "REML", "dl": "DerSimonian-Laird", "fixed": "fixed effect"}
_HEDGES = "Hedges' g"
# How many times the normal test's threshold counts as having little power.
_POWERLESS = 3


def random_effects(
    studies: Studies,
    *,
    estimator: str | None = None,
    knapp_hartung: bool | None = None,
    gene_info: AnyPath | None = None,
    threads: int | None = None,
) -> MetaResult:
    """Pool each gene's effect over the studies, with weights 1 / (variance + tau2).

    A gene needs two studies. The table has the pooled `effect`, its `standard_error` and 95%
    interval, `tau2`, Cochran's `q`, and `i2` in per cent.

    Args:
        estimator: For tau2. "moderated", the default, gives it a prior that is learnt from all
            genes. "reml", "dl" (DerSimonian-Laird) and "fixed" take each gene alone, and where
            every study has two groups of samples they pool Hedges' g.
        knapp_hartung: Test with t on the gene's studies less one, and a variance from their
            scatter (Knapp and Hartung 2003), though never less than the fixed effect's. It is the
            default for "reml" and "dl". Given with no estimator, either way, it means "reml".

    Example:
        >>> import cdep
        >>> table = cdep.meta.random_effects(cdep.simulate(genes=500).studies).table
        >>> bool((table["tau2"].dropna() >= 0).all())
        True
    """
    return RandomEffects(estimator, knapp_hartung).analyse(studies, gene_info, threads)


@dataclass(frozen=True)
class HedgesStep(Step):
    """g and its variance, where there are two groups. The unit is the spread within groups,
    whatever the blocks and covariates, so that all studies are on one scale."""

    designs = ANY

    def run(self, work: Work) -> Arrays:
        study, fitted = work.study, work.contrast
        if not isinstance(study.design, Groups):
            return {}
        plain = Contrast(**plain_fit(Samples(study.values, study.is_case, 0 * study.blocks)))
        half = np.where(plain.residual_df > 1, plain.residual_df / 2, np.nan)
        correction = np.exp(special.log_gamma(half) - special.log_gamma(half - 0.5)) / np.sqrt(half)
        g = correction * ratio(fitted.fold_change, np.sqrt(plain.variance))
        variance = ratio(fitted.standard_error**2, plain.variance) + ratio(g**2, 2 * plain.size)
        return {"g": np.where(variance > 0, g, np.nan), "variance": variance}

    def of_table(self, table: ResultTable) -> Arrays:
        return {}


@dataclass(frozen=True)
class RandomEffects(Method[MetaResult]):
    estimator: str | None = None
    knapp_hartung: bool | None = None

    name = "random_effects"
    title = "Random effects"
    list_name = "pooled list"

    def __post_init__(self) -> None:
        if self.estimator is None:
            object.__setattr__(
                self, "estimator", MODERATED if self.knapp_hartung is None else "reml"
            )
        require_choice("estimator", self.estimator, (MODERATED, *_ESTIMATORS))
        if self.knapp_hartung is None:
            object.__setattr__(self, "knapp_hartung", self.estimator in ("reml", "dl"))
        super().__post_init__()
        if self.knapp_hartung and self.estimator == MODERATED:
            raise InputError("knapp_hartung goes with the estimators 'reml', 'dl' and 'fixed'.")

    def steps(self) -> tuple[Step, ...]:
        return () if self.estimator == MODERATED else (HedgesStep(),)

    def find(self, panel: Panel) -> Findings:
        pooled, notes = EFFECTS[panel.effect], []
        if self.estimator == MODERATED:
            names = {"ci_low": "low", "ci_high": "high"}
            own = ("effect", "standard_error", *names, "tau2", "q", "i2", "p")
            columns = {name: getattr(panel.pooled, names.get(name, name)) for name in own}
            # One study's effect is in the shared columns, but it is no pooled one.
            alone = np.isnan(panel.pooled.z)
            columns = {name: np.where(alone, np.nan, column) for name, column in columns.items()}
            strength = np.array([panel.pooled.z, -panel.pooled.z])
        else:
            hedges = all(isinstance(study.roster.design, Groups) for study in panel.studies)
            columns = panel.by_blocks(partial(self._gene_by_gene, hedges))
            pooled, strength = _HEDGES if hedges else pooled, -columns["p"]
            notes = list(self._notes(panel.tally["studies_measured"]))
        scope = "these studies" if self.estimator == "fixed" else "studies such as these"
        return Findings(
            f"Tests whether a gene's mean {pooled} over {scope} differs from zero.",
            columns["p"],
            false_discovery(columns["p"]),
            strength,
            columns,
            {"pooled": pooled},
            tuple(notes),
        )

    def rankings_without(self, panel: Panel, whole: Any) -> Iterator[tuple[int, Floats, int]]:
        if self.estimator != MODERATED:
            yield from super().rankings_without(panel, whole)
            return
        for index, z in enumerate(_scores_without_each(panel)):
            yield index, np.array([z, -z]), len(panel.studies) - 1

    def fdr_without(self, panel: Panel) -> Iterator[Floats]:
        if self.estimator != MODERATED:
            return super().fdr_without(panel)
        each = (joint_false_discovery(normal_tails(z)) for z in _scores_without_each(panel))
        return (np.nan_to_num(fdr, nan=1.0) for fdr in each)

    @classmethod
    def citation(cls, result: MetaResult) -> str:
        if result.options["estimator"] == MODERATED:
            return "Ignatiadis and Sen (2023), arXiv:2303.02887"
        if result.options["knapp_hartung"]:
            return "Knapp and Hartung (2003), Statistics in Medicine 22:2693"
        return "DerSimonian and Laird (1986), Controlled Clinical Trials 7:177"

    @classmethod
    def sentence(cls, result: MetaResult, cited: str) -> str:
        pooled, estimator = result.summary.get("pooled", _HEDGES), result.options["estimator"]
        if estimator == MODERATED:
            return (
                f"Each gene's {pooled} was pooled across studies with random effects, the "
                "variance between studies having a prior learnt from all genes (empirical "
                f"partially Bayes {cited})"
            )
        adjusted = ", with the Knapp-Hartung adjustment" * result.options["knapp_hartung"]
        how = _ESTIMATORS[estimator] + adjusted
        return f"Each gene's {pooled} was pooled across studies ({how}) {cited}"

    def _notes(self, studies: Ints) -> Iterator[str]:
        """`studies` holds each gene's number of studies."""
        if not self.knapp_hartung or len(studies := studies[studies > 1]) == 0:
            return
        from scipy.special import ndtri, stdtrit

        usual, p = int(np.median(studies)), USUAL_FDR / len(studies)
        if (needed := -stdtrit(usual - 1, p)) > _POWERLESS * -ndtri(p):
            yield (
                f"With {usual} studies for the typical gene, the Knapp-Hartung test has little "
                f"power: alone, a gene needs t above {needed:,.0f} to reach FDR {USUAL_FDR}. Few "
                "calls do not mean few changes. The default estimator, moderated, has that power."
            )

    def _gene_by_gene(self, hedges: bool, block: Block) -> Arrays:
        if hedges:
            g, variance = (block.matrix(HedgesStep(), name) for name in ("g", "variance"))
        else:
            g, error = (block.matrix(EffectStep(), name) for name in ("effect", "standard_error"))
            variance = error**2
        usable = np.isfinite(g) & (variance > 0) & (variance < np.inf)
        tested, columns = usable.sum(axis=0) >= 2, {}
        # An infinite variance gives a study no weight.
        given = np.where(usable, g, 0)[:, tested], np.where(usable, variance, np.inf)[:, tested]
        for name, values in self._pool(*given).items():
            columns[name] = np.full((*values.shape[:-1], len(tested)), np.nan)
            columns[name][..., tested] = values
        return columns

    def _pool(self, g: Floats, variance: Floats) -> dict[str, Floats]:
        from scipy.special import stdtrit

        df = np.isfinite(variance).sum(axis=0) - 1.0
        q, typical = heterogeneity.cochran(g, variance)
        tau2 = np.maximum(q / df - 1, 0) * typical
        if self.estimator == "reml":
            tau2 = heterogeneity.restricted_likelihood(g, variance)
        i2 = 100 * tau2 / (tau2 + typical)
        if self.estimator == "fixed":
            tau2 = np.zeros_like(tau2)
        weights = 1 / (variance + tau2)
        effect, scatter = heterogeneity.weighted_fit(g, weights)
        variance_of_mean = (scatter / df if self.knapp_hartung else 1) / weights.sum(axis=0)
        # Studies can agree more closely than their own noise allows only by accident.
        error = np.sqrt(np.maximum(variance_of_mean, 1 / (1 / variance).sum(axis=0)))
        test_df = df if self.knapp_hartung else np.full_like(df, np.inf)
        levels, which = np.unique(test_df, return_inverse=True)
        margin = stdtrit(levels, 0.975)[which] * error
        return {
            "effect": effect,
            "standard_error": error,
            "ci_low": effect - margin,
            "ci_high": effect + margin,
            "tau2": tau2,
            "q": q,
            "i2": i2,
            "p": one_sided(t_statistic(effect, error), test_df),
        }


def _scores_without_each(panel: Panel) -> Iterator[Floats]:
    """The prior stays that of all the studies. Only a study's own genes can change without it."""
    changed = [np.empty(len(places), np.float32) for places in panel.places]
    for parts in panel.each_block(partial(_without_each, panel.prior, panel.workers.each)):
        for own, (stretch, z) in zip(changed, parts, strict=True):
            own[stretch] = z
    for own, places in zip(changed, panel.places, strict=True):
        whole = panel.pooled.z.copy()
        whole[places] = own
        yield whole


def _without_each(
    prior: pooling.Prior, threads: int | None, block: Block
) -> list[tuple[slice, Singles]]:
    z = pooling.without_each(block.estimates(), prior, threads)
    return [(at, row[own]) for at, row, own in zip(block.stretches, z, block.places, strict=True)]
