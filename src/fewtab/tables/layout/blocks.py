"""Cutting a sheet's rows into blocks, each a preamble, a table and a footer."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fewtab.tables.layout.rows import SAMPLE, Kind, SheetRows, is_field, is_same_kind, kind_of
from fewtab.tables.layout.words import CLOSING_LINE, NOTE
from fewtab.tables.roles import is_summary_label

_REACH = 100  # rows: how far ahead a header is looked for, and how far back a footer
_SENTENCE = re.compile(r".{6,}[。；！]|.{12,}，.*|(?:\S+ ){5,}\S+[.!]")


class Block(NamedTuple):
    """Indexes into a `SheetRows`. Titles and remarks run from `start` to `head`, and notes from `foot` to `stop`."""

    start: int
    head: int  # the table's first row
    foot: int
    stop: int


def _is_upper_level(rows: SheetRows, i: int) -> bool:
    """Whether a row names groups of the columns that the next row names one by one."""
    if i + 1 == len(rows) or rows.follows_blank(i + 1) or len(rows.cells(i + 1)) < 2:
        return False
    cells, upper, lower = rows.cells(i), rows.rows[i], rows.rows[i + 1]
    if any(map(is_field, cells.values())) or not (rows.has_only_names(i) and rows.has_only_names(i + 1)):
        return False
    if not rows.is_merged(i) and any(kind_of(text) == "date" for text in cells.values()):
        return False
    if len(cells) == 1:  # one name over some of the columns, beside an empty corner
        has_corner = any(any(rows.rows[k][: min(cells)]) for k in (i + 1, *rows.body_below(i + 1)[:1]))
        return has_corner and (rows.is_merged(i) or len(lower) == 2) and not rows.is_details(i + 1)
    if any(lower[column] in ("", upper[column]) for column in cells):  # a name that takes both rows
        return not rows.has_detail_labels(i) or upper[0] == lower[0]
    if len(cells) == 2 and not rows.has_detail_labels(i):  # a label and its value touch; the names of groups do not
        return max(cells) > 1 or (len(rows.cells(i + 1)) == 2 and not rows.is_details(i))
    return not (rows.is_details(i) or _is_values_over_names(rows, i))


def _is_values_over_names(rows: SheetRows, i: int) -> bool:
    """Whether a row of distinct words that are no names, such as 销售一部 and 张三, stands right above known names."""
    texts = rows.texts(i)
    is_as_wide = len(set(texts)) >= len(rows.cells(i + 1))
    return is_as_wide and rows.name_score(texts) < 0.5 and rows.name_score(rows.texts(i + 1)) > 1.5


def _is_table(rows: SheetRows, start: int, header: int) -> bool:
    """Whether the rows from `start` are a table by themselves, and not the preamble of the one at `header`."""
    filled = [i for i in range(start, header) if len(rows.cells(i)) > 1]
    cells = sum(len(rows.cells(i)) for i in filled)
    if len(filled) > 3 and cells > (len(rows) - header) * len(rows.cells(header)):
        return True  # a form that is larger than the list under it
    run = [start, *(i for i in rows.body_below(start) if i < header)]
    if len(run) < 2 or any(rows.is_line(i) or rows.has_detail_labels(i) for i in run[:2]):
        return False
    is_apart = any(rows.follows_blank(i) or len(rows.cells(i)) == 1 for i in range(run[-1] + 1, header + 1))
    if not is_apart and len(rows.cells(start)) < len(rows.cells(header)) and header - start <= SAMPLE:
        return False
    if rows.has_only_names(start) and not rows.is_details(start):
        return len(run) > 2 or rows.is_header(start)
    is_first = start == 0 or rows.follows_blank(start) or len(rows.cells(start - 1)) == 1
    return is_first and len({tuple(map(kind_of, rows.rows[i])) for i in run}) <= len(run) / 3  # records with no header


def _is_preamble(rows: SheetRows, i: int) -> bool:
    """Whether a row stands above the next table, and is no part of it."""
    ahead = range(i + 1, min(i + _REACH, len(rows)))
    count = len(rows.cells(i))
    if _is_upper_level(rows, i):
        return False
    if count == 1:  # unless it heads a list of one column, or names the one column beside an empty corner
        ((column, text),) = rows.cells(i).items()
        below = [k for k in ahead[:1] if not rows.follows_blank(k) and not rows.has_only_names(k)]
        if not is_field(text) and any(len(cells := rows.cells(k)) == 2 and max(cells) == column for k in below):
            return False
        is_titled_list = len(ahead) > 1 and rows.follows_blank(i + 1) and not rows.follows_blank(i + 2)
        return is_titled_list or i < rows.last_wide
    header = next((k for k in ahead if rows.is_header(k)), None)
    if header is None:  # details above records that have no header, or above a header that is not plainly one
        widths = [len(rows.cells(k)) for k in ahead if not rows.is_line(k)]
        if rows.is_line(i):
            return bool(widths) and max(widths) > count
        is_loose = rows.is_details(i) or (bool(ahead) and rows.follows_blank(i + 1))
        return is_loose and 2 * sum(width > count + 1 for width in widths) > len(widths)
    if _is_table(rows, i, header) or (header > i + 1 and count >= len(rows.cells(header)) and rows.is_header(i)):
        return False
    if rows.is_line(i) or rows.is_details(i) or count < len(rows.cells(header)):
        return True
    if header == i + 1 and _is_values_over_names(rows, i):
        return True
    return not rows.has_only_names(i) and rows.contrast(i, rows.kinds(rows.body_below(header)))[1] == 0


def _opens_table(rows: SheetRows, i: int, head: int, kinds: dict[int, Kind]) -> bool:
    """Whether a row below the table at `head`, whose columns are of these kinds, is the header of another."""
    if rows.rows[i] in rows.rows[head : head + 3] or not rows.is_header(i) or not (body := rows.body_below(i)):
        return False
    texts = rows.texts(i)
    is_reshaped = any(not is_same_kind(kind, kinds.get(column, "empty")) for column, kind in rows.kinds(body).items())
    if rows.follows_blank(i) or rows.is_line(i - 1):
        return (
            is_reshaped
            or rows.name_score(texts) > 0
            or (rows.contrast(i, kinds)[0] > 1 and len(set(texts)) == len(texts))
        )
    return is_reshaped and len(body) > 1 and rows.contrast(i, rows.kinds(body))[0] > 0 and rows.name_score(texts) > 0


def _next_header(rows: SheetRows, head: int, first: int, kinds: dict[int, Kind]) -> int | None:
    """The first row after the record at `first` that opens another table. Ordinary records cost one comparison."""
    column = next((column for column, kind in kinds.items() if kind in ("number", "date")), None)
    grid, numbers = rows.rows, rows.numbers
    for i in range(first + 1, len(rows)):
        cell = "" if column is None else grid[i][column]
        above = grid[i - 1]
        is_sparse = 2 * above.count("") >= len(above) or above[0] == above[-1]
        is_break = numbers[i] > numbers[i - 1] + 1 or (is_sparse and rows.is_line(i - 1))
        if (is_break or (cell and not cell[-1].isdigit() and kind_of(cell) == "word")) and (
            _opens_table(rows, i, head, kinds)
        ):
            return i
    return None


def _start_above(rows: SheetRows, header: int, first: int) -> int:
    """Where the title and remarks of a later table begin. Lines that touch the earlier table are its notes."""
    start = header - (header - 1 > first and rows.follows_blank(header - 1) and _is_upper_level(rows, header - 1))
    while start - 1 > first and rows.is_line(start - 1) and not NOTE.match(rows.texts(start - 1)[0]):
        start -= 1
    return next((i for i in range(start, header + 1) if rows.follows_blank(i)), max(start, header - 1))


def _fit(rows: SheetRows, i: int, kinds: dict[int, Kind]) -> float:
    """The share of the table's columns in which a row has a cell of the column's kind."""
    cells = rows.cells(i)
    fitting = (kind == "word" or is_same_kind(kind_of(cells[c]), kind) for c, kind in kinds.items() if c in cells)
    return sum(fitting) / max(len(kinds), 1)


def _is_note(rows: SheetRows, i: int, kinds: dict[int, Kind], usual: dict[int, str]) -> bool:
    """Whether a row near a table's end is a note. A record that is still to be filled in is not one, nor is a total."""
    (column, lead), *others = rows.cells(i).items()
    amounts = [kinds.get(c) in ("number", "period") for c, text in others if kind_of(text) in ("number", "period")]
    if is_summary_label(lead) and all(amounts) and not any(is_field(text) for _, text in others):
        return False
    model = usual.get(column, "")
    if len(kinds) < 2:
        return bool(NOTE.match(lead)) and not NOTE.match(model)
    if NOTE.match(lead) or (is_field(lead) and not is_field(model) and (rows.is_line(i) or _fit(rows, i, kinds) < 0.7)):
        is_marked = NOTE.match(lead) or lead.endswith((":", "：")) or all(is_field(text) for _, text in others)
        return not NOTE.match(model) and bool(is_marked or _fit(rows, i, kinds) < 1 or rows.follows_blank(i))
    is_misplaced = kind_of(lead) == "word" and kinds.get(column) != "word"
    if not others:
        is_sentence = (_SENTENCE.fullmatch(lead[:200]) or rows.follows_blank(i)) and len(lead) > len(model) + 2
        return is_misplaced or rows.is_merged(i) or bool(is_sentence or CLOSING_LINE.match(lead))
    if is_misplaced and amounts and all(amounts) and len(amounts) == len(others):
        return rows.follows_blank(i)  # or else a closing balance
    if rows.has_detail_labels(i) and rows.name_score(list(usual.values())[::2]) < 1:  # signatures, except on a form
        return _fit(rows, i, kinds) < 1
    return is_misplaced and _fit(rows, i, kinds) < 0.6


def _foot(rows: SheetRows, first: int, stop: int, kinds: dict[int, Kind]) -> int:
    """The first note below the table's last record, or `stop`."""
    foot, usual = stop, rows.cells(first)
    for i in range(stop - 1, max(first, stop - 1 - _REACH), -1):
        if _is_note(rows, i, kinds, usual):
            foot = i
        elif _fit(rows, i, kinds) > 0.6 and not (i > first + 1 and _is_summary_header(rows, i - 1, stop, kinds)):
            break
    return foot


def _is_summary_header(rows: SheetRows, i: int, stop: int, kinds: dict[int, Kind]) -> bool:
    """Whether a row holds the names of a summary, such as 总笔数 and 总金额, whose one row of values follows."""
    is_last = all(rows.is_line(k) for k in range(i + 2, stop))
    return is_last and rows.is_header(i) and rows.contrast(i, kinds)[0] > 0 and _is_note(rows, i, kinds, {})


def find_blocks(rows: SheetRows) -> Iterator[Block]:
    """The blocks of a sheet from top to bottom. Every filled row is in exactly one."""
    start = 0
    while start < len(rows):
        head = start
        while head + 1 < len(rows) and _is_preamble(rows, head):
            head += 1
        last_level = head
        while last_level < head + 3 and _is_upper_level(rows, last_level) and rows.is_header(last_level + 1):
            last_level += 1
        body = [i for i in rows.body_below(last_level) if not NOTE.match(rows.texts(i)[0])]
        first = body[0] if body and not any(map(rows.follows_blank, range(last_level + 2, body[0] + 1))) else last_level
        kinds = rows.kinds(_alike(rows, body) if first > last_level else [last_level])
        header = _next_header(rows, head, max(first, last_level + 1), kinds)
        stop = len(rows) if header is None else _start_above(rows, header, max(first, last_level + 1))
        yield Block(start, head, _foot(rows, first, stop, kinds), stop)
        start = stop


def _alike(rows: SheetRows, body: list[int]) -> list[int]:
    """These rows as far as the first that breaks their pattern, as a short table's footer does."""
    for count in range(1, len(body)):
        differing, same = rows.contrast(body[count], rows.kinds(body[:count]))
        if differing > same or rows.is_line(body[count]):
            return body[:count]
    return body
