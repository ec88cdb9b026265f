"""What a model implements to join the few-shot grid."""

from collections.abc import Sequence
from typing import Protocol

from fewtab.problems.example import Example, Prediction, Predictor, TaskName

__all__ = ["Example", "Learner", "Prediction"]


class Learner(Protocol):
    """A model in the few-shot grid. One instance serves many draws, so it may keep what they share."""

    def fit(self, task: TaskName, support: Sequence[Example], labels: Sequence[str], seed: int) -> Predictor:
        """Adapt to `support`, which is empty at N = 0. `labels` names the classes of a classification task."""
        ...
