"""`fewtab extract`: show how files are read."""

import argparse
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fewtab.errors import FewtabError, printable

if TYPE_CHECKING:
    from fewtab.tables.table import Table


def register(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "extract",
        help="print the tables of files as JSON lines",
        description="Print each table of CSV, XLSX, XLS, XLSB, ODS, HTML, Parquet or JSON files as one line of JSON.",
    )
    parser.add_argument("files", metavar="FILE", nargs="+", type=Path)
    parser.add_argument("--grid", action="store_true", help="print every grid as laid out: no filter and no header")
    parser.add_argument("--header-weights", metavar="FILE", type=Path, help="weights made by `fewtab headers`")
    parser.set_defaults(run=run)


def _record(table: Table) -> dict[str, Any]:
    from fewtab.tables.files import to_json
    from fewtab.tables.roles import row_roles
    from fewtab.tables.units import column_units

    found = {
        "remarks": table.remarks,
        "notes": table.notes,
        "row_roles": row_roles(table),
        "units": column_units(table),
    }
    return {key: value for key, value in to_json(table).items() if key not in found} | found


def run(arguments: argparse.Namespace) -> int:
    """Print the tables. A file or sheet that cannot be read is reported, and the rest are still printed."""
    from fewtab.tables.files import read_grids, read_tables
    from fewtab.tables.headers import HeaderClassifier

    classifier = HeaderClassifier.load(arguments.header_weights) if arguments.header_weights else None
    status = 0
    for path in arguments.files:
        errors: list[FewtabError] = []
        records = []
        try:
            if arguments.grid:
                grids = read_grids(path, on_error=errors.append)
                records = [{"section": grid.section, "grid": grid.grid, "merges": grid.merges} for grid in grids]
            else:
                records = [_record(table) for table in read_tables(path, classifier, on_error=errors.append)]
        except FewtabError as error:
            errors.append(error)
        for problem in errors:
            print(f"fewtab: {problem}", file=sys.stderr)
            status = 1
        if not records and not errors:
            hint = "" if arguments.grid else "; --grid also shows what was taken for layout"
            print(printable(f"fewtab: {path}: no table found{hint}"), file=sys.stderr)
        for record in records:
            line = printable(json.dumps({"file": str(path), **record}, ensure_ascii=False)) + "\n"
            sys.stdout.buffer.write(line.encode())  # UTF-8, whatever the console's locale
    return status
