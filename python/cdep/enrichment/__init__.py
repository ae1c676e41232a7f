"""What the genes mean: over-representation in gene sets, and lists for GSEA and KEGG."""

from cdep.enrichment.gene_lists import ranking, write_kegg_colours, write_rnk
from cdep.enrichment.hypergeometric import Enrichment, over_representation
from cdep.formats.gmt import GeneSets, read_gmt

__all__ = [
    "Enrichment",
    "GeneSets",
    "over_representation",
    "ranking",
    "read_gmt",
    "write_kegg_colours",
    "write_rnk",
]
