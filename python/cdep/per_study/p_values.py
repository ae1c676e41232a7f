"""The per-study tests that a method may take its p-values from."""

from dataclasses import dataclass

from cdep._arrays import Arrays
from cdep.errors import require_choice
from cdep.fdr import normal_tails
from cdep.model.design import HAZARD, Design, Reported, Survival
from cdep.model.results import MetaResult
from cdep.per_study.cox import CoxStep
from cdep.per_study.moderated_t import ModeratedTStep
from cdep.per_study.permutation_t import PermutationTStep
from cdep.per_study.rank_product import RankProductStep
from cdep.per_study.step import Step, Work
from cdep.sheet.reported import ResultTable

OWN_TEST = "moderated_t"


@dataclass(frozen=True)
class PValueStep(Step):
    """The named test under its defaults, or a table's own. "p" has a row for each direction.

    For survival, Cox's model stands in for the moderated t.
    """

    test: str = OWN_TEST
    seed: int = 0

    def __post_init__(self) -> None:
        self._step()

    def takes(self, design: Design) -> bool:
        return self.test == OWN_TEST or isinstance(design, Reported) or self._step().takes(design)

    def run(self, work: Work) -> Arrays:
        if isinstance(work.study.design, Survival):
            return {"p": normal_tails(work.result(CoxStep())["z"])}
        return {"p": work.result(self._step())["p"]}

    def of_table(self, table: ResultTable) -> Arrays:
        return {"p": table.p}

    def _step(self) -> Step:
        steps = {
            OWN_TEST: ModeratedTStep(guarded=True),
            "permutation_t": PermutationTStep(10_000, self.seed),
            "rank_product": RankProductStep(1000, "labels", self.seed, guarded=True),
        }
        require_choice("test", self.test, steps)
        return steps[self.test]


def tests_in_words(result: MetaResult) -> str:
    test = result.options["test"].replace("_", " ")
    return f"one-sided {'Cox likelihood ratio' if result.effect == HAZARD else test} tests"
