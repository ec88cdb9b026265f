"""BERT2BERT: an encoder and a decoder, both warm-started from one BERT."""

from collections.abc import Sequence
from typing import Any, Self

import torch
from tokenizers import Tokenizer
from transformers import BertForMaskedLM

from fewtab.baselines.filling.seq2seq import Memory, Seq2Seq
from fewtab.mucef.decoder import POINTER_EXAMPLES, new_decoder, start_as_pointer, warm_start
from fewtab.mucef.filler import spread
from fewtab.problems.fill import FillExample


class Bert2Bert(Seq2Seq):
    def __init__(self, bert: BertForMaskedLM, tokenizer: Tokenizer) -> None:
        super().__init__(tokenizer)
        self.encoder: Any = bert.bert
        self.decoder = new_decoder(bert.config, bert.bert.embeddings.word_embeddings)
        warm_start(self.decoder, bert)

    @torch.no_grad()
    def as_pointer(self, examples: Sequence[FillExample]) -> Self:
        """Start the decoder as a pointer into these training examples' inputs."""
        source, _ = self.eval().lesson(spread(examples, POINTER_EXAMPLES))
        start_as_pointer(self.decoder, source[..., 0], self.read(source)[0].states)
        return self

    def read(self, source: torch.Tensor) -> tuple[Memory, None]:
        ids, segments = source.unbind(2)
        return Memory(self.encoder(ids, ids > 0, segments)[0], ids > 0), None

    def write(self, ids: torch.Tensor, memory: Memory, state: Any) -> tuple[torch.Tensor, Any]:
        written = self.decoder.bert(
            ids,
            encoder_hidden_states=memory.states,
            encoder_attention_mask=memory.real,
            cache=state,
            use_cache=not self.training,
        )
        return written.last_hidden_state, written.cache

    def logits(self, states: torch.Tensor) -> torch.Tensor:
        return self.decoder.cls(states)
