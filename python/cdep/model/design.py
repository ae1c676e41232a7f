"""What a study asks of its samples, and so how its genes are fitted and its labels permuted."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, Self

import numpy as np

from cdep import _core
from cdep._arrays import Arrays, Flags, Floats, Ints
from cdep._runtime import Runtime
from cdep.errors import InputError, listing

CASE, CONTROL, LEFT_OUT = "case", "control", "left out"
LEAST_GROUP, LEAST_SAMPLES, LEAST_EVENTS = 2, 4, 5
FOLD_CHANGE, CORRELATION, HAZARD = "log2_fold_change", "correlation_z", "log_hazard_ratio"
EFFECTS = {
    FOLD_CHANGE: "log2 fold change",
    CORRELATION: "correlation with the trait (Fisher's z)",
    HAZARD: "log hazard ratio per standard deviation",
}
"""Each kind of effect by its column, in words. Only studies of one kind can be combined."""
_INSEPARABLE = 1e-3


@dataclass(frozen=True)
class Samples:
    """What a kernel that permutes labels reads. `key` seeds its random stream."""

    values: Floats
    is_case: Flags
    blocks: Ints
    key: int = 0


@dataclass(frozen=True, eq=False)
class Design:
    """Each array has an entry a sample. Column j of `covariates` codes `adjusted_for[j]`."""

    outcome: Floats
    blocks: Ints
    covariates: Floats
    adjusted_for: tuple[str, ...] = ()

    name: ClassVar[str]
    effect: ClassVar[str]
    coefficient: ClassVar[str] = FOLD_CHANGE
    """The first column of one study's table."""
    labels: ClassVar[tuple[str, str]]
    """What the samples are called where `is_case`, and elsewhere."""

    @property
    def is_case(self) -> Flags:
        """The design as two groups, for pictures and checks."""
        return self.outcome > 0

    @property
    def compared(self) -> Flags:
        """The samples that bear on the effect. The others tell only of the genes' variances."""
        return np.ones(len(self.outcome), bool)

    @property
    def groups(self) -> list[str]:
        named = np.where(self.compared, np.where(self.is_case, *self.labels), LEFT_OUT)
        return list(map(str, named))

    @property
    def sizes(self) -> tuple[int, int]:
        """How many of the compared samples have each of the `labels`."""
        cases = int((self.is_case & self.compared).sum())
        return cases, int(self.compared.sum()) - cases

    def take(self, kept: Ints) -> Self:
        """Some samples, with their blocks numbered in order of appearance."""
        arrays: dict[str, Any] = {
            n: v[kept] for n, v in vars(self).items() if isinstance(v, np.ndarray)
        }
        _, first, codes = np.unique(arrays["blocks"], return_index=True, return_inverse=True)
        arrays["blocks"] = np.argsort(np.argsort(first))[codes]
        return replace(self, **arrays)

    def permuted(self, rng: np.random.Generator) -> Self:
        """The design with its outcomes dealt at random within each block."""
        dealt = np.empty(len(self.blocks), np.intp)
        dealt[np.argsort(self.blocks, kind="stable")] = np.lexsort(
            (rng.random(len(dealt)), self.blocks)
        )
        return replace(self.take(dealt), blocks=self.blocks, covariates=self.covariates)

    def fit(self, values: Floats, runtime: Runtime) -> Arrays:
        """Each gene's least squares fit, as the fields of a `Contrast`."""
        return _core.regression.linear(values, self.outcome, self.covariates, self.blocks, runtime)

    def permutable(self, values: Floats, runtime: Runtime) -> Samples:
        """Two groups whose labels can be permuted. Only the `TWO_GROUPS` designs have them."""
        raise NotImplementedError

    def check(self) -> None:
        """Refuse a design that can give no answer."""
        if len(self.outcome) < LEAST_SAMPLES:
            raise InputError(f"there are {len(self.outcome)} samples; {LEAST_SAMPLES} are needed.")

    def within_blocks(self, columns: Floats) -> Floats:
        """Samples x anything, less each block's means."""
        totals = np.zeros((self.blocks.max() + 1, columns.shape[1]))
        np.add.at(totals, self.blocks, columns)
        return columns - totals[self.blocks] / np.bincount(self.blocks)[self.blocks, None]

    def _require_separable(self, what: str) -> None:
        """The outcome must vary in some way that the blocks and the covariates do not."""
        columns = self.within_blocks(np.column_stack([self.outcome, self.covariates]))
        blocks = self.blocks.max() + 1
        outcome, covariates, names = columns[:, 0], columns[:, 1:], np.array(self.adjusted_for)
        if not outcome @ outcome > 1e-20 * (self.outcome @ self.outcome):
            raise InputError(f"{what} does not vary{' within any block' * int(blocks > 1)}.")
        spare = len(outcome) - blocks - 1 - np.linalg.matrix_rank(covariates)
        for tried in (*([name] for name in dict.fromkeys(names)), list(dict.fromkeys(names))):
            own = covariates[:, np.isin(names, tried)]
            rest = outcome - own @ np.linalg.lstsq(own, outcome)[0]
            if rest @ rest < _INSEPARABLE * (outcome @ outcome):
                raise InputError(
                    f"the covariate {listing(tried)} cannot be told from {what}: knowing one is "
                    "knowing the other. Leave it out of `covariates`, or leave the study out."
                )
        if spare < 1:
            raise InputError(
                f"{len(outcome)} samples are too few to adjust for {listing(dict.fromkeys(names))}."
            )

    def to_json(self) -> dict[str, Any]:
        plain = {n: v.tolist() if isinstance(v, np.ndarray) else v for n, v in vars(self).items()}
        return {"name": self.name, **plain}

    @staticmethod
    def from_json(described: dict[str, Any]) -> "Design":
        kind = DESIGNS[described["name"]]
        given = {each.name: described[each.name] for each in fields(kind)}
        arrays = {n: np.array(v, float) for n, v in given.items() if n in ("outcome", "event")}
        arrays["blocks"] = np.array(given["blocks"], np.intp)
        shape = len(given["blocks"]), len(given["adjusted_for"])
        arrays["covariates"] = np.array(given["covariates"], float).reshape(shape)
        given |= arrays | {"adjusted_for": tuple(given["adjusted_for"])}
        return kind(**given)


@dataclass(frozen=True, eq=False)
class Groups(Design):
    """Cases, whose outcome is 1, against controls."""

    name, effect, labels = "groups", FOLD_CHANGE, (CASE, CONTROL)

    @property
    def compared(self) -> Flags:
        sizes, cases = np.bincount(self.blocks), np.bincount(self.blocks, self.outcome)
        return np.asarray(((cases > 0) & (cases < sizes))[self.blocks])

    def fit(self, values: Floats, runtime: Runtime) -> Arrays:
        if self.adjusted_for or not self.compared.all():
            return super().fit(values, runtime)
        return plain_fit(Samples(values, self.is_case, self.blocks))

    def permutable(self, values: Floats, runtime: Runtime) -> Samples:
        if self.adjusted_for:
            arrays = (values, self.is_case, self.covariates, self.blocks)
            values = _core.regression.adjusted(*arrays, runtime)
        return Samples(values, self.is_case, self.blocks)

    def check(self) -> None:
        for group, members in ((CASE, self.is_case), (CONTROL, ~self.is_case)):
            if members.sum() < LEAST_GROUP:
                raise InputError(
                    f"the {group} group has {members.sum()} sample(s); "
                    f"each group needs at least {LEAST_GROUP}."
                )
        compared = self.compared
        for group, members in ((CASE, self.is_case), (CONTROL, ~self.is_case)):
            if (members & compared).sum() < LEAST_GROUP:
                raise InputError(
                    f"fewer than {LEAST_GROUP} {group} samples share a block with the other group, "
                    "so blocks and groups cannot be told apart. Check the block, or leave it out."
                )
        if 2 * compared.sum() < len(compared):
            raise InputError(
                f"only {compared.sum()} of {len(compared)} samples share a block with the other "
                "group, so most of the study would be discarded. A block is a patient or a batch; "
                "to adjust for a number such as age, name it in `covariates` instead."
            )
        if self.adjusted_for:
            self._require_separable("the group")


@dataclass(frozen=True, eq=False)
class Ratios(Design):
    """Arrays that each hold log case over control, or with an outcome of -1 the reverse."""

    name, effect, labels = "ratios", FOLD_CHANGE, ("ratio", "ratio")

    def permuted(self, rng: np.random.Generator) -> Self:
        return replace(self, outcome=rng.choice([-1.0, 1.0], len(self.outcome)))

    def fit(self, values: Floats, runtime: Runtime) -> Arrays:
        paired = plain_fit(self.permutable(values, runtime))
        return paired | {"size": np.isfinite(values).sum(axis=0).astype(float)}

    def permutable(self, values: Floats, runtime: Runtime) -> Samples:
        """An array is a pair of samples, and swapping their labels changes its sign."""
        count = len(values)
        pairs = np.concatenate([values * self.outcome[:, None], values * 0])
        return Samples(pairs, np.arange(2 * count) < count, np.tile(np.arange(count), 2))

    def check(self) -> None:
        if self.adjusted_for or self.blocks.any():
            raise InputError("each array of ratios is its own comparison: it takes no covariates.")
        if len(self.outcome) < LEAST_GROUP:
            raise InputError(f"there is {len(self.outcome)} array; {LEAST_GROUP} are needed.")


@dataclass(frozen=True, eq=False)
class Trait(Design):
    """A number that the genes may follow."""

    name, effect, labels = "trait", CORRELATION, ("high", "low")
    coefficient = "slope"

    @property
    def is_case(self) -> Flags:
        middle = np.median(self.outcome)
        return self.outcome > middle if middle < self.outcome.max() else self.outcome == middle

    def check(self) -> None:
        super().check()
        self._require_separable("the trait")


@dataclass(frozen=True, eq=False)
class Survival(Design):
    """The outcome is the time to an event, or where `event` is 0, to the last sight of someone."""

    event: Floats = field(default_factory=lambda: np.zeros(0))

    name, effect, labels = "survival", HAZARD, ("event", "censored")
    coefficient = HAZARD

    @property
    def is_case(self) -> Flags:
        return self.event > 0

    def check(self) -> None:
        super().check()
        if (self.outcome < 0).any():
            raise InputError(
                f"a survival time cannot be negative, and one is {self.outcome.min()}."
            )
        if self.event.sum() < (needed := LEAST_EVENTS + len(self.adjusted_for)):
            raise InputError(
                f"{self.event.sum():.0f} events are too few: its Cox model needs at least {needed}."
            )


@dataclass(frozen=True, eq=False)
class Reported(Design):
    """A table of results, whose samples are not to be had."""

    measures: str = FOLD_CHANGE

    name, labels = "results", (CASE, CONTROL)

    @classmethod
    def of(cls, effect: str) -> "Reported":
        return cls(np.zeros(0), np.zeros(0, np.intp), np.zeros((0, 0)), (), effect)

    @property
    def effect(self) -> str:  # type: ignore[override]
        return self.measures


TWO_GROUPS: tuple[type[Design], ...] = (Groups, Ratios)
LINEAR: tuple[type[Design], ...] = (*TWO_GROUPS, Trait)
SAMPLED: tuple[type[Design], ...] = (*LINEAR, Survival)
ANY: tuple[type[Design], ...] = (*SAMPLED, Reported)
DESIGNS = {kind.name: kind for kind in ANY}


def plain_fit(samples: Samples) -> Arrays:
    """Two groups without covariates, whose fit needs only each block's means."""
    found = _core.contrast(samples)
    size = found.pop("cases") + found.pop("controls")
    return {**found, "size": size}
