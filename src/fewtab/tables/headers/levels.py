"""Where a header starts and ends: title rows above it, and its levels."""

import re
from dataclasses import replace

from fewtab.tables.table import Table
from fewtab.tables.values import cell_type, column_type, parse_number

MOST_LEVELS = 4
_YEAR = r"(?:1[89]|20)\d\d"
_PART_OF_YEAR = r"(?:[QH][1-4]|[1-4][QH]|第?[1-4一二三四]季度?|[上下]半年|(?:\d\d?[-~—至])?\d\d?月份?)"
# A year, quarter or month. Analysts mark a year as actual, estimated, forecast, planned or budgeted: 2025E.
PERIOD = re.compile(
    rf"(?:(?:[FC]Y ?)?{_YEAR}(?:[-/](?:{_YEAR}|[2-9]\d))?|[FC]Y ?\d\d)(?:年[度末初底]?)?"
    rf" ?{_PART_OF_YEAR}? ?(?:\(?[AEFPBae]\)?)?"
    rf"|{_PART_OF_YEAR}(?:[ ']?(?:{_YEAR}|\d\d)[AEF]?)?|[23]\d[EF]"
)


def without_banners(table: Table) -> Table:
    """Rows at the top that are one cell across the whole width go to `section`."""
    banners = {top: bottom for top, left, bottom, right in table.merges if 1 < right - left + 1 == table.width}
    start = 0
    while start in banners and banners[start] + 1 < len(table.grid):
        start = banners[start] + 1
    if not start:
        return table
    section = table.section or next(filter(None, (row[0] for row in table.grid[:start])), "")
    return replace(table.selected(range(start, len(table.grid))), section=section)


def _is_measurement(cell: str) -> bool:
    """A number that would not name a column, as 2025E or 第一 might."""
    return parse_number(cell) is not None and any(map(str.isdigit, cell)) and not PERIOD.fullmatch(cell)


def _columns_over_values(table: Table, row: int) -> list[int]:
    """The columns in which this row has words, and the rows below have numbers or dates."""
    columns = enumerate(zip(*table.grid[row : row + 20], strict=True))
    return [index for index, (cell, *below) in columns if cell_type(cell) == "text" and column_type(below) != "text"]


def _is_level(table: Table, row: int) -> bool:
    """Whether this row divides merged names above it into narrower ones."""
    cells = table.grid[row]
    divided = [
        (left, right)
        for _, left, bottom, right in table.merges
        if bottom == row - 1 and len(set(cells[left : right + 1])) > 1
    ]
    if not divided:
        return False
    if any(top < row <= bottom for top, _, bottom, _ in table.merges):  # a name reaches down beside them
        return True
    if any(map(_is_measurement, cells)):
        return False
    # One merged name at the left, such as 地区 over a province and a city, stands directly over data.
    covered = sum(right - left + 1 for left, right in divided)
    return bool(_columns_over_values(table, row)) or (divided[-1][0] > 0 and 2 * covered >= table.width)


def header_depth(table: Table) -> int:
    """How many rows a header in the first row takes."""
    depth = 1
    while depth < min(MOST_LEVELS, len(table.grid) - 1) and _is_level(table, depth):
        depth += 1
    return depth
