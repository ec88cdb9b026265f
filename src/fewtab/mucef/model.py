"""MuCeF: one calibrated checkpoint for each language, and the folder that holds them.

manifest.json  <language>/{model.safetensors, tokenizer.json, copier.json or config.json}
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from safetensors import SafetensorError
from safetensors.torch import load_model, save_model

from fewtab.artifacts import atomic, read_manifest, write_manifest
from fewtab.errors import FewtabError
from fewtab.mucef.copier.network import Copier
from fewtab.mucef.filler import StoredNetwork
from fewtab.mucef.settings import LONGEST_TEXT, MOST_MISSING
from fewtab.nn.calibration import IDENTITY, rescale
from fewtab.nn.card import ModelCard
from fewtab.nn.hardware import device
from fewtab.problems.fill import Filled, FillExample
from fewtab.tables.language import language_of

FORMAT, VERSION = "MuCeF", 1
_MANIFEST_FIELDS = ("architecture", "metadata", "scaling", "threshold")


def architecture_named(name: str) -> type[StoredNetwork]:
    if name == "copier":
        return Copier
    from fewtab.mucef.thesis import Thesis  # transformers takes seconds to import

    return Thesis


@dataclass
class Checkpoint:
    """One language's network, with its calibration."""

    source: StoredNetwork | Path  # the network, or the folder that it is loaded from at first use
    architecture: str
    metadata: bool = True  # whether it reads page and section titles
    scaling: Sequence[float] = IDENTITY  # Platt's slope and offset
    threshold: float = 0.5  # `fill` writes values of at least this confidence

    @cached_property
    def network(self) -> StoredNetwork:
        if not isinstance(self.source, Path):
            return self.source
        try:
            network = architecture_named(self.architecture).from_config(self.source)
            load_model(network, self.source / "model.safetensors")
        except (OSError, SafetensorError, ValueError, RuntimeError, KeyError, TypeError) as error:
            raise FewtabError(f"{self.source}: the model's files are damaged: {error}") from error
        return network.to(device()).eval()

    def shown(self, examples: Sequence[FillExample]) -> list[FillExample]:
        """The examples without their titles, if the network was trained without them."""
        return [example if self.metadata else example.without_metadata() for example in examples]

    def fill(self, examples: Sequence[FillExample]) -> list[list[Filled]]:
        filled = self.network.fill([replace(example, values=()) for example in self.shown(examples)])
        scaled = iter(rescale([cell.confidence for cells in filled for cell in cells], self.scaling))
        return [[replace(cell, confidence=next(scaled)) for cell in cells] for cells in filled]


@dataclass
class MuCeF:
    checkpoints: dict[str, Checkpoint]  # by language
    card: ModelCard = field(default_factory=ModelCard)

    def language_for(self, example: FillExample) -> str:
        """The text's language or, if it has no words, the table's. There may be no checkpoint for it."""
        table = example.table
        first_cells = " ".join([*(cell for row in table.grid[:3] for cell in row[:20]), table.title])
        return language_of(example.text) or language_of(first_cells) or next(iter(self.checkpoints))

    def checkpoint_for(self, example: FillExample) -> Checkpoint:
        """The checkpoint of the example's language. Otherwise the English one, if there is one."""
        return self.checkpoints.get(self.language_for(example)) or self.checkpoints[min(self.checkpoints)]

    def fill(self, examples: Sequence[FillExample]) -> list[list[Filled]]:
        """The best guess for every missing cell, whatever its confidence."""
        for example in examples:
            check_limits(example)
        chosen = list(map(self.checkpoint_for, examples))
        filled: dict[int, list[Filled]] = {}
        for checkpoint in self.checkpoints.values():
            if indices := [i for i, choice in enumerate(chosen) if choice is checkpoint]:
                filled.update(zip(indices, checkpoint.fill([examples[i] for i in indices]), strict=True))
        return [filled[i] for i in range(len(examples))]

    def save(self, folder: Path) -> None:
        with atomic(folder) as partial:
            entries = {}
            for language, checkpoint in self.checkpoints.items():
                (partial / language).mkdir(parents=True)
                checkpoint.network.save_config(partial / language)
                save_model(checkpoint.network, str(partial / language / "model.safetensors"))
                entries[language] = {name: getattr(checkpoint, name) for name in _MANIFEST_FIELDS}
            write_manifest(partial, FORMAT, VERSION, checkpoints=entries, card=self.card.to_json())

    @classmethod
    def load(cls, folder: Path) -> Self:
        manifest = read_manifest(folder, FORMAT, VERSION)
        checkpoints = {name: Checkpoint(folder / name, **entry) for name, entry in manifest["checkpoints"].items()}
        return cls(checkpoints, ModelCard.from_json(manifest["card"]))


def check_limits(example: FillExample) -> None:
    if len(example.missing) > MOST_MISSING:
        raise FewtabError(f"{len(example.missing):,} missing cells are past the limit of {MOST_MISSING:,}")
    if len(example.text) > LONGEST_TEXT:
        raise FewtabError(f"a text of {len(example.text):,} characters is past the limit of {LONGEST_TEXT:,}")
