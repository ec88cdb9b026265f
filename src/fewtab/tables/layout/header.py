"""The header of a table on a sheet: on which side it lies, how many rows it takes, and whether there is one."""

from collections import Counter
from dataclasses import replace
from itertools import chain, pairwise

from fewtab.tables.headers import HeaderClassifier, infer, upright
from fewtab.tables.headers.forms import (
    MOST_FORM_ROWS,
    alternating_pairs,
    as_form,
    field_name,
    is_wide_form,
    self_named_pairs,
    split_field,
)
from fewtab.tables.headers.levels import MOST_LEVELS, header_depth
from fewtab.tables.language import language_of
from fewtab.tables.layout.rows import SAMPLE, SheetRows, is_field, is_series, kind_of
from fewtab.tables.quantities import parse_quantity, parse_unit
from fewtab.tables.table import Region, Table

_ROW_PRIOR = 1.5  # log-odds for a header on top, which most spreadsheets have
_WIDEST_FORM = 8  # columns
_TOP = 2 * SAMPLE  # rows that are looked at


def _with_implied_merges(table: Table, top: SheetRows) -> Table:
    """Saving as CSV leaves a merged header as blanks: 月份,气温, above ,最高,最低. Puts its regions back."""
    if len(top) < 3 or any(region[0] < 2 for region in table.merges) or not top.has_only_names(1):
        return table
    upper, lower = list(table.grid[0]), list(table.grid[1])
    starts = list(top.cells(0))
    spans = [(left, right - 1) for left, right in pairwise([*starts, table.width])]
    groups = [(left, right) for left, right in spans if right > left]
    if not groups or not all(all(lower[left : right + 1]) for left, right in groups):
        return table
    single = [left for left, right in spans if left == right]
    interlocked = (single or starts[0]) and not any(lower[column] for column in single)
    if not (interlocked or (all(lower) and top.contrast(1, top.kinds(top.body_below(1)))[0])):
        return table
    merges: list[Region] = [(0, left, 0, right) for left, right in groups]
    for left, right in groups:
        upper[left : right + 1] = [upper[left]] * (right - left + 1)
    for column in [*range(starts[0]), *single]:
        if not (upper[column] and lower[column]):
            upper[column] = lower[column] = upper[column] or lower[column]
            merges.append((0, column, 1, column))
    grid = (tuple(upper), tuple(lower), *table.grid[2:])
    return replace(table, grid=grid, merges=tuple(sorted([*merges, *table.merges])))


def _is_lower_level(top: SheetRows, i: int) -> bool:
    """Whether a row under a header belongs to it: units, names beside a merged corner, or a translation."""
    row = top.rows[i]
    added = [cell for cell, above in zip(row, top.rows[i - 1], strict=True) if cell not in ("", above)]
    if not added or len(set(row)) == 1 or not top.has_only_names(i):
        return False
    if any(first < i <= last for first, _, last, _ in top.sheet.merges):
        return True
    differing, same = top.contrast(i, top.kinds(top.body_below(i)))
    if same or not differing:
        return False
    if (
        not row[0]
        or row[0] == top.rows[i - 1][0]
        or all(parse_unit(cell.strip("()（）")) for cell in added[1:] or added)
    ):
        return True
    is_translation = (language_of(" ".join(top.rows[i - 1])), language_of(" ".join(row))) in (
        ("zh", "en"),
        ("en", "zh"),
    )
    return differing > 1 and len(set(added)) == len(added) and top.name_score(added) > (0 if is_translation else 1)


def _has_column_of_values(top: SheetRows, depth: int) -> bool:
    """Whether four fifths of some column are dates, codes or amounts of one dimension, as in an upright table."""
    for cells in zip(*(top.rows[i] for i in range(depth, len(top)) if len(top.cells(i)) > 1), strict=True):
        kinds = Counter(
            found.dimension if kind in ("number", "period") and (found := parse_quantity(cell)) else kind
            for cell in cells
            if (kind := kind_of(cell)) != "empty"
        )
        for commonest, count in kinds.most_common(1):
            if commonest != "word" and count >= max(0.8 * kinds.total(), min(len(top) - depth, 2)):
                return True
    return False


def _may_lie_on_its_side(top: SheetRows, depth: int) -> bool:
    """Whether the first columns read as names and the first row does not, with no column of values against it."""
    if len(top) < 2 or top.sheet.width < 2:
        return False
    if self_named_pairs(top.sheet) or all(is_field(row[0]) for row in top.rows):
        return True
    if _has_column_of_values(top, depth) or sum(kind_of(cell) == "period" for cell in top.texts(0)) > 1:
        return False
    if is_wide_form(top.sheet, top.classifier):
        return True
    side = 1 if top.rows[0][0] == top.rows[1][0] and top.sheet.width > 2 else 0  # a group's name may come first
    across = top.name_score(filter(None, top.rows[0][side + 1 :]))
    down = top.name_score(dict.fromkeys(row[side] for row in top.rows[1:] if row[side]))
    return across < 1 and down > max(across + 1, 0.5)


def _as_form(table: Table, top: SheetRows) -> Table | None:
    """The fields of a form that has names down every other column. A column of values may still be wholly empty."""
    numbers = table.source_map.columns if table.source_map else range(table.width)
    span = range(numbers[0], numbers[-1] + 1 + (numbers[-1] - numbers[0] + 1) % 2)
    if table.merges or not 3 <= len(table.grid) <= MOST_FORM_ROWS or len(span) > _WIDEST_FORM:
        return None
    if len(span) == table.width == 2 or _has_column_of_values(top, 0):  # a list of two columns is for the classifier
        return None
    lines = (dict(zip(numbers, row, strict=True)) for row in table.grid)
    grid = tuple(tuple(line.get(number, "") for number in span) for line in lines)
    names = [[field_name(cell) for cell in cells if cell] for cells in zip(*grid, strict=True)][::2]
    least = 1.9 if table.width == 1 else 1
    if any(len(set(column)) < max(len(column), 2) or top.name_score(column[1:]) < least for column in names):
        return None
    if top.name_score(filter(None, grid[0][1::2])) >= 0.5:
        return None
    table = replace(table, grid=grid, source_map=table.source_map and replace(table.source_map, columns=span))
    return as_form(table, alternating_pairs(table)).transposed()


def _with_leftovers(form: Table, table: Table) -> Table:
    """The texts of `table` that belong to no field of `form`, such as subheadings, become its remarks."""
    kept = {"", *chain.from_iterable(form.grid)}
    cells = dict.fromkeys(cell for cell in chain.from_iterable(table.grid) if cell not in kept)
    lost = (cell for cell in cells if (field_name(cell) or cell) not in kept and not kept >= set(split_field(cell)))
    return replace(form, remarks=tuple(lost))


def _starts_with_record(top: SheetRows) -> bool:
    """Whether the first row is like those below it: values over values, and no names."""
    body = top.body_below(0)
    first, kinds = top.rows[0], top.kinds(body)
    differing, same = top.contrast(0, kinds)
    values = [cell for cell in first if kind_of(cell) not in ("word", "empty")]
    if differing or not same or is_series(values) or (not first[0] and 0 in kinds):
        return False
    if any(kind_of(cell) == "date" for cell in values) or kind_of(first[0]) in ("number", "code"):
        return True
    if all(kind_of(cell) == "period" for cell in values) and kinds.get(first.index(values[0])) != "period":
        return False
    return all(
        top.name_score([cell]) < max(1, top.name_score(top.rows[i][column] for i in body) + 1)
        for column, cell in top.cells(0).items()
        if kind_of(cell) == "word"
    )


def with_header(table: Table, classifier: HeaderClassifier) -> Table:
    """A table with no blank row, with its header on top. It stays upright unless all the evidence is against that."""

    def top_of(table: Table) -> SheetRows:
        return SheetRows(table.selected(range(min(_TOP, len(table.grid)))), classifier)

    top = top_of(table)
    if (merged := _with_implied_merges(table, top)) is not table:
        table, top = merged, top_of(merged)
    if form := _as_form(table, top):
        return _with_leftovers(form, table)
    depth = header_depth(top.sheet)
    if _may_lie_on_its_side(top, depth) and (found := infer(table, classifier, row_prior=_ROW_PRIOR)).header_columns:
        return _with_leftovers(upright(found, classifier), table)
    while depth < min(MOST_LEVELS, len(top) - 1) and _is_lower_level(top, depth):
        depth += 1
    return replace(table, header_rows=0 if depth == 1 and _starts_with_record(top) else depth)
