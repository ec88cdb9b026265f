"""Runs a program on all records of a table. Programs are data and no query text is built, so no cell, header or
question can change what runs."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from fewtab.programs import language as ast
from fewtab.programs.columns import Column
from fewtab.programs.relation import Relation
from fewtab.tables.periods import YEAR, Period

type Value = str | int | float | Period  # a cell as written, a computed number, or a group's month, quarter or year
type Failure = Literal["no record", "empty cell", "several records", "mixed units", "division by zero"]

_ORDER: dict[str, Callable[[Any, Any], Any]] = {
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
}
_ABOUT = 0.1  # "about 100" is true from 90 to 110
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}


class NoResult(Exception):
    """The table cannot answer the program. `filters` are those that no record matches."""

    def __init__(self, failure: Failure, filters: ast.Filters = (), column: int | None = None) -> None:
        super().__init__(failure)
        self.failure, self.filters, self.column = failure, filters, column


@dataclass(frozen=True)
class Result:
    rows: list[list[Value]]  # the columns that were asked for come first
    evidence: np.ndarray = field(repr=False)  # [cells, 2] positions within the table's rows
    records: int  # how many the filters matched
    unit: str = ""
    asked: int = 1  # how many columns were asked for; the others tell the rows apart
    cell: tuple[int, int] | None = None  # if the answer is one cell as written
    number: float | None = None  # if the answer is one number, in `unit`
    truth: bool | None = None  # of a statement, whose `rows` are what the table has


def compare_numbers(numbers: Any, comparison: ast.Comparison, operand: ast.Number) -> Any:
    if comparison in _ORDER:
        return _ORDER[comparison](numbers, operand.value)
    tolerance = max(operand.precision, abs(operand.value) * (_ABOUT if comparison == "~" else 1e-12))
    distance = np.abs(numbers - operand.value)
    return distance > tolerance if comparison == "!=" else distance <= tolerance


def compare_days(days: np.ndarray, comparison: ast.Comparison, period: Period) -> np.ndarray:
    """[values, 2] first and last days against a period. One without a year is sought in every year."""
    first, last = (days if period.year else days % YEAR).T
    inside = (first >= period.first) & (last <= period.last)
    outcomes = {
        ">": first > period.last,
        ">=": first >= period.first,
        "<": last < period.first,
        "<=": last <= period.last,
    }
    return (days[:, 0] > 0) & (~inside if comparison == "!=" else outcomes.get(comparison, inside))


def _magnitudes(relation: Relation, index: int) -> np.ndarray:
    """[values] of a column that can be ordered."""
    if relation.columns[index].mixes_units:
        raise NoResult("mixed units", column=index)
    return relation.columns[index].magnitudes


def _matches(relation: Relation, test: ast.Filter) -> np.ndarray:
    column = relation.columns[test.column]
    match test.operand:
        case ast.OneOf(codes):
            chosen = np.zeros(len(column.values), dtype=bool)
            chosen[list(codes)] = True
            return (chosen ^ (test.comparison == "!="))[column.codes]
        case ast.AnyOf(operands):
            return np.logical_or.reduce([_matches(relation, replace(test, operand=operand)) for operand in operands])
        case ast.Empty():
            return (column.empty ^ (test.comparison == "!="))[column.codes]
        case Period() as period:
            return compare_days(column.days, test.comparison, period)[column.codes]
        case ast.Number() as number:
            return compare_numbers(_magnitudes(relation, test.column), test.comparison, number)[column.codes]
        case ast.Mean():
            mean = _aggregate(relation, ast.Aggregate("mean", test.column, ())).number
            return _ORDER[test.comparison](column.numbers, mean)[column.codes]
        case ast.OtherColumn(other):
            theirs = _magnitudes(relation, other)[relation.columns[other].codes] * _factor(relation, other, test.column)
            return _ORDER[test.comparison](_magnitudes(relation, test.column)[column.codes], theirs)


def _factor(relation: Relation, source: int, target: int) -> float:
    """What converts numbers of one column to the unit of another."""
    factor = relation.columns[source].factor_to(relation.columns[target].unit)
    if factor is None:
        raise NoResult("mixed units", column=source)
    return factor


def _mask(relation: Relation, filters: ast.Filters) -> np.ndarray:
    mask = np.ones(relation.size, dtype=bool)
    for test in filters:
        mask &= _matches(relation, test)
    return mask


def matching_records(relation: Relation, filters: ast.Filters) -> np.ndarray:
    """The data records that match. If none does, the totals that a filter names, such as 流动资产合计."""
    mask = _mask(relation, filters)
    records = np.flatnonzero(mask & relation.data)
    if not len(records) and any(isinstance(test.operand, ast.OneOf) and test.comparison == "=" for test in filters):
        if (periods := relation.period_column) is not None:
            mask &= np.isin(relation.columns[periods].codes, relation.columns[periods].codes[relation.data])
        return np.flatnonzero(mask)
    return records


def _some_records(relation: Relation, filters: ast.Filters) -> np.ndarray:
    if not len(records := matching_records(relation, filters)):
        raise NoResult("no record", filters)
    return records


def _without(records: np.ndarray, excluded: np.ndarray) -> np.ndarray:
    """`excluded` has a flag for every possible member of `records`."""
    return records[~excluded[records]]


def _first_of_each(records: np.ndarray, keys: np.ndarray) -> np.ndarray:
    first = np.unique(keys, axis=0, return_index=True)[1]
    return records[np.sort(first)]


def _once_each(column: Column, records: np.ndarray) -> np.ndarray:
    """Without the later records that share a merged cell with an earlier one."""
    cells = column.cells[records].astype(np.int64)
    keys = cells[:, 0] << 20 | (cells[:, 1] + 1)
    return records if (np.diff(keys) > 0).all() else _first_of_each(records, keys)


def _cells(column: Column, records: np.ndarray) -> np.ndarray:
    cells = column.cells[records]
    return cells[cells[:, 1] >= 0]


def _tidy(number: float) -> int | float:
    """Without the error of binary fractions, so that 0.1 + 0.2 is 0.3."""
    number = float(f"{number:.15g}")
    return int(number) if number.is_integer() else number


def _one_cell(relation: Relation, index: int, record: int, records: int) -> Result:
    column = relation.columns[index]
    evidence = _cells(column, np.array([record]))
    cell = (int(evidence[0, 0]), int(evidence[0, 1])) if len(evidence) else None
    number = column.magnitudes[column.codes[record]] if column.kind != "text" else math.nan
    known = float(number) if math.isfinite(number) else None
    return Result([[column.text(record)]], evidence, records, column.unit, cell=cell, number=known)


def _select(relation: Relation, query: ast.Select) -> Result:
    records = _some_records(relation, query.filters)
    if query.offset:
        data = np.flatnonzero(relation.data)
        places = np.searchsorted(data, records) + query.offset
        inside = (places >= 0) & (places < len(data))
        records = data.take(places[inside])
        if not len(records):
            raise NoResult("no record", query.filters)
    asked = [relation.columns[index] for index in query.columns]
    blanks = [column.empty[column.codes] for column in asked]
    filled = _without(records, np.logical_and.reduce(blanks))
    if not len(filled):
        raise NoResult("empty cell", query.filters, query.columns[0])
    # A shortened name that fits several rows: show whose each value is.
    ambiguous = [
        test.column for test in query.filters if isinstance(test.operand, ast.OneOf) and test.comparison == "="
    ]
    labels = [*ambiguous, *relation.label_columns] if asked[0].kind != "text" else ambiguous
    varying = [i for i in dict.fromkeys(labels) if len(np.unique(relation.columns[i].codes[filled])) > 1]
    shown = asked + [relation.columns[i] for i in varying if i not in query.columns][:2]
    codes = np.stack([column.codes[filled] for column in shown], axis=1)
    distinct = _first_of_each(filled, codes)
    if len(asked) == 1 and len(np.unique(codes[:, 0])) == 1 and (len(distinct) == 1 or asked[0].kind == "text"):
        return _one_cell(relation, query.columns[0], int(filled[0]), len(records))
    rows: list[list[Value]] = [[column.text(record) for column in shown] for record in distinct.tolist()]
    evidence = np.concatenate([_cells(column, filled) for column in asked])
    return Result(rows, evidence, len(records), asked[0].unit if len(asked) == 1 else "", len(asked))


def _stated_total(relation: Relation, query: ast.Aggregate, column: Column) -> int | None:
    """The record that states this sum: in the row of totals, the column of totals, or where the two meet."""
    periods = relation.period_column
    on_rows = tuple(test for test in query.filters if test.column != periods)
    rows = _mask(relation, on_rows) if on_rows else relation.totals.copy()
    if on_rows and (periods is None or len(np.unique(column.cells[rows & relation.data, 0])) != 1):
        return None
    if periods is not None:
        labels = relation.columns[periods]
        chosen = np.unique(labels.codes[_mask(relation, query.filters) & relation.data])
        if len(chosen) == len(np.unique(labels.codes[relation.data])):
            chosen = np.flatnonzero(labels.days[:, 0] == 0)  # the column of totals names no period
        if len(chosen) != 1:
            return None
        rows &= (labels.codes == chosen[0]) & (relation.totals if not on_rows else ~relation.totals)
    found = np.flatnonzero(rows & np.isfinite(column.numbers[column.codes]))
    return int(found[0]) if len(found) == 1 else None


def _aggregate(relation: Relation, query: ast.Aggregate) -> Result:
    if query.column is None:
        column = relation.columns[0]
        records = np.flatnonzero(_mask(relation, query.filters) & relation.data)
        count = len(records) if relation.period_column is None else len(_once_each(column, records))
        shown = relation.columns[query.filters[0].column] if query.filters else column
        return Result([[count]], _cells(shown, records), count, number=count)
    column, records = relation.columns[query.column], _some_records(relation, query.filters)
    if query.function == "distinct":
        codes = np.unique(column.codes[records])
        count = len(_without(codes, column.empty))
        return Result([[count]], _cells(column, records), len(records), number=count)
    magnitudes = _magnitudes(relation, query.column)[column.codes]
    if not len(used := _once_each(column, _without(records, np.isnan(magnitudes)))):
        raise NoResult("empty cell", query.filters, query.column)
    if len(used) == 1:
        return _one_cell(relation, query.column, int(used[0]), 1)
    if query.function == "cell":
        raise NoResult("several records", query.filters)
    if query.function in ("max", "min"):
        best = magnitudes[used].argmax() if query.function == "max" else magnitudes[used].argmin()
        return _one_cell(relation, query.column, int(used[best]), len(used))
    if query.function == "sum" and (stated := _stated_total(relation, query, column)) is not None:
        return _one_cell(relation, query.column, stated, len(used))
    number = _tidy(math.fsum(magnitudes[used].tolist()) / (len(used) if query.function == "mean" else 1))
    return Result([[number]], _cells(column, used), len(used), column.unit, number=number)


@dataclass(frozen=True)
class _Groups:
    """For each group, its first record and its number. `members` maps `records` to groups."""

    first: np.ndarray
    numbers: np.ndarray
    records: np.ndarray
    members: np.ndarray


def _bucket_starts(key: Column, bucket: ast.Bucket) -> np.ndarray:
    """[values] the first month of each value's bucket, as yyyymm."""
    days, months = key.days[:, 0], _MONTHS_IN[bucket]
    return days // YEAR * 100 + (days // 100 % 100 - 1) // months * months + 1


def _groups(relation: Relation, query: ast.Group) -> _Groups:
    key, aggregate = relation.columns[query.key], query.aggregate
    records = np.flatnonzero(_mask(relation, aggregate.filters) & relation.data)
    if aggregate.function != "cell":
        keyless = key.empty if query.bucket == "value" else key.days[:, 0] == 0
        records = _without(records, keyless[key.codes])
    numbers = np.arange(relation.size, dtype=float) if aggregate.function == "cell" else np.ones(relation.size)
    if aggregate.column is not None:
        measure = relation.columns[aggregate.column]
        numbers = _magnitudes(relation, aggregate.column)[measure.codes]
        records = _without(records, np.isnan(numbers))
        records = records if aggregate.function == "cell" else _once_each(measure, records)
    if not len(records):
        raise NoResult("no record", aggregate.filters)
    if aggregate.function == "cell":
        return _Groups(records, numbers[records], records, np.arange(len(records)))
    keys = key.codes[records]
    keys = keys if query.bucket == "value" else _bucket_starts(key, query.bucket)[keys]
    _, first, members = np.unique(keys, return_index=True, return_inverse=True)
    sums = np.bincount(members, numbers[records]) / (np.bincount(members) if aggregate.function == "mean" else 1)
    return _Groups(records[first], np.round(sums, 6), records, members)


def _group_result(relation: Relation, query: ast.Group, groups: _Groups, chosen: np.ndarray, asked: int) -> Result:
    key, index = relation.columns[query.key], query.aggregate.column
    measure = key if index is None else relation.columns[index]
    starts = _bucket_starts(key, query.bucket) if query.bucket != "value" else None
    rows: list[list[Value]] = []
    for record, number in zip(groups.first[chosen].tolist(), groups.numbers[chosen].tolist(), strict=True):
        label: Value = key.text(record)
        if starts is not None:
            year, month = divmod(int(starts[key.codes[record]]), 100)
            label = Period.of_months(year, month, month + _MONTHS_IN[query.bucket] - 1)
        if query.aggregate.function != "cell":
            rows.append([label, _tidy(number)])
        else:
            rows.append([label] if measure is key else [label, measure.text(record)])
    members = groups.records[np.isin(groups.members, chosen)]
    evidence = np.concatenate([_cells(key, groups.first[chosen]), *[_cells(measure, members)] * (measure is not key)])
    unit = key.unit if asked == 1 else "" if index is None else measure.unit
    result = Result(rows, evidence, len(groups.records), unit, asked)
    if asked == 1 and starts is None and len({row[0] for row in rows}) == 1:
        one = _one_cell(relation, query.key, int(groups.first[chosen[0]]), 1)
        return replace(result, rows=rows[:1], cell=one.cell, number=one.number)
    return result


def _group(relation: Relation, query: ast.Group) -> Result:
    groups, key = _groups(relation, query), relation.columns[query.key]
    codes = key.codes[groups.first]
    order = key.days[codes, 0] if key.kind == "date" else -groups.numbers
    chosen = np.argsort(order, kind="stable")
    if query.having and not len(chosen := chosen[compare_numbers(groups.numbers[chosen], *query.having)]):
        raise NoResult("no record", query.aggregate.filters)
    return _group_result(relation, query, groups, chosen, 1 if query.having else 2)


def _rank(relation: Relation, query: ast.Rank) -> Result:
    groups, key = _groups(relation, query.group), relation.columns[query.group.key]
    signed = -groups.numbers if query.descending else groups.numbers
    order = np.lexsort((key.codes[groups.first], signed))
    if query.first > len(order):
        raise NoResult("no record", query.group.aggregate.filters)
    places = np.sort(signed)[query.first - 1 : query.last]
    low, high = float(places[0]), float(places[-1])
    within = (signed >= low) & (signed <= high)
    chosen = _without(order, ~within)
    if not len(_without(groups.first[chosen], key.empty[key.codes])):
        raise NoResult("empty cell", query.group.aggregate.filters, query.group.key)
    return _group_result(relation, query.group, groups, chosen, 1)


def _compare(relation: Relation, query: ast.Compare) -> Result:
    left, right = _aggregate(relation, query.left), _aggregate(relation, query.right)
    assert left.number is not None and right.number is not None
    a, b, columns = left.number, right.number, (query.right.column, query.left.column)
    is_difference = query.operator in ("difference", "gap")
    if columns[0] is not None and columns[1] is not None and columns[0] != columns[1]:
        source, target = (relation.columns[index] for index in (columns[0], columns[1]))
        b *= _factor(relation, columns[0], columns[1]) if is_difference else source.factor_to(target.unit) or 1
    if not is_difference and not b:
        raise NoResult("division by zero", query.right.filters)
    if is_difference:
        number, unit = round(abs(a - b) if query.operator == "gap" else a - b, 9), left.unit
    elif query.operator == "change":
        number, unit = 100 * (a - b) / abs(b), "%"
    else:
        number, unit = (a / b, "") if query.operator == "ratio" else (100 * a / b, "%")
    evidence = np.concatenate([left.evidence, right.evidence])
    return Result([[_tidy(number)]], evidence, left.records + right.records, unit, number=number)


def _holds(relation: Relation, claim: ast.Holds) -> Result:
    records = _some_records(relation, claim.subject)
    columns = tuple(dict.fromkeys(test.column for test in claim.claims))
    passing = _mask(relation, claim.claims)
    if claim.quantifier == "only":
        others = np.setdiff1d(np.flatnonzero(passing & relation.data), records)
        if len(others) and claim.subject:
            return replace(_select(relation, ast.Select((claim.subject[0].column,), claim.claims)), truth=False)
    truth = bool(passing[records].all() if claim.quantifier == "all" else passing[records].any())
    shown = claim.subject + claim.claims * (truth and claim.quantifier != "all")
    return replace(_select(relation, ast.Select(columns, shown)), truth=truth)


def _gives(relation: Relation, claim: ast.Gives) -> Result:
    result = execute(claim.query, relation)
    if isinstance(claim.operand, ast.Number):
        if result.number is None:
            raise NoResult("several records")
        return replace(result, truth=bool(compare_numbers(result.number, claim.comparison, claim.operand)))
    assert isinstance(claim.query, ast.Rank)
    key, labels = relation.columns[claim.query.group.key], [row[0] for row in result.rows]
    if isinstance(claim.operand, ast.OneOf):
        return replace(result, truth=any(key.values[code] in labels for code in claim.operand.codes))
    days = [(v.first, v.last) if isinstance(v, Period) else key.days[key.values.index(str(v))] for v in labels]
    return replace(result, truth=bool(compare_days(np.array(days), "=", claim.operand).any()))


def _check(relation: Relation, claim: ast.Holds | ast.Gives | ast.Same) -> Result:
    if not isinstance(claim, ast.Same):
        return _holds(relation, claim) if isinstance(claim, ast.Holds) else _gives(relation, claim)
    left, right = _select(relation, claim.left), _select(relation, claim.right)
    if len(left.rows) > 1 or len(right.rows) > 1:
        raise NoResult("several records")
    truth = left.rows == right.rows or (left.number is not None and left.number == right.number)
    return Result(left.rows + right.rows, np.concatenate([left.evidence, right.evidence]), 2, left.unit, truth=truth)


def execute(program: ast.Program, relation: Relation) -> Result:
    """Raises `NoResult` if the table does not hold what the program needs."""
    match program:
        case ast.Select():
            return _select(relation, program)
        case ast.Aggregate():
            return _aggregate(relation, program)
        case ast.Group():
            return _group(relation, program)
        case ast.Rank():
            return _rank(relation, program)
        case ast.Compare():
            return _compare(relation, program)
        case ast.Statement(claim, negated):
            result = _check(relation, claim)
            return replace(result, truth=result.truth != negated)
