"""Sets a table's header from its `th` and `thead` tags."""

from dataclasses import replace
from itertools import pairwise

from fewtab.tables.headers.forms import Pair, alternating_pairs
from fewtab.tables.headers.levels import header_depth, without_banners
from fewtab.tables.html.grid import TaggedGrid
from fewtab.tables.table import Table


def _all_headings(texts: tuple[str, ...], headings: list[bool]) -> bool:
    """An empty `td`, as in the corner of a matrix, does not spoil a line of headings."""
    return any(headings) and all(heading or not text for text, heading in zip(texts, headings, strict=True))


def _header_columns(table: Table, headings: list[list[bool]]) -> int:
    banners = {top for top, left, _, right in table.merges if right - left + 1 == table.width}
    rows = [row for row in range(table.header_rows, len(table.grid)) if row not in banners]
    for column in range(table.width):
        if not any(headings[row][column] for row in rows) or any(
            table.grid[row][column] and not headings[row][column] for row in rows
        ):
            return column
    return 0


def _without_blanks(tagged: TaggedGrid) -> TaggedGrid:
    """Spacer rows, and columns that hold only pictures, have no text at all."""
    table = tagged.table
    rows = [index for index, row in enumerate(table.grid) if any(row)]
    columns = [column for column in range(table.width) if any(row[column] for row in table.grid)]
    if len(rows) == len(table.grid) and len(columns) == table.width:
        return tagged
    headings = [[tagged.headings[row][column] for column in columns] for row in rows]
    return TaggedGrid(table.selected(rows, columns), headings)


def tagged_header(tagged: TaggedGrid) -> TaggedGrid:
    """Drops blank rows and columns, moves title rows to `section`, and takes whole lines of headings as header."""
    tagged = _without_blanks(tagged)
    table = without_banners(tagged.table)
    headings = tagged.headings[len(tagged.headings) - len(table.grid) :]
    lines = enumerate(zip(table.grid, headings, strict=True))
    header_rows = next((index for index, line in lines if not _all_headings(*line)), int(len(headings) == 1))
    # A heading across the whole width, below the column names, opens a group of rows.
    while header_rows > 1 and table.width > 1 and table.region(header_rows - 1, 0)[3] == table.width - 1:
        header_rows -= 1
    if header_rows == 1 and table.merges:  # the lower levels are often plain cells
        header_rows = header_depth(table)
    table = replace(table, header_rows=header_rows)
    return TaggedGrid(replace(table, header_columns=_header_columns(table, headings)), headings)


def tagged_pairs(tagged: TaggedGrid) -> list[Pair]:
    """The fields of a form whose rows run `th`, `td`, `th`, `td`."""
    table, headings = tagged.table, tagged.headings
    if table.header_rows or table.header_columns != 1 or table.width < 4:
        return []
    if not any(any(row[2:]) for row in headings):
        return []
    return alternating_pairs(table)


def split_at_headers(tagged: TaggedGrid) -> list[Table]:
    """Leave out a header that is repeated further down. Where it comes back changed, a new table starts."""
    table = tagged.table
    if table.header_rows != 1:
        return [table]
    starts, repeats = [0], set()
    for index, (texts, headings) in enumerate(zip(table.grid, tagged.headings, strict=True)):
        if index and headings[-1] and _all_headings(texts, headings):
            header = table.grid[starts[-1]]
            if texts == header:
                repeats.add(index)
            elif 2 * sum(map(str.__eq__, texts, header)) > table.width:
                starts.append(index)
    if len(starts) == 1 and not repeats:
        return [table]
    return [
        replace(table.selected([row for row in range(start, end) if row not in repeats]), header_rows=1)
        for start, end in pairwise([*starts, len(table.grid)])
    ]
