"""Makes fill examples from corpus tables: blanks cells that the aligned text mentions, and some that it does not."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

from fewtab.corpus.alignment import sentences
from fewtab.corpus.record import Record
from fewtab.problems.fill import FillExample
from fewtab.tables.table import Position, Table
from fewtab.tables.text import alphanumeric
from fewtab.tables.values import cell_type, find_values, parse_date

_MAX_TEXT_CHARACTERS = 150
_CONTEXT_ROWS = 8
_MAX_BLANKED = 6
_UNMENTIONED_SHARE = 0.5  # of examples also lose a cell that the text does not give


def mentioned(table: Table, text: str, rows: Sequence[int]) -> list[Position]:
    """The positions of the cells in `rows` whose value `text` states."""
    letters, dates = alphanumeric(text), {found.value for found in find_values(text) if found.kind == "date"}
    numbers = {text[found.start : found.end] for found in find_values(text)}

    def stated(cell: str) -> bool:
        key = alphanumeric(cell)
        if key.isdecimal():  # 12 is not mentioned by 2012
            return cell in numbers or (len(key) > 3 and key in letters) or parse_date(cell) in dates
        return (1 < len(key) <= 40 and key in letters) or parse_date(cell) in dates

    return [(row, column) for row in rows for column, cell in enumerate(table.rows[row]) if stated(cell)]


def _passage(table: Table, text: str, rows: Sequence[int]) -> str:
    """Up to 4 sentences of `text` that mention the most cells, in their original order."""
    parts = sentences([text])
    kept: list[int] = []
    room = _MAX_TEXT_CHARACTERS
    for i in sorted(range(len(parts)), key=lambda i: -len(mentioned(table, parts[i], rows)))[:4]:
        if len(parts[i]) <= room or not kept:
            kept.append(i)
            room -= len(parts[i])
    return "".join(parts[i] + "。" * parts[i][-1].isalnum() for i in sorted(kept))


def _blank(table: Table, text: str, rows: Sequence[int], rng: Random) -> FillExample | None:
    text = _passage(table, text, rows)
    stated = mentioned(table, text, rows)
    # The first column identifies the row, so it is never blanked. A repeated value is, only in a row that is named.
    values = [table.rows[row][column] for row, column in stated]
    named_rows = {row for row, column in stated if column == 0} if len(rows) > 1 else set(rows)
    given = [
        cell
        for cell, value in zip(stated, values, strict=True)
        if cell[1] and (cell[0] in named_rows or values.count(value) == 1)
    ]
    if not given:
        return None
    hidden = rng.sample(given, min(len(given), _MAX_BLANKED))
    others = [(hidden[0][0], column) for column in range(1, table.width)]
    others = [cell for cell in others if cell not in stated and cell_type(table.rows[cell[0]][cell[1]]) != "empty"]
    if others and rng.random() < _UNMENTIONED_SHARE:
        hidden.append(rng.choice(others))
    kept = {row for row, _ in hidden} | set(rng.sample(range(len(table.rows)), min(len(table.rows), _CONTEXT_ROWS)))
    grid_rows = [*range(table.header_rows), *(table.header_rows + row for row in sorted(kept))]
    positions = [(grid_rows.index(table.header_rows + row), column) for row, column in hidden]
    example = FillExample.blanking(table.selected(grid_rows), positions, text)
    return example if example.missing else None


def examples_of(record: Record, rng: Random) -> Iterator[FillExample]:
    """Yields an example for each entity of a merged infobox table, or one for any other table."""
    table = record.table
    if any(record.row_texts):
        for row, text in enumerate(record.row_texts):
            if text and (example := _blank(table, text, [row], rng)):
                yield replace(example, subject=table.rows[row][0] or record.id)
        return
    prose = [snippet for snippet in record.snippets if snippet not in (table.title, table.section)]
    if prose and table.header_rows and (example := _blank(table, "\n".join(prose), range(len(table.rows)), rng)):
        yield replace(example, subject=table.title or record.id)
