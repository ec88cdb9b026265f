"""Labelled examples as training batches, and the heads' losses on them. Pre-training and adaptation share both."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from fewtab.fewtpt.encoding.batch import Batch, collate
from fewtab.fewtpt.encoding.encoder import Encoded, Encoder
from fewtab.fewtpt.heads import HEADS
from fewtab.fewtpt.heads.base import PADDING, Labelled
from fewtab.fewtpt.masking import Blanks
from fewtab.fewtpt.output import ModelOutput
from fewtab.fewtpt.table_model import TableModel
from fewtab.nn.packing import padded


class TrainingExample(NamedTuple):
    encoded: Encoded
    targets: dict[str, np.ndarray]  # by task or objective

    @classmethod
    def encode(
        cls, labelled: Labelled, encoder: Encoder, tasks: Collection[str], labels: Sequence[str] = ()
    ) -> TrainingExample:
        """Gives a target for each of `tasks` that has a label, unless its answer was cut from the table."""
        first = next(iter(labelled.values()))
        encoded = encoder(first.table, first.text)
        targets = {task: HEADS[task].target(labelled[task], encoded, labels) for task in labelled if task in tasks}
        return cls(encoded, {task: target for task, target in targets.items() if target is not None})


class Targets(NamedTuple):
    examples: torch.Tensor  # [labelled] indices into the batch
    values: torch.Tensor  # [labelled, most options], padded


class TrainingBatch(NamedTuple):
    inputs: Batch
    targets: dict[str, Targets]  # by task or objective
    blanks: Blanks | None = None  # in pre-training


def collate_training(examples: Sequence[TrainingExample]) -> TrainingBatch:
    by_task: dict[str, dict[int, np.ndarray]] = defaultdict(dict)
    for index, example in enumerate(examples):
        for task, target in example.targets.items():
            by_task[task][index] = target
    targets = {
        task: Targets(torch.tensor(list(rows)), padded(list(rows.values()), PADDING)) for task, rows in by_task.items()
    }
    return TrainingBatch(collate([example.encoded for example in examples]), targets)


class Supervised(nn.Module):
    """Maps a training batch to its losses, by task."""

    def __init__(self, model: TableModel) -> None:
        super().__init__()
        self.model = model

    def forward(self, batch: TrainingBatch) -> dict[str, torch.Tensor]:
        output = self.model(batch.inputs)
        return self.losses(output, batch) or {"nothing": 0 * output.cells.sum()}  # a batch may have no target at all

    def losses(self, output: ModelOutput, batch: TrainingBatch) -> dict[str, torch.Tensor]:
        heads = {task: self.model.head(task) for task in batch.targets if task in HEADS}
        return {
            task: head.loss(head(output)[batch.targets[task].examples], batch.targets[task].values)
            for task, head in heads.items()
        }
