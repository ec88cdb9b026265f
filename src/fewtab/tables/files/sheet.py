"""The tables of a sheet as people lay one out: among titles, remarks and notes, side by side or one above another."""

import re
from collections.abc import Iterator
from dataclasses import replace

from fewtab.tables.headers import HeaderClassifier
from fewtab.tables.layout.blocks import Block, find_blocks
from fewtab.tables.layout.columns import side_by_side
from fewtab.tables.layout.header import with_header
from fewtab.tables.layout.rows import SheetRows, is_field, kind_of
from fewtab.tables.layout.words import NOTE, PAGE_NUMBER
from fewtab.tables.roles import row_roles
from fewtab.tables.table import Table
from fewtab.tables.units import column_units

_DECORATION = "#=-—*_~ "
_ASIDE = re.compile(r"[(（].*[)）]|^(?:附?表|附件|Table)\s?[\d一二三四五六七八九十.-]*[:：]")


def _lines(rows: SheetRows, indexes: range) -> tuple[str, ...]:
    lines = (" ".join(rows.texts(i)) for i in indexes)
    return tuple(dict.fromkeys(line for line in lines if line != "```"))


def _title_and_remarks(rows: SheetRows, block: Block) -> tuple[str, tuple[str, ...]]:
    """The title is the preamble's first line, or else its last, or else any that is not a field or a sentence."""
    preamble = range(block.start, block.head)
    remarks = _lines(rows, preamble)
    for i in (*preamble[:1], *preamble[-1:], *preamble):
        first, *others = rows.texts(i)
        title = first.strip(_DECORATION)
        bare = _ASIDE.sub("", title[:200])
        is_alone = not others or not (rows.cells(i).keys() >= {0, 1} or rows.has_detail_labels(i))
        if bare.strip("`") and is_alone and not (is_field(bare) or NOTE.match(title) or bare.endswith(("。", "；"))):
            line = " ".join([first, *others])
            return title, tuple(filter(None, (" ".join(others) if text == line else text for text in remarks)))
    return "", remarks


def _without_page_breaks(table: Table, preamble: set[tuple[str, ...]]) -> Table:
    """A printed report repeats its title and header on each page. A row of dashes under the header goes too."""
    depth, grid = table.header_rows, table.grid
    if not depth or table.width < 2 or len(grid) <= depth + 1:
        return table
    dropped = {depth} if not grid[depth][0] and all(kind_of(cell) == "empty" for cell in grid[depth]) else set()
    for start in (i for i, row in enumerate(grid) if row == grid[0] and i > depth):
        if grid[start : start + depth] == grid[:depth]:
            dropped.update(range(start, start + depth))
            while (start := start - 1) > depth and (
                (texts := tuple(dict.fromkeys(filter(None, grid[start])))) in preamble
                or PAGE_NUMBER.fullmatch(" ".join(texts))
            ):
                dropped.add(start)
    return table.selected([i for i in range(len(grid)) if i not in dropped]) if dropped else table


def _table(rows: SheetRows, block: Block) -> Table:
    sheet, body = rows.sheet, rows.rows[block.head : block.foot]
    columns = [column for column in range(sheet.width) if any(row[column] for row in body)]
    table = rows.selected(rows.numbers[block.head : block.foot], columns if len(columns) < sheet.width else None)
    preamble = {tuple(dict.fromkeys(rows.texts(i))) for i in range(block.start, block.head)}
    table = _without_page_breaks(with_header(table, rows.classifier), preamble)
    title, remarks = _title_and_remarks(rows, block)
    notes = _lines(rows, range(block.foot, block.stop))
    table = replace(table, title=title, remarks=remarks + table.remarks, notes=notes)
    units = column_units(table)
    return replace(table, row_roles=row_roles(table), units=units if any(units) else ())


def _tables(sheet: Table, classifier: HeaderClassifier, may_cut_blocks: bool) -> Iterator[Table]:
    for part in side_by_side(sheet, classifier):
        rows = SheetRows(part, classifier)
        blocks = list(find_blocks(rows))
        for block in blocks:
            # A column may be blank in one block only, as between two small tables above a wide one.
            if may_cut_blocks and len(blocks) > 1:
                band = rows.selected(range(rows.numbers[block.start], rows.numbers[block.stop - 1] + 1))
                if len(side_by_side(band, classifier)) > 1:
                    yield from _tables(band, classifier, may_cut_blocks=False)
                    continue
            yield _table(rows, block)


def find_tables(sheet: Table, classifier: HeaderClassifier) -> list[Table]:
    """The tables of a grid, each with its header, title, remarks, notes, row roles and units."""
    return list(_tables(sheet, classifier, may_cut_blocks=True))
