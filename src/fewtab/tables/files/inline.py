"""A table within JSON: `{"header", "rows"}`, with optional `title`, `section`, `merges` and the keys of `extract`."""

from dataclasses import replace
from typing import Any, get_args

from fewtab.errors import FewtabError
from fewtab.tables.files.cells import cell_text
from fewtab.tables.files.limits import FileBudget
from fewtab.tables.table import RowRole, Table

_ANNOTATIONS = ("remarks", "notes", "row_roles", "units")
_ROLES = get_args(RowRole.__value__)


def _texts(cells: object, name: str) -> list[str]:
    if not isinstance(cells, list | tuple) or any(isinstance(cell, list | dict) for cell in cells):
        raise FewtabError(f"a table's {name} must be a list of cells")
    return [cell_text(cell) for cell in cells]


def _with_merged_text(table: Table, budget: FileBudget) -> Table:
    """The table with the text of each merged region's top-left cell in all of the region's cells."""
    grid = [list(row) for row in table.grid]
    taken = [bytearray(table.width) for _ in grid]
    for top, left, bottom, right in table.merges:
        text, width = grid[top][left], right - left + 1
        budget.charge(characters=len(text) * (bottom - top + 1) * width)
        for row in range(top, bottom + 1):
            if (column := taken[row].find(1, left, right + 1)) >= 0:
                raise FewtabError(f"a table's merges overlap at [{row - table.header_rows}, {column}]")
            taken[row][left : right + 1], grid[row][left : right + 1] = b"\1" * width, [text] * width
    return replace(table, grid=tuple(map(tuple, grid)))


def _with_annotations(table: Table, value: dict[str, Any]) -> Table:
    given: dict[str, Any] = {key: tuple(_texts(value.get(key) or [], f'"{key}"')) for key in _ANNOTATIONS}
    if len(given["units"]) not in (0, table.width):
        raise FewtabError(f'a table\'s "units" must have one text for each of its {table.width} columns')
    if len(given["row_roles"]) not in (0, len(table.rows)) or not set(given["row_roles"]) <= set(_ROLES):
        raise FewtabError(f'a table\'s "row_roles" must have one of {", ".join(_ROLES)} for each row')
    if not any(given["units"]):
        given["units"] = ()
    return replace(table, **given)


def from_json(value: Any, budget: FileBudget | None = None) -> Table:
    """The table that a JSON object describes. Numbers become text, and null becomes empty.

    A merge is [top, left, bottom, right] within `rows`, inclusive. `budget` is that of the file that holds the table.
    """
    if not isinstance(value, dict) or not isinstance(value.get("rows"), list | tuple):
        raise FewtabError('a table must be an object with "header" and "rows"')
    header = _texts(value.get("header") or [], '"header"')
    rows = [_texts(row, f"row {index}") for index, row in enumerate(value["rows"])]
    width = len(header) or max(map(len, rows), default=0)
    characters = sum(sum(map(len, row)) for row in (header, *rows))
    budget = budget or FileBudget(characters + sum(map(len, rows)))
    budget.charge((len(rows) + 1) * width, characters)
    for index, row in enumerate(rows):
        if len(row) > width:
            raise FewtabError(f"a table's row {index} has {len(row)} cells, but its header has {width}")
    merges = value.get("merges") or []
    for merge in merges if isinstance(merges, list | tuple) else [None]:
        if not (isinstance(merge, list | tuple) and [type(edge) for edge in merge] == [int] * 4):
            raise FewtabError('a table\'s "merges" must be a list of [top, left, bottom, right]')
        if not (0 <= merge[0] <= merge[2] < len(rows) and 0 <= merge[1] <= merge[3] < width):
            raise FewtabError(f"a table's merge {merge} is not within its {len(rows)} rows and {width} columns")
    title, section = (cell_text(value.get(key)) for key in ("title", "section"))
    table = Table.from_rows(header, rows, merges=merges, title=title, section=section)
    return _with_annotations(_with_merged_text(table, budget) if merges else table, value)


def to_json(table: Table) -> dict[str, Any]:
    """The table as `from_json` takes it. A header of several levels becomes one name a column, such as 气温/最高."""
    body = table.selected(range(table.header_rows, len(table.grid)))
    return {
        "title": table.title,
        "section": table.section,
        "header": list(table.header),
        "rows": list(map(list, body.grid)),
        "merges": list(map(list, body.merges)),
        **{key: list(texts) for key in _ANNOTATIONS if (texts := getattr(table, key))},
    }
