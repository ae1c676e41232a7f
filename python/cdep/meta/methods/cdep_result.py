"""CDEP's result, which can explain each gene's score."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cdep._arrays import SIDES, Ints
from cdep.errors import require_choice
from cdep.meta import likelihood
from cdep.model.results import MetaResult
from cdep.per_study.contrast import ratio
from cdep.per_study.mixture import Mixture


@dataclass(frozen=True, eq=False, repr=False)
class CdepResult(MetaResult):
    """`arrays["f"]` is laid out like those of `per_study`."""

    @property
    def lowest_fdr(self) -> float:
        """The least FDR that a gene called as strongly as any, in every study, could get."""
        return float(min(self.summary[f"lowest_fdr_{side}"] for side in SIDES))

    def explain(self, gene: str) -> pd.DataFrame:
        """A row a study: the gene's fold change, and for each direction its F and its share of
        the score. Where a study lacks the gene, F is that study's median."""
        place = self._places([gene])
        f = self.filled_f(place)
        tables = likelihood.terms_by_level(self.arrays["rates"])
        terms = np.take_along_axis(tables, likelihood.level(f), axis=2)[..., 0]
        columns: dict[str, NDArray[Any]] = {
            self.effect: self.per_study.at(self.per_study.arrays["effect"], place)[:, 0]
        }
        for side, side_f, side_terms in zip(SIDES, f[..., 0], terms, strict=True):
            columns |= {f"f_{side}": side_f, f"share_{side}": ratio(side_terms, side_terms.sum())}
        return pd.DataFrame(columns, pd.Index(self.studies, name="study"), dtype=float).sort_index()

    def q_curves(self, genes: Iterable[str], *, side: str = "up") -> pd.DataFrame:
        """Q, the minus log likelihood, as genes x FDR thresholds."""
        require_choice("side", side, SIDES)
        genes = [genes] if isinstance(genes, str) else list(genes)
        f, row = self.filled_f(self._places(genes)), SIDES.index(side)
        q = likelihood.minus_log_likelihood(f[row], self.arrays["rates"][row])
        return pd.DataFrame(q, genes, pd.Index(likelihood.THRESHOLDS, name="threshold"))

    def mixture(self, study: str, *, side: str = "up") -> Mixture:
        """The Beta mixture that was fitted to one study's p-values."""
        require_choice("study", study, self.studies)
        require_choice("side", side, SIDES)
        at = SIDES.index(side), self.studies.index(study)
        diagnostics = (None if np.isnan(v) else float(v) for v in self.arrays["diagnostics"][at])
        return Mixture(self.arrays["weights"][at], self.arrays["shapes"][at], *diagnostics)

    def _places(self, genes: list[str]) -> Ints:
        return self.genes.get_indexer(pd.Index([self.gene_id(gene) for gene in genes]))

    def filled_f(self, places: Ints) -> NDArray[Any]:
        """Up and down x studies x some genes, with a study's median where it lacks one."""
        f = self.per_study.at(self.arrays["f"], places)
        return np.where(np.isnan(f), self.arrays["median_f"][..., None], f)
