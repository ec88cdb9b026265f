"""Table classification: which classes fit a table? A label is one or more class names, and there is no text."""

from collections.abc import Sequence
from typing import Any

from fewtab.problems.base import Task, name_set, parse_names
from fewtab.problems.example import Example, Label, Prediction
from fewtab.problems.metrics import f1_scores


class Classification(Task):
    name = "classification"
    title = "Table Classification"
    headline_metric = "macro_f1"
    has_text = False
    has_classes = True

    def parse_label(self, value: Any) -> Label:
        return parse_names(value, "labels")

    def correct(self, example: Example, prediction: Prediction) -> bool:
        return name_set(example.label) == name_set(prediction.label)

    def score(self, examples: Sequence[Example], predictions: Sequence[Prediction]) -> dict[str, float]:
        macro, micro = f1_scores((name_set(e.label) for e in examples), (name_set(p.label) for p in predictions))
        return {"macro_f1": macro, "micro_f1": micro}
