"""Where a table's cells lie in the file that it was read from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

type Position = tuple[int, int]


@dataclass(frozen=True, slots=True)
class SourceMap:
    """Rows and columns of the file count from 1, as a spreadsheet shows them."""

    rows: Sequence[int]  # one for each row of the grid
    columns: Sequence[int]
    transposed: bool = False  # the grid's rows are the file's columns
    moved: dict[Position, Position] = field(default_factory=dict)  # a form's cells, to their file positions
    file: str = ""
    sheet: str = ""

    def at(self, row: int, column: int) -> Position:
        """The file's row and column of a grid position."""
        place = (self.columns[column], self.rows[row]) if self.transposed else (self.rows[row], self.columns[column])
        return self.moved.get(place, place)

    def transpose(self) -> Self:
        return replace(self, rows=self.columns, columns=self.rows, transposed=not self.transposed)

    def selected(self, rows: Sequence[int], columns: Sequence[int]) -> Self:
        return replace(self, rows=[self.rows[i] for i in rows], columns=[self.columns[i] for i in columns])


def column_letters(column: int) -> str:
    """A for 1, and AA for 27."""
    before, last = divmod(column - 1, 26)
    return (column_letters(before) if before else "") + chr(ord("A") + last)
