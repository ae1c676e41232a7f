"""The other methods, beside NumPy and R."""

import cdep
import inputs
import numpy as np
from cdep.meta.method import assemble
from cdep.meta.registry import METHODS, Options, choose_methods
from measure import faster, note, r_seconds, side_by_side, target

METAFOR = """
for (gene in 1:200) {
  groups <- matrix(x[gene, ], 10)
  m <- colMeans(groups); s <- apply(groups, 2, sd); case <- c(TRUE, FALSE)
  try(rma(measure = "SMD", m1i = m[case], m2i = m[!case], sd1i = s[case], sd2i = s[!case],
          n1i = rep(10, 6), n2i = rep(10, 6), method = "REML", test = "knha"))
}
"""


def matrix_product_counts(values, is_case, permutations):
    """The pooled t rises with the sum over cases, so a float32 product does the same counting."""
    labels = np.random.default_rng(0).permuted(np.tile(is_case, (permutations, 1)), axis=1)
    labels, values = labels.T.astype("f4"), values.astype("f4")
    observed = values @ is_case.astype("f4")
    counts = np.empty((2, len(values)), int)
    for start in range(0, len(values), 128):
        sums, own = values[start : start + 128] @ labels, observed[start : start + 128, None]
        counts[0, start : start + 128] = (sums >= own).sum(axis=1, dtype="u2")
        counts[1, start : start + 128] = (sums <= own).sum(axis=1, dtype="u2")
    return counts


def per_study():
    table = inputs.frame(20_000, 20, 20)
    study, values = inputs.study_of(table, 20), table.to_numpy()
    ours, theirs = side_by_side(
        lambda: cdep.permutation_t(study),
        lambda: matrix_product_counts(values, np.arange(40) < 20, 10_000),
    )
    faster("permutation t against a float32 matrix product", ours, theirs, least=2)
    seconds = r_seconds("multtest", values, 20, 'mt.maxT(x, y, test = "t.equalvar", B = 1000)')
    faster(
        "permutation t against mt.maxT, scaled from 1,000",
        ours,
        seconds and seconds * 10,
        least=300,
    )
    gappy = inputs.study_of(inputs.frame(20_000, 20, 20, gaps=0.15), 20)
    gaps, welch, moderated = side_by_side(
        lambda: cdep.permutation_t(gappy),
        lambda: cdep.permutation_t(study, variance="welch"),
        lambda: cdep.moderated_t(study),
    )
    note(f"permutation t with 15% gaps: {gaps:.3f} s; Welch's: {welch:.3f} s")
    fits = "for (i in 1:10) topTable(eBayes(lmFit(x, cbind(1, y))), 2, Inf)"
    seconds = r_seconds("limma", values, 20, fits)
    faster("moderated t against limma", moderated, seconds and seconds / 10, least=2)
    p = cdep.rank_product(study).table["p_up"]
    note(f"Beta mixture: {side_by_side(lambda: cdep.fit_mixture(p))[0]:.4f} s")


def random_effects():
    tables = list(inputs.frames([(20_000, 10, 10)] * 6))
    studies = inputs.studies_of(tables)
    (ours,) = side_by_side(lambda: cdep.meta.random_effects(studies, estimator="reml"))
    seconds = r_seconds("metafor", np.hstack([table for table, _ in tables]), 0, METAFOR)
    faster(
        "REML against metafor, scaled from 200 genes", ours, seconds and seconds * 100, least=200
    )


def together():
    studies = inputs.studies_of(inputs.frames(inputs.PAPER_SIZED))

    def job(names):
        methods = choose_methods(names, Options()).methods
        panel = assemble(studies, methods, None)
        return [method.combine(panel) for method in methods]

    names = ["all", *METHODS]
    seconds = side_by_side(*(lambda name=name: job(name) for name in names), repeats=3)
    seconds = dict(zip(names, seconds, strict=True))
    target("all methods over CDEP alone, paper-sized", seconds["all"] / seconds["cdep"], most=3)
    note("; ".join(f"{name} {taken:.2f} s" for name, taken in seconds.items()))


def main():
    per_study()
    random_effects()
    together()


if __name__ == "__main__":
    main()
