"""Lays tokens out as BERT sequences: the paper's one long sequence, or one short sequence for each string."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from fewtab.nn.vocabulary import Ids

# A sequence's [tokens, 3] int32 array of token, segment and row ids, as bytes: equal sequences are encoded once.
Sequence = bytes
TOKEN_BYTES = 12
MAX_ROWS = 256


@dataclass
class Tokens:
    """An example's token ids before they are laid out. Pre-training masks them here."""

    text: Ids
    names: list[Ids]  # for each cell, its column's name; empty for a header cell and where there is no header
    types: list[Ids]
    values: list[Ids]
    rows: list[int]  # from 1; 0 for the header and headings
    columns: list[int]  # -1 for headings


class Layout(NamedTuple):
    sequences: list[Sequence]  # the first starts with [CLS] and the text
    spans: np.ndarray  # [cells, 3, 3]: the (sequence, start, end) of each cell's name, type and value


@lru_cache(maxsize=1 << 13)  # about 0.5 KB for a cell, and 12 KB for the longest text
def alone(ids: Ids, cls: int, sep: int) -> Sequence:
    """[CLS], the tokens and [SEP]."""
    sequence = np.zeros((len(ids) + 2, 3), dtype=np.int32)
    sequence[:, 0] = cls, *ids, sep
    return sequence.tobytes()


def separate(tokens: Tokens, cls: int, sep: int) -> Layout:
    """One sequence for each distinct string. None depends on the text or the row order, so all can be cached."""
    strings = {tokens.text: 0}
    parts = [part for cell in zip(tokens.names, tokens.types, tokens.values, strict=True) for part in cell]
    spans = [(strings.setdefault(part, len(strings)), 1, 1 + len(part)) for part in parts]
    return Layout([alone(ids, cls, sep) for ids in strings], np.array(spans).reshape(-1, 3, 3))


def linearised(tokens: Tokens, cls: int, sep: int) -> Layout:
    """Section 3.1: [CLS] text [SEP], then name, type, value and [SEP] for each cell, row by row."""
    sequence = [(token, 0, 0) for token in (cls, *tokens.text, sep)]
    spans = np.zeros((len(tokens.values), 3, 3), dtype=np.int64)
    first_under: dict[tuple[int, Ids], int] = {}
    for cell, key in enumerate(zip(tokens.columns, tokens.names, strict=True)):
        if key[1]:
            first_under.setdefault(key, cell)
    # A header cell that the cells below already spell out is not written again.
    spelled = {
        cell: first_under[key]
        for cell, key in enumerate(zip(tokens.columns, tokens.values, strict=True))
        if not tokens.rows[cell] and key in first_under
    }
    for cell, parts in enumerate(zip(tokens.names, tokens.types, tokens.values, strict=True)):
        if cell not in spelled:
            row = min(tokens.rows[cell], MAX_ROWS - 1)
            for index, part in enumerate(parts):
                spans[cell, index, 1:] = len(sequence), len(sequence) + len(part)
                sequence += [(token, 1, row) for token in part]
            sequence.append((sep, 1, row))
    for cell, under in spelled.items():
        spans[cell, 1:] = spans[under, 1], spans[under, 0]
    return Layout([np.array(sequence, dtype=np.int32).tobytes()], spans)


def length(sequence: Sequence) -> int:
    return len(sequence) // TOKEN_BYTES
