"""Adapting a pre-trained FewTPT to labelled examples, starting from its pre-trained heads."""

import copy
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch import nn

from fewtab.fewtpt.classifier import ClassificationHead, name_table
from fewtab.fewtpt.encoding.batch import Batch, collate
from fewtab.fewtpt.inference import InferenceModel
from fewtab.fewtpt.settings import AdaptSettings
from fewtab.fewtpt.supervision import Labelled, Targets, collate_targets, head_losses
from fewtab.fewtpt.table_model import TableModel
from fewtab.nn.bert import set_dropout
from fewtab.nn.hardware import device
from fewtab.nn.loop import Log, Schedule, train
from fewtab.problems.example import Example, TaskName
from fewtab.retrieval.bm25 import BM25, by_text

type Case = Sequence[Example]  # examples that are only of use in one batch: a question's candidate tables
_HARD_NEGATIVES = 3
_SHARES = {"qa": 1.5}  # of a batch, against 1 for each other task
_MOST_RANKED = 600  # questions for the ranker, once training has changed what it reads
_FULL_RATE_STEPS = 100  # a shorter run has too few examples to be moved far by, and gets a lower rate
_MOST_SOLVED = 4000  # examples; the closed form is cubic in them


class _Supervised(nn.Module):
    def __init__(self, model: TableModel) -> None:
        super().__init__()
        self.model = model

    def forward(self, lesson: tuple[Batch, dict[str, Targets]]) -> dict[str, torch.Tensor]:
        return head_losses(self.model, self.model(lesson[0]), lesson[1])


def _selection_cases(support: Sequence[Example], *, with_rivals: bool) -> list[Case]:
    """Random wrong tables teach a ranker little, so each question also meets the support's tables most like it."""
    cases = [[support[at] for at in members] for members in by_text(support).values()]
    if with_rivals:
        tables = list({id(example.table): example.table for example in support}.values())
        index = BM25.over(tables)
        for candidates in cases:
            if right := next((example for example in candidates if example.label), None):
                known = [example.table for example in candidates]
                negatives = [
                    tables[at] for at in index.best(right.text, _HARD_NEGATIVES + 1) if tables[at] not in known
                ]
                candidates += [replace(right, table=table, label=False) for table in negatives[:_HARD_NEGATIVES]]
    return list(cases)


def _solve_classification(reader: InferenceModel, support: Sequence[Example], labels: Sequence[str]) -> None:
    head = reader.model.classification = ClassificationHead(reader.model.shape.width, labels)
    support = Random(0).sample(list(support), min(len(support), _MOST_SOLVED))
    tables = [*map(name_table, labels), *(example.table for example in support)]
    described = torch.from_numpy(np.stack(reader.read([reader.encoder(table, "") for table in tables], head.describe)))
    head.solve(described[: len(labels)], described[len(labels) :], support)
    head.to(device())


def adapt(
    start: InferenceModel,
    support: Mapping[TaskName, Sequence[Example]],
    labels: Sequence[str],
    settings: AdaptSettings,
    seed: int,
    log: Log | None = None,
    checkpoints: Path | None = None,
) -> InferenceModel:
    """A copy of `start` trained on the tasks together. It shares the frozen layers and their cache."""
    backbone = start.model.backbone
    frozen = (
        len(backbone.blocks) if settings.frozen_layers is None else min(settings.frozen_layers, len(backbone.blocks))
    )
    if backbone.frozen_layers != frozen:
        backbone.freeze(frozen)
    shared = {id(parameter): parameter for parameter in backbone.parameters() if not parameter.requires_grad}
    reader = InferenceModel(copy.deepcopy(start.model, shared), start.encoder, card=start.card)
    if "classification" in support:
        _solve_classification(reader, support["classification"], labels)

    # Classification reads the backbone alone, and a ranker learns as well as the layers under it would. While the
    # backbone is frozen, those two are solved and not trained. Beside QA, selection also teaches "no answer".
    ranks = reader.model.ranker is not None
    solved = {"classification", *["selection"] * (ranks and "qa" not in support)}
    by_task: dict[TaskName, list[Case]] = {
        task: _selection_cases(examples, with_rivals=ranks) if task == "selection" else [[one] for one in examples]
        for task, examples in support.items()
        if examples
    }
    if cases := {task: own for task, own in by_task.items() if task not in solved or frozen < len(backbone.blocks)}:
        _train(reader, cases, settings, seed, log, checkpoints)
    else:
        reader.known_evidence = start.known_evidence
    if reader.model.ranker and (questions := by_task.get("selection")):
        if cases:
            questions = Random(seed).sample(questions, min(len(questions), _MOST_RANKED))
        candidates = [example for case in questions for example in case]
        reader.model.ranker.solve(candidates, reader.evidence(candidates))
    return reader


def _train(
    reader: InferenceModel,
    cases: Mapping[TaskName, list[Case]],
    settings: AdaptSettings,
    seed: int,
    log: Log | None,
    checkpoints: Path | None,
) -> None:
    """Each task has its share of every batch, and goes through its cases in shuffled passes."""
    share = settings.batch_size / sum(_SHARES.get(task, 1) for task in cases)
    per_batch = {
        task: max(1, round(share * _SHARES.get(task, 1) * len(own) / sum(map(len, own)))) for task, own in cases.items()
    }
    passes = max(len(own) / per_batch[task] for task, own in cases.items())
    # People's statements are far from generated ones, so the verification head has to move even on a few examples.
    least = max(settings.min_steps, _FULL_RATE_STEPS * ("verification" in cases))
    steps = min(max(math.ceil(settings.epochs * passes), least), settings.max_steps)

    @cache
    def order(task: TaskName, epoch: int) -> list[int]:
        return Random(f"{task} pass {epoch} of seed {seed}").sample(range(len(cases[task])), len(cases[task]))

    @cache
    def labelled(task: TaskName, at: int) -> list[Labelled]:
        items = []
        for example in cases[task][at]:
            encoded = reader.encode(example)
            targets: dict[str, np.ndarray] = {task: reader.model.head(task).target(example, encoded)}
            if task == "selection" and "qa" in cases and not example.label:  # or QA would forget to say "no answer"
                targets["qa"] = reader.model.qa.target(example, encoded)
            items.append(Labelled(encoded, targets))
        return items

    def batch_at(number: int) -> tuple[Batch, dict[str, Targets]]:
        items = []
        for task, size in per_batch.items():
            for position in range(number * size, (number + 1) * size):
                epoch, place = divmod(position, len(cases[task]))
                items += labelled(task, order(task, epoch)[place])
        return collate([item.encoded for item in items]), collate_targets(items)

    if steps:
        set_dropout(reader.model, settings.dropout)
        rate = settings.learning_rate * min(1, steps / _FULL_RATE_STEPS)
        schedule = Schedule(steps, rate, warmup=0.1, seed=seed, checkpoint_seconds=60)
        rates = {"model.backbone": settings.backbone_learning_rate}
        train(
            _Supervised(reader.model),
            batch_at,
            schedule,
            rates=rates,
            checkpoints=checkpoints,
            log=log,
            name="fitting" if log else "",
        )
