"""Puts a program, its result, or the reason that it has none into the words of the question's language."""

import calendar

from fewtab.fewtpt.ranking.decoding import Interpretation
from fewtab.programs import language as ast
from fewtab.programs.execution import NoResult, Result, Value
from fewtab.programs.relation import Relation
from fewtab.programs.sql import day_text
from fewtab.tables.periods import YEAR, Period

_SHOWN_VALUES, _JOINED_ROWS = 3, 100
# Each phrase in Chinese and in English.
_PHRASES = {
    "list": ("、", ", "),
    "and": (" 且 ", " and "),
    "or": (" 或 ", " or "),
    "more": ("{} 等 {} 个", "{} ({} values)"),
    "empty": ("{} 为空", "{} is empty"),
    "filled": ("{} 不为空", "{} is not empty"),
    "the mean": ("平均值", "its mean"),
    "rows": ("{filters} 的 {count} 行，{what}", "{what}, in the {count} row(s) where {filters}"),
    "all rows": ("全部 {count} 行，{what}", "{what}, in all {count} row(s)"),
    "side": ("{filters} 的 {what}", "{what} where {filters}"),
    "cell": ("{}", "{}"),
    "next": ("下一行的 {}", "{} of the next row"),
    "previous": ("上一行的 {}", "{} of the previous row"),
    "position": ("行的顺序", "row order"),
    "count": ("计数", "count"),
    "distinct": ("{} 去重计数", "number of distinct {}"),
    "sum": ("{} 求和", "sum of {}"),
    "stated": ("{} 取表中的合计", "stated total of {}"),
    "mean": ("{} 求平均", "mean of {}"),
    "max": ("{} 取最大", "maximum of {}"),
    "min": ("{} 取最小", "minimum of {}"),
    "month": ("{} 的月份", "month of {}"),
    "quarter": ("{} 的季度", "quarter of {}"),
    "year": ("{} 的年份", "year of {}"),
    "group": ("按 {key} 分组，{what}", "{what} by {key}"),
    "ranked rows": ("按 {what} 排序的 {key}", "{key} by {what}"),
    "highest": ("，从高到低", ", highest first"),
    "lowest": ("，从低到高", ", lowest first"),
    "top": ("取前 {} 名", ", top {}"),
    "place": ("取第 {} 名", ", place {}"),
    "difference": ("（{}）−（{}）", "({}) − ({})"),
    "gap": ("（{}）与（{}）之差", "gap between ({}) and ({})"),
    "ratio": ("（{}）÷（{}）", "({}) ÷ ({})"),
    "share": ("（{}）占（{}）的比例", "({}) as a share of ({})"),
    "change": ("（{}）比（{}）的变化率", "change to ({}) from ({})"),
    "both": ("（{}）与（{}）", "({}) and ({})"),
    "has": ("{}：表中是 {}", "{}: the table has {}"),
    "named": ("表中没有“{}”", "the table has no “{}”"),
    "missing": ("表中没有所问的内容", "the table does not hold it"),
    "unsupported": (
        "无法从这张表查出或算出：不做预测、评价和跨表的计算",
        "no lookup or calculation on this table gives it, as for a forecast, an opinion or a join",
    ),
    "unsure": ("不确定该怎么理解，请写明列名和条件", "the meaning is uncertain; name the column and the conditions"),
    "no record": ("表中没有 {filters} 的行", "no row has {filters}"),
    "nothing": ("表中没有符合的行", "no row matches"),
    "empty cell": ("{column} 一栏没有值", "{column} has no value there"),
    "several records": ("符合的行不止一行，请再加条件", "several rows match; add a condition"),
    "mixed units": ("{column} 的单位不一致，无法计算", "{column} mixes units that do not convert"),
    "division by zero": ("除数为 0", "the divisor is 0"),
    "sheets differ": ("各工作表的答案不同，请指明其中之一：{}", "the sheets give different answers; name one of {}"),
}


def number_text(number: float) -> str:
    """A sum keeps its digits. A quotient gets two decimals, or four digits if it is small."""
    if round(number, 4) != number:
        number = round(number, 2) if abs(number) >= 1 else float(f"{number:.4g}")
    return f"{number:.15g}"


class Wording:
    def __init__(self, relation: Relation, language: str | None) -> None:
        self.columns, self.english = relation.columns, language == "en"

    def phrase(self, name: str, *values: object, **named: object) -> str:
        return _PHRASES[name][self.english].format(*values, **named)

    def period(self, period: Period, *, with_year: bool = True) -> str:
        year, first, last = period.year, period.first // 100 % 100, period.last // 100 % 100
        if period.first == period.last:
            return day_text(period.first)
        if period.last - period.first == 1130:
            return f"{year}{'' if self.english else '年'}" if year else self.period_range(period)
        if first == last:
            part = calendar.month_name[first] if self.english else f"{first}月"
        elif last - first == 2 and last % 3 == 0:
            part = f"Q{last // 3}" if self.english else f"第{'一二三四'[last // 3 - 1]}季度"
        else:
            return self.period_range(period)
        return part if not (year and with_year) else f"{part} {year}" if self.english else f"{year}年{part}"

    @staticmethod
    def period_range(period: Period) -> str:
        return f"{day_text(period.first)} ~ {day_text(period.last)}"

    def values(self, program: ast.Program, result: Result) -> list[list[str | int | float]]:
        """The result's rows as JSON holds them. A month gets its year only if the column spans several."""
        query = (
            program.claim.query
            if isinstance(program, ast.Statement) and isinstance(program.claim, ast.Gives)
            else program
        )
        group = query.group if isinstance(query, ast.Rank) else query
        days = self.columns[group.key].days[:, 0] if isinstance(group, ast.Group) and group.bucket != "value" else ()
        with_year = len({day // YEAR for day in days if day}) > 1

        def plain(value: Value) -> str | int | float:
            return self.period(value, with_year=with_year) if isinstance(value, Period) else value

        return [list(map(plain, row)) for row in result.rows]

    def answer(self, rows: list[list[str | int | float]], result: Result) -> str:
        """The asked-for values of the first 100 rows, in one line."""
        texts = (
            [v if isinstance(v, str) else number_text(v) for v in row[: result.asked]] for row in rows[:_JOINED_ROWS]
        )
        joined = self.phrase("list").join(": ".join(row) for row in texts)
        is_percentage = result.unit == "%" and not isinstance(rows[0][0], str)
        return joined + "%" * is_percentage + " …" * (len(rows) > _JOINED_ROWS)

    def test(self, column: int, comparison: ast.Comparison, operand: ast.Operand) -> str:
        name = self.columns[column].name
        match operand:
            case ast.Empty():
                return self.phrase("empty" if comparison == "=" else "filled", name)
            case ast.AnyOf(operands):
                return self.phrase("or").join(self.test(column, comparison, one) for one in operands)
            case ast.OneOf(codes):
                value = self.phrase("list").join(self.columns[column].values[code] for code in codes[:_SHOWN_VALUES])
                value = self.phrase("more", value, len(codes)) if len(codes) > _SHOWN_VALUES else value
            case ast.Number():
                value = number_text(operand.value)
            case Period():
                value = self.period(operand)
            case ast.OtherColumn(other):
                value = self.columns[other].name
            case ast.Mean():
                value = self.phrase("the mean")
        return f"{name} {comparison.replace('!=', '≠')} {value}"

    def filters(self, filters: ast.Filters) -> str:
        return self.phrase("and").join(self.test(one.column, one.comparison, one.operand) for one in filters)

    def computed(self, aggregate: ast.Aggregate) -> str:
        if aggregate.column is None:
            return self.phrase("position" if aggregate.function == "cell" else "count")
        return self.phrase(aggregate.function, self.columns[aggregate.column].name)

    def side(self, what: str, filters: ast.Filters) -> str:
        return self.phrase("side", filters=self.filters(filters), what=what) if filters else what

    def grouped(self, group: ast.Group) -> str:
        key, what = self.columns[group.key].name, self.computed(group.aggregate)
        key = key if group.bucket == "value" else self.phrase(group.bucket, key)
        having = f" {group.having[0]} {number_text(group.having[1].value)}" if group.having else ""
        return self.phrase(
            "ranked rows" if group.aggregate.function == "cell" else "group", key=key, what=what + having
        )

    def query(self, query: ast.Query, result: Result) -> str:
        match query:
            case ast.Compare(operator, left, right):
                return self.phrase(operator, *(self.side(self.computed(side), side.filters) for side in (left, right)))
            case ast.Select(columns, filters, offset):
                names = self.phrase("list").join(self.columns[column].name for column in columns)
                what = self.phrase(("cell", "next", "previous")[offset], names)
            case ast.Aggregate(function, column, filters):
                what = self.computed(query)
                if column is not None and function == "sum" and result.cell:
                    what = self.phrase("stated" if result.records > 1 else "cell", self.columns[column].name)
            case ast.Group():
                what, filters = self.grouped(query), query.aggregate.filters
            case ast.Rank(group, descending, first, last):
                what, filters = (
                    self.grouped(group) + self.phrase("highest" if descending else "lowest"),
                    group.aggregate.filters,
                )
                what += self.phrase("top" if first == 1 else "place", last) if last else ""
        text = self.phrase(
            "rows" if filters else "all rows", filters=self.filters(filters), count=result.records, what=what
        )
        return text.replace(" row(s)", " row" if result.records == 1 else " rows", 1)

    def explanation(self, program: ast.Program, result: Result) -> str:
        """One line. For a statement, it ends with what the table has."""
        if not isinstance(program, ast.Statement):
            return self.query(program, result)
        match program.claim:
            case ast.Gives(query):
                source = self.query(query, result)
            case ast.Same(left, right):
                source = self.phrase(
                    "both", *(self.side(self.columns[one.columns[0]].name, one.filters) for one in (left, right))
                )
            case ast.Holds(subject, claims, quantifier):
                if quantifier == "only" and result.truth == program.negated and subject:
                    subject, claims = claims, subject
                names = dict.fromkeys(self.columns[test.column].name for test in claims)
                source = self.side(self.phrase("list").join(names), subject)
        return self.phrase("has", source, self.answer(self.values(program, result)[: _SHOWN_VALUES * 2], result))

    def reason(self, found: Interpretation) -> str:
        """Why there is no answer."""
        if isinstance(failure := found.failure, NoResult):
            name = "nothing" if failure.failure == "no record" and not failure.filters else failure.failure
            column = "" if failure.column is None else self.columns[failure.column].name
            return self.phrase(name, filters=self.filters(failure.filters), column=column)
        return (
            self.phrase("named", found.absent)
            if failure == "missing" and found.absent
            else self.phrase(failure or "unsure")
        )
