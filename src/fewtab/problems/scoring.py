"""Scores a model without showing it the labels, whether it runs here or elsewhere."""

import json
from collections.abc import Sequence
from typing import Any

from fewtab.errors import FewtabError
from fewtab.problems import TASKS
from fewtab.problems.example import Prediction, Predictor, TaskName


class EvalSet:
    """An evaluation set. `inputs` holds its examples without labels; `score` compares predictions with the labels."""

    def __init__(self, task: TaskName, examples: Sequence[Any]) -> None:
        self.task, self.examples = TASKS[task], examples
        self.inputs: list[Any] = []
        self._input_of = [0] * len(examples)  # for each example, its index in `inputs`
        for case in self.task.cases(examples):
            # A table in both lists of a selection question is shown once. Sorting keeps its place from being a clue.
            shown: dict[Any, int] = {}
            for i in sorted(case, key=lambda i: (examples[i].table.grid, examples[i].table.title)):
                unlabelled = self.task.unlabelled(examples[i])
                self._input_of[i] = shown.setdefault(unlabelled, len(self.inputs) + len(shown))
            self.inputs += shown

    def predict(self, predictor: Predictor) -> list[Prediction]:
        """Runs any predictor on `inputs`, checks the form of its output, and returns one prediction an example."""
        records = (
            {"prediction": p.label, "confidence": p.confidence, "score": p.score} for p in predictor(list(self.inputs))
        )
        return self.expand([self.task.parse_prediction(_plain(record)) for record in records])

    def expand[P](self, predictions: Sequence[P]) -> list[P]:
        """Turns one prediction for each of `inputs` into one for each of `examples`."""
        if len(predictions) != len(self.inputs):
            raise FewtabError(f"expected {len(self.inputs):,} predictions, one an example, not {len(predictions):,}")
        return [predictions[i] for i in self._input_of]

    def score(self, predictions: Sequence[Any]) -> dict[str, float]:
        return self.task.score(self.examples, predictions)


def _plain(value: Any) -> Any:
    """Replaces sets, NumPy values and tensors with JSON's types."""
    return json.loads(json.dumps(value, default=lambda odd: odd.tolist() if hasattr(odd, "tolist") else sorted(odd)))
