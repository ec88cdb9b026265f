"""MuCeF: one calibrated checkpoint for each language, and the folder that holds them.

manifest.json  <language>/{model.safetensors, tokenizer.json, ...}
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
_STORED = ("architecture", "metadata", "scaling", "threshold")


def architecture_named(name: str) -> type[StoredNetwork]:
    if name == "copier":
        return Copier
    from fewtab.mucef.thesis import Thesis  # transformers takes seconds to import

    return Thesis


@dataclass
class Checkpoint:
    source: StoredNetwork | Path  # the network, or the folder that it is read from at first use
    architecture: str
    metadata: bool = True  # whether it reads titles
    scaling: Sequence[float] = IDENTITY
    threshold: float = 0.5  # `fill` writes a value of this confidence or more

    @cached_property
    def network(self) -> StoredNetwork:
        if not isinstance(self.source, Path):
            return self.source
        try:
            network = architecture_named(self.architecture).rebuild(self.source)
            load_model(network, self.source / "model.safetensors")
        except (OSError, SafetensorError, ValueError, RuntimeError) as error:
            raise FewtabError(f"{self.source}: the model's files are damaged: {error}") from error
        return network.to(device()).eval()

    def shown(self, examples: Sequence[FillExample]) -> list[FillExample]:
        return [example if self.metadata else example.without_metadata() for example in examples]

    def fill(self, examples: Sequence[FillExample]) -> list[list[Filled]]:
        filled = self.network.fill([replace(example, values=()) for example in self.shown(examples)])
        return [
            [
                replace(one, confidence=sure)
                for one, sure in zip(own, rescale([one.confidence for one in own], self.scaling), strict=True)
            ]
            for own in filled
        ]


@dataclass
class MuCeF:
    checkpoints: dict[str, Checkpoint]  # by language
    card: ModelCard = field(default_factory=ModelCard)

    def language_for(self, example: FillExample) -> str:
        """That of the text, or without words there, that of the table. There may be no checkpoint for it."""
        table = example.table
        around = " ".join([*(cell for row in table.grid[:3] for cell in row[:20]), table.title])
        return language_of(example.text) or language_of(around) or next(iter(self.checkpoints))

    def checkpoint_for(self, example: FillExample) -> Checkpoint:
        """For a language that it lacks, the English one if there is that."""
        return self.checkpoints.get(self.language_for(example)) or self.checkpoints[min(self.checkpoints)]

    def fill(self, examples: Sequence[FillExample]) -> list[list[Filled]]:
        """The best guess for every missing cell."""
        for example in examples:
            if len(example.missing) > MOST_MISSING:
                raise FewtabError(f"{len(example.missing):,} missing cells are past the limit of {MOST_MISSING:,}")
            if len(example.text) > LONGEST_TEXT:
                raise FewtabError(f"a text of {len(example.text):,} characters is past the limit of {LONGEST_TEXT:,}")
        chosen = list(map(self.checkpoint_for, examples))
        filled: dict[int, list[Filled]] = {}
        for checkpoint in self.checkpoints.values():
            if members := [at for at, own in enumerate(chosen) if own is checkpoint]:
                filled.update(zip(members, checkpoint.fill([examples[at] for at in members]), strict=True))
        return [filled[at] for at in range(len(examples))]

    def save(self, folder: Path) -> None:
        with atomic(folder) as partial:
            for language, checkpoint in self.checkpoints.items():
                (partial / language).mkdir(parents=True)
                checkpoint.network.describe(partial / language)
                save_model(checkpoint.network, str(partial / language / "model.safetensors"))
            facts = {name: {key: getattr(own, key) for key in _STORED} for name, own in self.checkpoints.items()}
            write_manifest(partial, FORMAT, VERSION, checkpoints=facts, card=self.card.to_json())

    @classmethod
    def load(cls, folder: Path) -> Self:
        manifest = read_manifest(folder, FORMAT, VERSION)
        stored = manifest["checkpoints"].items()
        return cls(
            {language: Checkpoint(folder / language, **facts) for language, facts in stored},
            ModelCard.from_json(manifest["card"]),
        )
