"""Fill examples from corpus tables: cells that the aligned text mentions are blanked, and some that it does not."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

from fewtab.corpus.alignment import sentences
from fewtab.corpus.record import Record
from fewtab.problems.fill import FillExample
from fewtab.tables.table import Position, Table
from fewtab.tables.text import alphanumeric
from fewtab.tables.values import cell_type, find_values, parse_date

_TEXT_CHARACTERS = 150
_OTHER_ROWS = 8
_MOST_MENTIONED = 6
_UNMENTIONED_SHARE = 0.5  # of examples also lose a cell that the text does not give


def mentioned(table: Table, text: str, rows: Sequence[int]) -> list[Position]:
    """The positions, within these of `table.rows`, whose value the text states."""
    letters, dates = alphanumeric(text), {found.value for found in find_values(text) if found.kind == "date"}
    numbers = {text[found.start : found.end] for found in find_values(text)}

    def stated(cell: str) -> bool:
        key = alphanumeric(cell)
        if key.isdecimal():  # 12 is not mentioned by 2012
            return cell in numbers or (len(key) > 3 and key in letters) or parse_date(cell) in dates
        return (1 < len(key) <= 40 and key in letters) or parse_date(cell) in dates

    return [(row, column) for row in rows for column, cell in enumerate(table.rows[row]) if stated(cell)]


def _passage(table: Table, text: str, rows: Sequence[int]) -> str:
    """The sentences that mention the most cells, in their own order."""
    parts = sentences([text])
    kept: list[int] = []
    room = _TEXT_CHARACTERS
    for at in sorted(range(len(parts)), key=lambda at: -len(mentioned(table, parts[at], rows)))[:4]:
        if len(parts[at]) <= room or not kept:
            kept.append(at)
            room -= len(parts[at])
    return "".join(parts[at] + "。" * parts[at][-1].isalnum() for at in sorted(kept))


def _blank(table: Table, text: str, rows: Sequence[int], rng: Random) -> FillExample | None:
    text = _passage(table, text, rows)
    stated = mentioned(table, text, rows)
    # The first column says which row is meant, so it stays. A value in many rows says little of any one.
    copies = [table.rows[row][column] for row, column in stated]
    named = {row for row, column in stated if column == 0} if len(rows) > 1 else set(rows)
    given = [
        cell
        for cell, value in zip(stated, copies, strict=True)
        if cell[1] and (cell[0] in named or copies.count(value) == 1)
    ]
    if not given:
        return None
    hidden = rng.sample(given, min(len(given), _MOST_MENTIONED))
    others = [(hidden[0][0], column) for column in range(1, table.width)]
    others = [cell for cell in others if cell not in stated and cell_type(table.rows[cell[0]][cell[1]]) != "empty"]
    if others and rng.random() < _UNMENTIONED_SHARE:
        hidden.append(rng.choice(others))
    kept = {row for row, _ in hidden} | set(rng.sample(range(len(table.rows)), min(len(table.rows), _OTHER_ROWS)))
    grid_rows = [*range(table.header_rows), *(table.header_rows + row for row in sorted(kept))]
    places = [(grid_rows.index(table.header_rows + row), column) for row, column in hidden]
    example = FillExample.blanking(table.selected(grid_rows), places, text)
    return example if example.missing else None


def examples_of(record: Record, rng: Random) -> Iterator[FillExample]:
    """One for each entity of merged infoboxes, and else one for the table."""
    table = record.table
    if any(record.row_texts):
        for row, text in enumerate(record.row_texts):
            if text and (example := _blank(table, text, [row], rng)):
                yield replace(example, subject=table.rows[row][0] or record.id)
        return
    prose = [snippet for snippet in record.snippets if snippet not in (table.title, table.section)]
    if prose and table.header_rows and (example := _blank(table, "\n".join(prose), range(len(table.rows)), rng)):
        yield replace(example, subject=table.title or record.id)
