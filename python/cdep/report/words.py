"""Numbers and lists in sentences."""

from collections.abc import Iterable


def counted(number: int, thing: str, things: str = "") -> str:
    return f"{number:,} {thing if number == 1 else things or thing + 's'}"


def studies_counted(number: int) -> str:
    return counted(number, "study", "studies")


def joined(parts: Iterable[str], most: int = 12, others: str = "others") -> str:
    """As in "a, b and c"."""
    listed = list(parts)
    if len(listed) > most + 1:
        listed = [*listed[:most], f"{len(listed) - most:,} {others}"]
    return " and ".join(filter(None, [", ".join(listed[:-1]), *listed[-1:]]))
