"""Each gene's effect in one study, on a scale that all studies of its design share."""

from dataclasses import dataclass

import numpy as np

from cdep._arrays import Arrays, Floats
from cdep.fdr import normal_scores
from cdep.model.design import ANY, Survival, Trait
from cdep.model.effects import EFFECT_ARRAYS
from cdep.per_study.contrast import ratio, t_statistic
from cdep.per_study.cox import CoxStep
from cdep.per_study.moderated_t import ModeratedTStep
from cdep.per_study.step import Step, Work
from cdep.sheet.reported import ResultTable

# A typical gene's standard deviation in log2 units, from which a table's size is guessed.
_USUAL_DEVIATION = 0.35


@dataclass(frozen=True)
class EffectStep(Step):
    """The arrays of `StudyEffects`. Every method's table and every forest plot need them."""

    designs = ANY

    def run(self, work: Work) -> Arrays:
        design = work.study.design
        if isinstance(design, Survival):
            found = work.result(CoxStep())
            return _packed(**found, df=np.inf, information=design.event.sum())
        tested, fit = work.result(ModeratedTStep(guarded=True)), work.contrast
        z = normal_scores(tested["p"])
        if isinstance(design, Trait):
            t, size = t_statistic(fit.fold_change, fit.standard_error), fit.residual_df - 1
            # Fisher's z of the partial correlation t / sqrt(t^2 + df).
            effect = np.arcsinh(ratio(t, np.sqrt(fit.residual_df))).clip(-10, 10)
            size = size.clip(0.5)
            return _packed(effect, standard_error=size**-0.5, z=z, df=np.inf, information=size)
        error, df = tested["standard_error"], tested["df"]
        return _packed(fit.fold_change, standard_error=error, z=z, df=df, information=fit.weight)

    def of_table(self, table: ResultTable) -> Arrays:
        known = table.error[table.error > 0]
        size = (_USUAL_DEVIATION / np.median(known)) ** 2 if len(known) else 1.0
        z, error = normal_scores(table.p), table.error
        return _packed(table.change, standard_error=error, z=z, df=np.inf, information=size)


def _packed(effect: Floats, **others: Floats | float) -> Arrays:
    others["information"] = np.clip(others["information"], 1e-3, 6e4)
    others["df"] = np.where(np.asarray(others["df"]) > 6e4, np.inf, others["df"])
    arrays, gaps = {"effect": effect, **others}, np.isnan(effect)
    return {n: np.where(gaps, np.nan, arrays[n]).astype(kind) for n, kind in EFFECT_ARRAYS.items()}
