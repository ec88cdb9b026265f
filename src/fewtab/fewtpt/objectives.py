"""The pre-training objectives: the paper's five, and the task heads' losses on generated examples."""

import torch
from torch import nn
from torch.nn import functional
from transformers.models.bert.modeling_bert import BertLMPredictionHead

from fewtab.fewtpt.encoding.batch import Lines
from fewtab.fewtpt.heads.base import PADDING
from fewtab.fewtpt.masking import Blanks
from fewtab.fewtpt.output import MISSING, ModelOutput, gather, mean_of
from fewtab.fewtpt.supervision import Supervised, Targets, TrainingBatch
from fewtab.fewtpt.table_model import TableModel

SMOOTHING = 0.05  # of CRP's target, whose zeros would make the divergence infinite
BESIDE_HEADS = 0.1  # the weight of the paper's objectives when the heads train too


class MaskedLanguageModel(nn.Module):
    """Masked tokens of the text and of column names, over the vocabulary; masked cell values, among candidates."""

    def __init__(self, model: TableModel, bert_head: BertLMPredictionHead) -> None:
        super().__init__()
        width = model.settings.width
        self.transform, self.bias = bert_head.transform, bert_head.bias
        self.context = nn.Linear(width, model.shape.width, bias=False)
        nn.init.zeros_(self.context.weight)
        self.blank, self.candidate = nn.Linear(width, width), nn.Linear(model.shape.width, width)

    def forward(self, output: ModelOutput, blanks: Blanks, words: torch.Tensor) -> dict[str, torch.Tensor]:
        losses = {}
        if len(blanks.ids):
            states = gather(output.tokens, blanks.tokens) + self.context(gather(output.nodes, blanks.nodes))
            logits = functional.linear(self.transform(states), words, self.bias)  # [masked tokens, vocabulary]
            each = functional.cross_entropy(logits.float(), blanks.ids, reduction="none")
            kinds = {"mlm_text": each[blanks.is_name == 0], "mlm_names": each[blanks.is_name == 1]}
            losses = {name: part.mean() for name, part in kinds.items() if len(part)}
        if len(blanks.cells):
            candidates = gather(self.candidate(mean_of(output.tokens, blanks.candidate_tokens)), blanks.candidates)
            scores = (candidates * self.blank(output.nodes[blanks.cells])[:, None]).sum(2) / candidates.shape[2] ** 0.5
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

    def logits(self, vectors: torch.Tensor, lines: Lines, output: ModelOutput, targets: Targets) -> torch.Tensor:
        scores = self.read_out(torch.tanh(self.project(vectors) + gather(output.texts, lines.owners))).float()
        return gather(scores[:, 0], lines.of_example[targets.examples, : targets.values.shape[1]], MISSING)


class RowRelevancePrediction(Relevance):
    """Equation 4."""

    def forward(self, output: ModelOutput, targets: Targets) -> torch.Tensor:
        predicted = self.logits(output.rows, output.batch.rows, output, targets).sigmoid()  # [tables, rows]
        real = targets.values != PADDING
        return (((predicted - targets.values) ** 2 * real).sum(1) / real.sum(1).clamp(min=1)).mean()


class ColumnRelevancePrediction(Relevance):
    """Equations 5 and 6: KL(predicted || target), in the paper's direction."""

    def forward(self, output: ModelOutput, targets: Targets) -> torch.Tensor:
        predicted = self.logits(output.columns, output.batch.columns, output, targets).log_softmax(1)
        real = targets.values != PADDING  # [tables, columns]
        target = functional.normalize((targets.values + 1e-6) * real, p=1, dim=1)
        smoothed = (1 - SMOOTHING) * target + SMOOTHING / real.sum(1, keepdim=True)
        return (predicted.exp() * (predicted - smoothed.log()) * real).sum(1).mean()


class Pretraining(Supervised):
    def __init__(self, model: TableModel, bert_head: BertLMPredictionHead) -> None:
        super().__init__(model)
        self.mlm = MaskedLanguageModel(model, bert_head)
        self.rrp = RowRelevancePrediction(model.settings.width)
        self.crp = ColumnRelevancePrediction(model.settings.width)

    def losses(self, output: ModelOutput, batch: TrainingBatch) -> dict[str, torch.Tensor]:
        losses = self.mlm(output, batch.blanks, self.model.backbone.words.weight)
        for name, objective in (("rrp", self.rrp), ("crp", self.crp)):
            if name in batch.targets:
                losses[name] = objective(output, batch.targets[name])
        head_losses = super().losses(output, batch)
        return {name: (BESIDE_HEADS if head_losses else 1.0) * loss for name, loss in losses.items()} | head_losses
