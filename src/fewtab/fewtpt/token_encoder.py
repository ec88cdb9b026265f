"""BERT with row embeddings (equation 1), and the cache of its frozen layers' output."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from fewtab.fewtpt.encoding import layouts
from fewtab.nn.bert import Bert, BertShape
from fewtab.nn.cache import MB, byte_cache
from fewtab.nn.hardware import device

_SERVING_BYTES, _TRAINING_BYTES = 96 * MB, 1024 * MB  # of the cache
_CHUNK_TOKENS = 2048  # the frozen layers run on this many tokens at a time, which fit the processor's cache
# Matrix products round differently below 16 rows. This filler keeps a sequence's output the same in any batch.
_FILLER = bytes(layouts.TOKEN_BYTES * 16)


class TokenEncoder(Bert):
    def __init__(self, shape: BertShape, layers: int) -> None:
        super().__init__(shape, layers)
        self.rows = nn.Embedding.from_pretrained(torch.zeros(layouts.MAX_ROWS, shape.width), freeze=False)
        self.freeze(0)

    def freeze(self, layers: int) -> None:
        """Freezes the embeddings and the first `layers` layers, or nothing if that is 0."""
        self.frozen_layers = layers
        self.cache = byte_cache(_SERVING_BYTES, lambda states: states.nbytes)  # sequence -> half-precision states
        self.requires_grad_(not layers)
        self.blocks[layers:].requires_grad_(True)

    def enlarge_cache(self) -> None:
        """Lets the cache grow to 1 GB, for training and for large evaluation sets."""
        if self.cache.maxsize < _TRAINING_BYTES:
            self.cache = byte_cache(_TRAINING_BYTES, lambda states: states.nbytes)

    def forward(self, sequences: Sequence[layouts.Sequence]) -> torch.Tensor:
        """[tokens, width] for the sequences, end to end."""
        if not self.frozen_layers:
            return self._run(self.blocks, sequences, self._embed(sequences))
        frozen = {sequence: self.cache[sequence] for sequence in sequences if sequence in self.cache}
        if missing := [sequence for sequence in sequences if sequence not in frozen]:
            frozen |= (computed := self._run_frozen(missing))
            self.cache.update(computed)
        with torch.autocast(device().type, enabled=False):  # bf16 autocast refuses to join fp16 tensors
            states = torch.cat([frozen[sequence] for sequence in sequences]).float()
        return self._run(self.blocks[self.frozen_layers :], sequences, states)

    def _embed(self, sequences: Sequence[layouts.Sequence]) -> torch.Tensor:
        ids = np.frombuffer(b"".join(sequences), dtype=np.int32).reshape(-1, 3)
        positions = np.concatenate([np.arange(layouts.length(sequence)) for sequence in sequences])
        word, segment, row, position = torch.tensor(np.vstack([ids.T, positions]), device=self.norm.weight.device)
        return self.embed(word, segment, position, self.rows(row))

    def _run(self, blocks: nn.ModuleList, sequences: Sequence[layouts.Sequence], states: torch.Tensor) -> torch.Tensor:
        return self.run(blocks, [layouts.length(sequence) for sequence in sequences], states)

    @torch.no_grad()
    def _run_frozen(self, sequences: list[layouts.Sequence]) -> dict[layouts.Sequence, torch.Tensor]:
        was_training, computed = self.training, {}
        self.eval()
        sequences.sort(key=len)
        chunks = np.cumsum([layouts.length(sequence) for sequence in sequences]) // _CHUNK_TOKENS
        for number in np.unique(chunks):
            chunk = [sequences[index] for index in np.flatnonzero(chunks == number)]
            filled = [*chunk, _FILLER] if sum(map(len, chunk)) < len(_FILLER) else chunk
            states = self._run(self.blocks[: self.frozen_layers], filled, self._embed(filled))
            for sequence, part in zip(chunk, states.split([layouts.length(s) for s in filled]), strict=False):
                computed[sequence] = part.to(torch.float16, copy=True)
        self.train(was_training)
        return computed
