"""Excel 97-2003 workbooks, and older ones, through xlrd."""

from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO, StringIO

import xlrd
from olefile import MAGIC, OleFileIO

from fewtab.errors import FewtabError
from fewtab.tables.files.limits import FileBudget
from fewtab.tables.files.workbooks.archive import PASSWORD_PROTECTED
from fewtab.tables.files.workbooks.grid import ERROR_TEXTS, GridBuilder, Sheet, shown_text
from fewtab.tables.files.workbooks.number_formats import EPOCH_1900, EPOCH_1904, Formatter, style_formatters
from fewtab.tables.table import Table


def _workbook_stream(content: bytes) -> bytes:
    """The records within the compound file. xlrd's own reader of those follows a loop of sectors for ever."""
    if not content.startswith(MAGIC):
        return content
    # olefile trusts the sizes that a file gives, so they are checked against the size of the file.
    sector_bytes = 1 << int.from_bytes(content[30:32], "little")
    counts = (int.from_bytes(content[offset : offset + 4], "little") for offset in (44, 64, 72))  # of index sectors
    if sector_bytes not in (512, 4096) or max(counts) * sector_bytes > len(content):
        raise ValueError("its header is damaged")
    with OleFileIO(BytesIO(content)) as container:
        if container.exists("EncryptedPackage"):
            raise FewtabError(PASSWORD_PROTECTED)
        name = next(filter(container.exists, ("Workbook", "Book")), None)
        if name is None:
            raise FewtabError("it is an Office file that holds no workbook")
        if max(container.get_size(name), container.root.size) > len(content):
            raise ValueError("it is cut short")
        return container.openstream(name).read()


def _cell_text(cell: xlrd.sheet.Cell, formatter: Callable[[int], Formatter]) -> str:
    match cell.ctype:
        case xlrd.XL_CELL_NUMBER | xlrd.XL_CELL_DATE:
            return formatter(cell.xf_index)(float(cell.value))
        case xlrd.XL_CELL_BOOLEAN:
            return "TRUE" if cell.value else "FALSE"
        case xlrd.XL_CELL_ERROR:
            return ERROR_TEXTS.get(cell.value, "#N/A")
    return shown_text(cell.value)


def _read(book: xlrd.Book, index: int, formatter: Callable[[int], Formatter], budget: FileBudget) -> Table:
    sheet = book.sheet_by_index(index)
    book.unload_sheet(index)
    grid = GridBuilder(sheet.name, budget)
    # xlrd pads each row up to its last cell, and an empty row takes as much memory as 16 cells.
    budget.charge(cells=sum(max(sheet.row_len(row), 16) for row in range(sheet.nrows)))
    for row in range(sheet.nrows):
        columns = [column for column, kind in enumerate(sheet.row_types(row)) if kind]
        grid.add_row(row + 1, {column + 1: _cell_text(sheet.cell(row, column), formatter) for column in columns})
    grid.merges = [(top + 1, left + 1, below, beyond) for top, below, left, beyond in sheet.merged_cells]
    return grid.build()


def sheets(content: bytes, budget: FileBudget) -> Iterator[Sheet]:
    stream = _workbook_stream(content)
    if not stream:
        raise ValueError("it is cut short")
    try:
        book = xlrd.open_workbook_xls(
            file_contents=stream, logfile=StringIO(), formatting_info=True, on_demand=True, ragged_rows=True
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise FewtabError(PASSWORD_PROTECTED) from error
        raise
    formatter = style_formatters(
        [style.format_key for style in book.xf_list],
        {number_format.format_key: number_format.format_str for number_format in book.format_list},
        EPOCH_1904 if book.datemode else EPOCH_1900,
    )
    # xlrd gives a sheet's visibility publicly only once it has read the sheet, which may be the damaged one.
    for index, (name, hidden) in enumerate(zip(book.sheet_names(), book._sheet_visibility, strict=True)):
        yield Sheet(name, not hidden, partial(_read, book, index, formatter, budget))
