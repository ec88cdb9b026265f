"""What FewTPT and its neural baselines share: a BERT below, and the five task heads above."""

from abc import ABC, abstractmethod

import torch
from torch import nn
from torch.nn import functional

from fewtab.fewtpt.classifier import ClassificationHead
from fewtab.fewtpt.encoding.batch import Batch
from fewtab.fewtpt.encoding.encoder import SUMMARY_BLOCK
from fewtab.fewtpt.heads import Head, QAHead, SchemaHead, SelectionHead, VerificationHead
from fewtab.fewtpt.output import ModelOutput, gather
from fewtab.fewtpt.ranker import Ranker
from fewtab.fewtpt.settings import ModelSettings
from fewtab.fewtpt.token_encoder import TokenEncoder
from fewtab.nn.bert import BertShape


class TableModel(nn.Module, ABC):
    def __init__(self, settings: ModelSettings, shape: BertShape) -> None:
        super().__init__()
        self.settings, self.shape = settings, shape
        self.backbone = TokenEncoder(shape, settings.layers)

    def add_heads(self) -> None:
        width, lexical = self.settings.width, self.settings.encoding.match_features
        self.qa, self.selection = QAHead(width), SelectionHead(width, lexical=lexical)
        self.schema, self.verification = SchemaHead(width), VerificationHead(width)
        self.classification = ClassificationHead(self.shape.width, labels=())
        self.ranker = Ranker(width) if lexical else None

    @abstractmethod
    def forward(self, batch: Batch) -> ModelOutput: ...

    def head(self, task: str) -> Head:
        return getattr(self, task)

    def read_spans(self, batch: Batch) -> tuple[torch.Tensor, torch.Tensor]:
        """BERT's output as [tokens, backbone width], and its mean over each span."""
        tokens = self.backbone(list(batch.sequences.starts))
        return tokens, functional.embedding_bag(batch.span_tokens, tokens.float(), batch.span_starts, mode="mean")

    def evidence(self, reading: ModelOutput) -> torch.Tensor:
        """[examples, features] for the ranker: whether the table fits, whether it has an answer, and which."""
        batch, answers = reading.batch, self.qa(reading)
        best, total = answers[:, 1:].max(1), answers[:, 1:].logsumexp(1)
        logits = torch.stack(
            [self.selection(reading)[:, 0], total - answers[:, 0], best.values - total, best.values], 1
        )
        cell = gather(reading.cells, batch.cells.gather(1, best.indices[:, None])[:, 0])
        overlap = batch.features[batch.summaries, SUMMARY_BLOCK]
        return torch.cat([logits.clamp(-50, 50), overlap, reading.summaries, reading.texts, cell], 1)
