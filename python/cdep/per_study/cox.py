"""Cox's proportional hazards model, for each gene."""

from dataclasses import dataclass

from cdep import _core
from cdep._arrays import Arrays
from cdep._runtime import runtime
from cdep.fdr import false_discovery, normal_tails
from cdep.model.design import HAZARD, Survival
from cdep.model.results import StudyResult
from cdep.per_study.contrast import ratio
from cdep.per_study.step import Step, Work
from cdep.study import Study


def cox(study: Study, *, threads: int | None = None) -> StudyResult:
    """Each gene's log hazard ratio per standard deviation of its expression, with Wald's test.

    Ties are Efron's, covariates are terms of the model, and blocks are strata. Where a gene
    separates the events, so that the likelihood has no maximum, z is the likelihood ratio's.

    Example:
        >>> import cdep, numpy as np, pandas as pd
        >>> frame = cdep.simulate(genes=200).studies[0].expression
        >>> time = pd.Series(np.arange(frame.shape[1]) + 1, frame.columns)
        >>> study = cdep.Study.of_survival(frame, time, time > 0)
        >>> list(cdep.cox(study).table.columns[:3])
        ['log_hazard_ratio', 'standard_error', 'z']
    """
    work = Work(study, threads)
    found = work.named_result(CoxStep())
    z = ratio(found["effect"], found["standard_error"])
    columns = {HAZARD: found["effect"], "standard_error": found["standard_error"], "z": z}
    p = normal_tails(z)
    return work.tabulate("cox", columns | {"p": p, "fdr": false_discovery(p)})


@dataclass(frozen=True)
class CoxStep(Step):
    """`z` is the likelihood ratio's, which still grows where a gene nearly separates the events."""

    designs = (Survival,)

    def run(self, work: Work) -> Arrays:
        values, design = work.study.values, work.study.design
        given = (design.outcome, design.is_case, design.covariates, design.blocks)
        with runtime(f"Cox models of {work.study.name}", work.threads) as machine:
            found = _core.regression.cox(values, *given, machine)
        unit = found["deviation"]
        return {
            "effect": found["coefficient"] * unit,
            "standard_error": found["standard_error"] * unit,
            "z": found["likelihood_z"],
        }
