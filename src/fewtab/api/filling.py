"""Puts the values that `fill` found into a copy of the user's file or DataFrame."""

from typing import Any

from fewtab.outputs import Output
from fewtab.problems.example import Record
from fewtab.tables.editing import Edit, write_filled
from fewtab.tables.editing.edit import as_number
from fewtab.tables.table import Table


def write_record(table: Table, record: Record, output: Output) -> None:
    """Writes the filled copy, and beside it the list of the filled cells."""
    cells = [cell for cell in record["cells"] if cell["filled"]]
    edits = [
        Edit(tuple(c["cell"]), c["value"], f"confidence {c['confidence']:.2f}, source: {c['source']}") for c in cells
    ]
    write_filled(table, edits, output, cells)


def filled_frame(frame: Any, table: Table, record: Record) -> Any:
    """Returns a filled copy. A numeric column stays numeric unless it gets a value that is no number."""
    copy, index_columns = frame.copy(), table.width - frame.shape[1]
    for cell in (cell for cell in record["cells"] if cell["filled"] and cell["cell"][1] >= index_columns):
        row, column = cell["cell"][0], cell["cell"][1] - index_columns
        number = as_number(cell["value"]) if frame.dtypes.iloc[column].kind in "iuf" else None
        try:
            copy.iloc[row, column] = cell["value"] if number is None else number
        except TypeError, ValueError:
            copy.isetitem(column, copy.iloc[:, column].astype(object))
            copy.iloc[row, column] = cell["value"] if number is None else number
    return copy
