"""The interface of a task. Code outside this package asks a `Task`, and never tests a task's name."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from fewtab.errors import FewtabError
from fewtab.problems.example import Example, Label, Prediction, Record
from fewtab.tables.table import Position, Table

type Resampler = Callable[[Sequence[Sequence[int]]], float]  # scores groups of example indices; a group may recur


class Task[E = Example, P = Prediction](ABC):
    """A task whose examples are of type E and predictions of type P. The defaults serve `Example` and `Prediction`."""

    name: ClassVar[str]
    title: ClassVar[str]  # as in the papers
    headline_metric: ClassVar[str]
    model: ClassVar[str] = "FewTPT"  # the kind of model that performs it
    example_type: ClassVar[type] = Example
    has_text: ClassVar[bool] = True
    allows_empty_text: ClassVar[bool] = False
    has_classes: ClassVar[bool] = False  # labels come from a list of classes, which differs from set to set
    has_candidates: ClassVar[bool] = False  # a question is several examples, one a candidate table

    @abstractmethod
    def parse_label(self, value: Any) -> Label:
        """Converts a JSON value to a label. Raises ValueError if it has another form."""

    @abstractmethod
    def score(self, examples: Sequence[E], predictions: Sequence[P]) -> dict[str, float]:
        """Each metric, in percent."""

    def label_fault(self, label: Label, table: Table) -> str:
        """Why a label does not fit its table, or "" if it fits."""
        return ""

    def parse_example(self, record: Mapping[str, Any], table: Table, *, labelled: bool) -> Any:
        """Builds the example of one line of an examples file, whose table has been read."""
        text = record.get("text") if self.has_text else ""
        needs_words = self.has_text and not self.allows_empty_text
        require(record, *["text"] * (needs_words or text is None), *["label"] * labelled)
        if not isinstance(text, str) or (needs_words and text.isspace()):
            raise FewtabError(f"text must be words, not {text!r}")
        if (origin := record.get("origin", "people")) not in ("people", "generated"):
            raise FewtabError(f'origin must be "people" or "generated", not {origin!r}')
        try:
            label = self.parse_label(record["label"]) if labelled else None
        except ValueError as error:
            raise FewtabError(f"label: {error}") from None
        if label is not None and (fault := self.label_fault(label, table)):
            raise FewtabError(f"label: {fault}")
        query_id = record.get("query_id")
        return Example(table, text, label, "" if query_id is None else str(query_id), origin)

    def parse_prediction(self, record: Mapping[str, Any]) -> Prediction:
        """The inverse of `record`, for a model that runs elsewhere. A label that fits no cell is merely wrong."""
        if record.get("prediction") is None:
            raise FewtabError("prediction is missing")
        numbers = {key: record.get(key, 0.0) for key in ("confidence", "score")}
        for key, number in numbers.items():
            if not isinstance(number, int | float) or not math.isfinite(number):
                raise FewtabError(f"{key} must be a finite number, not {number!r}")
        try:
            return Prediction(self.parse_label(record["prediction"]), **numbers)
        except ValueError as error:
            raise FewtabError(f"prediction: {error}") from None

    def record(self, example: E, prediction: Any) -> Record:
        """The line that `predict` prints."""
        label = list(prediction.label) if isinstance(prediction.label, tuple) else prediction.label
        return {"prediction": label, "confidence": round(float(prediction.confidence), 6)}

    def unlabelled(self, example: Any) -> E:
        """The example as a model sees it: without its label, or its origin, which may give the label away."""
        return replace(example, label=None, origin="people")

    def label_cells(self, table: Table, label: Label | None) -> list[Position]:
        """The positions within `table.rows` that a label points at."""
        return []

    def label_text(self, table: Table, label: Label | None) -> str:
        """A label in words, for a report."""
        return ", ".join(map(str, label)) if isinstance(label, tuple) else str(label)

    def classes(self, examples: Iterable[Any]) -> tuple[str, ...]:
        """The sorted classes that the examples' labels name. Empty unless the task `has_classes`."""
        return tuple(sorted({name for e in examples for name in name_set(e.label)})) if self.has_classes else ()

    def cases(self, examples: Sequence[E]) -> list[list[int]]:
        """The indices of the examples that are sampled and counted as one."""
        return [[index] for index in range(len(examples))]

    def split_keys(self, examples: Sequence[Any]) -> list[Hashable]:
        """For each example, the table that it is about. Examples with one key belong on one side of a split."""
        return [example.table for example in examples]

    def correct(self, example: Any, prediction: Any) -> bool:
        return prediction.label == example.label

    def outcomes(self, examples: Sequence[E], predictions: Sequence[Any]) -> tuple[list[float], list[bool]]:
        """The confidences and whether each was right, for calibration."""
        return [p.confidence for p in predictions], list(map(self.correct, examples, predictions, strict=True))

    def mistakes(self, examples: Sequence[E], predictions: Sequence[Any]) -> list[int]:
        """The indices of the wrong predictions, the most confident first."""
        wrong = [i for i, right in enumerate(map(self.correct, examples, predictions, strict=True)) if not right]
        return sorted(wrong, key=lambda i: -predictions[i].confidence)

    def resampler(self, examples: Sequence[Any], predictions: Sequence[P]) -> Resampler:
        """Returns a function that gives the headline metric of a bootstrap sample."""

        def score(groups: Sequence[Sequence[int]]) -> float:
            drawn = [(copy, i) for copy, group in enumerate(groups) for i in group]
            sample = [replace(examples[i], query_id=f"{copy} {examples[i].query_id}") for copy, i in drawn]
            return self.score(sample, [predictions[i] for _, i in drawn])[self.headline_metric]

        return score


def require(record: Mapping[str, Any], *keys: str) -> None:
    for key in keys:
        if record.get(key) in (None, ""):
            raise FewtabError(f"{key} is missing")


def parse_truth(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"expected true or false, not {value!r}")
    return value


def parse_names(value: Any, what: str) -> tuple[str, ...]:
    if not isinstance(value, list | tuple) or not all(isinstance(name, str) for name in value):
        raise ValueError(f"expected a list of {what}, not {value!r}")
    return tuple(dict.fromkeys(value))


def name_set(label: Label | None) -> frozenset[str]:
    """A schema or classification label as a set, since its order does not count."""
    return frozenset(map(str, label)) if isinstance(label, tuple) else frozenset()
