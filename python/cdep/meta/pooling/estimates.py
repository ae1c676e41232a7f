"""What each study says of each gene."""

from dataclasses import dataclass

from cdep._arrays import Singles


@dataclass(frozen=True)
class Estimates:
    """Studies x genes, NaN where a study lacks the gene.

    Attributes:
        effect: The log2 fold change, or another design's effect.
        error: Its moderated standard error.
        z: The signed normal score of the study's moderated test.
        information: The effect's precision were the gene's variance 1, such as n1 n0 / (n1 + n0).
    """

    effect: Singles
    error: Singles
    z: Singles
    information: Singles
