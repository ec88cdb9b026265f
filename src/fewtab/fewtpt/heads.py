"""The heads of the tasks that have a text. Each turns a reading into logits, and knows its labels and its loss."""

from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from fewtab.fewtpt.encoding.encoder import SUMMARY_BLOCK, TOKEN_BLOCK, Encoded
from fewtab.fewtpt.output import MISSING, ModelOutput, gather
from fewtab.problems.example import Example, Prediction
from fewtab.tables.text import normalize_answer

PADDING = -1.0  # in a target


class Head(nn.Module, ABC):
    @abstractmethod
    def forward(self, reading: ModelOutput) -> torch.Tensor:
        """[examples, options] logits."""

    @abstractmethod
    def target(self, example: Example, encoded: Encoded) -> np.ndarray:
        """[options] float32, 1 where an option is right."""

    @abstractmethod
    def decode(self, logits: np.ndarray, encoded: Encoded) -> Prediction: ...

    def loss(self, logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        """By default each option is a decision of its own."""
        real = targets != PADDING
        losses = functional.binary_cross_entropy_with_logits(logits[:, : real.shape[1]], targets, reduction="none")
        return (losses * real).sum(1).mean()


def perceptron(inputs: int, width: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, width), nn.GELU(), nn.Linear(width, 1), nn.Flatten(-2))


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)


class QAHead(Head):
    """Option 0 is "no answer"; the others are the cells."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.row, self.column = nn.Linear(width, width), nn.Linear(width, width)
        self.cell, self.nothing = perceptron(width, width), perceptron(2 * width, width)

    def forward(self, reading: ModelOutput) -> torch.Tensor:
        batch = reading.batch
        rows, columns = self.row(reading.rows), self.column(reading.columns)
        cells = reading.cells + gather(rows, batch.rows.of_cell) + gather(columns, batch.columns.of_cell)
        logits = self.cell(cells).float().masked_fill(~batch.in_body, MISSING)
        nothing = self.nothing(torch.cat([reading.summaries, reading.texts], dim=1)).float()
        return torch.cat([nothing[:, None], gather(logits, batch.cells, MISSING)], dim=1)

    def target(self, example: Example, encoded: Encoded) -> np.ndarray:
        cells, table = encoded.cells, example.table
        if isinstance(example.label, str):
            right = [normalize_answer(text) == normalize_answer(example.label) for text in cells.texts[: cells.count]]
        elif isinstance(example.label, tuple):
            row, column = map(int, example.label)
            top, left, bottom, end = table.region(table.header_rows + row, column)
            right = [top <= y <= bottom and left <= x <= end for y, x in cells.positions]
        else:
            right = [False] * cells.count
        answers = cells.in_body & right
        return np.array([not answers.any(), *answers], dtype=np.float32)

    def loss(self, logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        right = logits[:, : targets.shape[1]].masked_fill(targets <= 0, MISSING)
        return (logits.logsumexp(1) - right.logsumexp(1)).mean()

    def decode(self, logits: np.ndarray, encoded: Encoded) -> Prediction:
        """The confidence supposes that there is an answer; the score is the log-odds that there is one."""
        cells = logits[1 : 1 + encoded.cells.count]
        best, total = int(cells.argmax()), np.logaddexp.reduce(cells)
        row, column = encoded.cells.positions[best]
        position = max(0, row - encoded.cells.table.header_rows), column
        return Prediction(position, float(np.exp(cells[best] - total)), float(total - logits[0]))


class SchemaHead(Head):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.column = perceptron(2 * width, width)

    def forward(self, reading: ModelOutput) -> torch.Tensor:
        lines = reading.batch.columns
        logits = self.column(torch.cat([reading.columns, gather(reading.summaries, lines.owners)], dim=1))
        return gather(logits.float(), lines.of_example, MISSING)

    def target(self, example: Example, encoded: Encoded) -> np.ndarray:
        named = example.label if isinstance(example.label, tuple) else ()
        return np.array([name in named for name in self._names(encoded)], dtype=np.float32)

    def decode(self, logits: np.ndarray, encoded: Encoded) -> Prediction:
        names = self._names(encoded)
        chosen, confidence = choose_labels(logits[: len(names)])
        return Prediction(tuple(dict.fromkeys(names[at] for at in chosen)), confidence)

    @staticmethod
    def _names(encoded: Encoded) -> list[str]:
        table = encoded.cells.table
        header = table.header or table.grid[0]
        return [header[column] for column in encoded.cells.columns]


def choose_labels(logits: np.ndarray) -> tuple[list[int], float]:
    """Every option that is more likely than not, and at least one; and the chance that this set is exactly right."""
    chosen = logits >= min(0, logits.max())
    return np.flatnonzero(chosen).tolist(), float(sigmoid(np.where(chosen, logits, -logits)).prod())


def verdict(logit: np.ndarray) -> Prediction:
    return Prediction(bool(logit > 0), float(sigmoid(abs(logit))), float(logit))


class VerificationHead(Head):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.verdict = perceptron(3 * width, width)

    def forward(self, reading: ModelOutput) -> torch.Tensor:
        # One contradicted word makes a statement false, so the tokens' maximum joins their mean.
        peaks = gather(reading.nodes, reading.batch.tokens, -3.0).amax(1)
        return self.verdict(torch.cat([reading.summaries, reading.texts, peaks], dim=1)).float()[:, None]

    def target(self, example: Example, encoded: Encoded) -> np.ndarray:
        return np.array([example.label], dtype=np.float32)

    def decode(self, logits: np.ndarray, encoded: Encoded) -> Prediction:
        return verdict(logits[0])


class SelectionHead(VerificationHead):
    """A verdict, plus a learned BM25: what each token of the question adds by matching."""

    def __init__(self, width: int, *, lexical: bool) -> None:
        super().__init__(width)
        self.token = perceptron(width + TOKEN_BLOCK.stop - TOKEN_BLOCK.start, width // 2)
        self.overlap = nn.Linear(SUMMARY_BLOCK.stop - SUMMARY_BLOCK.start, 1)
        self.lexical = lexical

    def forward(self, reading: ModelOutput) -> torch.Tensor:
        logits, batch = super().forward(reading), reading.batch
        if not self.lexical:
            return logits
        tokens = torch.cat([reading.nodes, batch.features[:, TOKEN_BLOCK]], dim=1)
        evidence = self.token(gather(tokens, batch.tokens)).float() * (batch.tokens >= 0)
        return (
            logits
            + evidence.sum(1, keepdim=True) / 4
            + 4 * self.overlap(batch.features[batch.summaries, SUMMARY_BLOCK])
        )

    def target(self, example: Example, encoded: Encoded) -> np.ndarray:
        """The label, and a number that the candidates of one question share."""
        return np.array([example.label, hash(encoded.tokens.text) % (1 << 23)], dtype=np.float32)

    def loss(self, logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        labels, questions = targets.T
        negatives = (questions[:, None] == questions) & (labels[:, None] > labels)  # a right table, a wrong one
        margins = (logits.T - logits).masked_fill(~negatives, MISSING)
        ranking = functional.softplus(margins.logsumexp(1)).sum() / negatives.any(1).sum().clamp(min=1)
        return ranking + 0.5 * super().loss(logits, targets[:, :1])
