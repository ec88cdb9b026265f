"""Adapts a pre-trained model to labelled examples, starting from its pre-trained heads."""

import copy
import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from random import Random

import torch

from fewtab.fewtpt.heads import HEADS
from fewtab.fewtpt.heads.base import Case
from fewtab.fewtpt.inference import InferenceModel
from fewtab.fewtpt.settings import AdaptSettings
from fewtab.fewtpt.supervision import Supervised, TrainingBatch, TrainingExample, collate_training
from fewtab.nn.bert import set_dropout
from fewtab.nn.hardware import device
from fewtab.nn.loop import Log, Schedule, train
from fewtab.problems.example import Example, Predictor, TaskName

_FULL_RATE_STEPS = 100  # a shorter run has few examples, and its learning rate is lowered in proportion


def adapt(
    start: InferenceModel,
    support: Mapping[TaskName, Sequence[Example]],
    labels: Sequence[str],
    settings: AdaptSettings,
    seed: int,
    log: Log | None = None,
    checkpoints: Path | None = None,
) -> InferenceModel:
    """Returns a copy of `start` that is trained on all the tasks of `support` together. `labels` are the classes of
    a task that has some. The copy shares the frozen layers and their cache, and gains any head that `start` lacks."""
    backbone, layers = start.model.backbone, start.model.settings.layers
    frozen = layers if settings.frozen_layers is None else min(settings.frozen_layers, layers)
    if backbone.frozen_layers != frozen:
        backbone.freeze(frozen)
    backbone.enlarge_cache()
    shared = [backbone.cache, *(parameter for parameter in backbone.parameters() if not parameter.requires_grad)]
    model = copy.deepcopy(start.model, {id(part): part for part in shared})
    adapted = replace(start, model=model, calibration=dict(start.calibration), evidence_cache=None)
    for task, examples in support.items():
        if task not in model.heads:
            torch.manual_seed(seed)
            model.heads[task] = HEADS[task](model.settings, model.shape, ()).to(device())
        model.head(task).before_training(adapted, examples, labels)

    cases = {task: model.head(task).cases(examples) for task, examples in support.items() if examples}
    trained = {
        task: cases[task] for task in cases if frozen < layers or model.head(task).needs_gradient_descent(support)
    }
    if trained:
        _train(adapted, trained, settings, seed, log, checkpoints)
    else:
        adapted.evidence_cache = start.evidence_cache
    for task in cases:
        model.head(task).after_training(adapted, cases[task], trained=bool(trained), seed=seed)
    return adapted


def _train(
    adapted: InferenceModel,
    cases: Mapping[TaskName, list[Case]],
    settings: AdaptSettings,
    seed: int,
    log: Log | None,
    checkpoints: Path | None,
) -> None:
    """Each task fills its share of every batch, and goes through its cases in shuffled passes."""
    heads = {task: adapted.model.head(task) for task in cases}
    share = settings.batch_size / sum(head.batch_share for head in heads.values())
    per_batch = {
        task: max(1, round(share * head.batch_share * len(cases[task]) / sum(map(len, cases[task]))))
        for task, head in heads.items()
    }
    epoch_steps = max(len(cases[task]) / size for task, size in per_batch.items())
    min_steps = max(settings.min_steps, *(head.min_steps for head in heads.values()))
    steps = min(max(math.ceil(settings.epochs * epoch_steps), min_steps), settings.max_steps)
    skipped: list[Example] = []

    @cache
    def order(task: TaskName, epoch: int) -> list[int]:
        return Random(f"{task} pass {epoch} of seed {seed}").sample(range(len(cases[task])), len(cases[task]))

    @cache
    def encode_case(task: TaskName, index: int) -> list[TrainingExample]:
        encoded = []
        for example in cases[task][index]:
            labelled = {task: example} | heads[task].other_labels(example)
            encoded.append(TrainingExample.encode(labelled, adapted.encoder, cases, heads[task].labels))
            if task not in encoded[-1].targets:
                skipped.append(example)
        return encoded

    def batch_at(number: int) -> TrainingBatch:
        examples = []
        for task, size in per_batch.items():
            for position in range(number * size, (number + 1) * size):
                epoch, offset = divmod(position, len(cases[task]))
                examples += encode_case(task, order(task, epoch)[offset])
        return collate_training(examples)

    if steps:
        set_dropout(adapted.model, settings.dropout)
        rate = settings.learning_rate * min(1, steps / _FULL_RATE_STEPS)
        schedule = Schedule(steps, rate, warmup=0.1, seed=seed, checkpoint_seconds=60)
        rates, name = {"model.backbone": settings.backbone_learning_rate}, "fitting" if log else ""
        train(Supervised(adapted.model), batch_at, schedule, rates=rates, checkpoints=checkpoints, log=log, name=name)
    if skipped:
        message = "skipped %d training examples whose answer is outside the part of the table that the model reads"
        logging.getLogger(__name__).warning(message, len(skipped))


class FewTPTLearner:
    """FewTPT, or a neural baseline, in the few-shot grid. All draws share the output of the frozen layers."""

    def __init__(self, pretrained: InferenceModel, settings: AdaptSettings) -> None:
        self.pretrained, self.settings = pretrained, settings
        pretrained.enlarge_caches()

    def fit(self, task: TaskName, support: Sequence[Example], labels: Sequence[str], seed: int) -> Predictor:
        return partial(adapt(self.pretrained, {task: support}, labels, self.settings, seed).predict, task)
