"""`Table`, the record that every reader gives and every model takes."""

from bisect import bisect, bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Literal, Self

from fewtab.tables.source_map import Position, SourceMap

__all__ = ["Position", "Region", "RowRole", "Table"]

type Region = tuple[int, int, int, int]  # top, left, bottom, right, all inclusive
type RowRole = Literal["data", "section", "subtotal", "total"]


@dataclass(frozen=True, slots=True)
class Table:
    """A rectangular grid of strings as written. Every slot of a merged region holds the region's text."""

    grid: tuple[tuple[str, ...], ...]
    header_rows: int = 0
    header_columns: int = 0
    merges: tuple[Region, ...] = ()  # in grid coordinates
    title: str = ""  # of the page or file
    section: str = ""  # the caption, nearest heading or sheet name
    source_map: SourceMap | None = field(default=None, compare=False, repr=False)  # if it was read from a file
    remarks: tuple[str, ...] = ()  # the lines above the header, other than the title: 单位：万元
    notes: tuple[str, ...] = ()  # the lines below the last row
    row_roles: tuple[RowRole, ...] = field(default=(), compare=False, repr=False)  # one a row of `rows`, if known
    units: tuple[str, ...] = ()  # one a column, "" for none; empty if unknown or if no column has one

    @classmethod
    def from_rows(
        cls,
        header: Sequence[str],
        rows: Iterable[Sequence[str]],
        *,
        merges: Iterable[Sequence[int]] = (),
        title: str = "",
        section: str = "",
    ) -> Self:
        """Short rows are padded. `header` may be empty; `merges` count from the first of `rows`."""
        above = 1 if header else 0
        lines = [header, *rows] if header else list(rows)
        width = max(map(len, lines), default=0)
        grid = tuple((*line, *[""] * (width - len(line))) for line in lines)
        regions = tuple((top + above, left, bottom + above, right) for top, left, bottom, right in merges)
        return cls(grid, above, 0, regions, title, section)

    @property
    def width(self) -> int:
        return len(self.grid[0]) if self.grid else 0

    @property
    def rows(self) -> tuple[tuple[str, ...], ...]:
        """The rows below the header."""
        return self.grid[self.header_rows :]

    @property
    def header(self) -> tuple[str, ...]:
        """One name a column, its levels joined by "/". Empty when no row is a header."""
        if self.header_rows == 1:
            return self.grid[0]
        columns = zip(*self.grid[: self.header_rows], strict=True)
        return tuple("/".join(dict.fromkeys(filter(None, levels))) for levels in columns)

    def region(self, row: int, column: int) -> Region:
        """The merged region, or single slot, at a grid position."""
        for top, left, bottom, right in self.merges:
            if top <= row <= bottom and left <= column <= right:
                return top, left, bottom, right
        return row, column, row, column

    def blanks(self, limit: int | None = None) -> list[Position]:
        """The empty positions within `rows` in reading order, at most `limit`. A merged region counts once."""
        return list(islice(self._blanks(), limit))

    def _blanks(self) -> Iterator[Position]:
        waiting = sorted(self.merges, reverse=True)
        covered_until = [-1] * self.width  # for each column, the last row of the merged region that reaches it
        for row, cells in enumerate(self.grid):
            starts = set()
            while waiting and waiting[-1][0] == row:
                _, left, bottom, right = waiting.pop()
                covered_until[left : right + 1] = [bottom] * (right - left + 1)
                starts.add(left)
            if row >= self.header_rows:
                for column, cell in enumerate(cells):
                    if not cell.strip() and (covered_until[column] < row or column in starts):
                        yield row - self.header_rows, column

    def with_cells(self, texts: Mapping[Position, str]) -> Self:
        """With other texts at these positions within `rows`, each across its merged region."""
        grid = list(self.grid)
        for (row, column), text in texts.items():
            top, left, bottom, right = self.region(self.header_rows + row, column)
            for i in range(top, bottom + 1):
                grid[i] = (*grid[i][:left], *[text] * (right - left + 1), *grid[i][right + 1 :])
        return replace(self, grid=tuple(grid))

    def transposed(self) -> Self:
        """Rows become columns. Row roles and column units no longer apply, and are dropped."""
        return replace(
            self,
            grid=tuple(zip(*self.grid, strict=True)),
            header_rows=self.header_columns,
            header_columns=self.header_rows,
            merges=tuple((left, top, right, bottom) for top, left, bottom, right in self.merges),
            source_map=self.source_map and self.source_map.transpose(),
            row_roles=(),
            units=(),
        )

    def selected(self, rows: Sequence[int], columns: Sequence[int] | None = None) -> Self:
        """Only these grid rows and columns, each in rising order. Merged regions and headers shrink to fit."""
        if columns is None:
            columns, grid = range(self.width), tuple(self.grid[row] for row in rows)
        else:
            grid = tuple(tuple(self.grid[row][column] for column in columns) for row in rows)
        above = self.header_rows
        regions = (
            (bisect_left(rows, top), bisect_left(columns, left), bisect(rows, bottom) - 1, bisect(columns, right) - 1)
            for top, left, bottom, right in self.merges
        )
        return replace(
            self,
            grid=grid,
            header_rows=bisect_left(rows, above),
            header_columns=bisect_left(columns, self.header_columns),
            merges=tuple(r for r in regions if r[0] <= r[2] and r[1] <= r[3] and r[:2] != r[2:]),
            source_map=self.source_map and self.source_map.selected(rows, columns),
            row_roles=self.row_roles and tuple(self.row_roles[row - above] for row in rows if row >= above),
            units=self.units and tuple(self.units[column] for column in columns),
        )
