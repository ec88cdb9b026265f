"""The model's output on a batch, which the heads and objectives read, and functions that index into it."""

from typing import NamedTuple

import torch

from fewtab.fewtpt.encoding.batch import Batch, Lines

MISSING = -1e4  # the logit of a padding slot


class ModelOutput(NamedTuple):
    batch: Batch
    tokens: torch.Tensor  # [tokens, backbone width]
    spans: torch.Tensor  # [spans, backbone width]
    nodes: torch.Tensor  # [nodes, width]
    summaries: torch.Tensor  # [examples, width] the paper's E_cls
    texts: torch.Tensor  # [examples, width] E_u, the mean of the text's tokens
    cells: torch.Tensor  # [cells, width]
    rows: torch.Tensor  # [rows, width] E_r'
    columns: torch.Tensor  # [columns, width] E_c'


def gather(values: torch.Tensor, slots: torch.Tensor, fill: float = 0.0) -> torch.Tensor:
    """`values[slots]`, with `fill` where a slot is -1."""
    padded = torch.cat([values, values.new_full((1, *values.shape[1:]), fill)])
    return padded.index_select(0, slots.flatten() % len(padded)).view(*slots.shape, *values.shape[1:])


def mean_of(values: torch.Tensor, slots: torch.Tensor) -> torch.Tensor:
    """[examples, width]: the mean of each example's slots."""
    return gather(values, slots).sum(1) / (slots >= 0).sum(1, keepdim=True).clamp(min=1)


def means_by(values: torch.Tensor, groups: torch.Tensor, count: int) -> torch.Tensor:
    """[count, width]: the mean of the values in each group, or 0."""
    sums = values.new_zeros(count, values.shape[1]).index_add(0, groups, values)
    return sums / groups.bincount(minlength=count).clamp(min=1)[:, None]


def line_means(cells: torch.Tensor, lines: Lines) -> torch.Tensor:
    """[lines, width]: the mean of each row's, or each column's, cells."""
    return means_by(cells.index_select(0, lines.members), lines.lines, len(lines.owners))
