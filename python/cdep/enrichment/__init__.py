"""What the genes mean: gene sets by rank and by over-representation, and lists for other tools."""

from cdep.enrichment.correlation import null_arrays
from cdep.enrichment.gene_lists import ranking, write_kegg_colours, write_rnk
from cdep.enrichment.gene_sets import load_gene_sets
from cdep.enrichment.gsea import preranked
from cdep.enrichment.hypergeometric import Enrichment, over_representation
from cdep.enrichment.pooled_ranking import by_rank
from cdep.enrichment.ranked import RankedEnrichment
from cdep.formats.gmt import GeneSets, read_gmt

__all__ = [
    "Enrichment",
    "GeneSets",
    "RankedEnrichment",
    "by_rank",
    "load_gene_sets",
    "null_arrays",
    "over_representation",
    "preranked",
    "ranking",
    "read_gmt",
    "write_kegg_colours",
    "write_rnk",
]
