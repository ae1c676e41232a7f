"""CDEP: the consistent differential expression pattern (Tsoi 2011)."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cdep._arrays import SIDES, Arrays, Floats
from cdep.errors import require_choice
from cdep.meta import likelihood
from cdep.meta.likelihood import FalsePositiveStep
from cdep.meta.method import Method
from cdep.meta.nulls.shuffle import Shuffled, shuffle_test
from cdep.meta.nulls.strata import StrataStep, strata_with_noise
from cdep.meta.panel import Panel
from cdep.model.results import USUAL_FDR, MetaResult
from cdep.per_study.contrast import ratio
from cdep.per_study.mixture import Mixture
from cdep.per_study.rank_product import RankProductStep
from cdep.study import Study

_NULL_GRID = 121
_WORST_R_HAT = 1.05


def cdep(
    studies: Iterable[Study],
    *,
    permutations: int = 1000,
    seed: int = 0,
    null: str | None = None,
    mixture: str = "map",
    as_published: bool = False,
    threads: int | None = None,
) -> "CdepResult":
    """Find the genes that the studies call, in one direction, more consistently than chance.

    Each study's rank product gives each gene an FDR, F. At a threshold l, the likelihood that a
    gene's calls are all false is the product over studies of r where F < l and 1 - r elsewhere,
    r being the study's false positive rate. The score is minus its log, averaged over l with
    density 2 - 2l. Its FDR comes from shuffling F among the genes within each study.

    Args:
        null: The rank product's null: "labels", or "genes" (the default as published).
        mixture: How the Beta mixture is fitted: "map", or "mcmc" with PyMC.
        as_published: Use the paper's null, and shuffle filled-in values too.

    Example:
        >>> import cdep
        >>> simulation = cdep.simulate(genes=2000)
        >>> called = cdep.meta.cdep(simulation.studies).significant(fdr=0.05)
        >>> bool((simulation.truth.loc[called.index, "kind"] == "consistent").mean() > 0.9)
        True
    """
    null = default_null(as_published) if null is None else null
    return Cdep(permutations, seed, null, mixture, as_published).analyse(studies, threads)


def default_null(as_published: bool) -> str:
    return "genes" if as_published else "labels"


@dataclass(frozen=True, eq=False, repr=False)
class CdepResult(MetaResult):
    """A `MetaResult` that can explain each gene's score."""

    @property
    def lowest_fdr(self) -> float:
        """The least FDR that a gene called as strongly as any, in every study, could get."""
        return float(min(self.summary[f"lowest_fdr_{side}"] for side in SIDES))

    def explain(self, gene: str) -> pd.DataFrame:
        """A row a study: the gene's fold change, and for each direction its F and its share of
        the score. Where a study lacks the gene, F is that study's median."""
        place = self._places([gene])
        f = self._filled_f(place)
        terms = _terms(f, self.arrays["rates"])[..., 0]
        columns = {"log2_fold_change": self.arrays["fold_change"][:, place[0]]}
        for side, side_f, side_terms in zip(SIDES, f[..., 0], terms, strict=True):
            columns |= {f"f_{side}": side_f, f"share_{side}": ratio(side_terms, side_terms.sum())}
        return pd.DataFrame(columns, pd.Index(self.studies, name="study"), dtype=float).sort_index()

    def q_curves(self, genes: Iterable[str], *, side: str = "up") -> pd.DataFrame:
        """Q, the minus log likelihood, as genes x FDR thresholds."""
        require_choice("side", side, SIDES)
        genes = [genes] if isinstance(genes, str) else list(genes)
        f, row = self._filled_f(self._places(genes)), SIDES.index(side)
        q = likelihood.minus_log_likelihood(f[row], self.arrays["rates"][row])
        return pd.DataFrame(q, genes, pd.Index(likelihood.THRESHOLDS, name="threshold"))

    def mixture(self, study: str, *, side: str = "up") -> Mixture:
        """The Beta mixture that was fitted to one study's p-values."""
        require_choice("study", study, self.studies)
        require_choice("side", side, SIDES)
        at = SIDES.index(side), self.studies.index(study)
        diagnostics = (None if np.isnan(v) else float(v) for v in self.arrays["diagnostics"][at])
        return Mixture(self.arrays["weights"][at], self.arrays["shapes"][at], *diagnostics)

    def _places(self, genes: list[str]) -> NDArray[np.intp]:
        return self.genes.get_indexer(pd.Index([self.gene_id(gene) for gene in genes]))

    def _filled_f(self, places: NDArray[np.intp]) -> NDArray[Any]:
        f = self.arrays["f"][..., places]
        return np.where(np.isnan(f), self.arrays["median_f"][..., None], f)


@dataclass(frozen=True)
class Cdep(Method[CdepResult]):
    permutations: int = 1000
    seed: int = 0
    null: str = "labels"
    mixture: str = "map"
    as_published: bool = False

    name = "cdep"
    title = "CDEP"
    citation = "Tsoi et al. (2011), BMC Bioinformatics 12:438"
    result_type = CdepResult

    def steps(self) -> tuple[FalsePositiveStep, StrataStep]:
        ranks = RankProductStep(self.permutations, self.null, self.seed)
        return FalsePositiveStep(ranks, self.mixture), StrataStep()

    def combine(self, panel: Panel, threads: int | None) -> CdepResult:
        step, _ = self.steps()
        kept = ("median_f", "rates", "weights", "shapes", "diagnostics", "histogram")
        arrays: Arrays = {name: panel.stack(step, name) for name in kept}
        arrays["f"] = panel.matrix(step, "f", np.float32)
        arrays["fold_change"] = panel.fold_changes.astype(np.float32)
        shuffled, arrays["null_scores"] = self._shuffle(arrays, panel, threads)
        arrays["null_p"] = shuffled.probe_p
        fdr = shuffled.fdr
        lowest = np.minimum(shuffled.probe_p[:, -1] * len(panel.genes), np.nanmin(fdr, axis=1))
        return self.result(
            panel,
            "Tests whether the studies agree on a gene's change, in one direction, "
            "more than they would by chance.",
            panel.tabulate(fdr, shuffled.scores, {"score": shuffled.scores}),
            summary={f"lowest_fdr_{side}": float(v) for side, v in zip(SIDES, lowest, strict=True)},
            notes=_notes(lowest, arrays["diagnostics"][..., 0], panel.names),
            arrays=arrays,
        )

    def _shuffle(
        self, arrays: Arrays, panel: Panel, threads: int | None
    ) -> tuple[Shuffled, Floats]:
        """The shuffle, and the scores that it was probed at, up to the best that a gene can get."""
        terms = _terms(arrays["f"], arrays["rates"])
        fills = _terms(arrays["median_f"][..., None], arrays["rates"])
        lacking = ~panel.measured
        np.copyto(terms, fills, where=lacking)
        probes = np.linspace(0, terms.max(axis=2).sum(axis=1, dtype=float), _NULL_GRID, axis=1)
        offsets = np.zeros((2, len(panel.genes)))
        if not self.as_published:
            # A platform's gaps are no accident, so the filled-in values stay where they are.
            offsets = terms.sum(axis=1, where=lacking, dtype=float)
            np.copyto(terms, np.nan, where=lacking)
        shuffled = shuffle_test(
            terms,
            strata=None if self.as_published else strata_with_noise(panel),
            offsets=offsets,
            scales=np.where(lacking.all(axis=0), np.nan, 1.0),
            probes=probes,
            permutations=self.permutations,
            seed=self.seed,
            threads=threads,
        )
        return shuffled, probes


def _terms(f: NDArray[Any], rates: Floats) -> NDArray[np.float32]:
    tables = likelihood.terms_by_level(rates).astype(np.float32)
    terms = np.empty(f.shape, np.float32)
    for at in np.ndindex(f.shape[:2]):
        terms[at] = tables[at].take(likelihood.level(f[at]))
    return terms


def _notes(lowest: Floats, r_hat: Floats, names: tuple[str, ...]) -> Iterator[str]:
    for side, value in zip(SIDES, lowest, strict=True):
        if value > USUAL_FDR:
            yield (
                f"Even a gene called {side} in every study could not get below FDR {value:.2g}: "
                "so much agreement is common by chance here. See the replicability method."
            )
    for name, worst in zip(names, r_hat.max(axis=0), strict=True):
        if worst > _WORST_R_HAT:
            yield f"The mixture's chains for study {name!r} disagree (R-hat {worst:.2f})."
