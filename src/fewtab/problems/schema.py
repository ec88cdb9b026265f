"""Schema detection: which columns does a question involve? A label is a tuple of column names."""

from collections.abc import Sequence
from typing import Any

from fewtab.problems.base import Task, name_set, parse_names
from fewtab.problems.example import Example, Label, Prediction
from fewtab.problems.metrics import f1_scores, percent
from fewtab.tables.table import Table


class SchemaDetection(Task):
    name = "schema"
    title = "Schema Detection"
    headline_metric = "micro_f1"

    def parse_label(self, value: Any) -> Label:
        return parse_names(value, "column names")

    def label_fault(self, label: Label, table: Table) -> str:
        unknown = sorted(name_set(label) - set(table.header))
        return f"{unknown[0]!r} is not in the header {list(table.header)}" if unknown else ""

    def correct(self, example: Example, prediction: Prediction) -> bool:
        return name_set(example.label) == name_set(prediction.label)

    def score(self, examples: Sequence[Example], predictions: Sequence[Prediction]) -> dict[str, float]:
        _, micro = f1_scores((name_set(e.label) for e in examples), (name_set(p.label) for p in predictions))
        return {"micro_f1": micro, "exact_match": percent(map(self.correct, examples, predictions))}
