"""OpenDocument spreadsheets, zipped (.ods) or flat (.fods)."""

import re
from collections.abc import Iterator

from fewtab.errors import FewtabError
from fewtab.tables.files.cells import float_text
from fewtab.tables.files.limits import FileBudget, TooLargeError
from fewtab.tables.files.workbooks.archive import (
    PASSWORD_PROTECTED,
    Archive,
    Element,
    attributes,
    chunked,
    elements,
    local_name,
)
from fewtab.tables.files.workbooks.grid import MAX_COLUMNS, GridBuilder, Sheet, shown_text
from fewtab.tables.files.workbooks.number_formats import EPOCH_1900, date_text, formatter

_SHOWN_NUMBER = re.compile(r'([^\d"]*?)([.,]?\d(?:[\d.,\s\']*\d)?)([^\d"]*)')


def _paragraph(element: Element) -> str:
    """The text of a paragraph or of a span within it. A run of spaces is stored as a count."""
    match local_name(element):
        case "s":
            return " " * min(int(attributes(element).get("c", 1)), 100)
        case "tab":
            return "\t"
        case "line-break":
            return "\n"
        case "annotation":
            return ""
    return (element.text or "") + "".join(_paragraph(child) + (child.tail or "") for child in element)


def _number_text(value: float, shown: str, is_percentage: bool) -> str:
    """The exact value, in the format that its shown text implies. A scaled value, as in 12.3万, stays as shown."""
    match = _SHOWN_NUMBER.fullmatch(shown)
    if not match:
        is_plain = not shown.strip("#-– ") or re.search(r"\dE[+-]?\d|\d/\d", shown)
        return formatter("0%" if is_percentage else "")(value) if is_plain else shown
    prefix, number, suffix = match.groups()
    groups = re.split(r"\D", number)
    digits, amount = "".join(groups), abs(value) * (100 if is_percentage else 1)
    for decimals in (len(groups[-1]), 0) if len(groups) > 1 else (0,):  # the last mark is a point, or is not
        if len(digits) < 30 and abs(int(digits) / 10**decimals - amount) <= 0.51 / 10**decimals + amount * 1e-14:
            zeros = len(digits) - decimals if digits.startswith("0") else 1
            code = f"{'0' * max(zeros, 1)}.{'0' * decimals}".rstrip(".") + "%" * is_percentage
            return formatter(f'"{prefix}"{code}"{suffix.replace("%", "").rstrip() if is_percentage else suffix}"')(
                value
            )
    return shown


def _cell_text(cell: Element, given: dict[str, str]) -> str:
    shown = shown_text("\n".join(map(_paragraph, cell.iterchildren("{*}p", "{*}h"))))
    kind = given.get("value-type")
    if kind in ("float", "currency", "percentage") and "value" in given:
        return _number_text(float(given["value"]), shown, kind == "percentage")
    if kind == "date" and "date-value" in given:
        return date_text(float_text, EPOCH_1900, given["date-value"].partition(".")[0])
    if kind == "boolean":
        return given.get("boolean-value", shown).upper()
    formula = "" if kind else given.get("formula", "").removeprefix("of:")  # one that was never computed
    return shown or shown_text(given.get("string-value") or given.get("time-value") or formula)


def _add_row(grid: GridBuilder, element: Element, row: int, height: int) -> None:
    column, cells = 1, dict[int, str]()
    for cell in element.iterchildren("{*}table-cell", "{*}covered-table-cell"):
        given = attributes(cell)
        width = max(1, int(given.get("number-columns-repeated", 1)))
        if local_name(cell) == "table-cell" and (text := _cell_text(cell, given)):
            if column + width - 1 > MAX_COLUMNS:
                raise TooLargeError(f"it is past the limit of {MAX_COLUMNS:,} columns")
            cells |= dict.fromkeys(range(column, column + width), text)
            spans = int(given.get("number-rows-spanned", 1)), int(given.get("number-columns-spanned", 1))
            if spans != (1, 1):
                grid.merges.append((row, column, row + spans[0] - 1, column + spans[1] - 1))
        column += width
    grid.add_row(row, cells, height)


def _content(content: bytes, budget: FileBudget) -> Iterator[bytes]:
    if not content.startswith(b"PK"):
        return chunked(content)
    archive, manifest = Archive(content, budget), "META-INF/manifest.xml"
    if manifest in archive and list(elements(archive.chunks(manifest), "encryption-data")):
        raise FewtabError(PASSWORD_PROTECTED)
    return archive.chunks("content.xml")


def sheets(content: bytes, budget: FileBudget) -> Iterator[Sheet]:
    """All sheets lie in one XML document, so their cells are collected here in one pass."""
    hidden_styles, table, row = set(), None, 1
    for element in elements(_content(content, budget), "table-row", "table-properties"):
        if local_name(element) == "table-properties":
            if attributes(element).get("display") == "false":
                hidden_styles.add(attributes(element.getparent()).get("name"))
            continue
        parent = next(element.iterancestors("{*}table"))
        if local_name(parent.getparent()) != "spreadsheet":  # a table within a chart or a text
            continue
        if parent is not table:
            table, row, given = parent, 1, attributes(parent)
            grid = GridBuilder(given.get("name", ""), budget)
            yield Sheet(grid.name, given.get("style-name", "") not in hidden_styles, grid.build)
        height = max(1, int(attributes(element).get("number-rows-repeated", 1)))
        _add_row(grid, element, row, height)
        row += height
