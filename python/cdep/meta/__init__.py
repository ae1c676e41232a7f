"""The methods that combine studies."""

from cdep.meta.methods.cdep import CdepResult, cdep
from cdep.meta.methods.combine_pvalues import combine_pvalues
from cdep.meta.methods.profile import profile
from cdep.meta.methods.random_effects import random_effects
from cdep.meta.methods.rank_product import rank_product
from cdep.meta.methods.replicability import replicability
from cdep.meta.methods.rhodes import RhodesResult, rhodes

__all__ = [
    "CdepResult",
    "RhodesResult",
    "cdep",
    "combine_pvalues",
    "profile",
    "random_effects",
    "rank_product",
    "replicability",
    "rhodes",
]
