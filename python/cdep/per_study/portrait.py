"""A few numbers for each sample, by which a reader can judge it against the others."""

from dataclasses import dataclass

import numpy as np

from cdep._arrays import Arrays, Floats
from cdep.per_study.sketch import SketchStep
from cdep.per_study.step import Step, Work

VARIABLE_GENES = 1000
QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
_MOST_SORTED_GENES = 5000


@dataclass(frozen=True)
class PortraitStep(Step):
    """Samples x two principal `components`, the share of variance that each has `explained`,
    and samples x `QUANTILES` of expression."""

    def run(self, work: Work) -> Arrays:
        values, sketch = work.study.values, work.result(SketchStep())
        genes = np.argsort(-np.nan_to_num(sketch["deviation"]), kind="stable")[:VARIABLE_GENES]
        components, explained = _principal(np.nan_to_num(values[:, genes] - sketch["mean"][genes]))
        ordered = np.sort(values[:, :: -(-values.shape[1] // _MOST_SORTED_GENES)], axis=1)
        last = (~np.isnan(ordered)).sum(axis=1, keepdims=True) - 1
        quantiles = np.take_along_axis(ordered, np.rint(last * QUANTILES).astype(np.intp), axis=1)
        found = {"components": components, "explained": explained, "quantiles": quantiles}
        # Rounded, since a matrix product's last digits depend on the number of threads.
        return {name: (each.round(3) + 0).astype(np.float32) for name, each in found.items()}


def _principal(centred: Floats) -> tuple[Floats, Floats]:
    """From the smaller of the two matrices of products. A component's largest value is positive."""
    wide = centred.shape[0] <= centred.shape[1]
    variances, vectors = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
    leading, vectors = variances[:-3:-1].clip(0), vectors[:, :-3:-1]
    scores = vectors * np.sqrt(leading) if wide else centred @ vectors
    scores *= np.sign(scores[np.abs(scores).round(6).argmax(axis=0), range(len(leading))])
    lacking = 2 - len(leading)
    shares = leading / max(variances.sum(), 1e-300)
    return np.pad(scores, ((0, 0), (0, lacking))), np.pad(shares, (0, lacking))
