"""Table classification: which labels fit a table? There is no text, and there may be several labels."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from fewtab.problems.base import Task, name_set, parse_names
from fewtab.problems.example import Example, Label, Prediction
from fewtab.problems.metrics import f1_scores


class Classification(Task):
    name = "classification"
    title = "Table Classification"
    headline_metric = "macro_f1"
    shots = (5, 10, 15, 20, 30, 50)
    per_shot = 1  # for each label
    has_text = False

    def parse_label(self, value: Any) -> Label:
        return parse_names(value, "labels")

    def correct(self, example: Example, prediction: Prediction) -> bool:
        return name_set(example.label) == name_set(prediction.label)

    def score(self, examples: Sequence[Example], predictions: Sequence[Prediction]) -> dict[str, float]:
        macro, micro = f1_scores((name_set(e.label) for e in examples), (name_set(p.label) for p in predictions))
        return {"macro_f1": macro, "micro_f1": micro}

    def support(self, pool: Sequence[Example], n: int) -> list[Example]:
        """N tables a label. A table counts for each of its labels, so a label that often joins others may get more."""
        taken = []
        counts: Counter[str] = Counter()
        for example in pool:
            labels = name_set(example.label)
            if any(counts[label] < n * self.per_shot for label in labels):
                taken.append(example)
                counts.update(labels)
        return taken
