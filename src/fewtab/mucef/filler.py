"""What every model that fills cells does, and what it gives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

import torch
from torch import nn

from fewtab.problems.fill import Filled, FillExample

type Filler = Callable[[Sequence[FillExample]], list[list[Filled]]]  # exactly one value for each missing cell


class Network(nn.Module, ABC):
    """A filler that is trained. Parameters whose names start with `backbone` come from a published model."""

    @abstractmethod
    def lesson(self, examples: Sequence[FillExample]) -> Any:
        """The training batch for `forward`."""

    @abstractmethod
    def forward(self, lesson: Any) -> dict[str, torch.Tensor]: ...

    @abstractmethod
    def fill(self, examples: Sequence[FillExample]) -> list[list[Filled]]: ...


class StoredNetwork(Network):
    """One that a MuCeF folder can hold."""

    @classmethod
    @abstractmethod
    def start(cls, backbone: str, layers: int, language: str, examples: Sequence[FillExample]) -> Self:
        """Untrained, for training on `examples`."""

    def freeze_lower_layers(self) -> None:
        """For fine-tuning on a few examples. By default, none is."""

    @abstractmethod
    def describe(self, folder: Path) -> None:
        """Write all that `rebuild` needs."""

    @classmethod
    @abstractmethod
    def rebuild(cls, folder: Path) -> Self:
        """Ready for its weights."""


def spread[T](items: Sequence[T], most: int) -> Sequence[T]:
    """At most `most` items, evenly spaced."""
    return items[:: len(items) // most + 1]


def parts_of(examples: Sequence[FillExample], cells: int) -> list[tuple[int, int]]:
    """Each example's missing cells in runs of at most `cells`, as (example, first cell), the longest runs first."""
    parts = [(at, first) for at, example in enumerate(examples) for first in range(0, len(example.missing), cells)]
    return sorted(parts, key=lambda part: (part[1] - len(examples[part[0]].missing), len(examples[part[0]].text)))


def headers_of(example: FillExample, row: int, column: int) -> tuple[str, str]:
    """A missing cell's row header and column header. Without marked row headers, the row's first words serve."""
    table = example.table
    cells = table.rows[row]
    marked = " ".join(dict.fromkeys(filter(None, cells[: table.header_columns])))
    return marked or next(filter(None, cells), ""), table.header[column] if table.header_rows else ""
