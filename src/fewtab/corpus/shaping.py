"""Giving a table the corpus's shape: header on top, typed columns, and no larger than the limits."""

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
    """A form whose merged cells one row cannot express stays as it was laid out."""
    turned = upright(table, classifier)
    return table if table.merges and not turned.merges else turned


def fault(table: Table) -> str | None:
    """Why the table is of no use for pre-training, if so."""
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
    """Typing every cell would be a quarter of extraction's time, so a column whose probes agree is not read further."""
    rows = table.rows
    probes = [rows[at * len(rows) // _PROBES] for at in range(_PROBES)] if len(rows) > _PROBES else rows
    types: list[str] = []
    for at, cells in enumerate(zip(*probes, strict=True)):
        seen = set(map(cell_type, cells))
        types.append(seen.pop() if len(seen) == 1 and "empty" not in seen else column_type(row[at] for row in rows))
    return tuple(types)


def parts(table: Table, settings: ExtractSettings) -> list[Table]:
    """The table, or even parts of it that each repeat its header and first column."""
    fits = len(table.grid) <= settings.max_rows and table.width <= settings.max_columns
    if fits or fault(table):  # a useless table is refused whole
        return [table]
    bands = _cut(len(table.grid), min(table.header_rows, settings.max_rows // 2), settings.max_rows)
    return [table.selected(rows, columns) for rows in bands for columns in _cut(table.width, 1, settings.max_columns)]


def _cut(length: int, repeated: int, limit: int) -> list[list[int]]:
    return [[*range(repeated), *run] for run in even_runs(range(repeated, length), limit - repeated)]


def even_runs[Item](items: Sequence[Item], longest: int) -> list[Sequence[Item]]:
    """`items` cut into the fewest runs, of nearly equal length."""
    count = -(-len(items) // longest)
    return [items[len(items) * at // count : len(items) * (at + 1) // count] for at in range(count)]
