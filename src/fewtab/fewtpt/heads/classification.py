"""The classification head: ridge regression on the frozen backbone's output, starting from the labels' names."""

from collections.abc import Collection, Sequence
from random import Random
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from fewtab.fewtpt.encoding.cells import BAG_WORDS
from fewtab.fewtpt.encoding.encoder import Encoded
from fewtab.fewtpt.encoding.features import COLUMN
from fewtab.fewtpt.heads.base import Head, choose_labels, multi_hot
from fewtab.fewtpt.output import ModelOutput, gather
from fewtab.fewtpt.settings import ModelSettings
from fewtab.nn.bert import BertShape
from fewtab.problems.example import Example, Prediction, TaskName
from fewtab.tables.table import Table

if TYPE_CHECKING:
    from fewtab.fewtpt.inference import InferenceModel

_RIDGE = 0.3
_DENSE_SCALE = 1.5  # BERT's vectors lie close together; this spreads them as far apart as the bags of words
_NAME_PRIOR = 0.5  # the weight of a label's name, read as a table, in the starting weights
_LOGIT_SCALE = 10.0  # from the regression's output to logits
_MOST_SOLVED = 4000  # examples; solving takes cubic time


class ClassificationHead(Head):
    def __init__(self, settings: ModelSettings, shape: BertShape, labels: Sequence[str]) -> None:
        super().__init__()
        self._set(labels, torch.zeros(2 * shape.width + BAG_WORDS, len(labels)), torch.zeros(len(labels)))

    def _set(self, labels: Sequence[str], weight: torch.Tensor, bias: torch.Tensor) -> None:
        self.labels, self.is_fitted = tuple(labels), bool(labels)
        self.weight, self.bias = nn.Parameter(weight.contiguous()), nn.Parameter(bias)

    @staticmethod
    def describe(output: ModelOutput) -> torch.Tensor:
        """[examples, inputs]: the mean vector of the first row, that of the other cells, and the bag of words."""
        batch = output.batch
        values = gather(output.spans, gather(batch.cell_spans[:, 2], batch.cells, -1))  # [examples, cells, width]
        is_name = gather(batch.features[batch.cell_nodes, COLUMN["in_first_row"]], batch.cells)
        means = functional.normalize(torch.stack([is_name, 1 - is_name], dim=1) @ values, dim=2).float()
        words = means.new_zeros(len(means), BAG_WORDS).scatter_add(1, batch.words, batch.word_weights)
        return torch.cat([_DENSE_SCALE * means.flatten(1), words], dim=1)

    def forward(self, output: ModelOutput) -> torch.Tensor:
        inputs = self.describe(output)
        with torch.autocast(inputs.device.type, enabled=False):
            return inputs @ self.weight + self.bias

    @staticmethod
    def target(example: Example, encoded: Encoded, labels: Sequence[str] = ()) -> np.ndarray:
        return multi_hot(labels, example)

    def decode(self, logits: np.ndarray, encoded: Encoded) -> Prediction:
        return choose_labels(self.labels, logits)

    def needs_gradient_descent(self, tasks: Collection[TaskName]) -> bool:
        return False  # it reads the backbone alone

    def before_training(self, inference: InferenceModel, support: Sequence[Example], labels: Sequence[str]) -> None:
        """Replaces the head with one for `labels`, so the earlier calibration no longer applies."""
        support = Random(0).sample(list(support), min(len(support), _MOST_SOLVED))
        shown = [*(Table.from_rows([label], [[label]]) for label in labels), *(example.table for example in support)]
        rows = np.stack([row for row, _ in inference.run(list(map(Example, shown)), self.describe)])
        names, tables = torch.from_numpy(rows).split([len(labels), len(support)])
        weight = _NAME_PRIOR * (names - names.mean(0)).T
        bias, threshold = torch.zeros(len(labels)), 0.5
        if support:
            targets = torch.from_numpy(np.stack([multi_hot(labels, example) for example in support]))
            centred = tables - tables.mean(0)
            inverse = torch.linalg.inv(centred @ centred.T + _RIDGE * torch.eye(len(support)))
            duals = inverse @ (targets - targets.mean(0) - centred @ weight)
            weight = weight + centred.T @ duals
            bias = targets.mean(0) - tables.mean(0) @ weight
            left_out = targets - duals / (inverse.diagonal()[:, None] - 1 / (_RIDGE * len(support))).clamp(min=1e-3)
            threshold = _best_threshold(left_out, targets)
        device = self.bias.device
        self._set(labels, (_LOGIT_SCALE * weight).to(device), (_LOGIT_SCALE * (bias - threshold)).to(device))
        inference.calibration.pop("classification", None)


def _best_threshold(scores: torch.Tensor, targets: torch.Tensor) -> float:
    """The score above which a second label is given, chosen by micro F1 on leave-one-out predictions."""

    def f1(threshold: float) -> float:
        chosen = scores >= scores.amax(1, keepdim=True).clamp(max=threshold)
        return float(2 * (chosen * targets).sum() / (chosen.sum() + targets.sum()))

    return max((0.5, 0.45, 0.4, 0.35, 0.3), key=f1) if targets.sum(1).max() > 1 else 0.7
