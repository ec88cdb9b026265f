"""The classification head. It starts from the labels' names and is fitted in closed form, as its input is frozen."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from fewtab.fewtpt.encoding.bag import WORDS
from fewtab.fewtpt.encoding.cells import IN_FIRST_ROW
from fewtab.fewtpt.encoding.encoder import CELL_BLOCK, Encoded
from fewtab.fewtpt.heads import Head, choose_labels
from fewtab.fewtpt.output import ModelOutput, gather
from fewtab.problems.example import Example, Prediction
from fewtab.tables.table import Table

RIDGE = 0.3
DENSE = 1.5  # BERT's vectors lie close together; this spreads them as far apart as the bags of words
NAME_PRIOR = 0.5
_SHARPNESS = 10.0  # logits for each unit of the regression's output


def name_table(label: str) -> Table:
    """A table that says nothing but the label."""
    return Table.from_rows([label], [[label]])


class ClassificationHead(Head):
    def __init__(self, width: int, labels: Sequence[str]) -> None:
        super().__init__()
        self.labels = tuple(labels)
        self.weight = nn.Parameter(torch.zeros(2 * width + WORDS, len(labels)))
        self.bias = nn.Parameter(torch.zeros(len(labels)))

    @staticmethod
    def describe(reading: ModelOutput) -> torch.Tensor:
        """[examples, features]: the mean vector of the first row, that of the other cells, and the bag of words."""
        batch = reading.batch
        values = gather(reading.spans, gather(batch.cell_spans[:, 2], batch.cells, -1))  # [examples, cells, width]
        is_name = gather(batch.features[batch.cell_nodes, CELL_BLOCK.start + IN_FIRST_ROW], batch.cells)
        means = functional.normalize(torch.stack([is_name, 1 - is_name], dim=1) @ values, dim=2).float()
        words = means.new_zeros(len(means), WORDS).scatter_add(1, batch.words, batch.word_weights)
        return torch.cat([DENSE * means.flatten(1), words], dim=1)

    def forward(self, reading: ModelOutput) -> torch.Tensor:
        features = self.describe(reading)
        with torch.autocast(features.device.type, enabled=False):
            return features @ self.weight + self.bias

    def target(self, example: Example, encoded: Encoded | None = None) -> np.ndarray:
        own = example.label if isinstance(example.label, tuple) else ()
        return np.array([label in own for label in self.labels], dtype=np.float32)

    def decode(self, logits: np.ndarray, encoded: Encoded) -> Prediction:
        chosen, confidence = choose_labels(logits)
        return Prediction(tuple(self.labels[at] for at in chosen), confidence)

    @torch.no_grad()
    def solve(self, names: torch.Tensor, tables: torch.Tensor, support: Sequence[Example]) -> None:
        """Ridge regression on the support's `tables`, pulled towards the descriptions of the labels' `names`."""
        weight = NAME_PRIOR * (names - names.mean(0)).T
        bias, threshold = torch.zeros(len(self.labels)), 0.5
        if support:
            targets = torch.from_numpy(np.stack([self.target(example) for example in support]))
            centred = tables - tables.mean(0)
            inverse = torch.linalg.inv(centred @ centred.T + RIDGE * torch.eye(len(support)))
            duals = inverse @ (targets - targets.mean(0) - centred @ weight)
            weight = weight + centred.T @ duals
            bias = targets.mean(0) - tables.mean(0) @ weight
            left_out = targets - duals / (inverse.diagonal()[:, None] - 1 / (RIDGE * len(support))).clamp(min=1e-3)
            threshold = _best_threshold(left_out, targets)
        self.weight.copy_(_SHARPNESS * weight)
        self.bias.copy_(_SHARPNESS * (bias - threshold))


def _best_threshold(scores: torch.Tensor, targets: torch.Tensor) -> float:
    """The score above which a second label is given, by micro F1 on leave-one-out predictions."""

    def f1(threshold: float) -> float:
        chosen = scores >= scores.amax(1, keepdim=True).clamp(max=threshold)
        return float(2 * (chosen * targets).sum() / (chosen.sum() + targets.sum()))

    return max((0.5, 0.45, 0.4, 0.35, 0.3), key=f1) if targets.sum(1).max() > 1 else 0.7
