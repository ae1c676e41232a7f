"""The methods by name, for the command line, the pipeline and the report."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

from cdep.errors import InputError, require_choice, require_sampling
from cdep.meta.method import Method
from cdep.meta.methods.cdep import Cdep, default_null
from cdep.meta.methods.combine_pvalues import CombinedPValues
from cdep.meta.methods.profile import Profile
from cdep.meta.methods.random_effects import RandomEffects
from cdep.meta.methods.rank_product import PooledRankProduct
from cdep.meta.methods.replicability import Replicability
from cdep.meta.methods.rhodes import Rhodes
from cdep.model.results import MetaResult

_KINDS: tuple[type[Method[MetaResult]], ...] = (
    Cdep,
    Replicability,
    Rhodes,
    Profile,
    PooledRankProduct,
    RandomEffects,
    CombinedPValues,
)
METHODS = {kind.name: kind for kind in _KINDS}
DEFAULT_METHODS = ("cdep", "replicability")


@dataclass(frozen=True)
class Options:
    """The settings that one run gives to every method that has them."""

    permutations: int | None = None
    seed: int = 0
    mixture: str = "map"
    as_published: bool = False

    def __post_init__(self) -> None:
        require_sampling(1 if self.permutations is None else self.permutations, self.seed)


def choose_methods(names: str | Iterable[str], options: Options) -> list[Method[MetaResult]]:
    """The named methods under `options`. "all" names every one."""
    wanted = [names] if isinstance(names, str) else list(names)
    wanted = [str(name).lower().replace("-", "_") for name in wanted]
    if not wanted:
        raise InputError("name at least one method.")
    for name in wanted:
        require_choice("method", name, (*METHODS, "all"))
    given: dict[str, Any] = {**vars(options), "null": default_null(options.as_published)}
    methods = []
    for name in METHODS if "all" in wanted else dict.fromkeys(wanted):
        own = {field.name for field in fields(METHODS[name])}
        methods.append(
            METHODS[name](**{k: v for k, v in given.items() if k in own and v is not None})
        )
    return methods
