"""Covariates and survival, beside limma and R's survival package."""

import cdep
import inputs
import numpy as np
import pandas as pd
from measure import faster, r_seconds, side_by_side, target

GENES = 20_000
GENES_IN_R = 500
# The samples' fields travel to R as the first rows of its matrix.
FIELDS_IN_R = "age <- x[1, ]; sex <- x[2, ]; time <- x[3, ]; event <- x[4, ]; x <- x[-(1:4), ]"


def cohort(size):
    """Expression, and its samples' fields. The first half are the cases, and are older."""
    table, rng = inputs.frame(GENES, size // 2, size // 2), np.random.default_rng(0)
    fields = {
        "age": rng.normal(50 + 8 * (np.arange(size) < size // 2), 10).round(),
        "sex": rng.integers(2, size=size),
        "time": np.ceil(rng.exponential(30, size)),
        "event": rng.random(size) < 0.6,
    }
    return table, pd.DataFrame(fields, table.columns).astype(float)


def seconds_in_r(package, table, fields, code, *, warm):
    values = np.vstack([fields.to_numpy().T, table.to_numpy()])
    return r_seconds(package, values, len(fields) // 2, code, setup=f"{FIELDS_IN_R}; {warm}")


def cox(size, adjusted):
    table, fields = cohort(size)
    covariates = fields[adjusted] if adjusted else None
    study = cdep.Study.of_survival(table, fields["time"], fields["event"], covariates=covariates)
    (ours,) = side_by_side(lambda: cdep.cox(study))
    fit = f"coxph(Surv(time, event) ~ {' + '.join([*adjusted, 'x[g, ]'])})"
    loop = f"for (g in seq_len(nrow(x))) {fit}"
    theirs = seconds_in_r(
        "survival", table[:GENES_IN_R], fields, loop, warm=f"g <- 1; fit <- {fit}"
    )
    label = f"Cox, {size} patients, {len(adjusted)} covariates, against coxph"
    faster(label, ours, theirs and theirs * GENES / GENES_IN_R, least=200)


def studies(size):
    table, fields = cohort(size)
    groups = table.columns[: size // 2], table.columns[size // 2 :]
    adjusted = cdep.Study(table, *groups, covariates=fields[["age", "sex"]])
    return table, fields, adjusted, cdep.Study(table, *groups)


def moderated_t(size):
    table, fields, adjusted, _ = studies(size)
    (ours,) = side_by_side(lambda: cdep.moderated_t(adjusted))
    fit = 'fit <- topTable(eBayes(lmFit(x, cbind(1, age, sex, y))), 4, Inf, sort.by = "none")'
    five = seconds_in_r("limma", table, fields, f"for (again in 1:5) {fit}", warm=fit)
    faster(f"adjusted moderated t, {size} samples, against limma", ours, five and five / 5, least=5)


def rank_product(size):
    _, _, adjusted, plain = studies(size)
    costs = side_by_side(lambda: cdep.rank_product(adjusted), lambda: cdep.rank_product(plain))
    detail = "[{:.4g} s against {:.4g} s]".format(*costs)
    label = f"rank product of {size} samples, with covariates over without"
    target(label, costs[0] / costs[1], most=1.5, detail=detail)


if __name__ == "__main__":
    for patients, names in ((50, []), (200, []), (200, ["age", "sex"])):
        cox(patients, names)
    for samples in (12, 40, 200):
        moderated_t(samples)
    for samples in (12, 40):
        rank_product(samples)
