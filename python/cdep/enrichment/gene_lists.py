"""A result's genes by name, and as the lists that GSEA and KEGG's mapper take."""

from collections.abc import Iterable
from os import PathLike

import numpy as np
import pandas as pd

from cdep._arrays import SIDES
from cdep.errors import InputError, as_path
from cdep.formats.tsv import as_text
from cdep.genes.ids import ENTREZ, kind_of
from cdep.meta.registry import METHODS
from cdep.model.results import MetaResult, labels
from cdep.model.run import Results

# Lighter than the plots' colours, since KEGG writes a gene's name on its colour in black.
_KEGG_COLOURS = {"up": "#E69F00", "down": "#56B4E9", "both": "#CC79A7"}
_TIE_BREAK = 1e-6


def leading(result: MetaResult | Results) -> MetaResult:
    """A method's result, or that of a run's first method."""
    if not isinstance(result, MetaResult | Results):
        raise InputError(f"expected a method's or a run's results, not {type(result).__name__}.")
    return result.main if isinstance(result, Results) else result


def ranking(result: MetaResult | Results, *, symbols: bool = True) -> "pd.Series[float]":
    """Every tested gene, from the most surely up to the most surely down.

    The value is the evidence for up less that for down: CDEP's score, Meta-Profile's count, or
    else -log10 p. The fold change settles ties. Of genes with one symbol, the strongest is kept.
    """
    result = leading(result)
    table = result.table
    up, down = (METHODS[result.method].evidence(table, side) for side in SIDES)
    values = up - down + _TIE_BREAK * table[result.effect].to_numpy()
    names = pd.Index(labels(table) if symbols else table.index, name="gene")
    ranked = pd.Series(values, names, float, "score").dropna()
    ranked = ranked.iloc[np.argsort(-ranked.abs().to_numpy(), kind="stable")]
    return ranked[~ranked.index.duplicated()].sort_values(ascending=False, kind="stable")


def write_rnk(
    result: MetaResult | Results, path: str | PathLike[str], *, symbols: bool = True
) -> None:
    """Write `ranking` as a .rnk file for GSEA Preranked."""
    ranked = ranking(result, symbols=symbols)
    _write_pairs(ranked.index, map(repr, ranked.tolist()), path)


def write_kegg_colours(
    result: MetaResult | Results, path: str | PathLike[str], *, fdr: float | None = None
) -> None:
    """Write the significant genes for KEGG Mapper's Color tool: orange for up, blue for down.

    Genes go by their Entrez ids, which are KEGG's own, or else by their symbols.
    """
    result = leading(result)
    called = result.significant(fdr)
    is_entrez = kind_of(result.table.index.tolist()) == ENTREZ
    names = called.index if is_entrez else labels(called)
    _write_pairs(names, called["direction"].map(_KEGG_COLOURS), path)


def one_cell(text: str) -> str:
    """Text for a tab-separated format that has no quoting, and that people open in spreadsheets."""
    return as_text(" ".join(text.replace('"', "'").split()))


def _write_pairs(genes: Iterable[str], values: Iterable[str], path: str | PathLike[str]) -> None:
    lines = (f"{one_cell(gene)}\t{value}\n" for gene, value in zip(genes, values, strict=True))
    as_path(path, "path").write_text("".join(lines), encoding="utf-8", newline="")
