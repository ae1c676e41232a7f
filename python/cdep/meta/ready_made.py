"""Studies whose samples are not to be had, as tables from limma, DESeq2, edgeR or GEO2R."""

import hashlib
from collections.abc import Iterable, Mapping
from os import PathLike

import numpy as np
import pandas as pd

from cdep.errors import InputError, naming
from cdep.genes.ids import describe_ids
from cdep.meta.method import Method, assemble, counted_once
from cdep.meta.overlap import Roster
from cdep.meta.panel import Panel
from cdep.model.results import MetaResult, StudyResult
from cdep.per_study.evidence import Evidence, FoldChangeStep, gather
from cdep.per_study.step import Step, Work
from cdep.sheet.result_tables import Columns, Table, read_columns
from cdep.study import Study

StudiesOrTables = Iterable[Study | Table] | Mapping[str, Study | Table]


def p_value_panel(
    studies: StudiesOrTables, method: Method[MetaResult], threads: int | None
) -> Panel:
    """The panel for a method whose one step gives p-values, which a table already has."""
    if isinstance(studies, pd.DataFrame | str) or not isinstance(studies, Iterable):
        raise InputError("A meta-analysis needs a list of at least two studies or tables.")
    named = studies.items() if isinstance(studies, Mapping) else _with_names(studies)
    given = [(str(name), item) for name, item in named]
    whole = [item for _, item in given if isinstance(item, Study)]
    if len(whole) == len(given):
        return assemble(whole, [method], threads)
    (step,) = method.steps()
    whole, notes = counted_once(whole) if len(whole) > 1 else (whole, [])
    read = [(name, _read(name, item)) for name, item in given if not isinstance(item, Study)]
    kind = _common_kind([columns for _, columns in read], whole)
    tables = [_evidence(name, columns, kind, step) for name, columns in read]
    first: dict[int, str] = {}
    for table in tables:
        if table.key in first:
            raise InputError(f"Tables {first[table.key]!r} and {table.name!r} are the same.")
        first[table.key] = table.name
    return Panel.of([*(gather(Work(study, threads), [step]) for study in whole), *tables], notes)


def _with_names(items: Iterable[Study | Table]) -> Iterable[tuple[object, Study | Table]]:
    for number, item in enumerate(items, 1):
        if isinstance(item, StudyResult):
            yield item.study, item
        else:
            yield item if isinstance(item, str | PathLike) else f"table {number}", item


def _read(name: str, table: Table) -> Columns:
    with naming(f"Table {name!r}"):
        return read_columns(table)


def _common_kind(tables: list[Columns], studies: list[Study]) -> str | None:
    """The best kind of id that every table and study has. A table often has several."""
    offers = [*(set(table.ids) for table in tables), *({s.namespace.kind} for s in studies)]
    return next((kind for kind in tables[0].ids if all(kind in each for each in offers)), None)


def _evidence(name: str, table: Columns, kind: str | None, step: Step) -> Evidence:
    ids = np.array(table.ids[kind or next(iter(table.ids))], object)
    usable = ~np.isnan(table.p + table.change).any(axis=0) & (ids != "")
    if not usable.any():
        raise InputError(f"Table {name!r}: no row has a gene, a fold change and a p-value.")
    numbers = pd.DataFrame({"change": table.change, "up": table.p[0], "down": table.p[1]})
    rows = numbers[usable].groupby(ids[usable])
    least, probes = rows[["up", "down"]].min().to_numpy().T, rows.size().to_numpy()
    # The least of a gene's k probes had k chances to be small (Sidak's correction).
    with np.errstate(divide="ignore"):
        p = np.where(probes == 1, least, -np.expm1(probes * np.log1p(-least)))
    changes = rows["change"].median()
    genes = changes.index.astype(str).rename("gene")
    content = p.tobytes() + changes.to_numpy().tobytes()
    key = int.from_bytes(hashlib.blake2b(content, digest_size=8).digest())
    results = {FoldChangeStep(): {"fold_change": changes.to_numpy()}, step: {"p": p}}
    return Evidence(name, key, genes, None, describe_ids(genes.tolist()), Roster(), (), results)
