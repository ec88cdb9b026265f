"""The interfaces of the models that fill cells: MuCeF's two architectures, and the baselines."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import batched
from pathlib import Path
from typing import Any, ClassVar, Self

import torch
from torch import nn

from fewtab.nn.hardware import autocast
from fewtab.problems.fill import Filled, FillExample

type Filler = Callable[[Sequence[FillExample]], list[list[Filled]]]  # gives exactly one value for each missing cell

UNFILLED = Filled("", 0.0, "none")


class Network(nn.Module, ABC):
    """A trainable filler. `forward` takes the result of `training_batch` and returns a dict of losses.

    Parameters whose names start with `backbone` come from a published model, and have their own learning rate.
    """

    @abstractmethod
    def training_batch(self, examples: Sequence[FillExample]) -> Any: ...

    @abstractmethod
    def fill(self, examples: Sequence[FillExample]) -> list[list[Filled]]: ...


class StoredNetwork(Network):
    """A network that a MuCeF folder can hold."""

    @classmethod
    @abstractmethod
    def from_backbone(cls, backbone: str, layers: int, language: str, examples: Sequence[FillExample]) -> Self:
        """An untrained network, prepared for training on `examples`."""

    @classmethod
    @abstractmethod
    def from_config(cls, folder: Path) -> Self:
        """The network that `save_config` described, without its weights."""

    @abstractmethod
    def save_config(self, folder: Path) -> None: ...

    def freeze_lower_layers(self) -> None:
        """Prepares for fine-tuning on a few examples. The default freezes nothing."""


class Generator(Network):
    """A network that writes values token by token. It splits an example into parts of at most `max_cells` cells."""

    max_cells: ClassVar[int] = 18  # their headers then fit BERT's 512 tokens
    parts_per_batch: ClassVar[int] = 32

    @abstractmethod
    def collate(self, parts: Sequence[FillExample]) -> Any:
        """The training batch of these parts, which are sorted with the most cells first."""

    @abstractmethod
    def generate(self, parts: Sequence[FillExample]) -> list[list[Filled]]:
        """Each part's values, in order. It may give too few or too many."""

    def _part(self, example: FillExample, first: int) -> FillExample:
        cells = slice(first, first + self.max_cells)
        return replace(example, missing=example.missing[cells], values=example.values[cells])

    def training_batch(self, examples: Sequence[FillExample]) -> Any:
        return self.collate(sorted((self._part(example, 0) for example in examples), key=_largest_first))

    @torch.inference_mode()
    def fill(self, examples: Sequence[FillExample]) -> list[list[Filled]]:
        """Batches parts of similar size. A cell that the model does not reach stays empty."""
        parts = {
            (i, first): self._part(example, first)
            for i, example in enumerate(examples)
            for first in range(0, len(example.missing), self.max_cells)
        }
        filled = [[UNFILLED] * len(example.missing) for example in examples]
        order = sorted(parts, key=lambda key: _largest_first(parts[key]))
        for keys in batched(order, self.parts_per_batch, strict=False):
            with autocast():
                generated = self.generate([parts[key] for key in keys])
            for (i, first), values in zip(keys, generated, strict=True):
                kept = values[: len(parts[i, first].missing)]
                filled[i][first : first + len(kept)] = kept
        return filled


def _largest_first(example: FillExample) -> tuple[int, int]:
    return -len(example.missing), len(example.text)


def evenly_spaced[T](items: Sequence[T], limit: int) -> Sequence[T]:
    """A fixed sample of at most `limit` items."""
    return items[:: len(items) // limit + 1]


def headers_of(example: FillExample, row: int, column: int) -> tuple[str, str]:
    """A missing cell's row header and column header. Without marked row headers, the row's first value is used."""
    table = example.table
    cells = table.rows[row]
    marked = " ".join(dict.fromkeys(filter(None, cells[: table.header_columns])))
    return marked or next(filter(None, cells), ""), table.header[column] if table.header_rows else ""
