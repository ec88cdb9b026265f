"""The BERT baseline, which reads the flat table: the text, then the cells row by row."""

from collections.abc import Mapping

import numpy as np
import torch
from tokenizers import Tokenizer

from fewtab.fewtpt.encoding.batch import Batch
from fewtab.fewtpt.encoding.encoder import Encoder
from fewtab.fewtpt.encoding.layouts import Layout, Tokens
from fewtab.fewtpt.inference import InferenceModel
from fewtab.fewtpt.output import ModelOutput, gather, line_means, mean_of
from fewtab.fewtpt.settings import ModelSettings
from fewtab.fewtpt.table_model import TableModel
from fewtab.nn.bert import BertShape
from fewtab.nn.hardware import device
from fewtab.nn.published import load_bert
from fewtab.nn.vocabulary import Vocabulary
from fewtab.retrieval.idf import IDF


class FlatEncoder(Encoder):
    def lay_out(self, tokens: Tokens) -> Layout:
        """[CLS] text [SEP], then each cell's value: a bar follows it, or [SEP] at the end of its row."""
        cls, sep, (bar,) = self.vocabulary.cls, self.vocabulary.sep, self.vocabulary.cell("|", 1)
        sequence = [(token, 0, 0) for token in (cls, *tokens.text, sep)]
        spans = np.zeros((len(tokens.values), 3, 3), dtype=np.int64)
        next_columns = [*tokens.columns[1:], -1]
        for cell, (value, column, after) in enumerate(zip(tokens.values, tokens.columns, next_columns, strict=True)):
            spans[cell, 2, 1:] = len(sequence), len(sequence) + max(1, len(value))
            sequence += [(token, 1, 0) for token in (*value, bar if after > column else sep)]
        return Layout([np.array(sequence, dtype=np.int32).tobytes()], spans)


class FlatBert(TableModel):
    """A cell is the mean of its tokens."""

    def __init__(self, settings: ModelSettings, shape: BertShape) -> None:
        super().__init__(settings, shape)
        self.add_heads()

    def forward(self, batch: Batch) -> ModelOutput:
        tokens, spans = self.read_spans(batch)
        return pooled_output(batch, tokens, spans, gather(spans, batch.node_spans))


def pooled_output(batch: Batch, tokens: torch.Tensor, spans: torch.Tensor, nodes: torch.Tensor) -> ModelOutput:
    """The output of a model without row and column vectors: each is the mean of its cells."""
    cells, texts = gather(nodes, batch.cell_nodes), mean_of(nodes, batch.tokens)
    rows, columns = line_means(cells, batch.rows), line_means(cells, batch.columns)
    return ModelOutput(batch, tokens, spans, nodes, nodes[batch.summaries], texts, cells, rows, columns)


def flat_model(
    settings: ModelSettings, shape: BertShape, weights: Mapping[str, torch.Tensor], tokenizer: Tokenizer
) -> InferenceModel:
    """A FlatBert with new heads. `weights` is the state of transformers' BertModel."""
    model = FlatBert(settings, shape)
    model.backbone.start_from(weights)
    return InferenceModel(
        model.to(device()).eval(), FlatEncoder(settings.encoding, Vocabulary(tokenizer), IDF.among([]))
    )


def load_flat_bert(settings: ModelSettings) -> InferenceModel:
    bert, tokenizer = load_bert(settings.backbone, settings.layers)
    return flat_model(settings, BertShape.of(bert.config), bert.bert.state_dict(), tokenizer)
