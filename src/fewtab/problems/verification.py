"""Fact verification: does the table entail a statement or refute it? A label is true or false."""

from collections.abc import Sequence
from typing import Any

from fewtab.problems.base import Task, parse_truth
from fewtab.problems.example import Example, Label, Prediction
from fewtab.problems.metrics import f1_scores


class Verification(Task):
    name = "verification"
    title = "Table Fact Verification"
    headline_metric = "macro_f1"

    def parse_label(self, value: Any) -> Label:
        return parse_truth(value)

    def score(self, examples: Sequence[Example], predictions: Sequence[Prediction]) -> dict[str, float]:
        macro, micro = f1_scores(([e.label] for e in examples), ([p.label] for p in predictions))
        return {"macro_f1": macro, "accuracy": micro}  # with one class an example, micro F1 is accuracy
