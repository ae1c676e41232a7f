"""Score samples with a result's genes, and test the score on studies that did not choose them."""

from cdep.evaluation.signatures.accuracy import Validation, auc, auc_interval, roc
from cdep.evaluation.signatures.left_out import Smallest, leave_one_study_out, smallest_signature
from cdep.evaluation.signatures.signature import GENES, Signature, signature

__all__ = [
    "GENES",
    "Signature",
    "Smallest",
    "Validation",
    "auc",
    "auc_interval",
    "leave_one_study_out",
    "roc",
    "signature",
    "smallest_signature",
]
