"""BERT2BERT with transformers' TAPAS as its encoder, which is told each token's row, column and numeric rank."""

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import nn
from transformers import AutoConfig, BertForMaskedLM, TapasConfig, TapasModel

from fewtab.baselines.filling.seq2seq import HEADER_TOKENS, Bert2Bert, Memory
from fewtab.errors import FewtabError
from fewtab.nn.published import published
from fewtab.problems.fill import FillExample
from fewtab.tables.values import parse_number

_SIZES = "vocab_size hidden_size num_hidden_layers num_attention_heads intermediate_size max_position_embeddings"


def _load_published(name: str, bert: BertForMaskedLM) -> TapasModel | None:
    """A published TAPAS, cut to the depth of `bert`. None if the checkpoint is not available."""
    try:
        config = published(AutoConfig.from_pretrained, name)
    except FewtabError:
        return None
    if config.model_type != "tapas" or config.vocab_size != bert.config.vocab_size:
        raise FewtabError(f"checkpoint {name}: not a TAPAS with the vocabulary of mucef.en.backbone")
    layers = min(config.num_hidden_layers, bert.config.num_hidden_layers)
    options = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0, "add_pooling_layer": False}
    return published(TapasModel.from_pretrained, name, num_hidden_layers=layers, dtype=torch.float32, **options)


@torch.no_grad()
def _from_bert(bert: BertForMaskedLM) -> TapasModel:
    """A TAPAS with BERT's weights, and new embeddings for rows, columns and ranks."""
    sizes = {name: getattr(bert.config, name) for name in _SIZES.split()}
    tapas = TapasModel(TapasConfig(**sizes, reset_position_index_per_cell=False), add_pooling_layer=False)
    tapas.load_state_dict(bert.bert.state_dict(), strict=False)
    tapas.embeddings.word_embeddings = bert.bert.embeddings.word_embeddings
    for name, weight in tapas.embeddings.named_parameters():
        if name.startswith("token_type_embeddings"):
            weight[0] = 0  # the text's tokens start as BERT has them
    segments = tapas.get_parameter("embeddings.token_type_embeddings_0.weight")
    segments[:2] = bert.bert.embeddings.token_type_embeddings.weight
    return tapas


class TapasFiller(Bert2Bert):
    def __init__(self, bert: BertForMaskedLM, tokenizer: Tokenizer, checkpoint: str) -> None:
        super().__init__(bert, tokenizer)
        pretrained = _load_published(checkpoint, bert) if checkpoint else None
        self.origin = checkpoint if pretrained else "warm-started from BERT"
        self.encoder = pretrained or _from_bert(bert)
        widths = self.encoder.config.hidden_size, bert.config.hidden_size
        self.bridge = nn.Identity() if widths[0] == widths[1] else nn.Linear(*widths)

    def source(self, part: FillExample) -> np.ndarray:
        """[tokens, 8]: the token, segment, column, row, previous label, rank, inverse rank and numeric relation.

        The table is cut to the rows and columns that have a missing cell, and the row headers.
        """
        table, tokenize, missing = part.table, self.vocabulary.cell, part.missing
        rows = sorted({row for row, _ in missing})
        columns = sorted({*range(min(table.width, max(1, table.header_columns))), *(column for _, column in missing)})
        numbers = {(row, column): parse_number(table.rows[row][column]) for row in rows for column in columns}
        tokens = [(token, 0, 0, 0, 0, 0, 0, 0) for token in self.context(part)]
        for x, column in enumerate(columns if table.header else (), 1):
            tokens += [(token, 1, x, 0, 0, 0, 0, 0) for token in tokenize(table.header[column], HEADER_TOKENS)]
        for y, row in enumerate(rows, 1):
            for x, column in enumerate(columns, 1):
                order = sorted({number for other in rows if (number := numbers[other, column]) is not None})
                number, text = numbers[row, column], table.rows[row][column]
                ranks = (0, 0) if number is None else (1 + order.index(number), len(order) - order.index(number))
                ids = (self.vocabulary.mcv,) if (row, column) in missing else tokenize(text, HEADER_TOKENS)
                tokens += [(token, 1, x, y, 0, *ranks, 0) for token in ids]
        return np.array(tokens)

    def encode(self, source: torch.Tensor) -> tuple[Memory, None]:
        ids = source[..., 0]
        return Memory(self.bridge(self.encoder(ids, ids > 0, source[..., 1:])[0]), ids > 0), None
