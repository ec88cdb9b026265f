"""Building a sheet's grid from the cells that a file stores."""

from bisect import bisect, bisect_left
from collections.abc import Callable
from itertools import compress
from typing import Any, NamedTuple

from fewtab.tables.files.cells import valid_unicode
from fewtab.tables.files.limits import FileBudget
from fewtab.tables.source_map import SourceMap
from fewtab.tables.table import Region, Table

type Run = tuple[int, tuple[int, ...], tuple[str, ...]]  # cells of one row: the row, their columns and their texts

MAX_COLUMNS = 16_384  # as in Excel and LibreOffice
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


def _without_blanks(run: Run) -> Run:
    row, columns, texts = run
    return run if all(texts) else (row, tuple(compress(columns, texts)), tuple(filter(None, texts)))


class GridBuilder:
    """Collects one sheet's cells and merged ranges, at rows and columns that count from 1."""

    def __init__(self, name: str, budget: FileBudget) -> None:
        self.name, self.budget = name, budget
        self.merges: list[Region] = []
        self._runs: list[Run] = []
        self._charged = 0

    def _charge(self, cells: int, characters: int = 0) -> None:
        self.budget.charge(cells, characters)
        self._charged += cells

    def add_runs(self, runs: list[Run], texts: list[str]) -> None:
        """Add many rows at once. `texts` are those of all the runs."""
        self._charge(len(texts), sum(map(len, texts)))
        self._runs += runs if all(texts) else map(_without_blanks, runs)

    def add_row(self, row: int, cells: dict[int, str], height: int = 1) -> None:
        """Add a row's cells, given by column, or `height` equal rows. They are charged before they take memory."""
        self._charge(height * len(cells), height * sum(map(len, cells.values())))
        _, columns, texts = _without_blanks((row, tuple(cells), tuple(cells.values())))
        if texts:
            self._runs += ((number, columns, texts) for number in range(row, row + height))

    def build(self) -> Table:
        """The grid. It has no empty column and no run of empty rows, so a cell in a far corner costs nothing."""
        filled = {row for row, _, texts in self._runs if texts}
        rows = sorted(filled | {row + 1 for row in filled})
        columns = tuple(sorted(set().union(*{given for _, given, _ in self._runs})))
        self._charge(max(0, len(rows) * len(columns) - self._charged))
        lines = dict.fromkeys(rows, ("",) * len(columns))
        offsets = {column: offset for offset, column in enumerate(columns)}
        pieces: dict[int, list[str]] = {}  # the rows that no one run fills
        for row, given, texts in self._runs:
            if given == columns and texts:
                lines[row] = texts
            elif texts:
                line = pieces.get(row) or pieces.setdefault(row, [""] * len(columns))
                for column, text in zip(given, texts, strict=True):
                    line[offsets[column]] = text
        grid: list[Any] = list((lines | pieces).values())
        merges = []
        for top, left, bottom, right in self.merges:
            y, x = bisect_left(rows, top), bisect_left(columns, left)
            if top in lines and left in offsets and (text := grid[y][x]):
                below, beyond = bisect(rows, bottom), bisect(columns, right)
                if below > y and beyond > x:
                    area = (below - y) * (beyond - x)
                    self.budget.charge(area, area * len(text))  # ranges may overlap, so each is charged
                    grid[y:below] = [line if isinstance(line, list) else list(line) for line in grid[y:below]]
                    for line in grid[y:below]:
                        line[x:beyond] = [text] * (beyond - x)
                    merges.append((y, x, below - 1, beyond - 1))
        source_map = SourceMap(rows, columns, sheet=self.name)
        return Table(tuple(map(tuple, grid)), merges=tuple(sorted(merges)), section=self.name, source_map=source_map)
