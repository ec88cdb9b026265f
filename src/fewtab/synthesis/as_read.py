"""Benchmark tables come as bare grids, and users' files with their header found. A model for users must know both."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from fewtab.problems.example import Example
from fewtab.tables.headers import infer, upright
from fewtab.tables.source_map import SourceMap
from fewtab.tables.table import Position, Table

_ROW_PRIOR = 3.0  # log-odds: most files are read with their first row as the header


def as_read(questions: Sequence[Example]) -> list[Example]:
    """QA examples on their tables with the header on top. One whose answer would be lost in that stays as it is."""

    @cache
    def read(table: Table) -> tuple[Table, dict[Position, Position]]:
        source_map = SourceMap(range(len(table.grid)), range(table.width))
        shown = upright(infer(replace(table, source_map=source_map), row_prior=_ROW_PRIOR))
        assert shown.source_map
        cells = ((row, column) for row in range(len(shown.rows)) for column in range(shown.width))
        return shown, {shown.source_map.at(row + shown.header_rows, column): (row, column) for row, column in cells}

    def moved(example: Example) -> Example:
        if example.table.header_rows or not isinstance(example.label, tuple):
            return example
        (shown, cells), (row, column) = read(example.table), map(int, example.label)
        return replace(example, table=shown, label=cells[row, column]) if (row, column) in cells else example

    return list(map(moved, questions))
