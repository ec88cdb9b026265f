"""The default MuCeF: one pass of BERT over the missing cells and the passage, a scorer, and a chain over the cells."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from random import Random
from typing import Self

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import nn

from fewtab.artifacts import read_json, write_json
from fewtab.mucef.copier.chain import Chain, decode
from fewtab.mucef.copier.memory import Memory
from fewtab.mucef.copier.rounds import rounds
from fewtab.mucef.copier.scene import TOKEN_FEATURES, CopierInputs, stage
from fewtab.mucef.copier.scorer import Scorer, Scores
from fewtab.mucef.filler import StoredNetwork
from fewtab.nn.bert import Bert, BertShape
from fewtab.nn.hardware import autocast
from fewtab.nn.vocabulary import Vocabulary
from fewtab.problems.fill import Filled, FillExample

_BATCH = 32  # rounds
_SURE = 0.5  # a value this likely is shown to the later rounds


class Copier(StoredNetwork):
    def __init__(self, shape: BertShape, layers: int, tokenizer: Tokenizer, memory: Memory, language: str) -> None:
        super().__init__()
        self.shape, self.vocabulary, self.memory, self.language = shape, Vocabulary(tokenizer), memory, language
        self.backbone = Bert(shape, layers)
        self.backbone.words.requires_grad_(False)  # most words are too rare to learn, and updating them all is slow
        self.features = nn.Linear(TOKEN_FEATURES[language], shape.width, bias=False)
        nn.init.zeros_(self.features.weight)
        self.scorer, self.chain = Scorer(shape.width, language), Chain()
        self.taught: set[str] = set()  # the texts of the examples that the memory has counted, while training

    @classmethod
    def start(cls, backbone: str, layers: int, language: str, examples: Sequence[FillExample]) -> Self:
        from fewtab.nn.published import load_bert  # a trained model loads without transformers

        bert, tokenizer = load_bert(backbone, layers)
        copier = cls(BertShape.of(bert.config), layers, tokenizer, Memory.of(examples), language)
        copier.backbone.start_from(bert.bert.state_dict())
        copier.taught = {example.text for example in examples if example.origin == "people"}
        return copier

    def freeze_lower_layers(self) -> None:
        self.features.requires_grad_(False)
        self.backbone.requires_grad_(False).blocks[-1].requires_grad_(True)

    def describe(self, folder: Path) -> None:
        facts = {"shape": asdict(self.shape), "layers": len(self.backbone.blocks), "language": self.language}
        write_json(folder / "copier.json", facts | {"memory": vars(self.memory)})
        self.vocabulary.tokenizer.save(str(folder / "tokenizer.json"))

    @classmethod
    def rebuild(cls, folder: Path) -> Self:
        facts, tokenizer = (
            read_json(folder / "copier.json"),
            Tokenizer.from_buffer((folder / "tokenizer.json").read_bytes()),
        )
        return cls(
            BertShape(**facts["shape"]), facts["layers"], tokenizer, Memory(**facts["memory"]), facts["language"]
        )

    def _score(self, scenes: Sequence[CopierInputs]) -> Iterator[Scores]:
        device, lengths = self.features.weight.device, [len(scene.ids) for scene in scenes]
        ids, segments, places, features = (
            torch.as_tensor(np.concatenate(parts), device=device)
            for parts in zip(
                *((s.ids, s.segments, np.arange(len(s.ids)), s.token_features) for s in scenes), strict=True
            )
        )
        states = self.backbone.embed(ids, segments, places, 0.1 * self.features(features))
        tokens = self.backbone.run(self.backbone.blocks, lengths, states).float()
        return (
            self.scorer(scene, own, self.backbone.words)
            for scene, own in zip(scenes, tokens.split(lengths), strict=True)
        )

    def lesson(self, examples: Sequence[FillExample]) -> list[CopierInputs]:
        """One round of each example, with the cells of the rounds before it filled in."""
        scenes = []
        for example in examples:
            turn = Random(example.text + examples[0].text).choice(rounds(example, self.vocabulary))
            earlier = dict(zip(example.missing[: turn.slots.start], example.values, strict=False))
            shown, taught = replace(example, table=example.table.with_cells(earlier)), example.text in self.taught
            scenes.append(stage(shown, turn, self.vocabulary, self.memory, self.language, taught=taught))
        return [scene for scene in scenes if len(scene.candidates)]

    def forward(self, lesson: list[CopierInputs]) -> dict[str, torch.Tensor]:
        if not lesson:
            return {"alone": 0 * self.chain.direct.weight.sum()}
        sums: defaultdict[str, list[torch.Tensor]] = defaultdict(list)
        weights = [len(scene.places) ** -0.3 for scene in lesson]  # a long list of cells must not drown the rest
        for scene, scores, weight in zip(lesson, self._score(lesson), weights, strict=True):
            for name, loss in self.chain.losses(scene, scores).items():
                sums[name].append(weight * loss)
        return {name: torch.stack(losses).mean() / 2 for name, losses in sums.items()}

    @torch.inference_mode()
    def fill(self, examples: Sequence[FillExample]) -> list[list[Filled]]:
        """The examples' first rounds run together, then their second rounds, and so on."""
        shown = [replace(example, values=()) for example in examples]
        plans = [rounds(example, self.vocabulary) for example in examples]
        filled: list[list[Filled]] = [[] for _ in examples]
        for number in range(max(map(len, plans), default=0)):
            waiting = [at for at, plan in enumerate(plans) if number < len(plan)]
            for start in range(0, len(waiting), _BATCH):
                members = waiting[start : start + _BATCH]
                scenes = [
                    stage(shown[at], plans[at][number], self.vocabulary, self.memory, self.language) for at in members
                ]
                for at, found in zip(members, self._choose(scenes), strict=True):
                    cells = zip(shown[at].missing[len(filled[at]) :], found, strict=False)
                    sure = {cell: one.value for cell, one in cells if one.confidence > _SURE}
                    if sure and number + 1 < len(plans[at]):
                        shown[at] = replace(shown[at], table=shown[at].table.with_cells(sure))
                    filled[at] += found
        return filled

    def _choose(self, scenes: Sequence[CopierInputs]) -> list[list[Filled]]:
        found = [[Filled("", 0.0, "none")] * len(scene.places) for scene in scenes]
        if usable := {at: scene for at, scene in enumerate(scenes) if len(scene.candidates)}:
            with autocast():
                for (at, scene), scores in zip(usable.items(), self._score(list(usable.values())), strict=True):
                    choices = enumerate(decode(self.chain(scene, scores), scene.candidates))
                    found[at] = [scene.candidates.filled(choice, slot, sure) for slot, (choice, sure) in choices]
        return found
