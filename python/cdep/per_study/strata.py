"""Genes that hardly vary in a study, because they lie at its floor or are mostly gaps.

Such a gene cannot get a small p-value, and is the same in other studies. Shuffled with the rest,
it would make the null too weak for the genes that do vary. So a study's terms are shuffled within
strata of genes that vary alike. The strata depend on the groups' sizes but not on their members.
"""

from dataclasses import dataclass

import numpy as np

from cdep._arrays import Arrays, Flags
from cdep.model.design import ANY
from cdep.per_study.step import Step, Work
from cdep.sheet.reported import ResultTable

ORDINARY, SPARSE, VERY_SPARSE, CONSTANT = range(4)

# A sample's least value is a floor if more than this share of its genes have it.
_FLOOR_SHARE = 0.01
# Samples above the floor. With as many as the smaller group, a gene is ordinary in any case.
_ORDINARY_FROM, _SPARSE_FROM = 8, 3


@dataclass(frozen=True)
class StrataStep(Step):
    designs = ANY

    def run(self, work: Work) -> Arrays:
        study, contrast = work.study, work.contrast
        varying = contrast.size.copy()
        for sample in study.values:
            at_floor = sample == np.fmin.reduce(sample)
            if np.count_nonzero(at_floor) > max(_FLOOR_SHARE * len(sample), 1):
                varying -= at_floor
        smaller = min(filter(None, study.design.sizes))
        strata = np.where(varying >= _SPARSE_FROM, SPARSE, VERY_SPARSE).astype(np.uint8)
        strata[varying >= min(smaller, _ORDINARY_FROM)] = ORDINARY
        flat = (contrast.fold_change == 0) & (contrast.residual_squares == 0)
        strata[flat | (varying <= 0)] = CONSTANT
        noise = contrast.standard_error
        known = noise > 0
        logs = np.log(noise, out=np.full(len(noise), np.nan), where=known)
        logs -= np.median(logs[known]) if known.any() else 0
        return {"stratum": strata, "noise": logs.astype(np.float32)}

    def of_table(self, table: ResultTable) -> Arrays:
        return {"stratum": np.full(len(table.genes), ORDINARY, np.uint8)}


def constant_genes(work: Work) -> Flags:
    return np.asarray(work.result(StrataStep())["stratum"] == CONSTANT)
