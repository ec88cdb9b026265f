"""Tables side by side. A blank column parts two tables, or only spaces out the columns of one."""

from itertools import pairwise
from typing import NamedTuple

from fewtab.tables.headers import HeaderClassifier
from fewtab.tables.layout.blocks import find_blocks
from fewtab.tables.layout.rows import SAMPLE, SheetRows, is_series, kind_of
from fewtab.tables.roles import is_summary_label
from fewtab.tables.table import Table


class _Outline(NamedTuple):
    """The largest table between two blank columns."""

    title: str
    names: list[str]
    top: int  # grid rows of its header and of its last record
    bottom: int
    is_dense: bool  # it has no blank row
    has_labels: bool  # its first column tells what each row is about, and is not an amount
    is_keyed: bool  # those labels are distinct words, and a later column holds numbers


def _strips(sheet: Table) -> list[list[int]]:
    """Runs of filled columns. A title merged across a blank column does not fill it."""
    titles = {
        row
        for top, left, bottom, right in sheet.merges
        for row in range(top, bottom + 1)
        if left < right and sheet.grid[row].count("") == sheet.width - (right - left + 1)
    }
    rows = [row for i, row in enumerate(sheet.grid) if i not in titles] if titles else sheet.grid
    numbers = sheet.source_map.columns if sheet.source_map else range(sheet.width)  # a reader may leave out blank ones
    strips: list[list[int]] = []
    for column in range(sheet.width):
        if any(row[column] for row in rows):
            if not strips or numbers[column] > numbers[strips[-1][-1]] + 1:
                strips.append([])
            strips[-1].append(column)
    return strips


def _outline(strip: Table, classifier: HeaderClassifier) -> _Outline | None:
    rows = SheetRows(strip, classifier)
    block = max(find_blocks(rows), key=lambda block: block.foot - block.head)
    records = range(block.head + 1, block.foot)
    last = next((i for i in reversed(records) if rows.rows[i][0] and not is_summary_label(rows.rows[i][0])), None)
    if last is None or not rows.has_only_names(block.head) or rows.is_line(block.head):
        return None
    kinds, labels = rows.kinds(records[:SAMPLE]), [rows.rows[i][0] for i in range(records.start, last + 1)]
    return _Outline(
        title=rows.texts(block.start)[0] if block.start < block.head else "",
        names=rows.texts(block.head),
        top=rows.numbers[block.head],
        bottom=rows.numbers[last],
        is_dense=rows.numbers[last] - rows.numbers[block.head] == last - block.head,
        has_labels=kinds.get(0) != "number" or is_series(labels[:SAMPLE]),
        is_keyed=kind_of(labels[0]) == "word" and len(set(labels)) == len(labels) and "number" in kinds.values(),
    )


def _are_apart(left: _Outline, right: _Outline) -> bool:
    if left.names[0] == right.names[0]:
        return left.has_labels
    if not right.has_labels:
        return False
    shorter = min(left, right, key=lambda outline: outline.bottom)
    return (
        left.top != right.top
        or (left.bottom != right.bottom and shorter.is_dense)
        or (bool(left.title and right.title) and left.title != right.title and left.top < 3)
        or (left.is_keyed and right.is_keyed)
    )


def side_by_side(sheet: Table, classifier: HeaderClassifier) -> list[Table]:
    """The sheet cut at each blank column that has a table on both sides, from left to right."""
    strips = _strips(sheet)
    if sum(len(strip) > 1 for strip in strips) < 2:
        return [sheet]
    rows = range(len(sheet.grid))
    cuts, left = [0], None
    for strip in strips:
        if len(strip) > 1 and (right := _outline(sheet.selected(rows, strip), classifier)):
            if left and _are_apart(left, right):
                cuts.append(strip[0])
                left = right
            left = left or right
    if len(cuts) == 1:
        return [sheet]
    return [sheet.selected(rows, range(start, stop)) for start, stop in pairwise([*cuts, sheet.width])]
