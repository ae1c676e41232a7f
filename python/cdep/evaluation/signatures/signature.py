"""A result's leading genes, as a score for samples."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cdep._arrays import SIDES, Floats
from cdep.enrichment.gene_lists import leading
from cdep.errors import InputError, listing, naming, require_whole
from cdep.evaluation.signatures.accuracy import Scored, Validation
from cdep.formats.files import AnyPath
from cdep.formats.frames import row_ids
from cdep.genes.gene_info import read_gene_info
from cdep.genes.ids import HUMAN, SYMBOL, describe_ids, kind_of
from cdep.genes.rows import plain_ids
from cdep.genes.translation import MAPPABLE
from cdep.meta.member import require_studies
from cdep.model.design import Ratios
from cdep.model.results import MetaResult, labels
from cdep.model.run import Results
from cdep.ncbi.gene_files import locate_gene_info
from cdep.per_study.contrast import ratio
from cdep.sheet.studies import with_options
from cdep.study import Study

GENES = 50
"""A signature's size in each direction."""


@dataclass(frozen=True, eq=False, repr=False)
class Signature:
    """`genes` has a row a gene, with its `name` and `sign`. `studies` chose them."""

    genes: pd.DataFrame
    studies: tuple[str, ...]

    def score(
        self, samples: Study | pd.DataFrame, *, gene_info: AnyPath | None = None
    ) -> "pd.Series[float]":
        """Each sample's mean z-score over the genes, with the down genes' negated.

        `samples` is a study, or genes x samples in log units. Genes are matched by id or symbol,
        or else through `gene_info`, and are standardised over these samples without their labels.
        """
        return _scores(*self._measured(samples, gene_info))

    def validate(
        self, studies: Study | Iterable[Study], *, gene_info: AnyPath | None = None
    ) -> Validation:
        """ROC and AUC on new studies. One that helped to choose the genes is refused."""
        parts = []
        for study in require_studies([studies] if isinstance(studies, Study) else studies):
            with naming(f"Study {study.name!r}"):
                if study.name in self.studies:
                    raise InputError(
                        "it helped to choose these genes, so its AUC would be too high. "
                        "Use leave_one_study_out, or a new study."
                    )
                if isinstance(study.design, Ratios):
                    raise InputError("arrays of ratios have no groups to tell apart.")
                values, signs = self._measured(study, gene_info)
            scores, sizes = (
                np.asarray(_scores(values, signs), np.float64),
                (len(signs), len(self.studies)),
            )
            parts.append(Scored(study.name, study.samples, study.design, scores, *sizes))
        return Validation.of(parts)

    def _measured(
        self, samples: Study | pd.DataFrame, gene_info: AnyPath | None
    ) -> tuple[pd.DataFrame, Floats]:
        if not isinstance(samples, Study | pd.DataFrame):
            raise InputError(f"samples is a Study or a DataFrame, not {type(samples).__name__}.")
        frame = samples.expression if isinstance(samples, Study) else samples
        if frame.shape[1] < 2:
            raise InputError("a score compares samples, so it needs at least two.")
        ids = row_ids(frame.index)
        ours, theirs = (
            [self.genes.index.tolist(), self.genes["name"].tolist()],
            [plain_ids(ids, kind_of(ids))],
        )
        if isinstance(samples, Study) and samples.symbols is not None:
            theirs.append(samples.symbols.fillna("").tolist())
        pairs = [(a, b) for a in ours for b in theirs]
        if gene_info or not any(set(a) & set(b) for a, b in pairs):
            pairs += _as_entrez_ids(ours[0], theirs[0], gene_info)
        keys, rows = map(pd.Index, max(pairs, key=lambda pair: len({*pair[0]} & {*pair[1]} - {""})))
        if not (matched := rows.isin(keys) & (rows != "")).any():
            raise InputError(
                f"none of the signature's genes ({listing(self.genes.index, 3)}) is among "
                f"these ({listing(ids[:3])}). For another kind of id, give gene_info."
            )
        values = frame.set_axis(rows)[matched].groupby(level=0).mean()
        return values, self.genes["sign"].groupby(keys).mean()[values.index].to_numpy(float)

    def __repr__(self) -> str:
        up = (self.genes["sign"] > 0).sum()
        return f"Signature({up} genes up, {len(self.genes) - up} down)"


def signature(
    result: MetaResult | Results, *, genes: int = GENES, fdr: float | None = None
) -> Signature:
    """A result's leading `genes` in each direction; with `fdr`, only those at or below it.

    Example:
        >>> import cdep
        >>> from cdep.evaluation.signatures import signature
        >>> new, *others = cdep.simulate(genes=1000).studies
        >>> signature(cdep.meta.cdep(others), genes=20).validate(new).auc
        1.0
    """
    require_whole("genes", genes, 1, 10**6)
    result = leading(result)
    table = result.table
    if fdr is not None:
        table = result.significant(fdr)
    chosen = leaders(table, genes)
    if chosen.empty:
        raise InputError(f"No gene is significant at FDR {fdr}. Leave `fdr` out to take the best.")
    return Signature(chosen, result.studies)


def leaders(table: pd.DataFrame, genes: int) -> pd.DataFrame:
    top = table[table["direction"].isin(SIDES)].groupby("direction").head(genes)
    signs = np.where(top["direction"] == "up", 1, -1)
    return pd.DataFrame({"name": labels(top), "sign": signs}, top.index)


def mean_signed(z: Floats, signs: Floats) -> Floats:
    return ratio(np.nansum(z * signs, axis=1), np.isfinite(z).sum(axis=1))


def _scores(values: pd.DataFrame, signs: Floats) -> "pd.Series[float]":
    centred = values.sub(values.mean(axis=1), axis=0)
    z = ratio(centred.to_numpy(float), values.std(axis=1, ddof=0).to_numpy(float)[:, None])
    return pd.Series(mean_signed(z.T, signs), values.columns, name="score")


def _as_entrez_ids(
    ours: list[str], theirs: list[str], gene_info: AnyPath | None
) -> list[tuple[list[str], list[str]]]:
    spaces = describe_ids(ours), describe_ids(theirs)
    if not gene_info and not all(space.kind in MAPPABLE for space in spaces):
        return []
    species = spaces[0].species or spaces[1].species
    path = locate_gene_info(species or HUMAN, with_options(None, gene_info=gene_info))
    table, kinds = (
        read_gene_info(path, species),
        [s.kind if s.kind in MAPPABLE else SYMBOL for s in spaces],
    )
    a, b = (
        [id_ or "" for id_ in table.entrez_ids(*each)]
        for each in zip((ours, theirs), kinds, strict=True)
    )
    return [(a, b)]
