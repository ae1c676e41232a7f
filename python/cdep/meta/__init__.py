"""The methods that combine studies. A method's line here registers it."""

from cdep.meta.methods.cdep import CdepResult as CdepResult
from cdep.meta.methods.cdep import cdep as cdep
from cdep.meta.methods.combine_pvalues import combine_pvalues as combine_pvalues
from cdep.meta.methods.profile import profile as profile
from cdep.meta.methods.random_effects import random_effects as random_effects
from cdep.meta.methods.rank_product import rank_product as rank_product
from cdep.meta.methods.replicability import replicability as replicability
from cdep.meta.methods.rhodes import RhodesResult as RhodesResult
from cdep.meta.methods.rhodes import rhodes as rhodes
from cdep.meta.subgroups import moderator as moderator
