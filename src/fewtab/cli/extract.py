"""`fewtab extract`: show how files are read."""

import argparse
from pathlib import Path

from fewtab.cli.terminal import show_json, warn
from fewtab.errors import FewtabError


def register(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "extract",
        help="print the tables of files as JSON lines",
        description="Print each table of HTML, CSV, TSV, XLSX, Parquet or JSON-lines files as one line of JSON.",
    )
    parser.add_argument("files", metavar="FILE", nargs="+", type=Path)
    parser.add_argument("--grid", action="store_true", help="print every grid as laid out: no filter and no header")
    parser.add_argument("--header-weights", metavar="FILE", type=Path, help="weights made by `fewtab headers`")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    """A file that cannot be read is reported, and the rest are still printed."""
    from fewtab.tables.files import read_grids, read_tables, to_json
    from fewtab.tables.headers import HeaderClassifier

    classifier = HeaderClassifier.load(arguments.header_weights) if arguments.header_weights else None
    status = 0
    for path in arguments.files:
        try:
            if arguments.grid:
                records = [{"section": t.section, "grid": t.grid, "merges": t.merges} for t in read_grids(path)]
            else:
                records = [to_json(table) for table in read_tables(path, classifier)]
        except FewtabError as error:
            warn(error)
            status = 1
            continue
        if not records:
            hint = "" if arguments.grid else "; --grid also shows what was taken for layout"
            warn(f"{path}: no table found{hint}")
        for record in records:
            show_json({"file": str(path), **record})
    return status
