"""The methods by name, as in "random_effects:estimator=dl,knapp_hartung=false"."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Any

from cdep.errors import InputError, listing, naming, require_choice, require_sampling
from cdep.meta.method import KINDS, Choice, Method
from cdep.model.results import MetaResult

METHODS = KINDS
DEFAULT_METHODS = ("cdep", "random_effects", "replicability")
_WORDS = {"true": True, "yes": True, "false": False, "no": False, "none": None}


@dataclass(frozen=True)
class Options:
    """The settings that one run gives to every method that has them."""

    permutations: int | None = None
    seed: int = 0
    mixture: str = "map"
    as_published: bool = False

    def __post_init__(self) -> None:
        require_sampling(1 if self.permutations is None else self.permutations, self.seed)


def choose_methods(wanted: str | Iterable[str] | None, options: Options) -> Choice:
    """None is the default methods, and "all" every one."""
    if wanted is not None and not isinstance(wanted, Iterable):
        raise InputError(f"methods is a name or a list of names, not {type(wanted).__name__}.")
    texts = (
        [wanted] if isinstance(wanted, str) else [] if wanted is None else list(map(str, wanted))
    )
    if wanted is not None and not texts:
        raise InputError("name at least one method.")
    named: dict[str, dict[str, Any]] = {}
    for name, own in map(_parsed, texts):
        if named.setdefault(name, own) != own:
            raise InputError(f"{name} is named twice, with different options. Run each on its own.")
    unasked: tuple[str, ...] = DEFAULT_METHODS if wanted is None else ()
    if named.pop("all", None) is not None:
        unasked = (*DEFAULT_METHODS, *METHODS)
    shared = {key: value for key, value in vars(options).items() if value is not None}
    methods = []
    for name in dict.fromkeys([*named, *unasked]):
        own = {key: shared[key] for key in _options_of(name) if key in shared}
        with naming(name):
            methods.append(METHODS[name](**own | named.get(name, {})))
    return Choice(methods, set(unasked) - set(named))


def one_method(wanted: str, options: Options) -> Method[MetaResult]:
    chosen, *others = choose_methods(wanted, options).methods
    if others:
        raise InputError("name one method at a time.")
    return chosen


def described() -> Iterator[tuple[str, str]]:
    """Each method's name, and its title and options, for the help."""
    for name in dict.fromkeys([*DEFAULT_METHODS, *METHODS]):
        yield name, f"{METHODS[name].title}. Options: {', '.join(_options_of(name))}."


def _options_of(name: str) -> list[str]:
    return [each.name for each in fields(METHODS[name])] if name in METHODS else []


def _parsed(text: str) -> tuple[str, dict[str, Any]]:
    name, _, rest = text.partition(":")
    name, options = _key(name), {}
    require_choice("method", name, (*METHODS, "all"))
    for part in filter(str.strip, rest.split(",")):
        key, equals, value = part.partition("=")
        if not equals or _key(key) not in _options_of(name):
            raise InputError(
                f"{part.strip()!r} is not an option of {name}. Write {name}:key=value,key=value; "
                f"its keys are {listing(_options_of(name), 20) or 'none'}."
            )
        options[_key(key)] = _value(value.strip())
    return name, options


def _key(text: str) -> str:
    return text.strip().lower().replace("-", "_")


def _value(text: str) -> Any:
    """A word or a number; "a|b" is a list, and "a=1|b=2" a mapping."""
    if "=" in text:
        return {key: _value(v) for key, _, v in (part.rpartition("=") for part in text.split("|"))}
    if "|" in text:
        return text.split("|")
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return _WORDS.get(text.lower(), text)
