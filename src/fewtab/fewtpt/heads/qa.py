"""The question-answering head: a softmax over "no answer" (option 0) and the table's cells."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import nn

from fewtab.fewtpt.encoding.encoder import Encoded
from fewtab.fewtpt.heads.base import Head, Labelled, perceptron
from fewtab.fewtpt.output import MISSING, ModelOutput, gather
from fewtab.fewtpt.settings import ModelSettings
from fewtab.nn.bert import BertShape
from fewtab.problems.example import Example, Prediction, tables_of
from fewtab.synthesis.pool import Excerpt, may_answer, question_pairs
from fewtab.synthesis.replay import questions_for_rows, with_inferred_headers
from fewtab.synthesis.zh.questions import ask_which
from fewtab.tables.table import Table
from fewtab.tables.text import normalize_answer

if TYPE_CHECKING:
    from fewtab.fewtpt.inference import InferenceModel

_WRONGLY_REFUSED = 0.03  # the largest share of dev questions that may get "no answer"


class QAHead(Head):
    batch_share = 1.5

    def __init__(self, settings: ModelSettings, shape: BertShape, labels: Sequence[str]) -> None:
        super().__init__()
        width = settings.width
        self.row, self.column = nn.Linear(width, width), nn.Linear(width, width)
        self.cell, self.nothing = perceptron(width, width), perceptron(2 * width, width)

    def forward(self, output: ModelOutput) -> torch.Tensor:
        batch = output.batch
        rows, columns = self.row(output.rows), self.column(output.columns)
        cells = output.cells + gather(rows, batch.rows.of_cell) + gather(columns, batch.columns.of_cell)
        logits = self.cell(cells).float().masked_fill(~batch.in_body, MISSING)
        no_answer = self.nothing(torch.cat([output.summaries, output.texts], dim=1)).float()
        return torch.cat([no_answer[:, None], gather(logits, batch.cells, MISSING)], dim=1)

    @staticmethod
    def target(example: Example, encoded: Encoded, labels: Sequence[str] = ()) -> np.ndarray | None:
        cells, table = encoded.cells, example.table
        if isinstance(example.label, str):
            right = [normalize_answer(text) == normalize_answer(example.label) for text in cells.texts[: cells.count]]
        elif isinstance(example.label, tuple):
            row, column = map(int, example.label)
            top, left, bottom, end = table.region(table.header_rows + row, column)
            right = [top <= y <= bottom and left <= x <= end for y, x in cells.positions]
        else:
            return np.array([True] + [False] * cells.count, dtype=np.float32)
        answers = cells.in_body & right
        return np.array([False, *answers], dtype=np.float32) if answers.any() else None

    def loss(self, logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        right = logits[:, : targets.shape[1]].masked_fill(targets <= 0, MISSING)
        return (logits.logsumexp(1) - right.logsumexp(1)).mean()

    def decode(self, logits: np.ndarray, encoded: Encoded) -> Prediction:
        """The confidence assumes that there is an answer. The score is the log-odds that there is one."""
        cells = logits[1 : 1 + encoded.cells.count]
        best, total = int(cells.argmax()), np.logaddexp.reduce(cells)
        row, column = encoded.cells.positions[best]
        position = max(0, row - encoded.cells.table.header_rows), column
        return Prediction(position, float(np.exp(cells[best] - total)), float(total - logits[0]))

    @staticmethod
    def calibrate(inference: InferenceModel, dev: Sequence[Example]) -> None:
        """Sets the no-answer threshold low enough both for bare grids and for tables with their header found."""
        QAHead.set_thresholds(inference, *(inference.predict("qa", way) for way in (dev, with_inferred_headers(dev))))

    @staticmethod
    def set_thresholds(inference: InferenceModel, *held_out: Sequence[Prediction]) -> None:
        quantiles = (np.quantile([answer.score for answer in answers], _WRONGLY_REFUSED) for answers in held_out)
        inference.no_answer_threshold = min(0.0, *map(float, quantiles))

    @staticmethod
    def pretraining_examples(source: Excerpt, tasks: Collection[str], rng: Random) -> Iterator[Labelled]:
        """A question that comes with a negative table trains selection too."""
        for question, negative in question_pairs(source, rng):
            if negative is None:
                yield {"qa": question}
            else:
                yield {"qa": question, "selection": replace(question, label=True)}
                yield {"qa": negative, "selection": replace(negative, label=False)}
        table = source.table
        is_plain = table.header_rows == 1 and len(table.rows) > 1 and table.width > 1 and not table.merges
        if "qa" in tasks and is_plain and rng.random() < 0.25 and (which := ask_which(table, rng)):
            yield {"qa": which}

    @staticmethod
    def replay_examples(support: Sequence[Example], tables: Sequence[Table], count: int, rng: Random) -> list[Example]:
        return with_inferred_headers(support) + questions_for_rows(tables, count, rng)

    @staticmethod
    def finetuning_examples(support: Sequence[Example], rng: Random) -> list[Example]:
        """Every fifth question on an unrelated table. Without these, the head would forget to say "no answer"."""
        tables, negatives = tables_of(support), []
        for question in support[::5]:
            negative = replace(question, table=rng.choice(tables), label=None)
            same_header = question.table.header and negative.table.header == question.table.header
            if not same_header and not may_answer(negative.table, question):
                negatives.append(negative)
        return negatives
