"""A sketch is a program as a set of independent choices, which a model can score. `build` turns one into a program."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal, NamedTuple

from fewtab.programs import language as ast
from fewtab.programs.links import Link
from fewtab.programs.relation import Relation
from fewtab.tables.periods import Period
from fewtab.tables.quantities import Quantity

# "missing": the text names something that the table lacks. "unsupported": no program expresses it.
# "holds": records match the claims. "differs": a statement gives `target` a value that is nowhere in the table.
type Operation = Literal[
    "missing", "unsupported", "select", "next", "previous", "count", "distinct", "sum", "mean", "max", "min", "rank",
    "group", "difference", "ratio", "share", "change", "holds", "differs", "same",
]  # fmt: skip
# "first" and "second" are the two things compared; "first" alone is the part of a share. "limit" is the 3 of
# "top 3", "place" that of "third", and "having" a bound on a group's aggregate.
type Role = Literal["unused", "filter", "claim", "first", "second", "limit", "place", "having"]
type Direction = Literal["high", "low", "either", "all"]  # "all" ranks every group, highest first
type Test = Literal["none", "empty", "filled", "above mean", "below mean", "above other", "below other"]


class Use(NamedTuple):
    """What a link does in the program. Only a number or a period needs `column`."""

    role: Role = "unused"
    comparison: ast.Comparison = "="
    column: int | None = None


@dataclass(frozen=True, slots=True)
class Sketch:
    operation: Operation
    target: int | None = None  # what is returned, computed, or grouped by
    measure: int | None = None  # what is ranked, or aggregated in groups
    other: int | None = None  # a second column to return, or to compare with
    function: Literal["cell", "count", "sum", "mean"] = "cell"
    bucket: ast.Bucket = "value"
    direction: Direction = "high"
    test: Test = "none"  # a filter that needs no link
    tested: int | None = None
    quantifier: ast.Quantifier = "some"
    negated: bool = False
    uses: tuple[Use, ...] = ()  # one for each link


_COMPUTED = ("target", "function", "other")
# The choices that each operation reads, beside its filters.
SLOTS: dict[Operation, tuple[str, ...]] = {
    "missing": (),
    "unsupported": (),
    "select": ("target", "other"),
    "count": (),
    **dict.fromkeys(("next", "previous", "distinct", "sum", "mean", "max", "min", "differs", "same"), ("target",)),
    "rank": ("target", "bucket", "function", "measure", "direction"),
    "group": ("target", "bucket", "function", "measure"),
    "difference": (*_COMPUTED, "direction"),
    **dict.fromkeys(("ratio", "share", "change"), _COMPUTED),
    "holds": ("quantifier",),
}
_TESTS: dict[str, ast.Comparison] = {"empty": "=", "filled": "!=", "above": ">", "below": "<"}
_DIGITS = re.compile(r"\d[\d,]*(?:\.(\d+))?")


class Malformed(Exception):
    """The choices do not fit together, as in the sum of a text column."""


def _require(condition: object) -> None:
    if not condition:
        raise Malformed


class _Builder:
    def __init__(self, sketch: Sketch, text: str, links: Sequence[Link], relation: Relation) -> None:
        self.sketch, self.text, self.relation = sketch, text, relation
        self.used = [(link, use) for link, use in zip(links, sketch.uses, strict=True) if use.role != "unused"]
        self.consumed: set[str] = set()

    def consume(self, role: Role) -> list[tuple[Link, Use]]:
        """The links that have this role. `build` refuses a sketch with a role that was never consumed."""
        self.consumed.add(role)
        return [(link, use) for link, use in self.used if use.role == role]

    def column(self, index: int | None, *kinds: str) -> int:
        if index is None or (kinds and self.relation.columns[index].kind not in kinds):
            raise Malformed
        return index

    def number(self, link: Link, unit: str, *, rounded: bool = False) -> ast.Number:
        """The link's quantity in `unit`. A claim is `rounded`: it is as precise as its last digit."""
        quantity = link.quantity
        if quantity is None:
            raise Malformed
        value = quantity.to(unit) if unit or quantity.scale else quantity.value
        # Chinese counting words stand for one another: 5个 is 5 in a column of 件.
        if value is None and not quantity.scale and len(quantity.unit) == 1 and not quantity.unit.isascii():
            value = Quantity(quantity.value).to(unit) if quantity.dimension == quantity.unit else None
        if value is None:
            raise Malformed
        digits = _DIGITS.search(self.text, link.start, link.end)
        written = float(digits[0].replace(",", "")) if digits else 0.0
        step = 10.0 ** -len(digits[1] or "") * abs(value / written) if digits and written and rounded else 0.0
        return ast.Number(value, step / 2)

    def operand(self, link: Link, index: int, *, rounded: bool = False) -> ast.OneOf | ast.Number | Period:
        column = self.relation.columns[index]
        if link.codes:
            _require(index == link.column)
            return ast.OneOf(link.codes)
        if column.kind == "date" and link.period:
            # 今年 in an old ledger is the ledger's year.
            return link.period.resolved(min(int(date.today().strftime("%Y%m%d")), int(column.days.max())))
        _require(column.kind == "number")
        return self.number(link, column.unit, rounded=rounded)

    def filters(self, role: Role) -> ast.Filters:
        """Values of one column that are all to be matched, or all to be left out, make one filter."""
        merged: dict[object, ast.Filter] = {}
        for link, use in self.consume(role):
            index = self.column(link.column if link.codes else use.column)
            operand: ast.Operand = self.operand(link, index, rounded=role == "claim")
            key: object = link
            if isinstance(operand, ast.OneOf):
                _require(use.comparison in ("=", "!="))
                key = (index, use.comparison)
                if key in merged and isinstance(known := merged[key].operand, ast.OneOf):
                    both = set(known.codes) & set(operand.codes)  # two parts of one name, or two names
                    operand = ast.OneOf(tuple(sorted(both or {*known.codes, *operand.codes})))
            elif use.comparison == "=" and role == "filter":
                key = (index, "=")
                if key in merged:
                    operand = ast.AnyOf((*ast.alternatives(merged[key].operand), operand))
            merged[key] = ast.Filter(index, use.comparison, operand)
        return tuple(sorted(merged.values(), key=lambda test: test.column))

    def conditions(self) -> ast.Filters:
        sketch, filters = self.sketch, self.filters("filter")
        if sketch.test == "none":
            return filters
        word, _, against = sketch.test.partition(" ")
        operand: ast.Empty | ast.Mean | ast.OtherColumn = ast.Mean() if against == "mean" else ast.Empty()
        tested = self.column(sketch.tested, *{"mean": ("number",), "other": ("number", "date")}.get(against, ()))
        if against == "other":
            operand = ast.OtherColumn(self.column(sketch.other, self.relation.columns[tested].kind))
            _require(sketch.other != tested)
        return (*filters, ast.Filter(tested, _TESTS[word], operand))

    def aggregate(self, column: int | None, filters: ast.Filters, *kinds: str) -> ast.Aggregate:
        if self.sketch.function == "count":
            return ast.Aggregate("count", None, filters)
        return ast.Aggregate(self.sketch.function, self.column(column, *kinds), filters)

    def group(self) -> ast.Group:
        sketch, filters = self.sketch, self.conditions()
        key = self.column(sketch.target, *(() if sketch.bucket == "value" else ("date",)))
        if sketch.function == "cell":
            _require(sketch.operation == "rank" and sketch.bucket == "value")
            measure = None if sketch.measure is None else self.column(sketch.measure, "number", "date")
            return ast.Group(key, "value", ast.Aggregate("cell", measure, filters))
        aggregate = self.aggregate(sketch.measure, filters, "number")
        _require(aggregate.column != key)
        if sketch.operation == "group" and (bounds := self.consume("having")):
            link, use = bounds[0]
            unit = "" if aggregate.column is None else self.relation.columns[aggregate.column].unit
            return ast.Group(key, sketch.bucket, aggregate, (use.comparison, self.number(link, unit)))
        return ast.Group(key, sketch.bucket, aggregate)

    def rank(self) -> ast.Rank:
        rank = ast.Rank(self.group(), self.sketch.direction != "low", 1, None if self.sketch.direction == "all" else 1)
        for link, use in [*self.consume("limit"), *self.consume("place")]:
            _require((count := int(self.number(link, "").value)) > 0)
            rank = replace(rank, first=count if use.role == "place" else 1, last=count)
        return rank

    def compare(self, kinds: Sequence[str] = ("number",)) -> ast.Compare:
        sketch, filters, first, second = self.sketch, self.conditions(), self.filters("first"), self.filters("second")
        left = self.aggregate(sketch.target, filters + first, *kinds)
        if first:
            _require(bool(second) != (sketch.operation == "share") and first != second)
            right = replace(left, filters=filters + second)
        else:
            right = self.aggregate(sketch.other, filters, "number")
            _require(not second and left != right)
        match sketch.operation:
            case "ratio" | "share" | "change":
                return ast.Compare(sketch.operation, left, right)
        if sketch.direction == "either":
            return ast.Compare("gap", left, right)
        return ast.Compare("difference", *((right, left) if sketch.direction == "low" else (left, right)))

    def query(self) -> ast.Query:
        sketch = self.sketch
        match sketch.operation:
            case "select":
                other = () if sketch.other in (None, sketch.target) or "other" in sketch.test else (sketch.other,)
                return ast.Select(tuple(map(self.column, (sketch.target, *other))), self.conditions())
            case "next" | "previous":
                _require(filters := self.conditions())
                return ast.Select((self.column(sketch.target),), filters, 1 if sketch.operation == "next" else -1)
            case "count":
                return ast.Aggregate("count", None, self.conditions())
            case "distinct" | "sum" | "mean" | "max" | "min":
                kinds = {"distinct": (), "sum": ("number",), "mean": ("number",)}.get(
                    sketch.operation, ("number", "date")
                )
                return ast.Aggregate(sketch.operation, self.column(sketch.target, *kinds), self.conditions())
            case "group":
                return self.group()
            case "rank":
                return self.rank()
            case "difference" | "ratio" | "share" | "change":
                return self.compare()
        raise Malformed

    def claim(self) -> ast.Holds | ast.Gives | ast.Same:
        sketch = self.sketch
        if sketch.operation == "holds":
            _require(claims := self.filters("claim"))
            return ast.Holds(self.conditions(), claims, sketch.quantifier)
        if sketch.operation == "differs":
            nothing = ast.Filter(self.column(sketch.target, "text"), "=", ast.OneOf(()))
            return ast.Holds(self.conditions(), (nothing,), "some")
        if sketch.operation == "same":
            filters, first, second = self.conditions(), self.filters("first"), self.filters("second")
            _require(first and second)
            return ast.Same(*(ast.Select((self.column(sketch.target),), filters + side) for side in (first, second)))
        if not (claimed := self.consume("claim")):  # "A is higher than B"
            _require(sketch.operation == "difference" and sketch.direction in ("high", "low"))
            return ast.Gives(self.compare(("number", "date")), ">", ast.Number(0))
        _require(len(claimed) == 1 and sketch.operation not in ("select", "next", "previous", "group"))
        (link, use), query = claimed[0], self.query()
        if isinstance(query, ast.Rank):
            _require(use.comparison == "=" and self.relation.columns[query.group.key].kind != "number")
            return ast.Gives(query, "=", self.operand(link, query.group.key))
        if sketch.operation in ("share", "change"):
            unit = "%"
        elif sketch.operation in ("count", "distinct", "ratio") or (
            "function" in SLOTS[sketch.operation] and sketch.function == "count"
        ):
            unit = ""
        else:
            unit = self.relation.columns[self.column(sketch.target, "number")].unit
        return ast.Gives(query, use.comparison, self.number(link, unit, rounded=True))


def build(sketch: Sketch, text: str, links: Sequence[Link], relation: Relation, *, statement: bool) -> ast.Program:
    """Raises `Malformed` if the choices make no program, or if they give a link a role that the program ignores."""
    builder = _Builder(sketch, text, links, relation)
    program = ast.Statement(builder.claim(), sketch.negated) if statement else builder.query()
    _require(all(use.role in builder.consumed for _, use in builder.used))
    return program
