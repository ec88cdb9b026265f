"""XLSX sheets as grids of the text that their cells show, except that no digit is rounded away."""

import re
import warnings
from bisect import bisect, bisect_left
from contextlib import closing
from decimal import Decimal
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

from openpyxl import load_workbook
from openpyxl.styles.numbers import BUILTIN_FORMATS, BUILTIN_FORMATS_MAX_SIZE
from openpyxl.utils.cell import range_boundaries
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from fewtab.errors import FewtabError
from fewtab.tables.files.cells import MAX_CELLS, MAX_FILE_BYTES, cell_text, check_size
from fewtab.tables.source_map import SourceMap
from fewtab.tables.table import Region, Table

_MAX_UNPACKED_BYTES = 4 * MAX_FILE_BYTES
EAST_ASIAN_DATES = (*range(27, 37), *range(50, 59))  # built-in formats that openpyxl takes for numbers
_LITERALS = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')


class _SheetParser(WorkSheetParser):
    """openpyxl's streaming parser, which alone gives both merged ranges and number formats in bounded memory."""

    def parse_cell(self, element: Any) -> dict[str, Any]:
        cell: dict[str, Any] = super().parse_cell(element)
        # A formula that no spreadsheet has computed yet has no value, but it is not an empty cell.
        if cell["value"] is None and element.get("t") != "str" and (formula := element.find(FORMULA_TAG)) is not None:
            cell["value"] = f"={formula.text or ''}"
        return cell


def _number_text(value: float, code: str) -> str:
    """Apply what changes a number's meaning or spelling: a percent sign, leading zeros and trailing zeros."""
    text = cell_text(value)
    if code == "General" or "E" in code or "e" in text:
        return text
    percent = "%" in code
    whole, _, fraction = (f"{Decimal(text).scaleb(2):f}" if percent else text).partition(".")
    whole_code, _, fraction_code = code.partition(".")
    if not whole_code.strip("0"):
        whole = whole.zfill(len(whole_code))
    fraction = fraction.ljust(fraction_code.count("0"), "0")
    return whole + "." * bool(fraction) + fraction + "%" * percent


def _text(value: object, code: str) -> str:
    if isinstance(value, str):
        return unescape(value).replace("\r\n", "\n").strip()
    if isinstance(value, bool):
        return str(value).upper()
    return _number_text(value, code) if isinstance(value, int | float) else cell_text(value)


def _format_codes(book: Any) -> list[str]:
    """For each style, the part of its number format that is for positive numbers, less any literal text."""
    codes = {**BUILTIN_FORMATS, **dict(enumerate(book._number_formats, BUILTIN_FORMATS_MAX_SIZE))}
    return [_LITERALS.sub("", codes.get(style.numFmtId, "General")).split(";")[0] for style in book._cell_styles]


def _grid(book: Any, sheet: Any) -> Table:
    codes = _format_codes(book)
    dates = {index for index, style in enumerate(book._cell_styles) if style.numFmtId in EAST_ASIAN_DATES}
    rows: dict[int, dict[int, str]] = {}
    with sheet._get_source() as source:
        parser = _SheetParser(
            source, sheet._shared_strings, True, book.epoch, dates | set(book._date_formats), book._timedelta_formats
        )
        for _, cells in parser.parse():
            for cell in cells:
                if text := _text(cell["value"], codes[cell["style_id"] or 0]):
                    rows.setdefault(cell["row"], {})[cell["column"]] = text
    # Empty columns and runs of empty rows are left out, so that a stray cell in a far corner costs nothing.
    columns = sorted({column for row in rows.values() for column in row})
    numbers = sorted({*rows, *(number + 1 for number in rows)})
    check_size(len(numbers), len(columns))
    grid = [[rows.get(number, {}).get(column, "") for column in columns] for number in numbers]
    merges: list[Region] = []
    area = 0
    for merge in parser.merged_cells.mergeCell if parser.merged_cells else ():
        left, top, right, bottom = range_boundaries(merge.ref)
        if text := rows.get(top, {}).get(left, ""):
            y, x = bisect_left(numbers, top), bisect_left(columns, left)
            below, beyond = bisect(numbers, bottom), bisect(columns, right)
            if (area := area + (below - y) * (beyond - x)) > MAX_CELLS:
                raise FewtabError(f"sheet {sheet.title}: its merged ranges overlap")
            for row in grid[y:below]:
                row[x:beyond] = [text] * (beyond - x)
            merges.append((y, x, below - 1, beyond - 1))
    source_map = SourceMap(numbers, columns, sheet=sheet.title)
    return Table(tuple(map(tuple, grid)), merges=tuple(sorted(merges)), section=sheet.title, source_map=source_map)


def _chosen(book: Any, name: str | None) -> list[Any]:
    sheets = [sheet for sheet in book.worksheets if sheet.title == name]
    return sheets or [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]


def read_sheets(path: Path, name: str | None = None) -> list[Table]:
    """The sheet of this name if there is one, hidden or not; or else each visible sheet. `section` is its name."""
    try:
        with ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_UNPACKED_BYTES:
                raise FewtabError(f"it unpacks to more than the limit of {_MAX_UNPACKED_BYTES >> 20} MB")
        with path.open("rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            with closing(load_workbook(file, read_only=True, keep_links=False)) as book:
                return [_grid(book, sheet) for sheet in _chosen(book, name)]
    except (BadZipFile, ZlibError, EOFError, OSError, LookupError, SyntaxError, TypeError, ValueError) as error:
        raise FewtabError(f"not a readable XLSX workbook: {error}") from error
