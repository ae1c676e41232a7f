"""Single cells, which are not samples until each subject's are summed."""

from itertools import compress
from typing import Any

import numpy as np

from cdep._arrays import Floats, Ints
from cdep.errors import InputError, listing, naming
from cdep.formats.h5ad import counts_layer
from cdep.model.decision import Decision
from cdep.prepare.cohort import Cohort

_LEAST_CELLS, _SAMPLED_CELLS = 100, 500
_LEAST_IN_A_SUM = 10
_ROWS_AT_ONCE = 20_000
# Of the genes that some sample has, a bulk sample lacks up to about 60%, and a cell 80 to 95%.
_ZEROS_OF_CELLS, _READS_OF_CELLS = 0.7, 50_000


def is_anndata(frame: object) -> bool:
    return hasattr(frame, "obs_names") and hasattr(frame, "X")


def refuse_cells(values: Floats) -> None:
    """`values` is genes x samples, or an even sample of them."""
    if values.shape[1] < _LEAST_CELLS:
        return
    some = values[:, :: -(-values.shape[1] // _SAMPLED_CELLS)]
    if not (some == 0).any():
        return
    some = some[(some > 0).any(axis=1)]
    zeros = np.median((some == 0).mean(axis=0)) if some.size else 0
    if zeros > _ZEROS_OF_CELLS or (zeros > 0.1 and _are_few_reads(some)):
        raise InputError(
            f"these look like single cells ({zeros:.0%} of a typical one's values are zero), and "
            "the cells of one donor are not independent samples. Name each one's donor in "
            "`subject` to sum them. If they really are samples, give their own names as `subject`."
        )


def _are_few_reads(values: Floats) -> bool:
    shallow = np.median(np.nansum(values, axis=0)) < _READS_OF_CELLS
    return bool(shallow and (values == values.round()).all())


def without_thin_sums(cohort: Cohort) -> Cohort:
    """The sum of a few cells is mostly zeros, which would pass for low expression."""
    sizes = np.bincount(cohort.members)
    enough = sizes >= _LEAST_IN_A_SUM
    # Replicates of a bulk sample are never so many.
    if sizes.mean() < _LEAST_IN_A_SUM or enough.all():
        return cohort
    thin = listing(compress(cohort.samples, ~enough), len(sizes))
    reason = f"they have fewer than {_LEAST_IN_A_SUM} cells: {thin}"
    design, kept = cohort.design.take(np.flatnonzero(enough)), enough[cohort.members]
    with naming(f"without the samples of fewer than {_LEAST_IN_A_SUM} cells"):
        design.check()
    return Cohort(
        list(compress(cohort.columns, kept)),
        np.cumsum(enough)[cohort.members[kept]] - 1,
        tuple(compress(cohort.samples, enough)),
        design,
        (*cohort.decisions, Decision("incomplete", f"{np.sum(~enough)} left out", reason)),
    )


def summed_cells(data: Any, cohort: Cohort, *, has_subjects: bool, are_counts: bool) -> Any:
    """An AnnData with a row for each of the cohort's samples. A sparse one is never made dense."""
    from anndata import AnnData

    rows = data.obs_names.get_indexer_for(cohort.columns)
    if len(rows) > len(cohort.columns):
        raise InputError("some observations share a name. Call obs_names_make_unique() first.")
    layer = counts_layer(data)
    if (matrix := data.layers[layer] if layer else data.X) is None:
        raise InputError("the AnnData has no values in X.")
    some = matrix[np.sort(rows[:: -(-len(rows) // _SAMPLED_CELLS)])]
    if not has_subjects:
        refuse_cells(_dense(some).T)
    some = some.data if hasattr(some, "toarray") else np.asarray(some)
    sizes = np.bincount(cohort.members)[:, None]
    summing = are_counts or layer or bool((some == some.round()).all())
    # A mean of logarithms would follow how many zeros each cell has.
    logged = not summing and "log1p" in data.uns and sizes.max() > 1
    totals = _sums(matrix, rows, cohort.members, logged=logged)
    values = totals if summing else np.log1p(totals / sizes) if logged else totals / sizes
    summed = AnnData(
        values, var=data.var, uns=dict(data.uns), layers={"counts": values} if layer else {}
    )
    summed.obs_names = list(cohort.samples)
    return summed


def _sums(matrix: Any, rows: Ints, members: Ints, *, logged: bool) -> Floats:
    from scipy import sparse

    shape = members.max() + 1, matrix.shape[0]
    owners = sparse.csc_array((np.ones(len(rows)), (members, rows)), shape)
    totals = np.zeros((shape[0], matrix.shape[1]))
    for start in range(0, shape[1], _ROWS_AT_ONCE):
        if (own := owners[:, start : start + _ROWS_AT_ONCE]).nnz:
            part = matrix[start : start + _ROWS_AT_ONCE]
            totals += _dense(own.tocsr() @ (np.expm1(part) if logged else part))
    return totals


def _dense(matrix: Any) -> Floats:
    return np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix, float)
