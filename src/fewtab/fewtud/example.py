"""What the five tasks ask, what a model answers, and the interface between them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from fewtab.datasets.example import Example, Label, TaskName

__all__ = ["Example", "Label", "Learner", "Prediction", "Predictor", "TaskName"]


@dataclass(frozen=True, slots=True)
class Prediction:
    label: Label  # qa: always a position
    confidence: float
    score: float = 0.0  # selection: candidates are ranked by it


type Predictor = Callable[[Sequence[Example]], list[Prediction]]


class Learner(Protocol):
    """A model in the few-shot grid. One instance serves many draws, so it may keep what they share."""

    def fit(self, task: TaskName, support: Sequence[Example], labels: Sequence[str], seed: int) -> Predictor:
        """Adapt to `support`, which is empty at N = 0. `labels` names the classes of a classification task."""
        ...
