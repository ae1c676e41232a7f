"""What each study says of each gene."""

from dataclasses import dataclass, fields

import numpy as np

from cdep._arrays import Ints, Singles


@dataclass(frozen=True)
class Estimates:
    """Studies x genes, NaN where a study lacks the gene.

    Attributes:
        effect: The log2 fold change, or another design's effect.
        error: Its moderated standard error.
        z: The signed normal score of the study's moderated test.
        information: The effect's precision were the gene's variance 1, such as n1 n0 / (n1 + n0).
    """

    effect: Singles
    error: Singles
    z: Singles
    information: Singles

    def __post_init__(self) -> None:
        for field in fields(self):
            values = np.ascontiguousarray(getattr(self, field.name), dtype=np.float32)
            object.__setattr__(self, field.name, values)

    def take(self, genes: Ints) -> "Estimates":
        return Estimates(*(values.take(genes, axis=1) for values in vars(self).values()))

    def log_noise(self) -> Singles:
        """The log of the gene's variance in each study, whatever the study's size."""
        with np.errstate(all="ignore"):
            logs = np.log(self.error * self.error * self.information)
        logs[np.isinf(logs)] = np.nan
        return logs

    def typical_information(self) -> float:
        """The median over the studies, each at its best-measured gene."""
        best = np.fmax.reduce(self.information, axis=1, initial=0)
        usable = best[(best > 0) & np.isfinite(best)]
        return float(np.median(usable)) if len(usable) else 1.0
