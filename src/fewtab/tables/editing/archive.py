"""Edits one sheet of an XLSX archive as XML. Loading and saving it with openpyxl would lose its charts and more."""

from functools import cache
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from lxml import etree

from fewtab.tables.files.limits import FileBudget
from fewtab.tables.files.workbooks.archive import Element, OfficePackage, attributes, part_key
from fewtab.tables.files.workbooks.xlsx import cell_position
from fewtab.tables.source_map import column_letters
from fewtab.tables.table import Position

# The format fixes the order of a part's children. For each child that may be added, these come after it.
_FOLLOWERS = {
    "mergeCells": "pageMargins",  # it is only added to a new sheet
    "dataValidations": "hyperlinks printOptions pageMargins pageSetup headerFooter rowBreaks colBreaks customProperties"
    " cellWatches ignoredErrors smartTags drawing legacyDrawing legacyDrawingHF drawingHF picture oleObjects"
    " AlternateContent controls webPublishItems tableParts extLst",
    "calcPr": "oleSize customWorkbookViews pivotCaches smartTagPr smartTagTypes webPublishing fileRecoveryPr"
    " webPublishObjects extLst",
}


class SheetXml:
    """A sheet, its workbook and its styles as XML trees. Positions count from 1."""

    def __init__(self, content: bytes, name: str) -> None:
        self._content, self._trees = content, dict[str, Element]()
        self._package = OfficePackage(content, FileBudget(len(content)), ".xml")
        self.book = self._parse(self._package.workbook)
        links = {entry.get("name"): attributes(entry).get("id", "") for entry in self.book.iter("{*}sheet")}
        self.sheet = self._parse(self._package.links[links[name]].part)
        self.styles = self._parse(part) if (part := self._package.find("styles")) else None
        self.cells: dict[Position, Element] = {}
        self._data, self._rows = self.sheet.find("{*}sheetData"), dict[int, Element]()
        self._grown_rows: set[int] = set()
        self._column_style = cache(self._find_column_style)
        number = 0
        for row in self._data.iterchildren("{*}row"):  # a row or a cell may leave its position implicit
            number, column = int(row.get("r", number + 1)), 0
            for cell in row.iterchildren("{*}c"):
                number, column = cell_position(cell.get("r")) if cell.get("r") else (number, column + 1)
                self.cells[number, column] = cell
            self._rows[number] = row

    def _parse(self, part: str) -> Element:
        parser = etree.XMLParser(resolve_entities=False)
        for chunk in self._package.chunks(part):
            parser.feed(chunk)
        return self._trees.setdefault(part_key(part), parser.close())

    def _find_column_style(self, column: int) -> str:
        spans = self.sheet.iterfind("{*}cols/{*}col")
        return next((s.get("style", "0") for s in spans if int(s.get("min")) <= column <= int(s.get("max"))), "0")

    def cell(self, position: Position) -> Element:
        """The cell's element. A new one takes its row's or column's style, and `save` puts it in order."""
        if position not in self.cells:
            number, column = position
            if number not in self._rows:
                self._rows[number] = child(self._data, "row")
            row = self._rows[number]
            style = row.get("s", "0") if row.get("customFormat") in ("1", "true") else self._column_style(column)
            self.cells[position] = child(row, "c", s=style)
            self._grown_rows.add(number)
        return self.cells[position]

    def _sort(self) -> None:
        for position in sorted(position for position in self.cells if position[0] in self._grown_rows):
            self.cells[position].set("r", reference(position))
            self._rows[position[0]].append(self.cells[position])
        for number, row in sorted(self._rows.items()):
            row.set("r", str(number))
            self._data.append(row)
            if number in self._grown_rows:
                row.attrib.pop("spans", None)
                row.extend(row.findall("{*}extLst"))

    def save(self, out: Path) -> None:
        """Writes the archive with the three trees as they are now, and every other part as it was."""
        if self._grown_rows:
            self._sort()
        with ZipFile(BytesIO(self._content)) as original, ZipFile(out, "w", ZIP_DEFLATED) as copy:
            for name in dict.fromkeys(original.namelist()):
                if (tree := self._trees.get(part_key(name))) is not None:
                    copy.writestr(name, etree.tostring(tree, encoding="UTF-8", standalone=True))
                else:
                    with copy.open(name, "w") as part:
                        part.writelines(self._package.chunks(name))


def reference(position: Position) -> str:
    """B3 for row 3, column 2."""
    return f"{column_letters(position[1])}{position[0]}"


def child(parent: Element, name: str, **values: str) -> Element:
    """Appends an element in its parent's namespace."""
    return etree.SubElement(parent, parent.tag[: parent.tag.find("}") + 1] + name, values)


def section(parent: Element, name: str) -> Element:
    """The child called `name`. One that is missing is added where the format puts it."""
    if (found := parent.find(f"{{*}}{name}")) is None:
        found = child(parent, name)
        follower = next(parent.iterchildren(*(f"{{*}}{tag}" for tag in _FOLLOWERS[name].split())), None)
        if follower is not None:
            follower.addprevious(found)
    return found
