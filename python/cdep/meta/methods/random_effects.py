"""Random-effects meta-analysis of Hedges' g."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from cdep._arrays import Arrays, Flags, Floats, Ints
from cdep.errors import require_choice
from cdep.fdr import false_discovery
from cdep.meta import heterogeneity
from cdep.meta.method import Method
from cdep.meta.nulls.strata import ORDINARY, StrataStep, strata_of
from cdep.meta.panel import Panel
from cdep.model.results import USUAL_FDR, MetaResult
from cdep.per_study.contrast import Samples, contrast, ratio, t_statistic
from cdep.per_study.moderated_t import one_sided
from cdep.per_study.step import Step, Work
from cdep.study import Study

_NO_SCATTER = 1e-18
# How many times the normal test's threshold counts as having little power.
_POWERLESS = 3


def random_effects(
    studies: Iterable[Study], *, estimator: str = "reml", knapp_hartung: bool | None = None
) -> MetaResult:
    """Pool each gene's standardised mean difference, with weights 1 / (variance + tau2).

    A gene needs two studies. The table has the pooled `effect`, its `standard_error` and 95%
    interval, `tau2`, Cochran's `q`, and `i2` in per cent.

    Args:
        estimator: For tau2: "reml", "dl" (DerSimonian-Laird), or "fixed" for none.
        knapp_hartung: Test with t on the gene's studies less one, and a variance from their
            scatter (Knapp and Hartung 2003). The default, except for a fixed effect.

    Example:
        >>> import cdep
        >>> table = cdep.meta.random_effects(cdep.simulate(genes=500).studies).table
        >>> bool((table["tau2"].dropna() >= 0).all())
        True
    """
    adjusted = estimator != "fixed" if knapp_hartung is None else knapp_hartung
    return RandomEffects(estimator, adjusted).analyse(studies, None)


@dataclass(frozen=True)
class HedgesStep(Step):
    """g and its variance. Blocks make the difference more precise, but the unit stays the spread
    within groups, so that paired and unpaired studies are on one scale."""

    def run(self, work: Work) -> Arrays:
        from scipy.special import gammaln

        blocked = work.contrast
        plain = contrast(Samples.of(work.study).unblocked()) if work.study.blocks.any() else blocked
        half = np.where(plain.residual_df > 1, plain.residual_df / 2, np.nan)
        correction = np.exp(gammaln(half) - gammaln(half - 0.5)) / np.sqrt(half)
        g = correction * ratio(blocked.fold_change, np.sqrt(plain.variance))
        variance = ratio(blocked.standard_error**2, plain.variance)
        variance += ratio(g**2, 2 * (plain.cases + plain.controls))
        return {"g": np.where(variance > 0, g, np.nan), "variance": variance}


@dataclass(frozen=True)
class RandomEffects(Method[MetaResult]):
    estimator: str = "reml"
    knapp_hartung: bool = True

    name = "random_effects"
    title = "Random effects"
    citation = "Knapp and Hartung (2003), Statistics in Medicine 22:2693"

    def steps(self) -> tuple[HedgesStep, StrataStep]:
        require_choice("estimator", self.estimator, ("reml", "dl", "fixed"))
        return HedgesStep(), StrataStep()

    def combine(self, panel: Panel, threads: int | None) -> MetaResult:
        g, variance = (panel.matrix(HedgesStep(), name) for name in ("g", "variance"))
        usable = np.isfinite(g)
        tested = usable.sum(axis=0) >= 2
        # An infinite variance gives a study no weight.
        fitted = self._pool(
            np.where(usable, g, 0)[:, tested],
            np.where(usable, variance, np.inf)[:, tested],
            (usable & (strata_of(panel) > ORDINARY)).any(axis=0)[tested],
        )
        columns = {}
        for name, values in fitted.items():
            columns[name] = np.full((*values.shape[:-1], len(tested)), np.nan)
            columns[name][..., tested] = values
        scope = "these studies" if self.estimator == "fixed" else "studies such as these"
        return self.result(
            panel,
            f"Tests whether a gene's mean standardised change over {scope} differs from zero.",
            panel.tabulate(false_discovery(columns["p"]), -columns["p"], columns),
            notes=self._notes(usable.sum(axis=0)[tested]),
        )

    def _notes(self, studies: Ints) -> Iterator[str]:
        """`studies` holds each tested gene's number of studies."""
        from scipy.special import ndtri, stdtrit

        if not self.knapp_hartung or len(studies) == 0:
            return
        usual, p = int(np.median(studies)), USUAL_FDR / len(studies)
        if (needed := -stdtrit(usual - 1, p)) > _POWERLESS * -ndtri(p):
            yield (
                f"With {usual} studies for the typical gene, the Knapp-Hartung test has little "
                f"power: alone, a gene needs t above {needed:,.0f} to reach FDR {USUAL_FDR}. Few "
                "calls do not mean few changes. Read the effects, and see cdep or replicability."
            )

    def _pool(self, g: Floats, variance: Floats, sparse: Flags) -> dict[str, Floats]:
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
        inflation = scatter / df if self.knapp_hartung else np.ones_like(df)
        # Values at a floor or coarsely rounded give studies nearly the same g by accident.
        inflation = np.where(sparse | (scatter < _NO_SCATTER), inflation.clip(1), inflation)
        error = np.sqrt(inflation / weights.sum(axis=0))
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
