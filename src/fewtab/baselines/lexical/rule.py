"""What the rules share: they learn nothing, and compare character 1- and 2-grams."""

from abc import ABC, abstractmethod
from collections.abc import Sequence, Set
from functools import lru_cache

from fewtab.problems.example import Example, Prediction, Predictor, TaskName
from fewtab.tables.text import character_grams


class Rule(ABC):
    def __init__(self) -> None:
        self._known: dict[tuple[Example, ...], list[Prediction]] = {}  # every draw asks the same questions

    def fit(self, task: TaskName, support: Sequence[Example], labels: Sequence[str], seed: int) -> Predictor:
        def predictor(examples: Sequence[Example]) -> list[Prediction]:
            if (key := tuple(examples)) not in self._known:
                self._known[key] = self.predict(examples)
            return self._known[key]

        return predictor

    @abstractmethod
    def predict(self, examples: Sequence[Example]) -> list[Prediction]: ...


@lru_cache(maxsize=1 << 16)
def grams(text: str) -> frozenset[str]:
    return frozenset(character_grams(text))


def coverage(part: Set[str], whole: Set[str]) -> float:
    """The share of `part` that is in `whole`."""
    return len(part & whole) / len(part) if part else 0.0
