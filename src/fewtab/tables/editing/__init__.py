"""Writing a copy of a user's file in which some empty cells are filled, and nothing else is changed."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from fewtab.artifacts import write_json
from fewtab.errors import FewtabError
from fewtab.outputs import Output
from fewtab.tables.editing.edit import Edit
from fewtab.tables.files.reader import FORMATS, format_of, naming
from fewtab.tables.table import Position, Table

__all__ = ["Edit", "fill_output", "fillable", "write_filled"]

MARKS = ".filled.json"  # the suffix of the file that lists the filled cells


def fillable(table: Table) -> list[Position]:
    """The table's empty cells, less those of a workbook that hold a formula or lie under another cell."""
    blanks, source_map = table.blanks(), table.source_map
    if not (blanks and source_map and source_map.sheet):
        return blanks
    from fewtab.tables.editing.workbook import locked_cells

    with naming(Path(source_map.file)):
        is_locked = locked_cells(Path(source_map.file), source_map.sheet)
    return [(row, column) for row, column in blanks if not is_locked(source_map.at(row + table.header_rows, column))]


def _copied_kind(table: Table, out: Path) -> str:
    """The kind of file, if `out` is to be a copy of the table's own; or else ""."""
    if not table.source_map:
        return ""
    source = Path(table.source_map.file)
    kind = format_of(source)
    return kind if out.suffix.lower() == source.suffix.lower() and kind != "page" else ""


def fill_output(table: Table, out: Path, inputs: Iterable[Path] = (), *, force: bool = False) -> Output:
    """The destination of a filled copy of `table`, checked before any work."""
    source = [Path(table.source_map.file)] if table.source_map else []
    output = Output(out, [*source, *inputs], companions=[MARKS], force=force)
    with naming(out):
        if not _copied_kind(table, out) and FORMATS.get(out.suffix.lower()) not in ("delimited", "workbook"):
            raise FewtabError("this table can be written as .csv, .tsv or .xlsx")
        if out.suffix.lower() == ".xlsm" and not _copied_kind(table, out):
            raise FewtabError("only a copy of an .xlsm file can be one; write .xlsx")
    return output


def write_filled(table: Table, edits: Sequence[Edit], output: Output, marks: Any = ()) -> None:
    """With the suffix of the table's file, a copy of that file. With another, the table alone."""
    from fewtab.tables.editing import delimited, records, workbook

    out = output.name
    with output.writing() as partial, naming(out):
        write_json(partial.with_name(partial.name + MARKS), marks)
        if kind := _copied_kind(table, out):
            copiers = {
                "delimited": delimited.copy_filled,
                "workbook": workbook.copy_filled,
                "parquet": records.copy_parquet,
                "json": records.copy_json_lines,
            }
            assert table.source_map
            copiers[kind](Path(table.source_map.file), table, edits, partial)
        elif FORMATS[out.suffix.lower()] == "workbook":
            workbook.export(table, edits, partial)
        else:
            delimited.export(table.with_cells({edit.cell: edit.value for edit in edits}), out, partial)
