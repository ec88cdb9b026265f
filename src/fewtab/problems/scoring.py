"""Scoring a model that must not see the labels, whether it runs here or elsewhere."""

import json
import math
from collections.abc import Sequence
from typing import Any

from fewtab.errors import FewtabError
from fewtab.problems import TASKS
from fewtab.problems.example import Example, Prediction, Predictor, TaskName
from fewtab.problems.selection import RERANKING


class EvalSet:
    """Labelled examples, and the `questions` that a model is shown in their place."""

    def __init__(self, task: TaskName, examples: Sequence[Example]) -> None:
        self.task = task
        self.examples = examples
        self.questions: list[Example] = []  # without label or origin, which may give the label away
        self._asked = [0] * len(examples)  # the question that stands for each example
        for case in TASKS[task].cases(examples):
            # A table in both of a selection question's lists is shown once, in a place that says nothing.
            places = {}
            for at in sorted(case, key=lambda at: (examples[at].table.grid, examples[at].table.title)):
                example = examples[at]
                question = Example(example.table, example.text, query_id=example.query_id.removesuffix(RERANKING))
                if question not in places:
                    places[question] = len(self.questions)
                    self.questions.append(question)
                self._asked[at] = places[question]

    def predict(self, predictor: Predictor) -> list[Prediction]:
        """One prediction for each of `examples`."""
        answers = predictor(list(self.questions))
        return self.expand([checked_prediction(self.task, *_plain([a.label, a.confidence, a.score])) for a in answers])

    def expand(self, answers: Sequence[Prediction]) -> list[Prediction]:
        """From one prediction for each of `questions` to one for each of `examples`."""
        if len(answers) != len(self.questions):
            raise FewtabError(f"expected {len(self.questions):,} predictions, one an example, not {len(answers):,}")
        return [answers[at] for at in self._asked]

    def score(self, predictions: Sequence[Prediction]) -> dict[str, float]:
        return TASKS[self.task].score(self.examples, predictions)


def checked_prediction(task: TaskName, label: Any, confidence: Any, score: Any) -> Prediction:
    """A prediction from outside. One that has the right form but fits no cell or column is merely wrong."""
    for name, number in (("confidence", confidence), ("score", score)):
        if not isinstance(number, int | float) or not math.isfinite(number):
            raise FewtabError(f"{name} must be a finite number, not {number!r}")
    try:
        return Prediction(TASKS[task].parse_label(label), confidence, score)
    except ValueError as error:
        raise FewtabError(f"prediction: {error}") from None


def _plain(value: Any) -> Any:
    """Python's own types in place of sets, NumPy's and torch's."""
    return json.loads(json.dumps(value, default=lambda odd: odd.tolist() if hasattr(odd, "tolist") else sorted(odd)))
