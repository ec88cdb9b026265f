"""The thesis's model: three fused inputs (equation 4.7), and a chain of three fusion-gated decoders (equation 4.8)."""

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

from fewtab.mucef.decoder import POINTER_EXAMPLES, DecoderVocabulary, new_decoder, start_as_pointer, warm_start
from fewtab.mucef.filler import Generator, StoredNetwork, evenly_spaced, headers_of
from fewtab.nn.bert import MAX_TOKENS
from fewtab.nn.hardware import device
from fewtab.nn.packing import padded
from fewtab.nn.published import load_bert
from fewtab.problems.fill import Filled, FillExample

DECODERS = 3  # cell i is written by decoder i mod 3
_VALUE_TOKENS, _HEADER_TOKENS, _TITLE_TOKENS = 32, 8, 48


class ThesisBatch(NamedTuple):
    inputs: list[torch.Tensor]  # subtable, description, metadata: each [examples, tokens], padded with 0
    headers: torch.Tensor  # [examples, tokens] the column headers, from which the first state S0 is made
    cells: torch.Tensor  # [examples, cells] the position of each <MCV> in the subtable, padded with -1
    values: list[torch.Tensor]  # for each cell, [examples that have it, tokens]: <SOS>, the value, <MSS>


class InputFusion(nn.Module):
    """Equation 4.7. The three encoded inputs are weighted and concatenated, as the thesis's text describes."""

    def __init__(self) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.ones(3))

    def forward(self, encoded: Sequence[torch.Tensor]) -> torch.Tensor:  # 3 x [examples, tokens, width]
        return torch.cat([weight * part for weight, part in zip(self.weights, encoded, strict=True)], 1).sigmoid()


class FusionGate(nn.Module):
    """Equation 4.8. A layer norm restores the scale of BERT's states, which the decoder's attention expects."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.of_input, self.of_state = nn.Parameter(torch.full([width], 4.0)), nn.Linear(width, width, bias=False)
        nn.init.zeros_(self.of_state.weight)
        self.norm = nn.LayerNorm(width)

    def forward(self, embedding: torch.Tensor, state: torch.Tensor) -> torch.Tensor:
        return self.norm((self.of_input * (embedding - 0.5) + self.of_state(state)[:, None]).sigmoid())


class Thesis(Generator, StoredNetwork):
    def __init__(self, config: BertConfig, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.config, self.vocabulary = config, DecoderVocabulary(tokenizer)
        self.backbone_encoder = BertModel(config, add_pooling_layer=False)
        words = self.backbone_encoder.embeddings.word_embeddings
        self.backbone_decoders: Any = nn.ModuleList(new_decoder(config, words) for _ in range(DECODERS))
        self.fusion, self.gates = InputFusion(), nn.ModuleList(FusionGate(config.hidden_size) for _ in range(DECODERS))
        self.cell = nn.Linear(config.hidden_size, config.hidden_size)

    @classmethod
    @torch.no_grad()
    def from_backbone(cls, backbone: str, layers: int, language: str, examples: Sequence[FillExample]) -> Self:
        bert, tokenizer = load_bert(backbone, layers)
        model = cls(bert.config, tokenizer).eval()
        model.backbone_encoder.load_state_dict(bert.bert.state_dict())
        first, *others = model.backbone_decoders
        warm_start(first, bert)
        batch = model.training_batch(evenly_spaced(examples, POINTER_EXAMPLES))
        embedding, _, state, _ = model._encode(batch)
        start_as_pointer(first, torch.cat(batch.inputs, 1), model.gates[0](embedding, state))
        for decoder in others:
            decoder.load_state_dict(first.state_dict())
        return model

    @classmethod
    def from_config(cls, folder: Path) -> Self:
        tokenizer = Tokenizer.from_buffer((folder / "tokenizer.json").read_bytes())
        return cls(BertConfig.from_json_file(folder / "config.json"), tokenizer)

    def save_config(self, folder: Path) -> None:
        self.config.to_json_file(folder / "config.json")
        self.vocabulary.tokenizer.save(str(folder / "tokenizer.json"))

    def _sequences(self, part: FillExample) -> list[np.ndarray]:
        """The subtable of missing cells (equation 4.2), the description, the metadata and the column headers."""
        vocabulary, tokenize, sep = self.vocabulary, self.vocabulary.cell, self.vocabulary.sep
        subtable: list[int] = []
        headers: list[int] = []
        for row, column in part.missing:
            row_header, column_header = (tokenize(name, _HEADER_TOKENS) for name in headers_of(part, row, column))
            subtable += [vocabulary.mcv, *row_header, sep, *column_header, *tokenize(f"{row} {column}", 6), sep]
            headers += column_header
        metadata = [*tokenize(part.table.title, _TITLE_TOKENS), sep, *tokenize(part.table.section, _TITLE_TOKENS)]
        sequences = subtable, tokenize(part.text, MAX_TOKENS), metadata, headers
        return [np.array([vocabulary.cls, *ids[: MAX_TOKENS - 2], sep]) for ids in sequences]

    def collate(self, parts: Sequence[FillExample]) -> ThesisBatch:
        vocabulary, sequences = self.vocabulary, list(map(self._sequences, parts))
        *inputs, headers = (padded(column, 0) for column in zip(*sequences, strict=True))
        cells = padded([np.flatnonzero(subtable == vocabulary.mcv) for subtable, *_ in sequences], -1)
        values = []
        for i in range(len(parts[0].values)):
            tokens = (vocabulary.cell(part.values[i], _VALUE_TOKENS) for part in parts if i < len(part.values))
            values.append(padded([np.array([vocabulary.cls, *ids, vocabulary.mss]) for ids in tokens], 0))
        return ThesisBatch(inputs, headers, cells, values)

    def _encode(self, batch: ThesisBatch) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor, torch.Tensor]:
        """The fused input embedding, its mask, the first state, and the [examples, cells, width] <MCV> encodings."""
        *encoded, headers = (self.backbone_encoder(ids, ids > 0)[0] for ids in (*batch.inputs, batch.headers))
        real = (batch.headers > 0)[..., None]
        state = (headers * real).sum(1) / real.sum(1)
        cells = encoded[0][torch.arange(len(headers))[:, None], batch.cells]
        return self.fusion(encoded), torch.cat(batch.inputs, 1) > 0, state, self.cell(cells)

    def _decode(
        self, decoder: Any, ids: torch.Tensor, cell: torch.Tensor, fused: torch.Tensor, mask: torch.Tensor
    ) -> torch.Tensor:
        """[examples, tokens, width] states. The cell's encoding is added to each input, to say which cell is due."""
        words = self.backbone_encoder.embeddings.word_embeddings(ids) + 0.1 * cell[:, None]
        memory = {"encoder_hidden_states": fused, "encoder_attention_mask": mask}
        return decoder.bert(inputs_embeds=words, use_cache=False, **memory)[0]

    def forward(self, batch: ThesisBatch) -> dict[str, torch.Tensor]:
        embedding, mask, state, cells = self._encode(batch)
        losses = []
        for i, ids in enumerate(batch.values):  # teacher forcing: the state that is passed on has read the true value
            count, targets, decoder = len(ids), ids[:, 1:], self.backbone_decoders[i % DECODERS]
            fused = self.gates[i % DECODERS](embedding[:count], state[:count])
            states = self._decode(decoder, ids[:, :-1], cells[:count, i], fused, mask[:count])
            logits = decoder.cls(states[targets > 0])
            losses.append(functional.cross_entropy(logits.float(), targets[targets > 0], reduction="none"))
            state = states[targets == self.vocabulary.mss]
        return {"tokens": torch.cat(losses).mean()}

    def generate(self, parts: Sequence[FillExample]) -> list[list[Filled]]:
        """Greedy decoding. The chain runs once for each <MCV>, so each cell gets exactly one value."""
        batch, end = send_to_device(self.collate(parts), device()), self.vocabulary.mss
        embedding, mask, state, cells = self._encode(batch)
        filled: list[list[Filled]] = [[] for _ in parts]
        for i in range(cells.shape[1]):
            count = int((batch.cells[:, i] >= 0).sum())
            fused, state = self.gates[i % DECODERS](embedding[:count], state[:count]), state[:count].clone()
            decoder, probabilities = self.backbone_decoders[i % DECODERS], state.new_ones(count)
            ids = batch.cells.new_zeros(count, _VALUE_TOKENS + 1)
            ids[:, 0], active = self.vocabulary.cls, torch.arange(count, device=ids.device)
            for length in range(1, ids.shape[1]):
                states = self._decode(decoder, ids[active, :length], cells[active, i], fused[active], mask[active])
                state[active] = states[:, -1].to(state.dtype)
                probability, token = decoder.cls(state[active]).float().softmax(1).max(1)
                probabilities[active] *= probability
                active, token = active[token != end], token[token != end]
                ids[active, length] = token
                if not len(active):
                    break
            for values, written, confidence in zip(filled, ids.tolist(), probabilities.tolist(), strict=False):
                values.append(Filled(self.vocabulary.detokenize(written), confidence, "generated"))
        return filled
