"""Writes the review sheet: each table in full, with its candidates on the rows to its left."""

import re
from collections import defaultdict
from collections.abc import Iterable
from math import ceil
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from fewtab.authoring.drafting import Candidates, answer_cell, answer_text
from fewtab.problems.base import name_set
from fewtab.problems.example import Example, TaskName
from fewtab.tables.table import Table

# Each column's name, with its Chinese name and its width.
COLUMNS = {
    "id": ("编号", 16),
    "task": ("任务", 12),
    "text": ("候选", 40),
    "label": ("答案", 20),
    "verdict": ("结论", 14),
    "rewrite": ("改写", 30),
}
CHOICES = ("accept 通过", "rewrite 改写", "reject 拒绝")
_TABLE_COLUMN = len(COLUMNS) + 2
_LINE, _TALLEST_ROW = 16, 409  # points
_GUIDE = (
    "Give each candidate on the first sheet a verdict. Its table is to the right, with answers in green.",
    "accept: the text reads well, and the label is right for it.",
    "rewrite: put a better text under rewrite. It must fit the same label.",
    "reject: the label is wrong, or the text cannot be mended.",
    "The label is, for qa, the answer; for verification, whether the text is true; for schema, the columns involved.",
    "Leave id and label as they are. Save your own copy under your name, as XLSX or CSV.",
    "",
    "请在第一张工作表中为每条候选填写结论。对应的表格在右侧，答案单元格标为绿色。",
    "通过：文字通顺，答案正确。",
    "改写：在“改写”列写出更好的文字，答案须保持不变。",
    "拒绝：答案有误，或文字无法修改。",
    "qa：答案是单元格。verification：答案是陈述是否符合表格。schema：答案是问题涉及的列。",
    "请勿改动编号和答案。完成后以自己的名字另存为 XLSX 或 CSV。",
)
_BOLD, _WRAPPED = Font(bold=True), Alignment(wrap_text=True, vertical="top")
_HEADER, _ANSWER, _BLANK = (PatternFill("solid", fgColor=colour) for colour in ("D9E1F2", "C6EFCE", "FFF9DB"))
_LIKE_AN_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")  # XLSX reads _x0020_ as a space


def shown_cells(task: TaskName, candidate: Example) -> dict[str, str]:
    """What the sheet has on a candidate's row, by column."""
    text, label = printable(candidate.text), printable(_label(candidate))
    return {"id": candidate.query_id, "task": task, "text": text, "label": label}


def _label(candidate: Example) -> str:
    """The label in words. On opening a CSV copy, a spreadsheet would convert a bare number, date or truth value."""
    if answer_cell(candidate):
        return f"→ {answer_text(candidate)[:200]}"
    if isinstance(candidate.label, bool):
        return "true 符合" if candidate.label else "false 不符"
    return " ".join(f"[{name}]" for name in sorted(name_set(candidate.label)))


def printable(text: str) -> str:
    """`text` on one line, without the control characters that XLSX cannot hold."""
    return " ".join(re.sub("[\ufffe\uffff]", " ", ILLEGAL_CHARACTERS_RE.sub(" ", text)).split())


def write_sheet(path: Path, candidates: Candidates) -> None:
    book = Workbook()
    sheet, guide = book.worksheets[0], book.create_sheet("guide 说明")
    sheet.title, sheet.freeze_panes = "review 审核", "A2"
    by_table = defaultdict(list)
    for task, examples in candidates.items():
        for example in examples:
            by_table[example.table].append((task, example))
    widths = [width for _, width in COLUMNS.values()] + [2] + [18] * max(table.width for table in by_table)
    for column, width in enumerate(widths, 1):
        sheet.column_dimensions[get_column_letter(column)].width = width
    for column, (name, (chinese, _)) in enumerate(COLUMNS.items(), 1):
        _put(sheet, 1, column, f"{name} {chinese}", font=_BOLD, fill=_HEADER)
    _put(sheet, 1, _TABLE_COLUMN, "table 表格", font=_BOLD, fill=_HEADER)
    top = 2
    for table, listed in by_table.items():
        top = max(_put_table(sheet, top, table), _put_candidates(sheet, top, listed)) + 2
    menu = DataValidation(type="list", formula1=f'"{",".join(CHOICES)}"', allow_blank=True)
    verdicts = get_column_letter(list(COLUMNS).index("verdict") + 1)
    menu.add(f"{verdicts}2:{verdicts}{top}")
    sheet.add_data_validation(menu)
    guide.column_dimensions["A"].width = 110
    for row, line in enumerate(_GUIDE, 1):
        _put(guide, row, 1, line)
    book.save(path)


def _put_table(sheet: Any, top: int, table: Table) -> int:
    """Writes the title on row `top` and the grid below it. Returns the last row."""
    title = " / ".join(dict.fromkeys(filter(None, [table.title, table.section])))
    _put(sheet, top, _TABLE_COLUMN, title, font=_BOLD, alignment=Alignment())
    for row, cells in enumerate(table.grid):
        style = {"font": _BOLD, "fill": _HEADER} if row < table.header_rows else {}
        for column, text in enumerate(cells, _TABLE_COLUMN):
            _put(sheet, top + 1 + row, column, text, **style)
    return top + len(table.grid)


def _put_candidates(sheet: Any, top: int, candidates: Iterable[tuple[TaskName, Example]]) -> int:
    """A question goes on its answer's row, or the next free one, so that a tall table needs no scrolling."""
    taken: set[int] = set()
    for task, candidate in candidates:
        row = top + 1
        if answer := answer_cell(candidate):
            row += candidate.table.header_rows + answer[0]
            sheet.cell(row, _TABLE_COLUMN + answer[1]).fill = _ANSWER
        while row in taken:
            row += 1
        taken.add(row)
        shown = shown_cells(task, candidate)
        for column, name in enumerate(COLUMNS, 1):
            _put(sheet, row, column, shown.get(name, ""), **({} if name in shown else {"fill": _BLANK}))
    return max(taken)


def _put(sheet: Any, row: int, column: int, text: str, **style: Any) -> None:
    cell = sheet.cell(row, column)
    if text := printable(text):
        cell.value = _LIKE_AN_ESCAPE.sub("_x005F_", text)
        cell.data_type = "s"  # openpyxl takes =A1 for a formula and #N/A for an error
        if "alignment" not in style:
            _make_room(sheet, row, column, text)
    # With the text format, the cell stays text when a reviewer edits it.
    for name, value in ({"number_format": "@", "alignment": _WRAPPED} | style).items():
        setattr(cell, name, value)


def _make_room(sheet: Any, row: int, column: int, text: str) -> None:
    """Sets the row's height to fit the wrapped text, which not every spreadsheet program does on opening."""
    length = sum(1.1 if character.isascii() else 2.1 for character in text)
    lines = ceil(length / (sheet.column_dimensions[get_column_letter(column)].width - 1))
    sheet.row_dimensions[row].height = min(_TALLEST_ROW, max(sheet.row_dimensions[row].height or 0, _LINE * lines))
