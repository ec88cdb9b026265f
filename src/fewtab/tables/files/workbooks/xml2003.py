"""XML Spreadsheet 2003, which many reporting systems export under the suffix .xls."""

from collections.abc import Iterator
from contextlib import suppress

from fewtab.tables.files.limits import FileBudget
from fewtab.tables.files.workbooks.archive import Element, attributes, chunked, elements, local_name
from fewtab.tables.files.workbooks.grid import MAX_COLUMNS, GridBuilder, Sheet, shown_text
from fewtab.tables.files.workbooks.number_formats import EPOCH_1900, date_text, formatter

_NAMED_FORMATS = {
    **dict.fromkeys(("General Number", "Scientific", "Yes/No", "True/False", "On/Off"), ""),
    **dict.fromkeys(("Fixed", "Standard", "Currency"), "0.00"),
    **dict.fromkeys(("General Date", "Long Date", "Medium Date", "Short Date"), "yyyy-mm-dd"),
    **dict.fromkeys(("Medium Time", "Short Time"), "h:mm"),
    "Long Time": "h:mm:ss",
    "Euro Currency": '"€"0.00',
    "Percent": "0.00%",
}


def _cell_text(cell: Element, code: str) -> str:
    data = cell.find("{*}Data")
    if data is None:
        return shown_text(attributes(cell).get("Formula", ""))
    text = shown_text("".join(data.itertext()))
    match attributes(data).get("Type"):
        case "Number":
            with suppress(ValueError, OverflowError):  # some exporters call any text a number
                return text if text.isdigit() and not code else formatter(code)(float(text))
        case "DateTime":
            return date_text(formatter(code), EPOCH_1900, text)
        case "Boolean":
            return "FALSE" if text in ("0", "false") else "TRUE"
    return text


class _Worksheet:
    """One sheet as it is read. A row, column or cell follows the last one unless it has an `Index`."""

    def __init__(self, element: Element, budget: FileBudget) -> None:
        self.element, self.visible = element, True
        self.grid = GridBuilder(attributes(element).get("Name", ""), budget)
        self.column_styles: dict[int, str] = {}
        self.last_row = self.last_column = 0

    def add_column(self, given: dict[str, str]) -> None:
        first = max(int(given.get("Index", 0)), self.last_column + 1)
        self.last_column = min(first + max(0, int(given.get("Span", 0))), MAX_COLUMNS)
        self.column_styles |= dict.fromkeys(range(first, self.last_column + 1), given.get("StyleID", ""))

    def add_row(self, element: Element, codes: dict[str, str]) -> None:
        of_row = attributes(element)
        row, column, cells = int(of_row.get("Index", self.last_row + 1)), 0, {}
        self.last_row = row + int(of_row.get("Span", 0))
        for cell in element.iterchildren("{*}Cell"):
            given = attributes(cell)
            column = int(given.get("Index", column + 1))
            style = given.get("StyleID") or of_row.get("StyleID") or self.column_styles.get(column, "")
            cells[column] = _cell_text(cell, codes.get(style, ""))
            down, across = int(given.get("MergeDown", 0)), int(given.get("MergeAcross", 0))
            if down or across:
                self.grid.merges.append((row, column, row + down, column + across))
            column += across
        self.grid.add_row(row, cells)


def sheets(content: bytes, budget: FileBudget) -> Iterator[Sheet]:
    codes: dict[str, str] = {}  # the number format of each style
    found: list[_Worksheet] = []
    for element in elements(chunked(content.lstrip()), "Style", "Column", "Row", "Visible"):
        name, given = local_name(element), attributes(element)
        if name == "Style":
            number_format = element.find("{*}NumberFormat")
            inherited = codes.get(given.get("Parent", ""), "")
            code = inherited if number_format is None else attributes(number_format).get("Format", "")
            codes[given.get("ID", "")] = _NAMED_FORMATS.get(code, code)
            continue
        # These names also occur deeper, in page breaks and pivot tables.
        ancestors = list(element.iterancestors())
        if len(ancestors) != 3 or local_name(ancestors[1]) != "Worksheet":
            continue
        if not found or found[-1].element is not ancestors[1]:
            found.append(_Worksheet(ancestors[1], budget))
        if name == "Row":
            found[-1].add_row(element, codes)
        elif name == "Column":
            found[-1].add_column(given)
        else:
            found[-1].visible = "Hidden" not in (element.text or "")
    return (Sheet(sheet.grid.name, sheet.visible, sheet.grid.build) for sheet in found)
