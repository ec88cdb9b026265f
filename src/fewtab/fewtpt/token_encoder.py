"""BERT with row embeddings (equation 1), and the cache of its frozen layers."""

from collections import OrderedDict
from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from fewtab.fewtpt.encoding import layouts
from fewtab.nn.bert import Bert, BertShape
from fewtab.nn.hardware import device

CACHED_BYTES = 1 << 30
_CHUNK_TOKENS = 2048  # frozen layers run on this many at a time, which stays in the processor's cache
# Matrix products round differently below 16 rows. With this filler, a sequence's states do not depend on its company.
_FILLER = bytes(12 * 16)


class FrozenStates:
    """The frozen layers' output for the sequences that were last used, in half precision."""

    def __init__(self) -> None:
        self.states: OrderedDict[layouts.Sequence, torch.Tensor] = OrderedDict()
        self.size = 0

    def __deepcopy__(self, memo: dict[int, object]) -> FrozenStates:
        return self  # copies of a model share their frozen layers, and so what those computed

    def add(self, sequence: layouts.Sequence, states: torch.Tensor) -> None:
        self.states[sequence] = states
        self.size += states.nbytes

    def take(self, sequences: Sequence[layouts.Sequence]) -> torch.Tensor:
        with torch.autocast(device().type, enabled=False):  # bf16 autocast refuses to join fp16 tensors
            taken = torch.cat([self.states[sequence] for sequence in sequences]).float()
        for sequence in sequences:
            self.states.move_to_end(sequence)
        while self.size > CACHED_BYTES:
            self.size -= self.states.popitem(last=False)[1].nbytes
        return taken


class TokenEncoder(Bert):
    def __init__(self, shape: BertShape, layers: int) -> None:
        super().__init__(shape, layers)
        self.rows = nn.Embedding.from_pretrained(torch.zeros(layouts.MAX_ROWS, shape.width), freeze=False)
        self.frozen_layers = 0
        self.cache = FrozenStates()

    def freeze(self, layers: int) -> None:
        """Fix the embeddings and the first `layers` layers, or nothing if that is 0."""
        self.frozen_layers, self.cache = layers, FrozenStates()
        self.requires_grad_(not layers)
        self.blocks[layers:].requires_grad_(True)

    def forward(self, sequences: Sequence[layouts.Sequence]) -> torch.Tensor:
        """[tokens, width] for the sequences, end to end."""
        if not self.frozen_layers:
            return self._run(self.blocks, sequences, self._embed(sequences))
        self._compute_frozen([sequence for sequence in sequences if sequence not in self.cache.states])
        return self._run(self.blocks[self.frozen_layers :], sequences, self.cache.take(sequences))

    def _embed(self, sequences: Sequence[layouts.Sequence]) -> torch.Tensor:
        ids = np.frombuffer(b"".join(sequences), dtype=np.int32).reshape(-1, 3)
        positions = np.concatenate([np.arange(layouts.length(sequence)) for sequence in sequences])
        word, segment, row, position = torch.tensor(np.vstack([ids.T, positions]), device=self.norm.weight.device)
        return self.embed(word, segment, position, self.rows(row))

    def _run(self, blocks: nn.ModuleList, sequences: Sequence[layouts.Sequence], states: torch.Tensor) -> torch.Tensor:
        return self.run(blocks, [layouts.length(sequence) for sequence in sequences], states)

    @torch.no_grad()
    def _compute_frozen(self, sequences: list[layouts.Sequence]) -> None:
        if not sequences:
            return
        was_training = self.training
        self.eval()
        sequences.sort(key=len)
        chunks = np.cumsum([layouts.length(sequence) for sequence in sequences]) // _CHUNK_TOKENS
        for number in np.unique(chunks):
            chunk = [sequences[at] for at in np.flatnonzero(chunks == number)]
            filled = [*chunk, _FILLER] if sum(map(len, chunk)) < len(_FILLER) else chunk
            states = self._run(self.blocks[: self.frozen_layers], filled, self._embed(filled))
            for sequence, own in zip(chunk, states.split([layouts.length(s) for s in filled]), strict=False):
                self.cache.add(sequence, own.to(torch.float16, copy=True))
        self.train(was_training)
