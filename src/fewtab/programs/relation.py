"""A table as records with typed columns. One whose columns are periods is unpivoted for the same programs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

import numpy as np

from fewtab.programs.columns import Column
from fewtab.tables.language import language_of
from fewtab.tables.periods import YEAR, Period, find_periods
from fewtab.tables.roles import is_summary_label, row_roles
from fewtab.tables.table import Table
from fewtab.tables.units import column_units

_WHOLE_PERIOD = re.compile(
    r"全年(?:合计|累计)?|年度?(?:合计|累计|总计)|[合总]计|\btotal\b|\bfull year\b", re.IGNORECASE
)
# What to call the columns that the table itself does not name: of sections, of periods, and of unpivoted values.
_NAMES = {"zh": ("分组", "期间", "数值"), "en": ("Section", "Period", "Value")}


@dataclass(eq=False)
class Relation:
    """Sums, counts and rankings read the `data` records. A total or subtotal is read only when it is asked for."""

    table: Table
    columns: list[Column]
    data: np.ndarray  # [records]
    totals: np.ndarray  # [records] those of a row that totals the whole table
    context: str  # the title, sheet name and remarks, which a question may repeat without narrowing anything
    period_column: int | None = None  # if unpivoted, the column made from the header

    @property
    def size(self) -> int:
        return len(self.data)

    @cached_property
    def label_columns(self) -> list[int]:
        """The columns that best tell records apart: the first text column whose values nearly all differ, and the
        period. Without such a text column, the first text columns."""
        texts = [i for i, column in enumerate(self.columns) if column.kind == "text"]
        rows = len(self.table.rows)
        names = [i for i in texts if not any(map(str.isdecimal, self.columns[i].values[-1]))]  # rather than codes
        unique = [i for i in (*names, *texts) if len(self.columns[i].values) > 0.8 * rows]
        return [*unique[:1], *([] if self.period_column is None else [self.period_column]), *texts]


def _positions(rows: np.ndarray, column: int) -> np.ndarray:
    return np.stack([rows, np.full(len(rows), column)], axis=1).astype(np.int32)


def _typed_columns(table: Table, year: int) -> list[Column]:
    rows, above = np.arange(len(table.rows)), table.header_rows
    cells = [_positions(rows, column) for column in range(table.width)]
    for top, left, bottom, right in table.merges:
        for column in range(left, right + 1) if top >= above else ():
            cells[column][top - above : bottom - above + 1, 0] = top - above
    columns = zip(table.header, zip(*table.rows, strict=True), cells, column_units(table), strict=True)
    return [Column.of(name, texts, positions, unit, year) for name, texts, positions, unit in columns]


def _section_column(table: Table, roles: Sequence[str], name: str) -> Column:
    """The heading that each row stands under."""
    headings = list(accumulate((i if role == "section" else -1 for i, role in enumerate(roles)), max))
    labels = {i: max(table.rows[i], key=len) if i >= 0 else "" for i in set(headings)}
    return Column.of(name, [labels[i] for i in headings], _positions(np.maximum(headings, 0), 0))


def _split_name(name: str) -> tuple[str, Period | None, str] | None:
    """第一季度/净利润 as the period's text, the period and the measure. A column of totals has no period."""
    periods = [span for span in find_periods(name) if span.period.years_back is span.period.months_back is None]
    total = _WHOLE_PERIOD.search(name)
    if len(periods) == 2 and periods[0].period.year and not periods[1].period.year:  # 2024年/1月
        start, end, period = periods[0].start, periods[1].end, periods[1].period.in_year(periods[0].period.year)
    elif len(periods) == 1:
        start, end, period = periods[0]
    elif total:
        return total[0], None, (name[: total.start()] + name[total.end() :]).strip("/ -_")
    else:
        return None
    return name[start:end], period, (name[:start] + name[end:]).strip("/ -_")


def _unpivoted(relation: Relation, names: Sequence[str], year: int) -> Relation:
    """One record for each row and period, if the header repeats a measure over two periods or more."""
    by_measure: dict[str, dict[Period | None, Column]] = {}
    labels: dict[Period | None, str] = {}
    for column in relation.columns:
        if (column.kind == "number" or column.empty.all()) and (parts := _split_name(column.name)):
            label, period, measure = parts
            if period in by_measure.setdefault(measure, {}):
                return relation
            by_measure[measure][period] = column
            labels.setdefault(period, label)
    by_measure = {measure: found for measure, found in by_measure.items() if len(found.keys() - {None}) > 1}
    periods = [period for period in labels if any(period in found for found in by_measure.values())]
    if not by_measure or any(len({c.unit for c in found.values()} - {""}) > 1 for found in by_measure.values()):
        return relation

    count, rows = len(periods), np.arange(relation.size)
    moved = {column for found in by_measure.values() for column in found.values()}
    columns = [
        replace(column, codes=column.codes.repeat(count), cells=column.cells.repeat(count, axis=0))
        for column in relation.columns
        if column not in moved
    ]
    no_cells = _positions(rows.repeat(count), -1)
    period_column = Column.of(names[1], [labels[period] for period in periods] * relation.size, no_cells, year=year)
    columns.append(replace(period_column, kind="date"))
    for measure, found in by_measure.items():
        sources = [found.get(period) for period in periods]
        texts = [source.text(row) if source else "" for row in range(relation.size) for source in sources]
        cells = np.stack([source.cells if source else _positions(rows, -1) for source in sources], axis=1)
        unit = max(source.unit for source in found.values())
        name = measure if measure.strip("()（） " + unit) else relation.table.title or names[2]
        columns.append(replace(Column.of(name, texts, cells.reshape(-1, 2), unit), kind="number"))

    def is_total(period: Period | None) -> bool:  # Q1 beside January is a subtotal
        others = (other for other in periods if other and other != period)
        return period is None or any(period.first <= other.first and other.last <= period.last for other in others)

    data = np.outer(relation.data, [not is_total(period) for period in periods]).ravel()
    totals = relation.totals.repeat(count)
    return Relation(relation.table, columns, data, totals, relation.context, len(columns) - len(by_measure) - 1)


def relation_of(table: Table) -> Relation:
    """The records of a table that has a header and at least one row."""
    context = " ".join(filter(None, (table.title, table.section, *table.remarks)))[:500]
    years = {span.period.first // YEAR for span in find_periods(f"{table.title} {table.section}"[:500])} - {0}
    year = years.pop() if len(years) == 1 else 0
    names = _NAMES["en" if language_of(" ".join(table.header[:50])) == "en" else "zh"]
    roles, columns = row_roles(table), _typed_columns(table, year)
    if "section" in roles:
        columns.append(_section_column(table, roles, names[0]))
    totals = np.zeros(len(roles), dtype=bool)
    for i in (i for i, role in enumerate(roles) if role == "total"):
        totals[i] = any(map(is_summary_label, table.rows[i][:3]))  # not a row of averages
    relation = Relation(table, columns, np.array(roles) == "data", totals, context)
    return _unpivoted(relation, names, year)
