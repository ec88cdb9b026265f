"""One LSTM layer that reads and one that writes, with attention between them, trained from scratch."""

import torch
from tokenizers import Tokenizer
from torch import nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from fewtab.baselines.filling.seq2seq import Memory, Seq2Seq

_WIDTH = 256

type State = tuple[torch.Tensor, torch.Tensor]


class LSTMFiller(Seq2Seq):
    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__(tokenizer)
        self.words = nn.Embedding(tokenizer.get_vocab_size(), _WIDTH)
        nn.init.normal_(self.words.weight, std=_WIDTH**-0.5)
        self.bias = nn.Parameter(torch.zeros(tokenizer.get_vocab_size()))
        self.encoder = nn.LSTM(_WIDTH, _WIDTH // 2, batch_first=True, bidirectional=True)
        self.decoder = nn.LSTM(_WIDTH, _WIDTH, batch_first=True)
        self.query, self.mix = nn.Linear(_WIDTH, _WIDTH), nn.Linear(2 * _WIDTH, _WIDTH)

    def _embed(self, ids: torch.Tensor) -> torch.Tensor:
        return self.words(ids) * _WIDTH**0.5

    def read(self, source: torch.Tensor) -> tuple[Memory, State]:
        words, real = self._embed(source[..., 0]), source[..., 0] > 0
        packed, last = self.encoder(pack_padded_sequence(words, real.sum(1).cpu(), True, enforce_sorted=False))
        hidden, cell = (part.transpose(0, 1).flatten(1)[None] for part in last)
        # With the words in the memory and in the output layer, it can copy a name that it has never seen.
        return Memory(pad_packed_sequence(packed, batch_first=True)[0] + words, real), (hidden, cell)

    def write(self, ids: torch.Tensor, memory: Memory, state: State) -> tuple[torch.Tensor, State]:
        states, state = self.decoder(self._embed(ids), state)
        found = functional.scaled_dot_product_attention(
            self.query(states), memory.states, memory.states, memory.real[:, None]
        )
        return self.mix(torch.cat([states, found], 2)) + found, state

    def logits(self, states: torch.Tensor) -> torch.Tensor:
        return functional.linear(states, self.words.weight, self.bias)
