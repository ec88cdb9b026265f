"""Gives a table the corpus's shape: header on top, typed columns, and within the size limits."""

from collections.abc import Sequence
from itertools import chain

from fewtab.corpus.settings import ExtractSettings
from fewtab.tables.headers import HeaderClassifier, upright
from fewtab.tables.table import Table
from fewtab.tables.values import cell_type, column_type

MIN_FILLED = 0.1  # of the body's cells
MAX_GARBLED = 0.02  # of the characters
_PROBES = 5  # rows, evenly spread


def turn_upright(table: Table, classifier: HeaderClassifier) -> Table:
    """Moves the header to the top, unless that would lose the table's merged cells."""
    turned = upright(table, classifier)
    return table if table.merges and not turned.merges else turned


def unusable_reason(table: Table) -> str | None:
    """Why the table is of no use for pre-training, or None if it is usable."""
    if len(table.grid) < 2 or table.width < 2:
        return "under two rows or columns"
    if not table.rows:
        return "header only"
    if sum(row.count("") for row in table.rows) > (1 - MIN_FILLED) * len(table.rows) * table.width:
        return "nearly empty"
    text = "".join(chain.from_iterable(table.grid))
    if text.count("\ufffd") > MAX_GARBLED * len(text):
        return "garbled text"
    return None


def column_types(table: Table) -> tuple[str, ...]:
    """The type of each column: that of 5 evenly spread cells if they agree, or else that of the whole column.

    Typing every cell would take a quarter of extraction's time.
    """
    rows = table.rows
    probes = [rows[i * len(rows) // _PROBES] for i in range(_PROBES)] if len(rows) > _PROBES else rows
    types: list[str] = []
    for i, cells in enumerate(zip(*probes, strict=True)):
        seen = set(map(cell_type, cells))
        types.append(seen.pop() if len(seen) == 1 and "empty" not in seen else column_type(row[i] for row in rows))
    return tuple(types)


def cut_to_size(table: Table, settings: ExtractSettings) -> list[Table]:
    """Cuts an oversized table into even parts, which each repeat its header and first column."""
    fits = len(table.grid) <= settings.max_rows and table.width <= settings.max_columns
    if fits or unusable_reason(table):  # a useless table is refused whole
        return [table]
    bands = _cut(len(table.grid), min(table.header_rows, settings.max_rows // 2), settings.max_rows)
    return [table.selected(rows, columns) for rows in bands for columns in _cut(table.width, 1, settings.max_columns)]


def _cut(length: int, repeated: int, limit: int) -> list[list[int]]:
    return [[*range(repeated), *run] for run in even_runs(range(repeated, length), limit - repeated)]


def even_runs[Item](items: Sequence[Item], longest: int) -> list[Sequence[Item]]:
    """`items` cut into the fewest runs, of nearly equal length."""
    count = -(-len(items) // longest)
    return [items[len(items) * i // count : len(items) * (i + 1) // count] for i in range(count)]
