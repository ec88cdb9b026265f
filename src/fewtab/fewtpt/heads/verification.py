"""The verification head: one logit for whether the table supports the statement."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from random import Random

import numpy as np
import torch

from fewtab.fewtpt.encoding.encoder import Encoded
from fewtab.fewtpt.heads.base import Head, Labelled, perceptron, sigmoid
from fewtab.fewtpt.output import ModelOutput, gather
from fewtab.fewtpt.settings import ModelSettings
from fewtab.nn.bert import BertShape
from fewtab.problems.example import Example, Prediction
from fewtab.synthesis.arrangements import crop
from fewtab.synthesis.pool import Excerpt
from fewtab.synthesis.replay import statements_about_rows
from fewtab.synthesis.zh.statements import state_about
from fewtab.tables.table import Table

_HIDDEN_SHARE = 0.35  # of statements about one row, those whose cells are left out of the table


class BinaryHead(Head):
    """One true-or-false decision on a table and a text. Selection builds on it too."""

    def __init__(self, settings: ModelSettings, shape: BertShape, labels: Sequence[str]) -> None:
        super().__init__()
        self.verdict = perceptron(3 * settings.width, settings.width)

    def forward(self, output: ModelOutput) -> torch.Tensor:
        # One contradicted word makes a statement false, so the head reads the tokens' maximum as well as their mean.
        peaks = gather(output.nodes, output.batch.tokens, -3.0).amax(1)
        return self.verdict(torch.cat([output.summaries, output.texts, peaks], dim=1)).float()[:, None]

    @staticmethod
    def target(example: Example, encoded: Encoded, labels: Sequence[str] = ()) -> np.ndarray:
        return np.array([example.label], dtype=np.float32)

    def decode(self, logits: np.ndarray, encoded: Encoded | None = None) -> Prediction:
        return Prediction(bool(logits[0] > 0), float(sigmoid(abs(logits[0]))), float(logits[0]))


class VerificationHead(BinaryHead):
    min_steps = 100  # people's statements differ so much from generated ones that even a few must move the head

    @staticmethod
    def pretraining_examples(source: Excerpt, tasks: Collection[str], rng: Random) -> Iterator[Labelled]:
        """Many true statements follow from a table without quoting it. So some are about columns that are left out,
        and are as often true as false: what the head cannot find must not count as contradicted."""
        for table in rng.choices([source.table, source.one_row], k=3 if len(source.whole.rows) == 1 else 1):
            if len(table.rows) > 1 or table.width < 4 or rng.random() > _HIDDEN_SHARE:
                statement = state_about(table, rng, source.pool.values)
            else:
                hidden = sorted(rng.sample(range(1, table.width), 2))
                statement = state_about(crop(table, [0], hidden), rng, source.pool.values)
                visible = [column for column in range(table.width) if column not in hidden]
                statement = statement and replace(statement, table=crop(table, [0], visible))
            if statement:
                yield {"verification": statement}

    @staticmethod
    def replay_examples(support: Sequence[Example], tables: Sequence[Table], count: int, rng: Random) -> list[Example]:
        return statements_about_rows(tables, 2 * count, rng)
