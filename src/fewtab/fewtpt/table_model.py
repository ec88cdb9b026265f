"""The base class of FewTPT and its neural baselines: a BERT below, and the task heads above."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, cast

import torch
from torch import nn
from torch.nn import functional

from fewtab.errors import FewtabError
from fewtab.fewtpt.encoding.batch import Batch
from fewtab.fewtpt.heads import HEADS
from fewtab.fewtpt.heads.base import Head
from fewtab.fewtpt.output import ModelOutput
from fewtab.fewtpt.settings import ModelSettings
from fewtab.fewtpt.token_encoder import TokenEncoder
from fewtab.nn.bert import BertShape

_VERSION_1_PREFIXES = {task: f"heads.{task}" for task in HEADS} | {"ranker": "heads.selection.ranker"}


def current_name(stored: str) -> str:
    """The name of a stored tensor. Version 1 kept the heads and the ranker at the top level."""
    prefix, dot, rest = stored.partition(".")
    return _VERSION_1_PREFIXES.get(prefix, prefix) + dot + rest


class TableModel(nn.Module, ABC):
    def __init__(self, settings: ModelSettings, shape: BertShape) -> None:
        super().__init__()
        self.settings, self.shape = settings, shape
        self.backbone = TokenEncoder(shape, settings.layers)

    def add_heads(self, labels: Mapping[str, Sequence[str]] | None = None) -> None:
        """Adds untrained heads: those named in `labels`, each with its classes, or by default all."""
        labels = dict.fromkeys(HEADS, ()) if labels is None else labels
        self.heads = nn.ModuleDict({task: HEADS[task](self.settings, self.shape, labels[task]) for task in labels})

    def head(self, task: str) -> Head:
        if task not in self.heads:
            raise FewtabError(f"this model was saved without a {task} head: train it again with this version of fewtab")
        return cast(Head, self.heads[task])

    def load_state_dict(self, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False) -> Any:
        renamed = {current_name(name): tensor for name, tensor in state_dict.items()}
        return super().load_state_dict(renamed, strict, assign)

    @abstractmethod
    def forward(self, batch: Batch) -> ModelOutput: ...

    def read_spans(self, batch: Batch) -> tuple[torch.Tensor, torch.Tensor]:
        """BERT's output as [tokens, backbone width], and its mean over each span."""
        tokens = self.backbone(list(batch.sequences.starts))
        return tokens, functional.embedding_bag(batch.span_tokens, tokens.float(), batch.span_starts, mode="mean")
