"""Collates encoded examples into tensors. A sequence or span that several of them share appears once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from fewtab.fewtpt.encoding import layouts
from fewtab.fewtpt.encoding.encoder import RELATIONS, Encoded
from fewtab.nn.packing import Packing, pack, padded, ranges

PADDING = RELATIONS  # the relation to a slot that holds no node


class Lines(NamedTuple):
    """The rows, or the columns, of all the tables. A merged cell is a member of several."""

    members: torch.Tensor  # [memberships] cells
    lines: torch.Tensor  # [memberships] the line that each is in
    owners: torch.Tensor  # [lines] the example of each
    of_example: torch.Tensor  # [examples, most lines], padded with -1
    of_cell: torch.Tensor  # [cells] the first line of each


class Sequences:
    """The batch's distinct BERT sequences. They stay on the host, where they key the cache of frozen layers."""

    def __init__(self) -> None:
        self.starts: dict[layouts.Sequence, int] = {}
        self.tokens = 0

    def add(self, sequence: layouts.Sequence) -> int:
        """Where the sequence starts among all the tokens."""
        if sequence not in self.starts:
            self.starts[sequence] = self.tokens
            self.tokens += layouts.length(sequence)
        return self.starts[sequence]


class Batch(NamedTuple):
    sequences: Sequences
    sequence_starts: torch.Tensor  # [examples, most sequences] among the tokens, padded with -1
    span_tokens: torch.Tensor  # the tokens of all spans, joined
    span_starts: torch.Tensor  # [spans] within `span_tokens`
    node_spans: torch.Tensor  # [nodes] a cell's value, a token, or [CLS]
    cell_spans: torch.Tensor  # [cells, 3] name, type and value
    cell_nodes: torch.Tensor  # [cells]
    features: torch.Tensor  # [nodes, features]
    packing: Packing
    relations: list[torch.Tensor]  # for each group of the packing, [examples, size, size]
    summaries: torch.Tensor  # [examples] nodes
    tokens: torch.Tensor  # [examples, longest text] nodes, padded with -1
    cells: torch.Tensor  # [examples, most cells] cells, padded with -1
    in_body: torch.Tensor  # [cells]
    words: torch.Tensor  # [examples, most words] of the bag
    word_weights: torch.Tensor  # padded with 0
    rows: Lines
    columns: Lines


def _lines(firsts: list[np.ndarray], lasts: list[np.ndarray], counts: np.ndarray, cell_counts: np.ndarray) -> Lines:
    starts, cell_starts = np.cumsum(counts) - counts, np.cumsum(cell_counts) - cell_counts
    in_grid = np.array([len(first) for first in firsts])  # headings come after these and are in no line
    cells = ranges(cell_starts, in_grid)
    first = np.concatenate(firsts)
    reach = np.concatenate(lasts) - first + 1
    of_cell = np.repeat(starts, cell_counts)
    of_cell[cells] += first
    members, lines = np.repeat(cells, reach), ranges(of_cell[cells], reach)
    owners = np.repeat(np.arange(len(counts)), counts)
    return Lines(*map(torch.as_tensor, (members, lines, owners, _runs(starts, counts), of_cell)))


def _runs(starts: np.ndarray, counts: np.ndarray) -> torch.Tensor:
    """`range(start, start + count)` as one row for each pair, padded with -1."""
    steps = np.arange(max(1, counts.max()))
    return torch.from_numpy(np.where(steps < counts[:, None], starts[:, None] + steps, -1))


def collate(examples: Sequence[Encoded]) -> Batch:
    sequences = Sequences()
    text_spans, cell_spans = [], []  # each span as start * 2**16 + length
    sequence_starts = [np.array([*map(sequences.add, example.layout.sequences)]) for example in examples]
    for example, starts in zip(examples, sequence_starts, strict=True):
        sequence, start, end = example.layout.spans.transpose(2, 0, 1)
        text_spans.append(((starts[0] + np.arange(example.first_cell)) << 16) + 1)
        cell_spans.append(((starts[sequence] + start) << 16) + end - start)
    of_nodes = np.concatenate(
        [part for pair in zip(text_spans, cell_spans, strict=True) for part in (pair[0], pair[1][:, 2])]
    )
    of_cells = np.concatenate(cell_spans)
    spans = np.unique(np.concatenate([of_nodes, of_cells.ravel()]))
    lengths = spans & 0xFFFF

    sizes = np.array([len(example.features) for example in examples])
    first_nodes = np.cumsum(sizes) - sizes
    first_cells = np.array([example.first_cell for example in examples])
    cell_counts = sizes - first_cells
    packing = pack(sizes)
    relations = []
    for group in packing.groups:
        block = np.full((*group.slots.shape, group.slots.shape[1]), PADDING, dtype=np.uint8)
        for index, member in enumerate(group.members.tolist()):
            block[index, : sizes[member], : sizes[member]] = examples[member].relations
        relations.append(torch.from_numpy(block))

    views = [example.cells for example in examples]
    heights, widths = np.array([(len(view.rows), len(view.columns)) for view in views]).T
    in_body = np.concatenate([part for view in views for part in (view.in_body, np.zeros(len(view.headings), bool))])
    return Batch(
        sequences=sequences,
        sequence_starts=padded(sequence_starts, -1),
        span_tokens=torch.from_numpy(ranges(spans >> 16, lengths)),
        span_starts=torch.from_numpy(np.cumsum(lengths) - lengths),
        node_spans=torch.from_numpy(np.searchsorted(spans, of_nodes)),
        cell_spans=torch.from_numpy(np.searchsorted(spans, of_cells)),
        cell_nodes=torch.from_numpy(ranges(first_nodes + first_cells, cell_counts)),
        features=torch.from_numpy(np.concatenate([example.features for example in examples])),
        packing=packing,
        relations=relations,
        summaries=torch.from_numpy(first_nodes),
        tokens=_runs(first_nodes + 1, first_cells - 1),
        cells=_runs(np.cumsum(cell_counts) - cell_counts, cell_counts),
        in_body=torch.from_numpy(in_body),
        words=padded([example.bag.words for example in examples], 0),
        word_weights=padded([example.bag.weights for example in examples], 0),
        rows=_lines([view.top for view in views], [view.bottom for view in views], heights, cell_counts),
        columns=_lines([view.left for view in views], [view.right for view in views], widths, cell_counts),
    )
