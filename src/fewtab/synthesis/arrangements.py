"""Table augmentation: crops a table, or rearranges it into another layout while tracking the answer's cell."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from random import Random

from fewtab.problems.example import Example
from fewtab.synthesis.zh.lexicon import ASKED_AS, CONTRASTS, FORM_HEADINGS
from fewtab.synthesis.zh.phrasing import by_ending, plain
from fewtab.tables.table import Region, Table
from fewtab.tables.values import column_type

type Slot = tuple[Hashable, str]  # neighbouring slots with one key are a merged cell
type Slots = list[list[Slot]]


def _slots(table: Table) -> Slots:
    slots: Slots = [[((y, x), cell) for x, cell in enumerate(row)] for y, row in enumerate(table.grid)]
    for top, left, bottom, right in table.merges:
        for row in slots[top : bottom + 1]:
            row[left : right + 1] = [slots[top][left]] * (right - left + 1)
    return slots


def _regions(slots: Slots) -> dict[Hashable, Region]:
    regions: dict[Hashable, Region] = {}
    for y, row in enumerate(slots):
        for x, (key, _) in enumerate(row):
            regions[key] = (*regions.get(key, (y, x))[:2], y, x)
    return regions


def _table(slots: Slots, like: Table, header_rows: int) -> Table:
    merges = tuple(region for region in _regions(slots).values() if region[:2] != region[2:])
    grid = tuple(tuple(cell for _, cell in row) for row in slots)
    return Table(grid, header_rows, 0, merges, like.title, like.section)


def crop(table: Table, rows: Sequence[int], columns: Sequence[int]) -> Table:
    """Keeps the header and these body rows, in these columns. Both must be in ascending order."""
    kept = [*range(table.header_rows), *(table.header_rows + row for row in rows)]
    if not table.merges:
        return replace(table, grid=tuple(tuple(table.grid[y][x] for x in columns) for y in kept), header_columns=0)
    slots = _slots(table)
    return _table([[slots[y][x] for x in columns] for y in kept], table, table.header_rows)


def excerpt(table: Table, rng: Random, height: int, width: int) -> Table:
    """A random crop of up to `height` rows and `width` columns, which keeps the first column."""
    rows = rng.sample(range(len(table.rows)), min(height, len(table.rows)))
    columns = rng.sample(range(1, table.width), min(width, table.width) - 1)
    return crop(table, sorted(rows), [0, *sorted(columns)])


def under_contrasts(table: Table, rng: Random) -> Table:
    """Makes a two-level header: repeats up to three numeric columns under headings such as 期末 and 期初."""
    numeric = [x for x in range(1, table.width) if column_type(row[x] for row in table.rows) == "number"][:3]
    if not numeric or table.header_rows != 1 or table.merges or len(table.rows) < 2:
        return table
    corner: Slot = ("corner", table.grid[0][0])
    slots: Slots = [[corner], [corner]]
    slots += [[((y, 0), row[0])] for y, row in enumerate(table.rows)]
    for heading in rng.choice(CONTRASTS):
        slots[0] += [(heading, heading)] * len(numeric)
        for y, row in enumerate([table.grid[0], *rng.sample(table.rows, len(table.rows))], 1):
            slots[y] += [((heading, y, x), row[x]) for x in numeric]
    return _table(slots, table, 2)


def with_attributes(table: Table, rng: Random, other_values: Mapping[str, Sequence[str]]) -> Table:
    """Adds up to three columns of kinds that people ask for without naming them, as in 有多重. `other_values` has
    cells for them, by column name."""
    if table.header_rows != 1 or table.merges:
        return table
    columns = [list(column) for column in zip(*table.grid, strict=True)]
    for name in rng.sample(list(ASKED_AS), rng.randint(1, 3)):
        if len(name) > 1 and not any(ASKED_AS[name] == by_ending(plain(other), ASKED_AS) for other in table.header):
            values = other_values.get(name) or [str(rng.randrange(1, 1000)) for _ in range(20)]
            columns.insert(rng.randint(1, len(columns)), [name, *rng.choices(values, k=len(table.rows))])
    return replace(table, grid=tuple(zip(*columns, strict=True)))


def _nested(table: Table, slots: Slots, rng: Random) -> Slots:
    """Turns each row into a small form of names and values, with its first cells merged down the left side."""
    outer = rng.randint(1, min(3, table.width - 2))
    stacked = rng.random() < 0.25
    lines: Slots = []
    for y, row in enumerate(slots[1:]):
        pairs = [[(("name", y, x), table.header[x]), row[x]] for x in range(outer, table.width)]
        lines += [row[:outer] + line for line in (_transposed(pairs) if stacked else pairs)]
    heading = rng.choice(FORM_HEADINGS)
    return [slots[0][:outer] + [("heading", heading)] * (len(lines[0]) - outer), *lines]


def _in_sections(table: Table, slots: Slots) -> Slots:
    """Turns each row into a section: its first cell spans the table, above a line for each name and value."""
    lines: Slots = []
    for y, row in enumerate(slots[1:]):
        lines += [[row[0]] * 2, *([(("name", y, x), table.header[x]), row[x]] for x in range(1, table.width))]
    return lines


def _form(table: Table, values: list[Slot], rng: Random) -> Slots:
    """Lays one row out as a form, with names beside or above their values, up to five pairs across."""
    pairs = list({value[0]: ((("name", x), table.header[x]), value) for x, value in enumerate(values)}.values())
    stacked = rng.random() < 0.3
    across = rng.randint(2, 5) if stacked else rng.choice([1, 1, 2, 2, 3])
    lines: Slots = []
    for start in range(0, len(pairs), across):
        some = pairs[start : start + across]
        lines += map(list, zip(*some, strict=True)) if stacked else [[slot for pair in some for slot in pair]]
    return [line + line[-1:] * (len(lines[0]) - len(line)) for line in lines]


def _in_blocks(slots: Slots, side_by_side: bool) -> Slots:
    """Folds a table in two: side by side with its header repeated, or with its later columns continued below."""
    if side_by_side:
        half = len(slots) // 2
        again: Slots = [[(("again", key), cell) for key, cell in slots[0]], *slots[half + 1 :]]
        again += [[(("gap", x), "") for x in range(len(slots[0]))]] * (half + 1 - len(again))
        return [left + right for left, right in zip(slots[: half + 1], again, strict=True)]
    return _transposed(_in_blocks(_transposed(slots), side_by_side=True))


def _transposed(slots: Slots) -> Slots:
    return [list(column) for column in zip(*slots, strict=True)]


def rearranged(example: Example, rng: Random) -> Example:
    """Moves a QA example, with or without an answer, to a random layout. Most layouts leave the header unmarked."""
    table, slots = example.table, _slots(example.table)
    answer = None
    if isinstance(example.label, tuple):
        answer, _ = slots[table.header_rows + int(example.label[0])][int(example.label[1])]
    shape, header_rows = rng.random(), 0
    is_plain = table.header_rows == 1 and not table.merges
    if not table.header_rows:
        return example
    if len(table.rows) == 1 and shape < 0.8:
        slots = _form(table, slots[-1], rng)
    elif shape < 0.2:
        slots = _transposed(slots)
    elif shape < 0.3 and is_plain and max(len(slots), table.width) > 4:
        slots = _in_blocks(slots, side_by_side=len(slots) > table.width)
    elif shape < 0.55 and is_plain and table.width > 3 and len(table.rows) <= 5:
        slots = _nested(table, slots, rng) if shape < 0.49 else _in_sections(table, slots)
    elif rng.random() < 0.4:
        header_rows = table.header_rows
    if not header_rows and table.title and rng.random() < 0.2:
        slots = [[("banner", table.title)] * len(slots[0]), *slots]
    shaped = _table(slots, table, header_rows)
    if rng.random() < 0.6:
        shaped = replace(shaped, title="", section="")
    if answer is None:
        return replace(example, table=shaped)
    top, left, *_ = _regions(slots)[answer]
    return replace(example, table=shaped, label=(top - header_rows, left))


def without_answer(example: Example, rng: Random) -> Example | None:
    """Removes the answer's row or column from the table. None if the table is too small or has merged cells."""
    table = example.table
    if not isinstance(example.label, tuple) or table.merges:
        return None
    row, column = map(int, example.label)
    rows, columns = list(range(len(table.rows))), list(range(table.width))
    if len(rows) > 2 and rng.random() < 0.6:
        rows.remove(row)
    elif len(columns) > 2:
        columns.remove(column)
    else:
        return None
    return replace(example, table=crop(table, rows, columns), label=None)
