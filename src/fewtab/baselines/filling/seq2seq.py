"""What the thesis's sequence-to-sequence baselines share: all of an example's values, written as one sequence."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from accelerate.utils import send_to_device
from tokenizers import Tokenizer
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from fewtab.mucef.decoder import MCV, MSS, detokenize
from fewtab.mucef.filler import Network, headers_of, parts_of
from fewtab.nn.bert import MAX_TOKENS
from fewtab.nn.hardware import autocast, device
from fewtab.nn.packing import padded
from fewtab.nn.vocabulary import Vocabulary
from fewtab.problems.fill import Filled, FillExample

CELLS = 18  # in one sequence; more cells make further ones
HEADER_TOKENS, TEXT_TOKENS, TITLE_TOKENS = 8, 192, 32
_VALUE_TOKENS, _OUTPUT_TOKENS, _BATCH = 32, 192, 64


class Memory(NamedTuple):
    states: torch.Tensor  # [examples, tokens, width]
    real: torch.Tensor  # [examples, tokens]


class Seq2Seq(Network):
    """Equation 4.4's output. Nothing makes it write as many values as there are cells; the rest stay empty."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.vocabulary = Vocabulary(tokenizer)
        self.mcv, self.mss = map(tokenizer.get_vocab().__getitem__, (MCV, MSS))

    @abstractmethod
    def read(self, source: torch.Tensor) -> tuple[Memory, Any]:
        """The encoding of [examples, tokens, kinds of id], padded with 0, and the decoder's first state."""

    @abstractmethod
    def write(self, ids: torch.Tensor, memory: Memory, state: Any) -> tuple[torch.Tensor, Any]:
        """[examples, tokens, width] for the next ids, and the state after them."""

    @abstractmethod
    def logits(self, states: torch.Tensor) -> torch.Tensor: ...

    def context(self, example: FillExample) -> list[int]:
        """The titles and the text."""
        cell, sep, table = self.vocabulary.cell, self.vocabulary.sep, example.table
        titles = [*cell(table.title, TITLE_TOKENS), sep, *cell(table.section, TITLE_TOKENS), sep]
        return [self.vocabulary.cls, *titles, *cell(example.text, TEXT_TOKENS), sep]

    def source(self, example: FillExample, first: int) -> np.ndarray:
        """[tokens, 2] token and segment ids: the context, then each missing cell's two headers."""
        cells: list[int] = []
        for position in example.missing[first : first + CELLS]:
            of_row, of_column = (self.vocabulary.cell(name, HEADER_TOKENS) for name in headers_of(example, *position))
            cells += [*of_row, *of_column, self.mcv]
        return np.array([(token, 0) for token in self.context(example)] + [(token, 1) for token in cells])

    def _sources(self, parts: Sequence[tuple[FillExample, int]]) -> torch.Tensor:
        return pad_sequence([torch.from_numpy(self.source(*part)[:MAX_TOKENS]) for part in parts], batch_first=True)

    def lesson(self, examples: Sequence[FillExample]) -> tuple[torch.Tensor, torch.Tensor]:
        cell, cls, sep = self.vocabulary.cell, self.vocabulary.cls, self.vocabulary.sep
        targets = []
        for example in examples:
            values = [token for value in example.values[:CELLS] for token in (*cell(value, _VALUE_TOKENS), self.mss)]
            targets.append(np.array([cls, *values[:-1], sep][:_OUTPUT_TOKENS]))
        return self._sources([(example, 0) for example in examples]), padded(targets, 0)

    def forward(self, lesson: tuple[torch.Tensor, torch.Tensor]) -> dict[str, torch.Tensor]:
        source, ids = lesson
        states, targets = self.write(ids[:, :-1], *self.read(source))[0], ids[:, 1:]
        return {"tokens": functional.cross_entropy(self.logits(states[targets > 0]).float(), targets[targets > 0])}

    @torch.inference_mode()
    def fill(self, examples: Sequence[FillExample]) -> list[list[Filled]]:
        parts = parts_of(examples, CELLS)
        filled = [[Filled("", 0.0, "none")] * len(example.missing) for example in examples]
        for start in range(0, len(parts), _BATCH):
            some = parts[start : start + _BATCH]
            counts = [min(CELLS, len(examples[at].missing) - first) for at, first in some]
            source = send_to_device(self._sources([(examples[at], first) for at, first in some]), device())
            with autocast():
                written = self._generate(source, torch.tensor(counts, device=source.device))
            for (at, first), count, ids in zip(some, counts, written, strict=True):
                for number, value in enumerate(np.split(ids, np.flatnonzero(ids == self.mss))[:count]):
                    text = detokenize(self.vocabulary, value[(value != self.mss) & (value > 0)].tolist())
                    filled[at][first + number] = Filled(text, 0.0, "generated")
        return filled

    def _generate(self, source: torch.Tensor, counts: torch.Tensor) -> np.ndarray:
        """Greedy, until each sequence has ended or has its count of values. [examples, tokens], padded with 0."""
        memory, state = self.read(source)
        ids, written = [torch.full_like(counts, self.vocabulary.cls)], torch.zeros_like(counts)
        writing = torch.ones_like(counts, dtype=torch.bool)
        for _ in range(min(_OUTPUT_TOKENS, 20 + 12 * int(counts.max()))):
            states, state = self.write(ids[-1][:, None], memory, state)
            token = torch.zeros_like(counts)
            token[writing] = self.logits(states[writing, 0]).argmax(1)
            written += token == self.mss
            writing &= (token != self.vocabulary.sep) & (written < counts)
            ids.append(token * writing)
            if not writing.any():
                break
        return torch.stack(ids[1:], 1).cpu().numpy()
