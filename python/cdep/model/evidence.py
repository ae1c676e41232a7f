"""What is kept of a study once its matrix is dropped."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Namespace:
    """How one study names its genes.

    `casing` is "upper" where its symbols are spelt like TP53, and "title" where like Trp53.
    """

    kind: str
    species: str | None
    has_symbols: bool
    casing: str | None
    examples: tuple[str, ...]
