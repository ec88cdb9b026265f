"""The layers that turn token states into cell, row and column vectors."""

import torch
from torch import nn
from torch.nn import functional

from fewtab.fewtpt.encoding import cells, match
from fewtab.fewtpt.encoding.batch import PADDING, Batch, Lines
from fewtab.fewtpt.encoding.encoder import CELL_TO_TOKEN, TOKEN_TO_CELL, TOKEN_TO_TOKEN
from fewtab.nn.blocks import Block

_HEADS = 4
_BIAS_SCALE = 4.0  # Adam moves a weight by about the learning rate a step; a bias has to move by whole units


class GatedCellFusion(nn.Module):
    """Equation 2: a gate mixes the name and value vectors of a cell, and the type vector is added."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gate = nn.Linear(3 * width, width)  # W_g, U_g and V_g side by side

    def forward(self, parts: torch.Tensor) -> torch.Tensor:  # [cells, 3, width] -> [cells, width]
        name, kind, value = parts.unbind(1)
        gate = self.gate(parts.flatten(1)).sigmoid()
        return gate * name + (1 - gate) * value + kind


class SpatialAttention(nn.Module):
    """Equation 3: each cell scores itself, and a column is the softmax-weighted sum of its cells. Rows likewise."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.qkv = nn.Linear(width, 3 * width, bias=False)

    def forward(self, cell_vectors: torch.Tensor, lines: Lines) -> torch.Tensor:  # [cells, width] -> [lines, width]
        query, key, value = self.qkv(cell_vectors).float().index_select(0, lines.members).chunk(3, dim=1)
        scores = (query * key).sum(1) / query.shape[1] ** 0.5
        zeros = scores.new_zeros(len(lines.owners))
        peaks = zeros.scatter_reduce(0, lines.lines, scores.detach(), "amax", include_self=False)
        weights = (scores - peaks[lines.lines]).exp()
        sums = value.new_zeros(len(zeros), value.shape[1]).index_add(0, lines.lines, weights[:, None] * value)
        return sums / zeros.index_add(0, lines.lines, weights)[:, None]


class CellLayers(nn.Module):
    """Attention among the text's tokens and the cells, with a learned bias for the relation of each pair."""

    def __init__(self, width: int, layers: int) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(Block(width, _HEADS, 2 * width, norm_first=True) for _ in range(layers))
        self.norm = nn.LayerNorm(width)
        # The heads start by looking along the row, up the column, at matches and at nearby tokens.
        bias = torch.zeros(PADDING, _HEADS)
        for head, directions in enumerate(((cells.LEFT, cells.RIGHT), (cells.ABOVE, cells.BELOW))):
            for base in (cells.TOWARDS, cells.TOUCHING):
                bias[[base + direction for direction in directions], head] = torch.tensor([4.0, 2.5])
            bias[TOKEN_TO_TOKEN + (-1, 1)[head], head] = 4.0
        for base in (CELL_TO_TOKEN, TOKEN_TO_CELL):
            bias[base + match.ONE_TERM : base + match.MATCH_LEVELS, 2] = torch.tensor([2.5, 4.0, 5.0, 5.0])
        bias[CELL_TO_TOKEN : CELL_TO_TOKEN + match.MATCH_LEVELS, 3] = 2.0
        bias[TOKEN_TO_TOKEN - 3 : TOKEN_TO_TOKEN + 4, 3] = 3.0
        self.bias = nn.Parameter(bias / _BIAS_SCALE)

    def forward(self, nodes: torch.Tensor, batch: Batch) -> torch.Tensor:  # [nodes, width]
        table = functional.pad(_BIAS_SCALE * self.bias.T, (0, 1), value=-1e4)  # [heads, relations and padding]
        biases = [
            table.index_select(1, relations.flatten().long()).view(_HEADS, *relations.shape).transpose(0, 1)
            for relations in batch.relations
        ]
        for block in self.blocks:
            nodes = block(nodes, batch.packing, biases)
        return self.norm(nodes)
