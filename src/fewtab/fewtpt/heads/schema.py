"""The schema-detection head: one yes-or-no decision for each column."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from random import Random

import numpy as np
import torch

from fewtab.fewtpt.encoding.encoder import Encoded
from fewtab.fewtpt.heads.base import Head, Labelled, choose_labels, multi_hot, perceptron
from fewtab.fewtpt.output import MISSING, ModelOutput, gather
from fewtab.fewtpt.settings import ModelSettings
from fewtab.nn.bert import BertShape
from fewtab.problems.example import Example, Prediction
from fewtab.synthesis.arrangements import crop
from fewtab.synthesis.pool import Excerpt
from fewtab.synthesis.zh.mentions import as_relation, mention_columns


def _column_names(encoded: Encoded) -> list[str]:
    table = encoded.cells.table
    header = table.header or table.grid[0]
    return [header[column] for column in encoded.cells.columns]


class SchemaHead(Head):
    generation_order = 1

    def __init__(self, settings: ModelSettings, shape: BertShape, labels: Sequence[str]) -> None:
        super().__init__()
        self.column = perceptron(2 * settings.width, settings.width)

    def forward(self, output: ModelOutput) -> torch.Tensor:
        columns = output.batch.columns
        logits = self.column(torch.cat([output.columns, gather(output.summaries, columns.owners)], dim=1))
        return gather(logits.float(), columns.of_example, MISSING)

    @staticmethod
    def target(example: Example, encoded: Encoded, labels: Sequence[str] = ()) -> np.ndarray:
        return multi_hot(_column_names(encoded), example)

    def decode(self, logits: np.ndarray, encoded: Encoded) -> Prediction:
        names = _column_names(encoded)
        return choose_labels(names, logits[: len(names)])

    @staticmethod
    def pretraining_examples(source: Excerpt, tasks: Collection[str], rng: Random) -> Iterator[Labelled]:
        """Two database-style requests. Three in four see the header alone, and the rest up to three rows."""
        for _ in range(2):
            relation = as_relation(source.table, rng) if rng.random() < 0.8 else source.table
            if request := mention_columns(relation, rng):
                rows = range(0 if rng.random() < 0.75 else min(3, len(relation.rows)))
                yield {"schema": replace(request, table=crop(relation, rows, range(relation.width)))}
