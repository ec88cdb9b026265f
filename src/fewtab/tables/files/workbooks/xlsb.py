"""XLSB workbooks: the parts of an XLSX archive, as binary records ([MS-XLSB] 2.1.4)."""

from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import partial
from struct import pack, unpack, unpack_from

from fewtab.tables.files.limits import FileBudget
from fewtab.tables.files.workbooks.archive import OfficePackage
from fewtab.tables.files.workbooks.grid import ERROR_TEXTS, MAX_COLUMNS, GridBuilder, Sheet, shown_text
from fewtab.tables.files.workbooks.number_formats import EPOCH_1900, EPOCH_1904, style_formatters
from fewtab.tables.table import Table


class Record(IntEnum):
    ROW = 0
    SHARED_STRING = 19
    NUMBER_FORMAT = 44
    STYLE = 47
    END_SHEET_DATA = 146
    WORKBOOK_PROPERTIES = 153
    SHEET = 156
    MERGE = 176
    BEGIN_CELL_STYLES = 617


# What each type of cell record holds. Types 8 to 11 are the results of formulas.
_CELLS = {1: "blank", 2: "rk", 3: "error", 4: "bool", 5: "real", 6: "string", 7: "shared", 62: "rich string"}
_CELLS |= {8: "string", 9: "real", 10: "bool", 11: "error"}
_NEXT_CELLS = {number + 11: _CELLS[number] for number in range(1, 8)}  # these have no column: each follows the last


def _varint(data: bytes, offset: int) -> tuple[int, int]:
    """A number of up to four 7-bit groups, and the offset after it."""
    value = 0
    for shift in (0, 7, 14, 21):
        byte, offset = data[offset], offset + 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return value, offset


def _records(chunks: Iterable[bytes], budget: FileBudget) -> Iterator[tuple[int, bytes]]:
    """Each record's type and body."""
    data, offset = b"".join(chunks), 0
    while offset < len(data):
        kind, offset = _varint(data, offset)
        size, offset = _varint(data, offset)
        if offset + size > len(data):
            raise ValueError("it ends within a record")
        if not size:  # a real part has few empty records, but millions of them zip to nothing
            budget.charge(cells=8)
        yield kind, data[offset : offset + size]
        offset += size


def _string(body: bytes, offset: int) -> tuple[str, int]:
    """A UTF-16 string that follows its length, and the offset after it. A length of -1 stands for no string."""
    end = offset + 4 + 2 * max(0, unpack_from("<i", body, offset)[0])
    return body[offset + 4 : end].decode("utf-16-le", "replace"), end


def _rk_number(packed: int) -> float:
    """Bit 0 divides by 100. Bit 1 makes the other 30 bits an integer, and not the top of a double."""
    value = float(packed >> 2) if packed & 2 else unpack("<d", pack("<Ii", 0, packed & ~3))[0]
    return value / 100 if packed & 1 else value


class _Workbook:
    def __init__(self, content: bytes, budget: FileBudget) -> None:
        self.package, self.budget = OfficePackage(content, budget, ".bin"), budget
        self.entries: list[tuple[str, bool, str]] = []  # each sheet's name, whether it is visible, and its link
        epoch = EPOCH_1900
        for kind, body in self._part(self.package.workbook):
            if kind == Record.SHEET:
                link, offset = _string(body, 8)
                self.entries.append((_string(body, offset)[0], body[0] == 0, link))
            elif kind == Record.WORKBOOK_PROPERTIES and body[0] & 1:
                epoch = EPOCH_1904
        self.formatter = style_formatters(*self._styles(), epoch)
        items = self._part(self.package.find("sharedStrings"))
        self.strings = [shown_text(_string(body, 1)[0]) for kind, body in items if kind == Record.SHARED_STRING]

    def _part(self, part: str | None) -> Iterator[tuple[int, bytes]]:
        return _records(self.package.chunks(part) if part else (), self.budget)

    def _styles(self) -> tuple[list[int], dict[int, str]]:
        format_ids, codes, in_cell_styles = [], {}, False
        for kind, body in self._part(self.package.find("styles")):
            if kind == Record.NUMBER_FORMAT:
                codes[unpack_from("<H", body)[0]] = _string(body, 2)[0]
            elif kind == Record.STYLE and in_cell_styles:
                format_ids.append(unpack_from("<H", body, 2)[0])
            in_cell_styles |= kind == Record.BEGIN_CELL_STYLES
        return format_ids, codes

    def _cell_text(self, holds: str, body: bytes) -> str:
        """`body` is three bytes of style, one of flags, and the value."""
        match holds:
            case "rk" | "real":
                value = _rk_number(unpack_from("<i", body, 4)[0]) if holds == "rk" else unpack_from("<d", body, 4)[0]
                return self.formatter(int.from_bytes(body[:3], "little"))(value)
            case "shared":
                return self.strings[unpack_from("<I", body, 4)[0]]
            case "string" | "rich string":
                return shown_text(_string(body, 4 if holds == "string" else 5)[0])
            case "bool":
                return "TRUE" if body[4] else "FALSE"
            case "error":
                return ERROR_TEXTS.get(body[4], "#N/A")
        return ""

    def read(self, name: str, link: str) -> Table:
        grid, row, column, is_whole = GridBuilder(name, self.budget), 0, 0, False
        cells: dict[int, str] = {}  # of the current row
        for kind, body in _records(self.package.sheet_chunks(link), self.budget):
            if kind == Record.ROW:
                grid.add_row(row, cells)
                row, column, cells = unpack_from("<I", body)[0] + 1, 0, {}
            elif kind in _CELLS:
                column = unpack_from("<I", body)[0] + 1
                cells[column] = self._cell_text(_CELLS[kind], body[4:])
            elif kind in _NEXT_CELLS:
                column += 1
                cells[column] = self._cell_text(_NEXT_CELLS[kind], body)
            elif kind == Record.MERGE:
                top, bottom, left, right = unpack_from("<4I", body)
                grid.merges.append((top + 1, left + 1, bottom + 1, right + 1))
            if column > MAX_COLUMNS:
                raise ValueError(f"row {row} runs past column {MAX_COLUMNS:,}")
            is_whole |= kind == Record.END_SHEET_DATA
        if not is_whole:
            raise ValueError("its cells are cut short")
        grid.add_row(row, cells)
        return grid.build()


def sheets(content: bytes, budget: FileBudget) -> Iterator[Sheet]:
    book = _Workbook(content, budget)
    for name, visible, link in book.entries:
        if book.package.has_cells(link):
            yield Sheet(name, visible, partial(book.read, name, link))
