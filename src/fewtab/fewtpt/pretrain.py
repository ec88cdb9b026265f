"""Pre-trains FewTPT on a corpus and writes a model folder."""

import math
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState
from torch import nn

from fewtab.artifacts import read_manifest
from fewtab.fewtpt.batches import PretrainingBatches
from fewtab.fewtpt.encoding.encoder import Encoder
from fewtab.fewtpt.inference import InferenceModel
from fewtab.fewtpt.model import FewTPT
from fewtab.fewtpt.objectives import Pretraining
from fewtab.fewtpt.settings import PretrainSettings
from fewtab.fewtpt.storage import FORMAT, VERSION, save_model
from fewtab.fewtpt.stream import RecordStream
from fewtab.nn.bert import BertShape, set_dropout
from fewtab.nn.card import ModelCard
from fewtab.nn.launch import launch
from fewtab.nn.loop import Log, Schedule, train
from fewtab.nn.published import load_bert
from fewtab.nn.vocabulary import Vocabulary
from fewtab.retrieval.idf import IDF

_IDF_TABLES = 50_000  # the IDF is counted on the first this many tables


def open_stream(corpus: Path, settings: PretrainSettings) -> RecordStream:
    return RecordStream(corpus, settings.seed, balance=settings.balance, local_pages=settings.local_pages)


def prepare(corpus: Path, settings: PretrainSettings) -> tuple[Pretraining, PretrainingBatches]:
    """The untrained model with its objectives, and its batches."""
    stream = open_stream(corpus, settings)
    bert, tokenizer = load_bert(settings.model.backbone, settings.model.layers, masked_lm="mlm" in settings.objectives)
    torch.manual_seed(settings.seed)
    model = FewTPT(settings.model, BertShape.of(bert.config))
    model.backbone.start_from(bert.bert.state_dict())
    model.backbone.freeze(settings.frozen_layers)
    set_dropout(model, settings.dropout)
    model.backbone.enlarge_cache()
    idf = IDF.among(record.table for record in islice(stream, _IDF_TABLES))
    encoder = Encoder(settings.model.encoding, Vocabulary(tokenizer), idf)
    return Pretraining(model, bert.cls.predictions), PretrainingBatches(stream, encoder, settings)


def train_on_stream(
    objectives: nn.Module,
    batch_at: Callable[[int], Any],
    stream: RecordStream,
    settings: PretrainSettings,
    checkpoints: Path,
    log: Log,
) -> dict[str, float]:
    """Trains for the steps, epochs or minutes of `settings`. Returns the last losses and the tables seen."""
    tables_per_step = settings.tables_per_batch * settings.batches_per_step
    steps = math.ceil(settings.epochs * stream.size / tables_per_step) if settings.epochs else settings.steps
    schedule = Schedule(
        steps,
        settings.learning_rate,
        settings.batches_per_step,
        seed=settings.seed,
        bf16=settings.bf16,
        workers=settings.workers,
        checkpoint_seconds=settings.checkpoint_seconds,
        seconds=settings.minutes and 60 * settings.minutes,
    )
    rates = dict.fromkeys(("model.backbone", "mlm.transform", "mlm.bias"), settings.backbone_learning_rate)
    losses = train(objectives, batch_at, schedule, rates=rates, checkpoints=checkpoints, log=log, name="pre-training")
    outcome = {"steps": steps, **losses}
    return outcome | {"tables_seen": outcome["steps"] * tables_per_step, "corpus_tables": stream.size}


def _run(corpus: Path, out: Path, checkpoints: Path, settings: PretrainSettings, log: Log) -> None:
    objectives, batches = prepare(corpus, settings)
    outcome = train_on_stream(objectives, batches, batches.stream, settings, checkpoints, log)
    if PartialState().is_main_process:
        card = ModelCard(pretrain=asdict(settings), pretrain_outcome=outcome)
        save_model(InferenceModel(objectives.model, batches.encoder, card=card), out)


def pretrain(corpus: Path, out: Path, checkpoints: Path, settings: PretrainSettings, log: Log) -> dict[str, float]:
    """Trains, or resumes from `checkpoints`. Returns the last losses and how many tables were seen."""
    launch(partial(_run, corpus, out, checkpoints, settings), settings.processes, log)
    PartialState().wait_for_everyone()  # under `accelerate launch`, only one process writes
    return read_manifest(out, FORMAT, VERSION)["card"]["pretrain_outcome"]
