"""Find the genes that change the same way across many expression studies.

Start with `read_studies` or `Study`, then `meta.cdep`; or do it all with `run`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cdep._core import VERSION as __version__
from cdep.errors import InputError

if TYPE_CHECKING:
    from cdep import affymetrix as affymetrix
    from cdep import enrichment as enrichment
    from cdep import geo as geo
    from cdep import io as io
    from cdep import meta as meta
    from cdep import plots as plots
    from cdep import report as report
    from cdep.evaluation import signatures as signatures
    from cdep.evaluation.operating import evaluate as evaluate
    from cdep.evaluation.quality import study_quality as study_quality
    from cdep.evaluation.replication import replication as replication
    from cdep.evaluation.robustness import leave_one_out as leave_one_out
    from cdep.io import Sources as Sources
    from cdep.model.results import MetaResult as MetaResult
    from cdep.model.results import StudyResult as StudyResult
    from cdep.model.run import Results as Results
    from cdep.per_study.cox import cox as cox
    from cdep.per_study.mixture import fit_mixture as fit_mixture
    from cdep.per_study.moderated_t import moderated_t as moderated_t
    from cdep.per_study.permutation_t import permutation_t as permutation_t
    from cdep.per_study.rank_product import rank_product as rank_product
    from cdep.pipeline.run import run as run
    from cdep.sheet.studies import read_studies as read_studies
    from cdep.simulation import simulate as simulate
    from cdep.store.folder import load_results as load_results
    from cdep.study import Study as Study

# Each name is imported when it is first used, so that `cdep --help` need not wait for pandas.
_MODULES = {
    "affymetrix": "affymetrix",
    "enrichment": "enrichment",
    "geo": "geo",
    "io": "io",
    "meta": "meta",
    "plots": "plots",
    "report": "report",
    "signatures": "evaluation.signatures",
}
_MEMBERS = {
    "MetaResult": "model.results",
    "Results": "model.run",
    "Sources": "io",
    "Study": "study",
    "StudyResult": "model.results",
    "cox": "per_study.cox",
    "evaluate": "evaluation.operating",
    "fit_mixture": "per_study.mixture",
    "leave_one_out": "evaluation.robustness",
    "load_results": "store.folder",
    "moderated_t": "per_study.moderated_t",
    "permutation_t": "per_study.permutation_t",
    "rank_product": "per_study.rank_product",
    "read_studies": "sheet.studies",
    "replication": "evaluation.replication",
    "run": "pipeline.run",
    "simulate": "simulation",
    "study_quality": "evaluation.quality",
}
__all__ = ["InputError", "__version__", *_MODULES, *_MEMBERS]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        found = import_module(f"cdep.{_MODULES[name]}")
    elif name in _MEMBERS:
        found = getattr(import_module(f"cdep.{_MEMBERS[name]}"), name)
    else:
        raise AttributeError(f"module 'cdep' has no attribute {name!r}")
    globals()[name] = found
    return found


def __dir__() -> list[str]:
    return sorted(__all__)
