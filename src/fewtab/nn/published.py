"""Loads published checkpoints. A name is a folder, `owner/model`, or `owner/model@revision`."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer
from transformers import AutoConfig, AutoTokenizer, BertForMaskedLM
from transformers.utils import logging

from fewtab.errors import FewtabError
from fewtab.nn.bert import MAX_TOKENS
from fewtab.nn.vocabulary import special_ids

# The commits of the default checkpoints, so that one setting gives the same weights on every machine.
REVISIONS = {
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "google-bert/bert-base-chinese": "8f23c25b06e129b6c986331a13d8d025a92cf0ea",
    "google/flan-t5-small": "0fc9ddf78a1e988dac52e2dac162b0ede4fd74ab",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
_STANDARD_BERT = {"hidden_act": "gelu", "position_embedding_type": "absolute", "type_vocab_size": 2}


def published(load: Callable[..., Any], name: str, **options: Any) -> Any:
    """Calls `load`, a `from_pretrained`, on a checkpoint. The hub is asked only if the files are not cached."""
    source = name
    if not Path(name).is_dir():
        source, _, revision = name.partition("@")
        options["revision"] = revision or REVISIONS.get(source, "main")
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()  # transformers would list every layer that is left out
    try:
        try:
            return load(source, local_files_only=True, **options)
        except OSError, ValueError:
            pass  # outside this block, so that the cache miss is not taken for the cause of a failed download
        return load(source, **options)
    except Exception as error:  # the hub's HTTP client and safetensors raise types of their own
        raise FewtabError(f"checkpoint {name}: {_root_cause(error)}") from error
    finally:
        logging.set_verbosity(verbosity)


def _root_cause(error: BaseException) -> str:
    """The first line of the innermost error. transformers wraps network failures in advice about local folders."""
    while (cause := error.__cause__ or error.__context__) and str(cause).strip():
        error = cause
    return f"{type(error).__name__}: {str(error).strip().partition('\n')[0]}"


def published_tokenizer(name: str) -> Any:
    def load(source: str, **options: Any) -> Any:
        tokenizer = AutoTokenizer.from_pretrained(source, **options)
        if len(tokenizer) <= len(tokenizer.all_special_ids) + 10:  # what transformers builds when it finds no files
            raise OSError("it has no tokenizer files")
        return tokenizer

    return published(load, name)


def _check_bert(config: Any, tokenizer: Tokenizer, layers: int) -> None:
    """Refuses what `nn.bert.Bert` would compute wrongly."""
    for key, standard in _STANDARD_BERT.items():
        if getattr(config, key, standard) != standard:
            raise FewtabError(f"its {key} is {getattr(config, key)!r}, and only {standard!r} is supported")
    if config.max_position_embeddings < MAX_TOKENS:
        raise FewtabError(f"it has {config.max_position_embeddings} positions, and {MAX_TOKENS} are needed")
    if layers > config.num_hidden_layers:
        raise FewtabError(f"it has {config.num_hidden_layers} layers, not {layers}")
    special_ids(tokenizer)


def load_bert(name: str, layers: int, *, masked_lm: bool = False) -> tuple[BertForMaskedLM, Tokenizer]:
    """The first `layers` layers of a BERT, and its tokenizer. If the checkpoint has no masked-language-model head,
    that head starts from seeded random weights, with a warning if the caller needs it (`masked_lm`)."""
    config = published(AutoConfig.from_pretrained, name)
    if config.model_type != "bert":
        raise FewtabError(f"backbone {name}: its model_type is {config.model_type!r}, and only 'bert' is supported")
    tokenizer = published_tokenizer(name).backend_tokenizer
    try:
        _check_bert(config, tokenizer, layers)
    except FewtabError as error:
        raise FewtabError(f"backbone {name}: {error}") from None
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        options = {"num_hidden_layers": layers, "dtype": torch.float32, "output_loading_info": True}
        bert, loading = published(BertForMaskedLM.from_pretrained, name, **options)
    if missing := sorted(key for key in loading["missing_keys"] if key.startswith("bert.")):
        raise FewtabError(f"backbone {name}: its weights lack {missing[0]}")
    if masked_lm and loading["missing_keys"]:
        warnings.warn(
            f"backbone {name} has no masked-language-model head, so one is trained from scratch", stacklevel=2
        )
    return bert, tokenizer
