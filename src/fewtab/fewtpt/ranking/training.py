"""Pre-trains the program ranker on generated questions and statements, and calibrates it on new wordings."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from random import Random
from statistics import fmean
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from tqdm import tqdm

from fewtab.fewtpt.ranking.decoding import outcome_key, slots_read
from fewtab.fewtpt.ranking.features import LINK_COLUMN, Featurizer, Inputs
from fewtab.fewtpt.ranking.network import CLASSES, COMPARISONS, POINTERS, ROLES, Batch, SketchNetwork, collate
from fewtab.fewtpt.ranking.ranker import LinkedText, ProgramRanker
from fewtab.fewtpt.ranking.settings import RankerSettings
from fewtab.nn.calibration import fit_scaling, least_confidence, rescale
from fewtab.nn.loop import Log, Schedule, train
from fewtab.nn.sentences import SentenceEncoder
from fewtab.programs.execution import NoResult, Result, execute
from fewtab.programs.sketch import build
from fewtab.synthesis.questions.attributes import related_words
from fewtab.synthesis.questions.examples import SketchExample, generate
from fewtab.synthesis.questions.topics import business_topic, corpus_topic
from fewtab.tables.table import Table

_TEXTS_A_TABLE = 16
_ENGLISH_SHARE = 0.25  # of the business tables
_TABLES_A_HEADER = 2  # one site's template can make up most of a corpus
_DEV_SHARE = 30
_IGNORED = -100


@dataclass(frozen=True)
class Labelled:
    """An example as the network takes it. `slots` has the right options of each slot that matters."""

    inputs: Inputs
    slots: dict[str, list[int]]
    uses: np.ndarray  # [links, 3] role, comparison and column
    absent: np.ndarray  # [tokens]


class Targets(NamedTuple):
    slots: dict[str, torch.Tensor]  # [B, options] true where right; all true where the slot does not matter
    uses: torch.Tensor  # [B, L, 3]
    absent: torch.Tensor  # [B, T]


def untrained_ranker(settings: RankerSettings) -> ProgramRanker:
    encoder = SentenceEncoder.published(settings.encoder, settings.encoder_layers)
    torch.manual_seed(settings.seed)
    network = SketchNetwork(encoder.shape.width, settings.width, settings.layers)
    return ProgramRanker(settings, Featurizer(encoder, related_words()), network)


def varied_tables(tables: Iterable[Table], most: int) -> list[Table]:
    seen: Counter[tuple[str, ...]] = Counter()
    chosen: list[Table] = []
    for table in tables:
        seen[table.header] += 1
        if table.header and seen[table.header] <= _TABLES_A_HEADER and len(chosen) < most:
            chosen.append(table)
    return chosen


def generate_examples(
    corpus: Iterable[Table], settings: RankerSettings
) -> tuple[list[SketchExample], list[SketchExample]]:
    """Training and dev examples. Dev has tables of its own, and wordings that training never sees."""
    tables, splits = varied_tables(corpus, settings.examples // 4), []
    for dev, count in ((False, settings.examples), (True, settings.examples // _DEV_SHARE)):
        rng = Random(f"programs {settings.seed} {dev}")
        examples: list[SketchExample] = []
        of_corpus = [table for i, table in enumerate(tables) if (i % 10 == 0) == dev]
        while len(examples) < count:
            topic = None
            for _ in range(5 * bool(of_corpus and rng.random() < settings.corpus_share)):
                topic = topic or corpus_topic(rng.choice(of_corpus), rng)
            topic = topic or business_topic("en" if rng.random() < _ENGLISH_SHARE else "zh", rng)
            examples += generate(topic, _TEXTS_A_TABLE // (1 + dev + (topic.relation.size == 1)), rng, dev=dev)
        splits.append(examples[:count])
    return splits[0], splits[1]


def _linked(example: SketchExample) -> LinkedText:
    return example.text, example.relation, example.links, example.is_statement


def _labelled(example: SketchExample, inputs: Inputs) -> Labelled:
    sketch, columns = example.sketch, [None, *inputs.columns]
    names, uses = ["operation"], np.full((len(example.links), 3), _IGNORED)
    if sketch.operation not in ("missing", "unsupported"):
        names += [
            "test",
            *slots_read(
                sketch.operation, sketch.test, statement=example.is_statement, by_rows=sketch.function == "count"
            ),
        ]
    for row, use, link in zip(uses, example.uses, example.links, strict=False):
        row[0] = ROLES.index(use.role)
        if use.role not in ("unused", "limit", "place"):
            row[1] = COMPARISONS.index(use.comparison)
            row[2] = inputs.columns.index(use.column) if link.column is None and use.column is not None else _IGNORED
    slots = {
        name: [
            (columns if name in POINTERS else CLASSES[name]).index(value)
            for value in example.choices.get(name, [getattr(sketch, name)])
        ]
        for name in names
    }
    absent = np.zeros(len(inputs.ids), dtype=np.float32)
    for start, end in example.absent:
        absent[(inputs.offsets[:, 0] < end) & (inputs.offsets[:, 1] > start)] = 1
    return Labelled(inputs, slots, uses, absent)


def encode_examples(ranker: ProgramRanker, examples: Sequence[SketchExample]) -> list[Labelled]:
    """Runs the frozen encoder once over every example."""
    labelled: list[Labelled] = []
    with tqdm(desc="encoding questions", total=len(examples), mininterval=5, delay=5) as progress:
        for chunk in batched(examples, 256, strict=False):
            ranker.featurizer.prepare(example.relation for example in chunk)
            labelled += map(_labelled, chunk, ranker.featurizer(list(map(_linked, chunk))))
            progress.update(len(chunk))
    return labelled


class _Objective(nn.Module):
    def __init__(self, network: SketchNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, both: tuple[Batch, Targets]) -> dict[str, torch.Tensor]:
        logits, targets = self.network(both[0]), both[1]
        size = len(targets.absent)
        slots = {
            name: (logits[name].logsumexp(1) - logits[name].masked_fill(~right, -1e9).logsumexp(1)).mean()
            for name, right in targets.slots.items()
        }
        links = [
            functional.cross_entropy(logits[name].flatten(0, 1), targets.uses[:, :, i].flatten(), reduction="sum")
            for i, name in enumerate(("role", "comparison", "column"))
        ]
        absent = functional.binary_cross_entropy_with_logits(logits["absent"], targets.absent, reduction="sum")
        return {
            "operation": slots.pop("operation"),
            "columns": torch.stack([slots.pop(name) for name in POINTERS]).sum(),
            "modifiers": torch.stack(list(slots.values())).sum(),
            "links": torch.stack(links).sum() / size,
            "absent": 0.3 * absent / size,
        }


def _targets(examples: Sequence[Labelled], batch: Batch) -> Targets:
    sizes = {name: len(options) for name, options in CLASSES.items()} | dict.fromkeys(
        POINTERS, 1 + batch.columns.shape[1]
    )
    slots = {name: np.ones((len(examples), size), dtype=bool) for name, size in sizes.items()}
    uses = np.full((*batch.links.shape[:2], 3), _IGNORED)
    absent = np.zeros(batch.tokens.shape[:2], dtype=np.float32)
    for i, example in enumerate(examples):
        for name, right in example.slots.items():
            slots[name][i] = False
            slots[name][i, right] = True
        uses[i, : len(example.uses)], absent[i, : len(example.absent)] = example.uses, example.absent
    possible = batch.link_column[..., LINK_COLUMN.index("possible")].numpy()
    columns = uses[..., 2:]
    is_possible = np.take_along_axis(possible, columns.clip(0), 2)
    columns[is_possible == 0] = _IGNORED
    return Targets(
        {name: torch.from_numpy(right) for name, right in slots.items()},
        torch.from_numpy(uses),
        torch.from_numpy(absent),
    )


def train_ranker(
    ranker: ProgramRanker, examples: Sequence[Labelled], checkpoints: Path | None = None, log: Log | None = None
) -> dict[str, float]:
    """Returns the last losses. A batch holds texts of like length, so that little of it is padding."""
    settings = ranker.settings
    sizes = np.array([len(one.inputs.ids) + len(one.inputs.links) for one in examples])
    epochs: dict[int, list[np.ndarray]] = {}

    def batch_at(number: int) -> tuple[Batch, Targets]:
        count = max(1, len(examples) // settings.batch_size)
        epoch, turn = divmod(number, count)
        if epoch not in epochs:
            rng = np.random.default_rng([settings.seed, epoch])
            batches = np.array_split(np.argsort(sizes + rng.uniform(0, 6, len(sizes))), count)
            epochs[epoch] = [batches[i] for i in rng.permutation(count)]
        members = [examples[i] for i in epochs[epoch][turn]]
        hidden = (np.random.default_rng([settings.seed, number]).random(len(members)) < 0.4).tolist()
        batch = collate([one.inputs for one in members], ranker.featurizer.encoder.words, hidden)
        return batch, _targets(members, batch)

    schedule = Schedule(
        settings.steps,
        settings.learning_rate,
        seed=settings.seed,
        weight_decay=0.05,
        checkpoint_seconds=settings.checkpoint_seconds,
    )
    return train(
        _Objective(ranker.network), batch_at, schedule, checkpoints=checkpoints, log=log, name="program ranker"
    )


def _gold_result(example: SketchExample) -> Result | None:
    if example.sketch.operation in ("missing", "unsupported"):
        return None
    try:
        return execute(
            build(example.sketch, example.text, example.links, example.relation, statement=example.is_statement),
            example.relation,
        )
    except NoResult:
        return None


def calibrate_ranker(ranker: ProgramRanker, dev: Sequence[SketchExample]) -> dict[str, float]:
    """Sets the ranker's scaling and threshold, and returns its dev scores in percent. Half of the examples are read
    without the listed synonyms, as a table of another trade would be."""
    found = []
    for chunk in batched(map(_linked, dev), 64, strict=False):
        found += ranker.guess(chunk, ranker.featurizer(chunk), [i % 2 == 0 for i in range(len(chunk))])
    gold = list(map(_gold_result, dev))
    right = [outcome_key(one.result) == outcome_key(result) for one, result in zip(found, gold, strict=True)]
    answered = [i for i, one in enumerate(found) if one.result]
    ranker.scaling = fit_scaling([found[i].confidence for i in answered], [right[i] for i in answered])
    confidences = rescale([one.confidence for one in found], ranker.scaling)
    ranker.threshold = least_confidence(
        [confidences[i] for i in answered], [right[i] for i in answered], ranker.settings.precision
    )
    given = [
        bool(one.result) and confidence >= ranker.threshold for one, confidence in zip(found, confidences, strict=True)
    ]

    def percent(outcomes: Iterable[bool]) -> float:
        return 100 * fmean([*outcomes] or [0])

    ranker.dev_scores = {
        "execution_accuracy": percent(right),
        "right": percent(given[i] and right[i] for i in range(len(dev)) if gold[i]),
        "wrong": percent(given[i] and not right[i] for i in range(len(dev)) if gold[i]),
        "unanswerable_declined": percent(not given[i] for i in range(len(dev)) if not gold[i]),
    }
    return ranker.dev_scores
