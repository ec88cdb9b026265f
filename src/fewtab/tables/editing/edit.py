"""One value to write into a file."""

import re
from typing import NamedTuple

from fewtab.tables.table import Position, Table

_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*)(?:\.\d+)?")


class Edit(NamedTuple):
    cell: Position  # within the table's `rows`
    value: str
    note: str  # for formats that can show one

    def place(self, table: Table) -> Position:
        """Its row and column in the file."""
        row, column = table.header_rows + self.cell[0], self.cell[1]
        return table.source_map.at(row, column) if table.source_map else (row + 1, column + 1)


def as_number(text: str) -> int | float | None:
    """The number, if storing it as one loses nothing: 0571 and an identity number are text."""
    if not _NUMBER.fullmatch(text) or sum(map(str.isdigit, text)) > 15:
        return None
    return float(text.replace(",", "")) if "." in text else int(text.replace(",", ""))
