"""FewTUD's five tasks and cell filling, behind the one interface that `predict`, `evaluate` and `finetune` use."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from math import ceil
from pathlib import Path
from random import Random
from typing import Any, Self

from fewtab.errors import FewtabError
from fewtab.fewtpt.adaptation import adapt
from fewtab.fewtpt.inference import InferenceModel
from fewtab.fewtpt.settings import AdaptSettings
from fewtab.mucef.fit import guesses, outcomes
from fewtab.mucef.model import MuCeF
from fewtab.mucef.settings import EnglishSettings, MucefSettings
from fewtab.mucef.training import train_network
from fewtab.nn.calibration import IDENTITY, refit_scaling
from fewtab.problems import TASKS
from fewtab.problems import fill as metrics
from fewtab.problems.base import name_set
from fewtab.problems.example import Prediction, Record, TaskName, tables_of
from fewtab.problems.examples_file import parse_example, read_examples
from fewtab.problems.metrics import percent
from fewtab.problems.scoring import EvalSet
from fewtab.tables.language import NAMES, language_of, main_languages

TASK_NAMES = tuple(TASKS)
type Sampler = Callable[[Sequence[Sequence[int]]], float]  # takes groups of examples by index; a group may recur


class TaskModel(ABC):
    """One model at one task."""

    kind: str  # the model's name
    metric: str
    model: Any

    @abstractmethod
    def read(self, path: Path, labelled: bool) -> list[Any]: ...

    @abstractmethod
    def parse(self, record: Mapping[str, Any]) -> Any:
        """An unlabelled example whose table is inline."""

    @abstractmethod
    def predict(self, examples: Sequence[Any]) -> list[Any]: ...

    @abstractmethod
    def record(self, example: Any, prediction: Any) -> Record: ...

    @abstractmethod
    def score(self, examples: Sequence[Any], predictions: Sequence[Any]) -> dict[str, float]: ...

    @abstractmethod
    def sampler(self, examples: Sequence[Any], predictions: Sequence[Any]) -> Sampler:
        """Gives `metric` on any sample of the examples."""

    @abstractmethod
    def tuned(self, examples: Sequence[Any], everything: Sequence[Any]) -> Self:
        """A copy, trained on `examples`. They are part of `everything`, whose labels may be named but not learned."""

    @abstractmethod
    def calibrate(self, examples: Sequence[Any], predictions: Sequence[Any]) -> None: ...

    def sit(self, examples: Sequence[Any]) -> list[Any]:
        """Predictions for labelled examples, made without their labels."""
        return self.predict(examples)

    def tables(self, examples: Sequence[Any]) -> list[Hashable]:
        """What cross-validation must not split, for each example."""
        return [example.table for example in examples]

    @property
    def languages(self) -> list[str]:
        return self.model.card.languages

    def check_language(self, example: Any) -> str:
        """Says so if the example is in a language that the model was not trained for."""
        language = language_of(said(example))
        if language is None or language in self.languages:
            return ""
        known = " and ".join(NAMES[own] for own in self.languages)
        return f"the text is {NAMES[language]}, and this {self.kind} reads {known}"

    def records(self, examples: Sequence[Any]) -> list[Record]:
        records = map(self.record, examples, self.predict(examples))
        return [
            own | {"warning": why} if why else own
            for own, why in zip(records, map(self.check_language, examples), strict=True)
        ]


def said(example: Any) -> str:
    """Its text, or with none, the top of its table."""
    return example.text or " ".join(cell[:50] for row in example.table.grid[:3] for cell in row[:20])


class Understanding(TaskModel):
    kind = "FewTPT"

    def __init__(self, model: InferenceModel, task: TaskName) -> None:
        self.model, self.task, self.metric = model, task, TASKS[task].headline_metric

    def read(self, path: Path, labelled: bool) -> list[Any]:
        return read_examples(path, self.task, labelled=labelled)

    def parse(self, record: Mapping[str, Any]) -> Any:
        return parse_example(record, self.task, labelled=False)

    def predict(self, examples: Sequence[Any]) -> list[Any]:
        return self.model.predict(self.task, examples)

    def sit(self, examples: Sequence[Any]) -> list[Any]:
        if self.task == "classification" and not self.model.model.classification.labels:
            return [Prediction((), 0.0)] * len(examples)
        return EvalSet(self.task, examples).predict(partial(self.model.predict, self.task))

    def record(self, example: Any, prediction: Any) -> Record:
        return TASKS[self.task].record(example, prediction)

    def score(self, examples: Sequence[Any], predictions: Sequence[Any]) -> dict[str, float]:
        return TASKS[self.task].score(examples, predictions)

    def sampler(self, examples: Sequence[Any], predictions: Sequence[Any]) -> Sampler:
        if self.task == "qa":  # finding a label's text in a large table is too slow to repeat
            correct = list(map(TASKS["qa"].correct, examples, predictions))
            return lambda groups: percent(correct[at] for group in groups for at in group)

        def sample(groups: Sequence[Sequence[int]]) -> float:
            drawn = [(turn, at) for turn, group in enumerate(groups) for at in group]
            apart = [replace(examples[at], query_id=f"{turn} {examples[at].query_id}") for turn, at in drawn]
            return self.score(apart, [predictions[at] for _, at in drawn])[self.metric]

        return sample

    def tables(self, examples: Sequence[Any]) -> list[Hashable]:
        if self.task != "selection":
            return super().tables(examples)
        right = {example.query_id: example.table for example in examples if example.label}
        return [right.get(example.query_id, example.query_id) for example in examples]

    def tuned(self, examples: Sequence[Any], everything: Sequence[Any]) -> Self:
        support, rng = list(examples), Random(0)
        if self.task == "qa" and len(tables := tables_of(examples)) > 1:  # or it would forget to say "no answer"
            asked = ((example, rng.choice(tables)) for example in examples[::5])
            support += [
                replace(one, table=other, label=None)
                for one, other in asked
                if other.header != one.table.header or not other.header
            ]
        labels = sorted({label for example in everything for label in name_set(example.label)})
        self.model.encoder.remember(max(2048, 4 * len(everything)))
        reader = adapt(self.model, {self.task: support}, labels, AdaptSettings(), seed=0)
        reader.no_answer_threshold = self.model.no_answer_threshold
        reader.calibration = self.model.calibration | ({self.task: IDENTITY} if self.task == "classification" else {})
        reader.card = replace(reader.card, languages=sorted({*self.languages, *main_languages(map(said, everything))}))
        return type(self)(reader, self.task)

    def calibrate(self, examples: Sequence[Any], predictions: Sequence[Any]) -> None:
        correct = list(map(TASKS[self.task].correct, examples, predictions))
        before = self.model.calibration.get(self.task, IDENTITY)
        self.model.calibration[self.task] = refit_scaling(before, [one.confidence for one in predictions], correct)


class Filling(TaskModel):
    kind, metric = "MuCeF", "exact_match"

    def __init__(self, model: MuCeF) -> None:
        self.model = model

    def read(self, path: Path, labelled: bool) -> list[Any]:
        return read_examples(path, "fill", labelled=labelled)

    def parse(self, record: Mapping[str, Any]) -> Any:
        return parse_example(record, "fill", labelled=False)

    def predict(self, examples: Sequence[Any]) -> list[Any]:
        return self.model.fill(examples)

    def record(self, example: Any, prediction: Any) -> Record:
        return TASKS["fill"].record(example, prediction)

    def score(self, examples: Sequence[Any], predictions: Sequence[Any]) -> dict[str, float]:
        return metrics.score(examples, guesses(predictions))

    def sampler(self, examples: Sequence[Any], predictions: Sequence[Any]) -> Sampler:
        correct = [outcomes([example], [own])[1] for example, own in zip(examples, predictions, strict=True)]
        return lambda groups: percent(cell for group in groups for at in group for cell in correct[at])

    def tables(self, examples: Sequence[Any]) -> list[Hashable]:
        return [example.table.title or example.table for example in examples]

    def tuned(self, examples: Sequence[Any], everything: Sequence[Any]) -> Self:
        model = MuCeF(dict(self.model.checkpoints), self.model.card)
        for language, checkpoint in self.model.checkpoints.items():
            if own := [example for example in examples if self.model.checkpoint_for(example) is checkpoint]:
                network = deepcopy(checkpoint.network)
                network.freeze_lower_layers()
                steps = min(600, ceil(2 * len(own) / 4))
                settings = EnglishSettings(steps=steps, batch_size=4, learning_rate=7e-4, backbone_learning_rate=5e-5)
                train_network(network, checkpoint.shown(own), settings, MucefSettings())
                model.checkpoints[language] = replace(checkpoint, source=network)
        return type(self)(model)

    def calibrate(self, examples: Sequence[Any], predictions: Sequence[Any]) -> None:
        for checkpoint in self.model.checkpoints.values():
            if own := [at for at, example in enumerate(examples) if self.model.checkpoint_for(example) is checkpoint]:
                found = outcomes([examples[at] for at in own], [predictions[at] for at in own])
                checkpoint.scaling = refit_scaling(checkpoint.scaling, *found)


def known_task(task: str) -> str:
    if task not in TASK_NAMES:
        raise FewtabError(f"there is no task {task!r}, only {', '.join(TASK_NAMES)}")
    return task
