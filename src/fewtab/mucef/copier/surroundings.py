"""What the rest of the table says of each missing cell: its column's other values, and where its row is mentioned."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice

import numpy as np

from fewtab.mucef.copier.memory import Recall
from fewtab.mucef.copier.passage import TEXT, Passage
from fewtab.mucef.copier.reformatting import style_of
from fewtab.mucef.copier.words import WORD_KINDS, grams_of, key_of, shape_of, words
from fewtab.tables.table import Position, Table
from fewtab.tables.values import cell_type, parse_number

CUE_FEATURES = 32
_NEARBY_ROWS, _COLUMNS = 30, 40
_GUIDING_CELLS = 24


def _abbreviated(header: str, keys: Sequence[str]) -> np.ndarray:
    """[words]: 0.4 for a character of the header, and 0.6 for words that it shortens, as Yds and PPG do."""
    own, found = words(header[:40]).keys, np.zeros(len(keys), dtype=np.float32)
    found[[at for at, key in enumerate(keys) if key in own]] = 0.4
    initials = "".join(key[:1] or " " for key in keys)
    for short in (key for key in own if 1 < len(key) < 5 and key.isascii() and key.isalpha()):
        spelled_out = re.compile(".*".join(short))
        found[[at for at, key in enumerate(keys) if spelled_out.match(key)]] = 0.6
        if (at := initials.find(short)) >= 0:
            found[at : at + len(short)] = 0.6
    return found


class Column:
    """The values nearest to a missing cell, above and below."""

    def __init__(self, table: Table, row: int, column: int) -> None:
        at = table.header_rows + row
        steps = (at + side * step for step in range(1, 400) for side in (-1, 1))
        cells = (table.grid[y][column] for y in steps if table.header_rows <= y < len(table.grid))
        self.cells = list(
            islice((cell for cell in cells if len(cell) < 200 and cell_type(cell) != "empty"), _GUIDING_CELLS)
        )
        self.name = table.header[column] if table.header_rows else ""
        self.shares = {key: count / len(self.cells) for key, count in Counter(map(key_of, self.cells)).items()}
        self.touching = [
            key_of(table.grid[y][column][:200]) if 0 <= y < len(table.grid) else "" for y in (at - 1, at + 1)
        ]
        self.style = style_of(self.cells[:8])
        self.shapes = np.array([shape_of(cell) for cell in self.cells]).reshape(-1, 4)
        self.numbers = np.array([number for cell in self.cells if (number := parse_number(cell)) is not None])
        listed = [own for cell in self.cells if (own := words(cell).keys)]
        self.openings, self.endings = (Counter(own[at] for own in listed) for at in (0, -1))
        self.grams = frozenset().union(*map(grams_of, self.cells))


class TableContext:
    def __init__(self, table: Table, slots: Sequence[Position], passage: Passage) -> None:
        self.table, self.slots, self.passage = table, slots, passage
        self.columns = [Column(table, *slot) for slot in slots]
        height = len(table.grid) - table.header_rows
        near = {row + step for row in {row for row, _ in slots} for step in range(-_NEARBY_ROWS, _NEARBY_ROWS + 1)}
        self.rows = {row: table.grid[table.header_rows + row][:_COLUMNS] for row in sorted(near) if 0 <= row < height}
        in_text = frozenset(gram for at in np.flatnonzero(passage.regions == TEXT) for gram in passage.grams[at])
        cells = Counter(chain.from_iterable(map(set, self.rows.values())))
        shared = {cell: grams_of(cell) & in_text for cell in sorted(cells) if cell}
        # How much of each cell the text has, and how few of the table's cells have each of those grams.
        self.mentioned = {cell: len(own) / len(grams_of(cell)) for cell, own in shared.items() if own}
        self._cells = cells

    def _mentions(self, cells: Sequence[str]) -> np.ndarray:
        """[words]: how surely each is part of a mention of these cells, and of no other row's."""
        found = np.zeros(len(self.passage.keys), dtype=np.float32)
        for cell in cells:
            if (share := self.mentioned.get(cell, 0)) > 0.3:
                hits = self.passage.hits(grams_of(cell))
                # A word counts by how much of the cell stands around it: 商品17 is not mentioned by 商品18.
                size = max(1, len(words(cell[:200]).keys))
                runs = np.cumsum(np.diff(hits, prepend=0) != 0)
                whole = np.minimum(1, np.bincount(runs)[runs] / size) * hits
                found = np.maximum(found, share * whole**2 * (0.5 if len(key_of(cell)) < 2 else 1) / self._cells[cell])
        return found

    def cues(self, recalls: Sequence[Recall]) -> np.ndarray:
        """[slots, words, CUE_FEATURES]: how each word stands to each missing cell's header, row and column."""
        passage, table = self.passage, self.table
        places = np.arange(len(passage.keys))
        distance = places[:, None] - places  # from a cue, forward to the word
        sentence, clause = (group[:, None] == group for group in (passage.sentences, passage.clauses))
        after, before = distance > 0, distance < 0
        reaches = np.stack(
            [
                after * sentence * 0.6 ** abs(distance),
                after * clause * 0.92 ** abs(distance),
                before * clause * 0.7 ** abs(distance),
                after * sentence * 0.99 ** abs(distance),
                after * (passage.regions[:, None] == passage.regions) * 0.98 ** abs(distance),
            ]
        ).astype(np.float32)

        def spread(cue: np.ndarray) -> np.ndarray:  # [words] -> [reaches, words]
            cued = np.flatnonzero(cue)
            return (reaches[:, :, cued] * cue[cued]).max(2, initial=0)

        named = {name: passage.hits(grams_of(name)) for name in table.header[:_COLUMNS]}
        of_rows = {row: self._mentions(cells) for row, cells in self.rows.items()}
        said = ["", *passage.keys, "", ""]
        traits = [[mark + word for word in said[at:][: len(places)]] for at, mark in enumerate(("<", "=", ">", ">>"))]
        traits.append([f"#{kind}" for kind in passage.kinds])
        features = []
        for (row, _), column, (_, _, habits) in zip(self.slots, self.columns, recalls, strict=True):
            header = np.maximum(passage.hits(grams_of(column.name)), _abbreviated(column.name, passage.keys))
            rival_header = np.max([0 * header, *(hits for name, hits in named.items() if name != column.name)], axis=0)
            own = of_rows[row]
            rival = np.max([0 * own, *(found for other, found in of_rows.items() if other != row)], axis=0)
            near_own, near_rival = spread(own), spread(rival * (rival > own))
            size = max(1, len(column.cells))
            features.append(
                [
                    header,
                    *spread(header)[:4],
                    rival_header,
                    *spread(rival_header * (1 - header))[:2],
                    own,
                    *near_own,
                    rival,
                    *near_rival[[1, 3, 4]],
                    np.sign(near_own[3] - near_rival[3]),
                    np.sign(near_own[4] - near_rival[4]),
                    np.full(len(places), own.max(initial=0)),
                    np.full(len(places), rival.max(initial=0)),
                    passage.hits(column.grams),
                    [(column.openings[key] / size) ** 0.5 for key in passage.keys],
                    [(column.endings[key] / size) ** 0.5 for key in passage.keys],
                    passage.hits(frozenset().union(*map(grams_of, self.rows[row]))),
                    np.bincount(column.shapes[:, 2].astype(int), minlength=WORD_KINDS)[passage.kinds] / size,
                    *([habits.get(trait, 0) ** 0.5 for trait in own] for own in traits),
                ]
            )
        return np.array(features, dtype=np.float32).reshape(len(self.slots), CUE_FEATURES, -1).transpose(0, 2, 1)
