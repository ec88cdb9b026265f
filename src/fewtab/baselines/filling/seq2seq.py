"""The thesis's sequence-to-sequence baselines, which write all of an example's values as one sequence."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence
from transformers import BertForMaskedLM

from fewtab.mucef.decoder import POINTER_EXAMPLES, DecoderVocabulary, new_decoder, start_as_pointer, warm_start
from fewtab.mucef.filler import Generator, evenly_spaced, headers_of
from fewtab.nn.bert import MAX_TOKENS
from fewtab.nn.hardware import device
from fewtab.nn.packing import padded
from fewtab.problems.fill import Filled, FillExample

HEADER_TOKENS = 8
_TEXT_TOKENS, _TITLE_TOKENS, _VALUE_TOKENS, _OUTPUT_TOKENS = 192, 32, 32, 192
_LSTM_WIDTH = 256


class Memory(NamedTuple):
    """The encoder's output, which the decoder attends to."""

    states: torch.Tensor  # [examples, tokens, width]
    mask: torch.Tensor  # [examples, tokens]


class Seq2Seq(Generator):
    """Writes the values with <MSS> between them (equation 4.4). Nothing forces one value for each cell."""

    parts_per_batch = 64

    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.vocabulary = DecoderVocabulary(tokenizer)

    @abstractmethod
    def encode(self, source: torch.Tensor) -> tuple[Memory, Any]:
        """Encodes [examples, tokens, kinds of id], padded with 0. Also returns the decoder's first state."""

    @abstractmethod
    def decode(self, ids: torch.Tensor, memory: Memory, state: Any) -> tuple[torch.Tensor, Any]:
        """Returns the [examples, tokens, width] outputs for the next ids, and the state after them."""

    @abstractmethod
    def logits(self, outputs: torch.Tensor) -> torch.Tensor: ...

    def context(self, part: FillExample) -> list[int]:
        """The token ids of the titles and the text."""
        tokenize, sep, table = self.vocabulary.cell, self.vocabulary.sep, part.table
        titles = [*tokenize(table.title, _TITLE_TOKENS), sep, *tokenize(table.section, _TITLE_TOKENS), sep]
        return [self.vocabulary.cls, *titles, *tokenize(part.text, _TEXT_TOKENS), sep]

    def source(self, part: FillExample) -> np.ndarray:
        """[tokens, 2] token and segment ids: the context, then each missing cell's two headers and <MCV>."""
        cells: list[int] = []
        for position in part.missing:
            row, column = (self.vocabulary.cell(name, HEADER_TOKENS) for name in headers_of(part, *position))
            cells += [*row, *column, self.vocabulary.mcv]
        return np.array([(token, 0) for token in self.context(part)] + [(token, 1) for token in cells])

    def collate(self, parts: Sequence[FillExample]) -> tuple[torch.Tensor, torch.Tensor]:
        vocabulary, targets = self.vocabulary, []
        for part in parts:
            ids = [token for value in part.values for token in (*vocabulary.cell(value, _VALUE_TOKENS), vocabulary.mss)]
            targets.append(np.array([vocabulary.cls, *ids[:-1], vocabulary.sep][:_OUTPUT_TOKENS]))
        sources = [torch.from_numpy(self.source(part)[:MAX_TOKENS]) for part in parts]
        return pad_sequence(sources, batch_first=True), padded(targets, 0)

    def forward(self, batch: tuple[torch.Tensor, torch.Tensor]) -> dict[str, torch.Tensor]:
        source, ids = batch
        outputs, targets = self.decode(ids[:, :-1], *self.encode(source))[0], ids[:, 1:]
        return {"tokens": functional.cross_entropy(self.logits(outputs[targets > 0]).float(), targets[targets > 0])}

    def generate(self, parts: Sequence[FillExample]) -> list[list[Filled]]:
        """Greedy decoding, until each sequence has ended or has a value for each cell."""
        vocabulary, (memory, state) = self.vocabulary, self.encode(self.collate(parts)[0].to(device()))
        remaining = torch.tensor([len(part.missing) for part in parts], device=device())
        ids, active = [torch.full_like(remaining, vocabulary.cls)], remaining > 0
        for _ in range(min(_OUTPUT_TOKENS, 20 + 12 * int(remaining.max()))):
            outputs, state = self.decode(ids[-1][:, None], memory, state)
            token = torch.zeros_like(remaining)
            token[active] = self.logits(outputs[active, 0]).argmax(1)
            remaining -= (token == vocabulary.mss).long()
            active &= (token != vocabulary.sep) & (remaining > 0)
            ids.append(token * active)
            if not active.any():
                break
        values = (np.split(row, np.flatnonzero(row == vocabulary.mss)) for row in torch.stack(ids[1:], 1).cpu().numpy())
        return [[Filled(vocabulary.detokenize(value.tolist()), 0.0, "generated") for value in row] for row in values]


class Bert2Bert(Seq2Seq):
    """An encoder and a decoder that are both warm-started from one BERT."""

    def __init__(self, bert: BertForMaskedLM, tokenizer: Tokenizer) -> None:
        super().__init__(tokenizer)
        self.encoder: Any = bert.bert
        self.decoder = new_decoder(bert.config, bert.bert.embeddings.word_embeddings)
        warm_start(self.decoder, bert)

    @torch.no_grad()
    def as_pointer(self, examples: Sequence[FillExample]) -> Self:
        """Starts the decoder as a pointer, fitted on these training examples' inputs."""
        source, _ = self.eval().training_batch(evenly_spaced(examples, POINTER_EXAMPLES))
        start_as_pointer(self.decoder, source[..., 0], self.encode(source)[0].states)
        return self

    def encode(self, source: torch.Tensor) -> tuple[Memory, None]:
        ids, segments = source.unbind(2)
        return Memory(self.encoder(ids, ids > 0, segments)[0], ids > 0), None

    def decode(self, ids: torch.Tensor, memory: Memory, state: Any) -> tuple[torch.Tensor, Any]:
        encoded = {"encoder_hidden_states": memory.states, "encoder_attention_mask": memory.mask}
        output = self.decoder.bert(ids, cache=state, use_cache=not self.training, **encoded)
        return output.last_hidden_state, output.cache

    def logits(self, outputs: torch.Tensor) -> torch.Tensor:
        return self.decoder.cls(outputs)


class LSTMFiller(Seq2Seq):
    """A one-layer LSTM encoder and decoder with attention, trained from scratch."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__(tokenizer)
        self.words = nn.Embedding(tokenizer.get_vocab_size(), _LSTM_WIDTH)
        nn.init.normal_(self.words.weight, std=_LSTM_WIDTH**-0.5)
        self.bias = nn.Parameter(torch.zeros(tokenizer.get_vocab_size()))
        self.encoder = nn.LSTM(_LSTM_WIDTH, _LSTM_WIDTH // 2, batch_first=True, bidirectional=True)
        self.decoder = nn.LSTM(_LSTM_WIDTH, _LSTM_WIDTH, batch_first=True)
        self.query, self.mix = nn.Linear(_LSTM_WIDTH, _LSTM_WIDTH), nn.Linear(2 * _LSTM_WIDTH, _LSTM_WIDTH)

    def encode(self, source: torch.Tensor) -> tuple[Memory, Any]:
        words, mask = self.words(source[..., 0]) * _LSTM_WIDTH**0.5, source[..., 0] > 0
        packed, last = self.encoder(pack_padded_sequence(words, mask.sum(1).cpu(), True, enforce_sorted=False))
        state = tuple(part.transpose(0, 1).flatten(1)[None] for part in last)
        # The embeddings are added to the memory and tied to the output layer, so that it can copy an unseen word.
        return Memory(pad_packed_sequence(packed, batch_first=True)[0] + words, mask), state

    def decode(self, ids: torch.Tensor, memory: Memory, state: Any) -> tuple[torch.Tensor, Any]:
        outputs, state = self.decoder(self.words(ids) * _LSTM_WIDTH**0.5, state)
        query = self.query(outputs)
        attended = functional.scaled_dot_product_attention(query, memory.states, memory.states, memory.mask[:, None])
        return self.mix(torch.cat([outputs, attended], 2)) + attended, state

    def logits(self, outputs: torch.Tensor) -> torch.Tensor:
        return functional.linear(outputs, self.words.weight, self.bias)
