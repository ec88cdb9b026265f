"""Vectors for a table, its rows and its columns."""

from typing import NamedTuple

import numpy as np
import torch

from fewtab.fewtpt.inference import InferenceModel
from fewtab.fewtpt.output import ModelOutput
from fewtab.tables.table import Table


class Embeddings(NamedTuple):
    table: np.ndarray  # [width] the mean of the columns
    rows: np.ndarray  # [rows, width], one for each of `table.rows`
    columns: np.ndarray  # [columns, width]


def embed(fewtpt: InferenceModel, table: Table, text: str) -> Embeddings:
    """Reads a large table in blocks, each with the header, and averages the vectors of a row or column over them."""
    settings, above, height = fewtpt.model.settings, table.header_rows, len(table.rows)
    most = settings.encoding.max_cells if settings.encoding.layout == "separate" else 8
    across = min(table.width, max(1, most // (above + min(height, 4) or 1)))
    down = max(1, most // across - above)
    rows, columns = np.zeros((height, settings.width), np.float32), np.zeros((table.width, settings.width), np.float32)
    row_counts, column_counts = np.zeros((height, 1), np.float32), np.zeros((table.width, 1), np.float32)
    for top in range(0, max(1, height), down):
        for left in range(0, table.width, across):
            kept = [*range(above), *range(above + top, above + min(height, top + down))]
            encoded = fewtpt.encoder(table.selected(kept, range(left, min(table.width, left + across))), text)
            (vectors,), view = fewtpt.read([encoded], _row_and_column_vectors), encoded.cells
            body = [top + row - above for row in view.rows if row >= above]
            shown = [left + column for column in view.columns]
            rows[body] += vectors[len(view.rows) - len(body) : len(view.rows)]
            columns[shown] += vectors[len(view.rows) :]
            row_counts[body] += 1
            column_counts[shown] += 1
    columns /= column_counts.clip(1)
    return Embeddings(columns.mean(0), rows / row_counts.clip(1), columns)


def _row_and_column_vectors(output: ModelOutput) -> torch.Tensor:
    return torch.cat([output.rows, output.columns])[None]
