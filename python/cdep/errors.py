"""The one exception for bad input, and helpers that word its messages."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from os import PathLike
from pathlib import Path


class InputError(ValueError):
    """A file, sheet or argument cannot be used. The message names the cause and the remedy."""


@contextmanager
def naming(place: str) -> Iterator[None]:
    """Put `place` (a study, a file) in front of any InputError raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def listing(items: Iterable[object], most: int = 8) -> str:
    """The first few items, quoted, and how many more there are."""
    texts = [repr(str(item)) for item in items]
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more


def printable(text: str) -> str:
    """`text` with control characters spelt out, so that a file's text cannot steer a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


def require_choice(option: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{option} must be one of {listing(choices, 20)}, not {value!r}.")


def require_whole(option: str, value: object, least: int, most: int) -> None:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        raise InputError(
            f"{option} must be a whole number from {least} to {most:,}, not {value!r}."
        )


def require_share(option: str, value: object) -> None:
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise InputError(f"{option} must be a number from 0 to 1, not {value!r}.")


def require_sampling(permutations: object, seed: object) -> None:
    require_whole("permutations", permutations, 1, 10_000_000)
    require_whole("seed", seed, 0, 2**64 - 1)


def raise_together(problems: list[str]) -> None:
    if len(problems) > 1:
        raise InputError("\n- ".join([f"{len(problems)} problems:", *problems]))
    if problems:
        raise InputError(problems[0])


def as_path(value: object, option: str) -> Path:
    if not isinstance(value, str | PathLike):
        raise InputError(f"{option} must be a path, not {type(value).__name__}.")
    return Path(value)
