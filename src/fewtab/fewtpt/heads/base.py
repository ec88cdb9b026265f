"""The base class of the task heads. A head owns its targets, loss, decoding, fitting and generated examples."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from random import Random
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from fewtab.fewtpt.encoding.encoder import Encoded
from fewtab.fewtpt.output import ModelOutput
from fewtab.problems.example import Example, Prediction, TaskName
from fewtab.synthesis.pool import Excerpt
from fewtab.tables.table import Table

if TYPE_CHECKING:
    from fewtab.fewtpt.inference import InferenceModel

PADDING = -1.0  # in a target
type Case = Sequence[Example]  # examples that must share a batch, such as one question's candidate tables
type Labelled = dict[TaskName, Example]  # one table and text, with its label for each task that it trains


class Head(nn.Module, ABC):
    """A subclass is built from `(settings: ModelSettings, shape: BertShape, labels: Sequence[str])`."""

    labels: tuple[str, ...] = ()  # the classes, for a head that is fitted to some
    is_fitted = True  # whether it can predict
    batch_share = 1.0  # of a batch that several tasks fill, relative to the others
    min_steps = 0  # of adaptation, however few the examples
    generation_order = 0  # in a pre-training batch, lower comes first

    @abstractmethod
    def forward(self, output: ModelOutput) -> torch.Tensor:
        """[examples, options] logits."""

    @staticmethod
    @abstractmethod
    def target(example: Example, encoded: Encoded, labels: Sequence[str] = ()) -> np.ndarray | None:
        """[options] float32, 1 where an option is right. None if the answer is in the part of the table that was cut.
        It is static because loader workers call it, and they have no weights."""

    @abstractmethod
    def decode(self, logits: np.ndarray, encoded: Encoded) -> Prediction: ...

    def loss(self, logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        """By default, binary cross-entropy on each option."""
        real = targets != PADDING
        losses = functional.binary_cross_entropy_with_logits(logits[:, : real.shape[1]], targets, reduction="none")
        return (losses * real).sum(1).mean()

    def predict(self, inference: InferenceModel, examples: Sequence[Example]) -> list[Prediction]:
        """Uncalibrated predictions."""
        return [self.decode(logits, encoded) for logits, encoded in inference.run(examples, self)]

    # Adaptation calls these in order, from `before_training` to `after_training`.

    def before_training(self, inference: InferenceModel, support: Sequence[Example], labels: Sequence[str]) -> None:
        """Fits what is solved in closed form on the starting model."""

    def cases(self, support: Sequence[Example]) -> list[Case]:
        return [[example] for example in support]

    def needs_gradient_descent(self, tasks: Collection[TaskName]) -> bool:
        """Whether the task needs gradient descent when the backbone is frozen and `tasks` are adapted together."""
        return True

    def other_labels(self, example: Example) -> Labelled:
        """What the example implies for other tasks. It is used for those that are being trained too."""
        return {}

    def after_training(self, inference: InferenceModel, cases: list[Case], *, trained: bool, seed: int) -> None:
        """Fits what is solved on the adapted model. `trained` says whether gradient descent changed the model."""

    @staticmethod
    def calibrate(inference: InferenceModel, dev: Sequence[Example]) -> None:
        """Sets the task's thresholds, if it has any, from held-out examples."""

    @staticmethod
    def set_thresholds(inference: InferenceModel, *held_out: Sequence[Prediction]) -> None:
        """Does what `calibrate` does, from lists of predictions that were made already, as in cross-validation."""

    # Generated examples, for three stages.

    @staticmethod
    def pretraining_examples(source: Excerpt, tasks: Collection[str], rng: Random) -> Iterable[Labelled]:
        """Examples on one corpus table. `tasks` holds all that are being pre-trained."""
        return ()

    @staticmethod
    def replay_examples(support: Sequence[Example], tables: Sequence[Table], count: int, rng: Random) -> list[Example]:
        """Kinds of example that the labelled sets lack, to add in the `fit` stage. `count` sets their scale."""
        return []

    @staticmethod
    def finetuning_examples(support: Sequence[Example], rng: Random) -> list[Example]:
        """Examples to add to a user's when fine-tuning."""
        return []


def perceptron(inputs: int, width: int) -> nn.Module:
    """[..., inputs] -> [...] through one hidden layer."""
    return nn.Sequential(nn.Linear(inputs, width), nn.GELU(), nn.Linear(width, 1), nn.Flatten(-2))


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)  # this form cannot overflow


def multi_hot(options: Iterable[str], example: Example) -> np.ndarray:
    """The target of a label that is a set of names."""
    chosen = example.label if isinstance(example.label, tuple) else ()
    return np.array([option in chosen for option in options], dtype=np.float32)


def choose_labels(options: Sequence[str], logits: np.ndarray) -> Prediction:
    """Every option that is more likely than not, and at least one. The confidence is that of the exact set."""
    chosen = logits >= min(0, logits.max())
    names = tuple(dict.fromkeys(options[index] for index in np.flatnonzero(chosen).tolist()))
    return Prediction(names, float(sigmoid(np.where(chosen, logits, -logits)).prod()))
