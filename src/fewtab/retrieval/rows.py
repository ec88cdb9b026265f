"""Selects the rows and columns that best match a text, for a table that is too large to read whole."""

from collections.abc import Collection
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fewtab.tables.table import Table
from fewtab.tables.text import TERM, normalize_chars
from fewtab.tables.values import find_values

_LONGEST_MENTION = 40  # terms
_TALL, _FEWEST_ROWS = 500, 12  # a taller table keeps the rows that match half as well as the best, or at least so many


def _spellings(text: str) -> set[str]:
    """How cells commonly write the numbers and dates that the text mentions."""
    spellings = set()
    for found in find_values(text):
        if not isinstance(found.value, tuple):
            spellings |= {f"{found.value:.15g}", f"{found.value:,.15g}", f"{found.value:.2f}", f"{found.value:,.2f}"}
        elif None not in found.value:
            forms = ("{}-{:02}-{:02}", "{}/{}/{}", "{}/{:02}/{:02}", "{}.{}.{}", "{}.{:02}.{:02}", "{}年{}月{}日")
            spellings |= {form.format(*found.value) for form in forms}
    return spellings


def _string_array(texts: Collection[str]) -> pa.Array:
    try:
        return pa.array(texts, pa.large_string())
    except UnicodeEncodeError:  # half an emoji
        return pa.array([text.encode(errors="replace") for text in texts], pa.large_string())


class RowSelector:
    """An index of one table's distinct cells, built once and searched by any number of texts."""

    def __init__(self, table: Table) -> None:
        self.table = table
        cells = _string_array(list(chain.from_iterable(table.grid))).dictionary_encode()
        self.distinct = pc.replace_substring(pc.utf8_lower(pc.utf8_normalize(cells.dictionary, "NFKC")), " ", "")
        self.slots = cells.indices.to_numpy().reshape(len(table.grid), table.width)
        self.counts = np.bincount(self.slots.ravel())
        self.lengths = pc.utf8_length(self.distinct).to_numpy()
        # With the table that this keeps alive: a string object for each cell.
        self.nbytes = 3 * self.distinct.nbytes + 96 * self.slots.size

    def scores(self, text: str) -> np.ndarray:
        """[rows, columns]: the IDF in this table of what each cell shares with the text, doubled if it is quoted."""
        folded = normalize_chars(text)
        spans = [term.span() for term in TERM.finditer(folded)]
        phrases = [
            [folded[start:end] for _, end in spans[i : i + _LONGEST_MENTION]] for i, (start, _) in enumerate(spans)
        ]
        scores = np.zeros(len(self.distinct))
        for gram in sorted({phrase.replace(" ", "") for longer in phrases for phrase in longer[:2]}):
            hits = pc.match_substring(self.distinct, gram.encode(errors="replace").decode()).to_numpy(
                zero_copy_only=False
            )
            scores[hits] += np.log1p(len(self.slots) / max(1, self.counts[hits].sum()))
        mentions = {phrase.replace(" ", "") for phrase in chain.from_iterable(phrases)} | _spellings(text)
        whole = pc.is_in(self.distinct, _string_array(mentions)).to_numpy(zero_copy_only=False)
        scores[whole] = 2 * np.maximum(scores[whole], np.log1p(len(self.slots) / self.counts[whole]))
        return (scores / (1 + self.lengths / 200))[self.slots]

    def choose(self, text: str, slots: int) -> tuple[list[int], list[int]]:
        """Rows and columns, in order, that make at most `slots` cells. The header and first column stay."""
        height, width = self.slots.shape
        scores = self.scores(text)
        leading = min(max(1, self.table.header_rows), max(1, slots // 4))
        row_scores = scores.sum(1)
        row_scores[:leading] = np.inf
        rows = np.argsort(-row_scores, kind="stable")
        kept_columns = min(width, max(1, slots // min(height, leading + max(1, round(slots**0.5 / 3)))))
        rows = rows[: slots // kept_columns]
        if height > _TALL and len(rows) > leading:  # its rows are seldom cached, so each costs a BERT pass
            rows = rows[: max(leading + _FEWEST_ROWS, (row_scores[rows] >= row_scores[rows[leading]] / 2).sum())]
        column_scores = scores[rows].max(0)
        column_scores[0] = np.inf
        return sorted(rows.tolist()), sorted(np.argsort(-column_scores, kind="stable")[:kept_columns].tolist())
