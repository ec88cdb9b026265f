"""A small relation-aware transformer over tokens, columns and links, with a head for each choice of a sketch."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, get_args, get_type_hints

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from fewtab.fewtpt.ranking.features import COLUMN, LINK, LINK_COLUMN, TOKEN, TOKEN_COLUMN, Inputs
from fewtab.programs.language import Comparison
from fewtab.programs.sketch import Role, Sketch


def _options(hint: Any) -> tuple[Any, ...]:
    return (False, True) if hint is bool else get_args(getattr(hint, "__value__", hint))


POINTERS = ("target", "measure", "other", "tested")  # choice 0 is no column, and i + 1 the input's column i
CLASSES = {slot: _options(hint) for slot, hint in get_type_hints(Sketch).items() if slot not in (*POINTERS, "uses")}
ROLES, COMPARISONS = _options(Role), _options(Comparison)

_REACH = 6  # tokens; further distances are not told apart
_HEADS = 8
_NEVER = -1e4


class Batch(NamedTuple):
    """`Inputs`, padded: B texts, T tokens, C columns, L links, and the encoder's width E."""

    tokens: torch.Tensor  # [B, T, 2E + TOKEN]
    columns: torch.Tensor  # [B, C, 2E + COLUMN]
    links: torch.Tensor  # [B, L, E + LINK]
    link_tokens: torch.Tensor  # [B, L, 2]
    token_column: torch.Tensor  # [B, T, C, TOKEN_COLUMN]
    link_column: torch.Tensor  # [B, L, C, LINK_COLUMN]
    real: torch.Tensor  # [B, 1 + T + C + L]


def _padded(arrays: Sequence[np.ndarray], dtype: type = np.float32) -> np.ndarray:
    shape = np.maximum(np.max([array.shape for array in arrays], axis=0), 1)
    block: np.ndarray = np.zeros((len(arrays), *shape), dtype=dtype)
    for slot, array in zip(block, arrays, strict=True):
        slot[tuple(map(slice, array.shape))] = array
    return block


def collate(
    inputs: Sequence[Inputs], words: Callable[[np.ndarray], torch.Tensor], hide_related: Sequence[bool] = ()
) -> Batch:
    def tensor(arrays: Sequence[np.ndarray]) -> torch.Tensor:
        return torch.from_numpy(_padded(arrays, arrays[0].dtype.type)).float()

    width = inputs[0].states.shape[1]
    scale, blank = width**0.5, np.zeros(width, dtype=np.float32)
    embedded = functional.layer_norm(words(_padded([one.ids for one in inputs], np.int64)), (width,))
    tokens = [
        functional.layer_norm(tensor([one.states for one in inputs]), (width,)),
        embedded,
        tensor([one.tokens for one in inputs]),
    ]
    columns = [
        scale * tensor([np.stack(one.names) for one in inputs]),
        scale * tensor([np.stack(one.values) for one in inputs]),
    ]
    columns.append(tensor([one.column_features for one in inputs]))
    categories = [
        np.array([blank if v is None else v for v in one.link_values], dtype=np.float32).reshape(-1, width)
        for one in inputs
    ]
    links = [scale * tensor(categories), tensor([one.links for one in inputs])]
    token_column = tensor([one.token_column for one in inputs])
    hidden = torch.tensor(hide_related or [False] * len(inputs))
    tokens[2][hidden, :, TOKEN.index("related")] = columns[2][hidden, :, COLUMN.index("related")] = 0
    token_column[hidden, :, :, TOKEN_COLUMN.index("related")] = 0
    counts = torch.tensor([[1, len(one.ids), len(one.columns), len(one.links)] for one in inputs])
    real = torch.cat([torch.arange(max(1, int(count.max()))) < count[:, None] for count in counts.T], dim=1)
    return Batch(
        torch.cat(tokens, dim=2),
        torch.cat(columns, dim=2),
        torch.cat(links, dim=2),
        torch.from_numpy(_padded([one.link_tokens for one in inputs], np.int64)),
        token_column,
        tensor([one.link_column for one in inputs]),
        real,
    )


class _Embedding(nn.Module):
    """The encoder's vectors and the named features, projected apart so that the many do not drown the few."""

    def __init__(self, vectors: int, features: int, width: int, dropout: float) -> None:
        super().__init__()
        self.sizes, self.rate = [vectors, features], dropout
        self.vectors, self.features = nn.Linear(vectors, width), nn.Linear(features, width)
        nn.init.normal_(self.features.weight, std=0.4)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        vectors, features = inputs.split(self.sizes, dim=2)
        projected = self.vectors(vectors * 0.5)
        if self.training:  # whole nodes lose their vectors, so that an unseen word is understood from its matches
            projected = projected * (torch.rand_like(projected[:, :, :1]) > self.rate)
        return projected + self.features(features)


class _Layer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.qkv, self.mix = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.feed = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 3 * width), nn.GELU(), nn.Linear(3 * width, width)
        )
        self.norm = nn.LayerNorm(width)

    def forward(self, states: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
        query, key, value = self.qkv(self.norm(states)).unflatten(2, (3, _HEADS, -1)).permute(2, 0, 3, 1, 4)
        weights = ((query * query.shape[-1] ** -0.5) @ key.transpose(2, 3) + bias).softmax(-1)
        states = states + self.mix((weights @ value).transpose(1, 2).flatten(2))
        return states + self.feed(states)


class _Relations(nn.Module):
    """The attention bias between two nodes: by distance in the text, and by how a token or link meets a column."""

    def __init__(self) -> None:
        super().__init__()
        distances = 2 * _REACH + 1
        self.by_distance = nn.Embedding(
            3 * distances, _HEADS
        )  # token to token, link to token, and token or link to link
        self.token_column, self.link_column = (
            nn.Linear(len(TOKEN_COLUMN), 2 * _HEADS),
            nn.Linear(len(LINK_COLUMN), 2 * _HEADS),
        )
        with torch.no_grad():  # half of the heads start out local, and the others follow matches
            closeness = -torch.arange(-_REACH, _REACH + 1).abs().repeat(3)[:, None] + 2.0
            self.by_distance.weight.mul_(0.2).add_(closeness * torch.tensor([0.5, 0.5, 0.25, 0.12, 0, 0, 0, 0]))
            for layer in (self.token_column, self.link_column):
                layer.weight.add_(torch.tensor([0, 0, 0, 0, 0, 0.3, 0.6, 0.6]).repeat(2)[:, None])

    def forward(self, batch: Batch) -> torch.Tensor:
        """[B, heads, nodes, nodes]"""
        size, tokens, columns, links = len(batch.real), *(part.shape[1] for part in batch[:3])
        places = torch.arange(tokens, device=batch.real.device).expand(size, -1)
        first = torch.cat([places, batch.link_tokens[:, :, 0]], dim=1)
        last = torch.cat([places, batch.link_tokens[:, :, 1] - 1], dim=1)
        distance = (first[:, None] - last[:, :, None]).clamp(0, _REACH) + (last[:, None] - first[:, :, None]).clamp(
            -_REACH, 0
        )
        kind = torch.zeros_like(distance[0])
        kind[tokens:, :tokens], kind[:, tokens:] = 1, 2
        in_text = self.by_distance(distance + _REACH + kind * (2 * _REACH + 1))
        meets = torch.cat([self.token_column(batch.token_column), self.link_column(batch.link_column)], dim=1).to(
            in_text.dtype
        )
        # Nodes stand in the order: the text as a whole, tokens, links, columns.
        upper = torch.cat([in_text, meets[..., :_HEADS]], dim=2)
        lower = functional.pad(meets[..., _HEADS:].transpose(1, 2), (0, 0, 0, columns))
        assert upper.shape[1] == tokens + links
        return 2 * functional.pad(torch.cat([upper, lower], dim=1), (0, 0, 1, 0, 1, 0)).permute(0, 3, 1, 2)


def _head(inputs: int, width: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, width), nn.GELU(), nn.Linear(width, outputs))


class SketchNetwork(nn.Module):
    def __init__(self, encoder_width: int, width: int, layers: int) -> None:
        super().__init__()
        self.tokens = _Embedding(2 * encoder_width, len(TOKEN), width, 0.04)
        self.columns = _Embedding(2 * encoder_width, len(COLUMN), width, 0.15)
        self.links = _Embedding(encoder_width, len(LINK), width, 0.0)
        self.whole, self.of_span, self.of_column = (
            nn.Parameter(torch.randn(width) / 2),
            nn.Linear(width, width),
            nn.Linear(width, width),
        )
        self.relations = _Relations()
        self.layers, self.norm = nn.ModuleList(_Layer(width) for _ in range(layers)), nn.LayerNorm(width)
        self.classes = _head(2 * width, 2 * width, sum(map(len, CLASSES.values())) + len(POINTERS))
        self.pointers = _head(2 * width, width, len(POINTERS))
        self.uses = _head(2 * width, width, len(ROLES) + len(COMPARISONS))
        self.link_query, self.link_fit, self.absent = (
            nn.Linear(width, width),
            nn.Linear(len(LINK_COLUMN), 1),
            nn.Linear(width, 1),
        )

    def forward(self, batch: Batch) -> dict[str, torch.Tensor]:
        """Logits: [B, options] a slot; [B, L, options] for "role", "comparison" and "column"; [B, T] for "absent"."""
        tokens, columns = self.tokens(batch.tokens), self.columns(batch.columns)
        _, real_tokens, real_columns, real_links = batch.real.split([1, *(part.shape[1] for part in batch[:3])], dim=1)
        places = torch.arange(tokens.shape[1], device=tokens.device)
        spans = ((places >= batch.link_tokens[:, :, :1]) & (places < batch.link_tokens[:, :, 1:])).to(tokens.dtype)
        links = self.links(batch.links) + self.of_span(spans @ tokens / spans.sum(2, keepdim=True).clamp(min=1))
        links = links + self.of_column(batch.link_column[..., LINK_COLUMN.index("own column")] @ columns)
        states = torch.cat([self.whole.expand(len(tokens), 1, -1), tokens, links, columns], dim=1)
        real = torch.cat([batch.real[:, :1], real_tokens, real_links, real_columns], dim=1)
        bias = self.relations(batch).masked_fill(~real[:, None, None], _NEVER).contiguous()
        for layer in self.layers:
            states = layer(states, bias)
        whole, tokens, links, columns = self.norm(states).split(
            [1, tokens.shape[1], links.shape[1], columns.shape[1]], dim=1
        )

        pooled = torch.cat([whole[:, 0], tokens.masked_fill(~real_tokens[:, :, None], _NEVER).amax(1)], dim=1)
        *classes, no_column = self.classes(pooled).float().split([*map(len, CLASSES.values()), len(POINTERS)], dim=1)
        pointers = self.pointers(torch.cat([columns, whole.expand_as(columns)], dim=2)).float()
        pointers = torch.cat([no_column[:, None], pointers.masked_fill(~real_columns[:, :, None], _NEVER)], dim=1)
        role, comparison = (
            self.uses(torch.cat([links, whole.expand_as(links)], dim=2))
            .float()
            .split([len(ROLES), len(COMPARISONS)], dim=2)
        )
        column = (
            self.link_query(links) @ columns.transpose(1, 2) / links.shape[2] ** 0.5
            + 3 * self.link_fit(batch.link_column)[..., 0]
        )
        column = column.float().masked_fill(batch.link_column[..., LINK_COLUMN.index("possible")] == 0, _NEVER)
        of_links = {"role": role, "comparison": comparison, "column": column}
        absent = self.absent(tokens)[..., 0].float().masked_fill(~real_tokens, _NEVER)
        slots = dict(zip((*CLASSES, *POINTERS), (*classes, *pointers.unbind(2)), strict=True))
        return slots | of_links | {"absent": absent}
