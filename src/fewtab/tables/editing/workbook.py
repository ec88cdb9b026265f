"""Filling XLSX workbooks: typed values in the column's format, marked, and every other cell as it was."""

import re
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import replace
from datetime import datetime
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format
from openpyxl.utils.cell import range_boundaries
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, to_excel

from fewtab.tables.editing.archive import Element, Parts, child, section
from fewtab.tables.editing.edit import Edit, as_number
from fewtab.tables.files.workbooks.number_formats import EAST_ASIAN_DATES
from fewtab.tables.source_map import SourceMap, column_letters
from fewtab.tables.table import Position, Table
from fewtab.tables.values import parse_date

_MARK = "FFFFF2CC"  # pale yellow
_NEIGHBOURS = 50  # rows up and down
# The format fixes the order of a part's elements. These are the ones that come after those that we add.
_AFTER_VALIDATIONS = (
    "hyperlinks printOptions pageMargins pageSetup headerFooter rowBreaks colBreaks customProperties cellWatches"
    " ignoredErrors smartTags drawing legacyDrawing legacyDrawingHF drawingHF picture oleObjects AlternateContent"
    " controls webPublishItems tableParts extLst"
)
_AFTER_CALCULATION = (
    "oleSize customWorkbookViews pivotCaches smartTagPr smartTagTypes webPublishing fileRecoveryPr webPublishObjects"
    " extLst"
)


def _covers(reference: str, place: Position) -> bool:
    left, top, right, bottom = range_boundaries(reference)
    return (top or 1) <= place[0] <= (bottom or place[0]) and (left or 1) <= place[1] <= (right or place[1])


def locked_cells(path: Path, sheet: str) -> Callable[[Position], bool]:
    """Tells which cells only look empty: formulas that give no text, and those under a merged cell."""
    with ZipFile(path) as archive:
        parts = Parts(archive, sheet)
    formulas = {place for place, cell in parts.cells.items() if cell.find("{*}f") is not None}
    arrays = [formula.get("ref") for formula in parts.sheet.iter("{*}f") if formula.get("t") == "array"]
    merges = [range_boundaries(merge.get("ref")) for merge in parts.sheet.iter("{*}mergeCell")]

    def is_locked(place: Position) -> bool:
        row, column = place
        under = (
            left <= column <= right and top <= row <= bottom and place != (top, left)
            for left, top, right, bottom in merges
        )
        return place in formulas or any(under) or any(_covers(reference, place) for reference in arrays)

    return is_locked


class _Sheet(Parts):
    def __init__(self, archive: ZipFile, sheet: str) -> None:
        super().__init__(archive, sheet)
        self.marked: dict[tuple[str, str], str] = {}
        self.checked = [ref for rule in self.sheet.iter("{*}dataValidation") for ref in rule.get("sqref", "").split()]

    def _cell(self, place: Position) -> Element:
        row, column = place
        if row not in self.rows:
            self.rows[row] = child(self.sheet.find("{*}sheetData"), "row", r=str(row))
            if later := [number for number in self.rows if number > row]:
                self.rows[min(later)].addprevious(self.rows[row])
        if place not in self.cells:
            line = self.rows[row]
            columns = (
                span for span in self.sheet.iter("{*}col") if int(span.get("min")) <= column <= int(span.get("max"))
            )
            style = line.get("s") if line.get("customFormat") in ("1", "true") else next(columns, line).get("style")
            own = {x: cell for (y, x), cell in self.cells.items() if y == row}
            for x, cell in own.items():
                cell.set("r", f"{column_letters(x)}{row}")
            self.cells[place] = child(line, "c", r=f"{column_letters(column)}{row}", s=style or "0")
            line.insert(sum(x < column for x in own), self.cells[place])
            line.attrib.pop("spans", None)
        return self.cells[place]

    def _format(self, cell: Element) -> tuple[str, str]:
        """The id and the code of its number format."""
        if self.styles is None:
            return "0", "General"
        number = self.styles.find("{*}cellXfs")[int(cell.get("s", 0))].get("numFmtId", "0")
        own = {found.get("numFmtId"): found.get("formatCode") for found in self.styles.findall("{*}numFmts/{*}numFmt")}
        return number, own.get(number) or (
            "yyyy-m-d" if int(number) in EAST_ASIAN_DATES else BUILTIN_FORMATS.get(int(number), "General")
        )

    def _typed(self, place: Position, value: str, transposed: bool) -> tuple[float | None, str]:
        """A number or date is stored as one, in the format of its column's nearest value, unless that is text."""
        row, column = place
        steps = (side * step for step in range(1, _NEIGHBOURS) for side in (1, -1))
        around = (self.cells.get((row, column + step) if transposed else (row + step, column)) for step in steps)
        near = [
            cell for cell in around if cell is not None and (cell.findtext("{*}v") or cell.find("{*}is") is not None)
        ][:3]
        numeric = [cell for cell in near if cell.get("t", "n") == "n"]
        own = self._format(self.cells[place])
        number, code = own if own[1] != "General" or not numeric else self._format(numeric[0])
        if code == "@" or (not numeric and len(near) > 1):
            return None, own[0]
        if is_date_format(code):
            year, month, day = parse_date(value) or (0, 0, 0)
            old = self.book.xpath("//*[@date1904='1' or @date1904='true']")
            if year and month and day and year > 1904:
                return to_excel(datetime(year, month, day), MAC_EPOCH if old else WINDOWS_EPOCH), number
            return None, own[0]
        amount = as_number(value.removesuffix("%") if "%" in code else value)
        if amount is None or ("%" in code and not value.endswith("%")):
            return None, own[0]
        return float(f"{amount}e-2") if "%" in code else amount, number

    def _mark(self, cell: Element, number_format: str) -> None:
        """Its own style, on a yellow ground."""
        if self.styles is None:
            return
        key, formats, fills = (cell.get("s", "0"), number_format), *map(self.styles.find, ("{*}cellXfs", "{*}fills"))
        if not self.marked:
            child(child(child(fills, "fill"), "patternFill", patternType="solid"), "fgColor", rgb=_MARK)
            fills.set("count", str(len(fills)))
        if key not in self.marked:
            formats.append(style := deepcopy(formats[int(key[0])]))
            style.attrib.update(
                {"fillId": str(len(fills) - 1), "applyFill": "1", "numFmtId": number_format, "applyNumberFormat": "1"}
            )
            formats.set("count", str(len(formats)))
            self.marked[key] = str(len(formats) - 1)
        cell.set("s", self.marked[key])

    def write(self, place: Position, edit: Edit, transposed: bool) -> None:
        cell = self._cell(place)
        del cell[:]
        number, number_format = self._typed(place, edit.value, transposed)
        cell.set("t", "inlineStr" if number is None else "n")
        if number is None:  # an inline string is never a formula, whatever it starts with
            text = re.sub(r"_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", ILLEGAL_CHARACTERS_RE.sub("", edit.value))
            child(child(cell, "is"), "t").text = text
        else:
            child(cell, "v").text = f"{number:.15g}"
        self._mark(cell, number_format)
        if not any(_covers(reference, place) for reference in self.checked):  # a cell may have one rule only
            rules = section(self.sheet, "dataValidations", _AFTER_VALIDATIONS)
            reference = f"{column_letters(place[1])}{place[0]}"
            child(
                rules,
                "dataValidation",
                allowBlank="1",
                showInputMessage="1",
                promptTitle="fewtab",
                prompt=edit.note,
                sqref=reference,
            )
            rules.set("count", str(len(rules)))


def copy_filled(source: Path | BytesIO, table: Table, edits: Sequence[Edit], out: Path) -> None:
    assert table.source_map
    with ZipFile(source) as archive:
        sheet = _Sheet(archive, table.source_map.sheet)
        for edit in edits:
            sheet.write(edit.place(table), edit, table.source_map.transposed)
        if edits:  # formulas that use the filled cells have stale values
            section(sheet.book, "calcPr", _AFTER_CALCULATION).set("fullCalcOnLoad", "1")
        sheet.save(out)


def export(table: Table, edits: Sequence[Edit], out: Path) -> None:
    book, unfilled = Workbook(), BytesIO()
    sheet = book.worksheets[0]
    for row, cells in enumerate(table.grid, 1):
        for column, text in enumerate(cells, 1):
            if text:
                number = as_number(text)
                if number is not None and str(number) == text:
                    sheet.cell(row, column, number)
                else:
                    sheet.cell(row, column, ILLEGAL_CHARACTERS_RE.sub("", text)).data_type = "s"
    for top, left, bottom, right in table.merges:
        sheet.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
    book.save(unfilled)
    source_map = SourceMap(range(1, len(table.grid) + 1), range(1, table.width + 1), sheet=sheet.title)
    copy_filled(unfilled, replace(table, source_map=source_map), edits, out)
