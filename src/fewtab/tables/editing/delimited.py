"""Fills CSV and TSV files. A copy keeps every byte outside the filled cells."""

import csv
import io
import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from fewtab.tables.editing.edit import Edit, editable_text
from fewtab.tables.files.delimited import default_separator, is_unquoted, split_rows
from fewtab.tables.table import Table

_SIGN = r"\s*+[-+@＋－＠]"
_OPERAND = r"(?:\$?[A-Z]{1,3}\$?\d+|\d[\d.]*+(?:E[-+]?\d+)?%?)"  # B2, 1.5, 1e5 or 5%
# What a spreadsheet would compute. -3℃, -1e5, -- and @张三 are text or numbers, and stay as they are.
_FORMULA = re.compile(
    rf"""\s*+[=＝].*\w
    | {_SIGN}.*?(?: (?<![\w.])[A-Z_][A-Z\d_.]*+\s*+[(（] | [|!&\[] )  # a function, a link or a joined text
    | (?!\+[\d -]{{8,}}$) {_SIGN}[-+\s(]*+  # arithmetic or a cell, but not a telephone number
      (?: \$?[A-Z]{{1,3}}\$?\d+\s*+$ | {_OPERAND}(?:[\s)]*+[-+*/^=<>][-+=>\s(]*+{_OPERAND})++[\s)]*+$ )
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_NAME = re.compile(rf"{_SIGN}[-+\s(]*+[A-Za-z_]")  # +tax is a formula if the workbook defines that name


def _as_text(value: str, *, filled: bool) -> str:
    """An apostrophe keeps a spreadsheet from running a formula. A filled value, being new, gets one more readily."""
    return f"'{value}" if _FORMULA.match(value) or (filled and _NAME.match(value)) else value


def _fields(record: str, separator: str, unquoted: bool) -> list[str]:
    """The cells of one row as they are written, with their quotes and padding."""
    if unquoted:
        return record.split(separator)
    mark = re.escape(separator)
    padding = rf"(?:(?!{mark})[ \t])*+"
    return re.findall(rf'{mark}({padding}"(?:[^"]++|"")*+"{padding}(?![^{mark}])|[^{mark}]*)', separator + record)


def copy_filled(source: Path, table: Table, edits: Sequence[Edit], out: Path) -> None:
    text, encode = editable_text(source)
    separator, rows = split_rows(text, default_separator(source))
    lines, unquoted = io.StringIO(text, newline="").readlines(), is_unquoted(text, separator)
    starts = [line - 1 for line, _ in rows] + [len(lines)]
    records = ["".join(lines[start:end]) for start, end in pairwise(starts)]
    edited: dict[int, list[str]] = {}  # by the index of the record: its fields
    for edit in edits:
        row, column = edit.place(table)
        if row - 1 not in edited:
            edited[row - 1] = _fields(records[row - 1].rstrip("\r\n\x1a"), separator, unquoted)
        fields = edited[row - 1]
        fields += [""] * (column - len(fields))
        value = _as_text(edit.value, filled=True)
        if unquoted:
            value = " ".join(value.split())
        elif re.search(rf'["\r\n\t,;{re.escape(separator)}]', value) or fields[column - 1].strip().startswith('"'):
            value = '"' + value.replace('"', '""') + '"'
        fields[column - 1] = value
    for index, fields in edited.items():
        records[index] = separator.join(fields) + records[index][len(records[index].rstrip("\r\n\x1a")) :]
    out.write_bytes(encode("".join(records)))


def export(table: Table, edits: Sequence[Edit], name: Path, out: Path) -> None:
    """Writes the table alone, with the separator of `name`. Excel needs the byte order mark to read it as UTF-8."""
    filled = table.with_cells({edit.cell: _as_text(edit.value, filled=True) for edit in edits})
    with out.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        rows = ([_as_text(cell, filled=False) for cell in row] for row in filled.grid)
        csv.writer(file, delimiter=default_separator(name)).writerows(rows)
