"""Pre-training TaBERT on the tables and texts that FewTPT is pre-trained on, and loading the result."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random

import torch
from accelerate import PartialState
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from transformers import BertForMaskedLM

from fewtab.artifacts import atomic, read_manifest, write_manifest
from fewtab.baselines.tabert.encoder import SnapshotEncoder
from fewtab.baselines.tabert.model import TaBERT
from fewtab.baselines.tabert.objectives import Lesson, Pretraining, mask_lesson
from fewtab.fewtpt.batches import aligned_text
from fewtab.fewtpt.encoding.encoder import Encoder
from fewtab.fewtpt.inference import InferenceModel
from fewtab.fewtpt.pretrain import open_stream, train_on_stream
from fewtab.fewtpt.settings import ModelSettings, PretrainSettings
from fewtab.fewtpt.stream import RecordStream
from fewtab.nn.bert import BertShape, set_dropout
from fewtab.nn.hardware import device
from fewtab.nn.launch import launch
from fewtab.nn.loop import Log
from fewtab.nn.published import load_bert
from fewtab.nn.vocabulary import Vocabulary
from fewtab.retrieval.idf import IDF

FORMAT, VERSION = "TaBERT", 1


@dataclass(frozen=True)
class _Lessons:
    stream: RecordStream
    encoder: Encoder
    settings: PretrainSettings

    def __call__(self, number: int) -> Lesson:
        size = self.settings.tables_per_batch
        places = map(self.stream.locate, range(number * size, (number + 1) * size))
        examples = [self.encoder(records[at].table, aligned_text(records[at])) for records, at in places]
        return mask_lesson(examples, self.encoder, Random(f"batch {number} of seed {self.settings.seed}"))


def _untrained(settings: ModelSettings, bert: BertForMaskedLM, tokenizer: Tokenizer) -> tuple[TaBERT, Encoder]:
    model = TaBERT(settings, BertShape.of(bert.config))
    model.backbone.start_from(bert.bert.state_dict())
    return model, SnapshotEncoder(settings.encoding, Vocabulary(tokenizer), IDF.among([]))


def _run(corpus: Path, out: Path, checkpoints: Path, settings: PretrainSettings, log: Log) -> None:
    stream = open_stream(corpus, settings)
    bert, tokenizer = load_bert(settings.model.backbone, settings.model.layers)
    torch.manual_seed(settings.seed)
    model, encoder = _untrained(settings.model, bert, tokenizer)
    set_dropout(model, settings.dropout)
    objectives, lessons = Pretraining(model, bert.cls.predictions), _Lessons(stream, encoder, settings)
    outcome = train_on_stream(objectives, lessons, stream, settings, checkpoints, log)
    if PartialState().is_main_process:
        with atomic(out) as partial:
            partial.mkdir()
            save_file(model.state_dict(), partial / "model.safetensors")
            write_manifest(partial, FORMAT, VERSION, outcome=outcome)


def pretrain_tabert(
    corpus: Path, out: Path, checkpoints: Path, settings: PretrainSettings, log: Log
) -> dict[str, float]:
    launch(partial(_run, corpus, out, checkpoints, settings), settings.processes, log)
    return read_manifest(out, FORMAT, VERSION)["outcome"]


def load_tabert(folder: Path, settings: ModelSettings) -> InferenceModel:
    read_manifest(folder, FORMAT, VERSION)
    model, encoder = _untrained(settings, *load_bert(settings.backbone, settings.layers))
    model.load_state_dict(load_file(folder / "model.safetensors"))
    return InferenceModel(model.to(device()).eval(), encoder)
