"""TaBERT's vertical self-attention: among one column's cells, and among one text token's copies, across the rows."""

import torch
from torch import nn

from fewtab.fewtpt.encoding.batch import Batch
from fewtab.fewtpt.output import ModelOutput, gather, line_means, mean_of, means_by
from fewtab.fewtpt.settings import ModelSettings
from fewtab.fewtpt.table_model import TableModel
from fewtab.nn.bert import Bert, BertShape
from fewtab.nn.blocks import Block

_BERT_LAYERS_EACH = 4  # for one vertical layer: TaBERT has 12 and 3


class TaBERT(TableModel):
    def __init__(self, settings: ModelSettings, shape: BertShape) -> None:
        super().__init__(settings, shape)
        self.vertical = nn.ModuleList(
            Block(shape.width, shape.heads, shape.inner, norm_first=False, eps=shape.eps)
            for _ in range(max(1, settings.layers // _BERT_LAYERS_EACH))
        )
        for module in self.vertical.modules():
            if isinstance(module, nn.Linear):  # as BERT starts its own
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
        places = batch.sequence_starts[..., None] + torch.arange(text_nodes.shape[2], device=tokens.device)
        real = (batch.sequence_starts[..., None] >= 0) & (text_nodes >= 0)
        copied = text_nodes.expand_as(places)[real]
        written = sizes.sum(1)[batch.columns.members] > 0  # a header is only in its cells' names
        members, lines = batch.columns.members[written], batch.columns.lines[written]

        states = torch.cat([gather(tokens.float(), places[real]), gather(pooled, members)])
        attended = self._attend(states, torch.cat([copied, len(batch.features) + lines])).float()
        copies, own = attended.split([len(copied), len(members)])
        columns = means_by(own, lines, len(batch.columns.owners))
        cells = torch.where(sizes.sum(1, keepdim=True) > 0, pooled, gather(columns, batch.columns.of_cell))
        cells = cells.index_copy(0, members, own)
        nodes = means_by(copies, copied, len(batch.features)).index_copy(0, batch.cell_nodes, cells)
        return ModelOutput(
            batch=batch._replace(cell_spans=torch.arange(len(cells), device=cells.device)[:, None].expand(-1, 3)),
            tokens=tokens,
            spans=cells,  # so that classification reads the cells after vertical attention
            nodes=nodes,
            summaries=nodes[batch.summaries],
            texts=mean_of(nodes, batch.tokens),
            cells=cells,
            rows=line_means(cells, batch.rows),
            columns=columns,
        )
