"""What all methods share: per-study steps, then one test of their results."""

import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
import pandas as pd

from cdep._arrays import Arrays, Flags, Floats
from cdep._workers import Workers
from cdep.errors import InputError, listing
from cdep.fdr import joint_false_discovery
from cdep.formats.files import AnyPath
from cdep.meta.agreement import reversed_tables
from cdep.meta.assembly import Assembly
from cdep.meta.member import Studies, members_of
from cdep.meta.panel import Panel
from cdep.model.calls import Cutoffs, directions
from cdep.model.chart import Figure
from cdep.model.design import Design, Reported
from cdep.model.results import MetaResult
from cdep.per_study.step import Step, by_side
from cdep.sheet.studies import with_options
from cdep.study import Study

Result = TypeVar("Result", bound=MetaResult, covariant=True)
# Studies of fewer values are nearly all Python, which threads only slow.
_WORTH_A_THREAD = 20_000
KINDS: dict[str, "type[Method[MetaResult]]"] = {}
"""Every method that has been imported, by name."""
MOST_RERUNS = 10


@dataclass(frozen=True)
class Findings:
    """A method's test of a panel. Arrays are up and down x its genes, and NaN where untested.

    Attributes:
        p: One-sided, from which the FDR over both directions comes, unless `joint` gives it.
        fdr: Within each direction, as the method's paper defines it.
        strength: Greatest first, it settles equal FDRs.
        columns: The method's own columns of the table.
        listed: The genes that the table has, if not all.
        tested: Those that could have been called, if not all that have a p.
    """

    hypothesis: str
    p: Floats
    fdr: Floats
    strength: Floats
    columns: Mapping[str, Any]
    summary: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    arrays: Arrays = field(default_factory=dict)
    joint: Floats | None = None
    listed: Flags | None = None
    tested: Flags | None = None

    @property
    def joint_fdr(self) -> Floats:
        joint = joint_false_discovery(self.p) if self.joint is None else self.joint
        return np.nan_to_num(joint, nan=1.0)


@dataclass(frozen=True)
class Method(Generic[Result]):
    """A method with its options, which are its fields. A subclass registers itself by `name`."""

    name: ClassVar[str]
    title: ClassVar[str]
    list_name: ClassVar[str] = ""
    """What its calls are called, if they belong on a report's first screen."""
    result_type: ClassVar[type[Any]] = MetaResult

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "name" in vars(cls):
            KINDS[cls.name] = cls

    def __post_init__(self) -> None:
        for each in fields(self):
            value = getattr(self, each.name)
            if each.type in (bool, bool | None) and not isinstance(value, bool | np.bool_ | None):
                raise InputError(f"{each.name} must be true or false, not {value!r}.")
        # A step checks its options as it is made, so a bad one is refused before any work.
        self.steps()

    def steps(self) -> tuple[Step, ...]:
        raise NotImplementedError

    def find(self, panel: Panel) -> Findings:
        raise NotImplementedError

    def require_count(self, studies: int) -> None:
        """Refuse a number of studies that the options do not fit, before the long work."""

    def explained(self, found: Findings, panel: Panel, cutoffs: Cutoffs) -> Findings:
        """The findings with whatever only a reader needs."""
        return found

    @classmethod
    def citation(cls, result: MetaResult) -> str:
        raise NotImplementedError

    @classmethod
    def sentence(cls, result: MetaResult, cited: str) -> str:
        """What was done, for a manuscript, without a full stop. `cited` is a reference's mark."""
        return f"We also ran {cls.title} {cited}"

    @classmethod
    def figures(cls, result: Any) -> Iterable[Figure]:
        """The method's own diagnostics, for the report."""
        return ()

    @classmethod
    def evidence(cls, table: pd.DataFrame, side: str) -> Floats:
        """What ranks the genes of one direction; more is stronger."""
        return np.asarray(-np.log10(table[f"p_{side}"].to_numpy(float).clip(1e-300)))

    def for_ranking(self, panel: Panel) -> Self | None:
        """A quick form that only orders the genes. None where even that is slow."""
        return self

    def rankings_without(self, panel: Panel, whole: Any) -> Iterator[tuple[int, Floats, int]]:
        """For each study: its index, every gene's `strength` without it, and from how many studies.

        Past `MOST_RERUNS` studies, they are left out a group at a time.
        """
        reruns, quick = min(len(panel.studies), MOST_RERUNS), self.for_ranking(panel) or self
        for number in range(reruns):
            others = panel.without(panel.names[number::reruns])
            strength = _on_all_genes(quick.find(others).strength, others, panel, np.nan)
            for index in range(number, len(panel.studies), reruns):
                yield index, strength, len(others.studies)

    def fdr_without(self, panel: Panel) -> Iterator[Floats]:
        """For each study in turn, every gene's joint FDR without it."""
        return (self.rerun_without(panel, name) for name in panel.names)

    def rerun_without(self, panel: Panel, name: str) -> Floats:
        others = panel.without([name])
        return _on_all_genes(self.find(others).joint_fdr, others, panel, 1.0)

    def objection(self, designs: Mapping[str, Design]) -> str | None:
        """Why this method cannot use some of the studies."""
        steps = self.steps()
        unfit = {n: d for n, d in designs.items() if not all(step.takes(d) for step in steps)}
        if tables := [name for name, design in unfit.items() if isinstance(design, Reported)]:
            return f"{self.name} needs samples, and {listing(tables)} gives only results"
        if unfit:
            design = next(iter(unfit.values())).name
            return f"{self.name} needs two groups, and the design of {listing(unfit)} is {design}"
        return None

    def require_fitting(self, designs: Mapping[str, Design]) -> None:
        if objection := self.objection(designs):
            raise InputError(f"{objection}. Use random_effects, replicability or combine_pvalues.")
        self.require_count(len(designs))

    def analyse(self, studies: Studies, gene_info: AnyPath | None, threads: int | None) -> Result:
        return self.combine(assemble(studies, [self], threads, gene_info=gene_info))

    def combine(self, panel: Panel, cutoffs: Cutoffs | None = None) -> Result:
        cutoffs = cutoffs or Cutoffs()
        found = self.explained(self.find(panel), panel, cutoffs)
        listed = slice(None) if found.listed is None else found.listed
        joint = found.joint_fdr
        tested = ~np.isnan(np.fmin(*found.p)) if found.tested is None else found.tested
        shared: Arrays = {"joint_fdr": joint, "tested": tested, "pooled_z": panel.pooled.z}
        shared = {name: each[..., listed] for name, each in shared.items()}
        made: Result = self.result_type(
            self.name,
            found.hypothesis,
            _table(found, joint, panel, cutoffs.fdr),
            panel.per_study,
            asdict(self),
            found.summary,
            (*found.notes, *panel.notes),
            {**found.arrays, **shared, "prior": panel.prior.to_array()},
            cutoffs,
            panel.former_symbols,
        )
        return made


@dataclass(frozen=True)
class Choice:
    """`optional` names the methods that nobody asked for by name."""

    methods: list[Method[MetaResult]]
    optional: Collection[str] = ()

    def fitting(self, designs: Mapping[str, Design]) -> tuple[list[Method[MetaResult]], list[str]]:
        """The methods that can use all the studies, and a note for each of the others."""
        usable, notes = [], []
        for method in self.methods:
            if method.name in self.optional and (objection := method.objection(designs)):
                notes.append(f"{objection}; so it was not run.")
            else:
                method.require_fitting(designs)
                usable.append(method)
        return usable, notes


def steps_of(methods: Iterable[Method[MetaResult]]) -> tuple[Step, ...]:
    return tuple(dict.fromkeys(step for method in methods for step in method.steps()))


def assemble(
    studies: Studies,
    methods: list[Method[MetaResult]] | Choice,
    threads: int | None,
    *,
    checks: Iterable[Step] = (),
    gene_info: AnyPath | None = None,
) -> Panel:
    """The panel that `methods` need, of studies that are in memory."""
    members = members_of(studies)
    sizes = [member.study.values.size for member in members if isinstance(member.study, Study)]
    workers = Workers(threads, reads_ahead=max(sizes, default=0) >= _WORTH_A_THREAD)
    assembly = Assembly(with_options(None, gene_info=gene_info), workers)
    assembly.settle(members)
    usable, _ = (methods if isinstance(methods, Choice) else Choice(methods)).fitting(
        assembly.designs
    )
    panel = assembly.panel(steps_of(usable), checks)
    if flagged := reversed_tables(panel):
        panel = replace(panel, notes=(*panel.notes, *flagged))
    for note in panel.notes:
        warnings.warn(note, stacklevel=4)
    return panel


def _on_all_genes(values: Floats, some: Panel, panel: Panel, filler: float) -> Floats:
    whole = np.full((2, len(panel.genes)), filler)
    whole[
        :, slice(None) if len(some.genes) == len(panel.genes) else panel.genes.isin(some.genes)
    ] = values
    return whole


def _table(found: Findings, joint: Floats, panel: Panel, level: float) -> pd.DataFrame:
    pooled, effect = panel.pooled, panel.effect
    direction, note = directions(joint, pooled.effect, level)
    columns = {
        "direction": direction,
        "fdr": joint.min(axis=0),
        **by_side({"fdr": np.nan_to_num(found.fdr, nan=1.0)}),
        effect: pooled.effect,
        f"{effect}_low": pooled.low,
        f"{effect}_high": pooled.high,
        "i2": pooled.i2,
        **panel.tally,
        **by_side(found.columns),
        "note": note,
        **({} if panel.symbols is None else {"symbol": panel.symbols}),
    }
    strength = np.nan_to_num(found.strength, nan=-np.inf)
    strength = np.where(
        direction == "both", strength.max(axis=0), np.where(direction == "up", *strength)
    )
    order = np.lexsort((-np.nan_to_num(np.abs(pooled.z)), -strength, columns["fdr"]))
    order = order if found.listed is None else order[found.listed[order]]
    return pd.DataFrame(
        {name: column[order] for name, column in columns.items()}, panel.genes[order]
    )
