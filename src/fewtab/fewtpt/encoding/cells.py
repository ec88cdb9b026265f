"""What the model knows of a table before it sees any text: its cells, their positions and their neighbours."""

import sys
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fewtab.fewtpt.encoding.features import CELL, DIRECTIONS
from fewtab.retrieval.idf import IDF, MATCHED_CHARACTERS, buckets
from fewtab.tables.intervals import quantities
from fewtab.tables.table import Table
from fewtab.tables.text import list_items, terms
from fewtab.tables.values import cell_type, parse_number

LEFT, RIGHT, ABOVE, BELOW, JUST_LEFT, JUST_ABOVE = range(len(DIRECTIONS))
# The relation of one cell to another. TOWARDS and TOUCHING take one of the first four directions as an offset.
UNRELATED, ITSELF, TOWARDS, TOUCHING, HEADING, CELL_RELATIONS = 0, 1, 2, 6, 10, 11
BAG_WORDS = 1 << 15  # the first half for the header's words, the second for all words


class Bag(NamedTuple):
    """A table as a hashed bag of words, for classification."""

    words: np.ndarray = np.empty(0, np.int64)
    weights: np.ndarray = np.empty(0, np.float32)


class Cells:
    """The cells in the chosen rows and columns, with a merged region as one cell, and then the title and section."""

    def __init__(self, table: Table, rows: Sequence[int], columns: Sequence[int]) -> None:
        self.table, self.rows, self.columns = table, rows, columns
        self.positions, boxes = self._regions()  # each cell's position in the grid, and its extent among the chosen
        self.top, self.left, self.bottom, self.right = boxes.T
        self.headings = [heading for heading in dict.fromkeys((table.title, table.section)) if heading]
        self.count = len(self.positions)  # of cells, without the headings
        self.texts = [table.grid[row][column] for row, column in self.positions] + self.headings
        self.types = [cell_type(text) for text in self.texts]
        self.is_value = np.array([kind in ("number", "date") for kind in self.types])
        self.header_rows = sum(row < table.header_rows for row in rows)
        self.in_body = self.bottom >= self.header_rows
        self.directions, self.relations = self._neighbours()  # [6, texts, texts] and [texts, texts]
        clipped = [text[:MATCHED_CHARACTERS] for text in self.texts]
        self.items = np.array([len(list_items(text)) for text in clipped])
        self.features = self._features()

        # All terms end to end, with a gap after each text so that no pair of terms spans two texts.
        split = [terms(text) for text in clipped]
        gap = np.array([-1])
        self.term_ids = np.concatenate([part for text in split for part in (text.ids, gap)])
        self.term_weights = np.concatenate([part for text in split for part in (1 - 0.7 * text.asides, gap * 0)])
        self.term_counts = np.array([len(text.ids) for text in split])
        self.term_starts = np.cumsum(self.term_counts + 1) - self.term_counts - 1
        values = [quantities(text)[:4] for text in clipped]
        self.quantities = np.concatenate(values)
        self.quantity_owners = np.repeat(np.eye(len(values), dtype=np.float32), [len(v) for v in values], axis=1)

    @property
    def nbytes(self) -> int:
        """The memory that this object holds: its arrays and texts, and about 300 bytes of lists for each cell."""
        arrays = sum(value.nbytes + 128 for value in vars(self).values() if isinstance(value, np.ndarray))
        return arrays + sum(map(sys.getsizeof, self.texts)) + 300 * len(self.texts)

    def bag(self, idf: IDF) -> Bag:
        header = [text for text, top in zip(self.texts, self.top, strict=False) if top < max(1, self.header_rows)]
        words, weights, half = [], [], BAG_WORDS // 2
        for offset, texts in ((0, header), (half, self.texts)):
            found = buckets(texts)
            # The weight falls again for the rarest words: they are names and numbers that no other table has.
            weight = np.minimum(0.1 + idf.weights[found], 1.3 - idf.weights[found])
            words.append(offset + found % half)
            weights.append(weight / max(np.linalg.norm(weight), 1e-6))
        return Bag(np.concatenate(words), np.concatenate(weights).astype(np.float32))

    def _regions(self) -> tuple[list[tuple[int, int]], np.ndarray]:
        anchors = {
            (row, column): (top, left)
            for top, left, bottom, right in self.table.merges
            for row in self.rows
            if top <= row <= bottom
            for column in range(left, right + 1)
        }
        boxes: dict[tuple[int, int], list[int]] = {}
        for y, row in enumerate(self.rows):
            for x, column in enumerate(self.columns):
                boxes.setdefault(anchors.get((row, column), (row, column)), [y, x, y, x])[2:] = y, x
        return list(boxes), np.array(list(boxes.values())).reshape(-1, 4)

    def _neighbours(self) -> tuple[np.ndarray, np.ndarray]:
        top, left, bottom, right = (side[:, None] for side in (self.top, self.left, self.bottom, self.right))
        same_row, same_column = (top <= bottom.T) & (bottom >= top.T), (left <= right.T) & (right >= left.T)
        to_left, above = same_row & (left > right.T), same_column & (top > bottom.T)
        just_left, just_above = to_left & (left == right.T + 1), above & (top == bottom.T + 1)
        below = above.T
        if self.header_rows:  # body rows have no order: each touches the header, and has all the others below it
            both_in_body = self.in_body[:, None] & self.in_body
            just_above = above & ~both_in_body & (np.minimum(top, self.header_rows) == bottom.T + 1)
            above, below = above & ~both_in_body, below | above & both_in_body
        size, in_grid = len(self.texts), slice(self.count)
        directions = np.zeros((len(DIRECTIONS), size, size), dtype=bool)
        directions[:, in_grid, in_grid] = to_left, to_left.T, above, below, just_left, just_above
        relations = np.full((size, size), HEADING, dtype=np.uint8)
        relations[in_grid, in_grid] = UNRELATED
        for direction, touching in enumerate((just_left, just_left.T, just_above, just_above.T)):
            relations[directions[direction]] = TOWARDS + direction
            relations[in_grid, in_grid][touching] = TOUCHING + direction
        np.fill_diagonal(relations, ITSELF)
        return directions, relations

    def _features(self) -> np.ndarray:
        numbers = np.array([parse_number(text) for text in self.texts], dtype=float)  # NaN where there is none
        in_column = self.directions[ABOVE] | self.directions[BELOW]
        has_larger, has_smaller = (
            (in_column & is_so(numbers, numbers[:, None])).any(1) for is_so in (np.greater, np.less)
        )
        repeats, no_headings = Counter(self.texts), np.zeros(len(self.headings))
        value_shares = (
            self.directions[:4] @ self.is_value.astype(np.float32) / np.maximum(1, self.directions[:4].sum(2))
        )
        of_position = {
            "in_header": ~self.in_body,
            "in_header_column": np.asarray(self.columns)[self.left] < self.table.header_columns,
            "in_first_row": self.top == 0,
            "in_first_column": self.left == 0,
            "in_odd_column": self.left % 2,  # forms alternate names and values
            "log_height": np.log(self.bottom - self.top + 1),
            "log_width": np.log(self.right - self.left + 1),
            "spans_table": self.right - self.left + 1 == len(self.columns),
        }
        features = {
            **{name: np.concatenate([values, no_headings]) for name, values in of_position.items()},
            "is_heading": np.arange(len(self.texts)) >= self.count,
            "log_length": np.log1p([len(text) for text in self.texts]) / 2,
            "log_items": np.log1p(self.items),
            "log_repeats": np.log([repeats[text] for text in self.texts]),
            "is_column_max": has_smaller & ~has_larger,
            "is_column_min": has_larger & ~has_smaller,
            **{f"{direction}_value_share": share for direction, share in zip(DIRECTIONS, value_shares, strict=False)},
        }
        return CELL.stack(features)
