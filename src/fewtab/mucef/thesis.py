"""The thesis's model: three inputs fused (equation 4.7), and a chain of three fusion-gated decoders (equation 4.8)."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from accelerate.utils import send_to_device
from tokenizers import Tokenizer
from torch import nn
from torch.nn import functional
from transformers import BertConfig, BertModel

from fewtab.mucef.decoder import MCV, MSS, POINTER_EXAMPLES, detokenize, new_decoder, start_as_pointer, warm_start
from fewtab.mucef.filler import StoredNetwork, headers_of, parts_of, spread
from fewtab.nn.bert import MAX_TOKENS
from fewtab.nn.hardware import autocast, device
from fewtab.nn.packing import padded
from fewtab.nn.published import load_bert
from fewtab.nn.vocabulary import Vocabulary
from fewtab.problems.fill import Filled, FillExample

CHAIN = 3
_CELLS = 18  # in one subtable, which then fits BERT; more cells make further subtables
_VALUE_TOKENS, _HEADER_TOKENS, _BATCH = 32, 8, 32


class Lesson(NamedTuple):
    inputs: list[torch.Tensor]  # subtable, description, metadata: each [examples, tokens], padded with 0
    headers: torch.Tensor  # [examples, tokens] S0, the column headers
    cells: torch.Tensor  # [examples, most cells] where each <MCV> is in the subtable, padded with -1
    values: list[torch.Tensor]  # for each step, [examples that have that cell, tokens]: <SOS>, the value, <MSS>


class InputFusion(nn.Module):
    """Equation 4.7. The three are weighted and joined end to end, as the thesis's text says."""

    def __init__(self) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.ones(3))

    def forward(self, encoded: Sequence[torch.Tensor]) -> torch.Tensor:  # 3 x [examples, tokens, width]
        return torch.cat([weight * part for weight, part in zip(self.weights, encoded, strict=True)], 1).sigmoid()


class FusionGate(nn.Module):
    """Equation 4.8. The norm gives the decoder's attention the scale of BERT's states again."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.of_input, self.of_state = nn.Parameter(torch.full([width], 4.0)), nn.Linear(width, width, bias=False)
        nn.init.zeros_(self.of_state.weight)
        self.norm = nn.LayerNorm(width)

    def forward(self, embedding: torch.Tensor, state: torch.Tensor) -> torch.Tensor:
        return self.norm((self.of_input * (embedding - 0.5) + self.of_state(state)[:, None]).sigmoid())


class Thesis(StoredNetwork):
    def __init__(self, config: BertConfig, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.config, self.vocabulary = config, Vocabulary(tokenizer)
        self.mcv, self.mss = map(tokenizer.get_vocab().__getitem__, (MCV, MSS))
        self.backbone_encoder = BertModel(config, add_pooling_layer=False)
        words = self.backbone_encoder.embeddings.word_embeddings
        self.backbone_decoders: Any = nn.ModuleList(new_decoder(config, words) for _ in range(CHAIN))
        self.fusion, self.gates = InputFusion(), nn.ModuleList(FusionGate(config.hidden_size) for _ in range(CHAIN))
        self.cell = nn.Linear(config.hidden_size, config.hidden_size)

    @classmethod
    def start(cls, backbone: str, layers: int, language: str, examples: Sequence[FillExample]) -> Self:
        bert, tokenizer = load_bert(backbone, layers)
        model = cls(bert.config, tokenizer)
        model.backbone_encoder.load_state_dict(bert.bert.state_dict())
        first, *others = model.eval().backbone_decoders
        warm_start(first, bert)
        batch = model.lesson(spread(examples, POINTER_EXAMPLES))
        with torch.no_grad():
            embedding, _, state, _ = model._encode(batch)
            start_as_pointer(first, torch.cat(batch.inputs, 1), model.gates[0](embedding, state))
        for decoder in others:
            decoder.load_state_dict(first.state_dict())
        return model

    def describe(self, folder: Path) -> None:
        self.config.to_json_file(folder / "config.json")
        self.vocabulary.tokenizer.save(str(folder / "tokenizer.json"))

    @classmethod
    def rebuild(cls, folder: Path) -> Self:
        tokenizer = Tokenizer.from_buffer((folder / "tokenizer.json").read_bytes())
        return cls(BertConfig.from_json_file(folder / "config.json"), tokenizer)

    def _sequence(self, ids: Sequence[int]) -> np.ndarray:
        return np.array([self.vocabulary.cls, *ids[: MAX_TOKENS - 2], self.vocabulary.sep])

    def _collate(self, parts: Sequence[tuple[FillExample, int]]) -> Lesson:
        """Each part is an example and the first of its cells to take. They must come with the most cells first."""
        cell, sep = self.vocabulary.cell, self.vocabulary.sep
        sequences, values = [], []
        for example, first in parts:
            subtable: list[int] = []
            names: list[int] = []
            for row, column in example.missing[first : first + _CELLS]:  # equation 4.2
                of_row, of_column = (cell(name, _HEADER_TOKENS) for name in headers_of(example, row, column))
                subtable += [self.mcv, *of_row, sep, *of_column, *cell(f"{row} {column}", 6), sep]
                names += of_column
            metadata = [*cell(example.table.title, 48), sep, *cell(example.table.section, 48)]
            sequences.append(list(map(self._sequence, (subtable, cell(example.text, MAX_TOKENS), metadata, names))))
            own = example.values[first : first + _CELLS]
            values.append([np.array([self.vocabulary.cls, *cell(value, _VALUE_TOKENS), self.mss]) for value in own])
        *inputs, headers = (padded(column, 0) for column in zip(*sequences, strict=True))
        cells = padded([np.flatnonzero(own[0] == self.mcv) for own in sequences], -1)
        steps = [padded([own[at] for own in values if at < len(own)], 0) for at in range(len(values[0]))]
        return Lesson(inputs, headers, cells, steps)

    def lesson(self, examples: Sequence[FillExample]) -> Lesson:
        return self._collate([(example, 0) for example in sorted(examples, key=lambda e: -len(e.missing))])

    def _encode(self, lesson: Lesson) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor, torch.Tensor]:
        """The input embedding with its mask, the first state, and [examples, cells, width] for the <MCV> tokens."""
        *encoded, headers = (self.backbone_encoder(ids, ids > 0)[0] for ids in (*lesson.inputs, lesson.headers))
        real = (lesson.headers > 0)[..., None]
        cells = encoded[0][torch.arange(len(headers))[:, None], lesson.cells]
        return (
            self.fusion(encoded),
            torch.cat(lesson.inputs, 1) > 0,
            (headers * real).sum(1) / real.sum(1),
            self.cell(cells),
        )

    def _inputs(self, ids: torch.Tensor, cell: torch.Tensor, fused: torch.Tensor, mask: torch.Tensor) -> dict[str, Any]:
        """The decoder is told which cell is its own by that cell's encoding, added to each of its inputs."""
        words = self.backbone_encoder.embeddings.word_embeddings(ids) + 0.1 * cell[:, None]
        return {
            "inputs_embeds": words,
            "encoder_hidden_states": fused,
            "encoder_attention_mask": mask,
            "use_cache": False,
        }

    def forward(self, lesson: Lesson) -> dict[str, torch.Tensor]:
        embedding, mask, state, cells = self._encode(lesson)
        losses = []
        for step, ids in enumerate(lesson.values):  # teacher forcing: the state passed on has read the true value
            count, targets = len(ids), ids[:, 1:]
            fused = self.gates[step % CHAIN](embedding[:count], state[:count])
            decoder = self.backbone_decoders[step % CHAIN]
            states = decoder.bert(**self._inputs(ids[:, :-1], cells[:count, step], fused, mask[:count]))[0]
            logits = decoder.cls(states[targets > 0])
            losses.append(functional.cross_entropy(logits.float(), targets[targets > 0], reduction="none"))
            state = states[targets == self.mss]
        return {"tokens": torch.cat(losses).mean()}

    @torch.inference_mode()
    def fill(self, examples: Sequence[FillExample]) -> list[list[Filled]]:
        parts = parts_of(examples, _CELLS)
        found: dict[tuple[int, int], list[Filled]] = {}
        for start in range(0, len(parts), _BATCH):
            some = parts[start : start + _BATCH]
            with autocast():
                lesson = send_to_device(self._collate([(examples[at], first) for at, first in some]), device())
                found.update(zip(some, self._generate(lesson), strict=True))
        return [
            [value for first in range(0, len(example.missing), _CELLS) for value in found[at, first]]
            for at, example in enumerate(examples)
        ]

    def _generate(self, lesson: Lesson) -> list[list[Filled]]:
        """Greedy. The chain runs once for each <MCV>, so there is exactly one value for each."""
        embedding, mask, state, cells = self._encode(lesson)
        filled: list[list[Filled]] = [[] for _ in state]
        for step in range(cells.shape[1]):
            count = int((lesson.cells[:, step] >= 0).sum())
            fused, state = self.gates[step % CHAIN](embedding[:count], state[:count]), state[:count].clone()
            decoder, chance = self.backbone_decoders[step % CHAIN], state.new_ones(count)
            ids = lesson.cells.new_zeros(count, _VALUE_TOKENS + 1)
            ids[:, 0], writing = self.vocabulary.cls, torch.arange(count, device=ids.device)
            for length in range(1, ids.shape[1]):
                inputs = self._inputs(ids[writing, :length], cells[writing, step], fused[writing], mask[writing])
                state[writing] = decoder.bert(**inputs)[0][:, -1].to(state.dtype)
                best, token = decoder.cls(state[writing]).float().softmax(1).max(1)
                chance[writing] *= best
                writing, token = writing[token != self.mss], token[token != self.mss]
                ids[writing, length] = token
                if not len(writing):
                    break
            for values, written, sure in zip(filled, ids.tolist(), chance.tolist(), strict=False):
                values.append(Filled(detokenize(self.vocabulary, list(filter(None, written))), sure, "generated"))
        return filled
