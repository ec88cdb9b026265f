"""BERT's embeddings and layers, run on sequences that are packed end to end without padding."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import torch
from accelerate.utils import send_to_device
from torch import nn

from fewtab.nn.blocks import Block
from fewtab.nn.packing import pack

MAX_TOKENS = 512  # in one sequence
_EMBEDDINGS = {
    "words.weight": "word_embeddings.weight",
    "segments.weight": "token_type_embeddings.weight",
    "positions.weight": "position_embeddings.weight",
    "norm.weight": "LayerNorm.weight",
    "norm.bias": "LayerNorm.bias",
}
_LAYER = {
    "qkv": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "mix": ("attention.output.dense",),
    "attention_norm": ("attention.output.LayerNorm",),
    "up": ("intermediate.dense",),
    "down": ("output.dense",),
    "feed_norm": ("output.LayerNorm",),
}


@dataclass(frozen=True)
class BertShape:
    vocabulary: int
    width: int
    heads: int
    inner: int
    eps: float

    @classmethod
    def of(cls, config: Any) -> Self:
        sizes = config.vocab_size, config.hidden_size, config.num_attention_heads, config.intermediate_size
        return cls(*sizes, config.layer_norm_eps)


class Bert(nn.Module):
    def __init__(self, shape: BertShape, layers: int) -> None:
        super().__init__()
        self.words, self.segments, self.positions = (
            nn.Embedding.from_pretrained(torch.zeros(count, shape.width), freeze=False)  # skips the random init
            for count in (shape.vocabulary, 2, MAX_TOKENS)
        )
        self.norm = nn.LayerNorm(shape.width, shape.eps)
        self.dropout = nn.Dropout(0.0)
        self.blocks = nn.ModuleList(
            Block(shape.width, shape.heads, shape.inner, norm_first=False, eps=shape.eps) for _ in range(layers)
        )

    def start_from(self, weights: Mapping[str, torch.Tensor]) -> None:
        """Copies the weights of transformers' BertModel."""
        ours = {name: weights[f"embeddings.{theirs}"] for name, theirs in _EMBEDDINGS.items()}
        ours["positions.weight"] = ours["positions.weight"][:MAX_TOKENS]
        for layer in range(len(self.blocks)):
            for name, parts in _LAYER.items():
                for kind in ("weight", "bias"):
                    theirs = [weights[f"encoder.layer.{layer}.{part}.{kind}"] for part in parts]
                    ours[f"blocks.{layer}.{name}.{kind}"] = torch.cat(theirs)
        self.load_state_dict(ours, strict=False)

    def embed(
        self, word: torch.Tensor, segment: torch.Tensor, position: torch.Tensor, extra: torch.Tensor
    ) -> torch.Tensor:
        """Embeds three [tokens] arrays of ids. `extra`, [tokens, width], is added before the layer norm."""
        return self.dropout(self.norm(self.words(word) + self.segments(segment) + self.positions(position) + extra))

    @staticmethod
    def run(blocks: Iterable[nn.Module], lengths: Sequence[int], states: torch.Tensor) -> torch.Tensor:
        """`states` is [tokens, width]: sequences of these lengths, end to end."""
        if not (blocks := list(blocks)):
            return states
        packing = send_to_device(pack(lengths), states.device)
        masks = [group.real[:, None, None] for group in packing.groups]
        for block in blocks:
            states = block(states, packing, masks)
        return states


def set_dropout(model: nn.Module, rate: float) -> None:
    for module in model.modules():
        if isinstance(module, nn.Dropout):
            module.p = rate
