"""The copier: one pass of BERT over the slots and the passage, then the scorer, then the chain."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from itertools import batched
from pathlib import Path
from random import Random
from typing import Self

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import nn

from fewtab.artifacts import read_json, write_json
from fewtab.mucef.copier.chain import Chain, decode
from fewtab.mucef.copier.chunks import Chunk, split_into_chunks
from fewtab.mucef.copier.inputs import TOKEN_FEATURES, CopierInputs, featurize
from fewtab.mucef.copier.memory import ValueMemory
from fewtab.mucef.copier.scorer import Scorer, Scores
from fewtab.mucef.filler import UNFILLED, StoredNetwork
from fewtab.nn.bert import Bert, BertShape
from fewtab.nn.hardware import autocast
from fewtab.nn.vocabulary import Vocabulary
from fewtab.problems.fill import Filled, FillExample

_CHUNKS_PER_BATCH = 32
_SHOWN_CONFIDENCE = 0.5  # later chunks see the values that are surer than this
_MEMORY_KEYS = ("spellings", "under", "beside", "habits")  # the fields of ValueMemory, as copier.json names them


class Copier(StoredNetwork):
    def __init__(self, shape: BertShape, layers: int, tokenizer: Tokenizer, memory: ValueMemory, language: str) -> None:
        super().__init__()
        self.shape, self.vocabulary, self.memory, self.language = shape, Vocabulary(tokenizer), memory, language
        self.backbone = Bert(shape, layers)
        self.backbone.words.requires_grad_(False)  # most words are too rare to learn, and updating them all is slow
        self.features = nn.Linear(TOKEN_FEATURES[language], shape.width, bias=False)
        nn.init.zeros_(self.features.weight)
        self.scorer, self.chain = Scorer(shape.width, language), Chain()
        self.counted_texts: set[str] = set()  # those of the training examples that the memory includes

    @classmethod
    def from_backbone(cls, backbone: str, layers: int, language: str, examples: Sequence[FillExample]) -> Self:
        from fewtab.nn.published import load_bert  # a trained model loads without transformers

        bert, tokenizer = load_bert(backbone, layers)
        copier = cls(BertShape.of(bert.config), layers, tokenizer, ValueMemory.from_examples(examples), language)
        copier.backbone.start_from(bert.bert.state_dict())
        copier.counted_texts = {example.text for example in examples if example.origin == "people"}
        return copier

    @classmethod
    def from_config(cls, folder: Path) -> Self:
        config = read_json(folder / "copier.json")
        tokenizer = Tokenizer.from_buffer((folder / "tokenizer.json").read_bytes())
        memory = ValueMemory(*(config["memory"][key] for key in _MEMORY_KEYS))
        return cls(BertShape(**config["shape"]), config["layers"], tokenizer, memory, config["language"])

    def save_config(self, folder: Path) -> None:
        config = {"shape": asdict(self.shape), "layers": len(self.backbone.blocks), "language": self.language}
        write_json(folder / "copier.json", config | {"memory": dict(zip(_MEMORY_KEYS, self.memory, strict=True))})
        self.vocabulary.tokenizer.save(str(folder / "tokenizer.json"))

    def freeze_lower_layers(self) -> None:
        self.features.requires_grad_(False)
        self.backbone.requires_grad_(False).blocks[-1].requires_grad_(True)

    def _featurize(self, example: FillExample, chunk: Chunk) -> CopierInputs:
        counted = bool(example.values) and example.text in self.counted_texts
        return featurize(example, chunk, self.vocabulary, self.memory, self.language, counted)

    def _score(self, batch: Sequence[CopierInputs]) -> Iterator[Scores]:
        arrays = ((inputs.ids, inputs.segments, np.arange(len(inputs.ids)), inputs.token_features) for inputs in batch)
        device, lengths = self.features.weight.device, [len(inputs.ids) for inputs in batch]
        *ids, features = (torch.as_tensor(np.concatenate(parts), device=device) for parts in zip(*arrays, strict=True))
        states = self.backbone.embed(ids[0], ids[1], ids[2], 0.1 * self.features(features))
        outputs = self.backbone.run(self.backbone.blocks, lengths, states).float().split(lengths)
        return (self.scorer(inputs, tokens, self.backbone.words) for inputs, tokens in zip(batch, outputs, strict=True))

    def training_batch(self, examples: Sequence[FillExample]) -> list[CopierInputs]:
        """One random chunk of each example, with the earlier chunks' cells filled in."""
        batch = []
        for example in examples:
            chunk = Random(example.text + examples[0].text).choice(split_into_chunks(example, self.vocabulary))
            earlier = dict(zip(example.missing[: chunk.slots.start], example.values, strict=False))
            batch.append(self._featurize(replace(example, table=example.table.with_cells(earlier)), chunk))
        return [inputs for inputs in batch if len(inputs.candidates)]

    def forward(self, batch: list[CopierInputs]) -> dict[str, torch.Tensor]:
        if not batch:
            return {"alone": 0 * self.chain.direct.weight.sum()}
        losses: defaultdict[str, list[torch.Tensor]] = defaultdict(list)
        for inputs, scores in zip(batch, self._score(batch), strict=True):
            for name, loss in self.chain.losses(inputs, scores).items():
                losses[name].append(len(inputs.targets) ** -0.3 * loss)  # or chunks of many slots would dominate
        return {name: torch.stack(values).mean() / 2 for name, values in losses.items()}

    @torch.inference_mode()
    def fill(self, examples: Sequence[FillExample]) -> list[list[Filled]]:
        """Runs the examples' first chunks together, then their second chunks, and so on."""
        shown = [replace(example, values=()) for example in examples]
        chunks = [split_into_chunks(example, self.vocabulary) for example in examples]
        filled: list[list[Filled]] = [[] for _ in examples]
        for number in range(max(map(len, chunks), default=0)):
            unfinished = [i for i in range(len(examples)) if number < len(chunks[i])]
            for indices in batched(unfinished, _CHUNKS_PER_BATCH, strict=False):
                batch = [self._featurize(shown[i], chunks[i][number]) for i in indices]
                for i, values in zip(indices, self._predict(batch), strict=True):
                    cells = zip(shown[i].missing[len(filled[i]) :], values, strict=False)
                    sure = {cell: value.value for cell, value in cells if value.confidence > _SHOWN_CONFIDENCE}
                    if sure and number + 1 < len(chunks[i]):
                        shown[i] = replace(shown[i], table=shown[i].table.with_cells(sure))
                    filled[i] += values
        return filled

    def _predict(self, batch: Sequence[CopierInputs]) -> list[list[Filled]]:
        filled = [[UNFILLED] * len(inputs.slot_features) for inputs in batch]
        if usable := {i: inputs for i, inputs in enumerate(batch) if len(inputs.candidates)}:
            with autocast():
                for (i, inputs), scores in zip(usable.items(), self._score(list(usable.values())), strict=True):
                    choices = enumerate(decode(self.chain(inputs, scores), inputs.candidates))
                    filled[i] = [inputs.candidates.filled(best, slot, chance) for slot, (best, chance) in choices]
        return filled
