"""Packs sequences end to end. Only attention pads them, in groups of similar length."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

# 4, 5, 6, 8, 10, 12, 16 ...: a sequence's padded length does not depend on the rest of the batch.
_SIZES = np.array([step << power for power in range(12) for step in (4, 5, 6)])


class Group(NamedTuple):
    members: torch.Tensor  # [sequences] their indices in the batch
    slots: torch.Tensor  # [sequences, size] where their items are; padding repeats the last
    real: torch.Tensor  # [sequences, size] false for padding


class Packing(NamedTuple):
    groups: list[Group]
    order: torch.Tensor  # [items] where each item is among the groups' slots, flattened and joined
    positions: torch.Tensor  # [items] within its sequence


def pack(lengths: Sequence[int] | np.ndarray) -> Packing:
    counts = np.asarray(lengths)
    starts = np.cumsum(counts) - counts
    sizes = _SIZES[np.searchsorted(_SIZES, counts)]
    groups, order, used = [], np.empty(counts.sum(), dtype=np.int64), 0
    for size in np.unique(sizes):
        members = np.flatnonzero(sizes == size)
        real = np.arange(size) < counts[members, None]
        slots = starts[members, None] + np.minimum(np.arange(size), counts[members, None] - 1)
        order[slots[real]] = used + np.flatnonzero(real)
        used += real.size
        groups.append(Group(*map(torch.from_numpy, (members, slots, real))))
    positions = np.arange(len(order)) - np.repeat(starts, counts)
    return Packing(groups, torch.from_numpy(order), torch.from_numpy(positions))


def padded(rows: Sequence[np.ndarray], fill: float) -> torch.Tensor:
    """Rows of any length as one matrix, at least one column wide."""
    lengths = np.array([len(row) for row in rows])
    items = np.concatenate(rows)
    matrix = np.full((len(rows), max(1, int(lengths.max()))), fill, dtype=items.dtype)
    matrix[np.arange(matrix.shape[1]) < lengths[:, None]] = items
    return torch.from_numpy(matrix)


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """`range(start, start + length)` for each pair, joined."""
    return np.arange(lengths.sum()) + np.repeat(starts - np.cumsum(lengths) + lengths, lengths)
