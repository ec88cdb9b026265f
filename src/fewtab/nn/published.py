"""Loading published checkpoints, by name or folder."""

from collections.abc import Callable
from typing import Any

import torch
from tokenizers import Tokenizer
from transformers import AutoConfig, AutoTokenizer, BertForMaskedLM
from transformers.utils import logging

from fewtab.errors import FewtabError
from fewtab.fewtpt.encoding.layouts import MAX_TOKENS


def published(load: Callable[..., Any], name: str, **options: Any) -> Any:
    """The result of a `from_pretrained`. The hub is asked only for what is not cached."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()  # it would list every layer that is left out
    try:
        try:
            return load(name, local_files_only=True, **options)
        except OSError, ValueError:
            return load(name, **options)
    except (OSError, ValueError) as error:
        raise FewtabError(f"checkpoint {name}: {str(error).splitlines()[0]}") from error
    finally:
        logging.set_verbosity(verbosity)


def published_tokenizer(name: str) -> Any:
    def load(name: str, **options: Any) -> Any:
        tokenizer = AutoTokenizer.from_pretrained(name, **options)
        if len(tokenizer) <= len(tokenizer.all_special_ids) + 10:  # what transformers builds when it finds no files
            raise OSError("it has no tokenizer files")
        return tokenizer

    return published(load, name)


def load_bert(name: str, layers: int) -> tuple[BertForMaskedLM, Tokenizer]:
    """The first layers of a BERT."""
    config = published(AutoConfig.from_pretrained, name)
    if config.model_type != "bert" or config.hidden_act != "gelu" or config.max_position_embeddings < MAX_TOKENS:
        raise FewtabError(f"backbone {name}: not a standard BERT of {MAX_TOKENS} positions")
    if layers > config.num_hidden_layers:
        raise FewtabError(f"backbone {name}: it has {config.num_hidden_layers} layers, not {layers}")
    bert = published(BertForMaskedLM.from_pretrained, name, num_hidden_layers=layers, dtype=torch.float32)
    return bert, published_tokenizer(name).backend_tokenizer
