"""A program as SQL on a table named `t`, for people to read. It is never run."""

import calendar

from fewtab.programs import language as ast
from fewtab.programs.relation import Relation
from fewtab.tables.periods import YEAR, Period

_SHOWN_VALUES = 8
_FUNCTIONS = {
    "cell": "{}",
    "distinct": "COUNT(DISTINCT {})",
    "sum": "SUM({})",
    "mean": "AVG({})",
    "max": "MAX({})",
    "min": "MIN({})",
}
_FORMULAS = {
    "difference": "{0} - {1}",
    "gap": "ABS({0} - {1})",
    "ratio": "{0} / {1}",
    "share": "100 * {0} / {1}",
    "change": "100 * ({0} - {1}) / ABS({1})",
}


def day_text(day: int) -> str:
    """2024-02-29 for the 31st of February 2024, and 02-29 where there is no year."""
    year, month = day // YEAR, day // 100 % 100
    text = f"{month:02}-{min(day % 100, calendar.monthrange(year or 2000, month)[1]):02}"
    return f"{year}-{text}" if year else text


def _quoted(text: str, mark: str) -> str:
    return mark + text.replace(mark, 2 * mark) + mark


class _Writer:
    def __init__(self, relation: Relation) -> None:
        self.columns = relation.columns

    def name(self, index: int) -> str:
        return _quoted(self.columns[index].name, '"')

    def test(self, column: int, comparison: ast.Comparison, operand: ast.Operand) -> str:
        name, negation = self.name(column), "NOT " * (comparison == "!=")
        match operand:
            case ast.OneOf(codes):
                values = [_quoted(self.columns[column].values[code], "'") for code in codes[:_SHOWN_VALUES]]
                listed = ", ".join(values + ["..."] * (len(codes) > _SHOWN_VALUES))
                return f"{name} {comparison} {listed}" if len(codes) == 1 else f"{name} {negation}IN ({listed})"
            case ast.AnyOf(operands):
                return f"({' OR '.join(self.test(column, comparison, one) for one in operands)})"
            case ast.Number(value):
                return f"{name} {comparison} {value:.15g}"
            case Period(first, last):
                name = name if operand.year else f"strftime({name}, '%m-%d')"
                if comparison in ("=", "!=", "~"):
                    return f"{name} {negation}BETWEEN '{day_text(first)}' AND '{day_text(last)}'"
                return f"{name} {comparison} '{day_text(first if comparison in ('>=', '<') else last)}'"
            case ast.OtherColumn(other):
                return f"{name} {comparison} {self.name(other)}"
            case ast.Mean():
                return f"{name} {comparison} (SELECT AVG({name}) FROM t)"
            case ast.Empty():
                return f"{name} IS {negation}NULL"

    def tests(self, filters: ast.Filters) -> str:
        return " AND ".join(self.test(one.column, one.comparison, one.operand) for one in filters)

    def source(self, filters: ast.Filters) -> str:
        return f"FROM t WHERE {self.tests(filters)}" if filters else "FROM t"

    def value(self, aggregate: ast.Aggregate) -> str:
        if aggregate.column is None:
            return "rowid" if aggregate.function == "cell" else "COUNT(*)"
        return _FUNCTIONS[aggregate.function].format(self.name(aggregate.column))

    def group(self, group: ast.Group) -> str:
        key, value = self.name(group.key), self.value(group.aggregate)
        key = key if group.bucket == "value" else f"date_trunc('{group.bucket}', {key})"
        grouping = f" GROUP BY {key}" * (group.aggregate.function != "cell")
        having = f" HAVING {value} {group.having[0]} {group.having[1].value:.15g}" if group.having else ""
        return f"SELECT {key}, {value} {self.source(group.aggregate.filters)}{grouping}{having}"

    def query(self, query: ast.Query) -> str:
        match query:
            case ast.Select(columns, filters, offset):
                source = (
                    f"FROM t WHERE rowid IN (SELECT rowid {offset:+} {self.source(filters)})"
                    if offset
                    else self.source(filters)
                )
                return f"SELECT DISTINCT {', '.join(map(self.name, columns))} {source}"
            case ast.Aggregate():
                return f"SELECT {self.value(query)} {self.source(query.filters)}"
            case ast.Group():
                return self.group(query)
            case ast.Rank(group, descending, first, last):
                limit = f" OFFSET {first - 1}" * (first > 1) + (
                    f" FETCH FIRST {last - first + 1} ROWS WITH TIES" if last else ""
                )
                return f"{self.group(group)} ORDER BY 2{' DESC' * descending}{limit}"
            case ast.Compare(operator, left, right):
                return "SELECT " + _FORMULAS[operator].format(*(f"({self.query(side)})" for side in (left, right)))

    def claim(self, claim: ast.Holds | ast.Gives | ast.Same) -> str:
        """The query whose result a statement is held against."""
        if isinstance(claim, ast.Holds):
            return self.query(ast.Select(tuple(dict.fromkeys(test.column for test in claim.claims)), claim.subject))
        return (
            self.query(claim.query)
            if isinstance(claim, ast.Gives)
            else f"{self.query(claim.left)} UNION {self.query(claim.right)}"
        )


def to_sql(program: ast.Program, relation: Relation) -> str:
    writer = _Writer(relation)
    return writer.claim(program.claim) if isinstance(program, ast.Statement) else writer.query(program)
