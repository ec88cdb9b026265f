"""Building a sheet's grid from the cells that a file stores."""

from array import array
from bisect import bisect, bisect_left
from collections.abc import Callable, Iterable
from itertools import compress
from typing import NamedTuple

from fewtab.tables.files.cells import valid_unicode
from fewtab.tables.files.limits import FileBudget
from fewtab.tables.source_map import SourceMap
from fewtab.tables.table import Region, Table

# The codes of the two binary formats.
ERROR_TEXTS = {0: "#NULL!", 7: "#DIV/0!", 15: "#VALUE!", 23: "#REF!", 29: "#NAME?", 36: "#NUM!", 42: "#N/A"}
_PICTURE_FORMULAS = ("=DISPIMG(", "=_xlfn.DISPIMG(")  # how WPS stores a picture in a cell


class Sheet(NamedTuple):
    name: str
    visible: bool
    read: Callable[[], Table]


def shown_text(text: str) -> str:
    """A stored string as a cell's text. A picture has none."""
    return "" if text.startswith(_PICTURE_FORMULAS) else valid_unicode(text).replace("\r\n", "\n").strip()


class GridBuilder:
    """Collects one sheet's cells and merged ranges, at rows and columns that count from 1."""

    def __init__(self, name: str, budget: FileBudget) -> None:
        self.name, self.budget = name, budget
        self.merges: list[Region] = []
        self._rows, self._columns = array("I"), array("I")
        self._texts: list[str] = []
        self._charged = 0

    def _charge(self, cells: int, characters: int = 0) -> None:
        self.budget.charge(cells, characters)
        self._charged += cells

    def add(self, rows: Iterable[int], columns: Iterable[int], texts: list[str]) -> None:
        """Add the cells that these three parallel sequences describe."""
        self._charge(len(texts), sum(map(len, texts)))
        self._rows.extend(compress(rows, texts))
        self._columns.extend(compress(columns, texts))
        self._texts.extend(filter(None, texts))

    def add_row(self, row: int, texts: dict[int, str]) -> None:
        """Add a row's cells, given by column."""
        self.add([row] * len(texts), texts, list(texts.values()))

    def add_cell(self, row: int, column: int, text: str, height: int = 1, width: int = 1) -> None:
        """Add a cell, or a block of equal ones. A block is charged before it takes any memory."""
        if text and height > 0 and width > 0:
            self._charge(height * width, height * width * len(text))
            for number in range(row, row + height):
                self._rows.extend([number] * width)
            self._columns.extend([*range(column, column + width)] * height)
            self._texts.extend([text] * (height * width))

    def build(self) -> Table:
        """The grid. It has no empty column and no run of empty rows, so a cell in a far corner costs nothing."""
        filled = set(self._rows)
        rows, columns = sorted(filled | {row + 1 for row in filled}), sorted(set(self._columns))
        self._charge(max(0, len(rows) * len(columns) - self._charged))
        lines = {row: [""] * len(columns) for row in rows}
        offsets = {column: offset for offset, column in enumerate(columns)}
        for row, column, text in zip(self._rows, self._columns, self._texts, strict=True):
            lines[row][offsets[column]] = text
        grid = list(lines.values())
        merges = []
        for top, left, bottom, right in self.merges:
            if top in lines and left in offsets and (text := lines[top][offsets[left]]):
                y, x = bisect_left(rows, top), offsets[left]
                below, beyond = bisect(rows, bottom), bisect(columns, right)
                if below > y and beyond > x:
                    area = (below - y) * (beyond - x)
                    self.budget.charge(area, area * len(text))  # ranges may overlap, so each is charged
                    for line in grid[y:below]:
                        line[x:beyond] = [text] * (beyond - x)
                    merges.append((y, x, below - 1, beyond - 1))
        source_map = SourceMap(rows, columns, sheet=self.name)
        return Table(tuple(map(tuple, grid)), merges=tuple(sorted(merges)), section=self.name, source_map=source_map)
