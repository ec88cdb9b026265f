"""A transformer layer over packed sequences."""

from collections.abc import Sequence

import torch
from torch import nn
from torch.nn import functional

from fewtab.nn.packing import Packing


class Block(nn.Module):
    """BERT's post-norm layer or, with `norm_first`, the pre-norm layer, which trains better from scratch."""

    def __init__(self, width: int, heads: int, inner: int, *, norm_first: bool, eps: float = 1e-5) -> None:
        super().__init__()
        self.heads, self.norm_first = heads, norm_first
        self.qkv, self.mix = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.up, self.down = nn.Linear(width, inner), nn.Linear(inner, width)
        self.attention_norm, self.feed_norm = nn.LayerNorm(width, eps), nn.LayerNorm(width, eps)
        self.dropout = nn.Dropout(0.0)

    def forward(self, states: torch.Tensor, packing: Packing, masks: Sequence[torch.Tensor]) -> torch.Tensor:
        """`states` is [items, width]. `masks` has an attention mask or bias for each group of the packing."""
        if self.norm_first:
            states = states + self._attend(self.attention_norm(states), packing, masks)
            return states + self._feed(self.feed_norm(states))
        states = self.attention_norm(states + self._attend(states, packing, masks))
        return self.feed_norm(states + self._feed(states))

    def _attend(self, states: torch.Tensor, packing: Packing, masks: Sequence[torch.Tensor]) -> torch.Tensor:
        slots = [group.slots for group in packing.groups]
        laid_out = self.qkv(states).index_select(0, torch.cat([group.flatten() for group in slots]))
        mixed = []
        for group, part, mask in zip(slots, laid_out.split([group.numel() for group in slots]), masks, strict=True):
            query, key, value = part.view(*group.shape, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
            bias = mask if mask.dtype == torch.bool else mask.to(query.dtype)
            attended = functional.scaled_dot_product_attention(query, key, value, bias)
            mixed.append(attended.transpose(1, 2).reshape(group.numel(), -1))
        return self.dropout(self.mix(torch.cat(mixed).index_select(0, packing.order)))

    def _feed(self, states: torch.Tensor) -> torch.Tensor:
        return self.dropout(self.down(functional.gelu(self.up(states))))
