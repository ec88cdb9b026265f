"""Each task's lexical rule or linear model, behind one Learner."""

from collections.abc import Mapping, Sequence

from fewtab.baselines.lexical.classification import TfidfClassifier
from fewtab.baselines.lexical.qa import NeighbourRule
from fewtab.baselines.lexical.schema import HeaderOverlap
from fewtab.baselines.lexical.selection import BM25Ranker
from fewtab.baselines.lexical.verification import OverlapRegression
from fewtab.fewtud.example import Learner
from fewtab.problems.example import Example, Predictor, TaskName


class LexicalLearner:
    def __init__(self) -> None:
        self._learners: Mapping[TaskName, Learner] = {
            "qa": NeighbourRule(),
            "verification": OverlapRegression(),
            "selection": BM25Ranker(),
            "schema": HeaderOverlap(),
            "classification": TfidfClassifier(),
        }

    def fit(self, task: TaskName, support: Sequence[Example], labels: Sequence[str], seed: int) -> Predictor:
        return self._learners[task].fit(task, support, labels, seed)
