"""One table and one text as a graph: a summary node, a node for each token of the text and one for each cell."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fewtab.errors import FewtabError
from fewtab.fewtpt.encoding import layouts
from fewtab.fewtpt.encoding.bag import EMPTY, Bag, bag
from fewtab.fewtpt.encoding.cells import CELL_FEATURES, CELL_RELATIONS, Cells
from fewtab.fewtpt.encoding.layouts import Layout, Tokens
from fewtab.fewtpt.encoding.match import CELL_MATCH_FEATURES, MATCH_LEVELS, SUMMARY_FEATURES, UNIT_FEATURES, match
from fewtab.fewtpt.encoding.settings import EncodingSettings
from fewtab.nn.bert import MAX_TOKENS
from fewtab.nn.vocabulary import Vocabulary
from fewtab.retrieval.idf import IDF
from fewtab.retrieval.rows import Snapshots
from fewtab.tables.table import Table
from fewtab.tables.text import terms
from fewtab.tables.values import column_type

MAX_TEXT_TOKENS = 256
_TYPE_NAMES = {"text": "文本", "number": "数字", "date": "日期", "empty": "空"}

# A node's features: its kind (3), then a block for each kind of node.
_EDGES = np.cumsum([3, SUMMARY_FEATURES, UNIT_FEATURES, CELL_MATCH_FEATURES, CELL_FEATURES]).tolist()
SUMMARY_BLOCK, TOKEN_BLOCK, CELL_MATCH_BLOCK, CELL_BLOCK = map(slice, _EDGES, _EDGES[1:])
FEATURES = _EDGES[-1]

# Relations from one node to another: those between cells come first.
CELL_TO_TOKEN = CELL_RELATIONS
TOKEN_TO_CELL = CELL_TO_TOKEN + MATCH_LEVELS
REACH = 5  # tokens further apart are just before or after each other
TOKEN_TO_TOKEN = TOKEN_TO_CELL + MATCH_LEVELS + REACH  # plus the signed distance
TO_SUMMARY, SUMMARY_TO_TOKEN, SUMMARY_TO_CELL, RELATIONS = (TOKEN_TO_TOKEN + REACH + at for at in range(1, 5))

type View = tuple[Cells, Any]  # the cells shown, and what `Tokens` holds for each


@dataclass(frozen=True)
class Encoded:
    cells: Cells
    tokens: Tokens
    layout: Layout
    bag: Bag  # when there is no text
    features: np.ndarray  # [nodes, FEATURES]
    relations: np.ndarray  # [nodes, nodes]

    @property
    def first_cell(self) -> int:
        return 1 + len(self.tokens.text)


class _Recent:
    """What was last worked out about tables, found by identity: hashing a large table is slow."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.entries: OrderedDict[Hashable, tuple[Table, Any]] = OrderedDict()

    def get[T](self, table: Table, detail: Hashable, make: Callable[[], T]) -> T:
        key = id(table), detail
        # Holding the table keeps its id from being reused.
        entry = self.entries[key] = self.entries.pop(key) if key in self.entries else (table, make())
        if len(self.entries) > self.size:
            self.entries.popitem(last=False)
        return entry[1]


class Encoder:
    def __init__(self, settings: EncodingSettings, vocabulary: Vocabulary, idf: IDF) -> None:
        self.settings, self.vocabulary, self.idf = settings, vocabulary, idf
        self._whole, self._searchable, self._examples = _Recent(2048), _Recent(16), _Recent(0)

    def remember(self, examples: int) -> None:
        """Keep that many encoded examples, for when the same ones come round again."""
        self._examples.size = examples

    def __call__(self, table: Table, text: str) -> Encoded:
        return self._examples.get(table, text, lambda: self._encode(table, text))

    def _encode(self, table: Table, text: str) -> Encoded:
        if not table.width:
            raise FewtabError("the table has no cells")
        ids, offsets = self.vocabulary.split(text[: 40 * MAX_TEXT_TOKENS])
        if len(ids) > MAX_TEXT_TOKENS or len(text) > 40 * MAX_TEXT_TOKENS:
            raise FewtabError(f"the text {text[:20]!r}… is longer than the limit of {MAX_TEXT_TOKENS} tokens")
        slots = self.settings.max_cells
        while True:
            cells, (names, types, values, rows, columns) = self.view(table, text, slots)
            tokens = Tokens(ids, names, types, values, rows, columns)
            layout = self.lay_out(tokens)
            used = layouts.length(max(layout.sequences, key=len))
            if used <= MAX_TOKENS:
                words = bag(cells, self.idf) if self.settings.match_features and not text else EMPTY
                return Encoded(cells, tokens, layout, words, *self._graph(cells, text, offsets))
            shown = len(cells.rows) * len(cells.columns)
            slots = max(1, min(shown - 1, shown * MAX_TOKENS // used))

    def lay_out(self, tokens: Tokens) -> Layout:
        arrange = layouts.separate if self.settings.layout == "separate" else layouts.linearised
        return arrange(tokens, self.vocabulary.cls, self.vocabulary.sep)

    def view(self, table: Table, text: str, slots: int) -> View:
        """The whole table or, if it has more slots, the rows and columns that the text is about."""
        if len(table.grid) * table.width <= slots:
            whole = range(len(table.grid)), range(table.width)
            return self._whole.get(table, None, lambda: self.tokenise(Cells(table, *whole)))
        rows, columns = self.snapshots(table).choose(text, slots)
        return self.tokenise(Cells(table, rows, columns))

    def snapshots(self, table: Table) -> Snapshots:
        return self._searchable.get(table, None, lambda: Snapshots(table))

    def tokenise(self, cells: Cells) -> View:
        table, limit = cells.table, self.settings.cell_tokens
        as_the_paper = self.settings.layout == "linearised"
        header = table.header
        column_names = [self.vocabulary.cell(header[column], limit) if header else () for column in cells.columns]
        columns = cells.left.tolist()
        rows = np.where(cells.in_body, cells.bottom - cells.header_rows + 1, 0).tolist()
        names = [column_names[column] if row else () for row, column in zip(rows, columns, strict=True)]
        kinds: list[str] = list(cells.types)
        if header:  # without one, a column may as well be a row of a turned table, so each cell keeps its own type
            body = [table.grid[row] for row in cells.rows[cells.header_rows :]]
            of_column = [column_type(row[column] for row in body) for column in cells.columns]
            kinds[: cells.count] = [of_column[column] for column in columns]
        types = [self.vocabulary.cell(_TYPE_NAMES[kind], limit) for kind in kinds]
        values = [self.vocabulary.cell(text, limit, digits=as_the_paper) for text in cells.texts]
        headings = len(cells.headings)
        return cells, (names + [()] * headings, types, values, rows + [0] * headings, columns + [-1] * headings)

    def _graph(self, cells: Cells, text: str, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        first_cell = 1 + len(offsets)
        size, token, cell = first_cell + len(cells.texts), slice(1, first_cell), slice(first_cell, None)
        features = np.zeros((size, FEATURES), dtype=np.float32)
        features[0, 0] = features[token, 1] = features[cell, 2] = 1
        features[cell, CELL_BLOCK] = cells.features
        levels = np.zeros((len(cells.texts), len(offsets)), dtype=np.uint8)
        said = terms(text).offsets
        if self.settings.match_features and len(said):
            found = match(cells, text, self.idf)
            unit = np.minimum(np.searchsorted(said[:, 1], offsets[:, 0], side="right"), len(said) - 1)
            in_unit = (said[unit, 0] < offsets[:, 1]) & (said[unit, 1] > offsets[:, 0])  # punctuation is in none
            features[0, SUMMARY_BLOCK] = found.summary
            features[token, TOKEN_BLOCK] = found.terms[unit] * in_unit[:, None]
            features[cell, CELL_MATCH_BLOCK] = found.cells
            levels = found.levels[:, unit] * in_unit

        relations = np.empty((size, size), dtype=np.uint8)
        places = np.arange(len(offsets))
        relations[token, token] = TOKEN_TO_TOKEN + np.clip(places - places[:, None], -REACH, REACH)
        relations[cell, token], relations[token, cell] = CELL_TO_TOKEN + levels, TOKEN_TO_CELL + levels.T
        relations[cell, cell] = cells.relations
        relations[:, 0], relations[0, token], relations[0, cell] = TO_SUMMARY, SUMMARY_TO_TOKEN, SUMMARY_TO_CELL
        return features, relations
