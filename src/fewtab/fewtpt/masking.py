"""Masks tokens of the text, column names and cell values, as in section 3.2 of the paper."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

import numpy as np
import torch

from fewtab.fewtpt.encoding import layouts
from fewtab.fewtpt.encoding.batch import Batch
from fewtab.fewtpt.encoding.encoder import CELL_TO_TOKEN, TOKEN_TO_CELL, Encoded, Encoder
from fewtab.fewtpt.encoding.features import CELL_MATCH, COLUMN, CONTENT, TOKEN
from fewtab.nn.packing import padded
from fewtab.nn.vocabulary import Ids, Vocabulary

TEXT_SHARE, NAME_SHARE, VALUE_SHARE = 0.20, 0.15, 0.15
CANDIDATES = 8  # cells that join the masked ones as candidates for their values


class Masked(NamedTuple):
    encoded: Encoded
    text: dict[int, int]  # the node of a masked token -> its id
    names: dict[int, Ids]  # a header cell -> its tokens
    values: dict[int, int]  # a masked cell -> which candidate it was
    candidates: list[Ids]


def sample_share(population: Sequence[int], share: float, rng: Random) -> list[int]:
    """Samples `share` of the population. The count is rounded at random, so small populations get their share too."""
    return rng.sample(population, min(len(population), int(share * len(population) + rng.random())))


def mask(encoded: Encoded, encoder: Encoder, rng: Random) -> Masked:
    tokens, blank, cells = encoded.tokens, encoder.vocabulary.mask, encoded.cells
    text, names, values = list(tokens.text), list(tokens.names), list(tokens.values)
    hidden_text = {1 + index: text[index] for index in sample_share(range(len(text)), TEXT_SHARE, rng)}
    for node in hidden_text:
        text[node - 1] = blank

    filled = [cell for cell in range(cells.count) if values[cell]]
    lowest_headers = [cell for cell in filled if cells.bottom[cell] == cells.header_rows - 1]
    hidden_names = {cell: values[cell] for cell in sample_share(lowest_headers, NAME_SHARE, rng)}
    for cell in hidden_names:
        values[cell] = (blank,) * len(values[cell])
        for below in np.flatnonzero((cells.left >= cells.left[cell]) & (cells.left <= cells.right[cell])):
            names[below] = (blank,) * len(names[below])

    body = [cell for cell in filled if cells.in_body[cell]]
    hidden = sample_share(body, VALUE_SHARE, rng)
    others = rng.sample(body, min(len(body), CANDIDATES))
    candidates = list(dict.fromkeys(values[cell] for cell in hidden + others))
    hidden_values = {cell: candidates.index(values[cell]) for cell in hidden}
    for cell in hidden:
        values[cell] = (blank,)

    # The features and relations of a masked node would give it away.
    features, relations, first = encoded.features.copy(), encoded.relations.copy(), encoded.first_cell
    token_nodes, cell_nodes = list(hidden_text), [first + cell for cell in (*hidden_names, *hidden)]
    features[token_nodes, TOKEN.columns] = features[cell_nodes, CELL_MATCH.columns] = 0
    features[np.ix_(cell_nodes, [COLUMN[name] for name in CONTENT])] = 0
    relations[token_nodes, first:] = relations[1:first, cell_nodes] = TOKEN_TO_CELL
    relations[cell_nodes, 1:first] = relations[first:, token_nodes] = CELL_TO_TOKEN
    blanked = replace(tokens, text=tuple(text), names=names, values=values)
    masked = replace(encoded, tokens=blanked, layout=encoder.lay_out(blanked), features=features, relations=relations)
    return Masked(masked, hidden_text, hidden_names, hidden_values, candidates)


class Blanks(NamedTuple):
    tokens: torch.Tensor  # [masked tokens] positions among the batch's tokens
    nodes: torch.Tensor  # [masked tokens] the node that each belongs to
    ids: torch.Tensor  # [masked tokens]
    is_name: torch.Tensor  # [masked tokens]
    cells: torch.Tensor  # [masked cells] nodes
    candidates: torch.Tensor  # [masked cells, most candidates] rows of `candidate_tokens`, padded with -1
    candidate_tokens: torch.Tensor  # [candidates, most tokens], padded with -1
    answers: torch.Tensor  # [masked cells]


def collate_blanks(examples: Sequence[Masked], batch: Batch, vocabulary: Vocabulary) -> Blanks:
    """Collates the masks of the batch's first examples, and adds their candidates to the batch's sequences."""
    tokens: list[tuple[int, int, int, bool]] = []
    answers: list[int] = []
    strings: list[np.ndarray] = []
    cells, choices = [], []
    for example, first_node in zip(examples, batch.summaries.tolist(), strict=False):
        layout, first_cell = example.encoded.layout, first_node + example.encoded.first_cell
        starts = [batch.sequences.add(sequence) for sequence in layout.sequences]
        tokens += [(starts[0] + node, first_node + node, token, False) for node, token in example.text.items()]
        for cell, name in example.names.items():
            sequence, start, end = layout.spans[cell, 2].tolist()
            span = range(starts[sequence] + start, starts[sequence] + end)
            tokens += [(index, first_cell + cell, token, True) for index, token in zip(span, name, strict=False)]
        cells += [first_cell + cell for cell in example.values]
        answers += example.values.values()
        choices += [len(strings) + np.arange(len(example.candidates))] * len(example.values)
        for ids in example.candidates:
            strings.append(
                1 + batch.sequences.add(layouts.alone(ids, vocabulary.cls, vocabulary.sep)) + np.arange(len(ids))
            )
    nothing = [np.zeros(0, np.int64)]
    positions, nodes, token_ids, is_name = torch.tensor(tokens, dtype=torch.long).view(-1, 4).T
    return Blanks(
        tokens=positions,
        nodes=nodes,
        ids=token_ids,
        is_name=is_name,
        cells=torch.tensor(cells, dtype=torch.long),
        candidates=padded(choices or nothing, -1),
        candidate_tokens=padded(strings or nothing, -1),
        answers=torch.tensor(answers, dtype=torch.long),
    )
