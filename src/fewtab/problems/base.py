"""What the five tasks share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from fewtab.problems.example import Example, Label, Prediction, TaskName
from fewtab.tables.table import Table


class Task(ABC):
    name: ClassVar[TaskName]
    title: ClassVar[str]  # as in the paper
    headline_metric: ClassVar[str]
    shots: ClassVar[tuple[int, ...]] = (1, 2, 3, 4, 5, 10)  # the paper's values of N
    per_shot: ClassVar[int]  # a support set has N times this many cases: the paper's number of tables
    has_text: ClassVar[bool] = True

    @abstractmethod
    def parse_label(self, value: Any) -> Label:
        """The label that a JSON value stands for. Raises ValueError, saying why, if it has another form."""

    @abstractmethod
    def score(self, examples: Sequence[Example], predictions: Sequence[Prediction]) -> dict[str, float]:
        """Each metric, in percent."""

    def label_fault(self, label: Label, table: Table) -> str:
        """Why a label does not fit its table, if it does not."""
        return ""

    def correct(self, example: Example, prediction: Prediction) -> bool:
        return prediction.label == example.label

    def cases(self, examples: Sequence[Example]) -> list[list[int]]:
        """The examples that are sampled and counted as one, by index."""
        return [[at] for at in range(len(examples))]

    def support(self, pool: Sequence[Example], n: int) -> list[Example]:
        """The N-shot support set from a pool that is in its draw's order. A pool that is too small gives all it has."""
        return [pool[at] for case in self.cases(pool)[: n * self.per_shot] for at in case]

    def mistakes(self, examples: Sequence[Example], predictions: Sequence[Prediction]) -> list[int]:
        """The indices of the wrong predictions, the most confident first."""
        wrong = [at for at, pair in enumerate(zip(examples, predictions, strict=True)) if not self.correct(*pair)]
        return sorted(wrong, key=lambda at: -predictions[at].confidence)


def parse_truth(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"expected true or false, not {value!r}")
    return value


def parse_names(value: Any, what: str) -> tuple[str, ...]:
    if not isinstance(value, list | tuple) or not all(isinstance(name, str) for name in value):
        raise ValueError(f"expected a list of {what}, not {value!r}")
    return tuple(dict.fromkeys(value))


def name_set(label: Label | None) -> frozenset[str]:
    """A schema or classification label, in which order does not count."""
    return frozenset(map(str, label)) if isinstance(label, tuple) else frozenset()
