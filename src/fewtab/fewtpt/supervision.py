"""Labelled examples as a batch, and the heads' losses on it. Pre-training and adaptation share both."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from fewtab.fewtpt.encoding.encoder import Encoded
from fewtab.fewtpt.heads import PADDING
from fewtab.fewtpt.output import ModelOutput
from fewtab.fewtpt.table_model import TableModel
from fewtab.nn.packing import padded


class Labelled(NamedTuple):
    encoded: Encoded
    targets: dict[str, np.ndarray]  # by task or objective


class Targets(NamedTuple):
    examples: torch.Tensor  # [labelled] places in the batch
    values: torch.Tensor  # [labelled, most options], padded


def collate_targets(items: Sequence[Labelled]) -> dict[str, Targets]:
    by_task: dict[str, dict[int, np.ndarray]] = defaultdict(dict)
    for at, item in enumerate(items):
        for task, target in item.targets.items():
            by_task[task][at] = target
    return {
        task: Targets(torch.tensor(list(own)), padded(list(own.values()), PADDING)) for task, own in by_task.items()
    }


def head_losses(model: TableModel, reading: ModelOutput, targets: dict[str, Targets]) -> dict[str, torch.Tensor]:
    losses = {}
    for task, (examples, values) in targets.items():
        head = model.head(task)
        losses[task] = head.loss(head(reading)[examples], values)
    return losses
