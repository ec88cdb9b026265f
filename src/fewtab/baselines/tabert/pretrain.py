"""Pre-trains TaBERT on FewTPT's tables and texts, and loads the result.

Its objectives are masked column prediction, cell value recovery, and masked words of the text.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from random import Random
from typing import NamedTuple

import torch
from accelerate import PartialState
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import nn
from torch.nn import functional
from transformers import BertForMaskedLM
from transformers.models.bert.modeling_bert import BertLMPredictionHead

from fewtab.artifacts import atomic, read_manifest, write_manifest
from fewtab.baselines.tabert.model import SnapshotEncoder, TaBERT
from fewtab.fewtpt.batches import aligned_text
from fewtab.fewtpt.encoding.batch import Batch, collate
from fewtab.fewtpt.encoding.encoder import Encoded, Encoder
from fewtab.fewtpt.inference import InferenceModel
from fewtab.fewtpt.masking import sample_share
from fewtab.fewtpt.output import gather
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

TEXT_SHARE, COLUMN_SHARE = 0.15, 0.20
FORMAT, VERSION = "TaBERT", 1


class TrainingBatch(NamedTuple):
    batch: Batch
    words: torch.Tensor  # [masked tokens, 2] node, and token id
    columns: torch.Tensor  # [tokens of masked names and types, 2] column, and token id
    values: torch.Tensor  # [tokens of masked columns' values, 3] node, position in its sequence, and token id


def masked_batch(examples: Sequence[Encoded], encoder: Encoder, rng: Random) -> TrainingBatch:
    """A masked column loses its name and type in every row, and keeps its values."""
    blank, masked = encoder.vocabulary.mask, []
    words: list[tuple[int, int]] = []
    columns: list[tuple[int, int]] = []
    values: list[tuple[int, int, int]] = []
    first_node = first_column = 0
    for example in examples:
        tokens, width = example.tokens, len(example.cells.columns)
        text, names, types = list(tokens.text), list(tokens.names), list(tokens.types)
        for i in sample_share(range(len(text)), TEXT_SHARE, rng):
            words.append((first_node + 1 + i, text[i]))
            text[i] = blank
        for column in sample_share(range(width), COLUMN_SHARE, rng) or [rng.randrange(width)]:
            cells = [cell for cell, x in enumerate(tokens.columns) if x == column and tokens.rows[cell]]
            columns += [(first_column + column, token) for cell in cells[-1:] for token in names[cell] + types[cell]]
            for cell in cells:
                names[cell], types[cell] = (blank,) * len(names[cell]), (blank,) * len(types[cell])
                node, start = first_node + example.first_cell + cell, int(example.layout.spans[cell, 2, 1])
                values += [(node, start + i, token) for i, token in enumerate(tokens.values[cell])]
        blanked = replace(tokens, text=tuple(text), names=names, types=types)
        masked.append(replace(example, tokens=blanked, layout=encoder.lay_out(blanked)))
        first_node, first_column = first_node + len(example.features), first_column + width
    blanks = ((words, 2), (columns, 2), (values, 3))
    return TrainingBatch(
        collate(masked), *(torch.tensor(rows, dtype=torch.long).view(-1, size) for rows, size in blanks)
    )


class Pretraining(nn.Module):
    def __init__(self, model: TaBERT, bert_head: BertLMPredictionHead) -> None:
        super().__init__()
        width = model.shape.width
        self.model, self.mlm = model, bert_head
        bert_head.decoder.weight = model.backbone.words.weight
        self.recover = nn.Sequential(
            *(nn.Linear(2 * width, width, bias=False), nn.GELU(), nn.LayerNorm(width)),
            *(nn.Linear(width, width, bias=False), nn.GELU(), nn.LayerNorm(width)),
        )

    def forward(self, masked: TrainingBatch) -> dict[str, torch.Tensor]:
        output, backbone = self.model(masked.batch), self.model.backbone
        positioned = torch.cat([gather(output.nodes, masked.values[:, 0]), backbone.positions(masked.values[:, 1])], 1)
        objectives = {
            "mlm_text": (gather(output.nodes, masked.words[:, 0]), masked.words[:, 1]),
            "masked_columns": (gather(output.columns, masked.columns[:, 0]), masked.columns[:, 1]),
            "cell_values": (self.recover(positioned), masked.values[:, 2]),
        }
        losses = {
            name: functional.cross_entropy(self.mlm(states).float(), ids)
            for name, (states, ids) in objectives.items()
            if len(ids)
        }
        return losses or {"nothing": 0 * output.cells.sum()}  # headers without rows or text


@dataclass(frozen=True)
class _Batches:
    stream: RecordStream
    encoder: Encoder
    settings: PretrainSettings

    def __call__(self, number: int) -> TrainingBatch:
        size = self.settings.tables_per_batch
        located = map(self.stream.locate, range(number * size, (number + 1) * size))
        examples = [self.encoder(records[i].table, aligned_text(records[i])) for records, i in located]
        return masked_batch(examples, self.encoder, Random(f"batch {number} of seed {self.settings.seed}"))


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
    objectives, batches = Pretraining(model, bert.cls.predictions), _Batches(stream, encoder, settings)
    outcome = train_on_stream(objectives, batches, stream, settings, checkpoints, log)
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
