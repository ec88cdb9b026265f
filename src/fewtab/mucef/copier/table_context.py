"""What the rest of the table says about each slot: its column's other values, and where the text mentions its row."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice

import numpy as np

from fewtab.mucef.copier.memory import Recall
from fewtab.mucef.copier.passage import TEXT, Passage
from fewtab.mucef.copier.reformatting import style_of
from fewtab.mucef.copier.words import FIRST_KIND, WORD_KINDS, grams_of, key_of, shape_of, words
from fewtab.tables.table import Position, Table
from fewtab.tables.values import cell_type, parse_number

CUE_FEATURES = 32
_NEARBY_ROWS, _MAX_COLUMNS, _COLUMN_CELLS = 30, 40, 24
# The ways in which a word follows or precedes a mention. Each decays with the distance in words.
_JUST_AFTER, _LATER_IN_CLAUSE, _JUST_BEFORE, _LATER_IN_SENTENCE, _LATER_IN_REGION = range(5)


class Column:
    """A slot's header, and the 24 values that are nearest to it in its column."""

    def __init__(self, table: Table, row: int, column: int) -> None:
        grid, y = table.grid, table.header_rows + row
        nearest_first = (y + side * step for step in range(1, min(400, len(grid))) for side in (-1, 1))
        cells = (grid[other][column] for other in nearest_first if table.header_rows <= other < len(grid))
        usable = (cell for cell in cells if len(cell) < 200 and cell_type(cell) != "empty")
        self.cells = list(islice(usable, _COLUMN_CELLS))
        self.name = table.header[column] if table.header_rows else ""
        self.key_shares = {key: count / len(self.cells) for key, count in Counter(map(key_of, self.cells)).items()}
        self.key_above, self.key_below = (
            key_of(grid[other][column][:200]) if 0 <= other < len(grid) else "" for other in (y - 1, y + 1)
        )
        self.style = style_of(self.cells[:8])
        self.shapes = np.array([shape_of(cell) for cell in self.cells]).reshape(-1, 4)
        self.numbers = np.array([number for cell in self.cells if (number := parse_number(cell)) is not None])
        keys = [cell_keys for cell in self.cells if (cell_keys := words(cell).keys)]
        self.first_words, self.last_words = (Counter(cell_keys[end] for cell_keys in keys) for end in (0, -1))
        self.grams = frozenset().union(*map(grams_of, self.cells))

    def kind_shares(self, shape_column: int) -> np.ndarray:
        """[WORD_KINDS]: the share of the values whose first, or last, word is of each kind."""
        return np.bincount(self.shapes[:, shape_column].astype(int), minlength=WORD_KINDS) / max(1, len(self.cells))


class TableContext:
    def __init__(self, table: Table, slots: Sequence[Position], passage: Passage) -> None:
        self.table, self.slots, self.passage = table, slots, passage
        self.columns = [Column(table, *slot) for slot in slots]
        height, top = len(table.grid) - table.header_rows, table.header_rows
        near = {row + step for row in {row for row, _ in slots} for step in range(-_NEARBY_ROWS, _NEARBY_ROWS + 1)}
        self.rows = {row: table.grid[top + row][:_MAX_COLUMNS] for row in sorted(near) if 0 <= row < height}
        self._rows_with_cell = Counter(chain.from_iterable(map(set, self.rows.values())))
        in_text = frozenset(gram for i in np.flatnonzero(passage.regions == TEXT) for gram in passage.grams[i])
        shared = {cell: grams_of(cell) & in_text for cell in sorted(self._rows_with_cell) if cell}
        # For each nearby cell that the text mentions, the share of its grams that the text has.
        self.mentioned = {cell: len(grams) / len(grams_of(cell)) for cell, grams in shared.items() if grams}

    def _row_mentions(self, cells: Sequence[str]) -> np.ndarray:
        """[words]: from 0 to 1, how surely each word is part of a mention of this row and of no other."""
        strength = np.zeros(len(self.passage), dtype=np.float32)
        for cell in cells:
            if (share := self.mentioned.get(cell, 0)) > 0.3:
                matches = self.passage.matches(grams_of(cell))
                # A word counts by how much of the cell its run of matches covers: 商品18 does not mention 商品17.
                runs = np.cumsum(np.diff(matches, prepend=0) != 0)
                covered = np.minimum(1, np.bincount(runs)[runs] / max(1, len(words(cell[:200]).keys))) * matches
                weight = 0.5 if len(key_of(cell)) < 2 else 1
                strength = np.maximum(strength, share * covered**2 * weight / self._rows_with_cell[cell])
        return strength

    def cues(self, recalls: Sequence[Recall]) -> list[dict[str, np.ndarray]]:
        """For each slot, CUE_FEATURES named columns that relate each word to the slot's header, row and column."""
        passage, keys, decays = self.passage, self.passage.keys, _decays(self.passage)

        def near(mention: np.ndarray) -> np.ndarray:  # [words] -> [words, 5 ways]
            mentioned = np.flatnonzero(mention)
            return (decays[:, :, mentioned] * mention[mentioned]).max(2, initial=0).T

        headers = {name: passage.matches(grams_of(name)) for name in self.table.header[:_MAX_COLUMNS]}
        rows = {row: self._row_mentions(cells) for row, cells in self.rows.items()}
        padded, nothing = ["", *keys, "", ""], np.zeros(len(keys), dtype=np.float32)
        traits = [[mark + key for key in padded[i:][: len(keys)]] for i, mark in enumerate(("<", "=", ">", ">>"))]
        traits.append([f"#{kind}" for kind in passage.kinds])
        cues = []
        for (row, _), column, recall in zip(self.slots, self.columns, recalls, strict=True):
            header = np.maximum(passage.matches(grams_of(column.name)), _abbreviations(column.name, keys))
            other_header = np.max([nothing, *(found for name, found in headers.items() if name != column.name)], axis=0)
            other_row = np.max([nothing, *(found for other, found in rows.items() if other != row)], axis=0)
            near_row, near_other = near(rows[row]), near(other_row * (other_row > rows[row]))
            size = max(1, len(column.cells))
            columns = {
                "header": header,
                "near_header": near(header)[:, [_JUST_AFTER, _LATER_IN_CLAUSE, _JUST_BEFORE, _LATER_IN_SENTENCE]],
                "other_header": other_header,
                "near_other_header": near(other_header * (1 - header))[:, [_JUST_AFTER, _LATER_IN_CLAUSE]],
                "row": rows[row],
                "near_row": near_row,
                "other_row": other_row,
                "near_other_row": near_other[:, [_LATER_IN_CLAUSE, _LATER_IN_SENTENCE, _LATER_IN_REGION]],
                "row_is_nearer": np.sign(near_row - near_other)[:, [_LATER_IN_SENTENCE, _LATER_IN_REGION]],
                "row_is_mentioned": nothing + rows[row].max(initial=0),
                "other_row_is_mentioned": nothing + other_row.max(initial=0),
                "in_column": passage.matches(column.grams),
                "starts_column_values": np.sqrt([column.first_words[key] / size for key in keys]),
                "ends_column_values": np.sqrt([column.last_words[key] / size for key in keys]),
                "in_row": passage.matches(frozenset().union(*map(grams_of, self.rows[row]))),
                "kind_starts_column_values": column.kind_shares(FIRST_KIND)[passage.kinds],
                "recalled_traits": np.sqrt([[recall.traits.get(trait, 0) for trait in kind] for kind in traits]).T,
            }
            cues.append(columns)
        return cues


def _decays(passage: Passage) -> np.ndarray:
    """[5 ways, words, words]: the weight that a mention at the second word gives to the first."""
    distance = np.arange(len(passage))[:, None] - np.arange(len(passage))
    after, before, steps = distance > 0, distance < 0, abs(distance)
    sentence, clause, region = (ids[:, None] == ids for ids in (passage.sentences, passage.clauses, passage.regions))
    ways = {
        _JUST_AFTER: after * sentence * 0.6**steps,
        _LATER_IN_CLAUSE: after * clause * 0.92**steps,
        _JUST_BEFORE: before * clause * 0.7**steps,
        _LATER_IN_SENTENCE: after * sentence * 0.99**steps,
        _LATER_IN_REGION: after * region * 0.98**steps,
    }
    return np.array(list(ways.values()), dtype=np.float32)


def _abbreviations(header: str, keys: Sequence[str]) -> np.ndarray:
    """[words]: 0.4 for a word of the header, and 0.6 for words that it abbreviates, as Yds and PPG do."""
    header_keys, strength = words(header[:40]).keys, np.zeros(len(keys), dtype=np.float32)
    strength[[i for i, key in enumerate(keys) if key in header_keys]] = 0.4
    initials = "".join(key[:1] or " " for key in keys)
    for short in (key for key in header_keys if 1 < len(key) < 5 and key.isascii() and key.isalpha()):
        spelled_out = re.compile(".*".join(short))
        strength[[i for i, key in enumerate(keys) if spelled_out.match(key)]] = 0.6
        if (start := initials.find(short)) >= 0:
            strength[start : start + len(short)] = 0.6
    return strength
