"""FewTPT: BERT over tokens, gated cell vectors, small layers over cells, then rows, columns and the task heads."""

from collections.abc import Mapping, Sequence

import torch
from torch import nn
from torch.nn import functional

from fewtab.fewtpt.encoding.batch import Batch
from fewtab.fewtpt.encoding.features import NAMES
from fewtab.fewtpt.output import ModelOutput, gather, mean_of
from fewtab.fewtpt.settings import ModelSettings
from fewtab.fewtpt.spatial import CellLayers, GatedCellFusion, SpatialAttention
from fewtab.fewtpt.table_model import TableModel
from fewtab.nn.bert import BertShape


class FewTPT(TableModel):
    def __init__(
        self, settings: ModelSettings, shape: BertShape, labels: Mapping[str, Sequence[str]] | None = None
    ) -> None:
        super().__init__(settings, shape)
        width = settings.width
        self.narrow = nn.Identity() if width == shape.width else nn.Linear(shape.width, width)
        self.fusion = GatedCellFusion(width) if settings.gated_fusion else None
        self.features = None
        if settings.encoding.match_features:
            self.features = nn.Sequential(nn.Linear(len(NAMES) + 3, 2 * width), nn.GELU(), nn.Linear(2 * width, width))
            self.feature_inputs = {"features.0.weight": (0, NAMES)}  # `similarities` adds the last three
        self.cell_layers = CellLayers(width, settings.cell_layers) if settings.cell_layers else None
        self.over_rows, self.over_columns = SpatialAttention(width), SpatialAttention(width)
        self.add_heads(labels)

    def forward(self, batch: Batch) -> ModelOutput:
        tokens, spans = self.read_spans(batch)
        narrowed = self.narrow(spans).float()
        parts = gather(narrowed, batch.cell_spans)  # [cells, 3, width]
        fused = self.fusion(parts) if self.fusion else parts.mean(1)
        nodes = gather(narrowed, batch.node_spans).index_copy(0, batch.cell_nodes, fused.float())
        if self.features:
            nodes = nodes + 2 * self.features(torch.cat([batch.features, similarities(spans, batch)], dim=1))
        if self.cell_layers:
            nodes = self.cell_layers(nodes, batch)
        cells = gather(nodes, batch.cell_nodes)
        return ModelOutput(
            batch=batch,
            tokens=tokens,
            spans=spans,
            nodes=nodes,
            summaries=nodes[batch.summaries],
            texts=mean_of(nodes, batch.tokens),
            cells=cells,
            rows=self.over_columns(cells, batch.rows),
            columns=self.over_rows(cells, batch.columns),
        )


@torch.no_grad()
def similarities(spans: torch.Tensor, batch: Batch) -> torch.Tensor:
    """[nodes, 3]: soft matches, which find 售价 in 价格. For a cell, the cosine to its nearest token of the text, that
    less the best cell's, and the mean over its two nearest; for a token, the cosine to its nearest cell."""
    normalized = functional.normalize(spans, dim=1)
    tokens = gather(normalized, gather(batch.node_spans, batch.tokens, -1))
    cells = gather(normalized, gather(batch.cell_spans[:, 2], batch.cells, -1))
    cosines = (cells @ tokens.mT).float().clamp(min=0)  # [examples, cells, tokens]
    nearest = functional.pad(cosines, (0, 1)).topk(2, dim=2).values
    best = nearest[..., 0]
    found = spans.new_zeros(len(batch.features), 3)
    found[batch.cell_nodes] = torch.stack([best, best - best.amax(1, True), nearest.mean(2)], dim=2)[batch.cells >= 0]
    found[batch.tokens[batch.tokens >= 0], 0] = cosines.amax(1)[batch.tokens >= 0]
    return 3 * found
