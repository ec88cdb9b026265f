"""What the model knows of a table before it sees any text: its cells, their places and their neighbours."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from fewtab.retrieval.idf import MATCHED_CHARACTERS
from fewtab.tables.intervals import quantities
from fewtab.tables.table import Table
from fewtab.tables.text import list_items, terms
from fewtab.tables.values import cell_type, parse_number

CELL_FEATURES = 18
IN_FIRST_ROW, OF_CONTENT = 2, slice(9, 14)  # among them
LEFT, RIGHT, ABOVE, BELOW, JUST_LEFT, JUST_ABOVE = range(6)
# How one cell stands to another: unrelated, itself, the four directions, the same four when they touch, a heading.
UNRELATED, ITSELF, TOWARDS, TOUCHING, HEADING, CELL_RELATIONS = 0, 1, 2, 6, 10, 11


class Cells:
    """The cells in the chosen rows and columns, a merged region counting once, then the title and section."""

    def __init__(self, table: Table, rows: Sequence[int], columns: Sequence[int]) -> None:
        self.table, self.rows, self.columns = table, rows, columns
        self.positions, boxes = self._regions()  # a grid position for each cell; [cells, 4] within the choice
        self.top, self.left, self.bottom, self.right = boxes.T
        self.headings = [heading for heading in dict.fromkeys((table.title, table.section)) if heading]
        self.count = len(self.positions)
        self.texts = [table.grid[row][column] for row, column in self.positions] + self.headings
        self.types = [cell_type(text) for text in self.texts]
        self.header_rows = sum(row < table.header_rows for row in rows)
        self.in_body = self.bottom >= self.header_rows
        self.directions, self.relations = self._neighbours()  # [6, texts, texts] and [texts, texts]
        self.items = np.array([len(list_items(text[:MATCHED_CHARACTERS])) for text in self.texts])
        self.features = self._features()

        # All units end to end, with a gap after each text so that no pair of units spans two.
        clipped = [text[:MATCHED_CHARACTERS] for text in self.texts]
        split = [terms(text) for text in clipped]
        gap = np.array([-1])
        self.unit_ids = np.concatenate([part for text in split for part in (text.ids, gap)])
        self.unit_weights = np.concatenate([part for text in split for part in (1 - 0.7 * text.asides, gap * 0)])
        self.unit_counts = np.array([len(text.ids) for text in split])
        self.unit_starts = np.cumsum(self.unit_counts + 1) - self.unit_counts - 1
        values = [quantities(text)[:4] for text in clipped]
        self.quantities = np.concatenate(values)
        self.quantity_owners = np.repeat(np.eye(len(values), dtype=np.float32), [len(v) for v in values], axis=1)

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
        if self.header_rows:  # rows under a header come in no order: each is just below it, and below all the others
            both_in_body = self.in_body[:, None] & self.in_body
            just_above = above & ~both_in_body & (np.minimum(top, self.header_rows) == bottom.T + 1)
            above, below = above & ~both_in_body, below | above & both_in_body
        size, own = len(self.texts), slice(self.count)
        directions = np.zeros((6, size, size), dtype=bool)
        directions[:, own, own] = to_left, to_left.T, above, below, just_left, just_above
        relations = np.full((size, size), HEADING, dtype=np.uint8)
        relations[own, own] = UNRELATED
        for direction, touching in enumerate((just_left, just_left.T, just_above, just_above.T)):
            relations[directions[direction]] = TOWARDS + direction
            relations[own, own][touching] = TOUCHING + direction
        np.fill_diagonal(relations, ITSELF)
        return directions, relations

    def _features(self) -> np.ndarray:
        own = slice(self.count)
        is_value = np.array([kind in ("number", "date") for kind in self.types], dtype=np.float32)
        numbers = np.array([parse_number(text) for text in self.texts], dtype=float)  # NaN where there is none
        in_column = self.directions[ABOVE] | self.directions[BELOW]
        larger, smaller = (in_column & (numbers > numbers[:, None])).any(1), (in_column & (numbers < numbers[:, None]))
        repeats = Counter(self.texts)
        features = np.zeros((len(self.texts), CELL_FEATURES), dtype=np.float32)
        features[own, :8] = np.transpose(
            [
                ~self.in_body,
                np.asarray(self.columns)[self.left] < self.table.header_columns,
                self.top == 0,
                self.left == 0,
                self.left % 2,  # forms alternate names and values
                np.log(self.bottom - self.top + 1),
                np.log(self.right - self.left + 1),
                self.right - self.left + 1 == len(self.columns),
            ]
        )
        features[self.count :, 8] = 1
        features[:, 9] = np.log1p([len(text) for text in self.texts]) / 2
        features[:, 10] = np.log1p(self.items)
        features[:, 11] = np.log([repeats[text] for text in self.texts])
        features[:, 12], features[:, 13] = smaller.any(1) & ~larger, larger & ~smaller.any(1)
        features[:, 14:] = (self.directions[:4] @ is_value / np.maximum(1, self.directions[:4].sum(2))).T
        return features
