"""Writes a copy of a user's file in which some empty cells are filled and no other value changes."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from fewtab.artifacts import write_json
from fewtab.errors import FewtabError
from fewtab.outputs import Output
from fewtab.tables.editing import delimited, records, workbook
from fewtab.tables.editing.edit import Edit
from fewtab.tables.files.reader import format_of, naming
from fewtab.tables.table import Position, Table

__all__ = ["Edit", "fill_output", "fillable", "write_filled"]

MARKS = ".filled.json"  # the suffix of the file that lists the filled cells
MAX_BLANKS = 250_000  # counting formulas that show nothing; the model's limit on the others is lower

# By the kind of the table's file: what writes a copy of that file.
_COPIERS = {
    "delimited": delimited.copy_filled,
    "workbook": workbook.copy_filled,
    "parquet": records.copy_parquet,
    "json": records.copy_json_lines,
}
# By the output's suffix: what writes the table alone.
_EXPORTERS = {".csv": delimited.export, ".tsv": delimited.export, ".xlsx": workbook.export}


def fillable(table: Table) -> list[Position]:
    """The table's empty cells, less those of an XLSX sheet that hold a formula or lie under a merged cell."""
    blanks, source, source_map = table.blanks(MAX_BLANKS + 1), _source(table), table.source_map
    if not (source and source_map):
        return blanks
    with naming(source):
        if len(blanks) > MAX_BLANKS:
            raise FewtabError(f"it has more than {MAX_BLANKS:,} empty cells, which is past the limit")
        if not blanks or format_of(source) != "workbook":
            return blanks
        by_place = {source_map.at(table.header_rows + row, column): (row, column) for row, column in blanks}
        locked = workbook.locked_cells(source, source_map.sheet, by_place)
    return [blank for place, blank in by_place.items() if place not in locked]


def fill_output(table: Table, out: Path, inputs: Iterable[Path] = (), *, force: bool = False) -> Output:
    """The destination of a filled `table`. Refuses, before any work, a format that cannot be written or hold it."""
    output = Output(out, filter(None, [_source(table), *inputs]), companions=[MARKS], force=force)
    with naming(out):
        if not _is_copy(table, out):
            if out.suffix.lower() not in _EXPORTERS:
                raise FewtabError(
                    "this table can be written as .csv, .tsv or .xlsx. Only CSV, TSV, XLSX, XLSM, Parquet and"
                    " JSON lines files can be copied in their own format"
                )
            if _EXPORTERS[out.suffix.lower()] is workbook.export:
                workbook.check_fits(table)
    return output


def write_filled(table: Table, edits: Sequence[Edit], output: Output, marks: Any = ()) -> None:
    """Writes a copy of the table's file if `output` has its suffix, or else the table alone; and `marks` beside it."""
    with output.writing() as file, naming(output.name):
        if (source := _source(table)) and _is_copy(table, output.name):
            _COPIERS[format_of(source)](source, table, edits, file)
            output.check_inputs_unchanged()  # or the edits could land in other cells
        else:
            _EXPORTERS[output.name.suffix.lower()](table, edits, output.name, file)
        write_json(file.with_name(file.name + MARKS), marks)


def _source(table: Table) -> Path | None:
    return Path(table.source_map.file) if table.source_map and table.source_map.file else None


def _is_copy(table: Table, out: Path) -> bool:
    source = _source(table)
    return source is not None and out.suffix.lower() == source.suffix.lower() and format_of(source) in _COPIERS
