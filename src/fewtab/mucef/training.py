"""The steps from fill examples to a MuCeF model: train each language's checkpoint, calibrate it, and score it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import compress
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch

from fewtab.errors import FewtabError
from fewtab.mucef.filler import Generator, Network, evenly_spaced
from fewtab.mucef.model import Checkpoint, MuCeF, architecture_named
from fewtab.mucef.settings import EnglishSettings, MucefSettings
from fewtab.nn.bert import set_dropout
from fewtab.nn.calibration import IDENTITY, fit_scaling, least_confidence, rescale
from fewtab.nn.loop import Log, Schedule, train
from fewtab.problems.fill import CellFilling, FillExample, exact_match, guesses

DEV_EXAMPLES = 3000  # the most that are used for one language
_SORTED_BATCHES = 32  # a generator's examples are sorted by size within this many batches, to save padding


def train_network(
    network: Network,
    examples: Sequence[FillExample],
    training: EnglishSettings,
    settings: MucefSettings,
    state: Path | None = None,
    log: Log | None = None,
    *,
    seconds: float | None = None,
) -> dict[str, float]:
    """Trains for `training.steps`, or for `seconds`. It resumes from, and saves its progress to, the folder `state`."""
    size = min(training.batch_size, len(examples))
    per_epoch = len(examples) // size
    lengths = np.array([len(example.text) + 40 * len(example.missing) for example in examples])

    @lru_cache(maxsize=1)
    def batches(epoch: int) -> np.ndarray:
        rng = np.random.default_rng([settings.seed, epoch])
        order = rng.permutation(len(examples))[: per_epoch * size]
        if isinstance(network, Generator):
            order = order[np.lexsort((lengths[order], np.arange(len(order)) // (_SORTED_BATCHES * size)))]
        return rng.permutation(order.reshape(per_epoch, size))

    def batch_at(number: int) -> Any:
        epoch, index = divmod(number, per_epoch)
        return network.training_batch([examples[i] for i in batches(epoch)[index]])

    set_dropout(network, training.dropout)
    schedule = Schedule(
        training.steps,
        training.learning_rate,
        seed=settings.seed,
        bf16=settings.bf16,
        checkpoint_seconds=settings.checkpoint_seconds,
        seconds=seconds,
    )
    rates = {"backbone": training.backbone_learning_rate}
    return train(network, batch_at, schedule, rates=rates, checkpoints=state, log=log, name="filler" if log else "")


def train_checkpoint(
    language: str, examples: Sequence[FillExample], settings: MucefSettings, state: Path, log: Log | None = None
) -> Checkpoint:
    """Trains one language's uncalibrated checkpoint. The result is kept in `state`, so a second call only loads it."""
    finished = state / f"{language}-finished"
    if not finished.exists():
        if not examples:
            raise FewtabError(f"there are no training examples in {language}")
        if not settings.metadata:
            examples = [example.without_metadata() for example in examples]
        training, architecture = settings.of(language), architecture_named(settings.architecture)
        torch.manual_seed(settings.seed)
        network = architecture.from_backbone(training.backbone, training.layers, language, examples)
        train_network(network, examples, training, settings, state / language, log)
        MuCeF({language: Checkpoint(network, settings.architecture, settings.metadata)}).save(finished)
    return MuCeF.load(finished).checkpoints[language]


def calibrate(checkpoint: Checkpoint, dev: Sequence[FillExample], precision: float) -> Checkpoint:
    """Returns the checkpoint with Platt scaling and a threshold above which `precision` of the dev cells are exact.

    The precision must hold on people's texts and on generated ones separately, since generated texts are easier.
    """
    if not (dev := evenly_spaced(dev, DEV_EXAMPLES)):
        raise FewtabError("there are no dev examples to calibrate on")
    confidences, correct = CellFilling().outcomes(dev, replace(checkpoint, scaling=IDENTITY).fill(dev))
    scaling = fit_scaling(confidences, correct)
    scaled, origins = rescale(confidences, scaling), [example.origin for example in dev for _ in example.missing]
    groups = ([origin == wanted for origin in origins] for wanted in set(origins))
    threshold = max(least_confidence([*compress(scaled, g)], [*compress(correct, g)], precision) for g in groups)
    return replace(checkpoint, scaling=scaling, threshold=threshold)


def dev_scores(model: MuCeF, dev: Mapping[str, Sequence[FillExample]]) -> dict[str, float]:
    """The exact match on each language's dev examples, and their mean as `dev_score`."""
    scores = {}
    for language, examples in dev.items():
        sample = evenly_spaced(examples, DEV_EXAMPLES)
        scores[f"dev_{language}_exact_match"] = exact_match(sample, guesses(model.fill(sample)))
    return scores | {"dev_score": fmean(scores.values())}
