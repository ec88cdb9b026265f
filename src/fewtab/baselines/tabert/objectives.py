"""TaBERT's two table objectives, masked column prediction and cell value recovery, beside masked words of the text."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

import torch
from torch import nn
from torch.nn import functional
from transformers.models.bert.modeling_bert import BertLMPredictionHead

from fewtab.baselines.tabert.model import TaBERT
from fewtab.fewtpt.encoding.batch import Batch, collate
from fewtab.fewtpt.encoding.encoder import Encoded, Encoder
from fewtab.fewtpt.masking import sample_share
from fewtab.fewtpt.output import gather

TEXT_SHARE, COLUMN_SHARE = 0.15, 0.20


class Lesson(NamedTuple):
    batch: Batch
    words: torch.Tensor  # [masked tokens, 2] node, and token id
    columns: torch.Tensor  # [tokens of masked names and types, 2] column, and token id
    values: torch.Tensor  # [tokens of masked columns' values, 3] node, position in its sequence, and token id


def mask_lesson(examples: Sequence[Encoded], encoder: Encoder, rng: Random) -> Lesson:
    """A masked column loses its name and type in every row, and keeps its values."""
    blank, masked = encoder.vocabulary.mask, []
    words: list[tuple[int, int]] = []
    columns: list[tuple[int, int]] = []
    values: list[tuple[int, int, int]] = []
    first_node = first_column = 0
    for example in examples:
        tokens, width = example.tokens, len(example.cells.columns)
        text, names, types = list(tokens.text), list(tokens.names), list(tokens.types)
        for at in sample_share(range(len(text)), TEXT_SHARE, rng):
            words.append((first_node + 1 + at, text[at]))
            text[at] = blank
        for column in sample_share(range(width), COLUMN_SHARE, rng) or [rng.randrange(width)]:
            cells = [cell for cell, own in enumerate(tokens.columns) if own == column and tokens.rows[cell]]
            columns += [(first_column + column, token) for cell in cells[-1:] for token in names[cell] + types[cell]]
            for cell in cells:
                names[cell], types[cell] = (blank,) * len(names[cell]), (blank,) * len(types[cell])
                node, start = first_node + example.first_cell + cell, int(example.layout.spans[cell, 2, 1])
                values += [(node, start + at, token) for at, token in enumerate(tokens.values[cell])]
        blanked = replace(tokens, text=tuple(text), names=names, types=types)
        masked.append(replace(example, tokens=blanked, layout=encoder.lay_out(blanked)))
        first_node, first_column = first_node + len(example.features), first_column + width
    blanks = ((words, 2), (columns, 2), (values, 3))
    return Lesson(collate(masked), *(torch.tensor(own, dtype=torch.long).view(-1, size) for own, size in blanks))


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

    def forward(self, lesson: Lesson) -> dict[str, torch.Tensor]:
        reading, backbone = self.model(lesson.batch), self.model.backbone
        placed = torch.cat([gather(reading.nodes, lesson.values[:, 0]), backbone.positions(lesson.values[:, 1])], 1)
        asked = {
            "mlm_text": (gather(reading.nodes, lesson.words[:, 0]), lesson.words[:, 1]),
            "masked_columns": (gather(reading.columns, lesson.columns[:, 0]), lesson.columns[:, 1]),
            "cell_values": (self.recover(placed), lesson.values[:, 2]),
        }
        losses = {
            name: functional.cross_entropy(self.mlm(states).float(), ids)
            for name, (states, ids) in asked.items()
            if len(ids)
        }
        return losses or {"nothing": 0 * reading.cells.sum()}  # headers without rows or text
