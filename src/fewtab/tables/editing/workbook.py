"""Fills XLSX workbooks. A value is stored as its column's are, and marked; every other cell stays as it was."""

import re
from bisect import bisect, bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from datetime import datetime
from io import BytesIO
from itertools import islice
from pathlib import Path

from fewtab.errors import FewtabError
from fewtab.tables.editing.archive import SheetXml, child, reference, section
from fewtab.tables.editing.edit import Edit, as_number
from fewtab.tables.files.limits import decoding
from fewtab.tables.files.workbooks.archive import Element
from fewtab.tables.files.workbooks.number_formats import BUILTIN_FORMATS, EPOCH_1900, EPOCH_1904, formatter
from fewtab.tables.table import Position, Table
from fewtab.tables.values import parse_date

MAX_ROWS, MAX_COLUMNS, MAX_CELL_CHARACTERS = 1_048_576, 16_384, 32_767  # Excel's limits
_MARK = "FFFFF2CC"  # pale yellow
_NEIGHBOURS = 50  # the rows above and below that are searched for the column's format
# What XML cannot hold is written as _x001B_, and so is the underscore of a text that looks like such an escape.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_DIGITS = re.compile(r"-?[0-9][0-9,]*(?:\.[0-9]+)?")


def locked_cells(path: Path, name: str, positions: Iterable[Position]) -> set[Position]:
    """Those of the positions that only look empty: formulas that give no text, and cells under a merged one."""
    with decoding("XLSX workbook"):
        xml, positions = SheetXml(path.read_bytes(), name), set(positions)
        formulas = {p for p in positions if p in xml.cells and xml.cells[p].find("{*}f") is not None}
        arrays = [formula.get("ref") for formula in xml.sheet.iter("{*}f") if formula.get("t") == "array"]
        merges = [merge.get("ref") for merge in xml.sheet.iter("{*}mergeCell")]
        corners = {_bounds(merge)[:2] for merge in merges}
        return formulas | _within(arrays, positions) | (_within(merges, positions) - corners)


def copy_filled(source: Path, table: Table, edits: Sequence[Edit], out: Path) -> None:
    assert table.source_map
    with decoding("XLSX workbook"):
        sheet = _Sheet(source.read_bytes(), table.source_map.sheet)
        sheet.fill({edit.place(table): edit for edit in edits}, transposed=table.source_map.transposed)
    sheet.save(out)


def check_fits(table: Table) -> None:
    """Refuses a table that a sheet would cut."""
    for size, limit, name in ((len(table.grid), MAX_ROWS, "rows"), (table.width, MAX_COLUMNS, "columns")):
        if size > limit:
            raise FewtabError(f"a sheet holds {limit:,} {name}, and the table has {size:,}; write .csv instead")
    for row, texts in enumerate(table.grid, 1):
        for column, text in enumerate(texts, 1):
            _check_length(text, (row, column))


def export(table: Table, edits: Sequence[Edit], name: Path, out: Path) -> None:
    """Writes the table alone. A text is stored as a number only if it reads back the same."""
    from openpyxl import Workbook

    book, empty = Workbook(), BytesIO()
    book.save(empty)
    sheet = _Sheet(empty.getvalue(), book.sheetnames[0])
    for row, texts in enumerate(table.grid, 1):
        for column, text in enumerate(texts, 1):
            if text:
                number = as_number(text)
                sheet.store((row, column), number if number is not None and f"{number:.15g}" == text else text)
    for top, left, bottom, right in table.merges:
        area = f"{reference((top + 1, left + 1))}:{reference((bottom + 1, right + 1))}"
        child(section(sheet.sheet, "mergeCells"), "mergeCell", ref=area)
    sheet.sheet.find("{*}dimension").set("ref", f"A1:{reference((len(table.grid), table.width))}")
    sheet.fill({(table.header_rows + e.cell[0] + 1, e.cell[1] + 1): e for e in edits}, transposed=False)
    sheet.save(out)


class _Sheet(SheetXml):
    def __init__(self, content: bytes, name: str) -> None:
        super().__init__(content, name)
        self._epoch = EPOCH_1904 if self.book.xpath("*[@date1904='1' or @date1904='true']") else EPOCH_1900
        styles = self.book if self.styles is None else self.styles  # the workbook part has none of these
        self._cell_styles, self._fills = styles.findall("{*}cellXfs/{*}xf"), styles.find("{*}fills")
        self._codes = {each.get("numFmtId"): each.get("formatCode") for each in styles.findall("{*}numFmts/{*}numFmt")}
        self._marked_styles: dict[tuple[str, str], str] = {}

    def store(self, position: Position, value: str | float) -> None:
        cell = self.cell(position)
        del cell[:]
        if isinstance(value, str):  # an inline string is never a formula, whatever it starts with
            _check_length(value, position)
            cell.set("t", "inlineStr")
            text = child(child(cell, "is"), "t")
            text.text = _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", value)
            if value != value.strip():
                text.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
        else:
            cell.set("t", "n")
            child(cell, "v").text = f"{value:.15g}"

    def fill(self, edits: Mapping[Position, Edit], *, transposed: bool) -> None:
        """Stores each value on a yellow ground, with its note as the prompt that shows when the cell is selected."""
        for position, edit in edits.items():
            value, format_id = self._typed(position, edit.value, transposed)
            self.store(position, value)
            self._mark(self.cells[position], format_id)
        ruled = (area for rule in self.sheet.iter("{*}dataValidation") for area in rule.get("sqref", "").split())
        if prompted := sorted(edits.keys() - _within(ruled, edits)):  # a cell may have one rule only
            rules, options = section(self.sheet, "dataValidations"), {"allowBlank": "1", "showInputMessage": "1"}
            for place in prompted:
                prompt = {"promptTitle": "fewtab", "prompt": edits[place].note, "sqref": reference(place)}
                child(rules, "dataValidation", **options, **prompt)
            rules.set("count", str(len(rules)))
        if edits:  # formulas that use the filled cells have stale values
            section(self.book, "calcPr").set("fullCalcOnLoad", "1")

    def _style(self, cell: Element) -> Element | None:
        """None if the workbook has no styles."""
        index = int(cell.get("s", 0))
        return self._cell_styles[index if index < len(self._cell_styles) else 0] if self._cell_styles else None

    def _format(self, cell: Element) -> tuple[str, str]:
        """The id and the code of the cell's number format."""
        format_id = "0" if (style := self._style(cell)) is None else style.get("numFmtId") or "0"
        return format_id, self._codes.get(format_id) or BUILTIN_FORMATS.get(int(format_id), "General")

    def _typed(self, position: Position, text: str, transposed: bool) -> tuple[str | float, str]:
        """The value to store and its format's id. A number or date takes the format of the column's nearest one."""
        row, column = position
        steps = (side * step for step in range(1, _NEIGHBOURS) for side in (1, -1))
        around = (self.cells.get((row, column + step) if transposed else (row + step, column)) for step in steps)
        filled = (c for c in around if c is not None and (c.findtext("{*}v") or c.find("{*}is") is not None))
        nearest = list(islice(filled, 3))
        numeric = [cell for cell in nearest if cell.get("t", "n") in ("n", "d")]
        cell_format = self._format(self.cell(position))
        format_id, code = self._format(numeric[0]) if numeric and cell_format[1] == "General" else cell_format
        holds_text = code == "@" or (len(nearest) > 1 and not numeric)
        number = None if holds_text else _stored_number(text, code, self._epoch)
        return (text, cell_format[0]) if number is None else (number, format_id)

    def _mark(self, cell: Element, format_id: str) -> None:
        """Gives the cell a copy of its style, with the yellow fill and this number format."""
        if (style := self._style(cell)) is None or self._fills is None:
            return
        if not self._marked_styles:
            child(child(child(self._fills, "fill"), "patternFill", patternType="solid"), "fgColor", rgb=_MARK)
            self._fills.set("count", str(len(self._fills)))
        if (key := (cell.get("s", "0"), format_id)) not in self._marked_styles:
            styles, marked = style.getparent(), deepcopy(style)
            marked.attrib.update({"fillId": str(len(self._fills) - 1), "applyFill": "1"})
            marked.attrib.update({"numFmtId": format_id, "applyNumberFormat": "1"})
            styles.append(marked)
            styles.set("count", str(len(styles)))
            self._marked_styles[key] = str(len(styles) - 1)
        cell.set("s", self._marked_styles[key])


def _stored_number(text: str, code: str, epoch: datetime) -> float | None:
    """The number that means `text` under the number format `code`, if there is one."""
    from openpyxl.styles.numbers import is_date_format

    if is_date_format(code):
        year, month, day = parse_date(text) or (0, 0, 0)
        with suppress(ValueError):  # there is no such day
            if year and month and day and year > 1904 and ":" not in text:
                return (datetime(year, month, day) - epoch).days
        return None
    if "%" in code:
        amount = as_number(text.removesuffix("%")) if text.endswith("%") else None
        return None if amount is None else amount / 100
    if (amount := as_number(text)) is not None:
        return amount
    amount = as_number(digits[0]) if (digits := _DIGITS.search(text)) else None  # 90元, where the format adds 元
    return amount if amount is not None and formatter(code, epoch)(amount) == text else None


def _check_length(text: str, position: Position) -> None:
    """Excel counts UTF-16 code units, so an emoji is two characters."""
    if 2 * len(text) > MAX_CELL_CHARACTERS:
        length = len(text.encode("utf-16-le", "surrogatepass")) // 2
        if length > MAX_CELL_CHARACTERS:
            raise FewtabError(
                f"a cell holds {MAX_CELL_CHARACTERS:,} characters, and {reference(position)} has {length:,};"
                " write .csv instead"
            )


def _bounds(area: str) -> tuple[int, int, int, int]:
    """The top, left, bottom and right of B2:C5, B2, B:C or 2:5."""
    from openpyxl.utils.cell import range_boundaries

    left, top, right, bottom = range_boundaries(area)
    return top or 1, left or 1, bottom or MAX_ROWS, right or MAX_COLUMNS


def _within(areas: Iterable[str], positions: Iterable[Position]) -> set[Position]:
    """The positions that lie in any of the areas."""
    rows_by_column = defaultdict(list)
    for row, column in sorted(positions):
        rows_by_column[column].append(row)
    columns, found = sorted(rows_by_column), set[Position]()
    for top, left, bottom, right in map(_bounds, areas):
        for column in columns[bisect_left(columns, left) : bisect(columns, right)]:
            rows = rows_by_column[column]
            inside = slice(bisect_left(rows, top), bisect(rows, bottom))
            found.update((row, column) for row in rows[inside])
            del rows[inside]
    return found
