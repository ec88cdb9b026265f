"""The BERT decoder that the thesis's model, BERT2BERT and TAPAS share, and its start as a pointer."""

import re
from collections.abc import Sequence
from copy import deepcopy
from typing import Any, cast

import torch
from tokenizers import Tokenizer
from torch import nn
from torch.nn import functional
from transformers import BertConfig, BertForMaskedLM, BertLMHeadModel

from fewtab.errors import FewtabError
from fewtab.nn.vocabulary import Vocabulary
from fewtab.tables.language import HAN

POINTER_EXAMPLES = 128  # training examples that `start_as_pointer` is fitted on
_RIDGE = 10.0
_SHARPNESS = 3.0  # scales the pointer's attention logits
_POINTER_GAIN = 2.0  # the copied token must outweigh the decoder's residual stream
_GELU_SHIFT = 3.0  # moves the output head's GELU into its linear range; the layer norm after it removes the shift
_SPACE_BY_CHINESE = re.compile(f"(?<=[{HAN}]) | (?=[{HAN}])")


class DecoderVocabulary(Vocabulary):
    """Adds the thesis's <MCV>, which marks a missing cell, and <MSS>, which ends a value. Both are spare entries."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__(tokenizer)
        self.mcv, self.mss = cast(list[int], [tokenizer.token_to_id(f"[unused{n}]") for n in (1, 2)])
        if self.mcv is None or self.mss is None:
            raise FewtabError("this model needs a backbone whose vocabulary has [unused1] and [unused2]")

    def __reduce__(self) -> tuple[type, tuple[Tokenizer]]:
        return DecoderVocabulary, (self.tokenizer,)

    def detokenize(self, ids: Sequence[int]) -> str:
        """The text of generated ids, without padding or the spaces that WordPiece puts around Chinese characters."""
        return _SPACE_BY_CHINESE.sub("", self.tokenizer.decode([token for token in ids if token not in (0, self.mss)]))


def new_decoder(config: BertConfig, words: nn.Embedding) -> BertLMHeadModel:
    """BERT with cross-attention. Its input and output embeddings are tied to the encoder's `words`."""
    config = deepcopy(config)
    config.is_decoder = config.add_cross_attention = True
    decoder = BertLMHeadModel(config)
    decoder.bert.embeddings.word_embeddings, decoder.cls.predictions.decoder.weight = words, words.weight
    return decoder


def warm_start(decoder: BertLMHeadModel, bert: BertForMaskedLM) -> None:
    """Loads BERT's weights. BERT has no cross-attention, so that starts as a copy of its self-attention."""
    weights = bert.state_dict()
    crossed = {name.replace(".attention.", ".crossattention."): weight for name, weight in weights.items()}
    decoder.load_state_dict(weights | crossed, strict=False)


def _fit_linear(layer: nn.Linear, inputs: torch.Tensor, targets: torch.Tensor) -> None:
    """Sets `layer` to the ridge regression of [tokens, width] targets on [tokens, width] inputs."""
    inputs = functional.pad(inputs, (0, 1), value=1.0)
    solution = torch.linalg.solve(inputs.T @ inputs + _RIDGE * torch.eye(inputs.shape[1]), inputs.T @ targets)
    layer.weight.copy_(solution[:-1].T)
    layer.bias.copy_(solution[-1])


@torch.no_grad()
def start_as_pointer(decoder: Any, ids: torch.Tensor, memory: torch.Tensor) -> None:
    """Initialises the last layer to copy from the input. Without this, a short run never learns to copy.

    `memory` is the encoder's [examples, tokens, width] output for `ids`, which are padded with 0. Three regressions
    make the cross-attention find the token that the decoder wrote last (query), in the position before (key), and
    return the embedding of the token that follows it (value). The layers above pass that embedding to the tied output
    layer. Only initial weights change; the architecture does not.
    """
    layer, head, real = decoder.bert.encoder.layer[-1], decoder.cls.predictions.transform, ids > 0
    cross = layer.crossattention
    queries: list[torch.Tensor] = []
    with cross.self.query.register_forward_pre_hook(lambda _, inputs: queries.append(inputs[0])):
        decoder.bert(ids, encoder_hidden_states=memory, encoder_attention_mask=real, use_cache=False)

    words = decoder.bert.embeddings.word_embeddings.weight
    tokens = functional.layer_norm(words[ids] - words.mean(0), words.shape[1:])
    _fit_linear(cross.self.value, memory[real], tokens[real])
    centred = tokens - tokens[real].mean(0)
    _fit_linear(cross.self.query, queries[0][real], _SHARPNESS * centred[real])
    _fit_linear(cross.self.key, memory[:, 1:][real[:, 1:]], centred[:, :-1][real[:, 1:]])

    identity = torch.eye(words.shape[1])
    cross.output.dense.weight.copy_(_POINTER_GAIN * identity)
    head.dense.weight.copy_(identity)
    head.dense.bias.fill_(_GELU_SHIFT)
    for parameter in (cross.output.dense.bias, *layer.output.dense.parameters()):
        parameter.zero_()
    for norm in (cross.output.LayerNorm, layer.output.LayerNorm, head.LayerNorm):
        norm.reset_parameters()
