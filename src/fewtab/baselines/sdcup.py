"""SDCUP: a BERT in UER's layout, which the user downloads from its authors. It reads the flat table."""

from dataclasses import replace
from pathlib import Path
from pickle import UnpicklingError

import torch

from fewtab.baselines.flat import flat_model
from fewtab.errors import FewtabError
from fewtab.fewtpt.inference import InferenceModel
from fewtab.fewtpt.settings import ModelSettings
from fewtab.nn.bert import MAX_TOKENS, BertShape
from fewtab.nn.published import load_bert

_EPS = 1e-6
# From transformers' names to UER's.
_EMBEDDINGS = {
    "word_embeddings.weight": "word_embedding.weight",
    "position_embeddings.weight": "position_embedding.weight",
    "token_type_embeddings.weight": "segment_embedding.weight",
    "LayerNorm.weight": "layer_norm.gamma",
    "LayerNorm.bias": "layer_norm.beta",
}
_LAYER = {
    "attention.self.query": "self_attn.linear_layers.0",
    "attention.self.key": "self_attn.linear_layers.1",
    "attention.self.value": "self_attn.linear_layers.2",
    "attention.output.dense": "self_attn.final_linear",
    "attention.output.LayerNorm": "layer_norm_1",
    "intermediate.dense": "feed_forward.linear_1",
    "output.dense": "feed_forward.linear_2",
    "output.LayerNorm": "layer_norm_2",
}


def _uer_names(layers: int) -> dict[str, str]:
    names = {f"embeddings.{ours}": f"embedding.{theirs}" for ours, theirs in _EMBEDDINGS.items()}
    for layer in range(layers):
        for ours, theirs in _LAYER.items():
            kinds = ("gamma", "beta") if "norm" in theirs else ("weight", "bias")
            for kind, their_kind in zip(("weight", "bias"), kinds, strict=True):
                names[f"encoder.layer.{layer}.{ours}.{kind}"] = f"encoder.transformer.{layer}.{theirs}.{their_kind}"
    return names


def read_uer(path: Path, layers: int) -> dict[str, torch.Tensor]:
    """The first layers' weights, by transformers' names. The file is a pickle, so nothing but tensors is loaded."""
    if not path.is_file():
        raise FewtabError(f"{path}: no such file")
    with path.open("rb") as file:
        if file.read(1) == b"\x80":  # a bare pickle, where PyTorch 1.6 and later write a ZIP archive
            raise FewtabError(
                f"{path}: it is in PyTorch's old format, which cannot be read without running code. If you trust it,"
                " convert it: torch.save(torch.load(OLD, map_location='cpu', weights_only=False), NEW)"
            )
    try:
        stored = torch.load(path, map_location="cpu", weights_only=True)
    except (OSError, UnpicklingError, RuntimeError, EOFError, LookupError, ValueError) as error:
        raise FewtabError(f"{path}: not a whole PyTorch file of nothing but tensors") from error
    named = stored.items() if isinstance(stored, dict) else ()
    tensors = {str(name).removeprefix("module.").removeprefix("pre_encoder."): tensor for name, tensor in named}
    names = _uer_names(layers)
    if missing := [name for name in names.values() if not isinstance(tensors.get(name), torch.Tensor)]:
        raise FewtabError(f"{path}: not a BERT of {layers} or more layers in UER's layout, as it has no {missing[0]}")
    weights = {ours: tensors[theirs].float() for ours, theirs in names.items()}
    # UER's segment 0 is padding; the text is 1 and the table 2.
    weights["embeddings.token_type_embeddings.weight"] = weights["embeddings.token_type_embeddings.weight"][1:3]
    return weights


def load_sdcup(path: Path, settings: ModelSettings) -> InferenceModel:
    """The file has neither a vocabulary nor the size of an attention head, so those are the backbone's."""
    weights = read_uer(path, settings.layers)
    bert, tokenizer = load_bert(settings.backbone, 1)
    backbone = BertShape.of(bert.config)
    words, width = weights["embeddings.word_embeddings.weight"].shape
    if words != backbone.vocabulary:
        raise FewtabError(f"{path}: it has {words:,} words, and {settings.backbone} has {backbone.vocabulary:,}")
    if len(weights["embeddings.position_embeddings.weight"]) < MAX_TOKENS:
        raise FewtabError(f"{path}: it has fewer than {MAX_TOKENS} positions")
    inner = len(weights["encoder.layer.0.intermediate.dense.bias"])
    shape = BertShape(words, width, width * backbone.heads // backbone.width, inner, _EPS)
    return flat_model(replace(settings, width=width), shape, weights, tokenizer)
