"""Encodes a table and a text as a graph: a summary node, a node for each token of the text, and one for each cell."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from cachetools import LRUCache

from fewtab.errors import FewtabError
from fewtab.fewtpt.encoding import layouts
from fewtab.fewtpt.encoding.cells import CELL_RELATIONS, Bag, Cells
from fewtab.fewtpt.encoding.features import CELL, CELL_MATCH, COLUMN, SUMMARY, TOKEN
from fewtab.fewtpt.encoding.layouts import Layout, Tokens
from fewtab.fewtpt.encoding.match import MATCH_LEVELS, match
from fewtab.fewtpt.settings import EncodingSettings
from fewtab.nn.bert import MAX_TOKENS
from fewtab.nn.cache import MB, byte_cache, get_or_make
from fewtab.nn.vocabulary import Ids, Vocabulary
from fewtab.retrieval.idf import IDF
from fewtab.retrieval.rows import RowSelector
from fewtab.tables.table import Table
from fewtab.tables.text import terms
from fewtab.tables.values import column_type

MAX_TEXT_TOKENS = 256
_TYPE_NAMES = {"text": "文本", "number": "数字", "date": "日期", "empty": "空"}

# Relations from one node to another: those between cells come first.
CELL_TO_TOKEN = CELL_RELATIONS
TOKEN_TO_CELL = CELL_TO_TOKEN + MATCH_LEVELS
REACH = 5  # distances between tokens are clipped to this
TOKEN_TO_TOKEN = TOKEN_TO_CELL + MATCH_LEVELS + REACH  # plus the signed distance
TO_SUMMARY, SUMMARY_TO_TOKEN, SUMMARY_TO_CELL, RELATIONS = range(TOKEN_TO_TOKEN + REACH + 1, TOKEN_TO_TOKEN + REACH + 5)

type View = tuple[Cells, Any]  # the cells shown, and what `Tokens` holds for each


@dataclass(frozen=True)
class Encoded:
    cells: Cells
    tokens: Tokens
    layout: Layout
    bag: Bag  # when there is no text
    features: np.ndarray  # [nodes, features]
    relations: np.ndarray  # [nodes, nodes]

    @property
    def first_cell(self) -> int:
        return 1 + len(self.tokens.text)


class Encoder:
    """Encodes a table and a text. Its caches go by a table's `id`, because hashing a large table is slow; each
    entry holds its table, so the id cannot be reused."""

    def __init__(self, settings: EncodingSettings, vocabulary: Vocabulary, idf: IDF) -> None:
        self.settings, self.vocabulary, self.idf = settings, vocabulary, idf
        self._views = byte_cache(24 * MB, lambda view: view[0].nbytes)
        self._selectors = byte_cache(32 * MB, lambda selector: selector.nbytes)
        self._examples: LRUCache[Any, Encoded] | None = None

    def __reduce__(self) -> tuple[type, tuple[EncodingSettings, Vocabulary, IDF]]:
        return type(self), (self.settings, self.vocabulary, self.idf)  # loader workers get empty caches

    def enlarge_caches(self) -> None:
        """Keeps 256 MB of tables and 1 GB of encoded examples, for when the same ones come round again."""
        if self._examples is None:
            self._views = byte_cache(256 * MB, lambda view: view[0].nbytes)
            self._examples = byte_cache(1024 * MB, self._size_of)

    def _size_of(self, encoded: Encoded) -> int:
        """The examples of a whole table share its cells. Those of a cut table each have their own."""
        is_shared = id(encoded.cells.table) in self._views
        return encoded.features.nbytes + encoded.relations.nbytes + (0 if is_shared else encoded.cells.nbytes)

    def __call__(self, table: Table, text: str) -> Encoded:
        if self._examples is None:
            return self._encode(table, text)
        return get_or_make(self._examples, (id(table), text), lambda: self._encode(table, text))

    def checked_tokens(self, table: Table, text: str) -> tuple[Ids, np.ndarray]:
        """The text's token ids and offsets. Raises FewtabError for an input that cannot be encoded."""
        if not table.width:
            raise FewtabError("the table has no cells")
        ids, offsets = self.vocabulary.split(text[: 40 * MAX_TEXT_TOKENS])
        if len(ids) > MAX_TEXT_TOKENS or len(text) > 40 * MAX_TEXT_TOKENS:
            raise FewtabError(f"the text {text[:20]!r}… is longer than the limit of {MAX_TEXT_TOKENS} tokens")
        return ids, offsets

    def _encode(self, table: Table, text: str) -> Encoded:
        ids, offsets = self.checked_tokens(table, text)
        slots = self.settings.max_cells
        while True:
            cells, (names, types, values, rows, columns) = self.view(table, text, slots)
            tokens = Tokens(ids, names, types, values, rows, columns)
            layout = self.lay_out(tokens)
            used = layouts.length(max(layout.sequences, key=len))
            if used <= MAX_TOKENS:
                words = cells.bag(self.idf) if self.settings.match_features and not text else Bag()
                return Encoded(cells, tokens, layout, words, *self._graph(cells, text, offsets))
            shown = len(cells.rows) * len(cells.columns)
            slots = max(1, min(shown - 1, shown * MAX_TOKENS // used))

    def lay_out(self, tokens: Tokens) -> Layout:
        arrange = layouts.separate if self.settings.layout == "separate" else layouts.linearised
        return arrange(tokens, self.vocabulary.cls, self.vocabulary.sep)

    def view(self, table: Table, text: str, slots: int) -> View:
        """The whole table or, if it has more than `slots` cells, the rows and columns that best match the text."""
        if len(table.grid) * table.width <= slots:
            whole = range(len(table.grid)), range(table.width)
            return get_or_make(self._views, id(table), lambda: self.tokenise(Cells(table, *whole)))
        rows, columns = self.row_selector(table).choose(text, slots)
        return self.tokenise(Cells(table, rows, columns))

    def row_selector(self, table: Table) -> RowSelector:
        return get_or_make(self._selectors, id(table), lambda: RowSelector(table))

    def tokenise(self, cells: Cells) -> View:
        table, limit = cells.table, self.settings.cell_tokens
        keeps_digits = self.settings.layout == "linearised"
        header = table.header
        column_names = [self.vocabulary.cell(header[column], limit) if header else () for column in cells.columns]
        columns = cells.left.tolist()
        rows = np.where(cells.in_body, cells.bottom - cells.header_rows + 1, 0).tolist()
        names = [column_names[column] if row else () for row, column in zip(rows, columns, strict=True)]
        kinds: list[str] = list(cells.types)
        if header:  # without one, a column may as well be a row of a transposed table, so types go by cell
            body = [table.grid[row] for row in cells.rows[cells.header_rows :]]
            of_column = [column_type(row[column] for row in body) for column in cells.columns]
            kinds[: cells.count] = [of_column[column] for column in columns]
        types = [self.vocabulary.cell(_TYPE_NAMES[kind], limit) for kind in kinds]
        values = [self.vocabulary.cell(text, limit, digits=keeps_digits) for text in cells.texts]
        headings = len(cells.headings)
        return cells, (names + [()] * headings, types, values, rows + [0] * headings, columns + [-1] * headings)

    def _graph(self, cells: Cells, text: str, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        first_cell = 1 + len(offsets)
        size, token, cell = first_cell + len(cells.texts), slice(1, first_cell), slice(first_cell, None)
        features = np.zeros((size, len(COLUMN)), dtype=np.float32)
        features[0, COLUMN["is_summary"]] = features[token, COLUMN["is_token"]] = features[cell, COLUMN["is_cell"]] = 1
        features[cell, CELL.columns] = cells.features
        levels = np.zeros((len(cells.texts), len(offsets)), dtype=np.uint8)
        spans = terms(text).offsets
        if self.settings.match_features and len(spans):
            found = match(cells, text, self.idf)
            term = np.minimum(np.searchsorted(spans[:, 1], offsets[:, 0], side="right"), len(spans) - 1)
            in_term = (spans[term, 0] < offsets[:, 1]) & (spans[term, 1] > offsets[:, 0])  # punctuation is in none
            features[0, SUMMARY.columns] = found.summary
            features[token, TOKEN.columns] = found.terms[term] * in_term[:, None]
            features[cell, CELL_MATCH.columns] = found.cells
            levels = found.levels[:, term] * in_term

        relations = np.empty((size, size), dtype=np.uint8)
        positions = np.arange(len(offsets))
        relations[token, token] = TOKEN_TO_TOKEN + np.clip(positions - positions[:, None], -REACH, REACH)
        relations[cell, token], relations[token, cell] = CELL_TO_TOKEN + levels, TOKEN_TO_CELL + levels.T
        relations[cell, cell] = cells.relations
        relations[:, 0], relations[0, token], relations[0, cell] = TO_SUMMARY, SUMMARY_TO_TOKEN, SUMMARY_TO_CELL
        return features, relations
