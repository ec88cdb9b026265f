"""Writing a copy of a user's file in which some empty cells are filled, and nothing else is changed."""

from collections.abc import Sequence
from pathlib import Path

from fewtab.artifacts import atomic
from fewtab.errors import FewtabError
from fewtab.tables.editing.edit import Edit
from fewtab.tables.files.reader import FORMATS, format_of, naming
from fewtab.tables.table import Position, Table

__all__ = ["Edit", "check_destination", "fillable", "write_filled"]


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


def check_destination(table: Table, out: Path) -> None:
    with naming(out):
        if out.is_dir():
            raise FewtabError("it is a folder")
        if table.source_map and out.exists() and out.samefile(table.source_map.file):
            raise FewtabError("it is the table's own file; `fill` writes a new one")
        if not _copied_kind(table, out) and FORMATS.get(out.suffix.lower()) not in ("delimited", "workbook"):
            raise FewtabError("this table can be written as .csv, .tsv or .xlsx")
        if out.suffix.lower() == ".xlsm" and not _copied_kind(table, out):
            raise FewtabError("only a copy of an .xlsm file can be one; write .xlsx")


def write_filled(table: Table, edits: Sequence[Edit], out: Path) -> None:
    """With the suffix of the table's file, a copy of that file. With another, the table alone."""
    from fewtab.tables.editing import delimited, records, workbook

    check_destination(table, out)
    with naming(out), atomic(out) as partial:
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
