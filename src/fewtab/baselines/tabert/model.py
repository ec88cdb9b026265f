"""TaBERT's input and network.

Each row of a content snapshot is one BERT sequence that starts with the text. Vertical self-attention then runs across
the rows: among one column's cells, and among one text token's copies.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import torch
from torch import nn

from fewtab.baselines.flat import pooled_output
from fewtab.fewtpt.encoding.batch import Batch
from fewtab.fewtpt.encoding.cells import Cells
from fewtab.fewtpt.encoding.encoder import Encoder, View
from fewtab.fewtpt.encoding.layouts import Layout, Tokens
from fewtab.fewtpt.output import ModelOutput, gather, means_by
from fewtab.fewtpt.settings import ModelSettings
from fewtab.fewtpt.table_model import TableModel
from fewtab.nn.bert import Bert, BertShape
from fewtab.nn.blocks import Block
from fewtab.tables.table import Table

SNAPSHOT_ROWS = 3  # the paper's K
_LAYERS_PER_VERTICAL = 4  # the published model has 12 BERT layers and 3 vertical ones


class SnapshotEncoder(Encoder):
    def view(self, table: Table, text: str, slots: int) -> View:
        """The header row, and the K rows that share most with the text. Each position of a merged region is a cell."""
        scores = self.row_selector(table).scores(text)
        names_row = max(0, table.header_rows - 1)
        best = names_row + 1 + np.argsort(-scores[names_row + 1 :].sum(1), kind="stable")[:SNAPSHOT_ROWS]
        rows = [names_row, *sorted(best.tolist())]
        columns = np.argsort(-scores[rows].max(0), kind="stable")[: max(1, slots // len(rows))]
        cells, (names, *others) = self.tokenise(Cells(replace(table, merges=()), rows, sorted(columns.tolist())))
        if not table.header_rows:  # the first row may hold answers too, so it stays a row as well
            first_row = others[1][: len(columns)]
            names[len(columns) : cells.count] = first_row * (len(rows) - 1)
        return cells, (names, *others)

    def lay_out(self, tokens: Tokens) -> Layout:
        """[CLS] text [SEP], then name | type | value [SEP] for each cell of one row. Titles end the first row."""
        cls, sep, (bar,) = self.vocabulary.cls, self.vocabulary.sep, self.vocabulary.cell("|", 1)
        by_row = defaultdict(list)
        for cell, row in enumerate(tokens.rows):
            by_row[row].append(cell)
        above = by_row.pop(0, [])
        header, titles = ([cell for cell in above if (tokens.columns[cell] < 0) == kind] for kind in (False, True))
        lines = list(by_row.values()) or [header]  # a table without rows shows its header as one
        sequences, spans = [], np.zeros((len(tokens.values), 3, 3), dtype=np.int64)
        for number, line in enumerate([lines[0] + titles, *lines[1:]]):
            sequence = [(token, 0, 0) for token in (cls, *tokens.text, sep)]
            for cell in line:
                for i, part in enumerate((tokens.names[cell], tokens.types[cell], tokens.values[cell])):
                    spans[cell, i] = number, len(sequence), len(sequence) + len(part)
                    sequence += [(token, 1, 0) for token in (*part, *([sep] if i == 2 else [bar] * bool(part)))]
            sequences.append(np.array(sequence, dtype=np.int32).tobytes())
        return Layout(sequences, spans)


class TaBERT(TableModel):
    def __init__(self, settings: ModelSettings, shape: BertShape) -> None:
        super().__init__(settings, shape)
        self.vertical = nn.ModuleList(
            Block(shape.width, shape.heads, shape.inner, norm_first=False, eps=shape.eps)
            for _ in range(max(1, settings.layers // _LAYERS_PER_VERTICAL))
        )
        for module in self.vertical.modules():
            if isinstance(module, nn.Linear):  # BERT's initialisation
                nn.init.normal_(module.weight, std=0.02)
                nn.init.zeros_(module.bias)
        self.add_heads()

    def _attend(self, states: torch.Tensor, stacks: torch.Tensor) -> torch.Tensor:
        """[items, width], where an item attends to those that have its number in `stacks`."""
        order = stacks.argsort(stable=True)
        heights = stacks.unique(return_counts=True)[1].tolist()
        return Bert.run(self.vertical, heights, states.index_select(0, order)).index_select(0, order.argsort())

    def forward(self, batch: Batch) -> ModelOutput:
        tokens, spans = self.read_spans(batch)
        sizes = batch.span_starts.diff(append=batch.span_starts.new_tensor([len(batch.span_tokens)]))[batch.cell_spans]
        pooled = (gather(spans, batch.cell_spans) * sizes[..., None]).sum(1) / sizes.sum(1, keepdim=True).clamp(min=1)

        # [examples, rows, 1 + tokens]: where each row has [CLS] and the text, and which node that is.
        text_nodes = torch.cat([batch.summaries[:, None], batch.tokens], dim=1)[:, None]
        positions = batch.sequence_starts[..., None] + torch.arange(text_nodes.shape[2], device=tokens.device)
        real = (batch.sequence_starts[..., None] >= 0) & (text_nodes >= 0)
        copied = text_nodes.expand_as(positions)[real]
        written = sizes.sum(1)[batch.columns.members] > 0  # a header is only in its cells' names
        members, lines = batch.columns.members[written], batch.columns.lines[written]

        states = torch.cat([gather(tokens.float(), positions[real]), gather(pooled, members)])
        attended = self._attend(states, torch.cat([copied, len(batch.features) + lines])).float()
        copies, attended_cells = attended.split([len(copied), len(members)])
        columns = means_by(attended_cells, lines, len(batch.columns.owners))
        cells = torch.where(sizes.sum(1, keepdim=True) > 0, pooled, gather(columns, batch.columns.of_cell))
        cells = cells.index_copy(0, members, attended_cells)
        nodes = means_by(copies, copied, len(batch.features)).index_copy(0, batch.cell_nodes, cells)
        # Each cell is its own span, so that classification reads the cells after vertical attention.
        batch = batch._replace(cell_spans=torch.arange(len(cells), device=cells.device)[:, None].expand(-1, 3))
        return pooled_output(batch, tokens, cells, nodes)._replace(columns=columns)
