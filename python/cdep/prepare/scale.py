"""Whether values are counts, linear or logs, and of which base."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cdep._arrays import Floats
from cdep.errors import InputError, require_choice
from cdep.formats.h5ad import COUNTS_LAYER
from cdep.genes.ids import ENSEMBL, ENTREZ, PROBE, SYMBOL
from cdep.genes.rows import Rows
from cdep.model.decision import GIVEN, Decision
from cdep.prepare.gaps import impossible_cells, missing_value_codes, name_cells
from cdep.prepare.shape import Shape, sampled, sorted_quantile, take_rows
from cdep.prepare.stated import Claims, claims_of
from cdep.prepare.units import base_of, z_scores

SCALES = ("log", "log2", "log10", "ln", "linear", "counts")
# What multiplies each kind of logarithm to make it log2.
TO_LOG2 = {"log": 1.0, "log10": math.log2(10), "ln": math.log2(math.e)}
MANY_ZEROS = 0.01
_HIGHEST_LOG = 40
_STEADY_NOISE = 0.3
_ASK = "Set scale to log2, log10, ln, linear or counts."


@dataclass(frozen=True)
class Scaled:
    """A table's scale ("counts", "linear", "log", "log10" or "ln"; "log" is base 2).

    `values` are as given, but for gaps in place of missing-value codes and impossible cells.
    """

    scale: str
    values: Floats
    decisions: tuple[Decision, ...]

    @property
    def is_log(self) -> bool:
        return self.scale in TO_LOG2


def holds_counts(
    values: Floats, rows: Rows, *, scale: str | None, from_array: bool, stated: str
) -> bool:
    """Whether `prepare` would take this matrix for counts."""
    kept = take_rows(values, rows.positions)
    scaled = scale_of_kept(kept, rows, scale, from_array=from_array, stated=stated, samples=())
    return scaled.scale == "counts"


def scale_of_kept(
    values: Floats,
    rows: Rows,
    scale: str | None,
    *,
    from_array: bool,
    stated: str,
    samples: Sequence[str],
) -> Scaled:
    """Row i of `values` is the table's row `rows.positions[i]`."""
    if scale is not None:
        require_choice("scale", scale, SCALES)
    clean, shape, ends = _without_codes(values, rows.hashes[rows.positions])
    claims = claims_of(stated)
    if scale is None and stated == COUNTS_LAYER and ends[0] >= 0 and shape.whole > 0.2:
        scaling = Decision("scale", "counts", f"the values are {stated}")
    elif scale is None:
        scaling = _detect(clean, shape, rows.kind, from_array, claims)
    else:
        scaling = Decision("scale", "log" if scale == "log2" else scale, GIVEN)
    logs = scaling.choice in TO_LOG2
    if logs and scale is not None and stated == COUNTS_LAYER:
        raise InputError(f"scale is {scale}, but the values are {stated}. Leave scale out.")
    decisions = [scaling, *(z_scores(shape, claims) if logs else [])]
    if (cells := impossible_cells(clean, shape, ends, logs=logs)) is not None:
        clean = np.where(cells, np.nan, clean)
    if clean is not values:
        gaps = np.isnan(clean)
        decisions.append(name_cells(values, gaps & ~np.isnan(values), rows, samples))
        if empty := np.count_nonzero(gaps.all(axis=0)):
            raise InputError(
                f"{empty} sample(s) hold only missing-value codes or impossible values. "
                "Leave them out."
            )
    return Scaled(scaling.choice, clean, tuple(decisions))


def detect_scale(values: Floats, id_kind: str, *, from_array: bool, stated: str = "") -> Decision:
    """The scale of a table whose rows have not been matched to genes."""
    clean, shape, _ = _without_codes(values, np.arange(len(values), dtype=np.uint64))
    return _detect(clean, shape, id_kind, from_array, claims_of(stated))


def _without_codes(
    values: Floats, hashes: NDArray[np.uint64]
) -> tuple[Floats, Shape, tuple[float, float]]:
    """The values with gaps for missing-value codes, their shape, and their least and greatest."""
    shape, ends = _measured(values, hashes)
    if codes := missing_value_codes(values, shape, ends):
        values = np.where(np.isin(values, codes), np.nan, values)
        shape, ends = _measured(values, hashes)
    return values, shape, ends


def _measured(values: Floats, hashes: NDArray[np.uint64]) -> tuple[Shape, tuple[float, float]]:
    for shape in (Shape(take_rows(values, sampled(hashes))), Shape(values)):
        if len(shape.ordered):
            return shape, (np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None))
    raise InputError("0 genes have values. Check the gene ids, and the platform if there is one.")


def _detect(values: Floats, shape: Shape, kind: str, from_array: bool, claims: Claims) -> Decision:
    _require_one_scale(shape)
    may_be_reads = shape.at(0) >= 0 and not from_array and kind != PROBE
    if may_be_reads and shape.whole == 1 and shape.zeros >= 0.001:
        reason = f"the values are whole numbers, and {shape.zeros:.1%} are zero"
        return Decision("scale", "counts", reason)
    if exact := _logs_of_shares(values, shape):
        return exact
    linear = _why_linear(shape, claims)
    if (linear is None) != claims.logged:
        _refuse_conflict(shape, claims)
    if linear is None:
        return base_of(shape, claims)
    if may_be_reads and (counts := _why_counts(values, shape, kind)):
        return Decision("scale", "counts", counts)
    return Decision("scale", "linear", linear)


def _refuse_conflict(shape: Shape, claims: Claims) -> None:
    """Where the file says one thing and the shape another, only a decisive shape is believed."""
    low, top = shape.at(0.01), shape.at(0.99)
    if claims.logged is None or top > _HIGHEST_LOG:
        return
    if claims.logged or (low >= 0 and not shape.growth < _STEADY_NOISE):
        said, seen = ("logs", "linear") if claims.logged else ("linear", "like logs")
        raise InputError(
            f"the file says that its values are {said}, but they look {seen}: "
            f"most lie from {low:.3g} to {top:.3g}. {_ASK}"
        )


def _require_one_scale(shape: Shape) -> None:
    if len(shape.values) < 100 or shape.ordered[-1] < 100:
        return
    highest = np.fmax.reduce(shape.values, axis=0)
    logs = (highest < 25) & ((shape.values > 2).mean(axis=0) > 0.5)
    if logs.any() and (linear := (shape.values > 100).mean(axis=0) > 0.05).any():
        raise InputError(
            f"{logs.sum()} sample(s) look like logs, and {linear.sum()} like linear values. "
            "Put them on one scale; or if they are, set scale."
        )


def _logs_of_shares(values: Floats, shape: Shape) -> Decision | None:
    """log(1 + x), where each sample's x add up to a power of ten, gives its base away."""
    if shape.ordered[0] != 0 or shape.ordered[-1] > 20:
        return None
    for scale, factor in TO_LOG2.items():
        totals = (np.nansum(np.exp2(sample.clip(0, 20) * factor) - 1) for sample in values.T)
        if all(min(abs(total / size - 1) for size in (1e4, 1e6)) < 0.005 for total in totals):
            reason = "they are log(1 + x), where each sample's x add up to the same round number"
            return Decision("scale", scale, reason)
    return None


def _why_linear(shape: Shape, claims: Claims) -> str | None:
    """None for logs. Linear values have a long upper tail, and noise that grows with them."""
    middle, top = shape.at(0.5), shape.at(0.99)
    if shape.at(0.01) < 0 and shape.skew < 3:
        if max(shape.at(0.9), -shape.at(0.1)) < _HIGHEST_LOG:
            return None
        if shape.at(0.25) < 0:
            raise InputError(
                "the values are too large for logs, and too often negative for intensities. "
                "Supply values that have not been centred, or set scale."
            )
    if shape.at(0.9) > _HIGHEST_LOG or (top > _HIGHEST_LOG and not shape.growth < _STEADY_NOISE):
        return f"the values reach {top:.3g} (99th percentile), which logs do not"
    if shape.at(0) > 0 and shape.zeros < MANY_ZEROS and _too_low_for_logs(shape, claims):
        return f"the values are all positive, around {middle:.2g}, and skewed as ratios are"
    if len(shape.values) < 45 or shape.tail < 1.6 or top < 3 * middle or shape.growth < 0.5:
        return None
    # log(1 + x) of small x is nearly linear, so values with zeros must be plainer.
    if shape.tail < (3 if shape.zeros or np.isnan(shape.growth) else 2):
        if claims.logged:
            return None
        if claims.logged is None and shape.zeros:
            raise InputError(
                f"the values reach {top:.3g}, and are too skewed for logs but too little for "
                f"linear values. {_ASK}"
            )
    return "the values have a long upper tail, and their noise grows with them"


def _too_low_for_logs(shape: Shape, claims: Claims) -> bool:
    """Logs that came this near to zero would reach it."""
    low, middle, top = shape.at(0.01), shape.at(0.5), shape.at(0.99)
    if middle > 1.33 or len(shape.ordered) < 100:
        return False
    if middle < 0.75:
        return shape.tail > 1.1 and (shape.growth > 0.6 or top < 3 * middle)
    mirrored = abs(math.log(low * top / middle**2)) < 0.5 * math.log(top / low)
    skewed = top - middle > 1.2 * (middle - low)
    # Ratios this wide have a long tail, which log2(FPKM + 1) around 1 has not.
    short_tailed = top > 3 * middle and shape.tail < (1.5 if claims.logged else 1.3)
    return mirrored and skewed and not short_tailed


def _why_counts(values: Floats, shape: Shape, kind: str) -> str | None:
    """In doubt, None: linear values get nearly the same treatment, and lose no genes by it."""
    if shape.whole == 1:
        # Rounded intensities are whole too, but have a floor or probe ids, and like totals.
        floored = shape.ordered[0] > 1 and shape.ordered[0] == sorted_quantile(shape.ordered, 0.02)
        totals = np.nansum(values, axis=0)
        like_reads = kind in (ENSEMBL, ENTREZ, SYMBOL) or totals.max() > 1.5 * totals.min()
        return (
            "the values are whole numbers, and look like reads"
            if like_reads and not floored
            else None
        )
    if shape.zeros < MANY_ZEROS or np.allclose(np.nansum(values, axis=0), 1e6, rtol=0.02):
        return None
    if shape.whole > 0.2 and shape.ordered[-1] > 1000 and shape.at(0.5) >= 5:
        return f"estimated counts: {shape.whole:.0%} of those above zero are whole"
    if 0.25 < sorted_quantile(shape.positive, 0.01) < 2 and shape.positive.mean() > 200:
        return f"scaled counts: {shape.zeros:.0%} are zero, and the others start near one read"
    return None
