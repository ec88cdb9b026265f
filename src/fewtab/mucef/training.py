"""Training a filler on the one loop."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from fewtab.mucef.filler import Network
from fewtab.mucef.settings import EnglishSettings, MucefSettings
from fewtab.nn.bert import set_dropout
from fewtab.nn.loop import Log, Schedule, train
from fewtab.problems.fill import FillExample

_POOL = 32  # batches, whose examples are sorted by size so that padded models waste little


def train_network(
    network: Network,
    examples: Sequence[FillExample],
    own: EnglishSettings,
    settings: MucefSettings,
    checkpoints: Path | None = None,
    log: Log | None = None,
    *,
    by_size: bool = False,
    seconds: float | None = None,
) -> dict[str, float]:
    size = min(own.batch_size, len(examples))
    per_epoch = len(examples) // size
    weights = np.array([len(example.text) + 40 * len(example.missing) for example in examples])

    @lru_cache(maxsize=1)
    def batches(epoch: int) -> np.ndarray:
        rng = np.random.default_rng([settings.seed, epoch])
        order = rng.permutation(len(examples))[: per_epoch * size]
        if by_size:
            order = order[np.lexsort((weights[order], np.arange(len(order)) // (_POOL * size)))]
        return rng.permutation(order.reshape(per_epoch, size))

    def batch_at(number: int) -> Any:
        epoch, place = divmod(number, per_epoch)
        return network.lesson([examples[at] for at in batches(epoch)[place]])

    set_dropout(network, own.dropout)
    schedule = Schedule(
        own.steps,
        own.learning_rate,
        seed=settings.seed,
        bf16=settings.bf16,
        checkpoint_seconds=settings.checkpoint_seconds,
        seconds=seconds,
    )
    rates = {"backbone": own.backbone_learning_rate}
    return train(network, batch_at, schedule, rates=rates, checkpoints=checkpoints, log=log, name="filler" * bool(log))
