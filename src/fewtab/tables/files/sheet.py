"""Finding the tables in a sheet as people lay one out, among titles, blank rows and notes."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from statistics import fmean

from fewtab.tables.headers import HeaderClassifier, infer
from fewtab.tables.headers.forms import split_field
from fewtab.tables.headers.levels import header_depth, is_measurement, over_values
from fewtab.tables.table import Region, Table
from fewtab.tables.values import cell_type, column_type

_ROW_PRIOR = 1.5  # log-odds: a spreadsheet is turned on its side only on good evidence
_MOST_TITLE_ROWS = 20
_NOTE = re.compile(
    r"#\s|```|(?:备?注|注释|说明|(?:数据|资料)?来源|单位|制表人?|填表人|notes?|sources?)\s*\d?[:：]", re.IGNORECASE
)

type Row = Sequence[str]


def _texts(row: Row) -> list[str]:
    """The filled cells, a run of equal ones counting once as a merged cell does."""
    return [text for text, _ in groupby(row) if text]


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _is_preamble(sheet: Table, index: int, width: int) -> bool:
    """Whether a row above a table of this width is a title or a remark, such as 单位：万元."""
    row = sheet.grid[index]
    texts = _texts(row)
    _, left, _, right = sheet.region(index, row.index(texts[0]))
    if _filled(row) == right - left + 1:  # one cell. Beside an empty corner, it names a column or a group of them
        return width > 1 and (left == 0 or (left == right and width > 2) or bool(split_field(texts[0])[0]))
    remarks = texts[0].startswith("# ") or all(split_field(text)[0] for text in texts[::2])
    return remarks and len(texts) < width


def _preamble(sheet: Table, rows: Sequence[int]) -> int:
    """How many of these rows come before the header."""
    opening = rows[: _MOST_TITLE_ROWS + 5]
    filled = [_filled(sheet.grid[row]) for row in opening]
    count = 0
    for index, (row, following) in enumerate(pairwise(opening[:_MOST_TITLE_ROWS])):
        if index == count and _is_preamble(sheet, row, max(filled[index + 1 :])):
            count += 1
        elif (
            # Whatever stands above a blank row, and is narrower than the names below it, is not the table.
            row + 1 < following < rows[-1]
            and max(filled[count : index + 1]) + 1 < filled[index + 1]
            and _reads_as_names(sheet.grid[following])
        ):
            count = index + 1
    return count


def _reads_as_names(row: Row) -> bool:
    return not any(map(is_measurement, row))


def _opens_table(sheet: Table, block: list[int], rows: list[int], classifier: HeaderClassifier) -> bool:
    """Whether `rows`, after a blank row, have a header of their own, and `block` before them is a whole table."""
    above, below = (part[_preamble(sheet, part) :][:2] for part in (block[:50], rows))
    if len(above) < 2 or len(below) < 2 or _preamble(sheet, block[:50] + rows[:50]) >= len(block):
        return False
    names, values = (sheet.grid[row] for row in below)
    if names == sheet.grid[above[0]] or _filled(names) < 2 or not _reads_as_names(names):
        return False
    score, value_score = (fmean(map(classifier.name_score, _texts(row))) for row in (names, values))
    return score > max(1, value_score + 1)


def _blocks(sheet: Table, classifier: HeaderClassifier) -> Iterator[list[int]]:
    """The rows of each table. A blank row ends a table only if a new header follows it."""
    block: list[int] = []
    for filled, group in groupby(range(len(sheet.grid)), lambda row: any(sheet.grid[row])):
        rows = list(group) if filled else []
        if len(rows) > 1 and _opens_table(sheet, block, rows, classifier):
            yield block
            block = []
        block += rows
    if block:
        yield block


def _with_units(table: Table) -> Table:
    """A row of units under the header (元, kg) becomes its second level. One that holds only dashes is left out."""
    if table.header_rows != 1 or len(table.grid) < 3 or table.grid[1][0]:
        return table
    units = [column for column, cell in enumerate(table.grid[1]) if cell_type(cell) != "empty"]
    if not units:
        return table.selected([0, *range(2, len(table.grid))])
    return replace(table, header_rows=2) if units == over_values(table, 1) else table


def _with_implied_merges(table: Table) -> Table:
    """Saving as CSV leaves a merged header as blanks: 月份,气温, above ,最高,最低. Put its regions back."""
    if len(table.grid) < 3 or table.merges:
        return table
    upper, lower = list(table.grid[0]), list(table.grid[1])
    starts = [column for column, cell in enumerate(upper) if cell]
    spans = [(left, right - 1) for left, right in pairwise([*starts, table.width])]
    groups = [(left, right) for left, right in spans if right > left]
    if not groups or not _reads_as_names(lower) or not all(all(lower[left : right + 1]) for left, right in groups):
        return table
    single = [left for left, right in spans if left == right]
    interlocked = (single or starts[0]) and not any(lower[column] for column in single)
    if not (interlocked or (all(lower) and over_values(table, 1))):
        return table
    merges: list[Region] = [(0, left, 0, right) for left, right in groups]
    for left, right in groups:
        upper[left : right + 1] = [upper[left]] * (right - left + 1)
    for column in [*range(starts[0]), *single]:
        if not (upper[column] and lower[column]):
            upper[column] = lower[column] = upper[column] or lower[column]
            merges.append((0, column, 1, column))
    return replace(table, grid=(tuple(upper), tuple(lower), *table.grid[2:]), merges=tuple(sorted(merges)))


def _has_typed_column(table: Table) -> bool:
    """Whether some column is all numbers or all dates. A sheet that lies on its side has such rows instead."""
    columns = zip(*table.grid[header_depth(table) :][:20], strict=True)
    return any(set(map(cell_type, cells)) - {"empty"} in ({"number"}, {"date"}) for cells in columns)


def _starts_with_data(table: Table, classifier: HeaderClassifier) -> bool:
    """Whether the first row is like all the others: measurements over measurements, and no names."""
    first = table.grid[0]
    if table.header_rows != 1 or len(table.grid) < 2 or _reads_as_names(first) or not all(first):
        return False
    numbers = [int(cell) for cell in first if cell.isdecimal() and len(cell) < 10]
    if len(numbers) >= 2 and all(b - a == 1 for a, b in pairwise(numbers)):
        return False  # months, or question numbers
    return all(
        cell_type(cell) == column_type(below) and (cell_type(cell) != "text" or classifier.name_score(cell) < 1)
        for cell, *below in zip(*table.grid[:20], strict=True)
    )


def _table(sheet: Table, rows: list[int], classifier: HeaderClassifier) -> Table:
    start = _preamble(sheet, rows)
    titles = [_texts(sheet.grid[row])[0].lstrip("# ") for row in rows[:start]]
    rows = rows[start:]
    while len(rows) > 2 and len(texts := _texts(sheet.grid[rows[-1]])) < _filled(sheet.grid[rows[0]]):
        if not _NOTE.match(texts[0]):
            break
        rows.pop()
    header = sheet.grid[rows[0]]
    if _filled(header) > 1 and _reads_as_names(header):  # printed reports repeat it on each page
        rows = rows[:2] + [row for row in rows[2:] if sheet.grid[row] != header]
    columns = [column for column in range(sheet.width) if any(sheet.grid[row][column] for row in rows)]
    table = sheet.selected(rows, columns if len(columns) < sheet.width else None)
    table = _with_implied_merges(table)
    table = _with_units(infer(table, classifier, row_prior=math.inf if _has_typed_column(table) else _ROW_PRIOR))
    title = next((title for title in titles if not _NOTE.match(title)), "")
    return replace(table, header_rows=0 if _starts_with_data(table, classifier) else table.header_rows, title=title)


def find_tables(sheet: Table, classifier: HeaderClassifier) -> list[Table]:
    """The tables of a grid, from top to bottom, with their headers set and any title row as `title`."""
    return [_table(sheet, rows, classifier) for rows in _blocks(sheet, classifier)]
