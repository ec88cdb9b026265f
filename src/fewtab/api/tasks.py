"""`TaskModel` pairs a loaded model with one task. `predict`, `evaluate` and `finetune` use only this interface."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from math import ceil
from pathlib import Path
from random import Random
from typing import Any, Self

from fewtab.fewtpt.adaptation import adapt
from fewtab.fewtpt.heads import HEADS
from fewtab.fewtpt.inference import InferenceModel
from fewtab.fewtpt.settings import AdaptSettings
from fewtab.mucef.model import Checkpoint, MuCeF, check_limits
from fewtab.mucef.settings import EnglishSettings, MucefSettings
from fewtab.mucef.training import train_network
from fewtab.nn.calibration import IDENTITY, refit_scaling
from fewtab.problems import Task
from fewtab.problems.example import Example, Prediction, Record
from fewtab.problems.examples_file import read_examples
from fewtab.problems.fill import Filled, FillExample
from fewtab.problems.scoring import EvalSet
from fewtab.tables.language import NAMES, language_of


class TaskModel[M: (InferenceModel, MuCeF)](ABC):
    def __init__(self, task: Task[Any, Any], model: M) -> None:
        self.task = task
        self.model: M = model

    @abstractmethod
    def check(self, example: Any) -> None:
        """Raises FewtabError if the example is past one of the model's limits."""

    @abstractmethod
    def predict(self, examples: Sequence[Any]) -> list[Any]: ...

    @abstractmethod
    def trained(self, examples: Sequence[Any], classes: Sequence[str]) -> Self:
        """A copy that is fine-tuned on the examples. `classes` may name some that they lack."""

    @abstractmethod
    def calibrate(self, examples: Sequence[Any], predictions: Sequence[Any]) -> None:
        """Corrects confidences and thresholds, given predictions for examples that the model did not train on."""

    def read(self, path: Path, *, labelled: bool) -> list[Any]:
        return read_examples(path, self.task.name, labelled=labelled, check=self.check)

    def predict_hidden(self, examples: Sequence[Any]) -> list[Any]:
        """Predicts for labelled examples, with their labels hidden."""
        eval_set = EvalSet(self.task.name, examples)
        return eval_set.expand(self.predict(eval_set.inputs))

    def records(self, examples: Sequence[Any]) -> list[Record]:
        """The lines that `predict` prints."""
        pairs = zip(examples, self.predict(examples), strict=True)
        return [self.task.record(example, prediction) | self.warning(example) for example, prediction in pairs]

    def check_language(self, example: Any) -> str:
        """Says why the model cannot read the example's language, or returns "" if it can."""
        language, known = language_of(language_sample(example)), self.model.card.languages
        if language is None or language in known:
            return ""
        names = " and ".join(NAMES[name] for name in known)
        return f"the text is {NAMES[language]}, and this {self.task.model} reads {names}"

    def warning(self, example: Any) -> Record:
        return {"warning": fault} if (fault := self.check_language(example)) else {}


def language_sample(example: Any) -> str:
    """The text that an example's language is judged by: its own, or else the first three rows of its table."""
    return example.text or " ".join(cell[:50] for row in example.table.grid[:3] for cell in row[:20])


class FewTPTTaskModel(TaskModel[InferenceModel]):
    def check(self, example: Example) -> None:
        self.model.encoder.checked_tokens(example.table, example.text)

    def predict(self, examples: Sequence[Example]) -> list[Prediction]:
        return self.model.predict(self.task.name, examples)

    def predict_hidden(self, examples: Sequence[Example]) -> list[Prediction]:
        if not self.model.supports(self.task.name) and self.task.has_classes:  # pre-trained only: it scores 0
            return [Prediction((), 0.0)] * len(examples)
        return super().predict_hidden(examples)

    def trained(self, examples: Sequence[Example], classes: Sequence[str]) -> Self:
        support = [*examples, *HEADS[self.task.name].finetuning_examples(examples, Random(0))]
        self.model.enlarge_caches()
        model = adapt(self.model, {self.task.name: support}, classes, AdaptSettings(), seed=0)
        return type(self)(self.task, model)

    def calibrate(self, examples: Sequence[Example], predictions: Sequence[Prediction]) -> None:
        scaling = self.model.calibration.get(self.task.name, IDENTITY)
        self.model.calibration[self.task.name] = refit_scaling(scaling, *self.task.outcomes(examples, predictions))
        HEADS[self.task.name].set_thresholds(self.model, predictions)


class MuCeFTaskModel(TaskModel[MuCeF]):
    def check(self, example: FillExample) -> None:
        check_limits(example)

    def predict(self, examples: Sequence[FillExample]) -> list[list[Filled]]:
        return self.model.fill(examples)

    def trained(self, examples: Sequence[FillExample], classes: Sequence[str]) -> Self:
        model = MuCeF(dict(self.model.checkpoints), self.model.card)
        for language, checkpoint in self.model.checkpoints.items():
            if served := [examples[i] for i in self._served_by(checkpoint, examples)]:
                network = deepcopy(checkpoint.network)
                network.freeze_lower_layers()
                steps = min(600, ceil(2 * len(served) / 4))  # two passes
                settings = EnglishSettings(steps=steps, batch_size=4, learning_rate=7e-4, backbone_learning_rate=5e-5)
                train_network(network, checkpoint.shown(served), settings, MucefSettings())
                model.checkpoints[language] = replace(checkpoint, source=network)
        return type(self)(self.task, model)

    def calibrate(self, examples: Sequence[FillExample], predictions: Sequence[Sequence[Filled]]) -> None:
        for checkpoint in self.model.checkpoints.values():
            if served := self._served_by(checkpoint, examples):
                outcomes = self.task.outcomes([examples[i] for i in served], [predictions[i] for i in served])
                checkpoint.scaling = refit_scaling(checkpoint.scaling, *outcomes)

    def _served_by(self, checkpoint: Checkpoint, examples: Sequence[FillExample]) -> list[int]:
        """The indices of the examples in this checkpoint's language."""
        return [i for i, example in enumerate(examples) if self.model.checkpoint_for(example) is checkpoint]
