"""Key-value forms: tables that hold one record as names beside values."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from statistics import fmean

from fewtab.tables.headers.classifier import HeaderClassifier, default_classifier
from fewtab.tables.source_map import Position, SourceMap
from fewtab.tables.table import Table
from fewtab.tables.values import cell_type

type Pair = tuple[str, str]

_LONGEST_NAME = 40
MOST_FORM_ROWS = 200
_SPACED_OUT = re.compile(r"(?<=[\u4e00-\u9fff])\s+(?=[\u4e00-\u9fff])")
_FIELD = re.compile(r"(\D[^:：]{0,19})(?:：|:(?!//|\d\d\b))\s*(.*)", re.DOTALL)


def field_name(text: str) -> str:
    """A name less its bullet, its colon and the spaces that justify it (产 地). Too long a text is no name: ""."""
    text = text.strip("•·-:： ")
    return "" if len(text) > _LONGEST_NAME else _SPACED_OUT.sub("", text) if " " in text else text


def split_field(text: str) -> Pair:
    """The name and value of "产地：安吉". The name is "" for any other text."""
    match = _FIELD.fullmatch(text)
    return (field_name(match[1]), match[2]) if match else ("", text)


def _cells(table: Table) -> Iterator[list[str]]:
    """Each row with a merged cell counted once."""
    covered = {
        (row, column)
        for top, left, bottom, right in table.merges
        for row in range(top, bottom + 1)
        for column in range(left + 1, right + 1)
    }
    for index, row in enumerate(table.grid):
        yield [cell for column, cell in enumerate(row) if (index, column) not in covered]


def leading_pairs(table: Table) -> list[Pair]:
    """Each row as a name and all that follows it. Rows of one cell, such as subheadings, are left out."""
    pairs = ((field_name(cells[0]), " ".join(filter(None, cells[1:]))) for cells in _cells(table))
    return [(name, value) for name, value in pairs if name and value]


def alternating_pairs(table: Table) -> list[Pair]:
    """Each row as name, value, name, value. A cell too many, in front, is the name of a group."""
    pairs: list[Pair] = []
    for cells in _cells(table):
        if len(cells) % 2:
            cells = cells[1:] if cells[-1] else cells[:-1]
        pairs += zip(cells[::2], cells[1::2], strict=True)
    return [(field_name(name) or name, value) for name, value in pairs if name]


def self_named_pairs(table: Table) -> list[Pair]:
    """The fields of a table whose cells each read "name：value"."""
    if len(table.grid) > MOST_FORM_ROWS or not table.width or not split_field(table.grid[0][0])[0]:
        return []
    pairs = [split_field(cell) for cells in _cells(table) for cell in cells if cell]
    named = [pair for pair in pairs if pair[0]]
    return [pair for pair in named if pair[1]] if len(dict(named)) >= max(3, 0.7 * len(pairs)) else []


def is_wide_form(table: Table, classifier: HeaderClassifier) -> bool:
    """Whether several fields stand in each row: the later names must read as names, and the values must not."""
    if table.width < 4 or not 2 <= len(table.grid) <= MOST_FORM_ROWS or (table.width % 2 and not table.merges):
        return False
    rows = [cells for cells in _cells(table) if len(cells) >= 4]
    if 2 * sum(len(cells) % 2 == 0 for cells in rows) <= len(rows):
        return False
    rows = [cells for cells in rows if len(cells) % 2 == 0]
    names = [name for cells in rows for name in cells[2::2] if name]
    if len(set(names)) < max(2, 0.8 * len(names)) or any(cell_type(n) != "text" or not field_name(n) for n in names):
        return False
    score = classifier.name_score
    later_names = fmean(map(score, [name for cells in rows[1:] for name in cells[2::2] if name] or names))
    # Where the first column is known to hold names, the others need only stand out from the values.
    if table.header_columns and later_names > fmean(score(value) for cells in rows for value in cells[1::2]) + 2:
        return True
    return later_names > 0 and later_names > fmean(map(score, rows[0][1::2])) + 1


def form_pairs(table: Table, classifier: HeaderClassifier | None = None) -> list[Pair]:
    """The fields of a table with no header row, or none if it is not a form."""
    if table.header_rows:
        return []
    if pairs := self_named_pairs(table):
        return pairs
    if table.header_columns and table.width == 2:
        return alternating_pairs(table)
    if table.header_columns and is_wide_form(table, classifier or default_classifier()):
        return alternating_pairs(table)
    return []


def as_form(table: Table, pairs: Iterable[Pair]) -> Table:
    """Two columns, name and value, under the table's title. A name that recurs gets all its values in one cell."""
    values: dict[str, dict[str, None]] = {}
    for name, value in pairs:
        values.setdefault(name, {})[value] = None
    grid = tuple((name, " ".join(filter(None, texts))) for name, texts in values.items())
    source_map = table.source_map and _field_source_map(table, table.source_map, list(values))
    return Table(grid, header_columns=1, title=table.title, section=table.section, source_map=source_map)


def _field_source_map(table: Table, source_map: SourceMap, names: list[str]) -> SourceMap:
    """Where each field lies in the file. A value is to the right of its name, or in the same cell."""
    found: dict[str, tuple[Position, Position]] = {}
    for row, cells in enumerate(table.grid):
        taken = -1  # a value may read like a later name
        for column, cell in enumerate(cells):
            position, named = source_map.at(row, column), field_name(cell) or cell
            beside = table.region(row, column)[3] + 1
            if column > taken and named in names and beside < table.width:
                found.setdefault(named, (position, source_map.at(row, beside)))
                taken = table.region(row, beside)[3]
            elif column > taken:
                found.setdefault(split_field(cell)[0] or named, (position, position))
    first = source_map.at(0, 0)
    moved = {(i, side): found.get(name, (first, first))[side] for i, name in enumerate(names) for side in (0, 1)}
    return replace(source_map, rows=range(len(names)), columns=range(2), transposed=False, moved=moved)
