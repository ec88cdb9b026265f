"""The pre-training objectives: the paper's five, and the task heads' own on generated examples."""

from typing import NamedTuple

import torch
from torch import nn
from torch.nn import functional
from transformers.models.bert.modeling_bert import BertLMPredictionHead

from fewtab.fewtpt.encoding.batch import Batch, Lines
from fewtab.fewtpt.heads import PADDING
from fewtab.fewtpt.masking import Blanks
from fewtab.fewtpt.output import MISSING, ModelOutput, gather, mean_of
from fewtab.fewtpt.supervision import Targets, head_losses
from fewtab.fewtpt.table_model import TableModel

SMOOTHING = 0.05  # of CRP's target, whose zeros would make the divergence infinite
BESIDE_HEADS = 0.1  # the weight of the paper's objectives when the heads train too


class Lesson(NamedTuple):
    batch: Batch
    targets: dict[str, Targets]
    blanks: Blanks


class MaskedLanguageModel(nn.Module):
    """Masked tokens of the text and of column names, over the vocabulary; masked cell values, among candidates."""

    def __init__(self, model: TableModel, bert_head: BertLMPredictionHead) -> None:
        super().__init__()
        width = model.settings.width
        self.transform, self.bias = bert_head.transform, bert_head.bias
        self.context = nn.Linear(width, model.shape.width, bias=False)
        nn.init.zeros_(self.context.weight)
        self.blank, self.candidate = nn.Linear(width, width), nn.Linear(model.shape.width, width)

    def forward(self, reading: ModelOutput, blanks: Blanks, words: torch.Tensor) -> dict[str, torch.Tensor]:
        losses = {}
        if len(blanks.ids):
            states = gather(reading.tokens, blanks.tokens) + self.context(gather(reading.nodes, blanks.nodes))
            logits = functional.linear(self.transform(states), words, self.bias)  # [masked tokens, vocabulary]
            each = functional.cross_entropy(logits.float(), blanks.ids, reduction="none")
            kinds = {"mlm_text": each[blanks.is_name == 0], "mlm_names": each[blanks.is_name == 1]}
            losses = {name: own.mean() for name, own in kinds.items() if len(own)}
        if len(blanks.cells):
            candidates = gather(self.candidate(mean_of(reading.tokens, blanks.candidate_tokens)), blanks.candidates)
            scores = (candidates * self.blank(reading.nodes[blanks.cells])[:, None]).sum(2) / candidates.shape[2] ** 0.5
            losses["mlm_cells"] = functional.cross_entropy(
                scores.masked_fill(blanks.candidates < 0, MISSING), blanks.answers
            )
        return losses


class Relevance(nn.Module):
    """`W E + E_u` of equations 4 and 5. That is a vector; a tanh and a linear read-out make it one number, and keep
    E_u from cancelling in the softmax."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.project, self.read_out = nn.Linear(width, width), nn.Linear(width, 1)

    def logits(self, vectors: torch.Tensor, lines: Lines, reading: ModelOutput, targets: Targets) -> torch.Tensor:
        scores = self.read_out(torch.tanh(self.project(vectors) + gather(reading.texts, lines.owners))).float()
        return gather(scores[:, 0], lines.of_example[targets.examples, : targets.values.shape[1]], MISSING)


class RowRelevancePrediction(Relevance):
    """Equation 4."""

    def forward(self, reading: ModelOutput, targets: Targets) -> torch.Tensor:
        predicted = self.logits(reading.rows, reading.batch.rows, reading, targets).sigmoid()  # [tables, rows]
        real = targets.values != PADDING
        return (((predicted - targets.values) ** 2 * real).sum(1) / real.sum(1).clamp(min=1)).mean()


class ColumnRelevancePrediction(Relevance):
    """Equations 5 and 6: KL(predicted || target), in the paper's direction."""

    def forward(self, reading: ModelOutput, targets: Targets) -> torch.Tensor:
        predicted = self.logits(reading.columns, reading.batch.columns, reading, targets).log_softmax(1)
        real = targets.values != PADDING  # [tables, columns]
        target = functional.normalize((targets.values + 1e-6) * real, p=1, dim=1)
        smoothed = (1 - SMOOTHING) * target + SMOOTHING / real.sum(1, keepdim=True)
        return (predicted.exp() * (predicted - smoothed.log()) * real).sum(1).mean()


class Pretraining(nn.Module):
    def __init__(self, model: TableModel, bert_head: BertLMPredictionHead) -> None:
        super().__init__()
        self.model = model
        self.mlm = MaskedLanguageModel(model, bert_head)
        self.rrp, self.crp = (
            RowRelevancePrediction(model.settings.width),
            ColumnRelevancePrediction(model.settings.width),
        )

    def forward(self, lesson: Lesson) -> dict[str, torch.Tensor]:
        reading, targets = self.model(lesson.batch), dict(lesson.targets)
        losses = self.mlm(reading, lesson.blanks, self.model.backbone.words.weight)
        for name, objective in (("rrp", self.rrp), ("crp", self.crp)):
            if name in targets:
                losses[name] = objective(reading, targets.pop(name))
        weight = BESIDE_HEADS if targets else 1.0
        losses = {name: weight * loss for name, loss in losses.items()} | head_losses(self.model, reading, targets)
        return losses or {"nothing": 0 * reading.cells.sum()}  # a few tiny tables may draw no blank at all
