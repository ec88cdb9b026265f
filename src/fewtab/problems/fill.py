"""The one record of a table with cells to fill."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from fewtab.problems.example import Origin
from fewtab.tables.table import Position, Table
from fewtab.tables.text import alphanumeric


@dataclass(frozen=True, slots=True)
class FillExample:
    table: Table  # its missing cells are empty
    missing: tuple[Position, ...]  # within `table.rows`, in reading order; a merged region counts once
    text: str = ""
    values: tuple[str, ...] = ()  # one for each missing cell, or none if they are unknown
    subject: str = ""  # what the text is about, where that is not the table's title
    origin: Origin = "people"

    @classmethod
    def blanking(cls, table: Table, cells: Iterable[Position], text: str) -> Self:
        """Hide these grid positions of a whole table. Those in its header stay."""
        regions = sorted({table.region(*cell) for cell in cells})
        missing = tuple((top - table.header_rows, left) for top, left, _, _ in regions if top >= table.header_rows)
        values = tuple(table.rows[row][column] for row, column in missing)
        return cls(table.with_cells(dict.fromkeys(missing, "")), missing, text, values)

    @property
    def page(self) -> str:
        """What training and query must not share."""
        return alphanumeric(self.subject or self.table.title)

    def without_metadata(self) -> Self:
        return replace(self, table=replace(self.table, title="", section=""))
